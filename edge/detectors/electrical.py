"""An uneven air gap, a soft foot or unequal phases, from the line at twice the mains frequency."""

from __future__ import annotations

from collections.abc import Iterator

from edge.detectors.finding import Finding
from edge.detectors.grading import Demands, grade
from edge.detectors.observation import Observation
from edge.machine.attribution import MAINS_TOLERANCE
from edge.machine.components import MAINS_HZ

# Every motor hums, by an amount that changes with its load, its supply and its neighbours, and cables
# pick the same frequency up. So the line must rule the velocity, and be large or have grown markedly.
_DEMANDS = Demands(share=0.5, marked_db=float("inf"), zone_alone="D")
_MARKED_DB = 14.0
_APART_BINS = 0.6


def detect(seen: Observation) -> Iterator[Finding]:
    tones, analysis = seen.tones, seen.analysis
    if not tones.suspect:
        return
    for mains_hz in MAINS_HZ:
        line = tones.line(2 * mains_hz, MAINS_TOLERANCE)
        if line is None or abs(line.hz - 2 * mains_hz) > MAINS_TOLERANCE * line.hz:
            continue
        multiple = round(line.hz / analysis.shaft_hz)
        off_hz = abs(line.hz - multiple * analysis.shaft_hz)
        shared = tones.speed_known and off_hz < _APART_BINS * tones.bin_hz
        passing = any(v.ratio == 1 and multiple % v.count == 0 for v in analysis.machine.vanes)
        if shared and (multiple <= 2 or passing):
            continue
        if not (graded := grade(tones, [line], _DEMANDS)):
            continue
        if graded.mm_s is None:
            if (graded.rise_db or 0) < _MARKED_DB:
                continue
        elif graded.mm_s < analysis.machine.zone_limits_mm_s[0]:
            continue
        remark = f"It lies {off_hz:.1f} Hz from {multiple} x shaft speed" if tones.speed_known else ""
        if shared:
            remark = f"{multiple} x shaft speed lies there too, but would not end the moment the power is cut"
        what = f"Twice the mains frequency ({line.hz:.1f} Hz)"
        yield graded.finding("electrical", None, what, [line], remark)
