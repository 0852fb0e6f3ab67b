"""The search for the shaft's speed: the lines propose candidates, and a small network weighs their evidence.

The network is trained on simulated machines, by `make model`. It learns, for instance, that a plainer shaft
nearby does not prove a stated speed wrong, but that a damaged race at the other speed does.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from edge.dsp.arrays import Floats
from edge.dsp.speed_evidence import CLARITY, GIVEN, Lines
from edge.machine.components import Bearing

RANKER = Path(__file__).with_name("speed_ranker.npz")
STATED_TOLERANCE = 0.09  # nameplates and MEMS clocks are each a few percent off
CLEAR = 5.0  # the clarity from which a speed counts as measured; noise alone seldom reaches it
CERTAIN = 14.0  # and from which it may take the place of a stated one
_FAMILIAR = 1.5  # the log-odds by which another speed must lead one at which the machine has run
_PROPOSING_LINES, _FINALISTS = 10, 3
_DIVISORS = np.arange(1, 11, dtype=np.float32)
_SAME = 0.002
_USUAL_BPFO = 3.55
_NUDGES = np.linspace(0.997, 1.003, 7, dtype=np.float32)
_NEARNESS = np.array([0.0015, 0.005, 0.02, 0.05], np.float32)
_FAR = np.log([1 + STATED_TOLERANCE, 2.3]).astype(np.float32)
_SYNCHRONOUS_HZ = np.array([12.5, 50 / 3, 20, 25, 30, 50, 60], np.float32)


@dataclass(frozen=True)
class Search:
    low_hz: float
    high_hz: float
    stated_hz: float | None = None
    familiar_hz: Sequence[float] = ()  # at which this machine has run

    @classmethod
    def near(cls, stated_hz: float) -> Search:
        return cls(stated_hz / (1 + STATED_TOLERANCE), stated_hz * (1 + STATED_TOLERANCE), stated_hz)

    @property
    def wide(self) -> bool:
        """Whether half or twice the true speed may be taken for it."""
        return self.high_hz > 1.45 * self.low_hz


class Candidate(NamedTuple):
    shaft_hz: float
    clarity: float  # the evidence of the lines for this speed, as a log-likelihood ratio


@dataclass(frozen=True)
class Candidates:
    speeds_hz: Floats
    evidence: Floats  # (speeds, figures), as `Lines.evidence` gives it

    @classmethod
    def proposed(cls, lines: Lines, search: Search, bearings: tuple[Bearing, ...]) -> Candidates:
        """There is always one, even if no line supports it."""
        assumed = [search.stated_hz] if search.stated_hz else list(search.familiar_hz[:4])
        speeds = [hz / lines.bin_hz for hz in assumed or [(search.low_hz * search.high_hz) ** 0.5]]
        speeds += _by_the_shaft(lines, search) + _by_impacts(lines, search, bearings)
        refined, evidence = lines.evidence(np.array(speeds, np.float32), bearings)
        return cls(refined * np.float32(lines.bin_hz), evidence)

    def joined(self, other: Candidates) -> Candidates:
        return Candidates(
            np.append(self.speeds_hz, other.speeds_hz), np.vstack([self.evidence, other.evidence])
        )

    def features(self, search: Search) -> Floats:
        """The ranker's input: the evidence, the best of it among all candidates, and what was expected."""
        speeds_hz, own = self.speeds_hz[:, None], np.log1p(self.evidence)
        expected_hz = [search.stated_hz] if search.stated_hz else search.familiar_hz
        off = np.log(speeds_hz / np.array(expected_hz or [1e4], np.float32))
        distance = np.abs(off).min(1, keepdims=True)
        slip = np.abs(speeds_hz / _SYNCHRONOUS_HZ - 0.98).min(1, keepdims=True)
        stated = float(search.stated_hz is not None)
        columns = [
            own,
            own.max(0) - own,
            (self.evidence[:, CLARITY].max() - self.evidence[:, CLARITY, None]) / 20,
            np.exp(-0.5 * np.square(distance / _NEARNESS)),
            (distance > _FAR) * stated,
            np.clip(off[:, :1], -1, 1) * stated,
            np.full_like(slip, stated),
            slip < 0.021,
        ]
        return np.concatenate(columns, axis=1, dtype=np.float32)

    def best(self, search: Search) -> Candidate:
        first, bias, second = _ranker()
        scores = np.maximum(self.features(search) @ first + bias, 0) @ second
        if search.stated_hz:
            far = np.abs(np.log(self.speeds_hz / search.stated_hz)) > _FAR[0]
            # A multiple of the speed explains no line more. Only a known bearing's orders can prove it.
            ratio = self.speeds_hz / search.stated_hz
            multiple = (np.abs(ratio / np.maximum(np.rint(ratio), 1) - 1) < 0.03) & (
                self.evidence[:, GIVEN] == 0
            )
            scores -= far * ((self.evidence[:, CLARITY] < CERTAIN) | multiple) * 1e3
            if len(search.familiar_hz):  # so that the choice does not flit from window to window
                off = np.abs(np.log(self.speeds_hz[:, None] / np.array(search.familiar_hz))).min(1)
                scores += _FAMILIAR * (off < _FAR[0])
        chosen = int(scores.argmax())
        return Candidate(self.speeds_hz.item(chosen), self.evidence.item(chosen, CLARITY))


def follow(lines: Lines, shaft_hz: float) -> Candidate:
    """The speed that the shaft's harmonics alone give, right beside one that was found a moment ago."""
    speeds = np.float32(shaft_hz / lines.bin_hz) * _NUDGES
    chances, harmonic = lines.as_shaft(speeds)
    clarity = lines.gains(chances).sum(1)
    best = slice(at := int(clarity.argmax()), at + 1)
    return Candidate(
        lines.refined(speeds[best], chances[best], harmonic[best]).item() * lines.bin_hz, clarity.item(at)
    )


@cache
def _ranker() -> tuple[Floats, Floats, Floats]:
    with np.load(RANKER) as stored:
        return stored["first"], stored["bias"], stored["second"]


def _by_the_shaft(lines: Lines, search: Search) -> list[float]:
    """The speeds of which strong lines are harmonics: the best few, and those that are lines themselves."""
    low, high = search.low_hz / lines.bin_hz, search.high_hz / lines.bin_hz
    speeds = (lines.bins[(lines.odds / lines.anyway).argsort()[-_PROPOSING_LINES:], None] / _DIVISORS).ravel()
    among = np.flatnonzero((lines.bins > low) & (lines.bins < high))
    themselves = lines.bins[among[lines.heights[among].argsort()[-(4 if search.wide else 2) :]]]
    speeds = np.concatenate([speeds[(speeds > low) & (speeds < high)], themselves])
    if not len(speeds):
        return []
    chances, harmonic = lines.as_shaft(speeds)
    scores = (lines.gains(chances) * (1 + (harmonic == 1))).sum(1)
    chosen: list[float] = []
    for speed in lines.refined(speeds, chances, harmonic)[np.argsort(-scores)].tolist():
        if all(abs(speed / other - 1) > _SAME for other in chosen):
            chosen.append(speed)
            if len(chosen) == _FINALISTS + search.wide:
                break
    return [*chosen, *themselves.tolist()]


def _by_impacts(lines: Lines, search: Search, bearings: tuple[Bearing, ...]) -> list[float]:
    """The speeds at which the strongest impacts would be a race's."""
    orders = [order for each in bearings for order in (each.bpfo, each.bpfi)] or [_USUAL_BPFO] * search.wide
    speeds = (rate / order for rate in lines.strongest_impacts(4).tolist() for order in orders)
    return [speed for speed in speeds if search.low_hz < speed * lines.bin_hz < search.high_hz]
