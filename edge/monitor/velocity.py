"""A velocity in zone C or D is a finding, named or not, until a person accepts it as the machine's own."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from edge.baseline.memory import Memory
from edge.detectors.diagnosis import Diagnosis
from edge.detectors.finding import Finding, Indicator, gravest_first
from edge.dsp.analysis import Analysis
from edge.indicators import velocity
from edge.indicators.levels import zone

ZONE_MEANINGS = {"C": "too rough to run for long", "D": "rough enough to do damage"}
_SCATTER = 1.15  # from window to window, so that a reading just over the limit must persist for longer


def graded(diagnosis: Diagnosis, velocity_mm_s: float | None, memory: Memory) -> tuple[Diagnosis, str | None]:
    """With the findings that are left to report, and the zone if it is C or D and was not accepted."""
    if velocity_mm_s is None:
        return diagnosis, None
    analysis, findings = diagnosis.analysis, diagnosis.findings
    if accepted := [each for each in memory.accepted if each.covers(analysis.shaft_hz, velocity_mm_s)]:
        left = tuple(each for each in findings if not any(each.kind in one.kinds for one in accepted))
        return diagnosis if len(left) == len(findings) else replace(diagnosis, findings=left), None
    limits = analysis.machine.zone_limits_mm_s
    reached = zone(velocity_mm_s, limits)
    if reached not in ZONE_MEANINGS:
        return diagnosis, None
    if findings and (reached == "C" or findings[0].severity != "watch"):
        return diagnosis, reached
    evidence = f"The velocity is {velocity_mm_s:.1f} mm/s, in zone {reached}: {ZONE_MEANINGS[reached]}"
    hz, share = _foreign_line(analysis)
    foreign = reached == "D" and zone(velocity_mm_s * (1 - share) ** 0.5, limits) != "D"
    if foreign:
        evidence += (
            f". A line at {hz:.1f} Hz makes it so, as of a machine nearby or a belt: --belt would settle it"
        )
    finding = Finding(
        "unexplained",
        "watch" if reached == "C" or foreign else "warning",
        evidence,
        belief=1.0 if zone(velocity_mm_s / _SCATTER, limits) == reached or reached == "D" else 0.5,
        indicators=(Indicator("velocity", velocity_mm_s, "mm/s"),),
    )
    named = [each for each in findings if (each.kind, each.part) != (finding.kind, None)]
    return replace(diagnosis, findings=gravest_first([*named, finding])), reached


def _foreign_line(analysis: Analysis) -> tuple[float, float]:
    """The highest line below twice the shaft's speed that is not the shaft's, and its share of the power."""
    if analysis.source not in ("measured", "tachometer") or analysis.machine.shafts or analysis.machine.belt:
        return 0.0, 0.0
    spectrum, turns = analysis.spectrum, analysis.revolutions
    start_hz = velocity.band_start_hz(analysis.machine, analysis.shaft_hz, spectrum.bin_hz)
    overall = velocity.band_power(spectrum, start_hz)
    lines = velocity.line_power(spectrum, 2 * analysis.shaft_hz)[int(np.argmax(overall))]
    bins = np.arange(len(lines))
    lines *= (np.abs(bins - np.rint(2 * bins / turns) * turns / 2) > 3) & (bins * spectrum.bin_hz >= start_hz)
    return int(lines.argmax()) * spectrum.bin_hz, min(float(lines.max()) / max(overall), 1.0)
