"""Finds families of lines in the envelope spectra: at a bearing's fault orders, and anywhere else."""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache
from math import expm1

import numpy as np

from edge.baseline.healthy_lines import KnownLines
from edge.dsp.analysis import Analysis
from edge.dsp.arrays import Doubles, Floats, Indexes, averager
from edge.dsp.envelope import DIRECT, PLAIN, WHITE, WHITE_SUM, evidence_of
from edge.machine.components import Bearing

ELEMENTS = ("outer", "inner", "ball", "cage")
OUTER, INNER, BALL, CAGE, FREE = range(5)  # the last is the strongest family found without the geometry
HARMONICS = np.arange(1, 5)
SLIPS = np.linspace(-0.022, 0.022, 45)
_HARMONIC_WEIGHTS = np.array([1, 0.9, 0.7, 0.6], np.float32)
_SLIP_COST = (0.5 * (SLIPS / 0.012) ** 2).astype(np.float32)
_FREE_ORDERS = np.exp(np.arange(np.log(2.2), np.log(16), 0.0015))
NEIGHBOURS = np.array([[-1], [0], [1]])
_TEETH = HARMONICS[:, None] * (1 + SLIPS)
_FIRST_VIEWS = np.array([PLAIN.start, WHITE.start])
_USUAL_BEARING = Bearing.from_geometry(9, 1, 5)
_VANES = np.arange(1.0, 15)
_LOCKS = 0.03
_SWELL, _SMOOTH = 30.0, 0.05
_MAX_BINS_PER_ORDER = 140
_NOISE = 0.65  # the mean evidence of a bin of noise


@dataclass(frozen=True)
class OrderSpectra:
    """The envelope spectra by order. The last bin is noise: lines out of reach land there."""

    per_order: float  # bins
    lines: Floats  # (views, bins), as multiples of the floor or of the baseline
    off_shaft: (
        Floats  # the same on the scale of `evidence_of`, without the shaft's harmonics and what they leak
    )

    @classmethod
    def of(cls, analysis: Analysis, known: KnownLines | None) -> OrderSpectra:
        lines = analysis.envelopes.lines.copy() if known is None else known.discount(analysis)
        per_order = analysis.revolutions
        if (pooled := int(np.ceil(per_order / _MAX_BINS_PER_ORDER))) > 1:
            # Over so many turns slip smears a line anyway. The largest of n bins of noise is ln(n) higher.
            starts = np.maximum(np.arange(0, lines.shape[1], pooled) - pooled // 2, 0)
            lines = np.maximum.reduceat(lines, starts, axis=1)
            lines /= np.float32(1 + 0.6 * np.log(pooled))
            per_order /= pooled
        bins = lines.shape[1]
        harmonics = np.arange(int(bins / per_order) + 2)
        tops = lines.take(np.rint(harmonics * per_order).astype(np.intp) + NEIGHBOURS, 1, mode="clip")
        position = np.arange(bins, dtype=np.float32) / np.float32(per_order)
        nearest = np.rint(position)
        # A harmonic is a bin or two wide, more where the speed wanders, and has the skirt of a plain window.
        beyond = np.maximum(np.abs(position - nearest) * np.float32(per_order) - 1 - 0.04 * nearest, 0)
        leak = tops.max(1).take(nearest.astype(np.intp), axis=1)
        leak *= 0.6 / np.square(1 + 2.5 * beyond)
        off_shaft = evidence_of(np.divide(lines, np.maximum(leak, 1, out=leak), out=leak))
        lines[:, -1], off_shaft[:, -1] = 2 * expm1(_NOISE), _NOISE
        return cls(per_order, lines, off_shaft)

    def mute_swells(self, bearings: tuple[Bearing, ...]) -> None:
        """Vanes make the noise swell a whole number of times a turn, which must not pass for a race nearby.

        Only a race that is all but on a whole number can lock to it, and its impacts would have harmonics.
        """
        row, columns = self.lines[WHITE_SUM], self.columns(_VANES)
        heights = row.take(columns).tolist()
        if max(heights[1:]) < (least := max(_SWELL, 2 * heights[0])):
            return
        races = [order for bearing in bearings for order in (bearing.bpfo, bearing.bpfi)]
        may_lock = not races or min(abs(round(order) / order - 1) for order in races) < _LOCKS
        for column, height in zip(columns.tolist(), heights, strict=True):
            if height >= least:
                octave = row[int(2 * column * (1 + SLIPS[0])) : int(2 * column * (1 + SLIPS[-1])) + 2]
                if not may_lock or (len(octave) and octave.max() < _SMOOTH * height):
                    self.lines[:, column - 2 : column + 3] = 1

    def columns(self, orders: Doubles) -> Indexes:
        columns = (np.abs(orders) * self.per_order + 0.5).astype(np.intp)
        np.minimum(columns, self.lines.shape[1] - 1, out=columns)
        return columns


@dataclass(frozen=True)
class Families:
    """The best match for each of `ELEMENTS`, and the free family. Arrays have these five first."""

    bearing: Bearing | None
    orders: Doubles
    slips: Doubles
    cage_order: float
    views: Indexes  # (5, 2): the plain and the whitened view in which each is clearest
    humps: Floats  # (5, views, harmonics): the mean evidence around each harmonic, for lines that are smeared


def free_order(spectra: OrderSpectra) -> float:
    """The order of the strongest family that is not tied to the shaft."""
    rows = spectra.off_shaft
    merged = 0.4 * rows[PLAIN].max(0) + 0.6 * rows[WHITE].max(0)
    merged[-1] = merged @ averager(len(merged))
    teeth, weights = _free_comb()
    scores = weights @ merged.take((teeth * np.float32(spectra.per_order) + 0.5).astype(np.intp), mode="clip")
    return float(_FREE_ORDERS[scores.argmax()])


def match(spectra: OrderSpectra, bearing: Bearing | None, free: float) -> Families:
    shown = bearing or _USUAL_BEARING
    cage = shown.ftf
    if bearing is None:
        near = spectra.columns(np.linspace(0.35, 0.46, 12))
        cage = float(near[evidence_of(spectra.lines[:DIRECT, near]).sum(0).argmax()]) / spectra.per_order
    nominal = np.array([shown.bpfo, shown.bpfi, 2 * shown.bsf, cage, free])
    # Slip slows the cage, which lowers BPFO and raises BPFI; an error in the speed moves both alike.
    teeth = nominal[:, None, None] * _TEETH
    sides = np.array([[-1, 1], [-cage, cage]])[:, :, None, None] + teeth[1:3, None]
    centre = spectra.off_shaft.take(spectra.columns(teeth), axis=1)  # (views, 5, harmonics, slips)
    combs = _HARMONIC_WEIGHTS @ centre
    flanks = spectra.off_shaft.take(spectra.columns(sides), axis=1)
    combs[:, 1:3] += 0.3 * (_HARMONIC_WEIGHTS @ (flanks[:, :, 0] + flanks[:, :, 1]))
    scores = 0.4 * combs[PLAIN].max(0) + 0.6 * combs[WHITE].max(0) + 0.15 * combs[DIRECT] - _SLIP_COST
    best = scores.argmax(1)
    chosen = combs[:, np.arange(len(best)), best]
    views = chosen[:DIRECT].T.reshape(len(best), 2, -1).argmax(2) + _FIRST_VIEWS
    humps = (centre @ averager(len(SLIPS))).swapaxes(0, 1)
    return Families(bearing, nominal * (1 + SLIPS[best]), SLIPS[best], cage, views, humps)


@lru_cache(maxsize=1)
def _free_comb() -> tuple[Floats, Floats]:
    """Harmonics, and shaft sidebands of the first two, which tell an inner race's line from its flanks."""
    multiples = np.array([1, 2, 3, 4, 1, 1, 2, 2])[:, None]
    offsets = np.array([0, 0, 0, 0, -1, 1, -1, 1])[:, None]
    weights = np.array([1.3, 1, 0.7, 0.5, 0.15, 0.15, 0.15, 0.15], np.float32)
    return (multiples * _FREE_ORDERS + offsets).astype(np.float32), weights
