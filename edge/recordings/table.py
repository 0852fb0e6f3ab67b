"""Text tables as people and spreadsheets save them: separators, titles, empty rows and decimal commas."""

from __future__ import annotations

import csv
import json
import re
from collections import Counter
from collections.abc import Collection
from pathlib import Path
from typing import TextIO

from firmware_bridge.errors import UserError
from firmware_bridge.lines.cells import SEPARATORS, plain_number, thousands_mark

__all__ = ["open_text", "plain_number", "read_rows"]

MAX_TABLE_BYTES = 16 << 20

_ASIDE = re.compile(r"#|```|(grand )?(totals?|sum|average|mean):?$", re.IGNORECASE)
_UNIT = re.compile(r"[(\[].*[)\]]|1/min|[^\d.]{0,5}")


def open_text(path: str | Path) -> TextIO:
    with Path(path).open("rb") as file:
        encoding = json.detect_encoding(file.read(4))
    return Path(path).open(encoding=encoding, errors="replace")


def read_rows(path: str | Path, expect: Collection[str] = ()) -> list[dict[str, str]]:
    """Read a small table with a header, such as a manifest.

    Keys are in lower case, with underscores for spaces. Every row has every key, cells are stripped, and
    numbers are spelled so that `float` takes them. Name in `expect` the columns that must be there: they
    also tell the header from the titles above it.
    """
    try:
        with open_text(path) as file:
            text = file.read(MAX_TABLE_BYTES + 1)
        if len(text) > MAX_TABLE_BYTES:
            raise UserError(f"it is larger than {MAX_TABLE_BYTES >> 20} MiB, the limit for a table.")
        return _records(text.replace("\0", "").splitlines(keepends=True), set(expect))
    except OSError as error:
        raise UserError(f"{path}: cannot be read: {error.strerror}.") from error
    except (UserError, csv.Error) as error:
        raise UserError(f"{path}: {error}") from error


def _records(lines: list[str], expect: set[str]) -> list[dict[str, str]]:
    separator = max(SEPARATORS, key=lambda mark: _fitness(_rows(lines[:200], mark), expect))
    rows = _rows(lines, separator)
    start = _header_at(rows, expect)
    if start is None:
        wanted = f" with the columns {', '.join(sorted(expect))}" if expect else ""
        raise UserError(f"there is no header row{wanted}. Save it as CSV, with the columns' names on top.")
    keys = _keys(rows[start][1])
    if twice := [key for key, count in Counter(keys).items() if key and count > 1]:
        raise UserError(f"there are two columns called {twice[0]!r}. Rename or remove one.")
    body = [(line, row) for line, row in rows[start + 1 :] if _keys(row) != keys and not _ASIDE.match(row[0])]
    if body and all(map(_UNIT.fullmatch, body[0][1])) and any(c[:1] in ("-", "(", "[") for c in body[0][1]):
        del body[0]  # a row of units
    for line, row in body:
        if any(row[len(keys) :]):
            raise UserError(
                f"line {line} has {len(row)} cells, but the header has {len(keys)}. "
                f"Put quotes round any cell that holds a {separator!r}."
            )
    group = thousands_mark([cell for _, row in body for cell in row], separator)
    return [
        {
            key: plain_number(cell, group) or cell
            for key, cell in zip(keys, row + [""] * len(keys), strict=False)
            if key
        }
        for _, row in body
    ]


def _rows(lines: list[str], separator: str) -> list[tuple[int, list[str]]]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    rows = ((reader.line_num, [cell.strip() for cell in row]) for row in reader)
    return [(line, row) for line, row in rows if any(row)]


def _keys(row: list[str]) -> list[str]:
    return ["_".join(cell.lstrip("#").lower().split()) for cell in row]


def _header_at(rows: list[tuple[int, list[str]]], expect: set[str]) -> int | None:
    filled = [sum(map(bool, row)) for _, row in rows[:200]]
    for index, count in enumerate(filled):
        row = rows[index][1]
        if expect <= set(_keys(row)) if expect else count == max(filled) and row[0][:1] != "#":
            return index
    return None


def _fitness(rows: list[tuple[int, list[str]]], expect: set[str]) -> tuple[int, bool]:
    """The right separator finds a header of several words, and rows as wide as that."""
    start = _header_at(rows, expect)
    if start is None or any(map(plain_number, header := rows[start][1])):
        return -1, False
    return sum(len(row) == len(header) > 1 for _, row in rows[start:]), len(header) > 1
