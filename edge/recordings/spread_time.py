"""A time that is spread over columns: the hour, the minute, the second and its fraction."""

from __future__ import annotations

import re
from collections.abc import Sequence

import numpy as np

from firmware_bridge.lines.clock import runs_like_clock
from firmware_bridge.lines.form import Floats
from firmware_bridge.lines.units import seconds_per

_PARTS = ((24, 3600.0), (60, 60.0), (61, 1.0))  # what each stays below, and its seconds
_DATE_PART = re.compile(r"(year|month|day)?", re.IGNORECASE)


def find_spread_time(names: Sequence[str], columns: Sequence[Floats]) -> dict[int, float]:
    """The seconds that a unit of each such column stands for, which are none for those of the date."""
    for first in range(min(4, len(columns) - 4)):
        *whole, fraction = columns[first : first + 4]
        if not all(_is_part(values, below) for values, (below, _) in zip(whole, _PARTS, strict=True)):
            continue
        if not all(_DATE_PART.fullmatch(names[at]) and _is_part(columns[at], 3000) for at in range(first)):
            continue
        seconds = sum(values * scale for values, (_, scale) in zip(whole, _PARTS, strict=True))
        # Without a name, only microseconds can be told: nothing else lies between a thousand and a million.
        stated = seconds_per(re.sub("[-_ ]", "", names[first + 3]))
        scale = stated or (1e-6 if 1000 < fraction.max() <= 1e6 and np.median(np.diff(fraction)) > 1 else 0)
        if scale and fraction.min() >= 0 and runs_like_clock(seconds + scale * fraction):
            return dict(enumerate([0.0] * first + [scale for _, scale in _PARTS] + [scale]))
    return {}


def _is_part(values: Floats, below: int) -> bool:
    if not (0 <= values[0] < below and values[0] % 1 == 0):
        return False
    return bool(np.count_nonzero(np.diff(values)) <= len(values) / 50 and values.max() < below)
