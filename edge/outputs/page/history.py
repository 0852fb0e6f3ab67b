"""Trends and their events on one axis, whether they come from a state's rows or a recording's windows."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from edge.records import State, WindowRecord
from edge.storage.events import StoredEvent
from edge.storage.trend import MEASURES, STATES_BY_CONCERN, Trended, TrendRow, measures_of

MAX_STRETCHES = 360  # a few pixels each
_MOST_INDICATORS = 4
_IMPLAUSIBLE_GAP_S = 10 * 365 * 86_400  # a clock without a battery starts in 1970

# The events that a trend shows, by the kind of their marker.
MARKERS = {
    **dict.fromkeys(("alarm", "escalated", "overload"), "alarm"),
    **dict.fromkeys(("changed", "drift", "adaptation_refused", "zone", "sensor_changed"), "change"),
    **dict.fromkeys(("commissioned", "learned", "adapted", "accepted", "rolled_back", "reset"), "baseline"),
    **dict.fromkeys(("cleared", "settled"), "cleared"),
}


class Stretch(NamedTuple):
    start: float
    end: float
    state: State
    measures: dict[str, tuple[float, float]]  # the mean and the highest


@dataclass(frozen=True)
class History:
    axis: Literal["time", "seconds", "files"]
    stretches: list[Stretch]
    markers: list[tuple[float, str]]  # where, and which kind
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


def of_rows(rows: Sequence[TrendRow], events: Iterable[StoredEvent]) -> History:
    """Rows keep the order in which they happened. One whose time contradicts that is put before the next."""
    step, starts = rows[0]["seconds"], [row["time"] for row in rows]
    for index in reversed(range(len(rows) - 1)):
        if not 0 < starts[index + 1] - starts[index] < _IMPLAUSIBLE_GAP_S:
            starts[index] = starts[index + 1] - step
    shifts = {row["time"]: start - row["time"] for row, start in zip(rows, starts, strict=True)}
    stretches = [
        Stretch(
            start, start + step, row["state"], {n: (m["mean"], m["max"]) for n, m in row["measures"].items()}
        )
        for row, start in zip(rows, starts, strict=True)
    ]
    placed = [(e["time"] + shifts.get(int(e["time"] // step * step), 0), e["event"]) for e in events]
    within = [(time, name) for time, name in placed if starts[0] <= time <= starts[-1] + step]
    return history("time", stretches, within, clock_jumped=any(shifts.values()))


def stretch_of(window: WindowRecord) -> Stretch:
    measures = {name: (value, value) for name, value in measures_of(window).items()}
    return Stretch(window["t"], window["t"] + window["seconds"], window["state"], measures)


def history(
    axis: Literal["time", "seconds", "files"],
    stretches: Sequence[Stretch],
    events: Iterable[tuple[float, str]],
    *,
    clock_jumped: bool = False,
) -> History:
    markers = [(place, MARKERS[name]) for place, name in events if name in MARKERS]
    return History(axis, _thinned(stretches), markers, clock_jumped)


def merged(group: Sequence[Stretch]) -> Stretch:
    """The worst state and the highest values survive."""
    measures = {}
    for name in {name for each in group for name in each.measures}:
        pairs = [each.measures[name] for each in group if name in each.measures]
        measures[name] = sum(mean for mean, _ in pairs) / len(pairs), max(top for _, top in pairs)
    state = max((each.state for each in group), key=STATES_BY_CONCERN.index)
    return Stretch(group[0].start, group[-1].end, state, measures)


def _thinned(stretches: Sequence[Stretch]) -> list[Stretch]:
    """Never across a hole, which must stay visible."""
    size = math.ceil(len(stretches) / MAX_STRETCHES)
    groups: list[list[Stretch]] = []
    for each in stretches:
        if groups and len(groups[-1]) < size and adjoin(groups[-1][-1], each):
            groups[-1].append(each)
        else:
            groups.append([each])
    return [merged(group) for group in groups]


def adjoin(earlier: Stretch, later: Stretch) -> bool:
    return later.start - earlier.end < 0.5 * (later.end - later.start)
