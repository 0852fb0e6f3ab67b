"""The lines that a machine shows when healthy. Only what rises above them is evidence of a fault."""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache
from math import log

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from edge.dsp.analysis import Analysis
from edge.dsp.arrays import TINY, Doubles, Floats
from edge.dsp.envelope import DIRECT, VIEWS

_LOWEST_ORDER, _STEP, _CELLS = 0.25, 0.005, 1200  # logarithmic cells, up to order 100
_SPREAD_CELLS = 2  # a line is known 1 % to either side: slip and the measured speed both vary
_LINE = 11.0  # noise passes this in about one bin of 20,000
_REMAINS = 2.0  # what a line of its usual height reads afterwards: as much as noise
_GROWN = 4.0
_LOUDER = 2.0  # a band may double its power, as with load, before its lines count as that much higher


@dataclass(frozen=True, eq=False)
class KnownLines:
    heights: Floats  # (views, cells): power over the floor; 0 where there is no line
    band_power: Floats  # (views,)

    @classmethod
    def of(cls, analysis: Analysis) -> KnownLines:
        lines = analysis.envelopes.lines
        heights = np.zeros((VIEWS, _CELLS + 2 * _SPREAD_CELLS), np.float32)
        view, column = np.nonzero(lines > _LINE)
        # At low orders a bin spans many cells.
        for nudge in np.linspace(-1, 1, 9):
            cells = _cells((column + nudge) / analysis.revolutions).clip(0, _CELLS - 1).astype(np.intp)
            for shift in range(2 * _SPREAD_CELLS + 1):
                np.maximum.at(heights, (view, cells + shift), lines[view, column])
        return cls(heights[:, _SPREAD_CELLS:-_SPREAD_CELLS].copy(), analysis.envelopes.band_power)

    def joined(self, other: KnownLines, share: float) -> KnownLines:
        """The lines of both; `share` is the other's weight in the mean power."""
        power = self.band_power + np.float32(share) * (other.band_power - self.band_power)
        return KnownLines(np.maximum(self.heights, other.heights), power)

    def at_other_speed(self, slip: float) -> KnownLines:
        """There a line may be heard in another band, and unless it is the shaft's, be off by `slip`."""
        cells = round(slip / _STEP)
        orders = _LOWEST_ORDER * np.exp(_STEP * (np.arange(_CELLS) + 0.5))
        on_shaft = np.abs(orders - np.rint(orders)) < 0.04 + (_SPREAD_CELLS + 1) * _STEP * orders
        slipping = np.pad(np.where(on_shaft, 0, self.heights[:DIRECT].max(0)), cells)
        heights = self.heights.copy()
        np.maximum(heights[:DIRECT], sliding_window_view(slipping, _CELLS).max(0), out=heights[:DIRECT])
        return KnownLines(heights, self.band_power)

    def discount(self, analysis: Analysis, longer: float = 1.0) -> Floats:
        """The window's lines, each as a multiple of the floor or of what it usually is."""
        envelopes = analysis.envelopes
        scale = np.minimum(1, _LOUDER * self.band_power / (envelopes.band_power + TINY)) / np.float32(
            _REMAINS / longer
        )
        cells = _cells_of_bins(envelopes.lines.shape[1]) - np.float32(log(analysis.revolutions) / _STEP)
        usual = self.heights.take(cells.astype(np.intp), axis=1, mode="clip")
        usual *= scale[:, None]
        np.maximum(usual, 1, out=usual)
        # A line that has grown well past its usual height keeps its place among its family.
        grown = envelopes.lines - usual * np.float32(_REMAINS * _GROWN)
        return np.maximum(grown, np.divide(envelopes.lines, usual, out=usual), out=grown)


def _cells(orders: Doubles) -> Floats:
    return (np.log(np.maximum(orders, 1e-3, dtype=np.float32) / _LOWEST_ORDER) / _STEP).astype(np.float32)


@lru_cache(maxsize=16)
def _cells_of_bins(bins: int) -> Floats:
    """As if a bin were an order: on a logarithmic axis, the speed only shifts them."""
    return _cells(np.arange(bins, dtype=np.float64))
