"""Text: tables, a sketch's printed lines and JSON lines, in bounded memory."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from edge.recordings.columns import Head, find_roles, units_of
from edge.recordings.contents import MAX_CHANNELS, Channel, Contents, Piece
from edge.recordings.facts import find_facts, is_fact
from edge.recordings.long_rows import MOST_ROWS, as_columns
from edge.recordings.preamble import named_numbers, stated_unit
from edge.recordings.rows import BETWEEN_BUFFERS, MAX_LINE_CHARS, Rows, read_chunk
from edge.recordings.scratch import through_file
from edge.recordings.table import open_text
from firmware_bridge.errors import UserError
from firmware_bridge.lines.clock import named_as_clock
from firmware_bridge.lines.form import Floats
from firmware_bridge.lines.layout import LineLayout, find_layout
from firmware_bridge.lines.table import Table
from firmware_bridge.stream import Gap, Notice

_LAYOUT_LINES = 2500
_HEAD_VALUES = 1 << 17  # read on opening, to fit the rate
_SLOW_CLOCK_VALUES = 1 << 20  # and so many where the time column ticks only now and then
_PICOQUAKE_RANGE = re.compile(r"PicoQuake.{0,1000}?acc_range = (\d+) g", re.DOTALL)


def read_text(path: Path) -> Contents:
    lines, is_all = _first_lines(path)
    if is_all and (turned := as_columns(lines)):
        remark = "its long rows are read from left to right"
        return through_file(turned, lambda file: _read_lines(file, _first_lines(file)[0]), remark)
    return _read_lines(path, lines)


def _read_lines(path: Path, lines: Sequence[str]) -> Contents:
    layout = find_layout(lines)
    if len(layout.columns) > MAX_CHANNELS:
        raise UserError(f"it has over {MAX_CHANNELS} columns, the limit. Save it with one sample to a line.")
    rows = Rows(path, layout)
    table, complete = _read_start(rows, layout)
    heads = [
        Head(c.name or "time", table[:, i], "s") if c.is_stamp else Head(c.name, table[:, i], c.unit)
        for i, c in enumerate(layout.columns)
    ]
    roles = find_roles(heads)
    thousands = layout.form.thousands if isinstance(layout.form, Table) else None
    numbers = [*named_numbers(layout.preamble, thousands), *roles.numbers, *_beside_buffers(layout, lines)]
    facts = find_facts(numbers)
    rate_hz, notices = roles.rate_with(facts)
    if layout.buffers:
        notices = (*notices, Notice("file", layout.buffers.text))
    samples = len(table) if complete else round(len(table) / rows.share_read)
    picoquake = _PICOQUAKE_RANGE.search("\n".join(layout.preamble))
    signals = [heads[i] for i in roles.signals]
    units = units_of(signals, layout.unit or stated_unit(layout.preamble))
    channels = []
    for index, (head, unit) in enumerate(zip(signals, units, strict=True)):
        if picoquake and head.name.startswith("a_"):
            channels.append(Channel(head.name, samples, rate_hz, "g", float(picoquake[1]) * (1 - 2**-15)))
        else:
            channels.append(Channel(head.name or f"ch{index}", samples, rate_hz, unit))

    def read(indexes: Sequence[int]) -> Iterator[Piece]:
        wanted = [*(roles.signals[index] for index in indexes), *roles.clock_columns]
        yield from roles.split(rows.read(wanted, rate_hz or 1), rate_hz or 1)
        if rows.unread_end:
            yield Notice("file", f"from line {rows.unread_end} on there is no complete row of numbers")

    return Contents(channels, read, facts.rpm, facts.bearing, False, complete, notices, roles.hint)


def _first_lines(path: Path) -> tuple[list[str], bool]:
    """Enough lines to show the layout, however long they are, and whether they are all there is."""
    with open_text(path) as file:
        text = read_chunk(file)
        if len(re.findall(r"[\x00-\x08\x0e-\x19]", text[:1024].rstrip("\0"))) > 8:
            raise UserError(
                "it is in no format that can be read: docs/reference.md#file-formats lists those. "
                "Export it as WAV, CSV or MAT with the program that made it."
            )
        while (
            text.count("\n") <= 2 * MOST_ROWS
            and len(text) < 2 * MAX_LINE_CHARS
            and (more := read_chunk(file))
        ):
            text += more
        lines = text.replace("\0", "").split("\n", _LAYOUT_LINES)
        return lines[:_LAYOUT_LINES], len(lines) <= _LAYOUT_LINES and not file.read(1)


def _read_start(rows: Rows, layout: LineLayout) -> tuple[Floats, bool]:
    """Enough rows to tell the columns apart and fit the rate, and whether they are all there is."""
    times = [i for i, c in enumerate(layout.columns) if c.is_stamp or named_as_clock(c.name, c.unit)]
    tables, gaps = [], []
    values = ticks = 0
    complete = True
    for piece in rows.read():
        if isinstance(piece, Gap):
            gaps += [] if piece is BETWEEN_BUFFERS else [piece]
            values += 20  # a file of little but gaps must not be held whole
            continue
        tables.append(piece)
        values += piece.size
        ticks += int(np.count_nonzero(np.diff(piece[:, times], axis=0))) if times and ticks < 10 else 0
        enough = _SLOW_CLOCK_VALUES if times and ticks < 10 else _HEAD_VALUES
        if values >= enough and rows.share_read < 1:
            complete = False
            break
    if not tables:
        raise UserError("it holds no complete row of numbers.")
    if len(gaps) > max(10, sum(map(len, tables)) / 20):
        raise UserError(
            f"many of its lines cannot be read, as there is {gaps[0].reason}. "
            "Every line needs the same columns, each with one number."
        )
    return np.concatenate([table.T for table in tables], axis=1).T, complete


def _beside_buffers(layout: LineLayout, lines: Sequence[str]) -> Iterator[tuple[str, float]]:
    """A row that holds a buffer may also state its rate and speed."""
    columns = layout.form.columns if layout.buffers else ()
    if places := [at for at, column in enumerate(columns) if column.name and is_fact(column.name)]:
        for row in layout.form.parse(lines[len(layout.preamble)] + "\n", places):
            if isinstance(row, np.ndarray):
                yield from zip((columns[at].name for at in places), row[0].tolist(), strict=True)
