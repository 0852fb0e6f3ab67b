"""Excel and OpenDocument workbooks. Calamine reads the cells, and they are then a table like any other."""

from __future__ import annotations

import csv
import io
import re
import zipfile
from collections.abc import Iterator
from datetime import date, datetime, time
from itertools import islice
from pathlib import Path
from typing import Any

from python_calamine import CalamineWorkbook, PasswordError

from edge.recordings.contents import MAX_LOADED_TEXT_BYTES, Contents, check_size
from edge.recordings.scratch import through_file
from edge.recordings.text import read_text
from firmware_bridge.errors import UserError

MAX_CELLS = 5_000_000  # in the rectangle that a sheet uses, which Calamine holds in memory

_DIMENSION = re.compile(rb'<(?:\w+:)?dimension ref="(?:[A-Z]+\d+:)?([A-Z]{1,3})(\d+)"')


def read_spreadsheet(path: Path) -> Contents:
    _check_limits(path)
    try:
        with path.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
    except PasswordError as error:
        raise UserError("it is encrypted. Save it without its password.") from error
    sheet = max(map(book.get_sheet_by_name, book.sheet_names), key=lambda each: each.height)
    if not sheet.height:
        raise UserError("its sheets are empty.")
    count = len(book.sheet_names)
    remark = f"reading {sheet.name!r}, the longest of its {count} sheets" if count > 1 else ""
    return through_file(_as_text(sheet.iter_rows()), read_text, remark)


def _check_limits(path: Path) -> None:
    check_size(path.stat().st_size, MAX_LOADED_TEXT_BYTES)
    if not zipfile.is_zipfile(path):
        return
    with zipfile.ZipFile(path) as archive:
        check_size(sum(member.file_size for member in archive.infolist()), MAX_LOADED_TEXT_BYTES)
        for name in (name for name in archive.namelist() if name.startswith("xl/worksheets/")):
            with archive.open(name) as member:
                corner = _DIMENSION.search(member.read(4096))
            width = sum((letter - 64) * 26**at for at, letter in enumerate(corner[1][::-1])) if corner else 0
            if corner and width * int(corner[2]) > MAX_CELLS:
                raise UserError(
                    f"a sheet reaches to cell {(corner[1] + corner[2]).decode()}, and the limit is "
                    f"{MAX_CELLS} cells. Save the sheet as CSV."
                )


def _as_text(rows: Iterator[list[Any]]) -> Iterator[bytes]:
    while part := list(islice(rows, 4096)):
        text = io.StringIO()
        csv.writer(text, delimiter="\t", lineterminator="\n").writerows(map(_spelled, part))
        yield text.getvalue().encode()


def _spelled(row: list[Any]) -> list[Any]:
    return [cell if type(cell) is float else _text(cell) for cell in row]


def _text(cell: object) -> str:
    """A cell stays on its line, and all times are spelled alike. Calamine gives midnight as a date."""
    if type(cell) is date:
        cell = datetime.combine(cell, time())
    if isinstance(cell, datetime | time):
        return cell.isoformat(timespec="microseconds")
    return " ".join(str(cell).split())
