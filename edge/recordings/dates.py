"""Reads the dates in files' names that do not start with the year, and so do not sort by themselves."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import date
from typing import Literal

DateOrder = Literal["dmy", "mdy", "ymd"]

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = rf"(?:{'|'.join(_MONTHS)})[a-z]{{0,6}}"
_YEAR = r"(?:19|20)\d\d"
_FORMS = (
    rf"{_YEAR}[-._]?[01]\d[-._]?[0-3]\d.*",  # sorts by itself, and what follows is a time
    rf"(\d\d?)[-._ ](\d\d?)[-._ ]({_YEAR})",
    rf"(\d\d)(\d\d)({_YEAR})",
    r"(\d\d)[-.](\d\d)[-.](?!00)(\d\d)",
    rf"(\d\d?)[-._ ]?({_MONTH})[-._ ]?({_YEAR}|\d\d)",
    rf"({_MONTH})[-._ ](\d\d?),?[-._ ]({_YEAR})",
)
_DATE = re.compile(rf"(?<!\d)(?:{'|'.join(_FORMS)})(?!\d)", re.IGNORECASE)
# Where the year, the month and the day stand.
_ORDERS: dict[DateOrder, tuple[int, int, int]] = {"dmy": (2, 1, 0), "mdy": (2, 0, 1), "ymd": (0, 1, 2)}
_TIME = re.compile(r"([01]\d|2[0-3])([-.][0-5]\d){2}")
_MUCH_SHORTER = 5


def readings(paths: Sequence[str]) -> list[list[str]]:
    """The paths with their dates as year-month-day, once for each way in which all can be read.

    Read the wrong way round, the days of a few weeks scatter over a year, so such a reading is left out.
    """
    found = [_last_date(path) for path in paths]
    spans = []
    for order in _ORDERS.values():
        with suppress(ValueError):
            days = [match and _day(match, order) for match in found]
            known = [day for day in days if day]
            spelled = [
                _spelled(path, match, day) for path, match, day in zip(paths, found, days, strict=True)
            ]
            spans.append(((max(known) - min(known)).days, spelled))
    shortest = min((span for span, _ in spans), default=0)
    return [spelled for span, spelled in spans if span <= _MUCH_SHORTER * shortest] or [list(paths)]


def spelled_out(paths: Sequence[str], order: DateOrder | None) -> Iterator[set[str]]:
    """Each path with its date as year-month-day, in every order that is left open by all the names together.

    Nothing is inferred from the dates' spacing, as a route may well be walked on the first of each month.
    """
    fits = dict.fromkeys([order] if order else _ORDERS, 0)
    for path in paths:
        for each in _spellings(path, fits):
            fits[each] += 1
    likeliest = [each for each, count in fits.items() if count == max(fits.values())]
    for path in paths:
        yield set((_spellings(path, likeliest) or _spellings(path, fits)).values())


def _spellings(path: str, orders: Iterable[DateOrder]) -> dict[DateOrder, str]:
    match, found = _last_date(path), {}
    for order in orders:
        with suppress(ValueError):
            found[order] = _spelled(path, match, match and _day(match, _ORDERS[order]))
    return found


def _spelled(path: str, match: re.Match[str] | None, day: date | None) -> str:
    return f"{path[: match.start()]}{day}{path[match.end() :]}" if match else path


def _last_date(path: str) -> re.Match[str] | None:
    """The first date of the deepest level that has one, unless that starts with its year."""
    end = len(path)
    while end > 0:
        start = path.rfind("/", 0, end) + 1
        match = _DATE.search(path, start, end)
        # In a day's folder, 08-05-30 is a time.
        above = path.rfind("/", 0, max(start - 1, 0)) + 1
        if match and not (_TIME.fullmatch(match[0]) and _DATE.search(path, above, start)):
            return match if match.lastindex else None
        end = start - 1
    return None


def _day(match: re.Match[str], order: tuple[int, int, int]) -> date:
    parts = list(filter(None, match.groups()))
    year, month, day = (parts[place] for place in order)
    number = int(month) if month.isdigit() else _MONTHS.index(month[:3].lower()) + 1
    return date(int(year) + 2000 * (len(year) < 4), number, int(day))
