"""Snapshots that resolve no lines show a failing bearing by little but its level, so that must count sooner.

A new bearing grows quieter as it runs in, and its baseline may be from before. So the rise is measured from
the level at which the machine had settled, while it was still like that baseline.
"""

from __future__ import annotations

from dataclasses import replace

from edge.baseline.condition import is_bearing_damage, rank
from edge.baseline.distance import overall_db
from edge.baseline.memory import Memory
from edge.detectors.diagnosis import Diagnosis
from edge.detectors.finding import Finding, Indicator, gravest_first
from edge.indicators.snapshots import resolves_lines

WARNING_DB, DANGER_DB = 6.0, 12.0  # twice and four times the vibration
_STEP_DB = 0.1  # for each snapshot, whatever its level: this follows the median, and no knock moves it


def settled_db(diagnosis: Diagnosis, memory: Memory) -> float | None:
    """None where levels need no more than the usual limits, or there is no baseline to tell load by."""
    band = diagnosis.band
    if band is None or not diagnosis.in_band or diagnosis.excused or resolves_lines(diagnosis.analysis):
        return None
    return dict(memory.settled_db).get(band.shaft_hz, band.reference.quiet_db)


def followed(diagnosis: Diagnosis, memory: Memory, level_db: float) -> Memory:
    """With the settled level a step nearer to this snapshot's, but never raised by a finding."""
    assert diagnosis.band is not None
    if overall_db(diagnosis.analysis) < level_db:
        level_db -= _STEP_DB
    elif not (diagnosis.findings or diagnosis.stands_out):
        level_db += _STEP_DB
    levels_db = {hz: db for hz, db in memory.settled_db if memory.band_at(hz)}
    return replace(memory, settled_db=tuple((levels_db | {diagnosis.band.shaft_hz: level_db}).items()))


def with_rise(diagnosis: Diagnosis, memory: Memory, level_db: float) -> Diagnosis:
    """The rise is put down to bearing damage that already alarms, as its lines fade late in its life."""
    assert diagnosis.band is not None
    rise_db = overall_db(diagnosis.analysis) - level_db
    if rise_db < WARNING_DB:
        return diagnosis
    bands_db = (diagnosis.analysis.spectrum.levels_db - diagnosis.band.reference.levels_db)[1, 2:]
    # Load lifts all bands alike, and a return to the baseline's load lifts none above it.
    if bands_db.max() - max(bands_db.min(), 0) < WARNING_DB:
        return diagnosis
    damage = (each for each in memory.standing if each.alarms and is_bearing_damage(each.kind))
    kind, part = next(((each.kind, each.part) for each in damage), ("unexplained", None))
    evidence = f"The vibration is {rise_db:.0f} dB above the level at which it had settled"
    level = Indicator("level", rise_db, "dB", rise_db)
    finding = Finding(kind, "warning" if rise_db < DANGER_DB else "danger", evidence, part, 1.0, (level,))
    others = [each for each in diagnosis.findings if (each.kind, each.part) != (kind, part)]
    for own in diagnosis.findings:
        if (own.kind, own.part) == (kind, part) and is_bearing_damage(kind):
            severity = max(own.severity, finding.severity, key=rank)
            finding = replace(own, severity=severity, evidence=f"{own.evidence}. {evidence}")
    if diagnosis.label == "normal":
        odds = dict.fromkeys(diagnosis.probabilities, 0.0) | {"unlocated": 1.0}
        diagnosis = replace(diagnosis, label="unlocated", probabilities=odds, evidence=[evidence])
    return replace(diagnosis, findings=gravest_first([finding, *others]))
