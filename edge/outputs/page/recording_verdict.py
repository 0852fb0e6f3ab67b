"""The verdict on one recording, from the summary that `replay` prints."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from edge.machine.components import Machine
from edge.outputs import verdict, wording
from edge.outputs.verdict import Verdict
from edge.records import EventRecord, SummaryRecord, WindowRecord

# Events that say that some of the signal was not judged, or not as it should be.
_LIMITING = ("dead_axis", "rate_mismatch", "unit_mismatch")


def of_recording(
    summary: SummaryRecord,
    shown: WindowRecord | None,
    events: Sequence[EventRecord],
    unjudged: int,
    machine: Machine,
    accepted_mm_s: float | None,
) -> Verdict:
    """`shown` is the window that bears the summary out, and `unjudged` counts those without a verdict."""
    said = _of_summary(summary, shown, accepted_mm_s)
    notes, limits = [], list(said.limits)
    for each in events:
        if each["event"] == "channel":
            limits += verdict.channels_left_out(each["reason"])
        elif each["event"] in _LIMITING and said.reassuring:
            limits.append(each["reason"])
        elif each["event"] == "stored_alarm":
            limits.append(each["reason"].partition(". After")[0])
        elif each["event"] == "baseline_unused" and not (shown and verdict.impaired(shown)):
            notes.append(each["reason"])
    if shown and shown["label"] and shown["score_ods"] is None and not notes:
        notes.append("Judged without a baseline. One from `edge-diag learn` makes the verdict surer.")
    if summary["label"] and unjudged:
        limits.append(f"Of its {summary['windows']} windows, {unjudged} allowed no verdict")
    said = replace(said, notes=tuple(notes), limits=tuple(dict.fromkeys(limits)), state=summary["state"])
    return verdict.qualified(said, shown, machine, bool(shown and shown["worn"]))


def _of_summary(summary: SummaryRecord, shown: WindowRecord | None, accepted_mm_s: float | None) -> Verdict:
    reasons = tuple(wording.reasons(summary))
    if summary["findings"]:
        return verdict.of_findings(summary["findings"], shown, "This recording")
    if summary["state"] == "stopped" and summary["label"] is None:
        return Verdict("unknown", "No verdict: machine stopped", "Record it while it runs.", reasons)
    if summary["label"] is None or shown is None:
        return Verdict("unknown", "No verdict", "Mend the cause, and record again.", reasons)
    if summary["label"] != "normal":
        action = "Record again, for longer, to confirm it. Meanwhile check the lubrication and the mounting."
        return verdict.suspected(shown, action)
    if summary["state"] == "changed":
        return verdict.impaired(shown | {"reason": summary["reason"]}) or verdict.changed(*reasons)
    healthy = Verdict(
        "good", "No fault found", "No action is needed.", limits=reasons[:1] * bool(summary["reason"])
    )
    return verdict.with_velocity(healthy, shown, accepted_mm_s)
