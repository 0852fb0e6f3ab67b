"""What short snapshots cannot say."""

from __future__ import annotations

from edge.detectors.diagnosis import Diagnosis
from edge.detectors.impacts import unplaced_impacts
from edge.dsp.analysis import Analysis
from edge.dsp.windows import LEAST_TURNS, RESOLVING_TURNS
from edge.indicators.snapshots import pooled_count, resolves_lines
from edge.records import Event


def why_too_few(analysis: Analysis) -> str | None:
    if (turns := pooled_count(analysis) * analysis.revolutions) >= LEAST_TURNS:
        return None
    return (
        f"too short for a verdict on the bearing: {int(turns)} of the {LEAST_TURNS} revolutions that it "
        "needs are pooled. Record for longer, or give more snapshots in sequence"
    )


def why_undecided(diagnosis: Diagnosis) -> str | None:
    """Where `normal` would only mean that a fault could not have been seen."""
    analysis = diagnosis.analysis
    if diagnosis.label != "normal":
        return None
    if reason := why_too_few(analysis):
        return reason
    if diagnosis.band is None and not resolves_lines(analysis) and unplaced_impacts(analysis):
        return f"the snapshots hold impacts of no known cause: record {LEAST_TURNS} revolutions or more"
    return None


def snapshot_advice(analysis: Analysis) -> list[Event]:
    if resolves_lines(analysis):
        return []
    reason = (
        f"snapshots of under {RESOLVING_TURNS:g} revolutions show only plain bearing faults and a rise in "
        "level. Longer ones find faults earlier, and name those of shafts, belts and gears"
    )
    return [Event("advice", reason, topic="snapshots")]
