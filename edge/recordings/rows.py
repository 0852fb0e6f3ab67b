"""Turns the rows of a text recording into arrays, a chunk at a time."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TextIO

import numpy as np

from edge.recordings.table import open_text
from firmware_bridge.errors import UserError
from firmware_bridge.lines.buffers import ROW_END
from firmware_bridge.lines.cells import is_blank
from firmware_bridge.lines.form import BadLine, Floats, Parsed, Unfinished
from firmware_bridge.lines.layout import LineLayout
from firmware_bridge.lines.remarks import is_reading
from firmware_bridge.stream import Gap

CHUNK_CHARS = 1 << 18
MAX_LINE_CHARS = 1 << 23
BETWEEN_BUFFERS = Gap(0.0, ROW_END)


def read_chunk(file: TextIO) -> str:
    """Whole lines. Empty only at the end of the file."""
    text = file.read(CHUNK_CHARS)
    rest = file.readline(MAX_LINE_CHARS)
    if len(rest) == MAX_LINE_CHARS and rest.strip("\0"):  # memory cards pad a file with zeros
        raise UserError(
            f"it has a line of over {MAX_LINE_CHARS} characters, the limit. Put one sample on each line."
        )
    return text + rest


def _count_lines(text: str) -> int:
    """Several times as fast as `str.count`."""
    return int(np.count_nonzero(np.frombuffer(text.encode(), np.uint8) == ord("\n")))


class Rows:
    """The chunks that the first reading parses are kept, so that no line is parsed twice."""

    def __init__(self, path: Path, layout: LineLayout) -> None:
        self.share_read = 0.0
        self.unread_end: int | None = None  # the first line of a footer, or a last line that was cut short
        self._path, self._layout = path, layout
        self._kept: list[list[Parsed]] = []

    def read(self, wanted: Sequence[int] | None = None, rate_hz: float = 1) -> Iterator[Floats | Gap]:
        """Arrays, with a Gap wherever rows could not be read. The first reading takes all columns."""
        lost = first_lost = 0
        started = False
        for number, piece in self._pieces(wanted):
            if isinstance(piece, BadLine):
                if not (is_blank(piece.text) or is_reading(piece.text, self._layout.form.columns)):
                    first_lost, lost = first_lost if lost else number + piece.offset, lost + 1
                continue
            if lost:
                where = f"line {first_lost}" + (f" and {lost - 1} more" if lost > 1 else "")
                yield Gap(lost / rate_hz, f"no complete row of numbers in {where}")
            for table in piece if piece.ndim == 3 else [piece]:
                if piece.ndim == 3 and started and not lost:
                    yield BETWEEN_BUFFERS
                started, lost = True, 0
                yield table
        self.unread_end = first_lost if lost else None

    def _pieces(self, wanted: Sequence[int] | None) -> Iterator[tuple[int, Floats | BadLine]]:
        """Each with the number of its chunk's first line."""
        layout, size, unfinished = self._layout, self._path.stat().st_size, ""
        with open_text(self._path) as file:
            for _ in layout.preamble:
                file.readline()
            number = len(layout.preamble) + 1
            for index, chunk in enumerate(iter(lambda: read_chunk(file), "")):
                self.share_read = file.buffer.tell() / size
                text = (
                    unfinished
                    + (chunk.replace("\0", "") if "\0" in chunk else chunk)
                    + "\n" * (chunk[-1] != "\n")
                )
                if wanted is None:
                    self._kept.append(list(layout.parse(text, range(len(layout.columns)))))
                unfinished = ""
                is_kept = index < len(self._kept)
                for piece in self._kept[index] if is_kept else layout.parse(text, wanted or ()):
                    if isinstance(piece, Unfinished):
                        unfinished = piece.text
                    elif is_kept and wanted and isinstance(piece, np.ndarray):
                        yield number, piece[..., wanted]
                    else:
                        yield number, piece
                number += _count_lines(text) - unfinished.count("\n")
        if unfinished:
            yield number, BadLine(0, unfinished)
