"""Makes channels of the named arrays in a file."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edge.recordings.columns import Head, Roles, find_roles, units_of
from edge.recordings.contents import BLOCK_VALUES, MAX_CHANNELS, Channel, Contents, Piece
from edge.recordings.facts import find_facts
from edge.recordings.long_rows import MOST_ROWS
from edge.recordings.rows import BETWEEN_BUFFERS
from firmware_bridge.channels import MAX_AXES
from firmware_bridge.errors import UserError
from firmware_bridge.lines.buffers import FEWEST_VALUES, AmbiguousRowsError, Buffers, find_buffers
from firmware_bridge.lines.form import MAX_ROW_VALUES, Column
from firmware_bridge.lines.units import seconds_per
from firmware_bridge.stream import Gap, Notice

_SHORTEST_SIGNAL = 64  # beside longer arrays, anything shorter is a setting


@dataclass(frozen=True)
class Series:
    name: str
    length: int
    part: Callable[[slice], NDArray[Any]]
    rate_hz: float | None = None
    unit: str | None = None
    common_unit: str | None = None  # stated for several arrays, of which this may be one
    buffer: int | None = None  # samples, where the array is a row of buffers with gaps between them
    remark: str = ""


def series_of(name: str, array: Any) -> list[Series]:
    """The vectors of anything that has a shape and can be sliced. Time runs along the longest side."""
    shape = array.shape or ()
    if array.dtype.kind not in "fiu" or not shape or 0 in shape:
        return []
    remark = ""
    try:
        if buffers := _buffers_of(name, array):
            return buffers
    except AmbiguousRowsError:
        remark = f"{name or 'the array'} is read as {shape[1]} channels, though each row may be a buffer"
    if sum(side > 1 for side in shape) > 2:
        return []
    along = int(np.argmax(shape))
    across = [1 if axis == along else side for axis, side in enumerate(shape)]
    if max(across) > MAX_CHANNELS:
        return []

    def part(place: tuple[int, ...], rows: slice) -> Any:
        return array[(*place[:along], rows, *place[along + 1 :])]

    places = list(np.ndindex(*across))
    names = [name] if len(places) == 1 else [f"{name or 'ch'}{'.' * bool(name)}{max(p)}" for p in places]
    return [
        Series(text or "ch0", shape[along], partial(part, place), remark=remark)
        for text, place in zip(names, places, strict=True)
    ]


def _buffers_of(name: str, array: Any) -> list[Series]:
    """The axes of an array of shape (buffers, values) or (buffers, samples, axes)."""
    count, *row = array.shape
    if len(row) == 2 and row[1] <= MAX_AXES and row[0] >= FEWEST_VALUES and count > 1:
        places = np.arange(row[0] * row[1]).reshape(row)
    elif len(row) == 1 and FEWEST_VALUES <= row[0] <= MAX_ROW_VALUES and count > MOST_ROWS:
        found = find_buffers(
            [Column("")] * row[0], np.asarray(array[: max(16, BLOCK_VALUES // row[0])], float)
        )
        if found is None:
            return []
        places = found.places
    else:
        return []
    size, axes = places.shape

    def part(axis: int, rows: slice) -> Any:
        start, stop, _ = rows.indices(count * size)
        held = np.asarray(array[start // size : -(-stop // size)])
        return held.reshape(len(held), -1)[:, places[:, axis]].ravel()[start % size :][: stop - start]

    names = (
        [f"{name}.{axis}" if name else f"ch{axis}" for axis in range(axes)] if axes > 1 else [name or "ch0"]
    )
    remark = Buffers(places, ()).text
    return [
        Series(text, count * size, partial(part, axis), buffer=size, remark=remark)
        for axis, text in enumerate(names)
    ]


def gather(series: Sequence[Series], numbers: Iterable[tuple[str, float]] = ()) -> Contents:
    """Sort arrays into signals, their clocks, and facts about the recording."""
    numbers = [*numbers, *((_leaf(s), float(s.part(slice(1))[0])) for s in series if s.length == 1)]
    longest = max((s.length for s in series), default=0)
    series = [s for s in series if s.length >= (_SHORTEST_SIGNAL if longest >= _SHORTEST_SIGNAL else 2)]
    if len(series) > MAX_CHANNELS:
        raise UserError(f"it has {len(series)} channels, and the limit is {MAX_CHANNELS}.")
    # Arrays of one length are the columns of one table.
    tables: dict[int, list[Series]] = {}
    for one in series:
        tables.setdefault(one.length, []).append(one)
    roles: dict[int, Roles] = {}
    units: dict[int, str | None] = {}
    for length, table in tables.items():
        rows = slice(max(4096, BLOCK_VALUES // len(table)))
        heads = [Head(_leaf(s), np.asarray(s.part(rows), np.float64), s.unit or _time_unit(s)) for s in table]
        roles[length] = find_roles(heads)
        kept = roles[length].signals
        for common in {table[index].common_unit for index in kept}:
            alike = [index for index in kept if table[index].common_unit == common]
            named = [replace(heads[index], name=table[index].name) for index in alike]
            units |= zip((id(table[index]) for index in alike), units_of(named, common), strict=True)
    facts = find_facts([*numbers, *(number for found in roles.values() for number in found.numbers)])
    rates = {length: found.rate_with(facts) for length, found in roles.items()}
    signals = [one for one in series if id(one) in units]
    channels = [Channel(s.name, s.length, s.rate_hz or rates[s.length][0], units[id(s)]) for s in signals]

    def read(indexes: Sequence[int]) -> Iterator[Piece]:
        first = channels[indexes[0]]
        clocks = [tables[first.samples][index] for index in roles[first.samples].clock_columns]
        exact = clocks or roles[first.samples].modulus
        blocks = _blocks([*(signals[i] for i in indexes), *clocks], np.float64 if exact else np.float32)
        size = signals[indexes[0]].buffer
        return roles[first.samples].split(_apart(blocks, size) if size else blocks, first.rate_hz or 1)

    hint = next((found.hint for found in roles.values() if found.hint), "")
    notices = list(dict.fromkeys(notice for _, found in rates.values() for notice in found))
    notices += [Notice("file", remark) for remark in dict.fromkeys(s.remark for s in signals) if remark]
    return Contents(channels, read, facts.rpm, facts.bearing, notices=notices, rate_hint=hint)


def _time_unit(series: Series) -> str | None:
    return series.common_unit if seconds_per(series.common_unit) else None


def _apart(blocks: Iterable[NDArray[Any]], size: int) -> Iterator[NDArray[Any] | Gap]:
    done = 0
    for block in blocks:
        for piece in np.split(block, range(-done % size or size, len(block), size)):
            if done and not done % size:
                yield BETWEEN_BUFFERS
            done += len(piece)
            yield piece


def _leaf(series: Series) -> str:
    return series.name.rpartition(".")[2]


def _blocks(series: Sequence[Series], dtype: type) -> Iterator[NDArray[Any]]:
    length, rows = series[0].length, BLOCK_VALUES // len(series)
    for start in range(0, length, rows):
        table: NDArray[Any] = np.empty((min(rows, length - start), len(series)), dtype)
        for column, one in enumerate(series):
            table[:, column] = one.part(slice(start, start + len(table)))
        yield table
