"""Turns a sensor fault that lasts into an event, so that someone is told that a machine is unwatched."""

from __future__ import annotations

from edge.records import WindowRecord
from firmware_bridge.stream import Notice

LOST_AFTER_S = 60.0  # longer than replugging takes


class Outage:
    def __init__(self) -> None:
        self._since_s: float | None = None
        self._told = False

    def follow(self, latest: WindowRecord | None, now_s: float) -> Notice | None:
        if latest is None:
            return None
        # During an alarm, a silent sensor shows only as a window of no length.
        if latest["state"] != "sensor_fault" and latest["seconds"]:
            was_told, self._since_s, self._told = self._told, None, False
            return Notice("sensor_restored", "the machine is being watched again.") if was_told else None
        if self._since_s is None:
            self._since_s = now_s
        if self._told or now_s - self._since_s < LOST_AFTER_S:
            return None
        self._told = True
        return Notice("sensor_lost", f"the machine is not being watched: {latest['reason']}")
