"""Sums windows up by the minute, the hour and the day, so that history is bounded and quick to open."""

from __future__ import annotations

import struct
from collections.abc import Iterable
from typing import TypedDict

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
    measures: dict[str, Measure]  # those of MEASURES that any window had


def packed(row: TrendRow) -> bytes:
    measures = (row["measures"].get(name, Measure(n=0, mean=0, max=0)) for name in MEASURES)
    values = (value for each in measures for value in (each["n"], each["mean"], each["max"]))
    state = STATES_BY_CONCERN.index(row["state"])
    return _PACKED.pack(row["seq"], row["time"], row["seconds"], row["windows"], state, *values)


def unpacked(data: bytes) -> TrendRow:
    seq, time, seconds, windows, state, *values = _PACKED.unpack(data)
    columns = zip(MEASURES, values[::3], values[1::3], values[2::3], strict=True)
    measures = {name: Measure(n=n, mean=mean, max=top) for name, n, mean, top in columns if n}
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


def _include(row: TrendRow, window: WindowRecord) -> None:
    row["windows"] += 1
    row["state"] = max(row["state"], window["state"], key=STATES_BY_CONCERN.index)
    for name in MEASURES:
        value = window.get(name)
        if isinstance(value, int | float) and abs(value) < 1e38:  # finite as a float32
            measure = row["measures"].setdefault(name, Measure(n=0, mean=value, max=value))
            measure["n"] += 1
            measure["mean"] += (value - measure["mean"]) / measure["n"]
            measure["max"] = max(measure["max"], value)
