"""Trends and their events on one axis, whether they come from a state's rows or a recording's windows."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import median_low
from typing import Literal, NamedTuple

from edge.records import EventRecord, WindowRecord
from edge.storage.events import StoredEvent
from edge.storage.trend import MEASURES, STATES_BY_CONCERN, Trended, TrendRow, measures_of

MAX_STRETCHES = 360  # a few pixels each
_MOST_INDICATORS = 4
_IMPLAUSIBLE_GAP_S = 10 * 365 * 86_400  # a clock without a battery starts in 1970

# A state, with an alarm told apart by its severity. The gravest is last.
PHASES = (*(state for state in STATES_BY_CONCERN if state != "alarm"), "warning", "danger")
_HOLE = 2.5  # times the usual step from one stretch to the next

# The events that a trend shows, by the kind of their marker.
MARKERS = {
    **dict.fromkeys(("alarm", "escalated"), "warning"),
    "overload": "danger",
    **dict.fromkeys(("changed", "drift", "adaptation_refused", "zone", "sensor_changed"), "change"),
    **dict.fromkeys(("commissioned", "learned", "adapted", "accepted", "rolled_back", "reset"), "baseline"),
    **dict.fromkeys(("cleared", "settled"), "cleared"),
}


class Stretch(NamedTuple):
    start: float
    end: float
    phase: str
    measures: dict[str, tuple[float, float]]  # the mean and the highest

    @property
    def middle(self) -> float:
        return (self.start + self.end) / 2


@dataclass(frozen=True)
class History:
    axis: Literal["time", "seconds", "files"]
    stretches: list[Stretch]
    markers: list[tuple[float, str]]  # where, and which kind
    hole: float  # stretches further apart than this are not joined
    clock_jumped: bool = False

    @property
    def measures(self) -> set[str]:
        return {name for each in self.stretches for name in each.measures}

    @property
    def indicators(self) -> dict[str, Trended]:
        """Of the findings that were seen last, by the name of their measure."""
        names = (name for each in reversed(self.stretches) for name in each.measures if name not in MEASURES)
        return {name: Trended.named(name) for name in list(dict.fromkeys(names))[:_MOST_INDICATORS]}

    @property
    def extent(self) -> float:
        return self.stretches[-1].end - self.stretches[0].start

    def adjoin(self, earlier: Stretch, later: Stretch) -> bool:
        return later.start - earlier.end <= self.hole


def marker_of(event: EventRecord) -> str | None:
    kind = MARKERS.get(event["event"])
    return event["severity"] or kind if kind == "warning" else kind


def of_rows(rows: Sequence[TrendRow], events: Sequence[StoredEvent]) -> History:
    """Rows keep the order in which they happened. One whose time contradicts that is put before the next."""
    step, starts = rows[0]["seconds"], [row["time"] for row in rows]
    for index in reversed(range(len(rows) - 1)):
        if not 0 < starts[index + 1] - starts[index] < _IMPLAUSIBLE_GAP_S:
            starts[index] = starts[index + 1] - step
    shifts = {row["time"]: start - row["time"] for row, start in zip(rows, starts, strict=True)}
    placed = [(e["time"] + shifts.get(int(e["time"] // step * step), 0), e) for e in events]
    severities = _severities(placed, [start + step for start in starts])
    stretches = [
        Stretch(
            start,
            start + step,
            severity if row["state"] == "alarm" else row["state"],
            {name: (each["mean"], each["max"]) for name, each in row["measures"].items()},
        )
        for row, start, severity in zip(rows, starts, severities, strict=True)
    ]
    within = [(time, event) for time, event in placed if starts[0] <= time <= starts[-1] + step]
    return history("time", stretches, within, clock_jumped=any(shifts.values()))


def _severities(placed: Sequence[tuple[float, EventRecord]], ends: Iterable[float]) -> Iterator[str]:
    """Of an alarm in each row, as rows do not keep it. Where none is known, the last has come back."""
    waiting, standing, last = list(placed)[::-1], dict[object, str](), "warning"
    for end in ends:
        seen = set(standing.values())
        while waiting and waiting[-1][0] < end:
            event = waiting.pop()[1]
            if event["event"] in ("alarm", "escalated") and event["severity"]:
                standing[event["kind"], event["part"]] = event["severity"]
                seen.add(event["severity"])
            elif event["event"] == "cleared" and (event["kind"], event["part"]) in standing:
                del standing[event["kind"], event["part"]]
            elif event["event"] in ("cleared", "reset"):
                standing.clear()
        yield (last := max(seen, key=PHASES.index, default=last))


def stretch_of(window: WindowRecord) -> Stretch:
    measures = {name: (value, value) for name, value in measures_of(window).items()}
    return Stretch(
        window["t"], window["t"] + window["seconds"], window["severity"] or window["state"], measures
    )


def history(
    axis: Literal["time", "seconds", "files"],
    stretches: Sequence[Stretch],
    events: Iterable[tuple[float, EventRecord]],
    *,
    clock_jumped: bool = False,
) -> History:
    """A route's visits are joined, although each lasts an instant. A missed one leaves a hole."""
    markers = [(place, kind) for place, event in events if (kind := marker_of(event))]
    usual = median_low([later.start - each.end for each, later in pairwise(stretches)] or [0])
    hole = max(_HOLE * usual, (stretches[0].end - stretches[0].start) / 2)
    return History(axis, _thinned(stretches, hole), markers, hole, clock_jumped)


def merged(group: Sequence[Stretch]) -> Stretch:
    """The worst state and the highest values survive."""
    measures = {}
    for name in {name for each in group for name in each.measures}:
        pairs = [each.measures[name] for each in group if name in each.measures]
        measures[name] = sum(mean for mean, _ in pairs) / len(pairs), max(top for _, top in pairs)
    phase = max((each.phase for each in group), key=PHASES.index)
    return Stretch(group[0].start, group[-1].end, phase, measures)


def _thinned(stretches: Sequence[Stretch], hole: float) -> list[Stretch]:
    """Never across a hole, which must stay visible."""
    size = math.ceil(len(stretches) / MAX_STRETCHES)
    groups: list[list[Stretch]] = []
    for each in stretches:
        if groups and len(groups[-1]) < size and each.start - groups[-1][-1].end <= hole:
            groups[-1].append(each)
        else:
            groups.append([each])
    return [merged(group) for group in groups]
