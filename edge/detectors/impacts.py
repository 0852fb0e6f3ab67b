"""The bearing detector for snapshots of so few revolutions that the network cannot read their lines.

Such lines are wide, but pooling shows exactly where their peaks lie. Only plain impacts count, as the faint
lines of a sound bearing cannot be told from an early fault's here: that is left to the levels.
"""

from __future__ import annotations

from math import log10
from typing import NamedTuple

import numpy as np

from edge.baseline.healthy import Healthy
from edge.dsp.analysis import Analysis
from edge.dsp.windows import LEAST_TURNS
from edge.indicators.snapshots import FINE, fine_lines, pooled_count
from edge.machine.attribution import fault_orders
from edge.machine.components import MAINS_HZ
from edge.model.evidence import depth, heights_text
from edge.model.front_end import Damage

_IMPULSIVE = 0.45  # an envelope of noise has 0.27 at most
_NAMES = {"outer": "BPFO", "inner": "BPFI"}  # a ball strikes too unevenly to be told so
_STEP = 0.003
_ORDERS = 2.3 * np.exp(_STEP * np.arange(800))  # up to 25
_HARMONICS, _WEIGHTS = np.array([1, 2, 3]), np.array([1.0, 0.7, 0.5], np.float32)
_LINE = 2.5  # over the floor
# A comb's score: plain beside impulsiveness, a reason for doubt, and plain by itself.
_PLAIN, _DOUBTFUL, _TOWERING = 2.7, 3.6, 5.0
_OF_THE_BEST = 0.7  # a weaker comb may be made of the best one's side lobes
_TOLERANCE = 0.03  # slip, and the error of a stated speed, which such snapshots cannot measure
_APART_BINS = 0.5
_GROWN, _GROWN_DB = 1.5, 4.0


class _Comb(NamedTuple):
    order: float
    score: float
    view: int
    heights: list[float]


def plain_damage(analysis: Analysis, healthy: Healthy | None) -> Damage | None:
    count = pooled_count(analysis)
    if count * analysis.revolutions < LEAST_TURNS or (healthy and not _has_grown(analysis, healthy)):
        return None
    combs = _combs(analysis, _PLAIN if analysis.impulsiveness >= _IMPULSIVE else _TOWERING)
    known_speed = analysis.source is not None
    for comb in combs:
        matches = _matches(analysis, comb.order) if known_speed else []
        on_shaft = known_speed and _is_on_the_shaft(comb.order, analysis.revolutions)
        if matches and not on_shaft:
            return _damage(analysis, comb, matches)
        # Tones that beat make combs too, so one that names no part must be the best, and of real impacts.
        if comb is combs[0] and analysis.impulsiveness >= _IMPULSIVE:
            unknown = not (known_speed and analysis.machine.bearings)
            if (known_speed and _may_be_a_race(analysis, comb.order)) or (
                unknown and not on_shaft and not _is_hum(comb.order * analysis.shaft_hz)
            ):
                return _damage(analysis, comb, [])
    return None


def unplaced_impacts(analysis: Analysis) -> list[str]:
    """For want of plain damage: what keeps the signal from being called healthy."""
    sentence = "There are impacts, but such short snapshots cannot tell whether they are the bearing's"
    if analysis.impulsiveness >= _IMPULSIVE:
        return [sentence]
    enough = pooled_count(analysis) * analysis.revolutions >= LEAST_TURNS
    combs = _combs(analysis, _DOUBTFUL) if enough and analysis.machine.bearings else []
    return [sentence] * any(_may_be_a_race(analysis, comb.order) for comb in combs[:1])


def _has_grown(analysis: Analysis, healthy: Healthy) -> bool:
    louder = healthy.rises_db(analysis)[1, 2:].max() > _GROWN_DB
    return bool(louder or analysis.impulsiveness > _GROWN * healthy.impulsiveness)


def _combs(analysis: Analysis, least_score: float) -> list[_Comb]:
    """Those with a fundamental and a harmonic, the best first."""
    lines = fine_lines(analysis)
    lines[:, -1] = 1  # for harmonics beyond the end
    columns = np.rint(_ORDERS[:, None] * _HARMONICS * (FINE * analysis.revolutions)).astype(np.intp)
    each_view = np.log(np.maximum(lines, 1)).take(columns, axis=1, mode="clip") @ _WEIGHTS
    scores = each_view.max(0)
    peaks = 1 + np.flatnonzero((scores[1:-1] > scores[:-2]) & (scores[1:-1] >= scores[2:]))
    combs = []
    for at in peaks[scores[peaks] >= max(least_score, _OF_THE_BEST * scores.max())].tolist():
        view = int(each_view[:, at].argmax())
        heights = lines[view].take(columns[at], mode="clip").tolist()
        if heights[0] > _LINE and max(heights[1:]) > _LINE:
            combs.append(_Comb(_ORDERS.item(at), scores.item(at), view, heights))
    return sorted(combs, key=lambda comb: -comb.score)


def _matches(analysis: Analysis, order: float) -> list[tuple[str, str | None]]:
    return [
        (kind, bearing.name or None)
        for bearing in analysis.machine.bearings
        for kind, own in fault_orders(bearing).items()
        if kind in _NAMES and abs(order / own - 1) < _TOLERANCE
    ]


def _may_be_a_race(analysis: Analysis, order: float) -> bool:
    """Beside a harmonic of the shaft, a race's line and the shaft's merge into one."""
    merged = _is_on_the_shaft(order, analysis.revolutions) and _matches(analysis, round(order))
    return bool(merged or _matches(analysis, order))


def _is_on_the_shaft(order: float, revolutions: float) -> bool:
    return abs(order - round(order)) < max(_TOLERANCE * order, _APART_BINS / revolutions)


def _is_hum(hz: float) -> bool:
    return any(abs(hz / (times * mains_hz) - 1) < 0.01 for mains_hz in MAINS_HZ for times in (2, 6))


def _damage(analysis: Analysis, comb: _Comb, matches: list[tuple[str, str | None]]) -> Damage:
    hz, highest = comb.order * analysis.shaft_hz, max(comb.heights)
    lines = heights_text(hz, sum(height > _LINE for height in comb.heights), highest)
    lines += f", in {pooled_count(analysis)} snapshots pooled"
    figures = hz, 10 * log10(highest), depth(analysis, comb.view, comb.order)
    if len({kind for kind, _ in matches}) != 1:
        remedy = "--rpm, the bearing's geometry and longer snapshots tell the part"
        return Damage("bearing", None, f"Impacts at {lines}; {remedy}", *figures)
    kind, part = matches[0][0], " or ".join(name for _, name in matches if name) or None
    return Damage(kind, part, f"{_NAMES[kind]} {lines}", *figures)
