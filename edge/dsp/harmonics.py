"""Finds the strong families of harmonics in the envelope spectra, each with its true fundamental.

This needs no speed and no bearing. The strongest family takes its lines first. It explains a line only up to
the height of the harmonics beside it, so a fault that falls on one of them is left for the next family.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from edge.dsp.arrays import Floats
from edge.dsp.peaks import Peaks

STRONG = 40.0  # times the floor; noise reaches about 15
OUTSTANDING = 4.0  # times its neighbours, from which a harmonic is more than its family explains
_VISIBLE = 12.0
_MOST_FAMILIES, _MOST_PEAKS, _SEEDS = 4, 96, 8
_DIVISORS = np.arange(1, 7, dtype=np.float32)
_TEETH = np.arange(1, 11, dtype=np.float32)[:, None]
_SLOWEST_BINS = 5.0  # lines that are closer run into each other
_LEAST_SCORE = 2.5
_BETWEEN = 0.35  # of the best comb's gain, which the lines between its teeth must have
_LEADING, _HIGHEST = 3.0, 1.5  # times the harmonics beside it, or times all others
_MOST_MISSING = 2  # harmonics in a row


@dataclass(frozen=True)
class Family:
    hz: float
    harmonics: tuple[int, ...]  # those that are visible, rising
    heights: tuple[float, ...]  # of each, times the floor
    misfit: float = 0.0  # in bins: how far the first of them lie from their places, on average

    @property
    def height(self) -> float:
        return sum(self.heights)


def find_families(row: Floats, bin_hz: float) -> tuple[Family, ...]:
    """`row` is an envelope spectrum over its floor."""
    if row[int(_SLOWEST_BINS) :].max(initial=0) < STRONG:
        return ()
    peaks = Peaks.of(row, _VISIBLE, _MOST_PEAKS)
    places, heights = peaks.bins.tolist(), peaks.heights.tolist()
    left = dict(zip(places, heights, strict=True))
    gains = np.log(np.clip(row, 3, 250) * np.float32(1 / 8))
    gains[-1] = -1
    families: list[Family] = []
    while len(families) < _MOST_FAMILIES and max(left.values(), default=0) >= STRONG:
        if (spacing := _best_spacing(gains, left)) is None:
            break
        spacing, members = _members(spacing, left)
        if members and (step := _leading_step({k: left[place] for k, place in members.items()})) > 1:
            spacing, members = _members(step * spacing, left)
        if not members:
            break
        usual = {k: left[place] for k, place in members.items()}
        for k, place in members.items():
            beside = max(usual.get(k - 1, _VISIBLE), usual.get(k + 1, 0)) if k > 1 else usual[k]
            if k > 2 and usual[k] > 2 * OUTSTANDING * beside:
                left[place] -= OUTSTANDING * beside
            else:
                del left[place]
                gains[max(round(place) - 2, 0) : round(place) + 3] = -0.3  # it may hide another family's line
        misses = [abs(place - k * spacing) for k, place in list(members.items())[:8]]
        families.append(
            Family(spacing * bin_hz, tuple(usual), tuple(usual.values()), sum(misses) / len(misses))
        )
    return tuple(families)


def _best_spacing(gains: Floats, left: dict[float, float]) -> float | None:
    seeds = np.array([*sorted(left, key=left.__getitem__)[-_SEEDS:], *list(left)[:3]], np.float32)
    spacings = (seeds[:, None] / _DIVISORS).ravel()
    spacings = spacings[spacings >= _SLOWEST_BINS]
    if not len(spacings):
        return None
    teeth = gains.take((_TEETH * spacings + 0.5).astype(np.intp), mode="clip")
    scores = teeth.cumsum(0).max(0)
    best = scores.argmax()
    if scores[best] < _LEAST_SCORE:
        return None
    # A slower comb that includes the best one is the true one, if it has lines in between as well.
    ratios = spacings[best] / spacings
    whole = np.maximum(np.rint(ratios), 1)
    between = _TEETH % whole > 0
    own = (teeth * between).sum(0) >= _BETWEEN * teeth[:4, best].max() * between.sum(0)
    return float(
        spacings[((own & (np.abs(ratios - whole) < 0.012 * whole)) * (whole * 100 + scores)).argmax()]
    )


def _leading_step(heights: dict[int, float]) -> int:
    """Every how many harmonics one stands out, as a race does from its cage's comb. That is a family."""
    best, most = 1, _LEADING
    for step in range(2, min(max(heights) // 2, 14) + 1):
        first, second = (
            heights.get(k, 0) / max(heights.get(k - 1, 0), heights.get(k + 1, 0), _VISIBLE)
            for k in (step, 2 * step)
        )
        others = max((height for k, height in heights.items() if k % step), default=0)
        if step > 4 and second > 1 and heights.get(step, 0) > _HIGHEST * others:
            return step
        if first > 1 and (lead := (first * second) ** 0.5) > most and (best == 1 or step % best):
            best, most = step, lead
    return best


def _members(spacing: float, left: dict[float, float]) -> tuple[float, dict[int, float]]:
    """The spacing, refined as the harmonics rise, and the place of each harmonic."""
    members: dict[int, float] = {}
    last, moment, weight = 0, spacing * 4, 4.0
    for place, height in left.items():
        k = round(place / spacing)
        if k > last + _MOST_MISSING + 1:
            break
        if k and abs(place - k * spacing) < min(1.0 + 0.002 * place, 0.25 * spacing):
            if k in members and left[members[k]] > height:
                continue
            members[k], last = place, k
            moment, weight = moment + k * place, weight + k * k
            spacing = moment / weight
    return spacing, members
