"""How high the lines of a healthy machine are, whatever components are declared then or later."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import reduce
from math import log

import numpy as np

from edge.dsp.analysis import Analysis
from edge.dsp.arrays import Doubles, Floats, Indexes
from edge.dsp.envelope import WHITE
from edge.indicators import velocity

_LOWEST, _STEP, _CELLS = 0.1, 0.004, 2048  # logarithmic cells, up to order 360
_HZ_PER_ORDER = 10.0  # the same cells serve from 1 to 3600 Hz
_EDGES = _LOWEST * np.exp(_STEP * np.arange(_CELLS + 1))
# The speed is measured a little differently in each window. Above this order a cell stays sharp, so that
# a gear's sidebands are not covered by its mesh.
_BLURRED_CELLS = int(log(12 / _LOWEST) / _STEP)


@dataclass(frozen=True, eq=False)
class HealthySpectrum:
    """Powers are those of `velocity.line_power`, as (axes, cells)."""

    windows: int
    mean: Floats  # by order
    highest: Floats  # by order
    fixed: Floats  # the highest by frequency, for hum, neighbours and resonances
    overall: Floats  # (axes,): the mean of `velocity.band_power`
    impacts: Floats  # (cells,): the mean height of the envelope's lines over their floor, by order

    @classmethod
    def of(cls, analysis: Analysis) -> HealthySpectrum:
        spectrum, turns = analysis.spectrum, analysis.revolutions
        power = velocity.line_power(spectrum, analysis.top_hz)
        by_order = _in_cells(power, turns)
        for _ in range(2):
            _blur(by_order[:, :_BLURRED_CELLS])
        start_hz = velocity.band_start_hz(analysis.machine, analysis.shaft_hz, spectrum.bin_hz)
        return cls(
            1,
            by_order,
            by_order,
            _in_cells(power, _HZ_PER_ORDER / spectrum.bin_hz),
            np.array(velocity.band_power(spectrum, start_hz), np.float32),
            _blur(_in_cells(impact_lines(analysis)[None], turns))[0],
        )

    @classmethod
    def of_all(cls, analyses: Iterable[Analysis]) -> HealthySpectrum:
        return reduce(cls.joined, map(cls.of, analyses))

    def joined(self, other: HealthySpectrum) -> HealthySpectrum:
        windows = self.windows + other.windows
        if len(other.mean) != len(self.mean):  # an axis was dead in one of them
            return max(other, self, key=lambda each: len(each.mean))

        def mean(own: Floats, others: Floats) -> Floats:
            return own + np.float32(other.windows / windows) * (others - own)

        return HealthySpectrum(
            windows,
            mean(self.mean, other.mean),
            np.maximum(self.highest, other.highest),
            np.maximum(self.fixed, other.fixed),
            mean(self.overall, other.overall),
            mean(self.impacts, other.impacts),
        )


def impact_lines(analysis: Analysis) -> Floats:
    """The envelope spectrum over its floor, each bin from the band in which it is highest."""
    lines: Floats = analysis.envelopes.lines[WHITE].max(0)
    return lines


def order_cells(orders: Doubles) -> Indexes:
    cells = np.log(np.maximum(orders, _LOWEST) / _LOWEST) / _STEP
    return np.minimum(cells.astype(np.intp), _CELLS - 1)


def hz_cells(hz: Doubles) -> Indexes:
    return order_cells(hz / _HZ_PER_ORDER)


def _in_cells(rows: Floats, bins_per_unit: float) -> Floats:
    """The highest value in each cell. A cell that is narrower than a bin has the nearest bin's."""
    starts = np.minimum(np.rint(_EDGES * bins_per_unit).astype(np.intp), rows.shape[1] - 1)
    cells: Floats = np.maximum(np.maximum.reduceat(rows, starts, axis=1)[:, :-1], rows[:, starts[1:]])
    return cells


def _blur(cells: Floats) -> Floats:
    """In place, by one cell to either side."""
    np.maximum(cells[:, 1:], cells[:, :-1], out=cells[:, 1:])
    np.maximum(cells[:, :-1], cells[:, 1:], out=cells[:, :-1])
    return cells
