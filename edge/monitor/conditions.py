"""Steadies the windows' verdicts into an alarm, which is slow to come and much slower to go."""

from __future__ import annotations

from collections import Counter, deque
from dataclasses import replace

from edge.baseline.bands import BAND_WIDTH
from edge.baseline.distance import overall_db
from edge.baseline.memory import Alarm
from edge.detectors.diagnosis import Diagnosis
from edge.records import Event

_RAISE_WINDOWS, _RAISE_OF = 3, 4
_SLOW_RAISE_WINDOWS, _SLOW_RAISE_OF = 10, 20  # for faults that come and go, as a ball's does
_RENAME_WINDOWS = 15
CLEAR_WINDOWS = 60
_FAINT_DB = 8.0  # below the baseline
_DANGER_WINDOWS = 3
_DANGER_GROWTH_DB = 6.0  # overall, since the alarm arose
_DANGER_RISE_DB = 20.0  # in any band, over the baseline


class AlarmRule:
    def __init__(self) -> None:
        self._recent: deque[str | None] = deque(maxlen=_SLOW_RAISE_OF)  # the label, where there were impacts
        self._healthy = self._grave = 0

    def observe(
        self, alarm: Alarm | None, diagnosis: Diagnosis, impacts: bool, zone: str | None
    ) -> tuple[Alarm | None, list[Event]]:
        self._recent.append(diagnosis.label if impacts else None)
        if alarm is None:
            return self._raise(diagnosis) if impacts else (None, [])
        analysis = diagnosis.analysis
        # A machine that is off still hears its twin on the same frame, which runs at the same speed.
        faint = diagnosis.distance is not None and diagnosis.distance.drop_db > _FAINT_DB
        if impacts or diagnosis.stands_out or faint:
            self._healthy = 0
        elif alarm.shaft_hz is None or abs(analysis.shaft_hz / alarm.shaft_hz - 1) <= BAND_WIDTH:
            self._healthy += 1
        if self._healthy >= CLEAR_WINDOWS:
            self._healthy = 0
            reason = f"{CLEAR_WINDOWS} healthy windows in a row at the speed at which the alarm arose"
            return None, [Event("cleared", reason, alarm.label)]
        events = []
        label = diagnosis.label
        if (
            impacts
            and label not in (alarm.label, "unlocated")
            and self._recent.count(label) >= _RENAME_WINDOWS
        ):
            alarm = replace(alarm, label=label, reason=_reason(diagnosis))
            events.append(Event("alarm", alarm.reason, label, alarm.severity))
        if alarm.severity == "warning":
            why = _gravity(alarm, diagnosis, zone)
            self._grave = self._grave + 1 if why else 0
            if why and self._grave >= _DANGER_WINDOWS:
                alarm, escalation = escalate(alarm, why)
                events.append(escalation)
        return alarm, events

    def _raise(self, diagnosis: Diagnosis) -> tuple[Alarm | None, list[Event]]:
        labels = [label for label in self._recent if label]
        lately = [label for label in list(self._recent)[-_RAISE_OF:] if label]
        # Faint lines must persist for longer than plain ones.
        quick = len(lately) >= _RAISE_WINDOWS and diagnosis.bearing.belief > 0.8
        if not quick and len(labels) < _SLOW_RAISE_WINDOWS:
            return None, []
        named = Counter(label for label in (lately if quick else labels) if label != "unlocated")
        label = named.most_common(1)[0][0] if named else "unlocated"
        if label != diagnosis.label and len(labels) < _SLOW_RAISE_WINDOWS:
            return None, []  # wait for a window whose evidence is that of the label
        analysis = diagnosis.analysis
        self._healthy = self._grave = 0
        alarm = Alarm(
            label,
            "warning",
            analysis.shaft_hz if analysis.source else None,
            _reason(diagnosis),
            overall_db(analysis),
        )
        return alarm, [Event("alarm", alarm.reason, label, "warning")]


def escalate(alarm: Alarm, why: str) -> tuple[Alarm, Event]:
    return replace(alarm, severity="danger"), Event("escalated", why, alarm.label, "danger")


def _reason(diagnosis: Diagnosis) -> str:
    return ". ".join(diagnosis.evidence) or f"the model keeps finding {diagnosis.label!r}"


def _gravity(alarm: Alarm, diagnosis: Diagnosis, zone: str | None) -> str | None:
    analysis = diagnosis.analysis
    if zone == "D":
        return "the velocity is in zone D, where vibration does damage"
    if diagnosis.distance and diagnosis.distance.rise_db > _DANGER_RISE_DB:
        return f"vibration is {diagnosis.distance.rise_db:.0f} dB above the baseline in its worst band"
    growth_db = overall_db(analysis) - alarm.level_db
    if growth_db > _DANGER_GROWTH_DB and analysis.shaft_hz <= (alarm.shaft_hz or analysis.shaft_hz) * (
        1 + BAND_WIDTH
    ):
        return f"vibration has grown by {growth_db:.0f} dB since the alarm arose"
    return None
