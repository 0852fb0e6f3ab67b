"""Finds the columns' names and units among the lines above the samples."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence

from firmware_bridge.errors import UserError
from firmware_bridge.lines.cells import kind_of, split
from firmware_bridge.lines.units import is_unit

_ROW_TITLE = re.compile(r"\W*(headers?|legend|columns|channels|names?|units?)\W*", re.IGNORECASE)
_SETTING = re.compile(r"[:=]\s*\S*\d")


def find_heading(
    preamble: Sequence[str], separator: str | None, width: int, places: Collection[int], whole_numbers: bool
) -> tuple[dict[int, str], dict[int, str]]:
    """The names at `places`, and the units where those have a row of their own."""
    last = split(preamble[-1], separator) if preamble else []
    if separator == "," and whole_numbers and 2 * len(last) == width > 2 and all(last):
        raise UserError(
            f"its header has {len(last)} columns and its rows have {width}: commas seem to be both "
            "separator and decimal mark. Save it with semicolons or decimal points."
        )
    rows = []
    for line in preamble[-20:]:
        row = _cells(line.lstrip("#%/ "), separator, width, places)
        cells = {place: row[place] for place in places if place < len(row) and row[place].strip("-")}
        words = all(kind_of(cell) == "text" and not _SETTING.search(cell) for cell in cells.values())
        # A title fills the first cell alone; a heading may leave that one empty.
        needed = max(len(places) - 1, min(len(places), 2)) - (not row or not row[0].strip("-"))
        if words and len(cells) >= max(1, needed):
            rows.append(cells)
    if len(rows) > 1:
        units = {place: cell.strip("()[] ") for place, cell in rows[-1].items()}
        if any(map(is_unit, units.values())):
            return rows[-2], units
    distinct = [row for row in rows if len(set(row.values())) == len(row)]
    return (distinct or rows or [{}])[-1], {}


def _cells(line: str, separator: str | None, width: int, places: Collection[int]) -> list[str]:
    if separator is None:
        # Keep "Accel X" and "Time (s)" whole.
        wide = re.split(r"\s{2,}|\t", line.strip().replace('"', ""))
        joined = [cell.replace("\0", " ") for cell in re.sub(r" (?=[(\[])", "\0", line).split()]
        return next((row for row in (wide, split(line, None), joined) if len(row) == width), [])
    row = split(line, separator)
    if sum(map(bool, row)) > len(places) and 0 in places and _ROW_TITLE.fullmatch(row[0]):
        return row[1:]  # as in "Legend, x, y, z"
    if len(row) == width - 1 and len(places) == width:
        return ["", *row]  # R leaves its row numbers unnamed
    return row
