"""What is to be said of a measuring point, and what to do about it. Every output shows this one verdict."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from edge.baseline.condition import is_bearing_damage
from edge.baseline.confirmation import KINDS
from edge.machine.components import Machine
from edge.outputs import remedies, wording
from edge.outputs.wording import finding_text, label_text
from edge.records import Grade, State, SummaryRecord, WindowRecord

if TYPE_CHECKING:
    from edge.storage.reader import Snapshot

Tone = Literal["danger", "warning", "caution", "unknown", "idle", "learning", "good"]  # the gravest first
Finding = Mapping[str, Any]  # a window's, or a standing one

_ELEMENTS = ("outer", "inner", "ball", "cage")
_WORN = (
    "The baseline was learned from a worn bearing: an alarm comes only if the wear grows or new lines appear."
)
_REPLACE = "Plan to replace the bearing, and watch the trends until then."
_ACCEPT = "If the cause is harmless, run `edge-diag accept`."
_AGAIN = "After the repair, run `edge-diag learn --reset`."
_IN_ZONE_D = "Check the balance, alignment and mounting now: this level does damage."
_LOOK_AGAIN = "Look again in a few minutes. An alarm follows if it persists or grows."
# The reasons that a window gives for a fault of the monitoring, which `accept` cannot mend.
_DEAD_AXIS, _BASELINE_UNUSED = re.compile(r"axis \S"), "the baseline is out of use"


class Other(NamedTuple):
    """A finding besides the one in the headline."""

    title: str
    severity: Grade
    evidence: str
    advice: str
    finding: Finding


@dataclass(frozen=True)
class Verdict:
    tone: Tone
    headline: str
    action: str
    reasons: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    steps: tuple[str, ...] = ()  # the commands that follow up an alarm
    limits: tuple[str, ...] = ()  # what a fault could have hidden behind
    worn: bool = False
    others: tuple[Other, ...] = ()
    finding: Finding | None = None  # the standing one in the headline
    present: str | None = None  # what the latest signal gives, where that does not show the finding
    acknowledged: str | None = None  # who has seen the alarm. This and the next hold people's own words
    confirmed: str | None = None  # what was last found in the machine
    state: State | None = None  # None where nothing current is known
    window: WindowRecord | None = None  # the latest, while it says how the machine is

    @property
    def reassuring(self) -> bool:
        """It must not be left standing once it is out of date."""
        return self.tone in ("good", "learning", "idle")

    @property
    def heading(self) -> str:
        """For plain text, which has no colour."""
        state = "ALARM" if self.state == "alarm" else (self.state or "not known").replace("_", " ")
        return f"{self.headline} (state: {state})"

    @property
    def why(self) -> list[str]:
        return [*self.reasons, *filter(None, [self.present])]

    @property
    def signed(self) -> list[str]:
        return list(filter(None, (self.acknowledged, self.confirmed)))

    def record(self) -> dict[str, object]:
        """As programs get it."""
        return {"tone": self.tone, "headline": self.headline, "why": self.why}


def of_point(now: Snapshot) -> Verdict:
    window = None if now.stale else now.window
    verdict, notes = _of_state(now, window), wording.baseline_notes(now.overview)
    if now.state in ("alarm", "changed") and now.window and not window:
        notes.append("Nothing current is known of this machine: it may have grown worse.")
    if now.other_sensor:
        notes.append(
            f"Learning is suspended: sensor {now.other_sensor} is attached in place of {now.sensor}."
        )
        if verdict.tone == "good":
            action = "Swap the cables back. If the sensor was replaced, run `edge-diag accept --sensor`."
            verdict = Verdict("caution", "Another sensor is attached", action)
    if seen := now.overview["acknowledged"]:
        verdict = replace(verdict, acknowledged=f"Acknowledged {_signed(seen)}")
    for found in now.overview["confirmations"][-1:]:
        what = "no fault" if found["kind"] == "normal" else finding_text({**found, "part": None})
        verdict = replace(verdict, confirmed=f"Last confirmed as {what}, {_signed(found)}")
    limits = (*unread(now.unread), *channels_left_out(now.channels), *verdict.limits)
    verdict = replace(verdict, notes=(*verdict.notes, *notes), limits=limits, state=now.state, window=window)
    return qualified(verdict, window, now.machine, any(band["worn"] for band in now.overview["bands"]))


def unreadable(cause: object) -> Verdict:
    return Verdict(
        "unknown", "No verdict", "Mend the cause: nothing is known of this machine.", (str(cause),)
    )


def unread(newest: int) -> tuple[str, ...]:
    """As a verdict's limits."""
    return (f"The newest {f'{newest} recordings' if newest > 1 else 'recording'} could not be read",) * bool(
        newest
    )


def channels_left_out(choice: str | None) -> tuple[str, ...]:
    """From the reason of a `channel` event, as a verdict's limits."""
    return (f"Not every channel was judged: {choice}",) * ("--channel can choose" in (choice or ""))


def not_started() -> Verdict:
    return Verdict("unknown", "No verdict yet", "Start monitoring this point, or restart it if it is new.")


def _of_state(now: Snapshot, window: WindowRecord | None) -> Verdict:
    """`window` is the latest, if it is current."""
    if standing := now.overview["findings"]:
        verdict = of_findings(
            standing, now.window, "The signal now" if window and not now.imported else "The last signal"
        )
        if verdict.tone != "caution":
            return replace(verdict, steps=_steps(standing[0], bool(now.overview["acknowledged"])))
        return _of_change(verdict, window, now.overview["accepted_mm_s"])
    if now.state == "changed" and (reason := now.overview["changed"]):
        return _of_change(changed(reason), window, now.overview["accepted_mm_s"])
    if now.state and window:
        return _of_window(window, now.overview["accepted_mm_s"])
    if now.running and not (now.window and now.stale):
        return Verdict(
            "unknown", "No verdict yet", "Wait for the next signal. If none comes, check the sensor."
        )
    if now.window is None:
        return not_started()
    if now.imported and not now.running:
        action = "Record this machine again, and import the recording."
    elif now.running:
        action = "Check the sensor, and the log of the monitor, which is going but has stopped reporting."
    else:
        action = "Start monitoring again: this machine is not being watched."
    reason = f"The last signal gave {own_text(now.window)}, which says nothing of how the machine is now"
    return Verdict("unknown", "No current verdict", action, (reason,))


def _steps(alarm: Finding, acknowledged: bool) -> tuple[str, ...]:
    seen = () if acknowledged else ("To record that you have seen it, run `edge-diag ack`.",)
    kind = alarm["kind"] if alarm["kind"] in KINDS and alarm["kind"] != "unexplained" else "bearing"
    found = f"Say what you found with `edge-diag confirm {kind}`, or if nothing, `edge-diag confirm normal`."
    return (*seen, found, _AGAIN)


def _signed(sign_off: Mapping[str, str]) -> str:
    when = datetime.fromisoformat(sign_off["time"]).astimezone()
    return f"by {sign_off['by']} on {when:%Y-%m-%d at %H:%M %Z}" + f': "{sign_off["note"]}"' * bool(
        sign_off["note"]
    )


def _of_change(verdict: Verdict, window: WindowRecord | None, accepted_mm_s: float | None) -> Verdict:
    """It may be harmless, but not in zone D, beside what is about to alarm, or with impaired monitoring."""
    graver = window and impaired(window)
    if window and window["findings"] and window["findings"][0]["severity"] != "watch":
        graver = suspected(window, _LOOK_AGAIN)
    elif window and window["zone"] == "D" and (window["velocity_mm_s"] or 0) > (accepted_mm_s or 0):
        steps = ("Only if the machine is known to bear this level, run `edge-diag accept`.",)
        return replace(verdict, tone="warning", action=f"{_IN_ZONE_D} {verdict.action}", steps=steps)
    if not graver:
        return replace(verdict, action=f"{verdict.action} {_ACCEPT}")
    also = tuple(map(_other, filter(None, [verdict.finding])))
    return replace(graver, finding=verdict.finding, others=(*also, *verdict.others))


def _of_window(window: WindowRecord, accepted_mm_s: float | None) -> Verdict:
    state, label, reasons = window["state"], window["label"], tuple(wording.reasons(window))
    if state == "stopped":
        return Verdict("idle", "Machine stopped", "Nothing to do: verdicts resume when it runs.", reasons)
    if state == "speed_unstable":
        action = "If this lasts, give the drive's range (`--rpm-range`) or connect a tachometer."
        return Verdict("unknown", "No verdict: unsteady speed", action, reasons)
    if state == "sensor_fault":
        action = "Check the sensor, its cable and its mounting. The machine is not being watched meanwhile."
        return Verdict("unknown", "Sensor fault", action, reasons)
    if label is None:
        return Verdict("unknown", "No verdict yet", "Wait for more signal.", reasons)
    if label != "normal" or window["findings"]:
        return suspected(window, _LOOK_AGAIN)
    if verdict := impaired(window):
        return verdict
    if state == "changed":  # and a person has just accepted it
        return Verdict("caution", "The vibration has changed", "Look again after the next signal.", reasons)
    if state == "learning":
        headline = f"Learning this machine ({window['progress'] or 0:.0%})"
        verdict = Verdict(
            "learning", headline, "Let it run as usual. Plain faults are already found.", reasons
        )
    else:
        verdict = Verdict("good", "Healthy", "No action is needed.", reasons or ("No sign of a fault",))
    return with_velocity(verdict, window, accepted_mm_s)


def own_text(record: WindowRecord | SummaryRecord) -> str:
    return f'"{wording.verdict_text(record)}"' if record["label"] else f"no verdict ({record['reason']})"


def shows(record: WindowRecord | SummaryRecord, finding: Finding) -> bool:
    """Damage to a bearing is one fault, though the part's name may change from window to window."""
    if not record["findings"]:  # release 0.1.0 stored a label alone
        return record["label"] not in (None, "normal") and is_bearing_damage(finding["kind"])
    return any(
        (each["kind"], each["part"]) == (finding["kind"], finding["part"])
        or (is_bearing_damage(each["kind"]) and is_bearing_damage(finding["kind"]))
        for each in record["findings"]
    )


def of_findings(findings: Sequence[Finding], latest: WindowRecord | None, latest_name: str) -> Verdict:
    """The first of them makes the headline."""
    first, *rest = findings
    severity, what = first["severity"], finding_text(first)
    reasons: tuple[str, ...] = (first["evidence"],)
    present = None
    if latest and first["evidence"] == ". ".join(latest["evidence"]):
        reasons = tuple(latest["evidence"])
    elif latest and not shows(latest, first):
        reasons = (f"When it was last seen: {first['evidence']}",)
        present = f"{latest_name} does not show it, and gives {own_text(latest)}"
        if latest["label"] is None:
            present = f"{latest_name} gives {own_text(latest)}"
    if first.get("heard_from"):
        what += f", heard from {first['heard_from']}"
    headline = f"{ {'danger': 'Danger', 'warning': 'Alarm', 'watch': 'Watch'}[severity] }: {what}"
    if severity == "watch" and first["kind"] == "unexplained" and not first.get("heard_from"):
        headline = changed().headline
    return Verdict(
        "caution" if severity == "watch" else severity,
        headline,
        remedies.of_standing(first),
        reasons,
        others=tuple(map(_other, rest)),
        finding=first,
        present=present,
    )


def _other(finding: Finding) -> Other:
    advice = remedies.of_standing(finding)
    return Other(finding_text(finding), finding["severity"], finding["evidence"], advice, finding)


def changed(*reasons: str | None) -> Verdict:
    action = remedies.advice("unexplained", "watch")
    return Verdict("caution", "The vibration has changed", action, tuple(filter(None, reasons)))


def impaired(window: WindowRecord) -> Verdict | None:
    """Where a window has a label, although the monitoring is not whole."""
    reason = (window["label"] and window["reason"]) or ""
    if _DEAD_AXIS.match(reason):
        action = (
            "Check the sensor and its wiring, or leave the axis out with `--channel`. "
            "The other axes are judged meanwhile, but may miss a fault, and nothing is learned."
        )
        return Verdict("caution", "An axis of the sensor is dead", action, (reason,))
    return baseline_unused(reason.partition(":")[0]) if reason.startswith(_BASELINE_UNUSED) else None


def baseline_unused(reason: str) -> Verdict:
    action = (
        "Give the settings that it was learned with, or start anew with `edge-diag learn --reset`. "
        "Until then only plain faults are found."
    )
    return Verdict("caution", "The baseline is out of use", action, (reason,))


def suspected(window: WindowRecord, action: str) -> Verdict:
    """What one window shows, and has not persisted yet."""
    label, reasons = window["label"], tuple(wording.reasons(window))
    named = [each for each in window["findings"] if each["kind"] != "unexplained"]
    if named and not (window["worn"] and is_bearing_damage(named[0]["kind"])):
        headline = f"Suspected {wording.verdict_text(window)}"
    elif window["worn"] and label != "normal":
        headline, action = f"Worn bearing: {label_text(label)}", _REPLACE
    elif label in _ELEMENTS:
        headline = f"Suspected {label_text(label)}"
    elif window["zone"] in ("C", "D"):
        headline = "Running rough"
    else:
        headline = "Abnormal vibration, cause not located"
    if window["zone"] == "D":
        return Verdict("warning", headline, _IN_ZONE_D, reasons)
    return Verdict("caution", headline, action, reasons)


def with_velocity(verdict: Verdict, window: WindowRecord, accepted_mm_s: float | None) -> Verdict:
    """For a window without findings. In zone C or D it has none only because a person accepted the level."""
    if window["zone"] not in ("C", "D"):
        return verdict
    level = f"The velocity is {window['velocity_mm_s']:.1f} mm/s, in zone {window['zone']}"
    if accepted_mm_s:
        return replace(verdict, limits=(f"{level}, which was accepted as this machine's own",))
    return replace(suspected(window, "Check the balance, alignment and mounting."), reasons=(level,))


def qualified(verdict: Verdict, window: WindowRecord | None, machine: Machine, worn: bool) -> Verdict:
    """With all that makes it worth less than it sounds."""
    if window and window["label"] and verdict.reassuring:
        wanting = {
            "the speed (`--rpm`)": not (
                machine.rpm or machine.rpm_range or window["rpm_source"] == "tachometer"
            ),
            "the bearing (`--bearing`)": not (machine.bearings or machine.estimated),
        }
        if absent := " and ".join(name for name, wanted in wanting.items() if wanted):
            verdict = replace(verdict, limits=(f"Without {absent}, a fault can be missed", *verdict.limits))
    if window and (fault := impaired(window)) and fault.reasons[0] not in verdict.reasons:
        verdict = replace(verdict, notes=(*verdict.notes, *fault.reasons))
    if not worn:
        return verdict
    if verdict.tone == "good":
        verdict = replace(verdict, tone="caution", headline="Worn bearing, no worse", action=_REPLACE)
    return replace(verdict, worn=True, notes=(_WORN, *verdict.notes))
