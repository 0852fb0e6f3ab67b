"""Steadies each finding into a condition. This decides when a trigger fires, and `life` what follows."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import zip_longest
from math import inf, log10

from edge.baseline.bands import BAND_WIDTH
from edge.baseline.condition import ZONED_KINDS, Condition, is_bearing_damage, rank
from edge.baseline.distance import overall_db
from edge.baseline.drift import FAR_SCORE
from edge.detectors.diagnosis import Diagnosis
from edge.detectors.finding import GRADES, Finding, Indicator
from edge.detectors.level import ALARM_DB
from edge.monitor import settled_level
from edge.monitor.life import Trigger, after
from edge.monitor.outlook import DANGER_GROWTH_DB, History, Reading, extended
from edge.records import Event, Grade

Conditions = tuple[Condition, ...]  # the gravest first

ADVICE = "Look at the machine; if all is well, run `edge-diag accept`"
CLEAR_WINDOWS = 60
SETTLE_WINDOWS = 12
_QUICK_WINDOWS, _QUICK_OF, _QUICK_BELIEF = 3, 4, 0.8
_SLOW_WINDOWS, _SLOW_OF = 10, 20  # for faint faults, and those that come and go, as a ball's does
_QUIETER_DB = 3.0  # than the baseline. A machine that is off still hears its twin, but more faintly
_DANGER_RISE_DB = 20.0  # in any band, over the baseline
_PERSISTS: dict[Grade, Trigger] = {
    "watch": "persists as watch",
    "warning": "persists as warning",
    "danger": "persists as danger",
}


def observe(
    conditions: Conditions,
    diagnosis: Diagnosis,
    in_zone_d: bool,
    now: float | None,
    velocity_mm_s: float | None = None,
    settled_db: float | None = None,
) -> tuple[Conditions, list[Event]]:
    """The conditions after one more window with a verdict. `settled_db` is as in `settled_level`."""
    if not (conditions or diagnosis.findings):
        return conditions, []
    findings = {(each.kind, each.part): each for each in reversed(diagnosis.findings)}
    known = {(each.kind, each.part): each for each in conditions}
    for key in findings:
        known.setdefault(key, Condition(*key, None, "", None, 0.0, now))
    growth = {key: _growth(each, diagnosis, in_zone_d) for key, each in known.items() if key in findings}
    if now is not None:
        for key, finding in findings.items():
            history = _history(known[key], finding, diagnosis, now, velocity_mm_s, settled_db)
            known[key] = replace(known[key], history=history)
    counted = [_counted(each, findings.get(key), growth.get(key), diagnosis) for key, each in known.items()]
    events: list[Event] = []
    following = []
    for condition in counted:
        key = condition.kind, condition.part
        trigger, reason = _trigger(condition, findings.get(key), counted)
        if trigger and (moved := move(condition, trigger, reason or growth.get(key), events)):
            following.append(_arisen(moved, diagnosis) if moved.alarms > condition.alarms else moved)
        elif not trigger:
            following.append(condition)
    return _gravest_first(_renamed(following)), events


def move(condition: Condition, trigger: Trigger, reason: str | None, events: list[Event]) -> Condition | None:
    """Follows the table, and adds the transition's event. None where the condition ends."""
    stage, name = after(condition.severity or "suspected", trigger)
    severity = stage if stage in GRADES else None
    if name:
        text = reason or condition.evidence
        if name == "changed":
            text += f". {ADVICE}"
        alarming = None if severity == "watch" else severity
        label = condition.label if alarming or condition.alarms else None
        events.append(Event(name, text, label, alarming, condition.kind, condition.part))
    seen = condition.acknowledged if severity == condition.severity else None
    return None if stage == "ended" else replace(condition, severity=severity, acknowledged=seen)


def move_all(
    conditions: Iterable[Condition], trigger: Trigger, reason: str
) -> tuple[Conditions, list[Event]]:
    events: list[Event] = []
    return _gravest_first(filter(None, [move(each, trigger, reason, events) for each in conditions])), events


def joined(conditions: Conditions, more: Conditions) -> Conditions:
    """Of two conditions of one finding, the graver stays."""
    mildest_first = _gravest_first((*conditions, *more))[::-1]
    return _gravest_first({(each.kind, each.part): each for each in mildest_first}.values())


def _counted(
    condition: Condition, finding: Finding | None, growth: str | None, diagnosis: Diagnosis
) -> Condition:
    earlier = condition.recent[1 - _SLOW_OF :]
    if finding is None:
        return replace(condition, recent=(*earlier, 0), calm_windows=_calm_windows(condition, diagnosis))
    return replace(
        condition if condition.severity else _arisen(condition, diagnosis),
        evidence=finding.evidence,
        indicator=finding.indicators[0] if finding.indicators else None,
        lines_hz=finding.lines_hz,
        added_db=_added_db(diagnosis),
        recent=(*earlier, rank("danger" if growth else finding.severity)),
        calm_windows=0,
    )


def _history(
    condition: Condition,
    finding: Finding,
    diagnosis: Diagnosis,
    now: float,
    velocity_mm_s: float | None,
    settled_db: float | None,
) -> History:
    """With this window's distance from each limit of `_growth`, or from those that grade a zoned kind."""
    indicator, history = next(iter(finding.indicators), None), condition.history
    size_db = _in_db(indicator) if indicator else _added_db(diagnosis)
    if history and (indicator and indicator.name) != (condition.indicator and condition.indicator.name):
        step_db = size_db - history[-1].size_db  # a change of measure is no growth
        history = tuple(each._replace(size_db=each.size_db + step_db) for each in history)
    limit_mm_s = diagnosis.analysis.machine.zone_limits_mm_s[-1]
    margins_db = (
        _rise_margin_db(finding, diagnosis, settled_db, velocity_mm_s is not None),
        20 * log10(limit_mm_s / velocity_mm_s) if velocity_mm_s else None,
    )
    level_db = None if finding.kind in ZONED_KINDS else overall_db(diagnosis.analysis)
    figures = (db and round(float(db), 2) for db in (level_db, *margins_db))
    return extended(history, Reading(now, 1, round(size_db, 2), *figures))


def _rise_margin_db(
    finding: Finding, diagnosis: Diagnosis, settled_db: float | None, has_zones: bool
) -> float | None:
    own_db = finding.indicators[0].rise_db if finding.indicators else None
    if finding.kind in ZONED_KINDS:
        return None if has_zones or own_db is None else _DANGER_RISE_DB - own_db
    if diagnosis.distance is None:
        return None
    over_db = -inf if settled_db is None else overall_db(diagnosis.analysis) - settled_db
    margin_db = _DANGER_RISE_DB - diagnosis.distance.rise_db
    if finding.severity == "watch":  # it must be a warning before a band's rise makes it a danger
        margin_db = max(margin_db, min(ALARM_DB - (own_db or 0), settled_level.WARNING_DB - over_db))
    return min(margin_db, settled_level.DANGER_DB - over_db)


def _in_db(indicator: Indicator) -> float:
    return float(indicator.value) if indicator.unit == "dB" else 20 * log10(max(indicator.value, 1e-12))


def _added_db(diagnosis: Diagnosis) -> float:
    """Comparable between the points of one machine, whose healthy levels differ."""
    power = diagnosis.analysis.spectrum.mean_square
    healthy = 10 ** (diagnosis.band.reference.quiet_db / 10) if diagnosis.band else 0.0
    return round(10 * log10(max(power - healthy, 0.01 * power)), 1)


def _arisen(condition: Condition, diagnosis: Diagnosis) -> Condition:
    analysis = diagnosis.analysis
    shaft_hz = analysis.shaft_hz if analysis.source else None
    return replace(condition, shaft_hz=shaft_hz, level_db=overall_db(analysis))


def _calm_windows(condition: Condition, diagnosis: Diagnosis) -> int:
    if condition.alarms and not _like_baseline(diagnosis):
        return 0 if _at_its_speed(condition, diagnosis) or diagnosis.findings else condition.calm_windows
    return condition.calm_windows + _at_its_speed(condition, diagnosis)


def _at_its_speed(condition: Condition, diagnosis: Diagnosis) -> bool:
    shaft_hz = diagnosis.analysis.shaft_hz
    return abs(shaft_hz / (condition.shaft_hz or shaft_hz) - 1) <= BAND_WIDTH


def _like_baseline(diagnosis: Diagnosis) -> bool:
    band, distance = diagnosis.band, diagnosis.distance
    if band is None or distance is None or not diagnosis.in_band or band.stage == "provisional":
        return False
    return (
        not diagnosis.stands_out
        and all(each.severity == "watch" for each in diagnosis.findings)
        and distance.drop_db < _QUIETER_DB
        and (diagnosis.bearing.score_ods or 0) < FAR_SCORE
    )


def _trigger(
    condition: Condition, finding: Finding | None, all_conditions: Sequence[Condition]
) -> tuple[Trigger | None, str | None]:
    """With the reason, where that is not the condition's evidence."""
    if finding:
        severity = _persisting(_shared_sightings(condition, all_conditions), finding.belief > _QUICK_BELIEF)
        return _PERSISTS[severity] if severity and rank(severity) > rank(condition.severity) else None, None
    if condition.alarms:
        reason = f"{CLEAR_WINDOWS} windows in a row are like the baseline, at the speed of the alarm"
        return "like the baseline" if condition.calm_windows >= CLEAR_WINDOWS else None, reason
    away = condition.calm_windows >= SETTLE_WINDOWS if condition.severity else not condition.sightings
    return "stays away" if away else None, f"it has not been seen for {SETTLE_WINDOWS} windows"


def _persisting(recent: Sequence[int], sure: bool) -> Grade | None:
    for severity in reversed(GRADES):
        seen = [each >= rank(severity) for each in recent]
        if (sure and sum(seen[-_QUICK_OF:]) >= _QUICK_WINDOWS) or sum(seen) >= _SLOW_WINDOWS:
            return severity
    return None


def _shared_sightings(condition: Condition, all_conditions: Sequence[Condition]) -> Sequence[int]:
    """Damage whose name changes from window to window is one fault: the likeliest name gets every count."""
    if condition.alarms or not is_bearing_damage(condition.kind):
        return condition.recent
    damage = [each for each in all_conditions if is_bearing_damage(each.kind)]
    if any(each.alarms for each in damage):
        return () if condition.kind == "bearing" and condition.part is None else condition.recent
    likeliest = max(damage, key=lambda each: (each.kind != "bearing" and each.sightings > 1, each.sightings))
    if condition is not likeliest:
        return condition.recent if condition.kind != "bearing" or condition.sightings >= _SLOW_WINDOWS else ()
    return [max(ranks) for ranks in zip_longest(*(each.recent[::-1] for each in damage), fillvalue=0)][::-1]


def _growth(condition: Condition, diagnosis: Diagnosis, in_zone_d: bool) -> str | None:
    """Why a warning is a danger in this window. The zones alone grade what shows in the velocity."""
    if condition.severity != "warning" or condition.kind in ZONED_KINDS:
        return None
    analysis = diagnosis.analysis
    if in_zone_d:
        return "the velocity is in zone D, where vibration does damage"
    if diagnosis.distance and diagnosis.distance.rise_db > _DANGER_RISE_DB:
        return f"vibration is {diagnosis.distance.rise_db:.0f} dB above the baseline in its worst band"
    growth_db = overall_db(analysis) - condition.level_db
    faster = analysis.shaft_hz > (condition.shaft_hz or analysis.shaft_hz) * (1 + BAND_WIDTH)
    if growth_db > DANGER_GROWTH_DB and not faster:
        return f"vibration has grown by {growth_db:.0f} dB since the alarm arose"
    return None


def _renamed(conditions: list[Condition]) -> list[Condition]:
    """A vague condition passes its severity and its beginning to the one that now names the cause."""
    for vague in conditions:
        named = next((each for each in conditions if _explains(each, vague)), None)
        if named and move(vague, "named better", None, []) is None:
            heir = replace(
                named,
                severity=max(named.severity, vague.severity, key=rank),
                began=min(filter(None, (named.began, vague.began)), default=None),
                acknowledged=max(vague, named, key=lambda each: rank(each.severity)).acknowledged,
            )
            return _renamed([heir if each is named else each for each in conditions if each is not vague])
    return conditions


def _explains(named: Condition, vague: Condition) -> bool:
    if not (named.severity and vague.severity) or named is vague or vague.alarms > named.alarms:
        return False
    if vague.part is not None or not named.recent or not named.recent[-1]:
        return False
    if vague.kind == "bearing":
        return is_bearing_damage(named.kind)
    return vague.kind in ("unexplained", named.kind) and not any(vague.recent[-_SLOW_WINDOWS:])


def _gravest_first(conditions: Iterable[Condition]) -> Conditions:
    def gravity(each: Condition) -> tuple[int, bool, bool]:
        return -rank(each.severity), each.kind == "unexplained", not any(each.recent[-_SLOW_WINDOWS:])

    return tuple(sorted(conditions, key=gravity))
