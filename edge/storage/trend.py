"""Sums windows up by the minute, the hour and the day, so that history is bounded and quick to open."""

from __future__ import annotations

import json
import struct
from collections.abc import Iterable
from typing import NamedTuple, TypedDict

from edge.records import State, WindowRecord

ROWS_KEPT = {60: 2 * 1440, 3600: 62 * 24, 86_400: 3660}  # by the seconds that a row covers
MEASURES = ("velocity_mm_s", "rms", "kurtosis", "fault_db", "score_ods", "rpm")
# A row takes the last of these that any of its windows had.
STATES_BY_CONCERN: tuple[State, ...] = (
    "stopped",
    "speed_unstable",
    "learning",
    "ok",
    "sensor_fault",
    "changed",
    "alarm",
)
# Order, time, length, windows and state, then each measure. Rows of one size replace each other in place.
_PACKED = struct.Struct("<QqIIB" + "Iff" * len(MEASURES))
_MOST_INDICATORS = 6  # in a row. They follow it as JSON, so a healthy machine's rows keep their size


class Trended(NamedTuple):
    """A finding's indicator. As JSON, it is the name of a measure."""

    kind: str
    part: str | None
    name: str
    unit: str

    @classmethod
    def named(cls, measure: str) -> Trended:
        return cls(*json.loads(measure))


class Measure(TypedDict):
    n: int
    mean: float
    max: float


class TrendRow(TypedDict):
    seq: int  # orders the rows of one length, whatever the clock did
    time: int  # Unix time of its start
    seconds: int
    windows: int
    state: State
    measures: dict[str, Measure]  # those of MEASURES, and the indicators, that any window had


def packed(row: TrendRow) -> bytes:
    measures = (row["measures"].get(name, Measure(n=0, mean=0, max=0)) for name in MEASURES)
    values = (value for each in measures for value in (each["n"], each["mean"], each["max"]))
    state = STATES_BY_CONCERN.index(row["state"])
    fixed = _PACKED.pack(row["seq"], row["time"], row["seconds"], row["windows"], state, *values)
    indicators = {
        name: [each["n"], float(f"{each['mean']:.5g}"), each["max"]]
        for name, each in row["measures"].items()
        if name not in MEASURES
    }
    return fixed + json.dumps(indicators, separators=(",", ":")).encode() if indicators else fixed


def unpacked(data: bytes) -> TrendRow:
    seq, time, seconds, windows, state, *values = _PACKED.unpack_from(data)
    columns = zip(MEASURES, values[::3], values[1::3], values[2::3], strict=True)
    measures = {name: Measure(n=n, mean=mean, max=top) for name, n, mean, top in columns if n}
    for name, (n, mean, top) in json.loads(data[_PACKED.size :] or "{}").items():
        measures[name] = Measure(n=n, mean=mean, max=top)
    return TrendRow(
        seq=seq,
        time=time,
        seconds=seconds,
        windows=windows,
        state=STATES_BY_CONCERN[state],
        measures=measures,
    )


class Trend:
    def __init__(self, last_rows: Iterable[TrendRow]) -> None:
        self._open = {row["seconds"]: row for row in last_rows}
        self.unsaved: dict[tuple[int, int], TrendRow] = {}

    def add(self, window: WindowRecord, time: float) -> None:
        for step, kept in ROWS_KEPT.items():
            start, row = int(time // step * step), self._open.get(step)
            if row is None or row["time"] != start:
                seq = row["seq"] + 1 if row else 0
                row = TrendRow(seq=seq, time=start, seconds=step, windows=0, state="stopped", measures={})
                self._open[step] = row
                self.unsaved.pop((step, seq - kept), None)
            self.unsaved[step, row["seq"]] = row
            _include(row, window)


def with_late(rows: list[TrendRow], step: int, windows: Iterable[WindowRecord]) -> list[TrendRow]:
    """All rows of one length, with dated windows put in their places, and numbered anew."""
    rows, first = list(rows), rows[0]["seq"] if rows else 0
    by_start = {row["time"]: row for row in rows}
    for window in windows:
        if (start := int(window["time"] // step * step)) not in by_start:
            by_start[start] = TrendRow(
                seq=0, time=start, seconds=step, windows=0, state="stopped", measures={}
            )
            rows.append(by_start[start])
        _include(by_start[start], window)
    rows.sort(key=lambda row: row["time"])
    for seq, row in enumerate(rows, first):
        row["seq"] = seq
    return rows[-ROWS_KEPT[step] :]


def _include(row: TrendRow, window: WindowRecord) -> None:
    row["windows"] += 1
    row["state"] = max(row["state"], window["state"], key=STATES_BY_CONCERN.index)
    for name, value in measures_of(window).items():
        if (
            name in MEASURES
            or name in row["measures"]
            or len(row["measures"]) < len(MEASURES) + _MOST_INDICATORS
        ):
            measure = row["measures"].setdefault(name, Measure(n=0, mean=value, max=value))
            measure["n"] += 1
            measure["mean"] += (value - measure["mean"]) / measure["n"]
            measure["max"] = max(measure["max"], value)


def measures_of(window: WindowRecord) -> dict[str, float]:
    values = {name: window.get(name) for name in MEASURES}
    for finding in window.get("findings") or ():
        # A bearing's fault line is `fault_db` already, unless the bearing is on another shaft.
        if (indicator := finding.get("indicator")) and (
            finding["part"] or indicator["value"] != window["fault_db"]
        ):
            key = Trended(finding["kind"], finding["part"], indicator["name"], indicator["unit"])
            values[json.dumps(key, separators=(",", ":"))] = indicator["value"]
    # Only what is finite as a float32.
    return {
        name: value for name, value in values.items() if isinstance(value, int | float) and abs(value) < 1e38
    }
