"""Events that the overall level alone is reason for, whatever the label."""

from __future__ import annotations

from collections import deque

from edge.indicators.levels import zone
from edge.monitor.velocity import ZONE_MEANINGS
from edge.records import Event

_ZONE_WINDOWS, _LEAVE_WINDOWS = 2, 10
_LEAVE_MARGIN = 1.15
_SLOW = 0.002  # the weight of a new window in the usual level
_RISEN = 1.4
_CLIPPED_AGAIN_WINDOWS = 100


class LevelEvents:
    def __init__(self) -> None:
        self._velocities: deque[float] = deque(maxlen=_LEAVE_WINDOWS)
        self._told = "B"
        self._usual_rms: float | None = None
        self._unclipped = _CLIPPED_AGAIN_WINDOWS

    def observe(
        self, rms: float, velocity_mm_s: float | None, limits_mm_s: tuple[float, float, float]
    ) -> list[Event]:
        usual = self._usual_rms or rms
        self._usual_rms = usual + _SLOW * (rms - usual)
        self._unclipped += 1
        if velocity_mm_s is None:
            return []
        self._velocities.append(velocity_mm_s)
        self._told = min(self._told, max(zone(_LEAVE_MARGIN * max(self._velocities), limits_mm_s), "B"))
        reached = zone(min(list(self._velocities)[-_ZONE_WINDOWS:]), limits_mm_s)
        if reached <= self._told:
            return []
        self._told = reached
        return [
            Event(
                "zone",
                f"the velocity is {velocity_mm_s:.1f} mm/s, in zone {reached}: {ZONE_MEANINGS[reached]}",
            )
        ]

    def clipped(self, rms: float) -> Event | None:
        """A sensor that was in range until the vibration grew is telling of the machine, not of itself."""
        if self._usual_rms is None or rms < _RISEN * self._usual_rms:
            return None
        fresh, self._unclipped = self._unclipped >= _CLIPPED_AGAIN_WINDOWS, 0
        reason = (
            f"the vibration has grown {rms / self._usual_rms:.1f}-fold and now clips the sensor: "
            "look at the machine"
        )
        return Event("overload", reason) if fresh else None
