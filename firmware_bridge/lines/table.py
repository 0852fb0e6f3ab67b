"""Reads the rows of a delimited table."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from firmware_bridge.lines.cells import is_blank, plain_number, split, value_of
from firmware_bridge.lines.decimals import read_decimals
from firmware_bridge.lines.form import BadLine, Column, Floats, Parsed
from firmware_bridge.lines.timestamps import all_seconds_of_day, seconds_of_day

_SLOW_CELLS = 256  # a text with a bad line is divided down to this, and then read cell by cell


@dataclass
class Table:
    columns: Sequence[Column]
    places: Sequence[int]  # of the columns among a row's cells; the others hold words
    separator: str | None
    width: int  # cells in a row
    thousands: str | None  # the mark that is not the decimal one
    grouped: bool  # that mark occurs

    def parse(self, text: str, wanted: Sequence[int]) -> Iterator[Parsed]:
        places = [self.places[index] for index in wanted]
        stamps = {self.places[index] for index in wanted if self.columns[index].is_stamp}
        return self._parse(text, places, stamps, 0)

    def _parse(self, text: str, places: list[int], stamps: set[int], offset: int) -> Iterator[Parsed]:
        if text.isspace() or not text:
            return
        table = None
        with suppress(ValueError):
            table = self._at_once(text, places, stamps)
        if table is not None:
            yield table
            return
        lines = text.split("\n")[:-1]
        fewest = max(1, _SLOW_CELLS // self.width)
        if len(lines) <= fewest:
            yield from self._cell_by_cell(lines, places, stamps, offset)
            return
        step = max(fewest, len(lines) // 16)
        for start in range(0, len(lines), step):
            yield from self._parse(
                "\n".join(lines[start : start + step]) + "\n", places, stamps, offset + start
            )

    def _at_once(self, text: str, places: list[int], stamps: set[int]) -> Floats | None:
        if self.grouped:
            return self._by_numpy(text, places, stamps)
        if self.thousands == "." and "." in text and not any(column.is_stamp for column in self.columns):
            return None
        if self.separator != "," and self.thousands != ",":
            text = text.replace(",", ".")
        first, mark = text[: text.index("\n")], self.separator or " "
        if '"' not in text:
            tight = text.replace(f"{mark} ", mark) if f"{mark} " in first else text
            tight = tight.replace(" \n", "\n") if first.endswith(" ") else tight
            with suppress(ValueError):
                if (
                    table := read_decimals(tight.encode(), mark.encode(), self.width, places, stamps)
                ) is not None:
                    return table
        return self._by_numpy(text, places, stamps)

    def _by_numpy(self, text: str, places: list[int], stamps: set[int]) -> Floats | None:
        # Where spaces separate, nothing but reading every column shows that a row is too long.
        whole = self.separator is None and len(self.places) == self.width
        read = self.places if whole else places
        if whole:
            stamps = {at for at, column in zip(self.places, self.columns, strict=True) if column.is_stamp}
        rows = np.loadtxt(
            text.split("\n"),
            [(str(at), "S64" if at in stamps else float) for at in read] if stamps else float,
            delimiter=self.separator,
            usecols=None if whole else places,
            converters={at: self._number for at in read if at not in stamps} if self.grouped else None,
            comments=None,
            quotechar='"',
            ndmin=1 if stamps else 2,
            encoding=None,
        )
        if self.separator and text.count(self.separator) != len(rows) * (self.width - 1):
            return None
        if stamps:
            return np.column_stack(
                [all_seconds_of_day(rows[str(at)]) if at in stamps else rows[str(at)] for at in places]
            )
        if rows.shape[1] != len(read):
            return None
        return rows[:, places] if whole else rows

    def _number(self, cell: str) -> float:
        return value_of(cell.strip(), self.thousands)

    def _cell_by_cell(
        self, lines: list[str], places: list[int], stamps: set[int], offset: int
    ) -> Iterator[Parsed]:
        rows: list[list[float]] = []
        for number, line in enumerate(lines, offset):
            if is_blank(line):
                continue
            cells = split(line, self.separator)
            try:
                # More or fewer numbers than usual mean that two rows ran together, or one was cut.
                if len(cells) <= self.places[-1] or any(map(plain_number, cells[self.width :])):
                    raise ValueError(line)
                rows.append([(seconds_of_day if at in stamps else self._number)(cells[at]) for at in places])
            except ValueError:
                if rows:
                    yield np.array(rows)
                rows = []
                yield BadLine(number, line)
        if rows:
            yield np.array(rows)
