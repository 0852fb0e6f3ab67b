"""Timestamps in text, as seconds since midnight.

Only the time of day is read, so it does not matter whether a date has the day or the month first.
"""

from __future__ import annotations

import re

import numpy as np
from numpy.typing import NDArray

_TIME_OF_DAY = re.compile(r"(?<![\d:])(?:(\d{1,6}):)?(\d\d?):(\d\d)(?:[.,:](\d{1,24}))?(?: ?([AaPp])[Mm])?")
_MONTH = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}"
_DAY_AND_MONTH = rf"\d{{1,4}}[-/.]\d\d?[-/.]|\d{{1,4}}\.?[-/. ]{_MONTH}[-/. ]|{_MONTH} \d\d?,? "
DATE = re.compile(rf"([A-Z][a-z]{{2,8}},? )?({_DAY_AND_MONTH})\d{{1,4}}|\d{{1,4}} days?")
STAMP = re.compile(rf"(({DATE.pattern})[ T_,]{{1,2}})?{_TIME_OF_DAY.pattern} ?(Z|UTC|[-+]\d\d:?\d\d)?")


def seconds_of_day(cell: str) -> float:
    match = _TIME_OF_DAY.search(cell)
    if match is None:
        raise ValueError(cell)
    hours, minutes, seconds, fraction, half = match.groups()
    hour = int(hours or 0) if half is None else int(hours or 0) % 12 + 12 * (half in "Pp")
    return hour * 3600 + int(minutes) * 60 + float(f"{seconds}.{fraction or 0}")


def all_seconds_of_day(cells: NDArray[np.bytes_]) -> NDArray[np.float64]:
    """Stamps spelled like the last one, digit for digit, are read at once; any others one by one."""
    letters = np.ascontiguousarray(cells).view(np.uint8).reshape(len(cells), -1)
    model = cells[-1].decode("latin-1")
    match = _TIME_OF_DAY.search(model)
    if match is None:
        raise ValueError(model)
    used = letters[:, : len(model) + 1]
    digits = used - np.uint8(ord("0"))
    pattern = used - digits * (digits < 10)
    seconds = np.zeros(len(cells))
    for group, scale in ((1, 3600), (2, 60), (3, 1), (4, 10.0 ** -len(match[4] or ""))):
        if match[group]:
            start, end = match.span(group)
            value = digits[:, start:end] @ 10.0 ** np.arange(end - start)[::-1]
            seconds += scale * (value % 12 + 12 * (match[5] in "Pp") if group == 1 and match[5] else value)
    spellings = pattern.view(f"S{pattern.shape[1]}")[:, 0]
    for row in np.flatnonzero(spellings != spellings[-1]):
        seconds[row] = seconds_of_day(cells[row].decode("latin-1"))
    return seconds
