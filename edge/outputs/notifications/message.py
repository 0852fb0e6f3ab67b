"""A notification: as JSON for a program, and in words for a person."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from edge.outputs.wording import finding_text, printable
from edge.records import FindingRecord
from edge.storage.events import StoredEvent, iso_time

Notification = dict[str, Any]  # the event as MQTT carries it, with `point` and `findings`

ALARMS = frozenset({"alarm", "escalated"})
_GOOD_NEWS = frozenset({"cleared", "settled", "sensor_restored"})
_PLAIN_NEWS = frozenset({"acknowledged", "confirmed", "accepted", "reset", "test"})
_WARNINGS = frozenset(
    {"changed", "zone", "overload", "sensor_lost", "sensor_changed", "storage_failed", "state_damaged"}
)
NOTIFIED = ALARMS | _GOOD_NEWS | _PLAIN_NEWS | _WARNINGS


def notification(point: str, event: StoredEvent, findings: Sequence[FindingRecord]) -> Notification:
    return {**event, "time": iso_time(event["time"]), "point": point, "findings": list(findings)}


def in_words(notice: Notification) -> dict[str, str]:
    """The title, the body, and the type by which Apprise chooses a colour."""
    name, findings = notice["event"], notice["findings"]
    headline = f"ALARM ({notice['severity']})" if name in ALARMS else name.replace("_", " ")
    if notice.get("kind"):  # events of release 0.1.0 have none
        headline += f", {finding_text(notice)}"
    lines = [notice["reason"]]
    for each in findings:
        evidence = "" if each["evidence"] in notice["reason"] else f": {each['evidence']}"
        lines.append(f"Finding ({each['severity']}): {finding_text(each)}{evidence}")
    lines.append(f"Time: {notice['time']}")
    tones = (("failure", ALARMS), ("warning", _WARNINGS), ("success", _GOOD_NEWS))
    return {
        "title": printable(f"{notice['point']}: {headline}"),
        "body": "\n".join(map(printable, lines)),
        "notify_type": next((tone for tone, names in tones if name in names), "info"),
    }
