"""A worn or damaged belt, from the harmonics of its own rate. The second is mostly the highest."""

from __future__ import annotations

from collections.abc import Iterator

from edge.detectors.finding import Finding
from edge.detectors.grading import grade
from edge.detectors.observation import Observation
from edge.indicators.tones import BELT_HARMONICS
from edge.machine.drive_train import BELT_TOLERANCE

_COUNTS = 0.02  # of the family's added power: a line with less proves nothing
_CREEP = 0.015  # by so much a pulley may be further from its stated rate, and still be the likelier
_RISEN = 2.0
_ROW = 3  # so many harmonics are the belt's, even where each could be something else


def detect(seen: Observation) -> Iterator[Finding]:
    tones, shaft_hz, belt = seen.tones, seen.analysis.shaft_hz, seen.analysis.machine.belt
    if belt is None or not (tones.suspect and tones.speed_known):
        return
    hz = tones.fundamental_hz(shaft_hz * belt.order, BELT_TOLERANCE, BELT_HARMONICS)
    found = tones.harmonics(hz, range(1, BELT_HARMONICS + 1)).values()
    # Beside a line of the shaft, a harmonic may be too little above the baseline to have grown by itself.
    risen = [line for line in found if (line.power > _RISEN * line.highest).any()]
    risen = [line for line in risen if not tones.near(line.hz, seen.explained_hz)]
    lines = [line for line in risen if line.grown and not tones.on_multiple(line.hz, shaft_hz)]
    added = sum(line.excess for line in lines)
    driven_hz = shaft_hz * belt.driving / belt.driven

    def only_the_belts(line_hz: float) -> bool:
        off_pulley, off_belt = (_off(line_hz, of_hz) for of_hz in (driven_hz, shaft_hz * belt.order))
        of_pulley = off_pulley <= min(BELT_TOLERANCE, off_belt + _CREEP)
        return not of_pulley and not tones.on_multiple(line_hz, shaft_hz / 2)

    plain = [line for line in risen if _COUNTS * added < line.excess <= added]
    if len(plain) < _ROW and not any(only_the_belts(line.hz) for line in plain):
        return
    if graded := grade(tones, lines):
        multiples = ", ".join(str(round(line.hz / hz)) for line in lines)
        # A weaker line that falls on one of the shaft's is the belt's too.
        family = [line for line in risen if line.excess <= added]
        yield graded.finding(
            "belt", belt.name or None, f"{multiples} x the belt's rate ({hz:.1f} Hz)", family
        )


def _off(hz: float, of_hz: float) -> float:
    """From the nearest multiple, as a share of `hz`."""
    return abs(1 - round(hz / of_hz) * of_hz / hz)
