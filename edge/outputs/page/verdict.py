"""The verdict and what to do about it, in plain words."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

from edge.baseline.condition import Condition, is_bearing_damage
from edge.outputs import remedies, wording
from edge.outputs.wording import finding_text, label_text
from edge.records import Grade, SummaryRecord, WindowRecord
from edge.storage.reader import Snapshot

Tone = Literal["danger", "warning", "caution", "unknown", "idle", "learning", "good"]  # the gravest first

_ELEMENTS = ("outer", "inner", "ball", "cage")
_WORN = (
    "The baseline was learned from a worn bearing: an alarm comes only if the wear grows or new lines appear."
)
_REPLACE = "Plan to replace the bearing, and watch the trends until then."
_ACCEPT = "If the cause is harmless, run `edge-diag accept`."
_AGAIN = "After the repair, run `edge-diag learn --reset` for this point."


class Other(NamedTuple):
    """A finding besides the one in the headline."""

    title: str
    severity: Grade
    evidence: str
    advice: str


@dataclass(frozen=True)
class Verdict:
    tone: Tone
    headline: str
    action: str
    reasons: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    worn: bool = False
    others: tuple[Other, ...] = ()

    @property
    def reassuring(self) -> bool:
        """It must not be left standing once it is out of date."""
        return self.tone in ("good", "learning", "idle")


def of_site(now: Snapshot) -> Verdict:
    verdict, notes = _of_state(now), wording.baseline_notes(now.overview)
    worn = any(band["worn"] for band in now.overview["bands"])
    if now.state in ("alarm", "changed") and now.window:
        if now.stale:
            notes.append("Nothing current is known of this machine: it may have grown worse.")
        elif now.window["label"] is None and now.window["reason"]:
            notes.append(f"No verdict just now: {now.window['reason']}")
    if now.other_sensor:
        notes.append(
            f"Learning is suspended: sensor {now.other_sensor} is attached in place of {now.sensor}."
        )
        if verdict.tone == "good":
            action = "Swap the cables back, or run `edge-diag accept --sensor` if the sensor was replaced."
            verdict = Verdict("caution", "Another sensor is attached", action)
    return _with_wear(replace(verdict, notes=tuple(notes)), worn)


def unreadable(cause: object) -> Verdict:
    return Verdict(
        "unknown", "No verdict", "Mend the cause: nothing is known of this machine.", (str(cause),)
    )


def not_started() -> Verdict:
    return Verdict("unknown", "No verdict yet", "Start monitoring with `edge-diag run`.")


def _of_state(now: Snapshot) -> Verdict:
    window, state = now.window, now.state
    standing = now.overview["findings"]
    if now.overview["alarm"]:
        # What is heard from another point is that point's job, so this one's own alarm goes first.
        own = [each for each in standing if each["severity"] != "watch" and not each.get("heard_from")]
        verdict = _of_findings([*own, *(each for each in standing if each not in own)], window)
        return replace(verdict, action=f"{verdict.action} {_AGAIN}")
    if state == "changed":
        reason = now.overview["changed"] or (window["reason"] if window else None)
        return _of_findings(standing, window) if standing else _changed(reason)
    if state and window:
        return _of_window(window)
    if now.running and not (window and now.stale):
        return Verdict("unknown", "No verdict yet", "Wait a few seconds. If none comes, check the sensor.")
    if window is None:
        return not_started()
    if now.running:
        action = "Check the sensor and the log of `edge-diag run`, which is going but has stopped reporting."
    else:
        action = "Start `edge-diag run` again: this machine is not being monitored."
    reason = f"The last signal gave {_own(window)}, which says nothing of how the machine is now"
    return Verdict("unknown", "No current verdict", action, (reason,))


def of_recording(
    summary: SummaryRecord, shown: WindowRecord | None, alarm: Condition | None, unjudged: int
) -> Verdict:
    """`shown` is the window that bears the summary out, and `alarm` one that a memory holds at its end."""
    label, reasons, notes = summary["label"], tuple(wording.reasons(summary)), []
    if summary["findings"]:
        verdict = _of_findings(summary["findings"], summary)
        if alarm and not (shown and any(each["kind"] == alarm.kind for each in shown["findings"])):
            notes.append(
                f"The alarm stands from before. This recording by itself gives {_own(shown or summary)}"
            )
    elif alarm:
        verdict = _of_findings([alarm.record()], None)
        notes.append(f"The alarm stands from before. This recording by itself gives {_own(summary)}")
    elif summary["state"] == "changed":
        verdict = _changed(*reasons or [shown and shown["reason"]])
    elif label is None or shown is None:
        verdict = Verdict("unknown", "No verdict", "Mend the cause, and record again.", reasons)
    elif label != "normal":
        action = "Record again, for longer, to confirm it. Meanwhile check the lubrication and the mounting."
        verdict = _suspected(shown, action, reasons)
    else:
        verdict = _rough(shown) or Verdict("good", "No fault found", "No action is needed.")
    if shown and shown["label"] and shown["score_ods"] is None:
        notes.append("Judged without a baseline. One from `edge-diag learn` makes the verdict surer.")
    if label and unjudged:
        notes.append(f"Of its {summary['windows']} windows, {unjudged} allowed no verdict.")
    return _with_wear(replace(verdict, notes=tuple(notes)), bool(shown and shown["worn"]))


def _of_window(window: WindowRecord) -> Verdict:
    state, label, reasons = window["state"], window["label"], tuple(wording.reasons(window))
    if state == "stopped":
        return Verdict("idle", "Machine stopped", "Nothing to do: verdicts resume when it runs.", reasons)
    if state == "speed_unstable":
        action = "If this lasts, give the drive's range (`--rpm-range`) or connect a tachometer."
        return Verdict("unknown", "No verdict: unsteady speed", action, reasons)
    if state == "sensor_fault" or label is None:
        action = "Check the sensor, its cable and its mounting. The bearing is not being watched meanwhile."
        return Verdict("unknown", "Sensor fault", action, reasons)
    if label != "normal" or window["findings"]:
        action = "Look again in a few minutes. An alarm follows if it persists or grows."
        return _suspected(window, action, reasons)
    if rough := _rough(window):
        return rough
    if state == "learning":
        headline = f"Learning this machine ({window['progress'] or 0:.0%})"
        return Verdict("learning", headline, "Let it run as usual. Plain faults are already found.", reasons)
    return Verdict("good", "Healthy", "No action is needed.", reasons or ("No sign of a fault",))


def _own(record: WindowRecord | SummaryRecord) -> str:
    return f'"{wording.verdict_text(record)}"' if record["label"] else f"no verdict ({record['reason']})"


def _of_findings(
    findings: Sequence[Mapping[str, Any]], latest: WindowRecord | SummaryRecord | None
) -> Verdict:
    """The first of them makes the headline."""
    first, *rest = findings
    kind, severity = first["kind"], first["severity"]
    # The latest evidence where it is of the same fault, so that it agrees with the spectra below it.
    agrees = latest and latest["label"] == kind and first["evidence"] == ". ".join(latest["evidence"])
    reasons = tuple(latest["evidence"]) if latest and agrees else (first["evidence"],)
    what, action = finding_text(first), remedies.of_standing(first)
    if first.get("heard_from"):
        what += f", heard from {first['heard_from']}"
    if severity != "watch":
        verdict = Verdict(
            severity, f"{'Danger' if severity == 'danger' else 'Alarm'}: {what}", action, reasons
        )
    elif kind == "unexplained" and not first.get("heard_from"):
        verdict = _changed(*reasons)
    else:
        verdict = Verdict("caution", f"Watch: {what}", f"{action} {_ACCEPT}", reasons)
    others = (
        Other(
            finding_text(each),
            each["severity"],
            each["evidence"],
            remedies.of_standing(each),
        )
        for each in rest
    )
    return replace(verdict, others=tuple(others))


def _changed(*reasons: str | None) -> Verdict:
    action = f"{remedies.advice('unexplained', 'watch')} {_ACCEPT}"
    return Verdict("caution", "The vibration has changed", action, tuple(filter(None, reasons)))


def _suspected(window: WindowRecord, action: str, reasons: tuple[str, ...]) -> Verdict:
    label = window["label"]
    named = [each for each in window["findings"] if each["kind"] != "unexplained"]
    if named and not (window["worn"] and is_bearing_damage(named[0]["kind"])):
        verdict = Verdict("caution", f"Suspected {wording.verdict_text(window)}", action, reasons)
    elif window["worn"] and label != "normal":
        verdict = Verdict("caution", f"Worn bearing: {label_text(label)}", _REPLACE, reasons)
    elif label in _ELEMENTS:
        verdict = Verdict("caution", f"Suspected {label_text(label)}", action, reasons)
    else:
        verdict = Verdict("caution", "Abnormal vibration, cause not located", action, reasons)
    if window["zone"] == "D" and (rough := _rough(window)):
        return replace(verdict, tone=rough.tone, action=rough.action, reasons=(*reasons, rough.reasons[0]))
    return verdict


def _rough(window: WindowRecord) -> Verdict | None:
    if window["zone"] not in ("C", "D"):
        return None
    reason = f"The velocity is {window['velocity_mm_s']:.1f} mm/s, in zone {window['zone']}"
    when = "now: this level does damage" if window["zone"] == "D" else "at the next stop"
    action = f"Check the balance, alignment and mounting {when}."
    tone: Tone = "warning" if window["zone"] == "D" else "caution"
    return Verdict(tone, "Running rough", action, (reason, "No bearing fault was found"))


def _with_wear(verdict: Verdict, worn: bool) -> Verdict:
    if not worn:
        return verdict
    if verdict.tone == "good":
        verdict = replace(verdict, tone="caution", headline="Worn bearing, no worse", action=_REPLACE)
    return replace(verdict, worn=True, notes=(_WORN, *verdict.notes))
