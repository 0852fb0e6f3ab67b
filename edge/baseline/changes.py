"""Keeps the signal of a change that waits for a person, so that `accept` can learn it."""

from __future__ import annotations

from collections import deque
from dataclasses import replace

from edge.baseline.bands import BAND_WIDTH, MAX_CLIPS, Clip, latest
from edge.baseline.condition import is_bearing_damage
from edge.baseline.distance import overall_db
from edge.baseline.drift import DRIFT_LIMIT
from edge.baseline.memory import Change, Memory
from edge.detectors.diagnosis import Diagnosis
from edge.monitor.conditions import ADVICE, SETTLE_WINDOWS
from edge.records import Event

_ODD_WINDOWS, _ODD_OF = 4, 5
_MOVED_DB, _MOVED_VELOCITY = 2.0, 1.1
_REFRESH_WINDOWS = 5000


class Changes:
    def __init__(self) -> None:
        self._odd: deque[bool] = deque(maxlen=_ODD_OF)
        self._clips: tuple[Clip, ...] = ()  # of the last odd windows
        self._calm = self._age = self._refreshing = 0
        self._velocity_mm_s: float | None = None

    def observe(
        self, memory: Memory, diagnosis: Diagnosis, velocity_mm_s: float | None, refused: bool
    ) -> tuple[Memory, list[Event]]:
        """`refused` says that this speed may not be learned unasked."""
        self._velocity_mm_s = velocity_mm_s
        odd = diagnosis.stands_out or bool(diagnosis.findings)
        self._odd.append(diagnosis.stands_out)
        if any(each.alarms and is_bearing_damage(each.kind) for each in memory.conditions):
            self._clips = ()  # nothing can be accepted
        elif odd:
            return self._follow_odd(memory, diagnosis)
        if memory.change is None or not _concerns(memory.change, diagnosis):
            self._clips = self._clips if any(self._odd) or memory.conditions else ()
            return memory, []
        drifting = diagnosis.in_band and (diagnosis.bearing.score_ods or 0) > DRIFT_LIMIT
        self._calm = 0 if odd or drifting or diagnosis.label != "normal" else self._calm + 1
        if self._calm < SETTLE_WINDOWS or (refused and not diagnosis.in_band):
            return memory, []
        return replace(memory, change=None), [Event("settled", "the signal is like the baseline again")]

    def opened(
        self, memory: Memory, diagnosis: Diagnosis, clips: tuple[Clip, ...], reason: str
    ) -> tuple[Memory, list[Event]]:
        analysis = diagnosis.analysis
        self._calm = self._age = 0
        change = Change(reason, analysis.shaft_hz, overall_db(analysis), clips, self._velocity_mm_s)
        announced = memory.standing or memory.change
        return replace(memory, change=change), [] if announced else [Event("changed", f"{reason}. {ADVICE}")]

    def _follow_odd(self, memory: Memory, diagnosis: Diagnosis) -> tuple[Memory, list[Event]]:
        clip, change = Clip.of(diagnosis.analysis), memory.change
        alike = (each for each in self._clips if abs(each.shaft_hz / clip.shaft_hz - 1) <= BAND_WIDTH)
        self._clips = latest((*(each for each in alike if each.rate_hz == clip.rate_hz), clip))
        seen = [each for each in memory.standing if each.recent and each.recent[-1]]
        if change and _concerns(change, diagnosis):
            # `accept` must learn the machine as it is now, and see a fault that has come since.
            self._calm, self._age = 0, self._age + 1
            if self._has_moved(change, diagnosis) or self._age >= _REFRESH_WINDOWS:
                self._refreshing = MAX_CLIPS
            if not self._refreshing:
                return memory, []
            self._refreshing -= 1
            return self.opened(memory, diagnosis, self._clips, seen[0].evidence if seen else change.reason)
        if seen:
            return self.opened(memory, diagnosis, self._clips, seen[0].evidence)
        if change is None and diagnosis.distance and sum(self._odd) >= _ODD_WINDOWS:
            return self.opened(memory, diagnosis, self._clips, diagnosis.distance.cause)
        return memory, []

    def _has_moved(self, change: Change, diagnosis: Diagnosis) -> bool:
        rougher = (self._velocity_mm_s or 0) > _MOVED_VELOCITY * (change.velocity_mm_s or 0)
        louder_db = overall_db(diagnosis.analysis) - change.level_db
        return rougher or abs(louder_db) > _MOVED_DB or diagnosis.bearing.damaged


def settled_by_adaptation(memory: Memory, diagnosis: Diagnosis) -> Memory:
    return replace(memory, change=None) if memory.change and _concerns(memory.change, diagnosis) else memory


def _concerns(change: Change, diagnosis: Diagnosis) -> bool:
    return abs(diagnosis.analysis.shaft_hz / change.shaft_hz - 1) <= BAND_WIDTH
