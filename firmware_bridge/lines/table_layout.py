"""Works out from a delimited table's first lines its separator, its columns and where its rows begin."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache

from firmware_bridge.errors import UserError
from firmware_bridge.lines.cells import SEPARATORS, is_blank, kind_of, plain_number, split, thousands_mark
from firmware_bridge.lines.form import MAX_ROW_VALUES, Column
from firmware_bridge.lines.heading import find_heading
from firmware_bridge.lines.labels import shared_units
from firmware_bridge.lines.table import Table
from firmware_bridge.lines.turns import refuse_long_format

UNIT_SUFFIX = re.compile("(?<=\\d) ?(m?g|m?m/s\\^?[2\u00b2\ufffd]|[mu\u00b5]?s|m?V)(?![\\w/])")

_SPOILT_NUMBER = re.compile(r"\d\.\d|^\W*\d|\s\d+$")
_UNDER_WAY = 8  # rows of numbers
_LATE_CHARS = 1 << 13  # examined cell by cell
_ROWS_EXAMINED = 256


def find_table(lines: Sequence[str], units_in_cells: bool) -> tuple[int, Table]:
    """The line of the first row, and the table. With `units_in_cells`, it reads lines that lack them."""
    numbers = [at for at, line in enumerate(lines) if not is_blank(line)]
    filled = [UNIT_SUFFIX.sub("", lines[at]) if units_in_cells else lines[at] for at in numbers]
    # The end of the sample is the part least likely to be a header.
    late = filled[len(filled) // 2 :][-40:]
    late = late[-max(2, _LATE_CHARS // max(map(len, late), default=1)) :]
    separator = find_separator(late, filled)
    width, kinds = _kinds([split(line, separator) for line in late])
    start = min(_first_row((split(line, separator) for line in filled), len(filled), kinds), len(filled) - 1)
    if start == 0 and len(filled) > 1 and _is_numbering(split(filled[0], separator), filled[1]):
        start = 1
    names, units = find_heading(lines[: numbers[start]], separator, width, kinds, "." not in "".join(late))
    rows = [split(line, separator) for line in filled[start : start + _ROWS_EXAMINED]]
    refuse_long_format([row for row in rows if len(row) == width], names)
    labels, held = [names.get(at, "") for at in kinds], [units.get(at) for at in kinds]
    if units_in_cells:
        tight = dict(enumerate(split(UNIT_SUFFIX.sub(r"\1", lines[numbers[-len(late)]]), separator)))
        cells = [tight.get(at, "") for at in kinds]
        found = shared_units(
            labels, [unit[1] if (unit := UNIT_SUFFIX.search(c)) else None for c in cells], cells
        )
        held = [own or above for own, above in zip(found, held, strict=True)]
    columns = list(map(Column, labels, held, [kind == "stamp" for kind in kinds.values()]))
    thousands, grouped = _thousands(filled[start:], separator, [at for at in kinds if kinds[at] == "number"])
    return numbers[start], Table(columns, list(kinds), separator, width, thousands, grouped)


def _thousands(lines: Sequence[str], separator: str | None, places: Sequence[int]) -> tuple[str | None, bool]:
    """The mark that is not the decimal one, and whether it occurs."""
    text = "\n".join(lines)
    no_commas = "," not in text or (separator == "," and '"' not in text)
    if no_commas and "." not in text:
        return None, False
    if no_commas and re.search(r"(?<![\d:])0\.\d", text):  # the usual case, at little cost
        return ",", False
    cells = [row[at] for row in (split(line, separator) for line in lines) for at in places if at < len(row)]
    mark = thousands_mark(cells, separator)
    return mark, mark is not None and mark in " ".join(cells)


def find_separator(late: Sequence[str], lines: Sequence[str]) -> str | None:
    """The one that leaves least that is not a number."""

    @cache
    def rest(mark: str | None) -> int:
        cells = (cell for line in late for cell in split(line[:_LATE_CHARS], mark))
        return sum(len(cell) for cell in cells if kind_of(cell) == "text")

    present = [mark for mark in SEPARATORS if sum(mark in line for line in late) >= len(late) / 2]
    separator = min([*present, None], key=rest)
    if (
        separator == ","
        and sum(line.count(",") == 1 for line in late) >= len(late) / 2
        and rest(None) <= rest(",")
    ):
        return "," if _is_two_columns(lines) else None
    return separator


def _is_two_columns(lines: Sequence[str]) -> bool:
    """Whether lines like "12,345" hold two whole numbers, rather than one with a decimal comma."""
    pairs = [line.strip().split(",") for line in lines if "," in line and plain_number(line.strip())]
    if len(pairs) < len(lines) / 2 or any(re.search(r"\d, *[-+]|\d, +\d", line) for line in lines[-200:]):
        return any("," in line and '"' not in line for line in lines[-3:])
    if any(whole == "-0" or re.match(r"0\d|\d+[eE]", part) for whole, part in pairs):
        return False
    if words := [line for line in lines[:200] if kind_of(line.strip()) == "text"]:
        return len(split(words[-1], ",")) == 2
    wholes = [float(whole or 0) for whole, _ in pairs]
    if len(set(wholes)) > len(wholes) / 4 and wholes == sorted(wholes):
        return True
    raise UserError(
        f"{','.join(pairs[0])!r} could be two columns, or one number with a decimal comma. "
        "Add a first line that names each column."
    )


def _kinds(rows: Sequence[list[str]]) -> tuple[int, dict[int, str]]:
    """A row's usual width, and the places that mostly hold numbers or timestamps."""
    rows = [row for row in rows if any(kind_of(cell) in ("number", "stamp") for cell in row)]
    width = Counter(map(len, rows)).most_common(1)[0][0] if rows else 0
    if width > MAX_ROW_VALUES:
        raise UserError(
            f"its rows have over {MAX_ROW_VALUES} values, the limit. Save it with one sample to a line."
        )
    kinds = {}
    for place in range(width):
        found = Counter(kind_of(row[place]) for row in rows if place < len(row))
        kind = max(("number", "stamp"), key=found.__getitem__)
        if found[kind] >= len(rows) / 2:
            kinds[place] = kind
    if "number" not in kinds.values():
        raise UserError(
            "it holds no samples: no column of numbers was found. "
            "A text recording has one sample to a line, with any separator between channels."
        )
    return width, kinds


def _first_row(rows: Iterable[list[str]], count: int, kinds: dict[int, str]) -> int:
    """The row after the last one of words, among those that come before the table is well under way."""
    start = good = 0
    for index, row in enumerate(rows):
        cells = [row[place] if place < len(row) else "" for place in kinds]
        found = list(map(kind_of, cells))
        words = [cell for cell, kind in zip(cells, found, strict=True) if kind == "text"]
        spoilt = "number" in found and (good > 0 or all(map(_SPOILT_NUMBER.search, words)))
        if (words and not spoilt) or (index == start and set(found) == {"missing"} and any(cells)):
            if index > start and good and index >= count - 3:  # a short table's footer
                break
            start = index + 1
        elif found == list(kinds.values()) and (good := good + 1 + len(row) // 64) >= _UNDER_WAY:
            break
    return start


def _is_numbering(row: list[str], next_line: str) -> bool:
    """pandas heads unnamed columns 0, 1, 2..."""
    cells = [cell for cell in row if cell]
    return (len(row) > 8 or "." in next_line) and len(row) > 1 and cells == list(map(str, range(len(cells))))
