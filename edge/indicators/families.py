"""Finds families of lines in the envelope spectra: at a bearing's fault orders, and anywhere else."""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache
from math import expm1

import numpy as np

from edge.baseline.healthy import Healthy
from edge.dsp.analysis import Analysis
from edge.dsp.arrays import Doubles, Floats, Indexes, averager
from edge.dsp.envelope import DIRECT, PLAIN, VIEWS, WHITE, evidence_of
from edge.dsp.harmonics import Family
from edge.indicators.foreign import MOST_SLIP, ball_counts, is_foreign, may_be_a_bearing
from edge.machine.components import Bearing

ELEMENTS = ("outer", "inner", "ball", "cage")
OUTER, INNER, BALL, CAGE, FREE = range(5)  # the last is the strongest family found without the geometry
HARMONICS = np.arange(1, 5)
SLIPS = np.linspace(-MOST_SLIP, MOST_SLIP, 69)
_USUAL_SLIPS = np.where(np.abs(SLIPS) < 0.0225, 1 / 45, 0).astype(np.float32)
_HARMONIC_WEIGHTS = np.array([1, 0.9, 0.7, 0.6], np.float32)
_SLIP_COST = np.minimum(0.5 * (SLIPS / 0.012) ** 2, 1 + 50 * np.abs(SLIPS)).astype(np.float32)
_FREE_ORDERS = np.exp(np.arange(np.log(2.2), np.log(16), 0.0015))
NEIGHBOURS = np.array([[-1], [0], [1]])
_TEETH = HARMONICS[:, None] * (1 + SLIPS)
_FIRST_VIEWS = np.array([PLAIN.start, WHITE.start])
_USUAL_BEARING = Bearing.from_geometry(9, 1, 5)
_OUTSTANDING = 2.5
_FAINT = 14.0  # times the floor: with no higher line left, there is nothing for a foreign family to explain
_MAX_BINS_PER_ORDER = 140
_NOISE = 0.65  # the mean evidence of a bin of noise


@dataclass(frozen=True)
class OrderSpectra:
    """The envelope spectra by order. The last bin is noise: lines out of reach land there."""

    per_order: float  # bins
    lines: Floats  # (views, bins), as multiples of the floor or of the baseline
    # The same on the scale of `evidence_of`, less what the shaft and the foreign families explain. If one of
    # those may be a cage or a bearing that was not given, a second set of views follows, in which it is left.
    off_shaft: Floats
    foreign: tuple[Family, ...]

    @classmethod
    def of(cls, analysis: Analysis, healthy: Healthy | None) -> OrderSpectra:
        heard = analysis.envelopes.lines
        lines = heard.copy() if healthy is None else healthy.discount(analysis)
        pooled = int(np.ceil(analysis.revolutions / _MAX_BINS_PER_ORDER))
        lines, per_order = _pooled(lines, pooled), analysis.revolutions / pooled
        leak = _leakage(_tops(lines, per_order), per_order, lines.shape[1], 0.04)
        off_shaft = np.divide(lines, np.maximum(leak, 1, out=leak), out=leak)
        foreign: tuple[Family, ...] = ()
        if off_shaft[WHITE].max() > _FAINT:
            foreign = tuple(each for each in analysis.envelopes.families if is_foreign(analysis, each))
            heard, with_strangers = _pooled(heard, pooled) if foreign else heard, None
            per_hz = per_order / analysis.shaft_hz
            families = analysis.envelopes.families if foreign else ()
            own = [k * each.hz * per_hz for each in families if each not in foreign for k in each.harmonics]
            for family in sorted(foreign, key=lambda each: may_be_a_bearing(analysis, each)):
                if with_strangers is None and may_be_a_bearing(analysis, family):
                    with_strangers = off_shaft.copy()
                _take_out(off_shaft, heard, family, family.hz * per_hz, own, ball_counts(analysis, family))
            off_shaft = off_shaft if with_strangers is None else np.vstack([off_shaft, with_strangers])
        off_shaft = evidence_of(off_shaft)
        lines[:, -1], off_shaft[:, -1] = 2 * expm1(_NOISE), _NOISE
        return cls(per_order, lines, off_shaft, foreign)

    @property
    def free_views(self) -> int:
        """The first of the views in which the cage and the free family are looked for."""
        return len(self.off_shaft) - VIEWS

    def columns(self, orders: Doubles) -> Indexes:
        columns = (np.abs(orders) * self.per_order + 0.5).astype(np.intp)
        np.minimum(columns, self.lines.shape[1] - 1, out=columns)
        return columns


def _pooled(lines: Floats, count: int) -> Floats:
    """Over very many turns slip smears a line anyway. The largest of n bins of noise is ln(n) higher."""
    if count == 1:
        return lines
    starts = np.maximum(np.arange(0, lines.shape[1], count) - count // 2, 0)
    pooled: Floats = np.maximum.reduceat(lines, starts, axis=1)
    pooled /= np.float32(1 + 0.6 * np.log(count))
    return pooled


def _tops(lines: Floats, spacing: float) -> Floats:
    """(views, harmonics): the height of each harmonic of a comb, from the zeroth."""
    places = (np.arange(int(lines.shape[1] / spacing) + 2) * spacing + 0.5).astype(np.intp)
    tops: Floats = lines.take(places + NEIGHBOURS, 1, mode="clip").max(1)
    return tops


def _leakage(tops: Floats, spacing: float, bins: int, widening: float) -> Floats:
    """A harmonic is a bin or two wide, more where the rate wanders, and has the skirt of a plain window."""
    position = np.arange(bins, dtype=np.float32) / np.float32(spacing)
    nearest = np.rint(position)
    beyond = np.maximum(
        np.abs(position - nearest) * np.float32(spacing) - 1 - np.float32(widening) * nearest, 0
    )
    leak: Floats = tops.take(nearest.astype(np.intp), axis=1)
    leak *= 0.6 / np.square(1 + 2.5 * beyond)
    return leak


def _take_out(
    left: Floats, heard: Floats, family: Family, spacing: float, others: list[float], balls: set[int]
) -> None:
    """A family explains its harmonics, but none that stands out, or is of one of the `others`.

    If its highest harmonic is one of `balls`, it is a cage's comb around a damaged outer race.
    """
    tops, last = _tops(heard, spacing), family.harmonics[-1] + 2
    tops[:, 0] = tops[:, last + 1 :] = 0
    row = [0.0, *tops[WHITE].max(0).tolist(), 0.0, 0.0]
    highest = family.harmonics[family.heights.index(max(family.heights))]
    for k in range(2, min(last + 1, tops.shape[1])):
        taken = k not in family.harmonics and any(abs(k * spacing - place) < 2 for place in others)
        taken |= k % highest == 0 and highest in balls
        if taken or row[k + 1] > _OUTSTANDING * max(row[k - 1], row[k], row[k + 2], row[k + 3]) + _FAINT:
            tops[:, k] = 0
    leak = _leakage(tops, spacing, left.shape[1], 0.001 * spacing)
    np.minimum(left, np.divide(heard, np.maximum(leak, 1, out=leak), out=leak), out=left)


@dataclass(frozen=True)
class Families:
    """The best match for each of `ELEMENTS`, and the free family. Arrays have these five first."""

    bearing: Bearing | None
    orders: Doubles
    slips: Doubles
    cage_order: float
    views: Indexes  # (5, 2): the plain and the whitened view in which each is clearest
    humps: Floats  # (5, views, harmonics): the mean evidence around each harmonic, for lines that are smeared
    left: Floats  # (5,): the evidence of its harmonics that nothing else explains, in its clearest view


def free_order(spectra: OrderSpectra) -> float:
    """The order of the strongest family that is not tied to the shaft."""
    rows = spectra.off_shaft[spectra.free_views :]
    merged = 0.4 * rows[PLAIN].max(0) + 0.6 * rows[WHITE].max(0)
    merged[-1] = merged @ averager(len(merged))
    teeth, weights = _free_comb()
    scores = weights @ merged.take((teeth * np.float32(spectra.per_order) + 0.5).astype(np.intp), mode="clip")
    order = float(_FREE_ORDERS[scores.argmax()])
    half, whole = merged.take(spectra.columns(np.array([order / 2, order]))).tolist()
    return order / 2 if order / 2 > _FREE_ORDERS[0] and half > max(0.9 * whole, 3) else order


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
    if spectra.free_views:
        centre[:VIEWS, CAGE:] = centre[VIEWS:, CAGE:]
    centre = centre[:VIEWS]
    combs = _HARMONIC_WEIGHTS @ centre
    flanks = spectra.off_shaft[:VIEWS].take(spectra.columns(sides), axis=1)
    combs[:, 1:3] += 0.3 * (_HARMONIC_WEIGHTS @ (flanks[:, :, 0] + flanks[:, :, 1]))
    scores = 0.4 * combs[PLAIN].max(0) + 0.6 * combs[WHITE].max(0) + 0.15 * combs[DIRECT] - _SLIP_COST
    best = scores.argmax(1)
    chosen = combs[:, np.arange(len(best)), best]
    views = chosen[:DIRECT].T.reshape(len(best), 2, -1).argmax(2) + _FIRST_VIEWS
    left = (centre[:DIRECT, np.arange(len(best)), :, best] @ _HARMONIC_WEIGHTS).max(1)
    humps = (centre @ _USUAL_SLIPS).swapaxes(0, 1)
    return Families(bearing, nominal * (1 + SLIPS[best]), SLIPS[best], cage, views, humps, left)


@lru_cache(maxsize=1)
def _free_comb() -> tuple[Floats, Floats]:
    """Harmonics, and shaft sidebands of the first two, which tell an inner race's line from its flanks."""
    multiples = np.array([1, 2, 3, 4, 1, 1, 2, 2])[:, None]
    offsets = np.array([0, 0, 0, 0, -1, 1, -1, 1])[:, None]
    weights = np.array([1.3, 1, 0.7, 0.5, 0.15, 0.15, 0.15, 0.15], np.float32)
    return (multiples * _FREE_ORDERS + offsets).astype(np.float32), weights
