"""A fault of the flow or of the vanes, from the rate at which they pass the casing."""

from __future__ import annotations

from collections.abc import Iterator

from edge.detectors.finding import Finding
from edge.detectors.grading import grade
from edge.detectors.observation import Observation
from edge.indicators.tones import PASSING_HARMONICS

_OVER_NEIGHBOURS = 2.0


def detect(seen: Observation) -> Iterator[Finding]:
    tones = seen.tones
    if not (tones.suspect and tones.speed_known):
        return
    for vanes in seen.analysis.machine.vanes:
        nominal_hz = seen.analysis.shaft_hz * vanes.ratio * vanes.count
        hz = tones.fundamental_hz(nominal_hz, vanes.tolerance, 2)
        passing = tones.harmonics(hz, range(1, PASSING_HARMONICS + 1)).values()
        lines = [line for line in passing if line.grown and not tones.near(line.hz, seen.explained_hz)]
        # Looseness raises the shaft's harmonics on either side as well.
        beside = tones.harmonics(hz / vanes.count, {max(vanes.count - 1, 2), vanes.count + 1} - {vanes.count})
        if sum(line.excess for line in lines) < _OVER_NEIGHBOURS * sum(b.excess for b in beside.values()):
            continue
        if graded := grade(tones, lines):
            remark = "With two vanes, misalignment looks the same" if vanes.count == 2 else ""
            what = f"The passing of {vanes.count} vanes ({hz:.1f} Hz)"
            yield graded.finding("vanes", vanes.name or None, what, lines, remark)
