"""What every form of lines offers, be it a table, labelled lines or JSON lines."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

MAX_ROW_VALUES = 1 << 16


@dataclass(frozen=True)
class Column:
    name: str  # empty where nothing names it
    unit: str | None = None
    is_stamp: bool = False


@dataclass(frozen=True)
class BadLine:
    offset: int  # lines before it in the text
    text: str


@dataclass(frozen=True)
class Unfinished:
    """The last lines of the text, which may begin a row of several lines. They belong before the next."""

    text: str


Parsed = Floats | BadLine | Unfinished


class Form(Protocol):
    columns: Sequence[Column]

    def parse(self, text: str, wanted: Sequence[int]) -> Iterator[Parsed]:
        """Read whole lines, each with its line feed, into arrays of the wanted columns."""
