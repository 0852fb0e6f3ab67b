"""Refuses rows that take turns among channels, where a column of values is no one signal."""

from __future__ import annotations

import re
from collections.abc import Sequence

from firmware_bridge.errors import UserError
from firmware_bridge.lines.buffers import FEWEST_VALUES
from firmware_bridge.lines.cells import kind_of
from firmware_bridge.lines.clock import named_as_clock

_ROWS = 256
_MOST_TURNS = 16
_CHANNEL_TITLE = re.compile(
    r"\W*(ch|chan|channel|kanal|axis|achse|sensor|variable)[ _]?(id|no)?\W*", re.IGNORECASE
)


def refuse_long_format(rows: Sequence[Sequence[str]], names: dict[int, str]) -> None:
    columns = list(zip(*(row[:FEWEST_VALUES] for row in rows[:_ROWS]), strict=True))
    for place, cells in enumerate(columns if len(columns) > 1 else ()):
        turns, name = list(dict.fromkeys(cells)), names.get(place, "")
        if not 1 < len(turns) <= min(_MOST_TURNS, len(cells) / 4) or named_as_clock(name):
            continue
        if _share_equal(cells, len(turns)) < 0.9 or _share_equal(cells, 1) > 0.1:
            continue
        shared_times = abs(_share_equal(columns[place == 0], 1) - (1 - 1 / len(turns))) < 0.02
        if shared_times or _CHANNEL_TITLE.fullmatch(name) or kind_of(turns[0]) == "text":
            raise UserError(
                f"its rows take turns among {len(turns)} channels (column {name or place + 1!r}), as in a "
                "long-format table. Save it with one column for each channel, or keep one channel's rows."
            )


def _share_equal(cells: Sequence[str], lag: int) -> float:
    return sum(map(str.__eq__, cells, cells[lag:])) / (len(cells) - lag)
