"""How long have we got? Since when a finding stands, how it grows, and when it may reach `danger`.

A forecast extends a straight line in decibels, which is exponential growth, to the nearest limit of `danger`.
Many bearings fail abruptly, so there is one only where the readings follow such a line.
"""

from __future__ import annotations

from collections.abc import Iterable
from math import log, sqrt
from operator import sub
from typing import TYPE_CHECKING, NamedTuple

from edge.records import OutlookRecord, Trend

if TYPE_CHECKING:
    from edge.baseline.condition import Condition

DANGER_GROWTH_DB = 6.0  # overall, since the alarm arose
_KEPT = 32
_FEWEST, _FEWEST_TO_FORECAST = 4, 8
_SIGNIFICANT, _STEADY, _STRAIGHT = 3.0, 5.0, 60.0  # a slope, in standard errors
_LEAST_CHANGE_DB = 1.0
_SOONER, _LATER, _WIDEST = 5.0, 1.6, 9.8  # damage more often speeds up than slows down
_SLOWING = 0.85  # the later pace over the earlier, as chance makes it on a straight line
_STEP_SHARE = 0.5  # of all growth
_REACH = 3.0  # a line is extended by at most this many times its length
_UNSEEN_WINDOWS = 10
_ABRUPT = "A failure can still come without warning"


class Reading(NamedTuple):
    """The mean of one or more windows that showed a finding. A margin is what is left to `danger`."""

    time: float  # Unix time
    windows: int
    size_db: float  # of the finding's indicator
    level_db: float | None  # overall, where its growth can make the finding a danger
    rise_margin_db: float | None  # None without a baseline
    velocity_margin_db: float | None  # None without zones


History = tuple[Reading, ...]


class _Line(NamedTuple):
    db_per_hour: float
    errors: float  # the slope, in standard errors
    latest_db: float
    hours: float


def extended(history: History, reading: Reading) -> History:
    """Older readings are merged more, so that a few dozen cover a finding's whole life."""
    if history and reading.time < history[-1].time:  # the clock was set back, and the spacing is unknown
        history = ()
    history = (*history, reading)
    if len(history) <= _KEPT:
        return history
    whole_s = reading.time - history[0].time

    def coarseness(at: int) -> float:
        age_s = reading.time - history[at + 1].time
        return (history[at + 2].time - history[at - 1].time) / (age_s + whole_s / 4 + 1e-9)

    at = min(range(1, _KEPT - 1), key=coarseness)
    return (*history[:at], _merged(history[at], history[at + 1]), *history[at + 2 :])


def _merged(first: Reading, second: Reading) -> Reading:
    share = second.windows / (first.windows + second.windows)

    def mean(earlier: float | None, later: float | None) -> float | None:
        return later if earlier is None or later is None else round(earlier + share * (later - earlier), 3)

    return Reading(
        first.time + share * (second.time - first.time),
        first.windows + second.windows,
        first.size_db + share * (second.size_db - first.size_db),
        *map(mean, first[3:], second[3:]),
    )


def outlook(condition: Condition) -> OutlookRecord | None:
    """None where the finding's windows had no dates."""
    history = condition.history
    if not history:
        return None
    line = _fit([(each.time, each.size_db) for each in history])
    trend: Trend = "steady"
    if line and _moves(line, _SIGNIFICANT):
        trend = "rising" if line.db_per_hour > 0 else "falling"
    hours, reason = _forecast(condition, trend)
    first, last = history[: _FEWEST - 1], history[1 - _FEWEST :]
    return OutlookRecord(
        trend="rising" if hours else trend,
        hours_to_danger=hours,
        since=condition.began or history[0].time,
        as_of=history[-1].time,
        growth_db=round(_middle(last) - _middle(first), 1),
        db_per_day=None if line is None else float(f"{24 * line.db_per_hour:.3g}"),
        reason=reason,
    )


def most_pressing(outlooks: Iterable[OutlookRecord | None]) -> OutlookRecord | None:
    """Of a point's findings, the gravest first: that one's, unless another's danger is forecast sooner."""
    known = [each for each in outlooks if each]
    if not known or known[0]["reason"] == _REACHED:
        return known[0] if known else None
    return min(known, key=lambda each: (each["hours_to_danger"] or [float("inf")])[0])


_REACHED = "It has reached danger"


def _forecast(condition: Condition, trend: Trend) -> tuple[list[float] | None, str]:
    history = condition.history
    if condition.severity == "danger":
        return None, _REACHED
    if not any(condition.recent[-_UNSEEN_WINDOWS:]):
        return None, f"No forecast is possible, as the latest signal does not show it. {_ABRUPT}"
    if len(history) < _FEWEST_TO_FORECAST:
        return None, f"No forecast is possible from so few readings. {_ABRUPT}"
    limit_db = condition.level_db + DANGER_GROWTH_DB
    margins = [
        [(r.time, limit_db - r.level_db) for r in history if r.level_db is not None and condition.alarms],
        [(r.time, r.rise_margin_db) for r in history if r.rise_margin_db is not None],
        [(r.time, r.velocity_margin_db) for r in history if r.velocity_margin_db is not None],
    ]
    if hours := min(filter(None, map(_hours_left, margins)), default=None):
        return [
            float(f"{each:.3g}") for each in hours
        ], "The range holds only if it goes on growing as it has. It can fail sooner"
    why = (
        "its growth is uneven, slows down, or is far from any limit"
        if trend == "rising"
        else "it shows no steady growth"
    )
    return None, f"No forecast is possible, as {why}. {_ABRUPT}"


def _hours_left(margins: list[tuple[float, float]]) -> tuple[float, float] | None:
    """At the pace of the later half of the time. Growth that slows down may level off, or may not."""
    whole = _fit(margins)
    if whole is None or whole.db_per_hour >= 0 or not _moves(whole, _STEADY):
        return None
    middle = (margins[0][0] + margins[-1][0]) / 2
    earlier = _fit([each for each in margins if each[0] <= middle])
    later = _fit([each for each in margins if each[0] >= middle])
    allowed = _SLOWING if whole.errors >= _STRAIGHT else 1
    if not (earlier and later) or later.db_per_hour >= min(allowed * earlier.db_per_hour, 0):
        return None
    smooth_db = [sorted(db for _, db in margins[at : at + 3])[1] for at in range(len(margins) - 2)]
    if max(map(sub, smooth_db, smooth_db[1:])) > _STEP_SHARE * (smooth_db[0] - min(smooth_db)):
        return None  # a step is no trend, and damage may even heal after one
    hours = min(later.latest_db, smooth_db[-1]) / -later.db_per_hour
    if not 0 < hours <= _REACH * whole.hours:
        return None
    # Damage feeds on itself: let the pace grow e-fold in as long again as it has been followed.
    low = whole.hours * log(1 + hours / whole.hours) / _SOONER
    high = min(_LATER * hours, _WIDEST * low)
    # Near a limit, the scatter of the readings counts for more than their pace.
    each_hours = [max(db, 0) / -later.db_per_hour for _, db in margins[-_FEWEST:]]
    if hours < whole.hours / 2:
        high = max(high, min(max(each_hours), _LATER * high))
    return min(low, min(each_hours) / _SOONER), high


def _moves(line: _Line, errors: float) -> bool:
    return line.errors >= errors and abs(line.db_per_hour) * line.hours >= _LEAST_CHANGE_DB


def _fit(points: list[tuple[float, float]]) -> _Line | None:
    """By least squares, from Unix times and decibels."""
    count = len(points)
    if count < _FEWEST or points[-1][0] <= points[0][0]:
        return None
    hours = [(time - points[-1][0]) / 3600 for time, _ in points]
    mean_hours, mean_db = sum(hours) / count, sum(db for _, db in points) / count
    pairs = [(at - mean_hours, db - mean_db) for at, (_, db) in zip(hours, points, strict=True)]
    spread = sum(at * at for at, _ in pairs)
    slope = sum(at * db for at, db in pairs) / spread
    scatter = sum((db - slope * at) ** 2 for at, db in pairs) / (count - 2)
    return _Line(slope, abs(slope) / sqrt(scatter / spread + 1e-18), mean_db - slope * mean_hours, -hours[0])


def _middle(readings: History) -> float:
    return sorted(each.size_db for each in readings)[len(readings) // 2]
