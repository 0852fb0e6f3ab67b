"""A recording that is saved as one long row, or as one row for each channel."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from firmware_bridge.errors import UserError
from firmware_bridge.lines.buffers import interleaved_axes
from firmware_bridge.lines.cells import is_blank, plain_number, split
from firmware_bridge.lines.table_layout import find_separator

MOST_ROWS = 8  # more are buffers, one after another

_FEWEST_VALUES = 128
_EXCERPT_CHARS = 400
_VALUES_EXAMINED = 3072


def as_columns(lines: Sequence[str]) -> Iterator[bytes] | None:
    """The same table with its rows as columns, if these lines are such a file."""
    long = [at for at, line in enumerate(lines) if len(line) > 2 * _FEWEST_VALUES and not is_blank(line)]
    if not 0 < len(long) <= MOST_ROWS or not all(map(is_blank, lines[long[-1] + 1 :])):
        return None
    rows = [lines[at].strip().strip("[]") for at in long]
    if any(row.startswith("{") for row in rows):
        return None
    excerpt = [rows[-1][:_EXCERPT_CHARS].rstrip("+-eE.,;")]
    separator = find_separator(excerpt, excerpt)
    table = [split(row.rstrip(",;|\t "), separator) for row in rows]
    if len(table) > 1 and (not plain_number(table[0][-1]) or table[0][-3:] == _numbering(table[0])):
        del table[0]  # it names the places in a row
    numbers = [plain_number(cell) for cell in table[-1][:_VALUES_EXAMINED]]
    if len(numbers) < _FEWEST_VALUES or not all(numbers[2:]):
        return None
    if numbers[0] and numbers[1] and len(table[0]) % 3 == 0:
        values = np.array(numbers[: len(numbers) // 3 * 3], float)
        if interleaved_axes(values[None]) == 3:
            if len(table) > 1:
                return None
            table = [table[0][axis::3] for axis in range(3)]
    if len({len(row) for row in table}) > 1:
        raise UserError(
            f"its long rows differ in length: {', '.join(str(len(row)) for row in table)} values. "
            "It may be cut short. Save it with one sample to a line."
        )
    return _lines(lines[: long[0]], table, separator)


def _numbering(row: Sequence[str]) -> list[str]:
    last = len(row) - 1 - (not row[0])
    return [str(number) for number in range(last - 2, last + 1)]


def _lines(preamble: Sequence[str], table: list[list[str]], separator: str | None) -> Iterator[bytes]:
    yield "".join(f"{line}\n" for line in preamble).encode()
    for start in range(0, len(table[0]), 4096):
        rows = zip(*(row[start : start + 4096] for row in table), strict=True)
        yield ("\n".join(map((";" if separator == ";" else "\t").join, rows)) + "\n").encode()
