"""Unbalance, misalignment and looseness, from the harmonics of each shaft in velocity."""

from __future__ import annotations

from collections.abc import Iterator

from edge.detectors.finding import Finding
from edge.detectors.grading import USUAL, Demands, grade
from edge.detectors.observation import Observation
from edge.indicators.tones import SHAFT_HARMONICS, Line, Tones
from edge.machine.components import MAINS_HZ, Shaft

_MAIN = Shaft("", 1.0)
_MULTIPLES = (*range(1, SHAFT_HARMONICS + 1), 0.5, 1.5, 2.5)
_LEAST_TURNS = 8  # in a window: with fewer, its harmonics run together
_MANY = 4  # harmonics beyond the second
_LOOSE_SHARE = 0.3  # of the harmonics' added power, beyond the second
_COUNTS = 0.01  # of that power: a harmonic with less is not one of the many
_MISALIGNED, _TRACE = 0.7, 0.2  # power at 2 x over that at 1 x


def detect(seen: Observation) -> Iterator[Finding]:
    tones, analysis = seen.tones, seen.analysis
    if not (tones.suspect and tones.speed_known):
        return
    taken_hz = list(seen.explained_hz)
    for shaft in (_MAIN, *analysis.machine.shafts):
        if analysis.revolutions * shaft.ratio < _LEAST_TURNS:
            continue
        hz = tones.fundamental_hz(analysis.shaft_hz * shaft.ratio, shaft.tolerance, 2)
        lines = {
            multiple: line
            for multiple, line in tones.harmonics(hz, _MULTIPLES).items()
            if line.grown or multiple <= 2
            if not tones.near(line.hz, taken_hz)
            if shaft is _MAIN or not tones.on_multiple(line.hz, analysis.shaft_hz)
        }
        if finding := _looseness(tones, shaft, hz, lines) or _first_two(tones, shaft, hz, lines):
            taken_hz += finding.lines_hz
            yield finding


def _looseness(tones: Tones, shaft: Shaft, hz: float, lines: dict[float, Line]) -> Finding | None:
    """Parts that lift and strike flatten the sine of each turn, which makes a long row of harmonics."""
    added = sum(line.excess for line in lines.values())
    higher = {k: line for k, line in lines.items() if k not in (1, 2) and line.excess > _COUNTS * added}
    # Vanes or a resonance raise one harmonic, and looseness many.
    powers = sorted(line.excess for line in higher.values())
    if len(higher) < _MANY or sum(powers) < _LOOSE_SHARE * added or sum(powers[:-1]) < 0.3 * sum(powers):
        return None
    grown = [line for line in lines.values() if line.grown]
    if not (graded := grade(tones, grown, _demands(shaft))):
        return None
    halves = ", with half orders" if any(k % 1 for k in higher) else ""
    what = f"{len(grown)} harmonics of {_speed(shaft)} ({hz:.1f} Hz){halves}"
    return graded.finding("looseness", shaft.name or None, what, grown)


def _first_two(tones: Tones, shaft: Shaft, hz: float, lines: dict[float, Line]) -> Finding | None:
    once, twice = (lines[k].excess if k in lines else 0.0 for k in (1, 2))
    part = shaft.name or None
    if twice > _MISALIGNED * once and (graded := grade(tones, [lines[2]], _demands(shaft))):
        remark = ""
        if tones.near(lines[2].hz, [2 * mains_hz for mains_hz in MAINS_HZ]):
            remark = "Twice the mains frequency lies there too: only it ends the moment the power is cut"
        family = [lines[k] for k in (1, 2, 3, 4) if k in lines and (k == 2 or lines[k].grown)]
        return graded.finding("misalignment", part, f"2 x {_speed(shaft)} ({2 * hz:.1f} Hz)", family, remark)
    if once and (graded := grade(tones, [lines[1]], _demands(shaft))):
        remark = "One sensor cannot tell it from a bent shaft or an eccentric pulley"
        if twice > _TRACE * once and lines[2].grown:
            remark = "2 x is high too, as with a bent shaft or some misalignment"
        # A strong unbalance brings weaker harmonics with it.
        family = [line for k, line in lines.items() if k == 1 or (line.grown and line.excess < once)]
        return graded.finding("unbalance", part, f"1 x {_speed(shaft)} ({hz:.1f} Hz)", family, remark)
    return None


def _demands(shaft: Shaft) -> Demands:
    """A slow wheel's own line follows the torque more than its balance, so it must grow markedly."""
    return Demands(share=float("inf")) if shaft.ratio < 1 and not shaft.tolerance else USUAL


def _speed(shaft: Shaft) -> str:
    return f"the speed of the {shaft.name}" if shaft.name else "shaft speed"
