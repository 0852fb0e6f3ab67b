"""Which events become notifications, and which of those still wait for whom. No I/O and no clock."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from edge.outputs.notifications.message import ALARMS, NOTIFIED, Notification, notification
from edge.records import FindingRecord
from edge.storage.events import StoredEvent

WAITING_KEPT = 100
_GRAVITY = {"watch": 0, "warning": 1, "danger": 2}  # summed, so that a second fault makes an alarm worse
_MAY_END_ALARM = ("cleared", "reset", "accepted", "confirmed", "rolled_back")


class Outbox:
    def __init__(self, point: str, keys: Sequence[str], saved: Mapping[str, Any] | None = None) -> None:
        """`keys` name the destinations. What waited for one that is gone now waits for those that are new."""
        saved = saved or {}
        self._point, self._keys = point, list(keys)
        self._seen: list[str] = saved.get("seen", [])  # ids that the state's outbox may offer again
        self._acknowledged: int = saved.get("acknowledged", 0)  # the alarm's gravity at that moment
        self._gravity: int = saved.get("gravity", 0)
        self._waiting: list[tuple[Notification, set[str]]] = []
        new = set(keys) - set(saved.get("keys", ()))
        for notice, due in saved.get("waiting", ()):
            if still_due := set(due) & set(keys) | (new if set(due) - set(keys) else set()):
                self._waiting.append((notice, still_due))

    def saved(self) -> dict[str, Any]:
        return {
            "keys": self._keys,
            "seen": self._seen,
            "acknowledged": self._acknowledged,
            "gravity": self._gravity,
            "waiting": [[notice, sorted(due)] for notice, due in self._waiting],
        }

    def take(self, events: Mapping[str, StoredEvent], findings: Sequence[FindingRecord]) -> bool:
        """From the state's outbox, which offers an event until a broker has it. True if anything changed."""
        offered = [each for each in events.values() if each["event"] in (*NOTIFIED, *_MAY_END_ALARM)]
        seen = set(self._seen)
        fresh = [each for each in offered if each["id"] not in seen]
        standing = sum(_GRAVITY[each["severity"]] for each in findings)
        for event in fresh:
            if self._is_news(event, standing):
                self._add(notification(self._point, event, findings))
        if fresh:
            self._seen = [each["id"] for each in offered]
        before = self._gravity, self._acknowledged
        self._gravity, self._acknowledged = standing, min(self._acknowledged, standing)
        return bool(fresh) or before != (self._gravity, self._acknowledged)

    def _is_news(self, event: StoredEvent, standing: int) -> bool:
        name = event["event"]
        if name in ALARMS:
            self._gravity = max(standing, _GRAVITY[event["severity"] or "warning"])
            return self._gravity > self._acknowledged
        if name == "acknowledged":
            self._acknowledged = self._gravity
        elif name in _MAY_END_ALARM:
            self._acknowledged = 0
        return name in NOTIFIED

    def _add(self, notice: Notification) -> None:
        self._waiting.append((notice, set(self._keys)))
        if len(self._waiting) > WAITING_KEPT:
            self._waiting.remove(min(self._waiting, key=lambda each: each[0]["event"] in ALARMS))

    def waiting(self, key: str) -> list[Notification]:
        """Oldest first."""
        return [notice for notice, due in self._waiting if key in due]

    def delivered(self, key: str, event_id: str) -> None:
        """What an alarm has overtaken is out of date, and is given up."""
        ids = [notice["id"] for notice, _ in self._waiting]
        for notice, due in self._waiting[: ids.index(event_id) + 1 if event_id in ids else 0]:
            if notice["id"] == event_id or notice["event"] not in ALARMS:
                due.discard(key)
        self._waiting = [each for each in self._waiting if each[1]]
