"""A chart's axes: their ranges, and round places to label."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta

import numpy as np
from numpy.typing import ArrayLike

from edge.dsp.arrays import Doubles

Ticks = tuple[tuple[float, str], ...]

_DAY_S, _MONTH_S = 86_400, 30.44 * 86_400
_CLOCK_STEPS_S = (
    *(unit * n for unit in (1, 60) for n in (1, 2, 5, 10, 15, 30)),
    3600,
    7200,
    10_800,
    21_600,
    43_200,
)
_STEPS_S = (*_CLOCK_STEPS_S, *(_DAY_S * n for n in (1, 2, 4, 7, 14)))
_STEPS_MONTHS = (1, 2, 3, 6, 12, 24, 60, 120, 1200)
_MOST_DATES = 8


@dataclass(frozen=True)
class Scale:
    low: float
    high: float
    ticks: Ticks = ()
    title: str = ""
    logarithmic: bool = False

    def share(self, values: ArrayLike) -> Doubles:
        """From 0 at `low` to 1 at `high`, and never beyond."""
        within = np.clip(np.array(values, np.float64), self.low, self.high)
        if self.logarithmic:
            return np.asarray(np.log(within / self.low) / math.log(self.high / self.low))
        return np.asarray((within - self.low) / (self.high - self.low))


def number_text(value: float) -> str:
    if value and not 1e-4 <= abs(value) < 1e6:
        return f"{value:.2g}".replace("e-0", "e-").replace("e+0", "e")
    return f"{value / 1000:.4g}k" if abs(value) >= 1000 else f"{value + 0.0:.4g}"


def linear(low: float, high: float, most: int, title: str = "", *, least_step: float = 0) -> Scale:
    """With at most `most` steps between its labels."""
    high = high if high > low else low + 1
    rough = max((high - low) / most, least_step)
    decade = 10.0 ** math.floor(math.log10(rough))
    step = next(decade * factor for factor in (1, 2, 5, 10) if decade * factor >= rough)
    places = (step * n for n in range(math.ceil(low / step), math.floor(high / step) + 1))
    return Scale(low, high, tuple((place, number_text(place)) for place in places), title)


def logarithmic(low: float, high: float, title: str = "") -> Scale:
    decades = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    factors = (1, 3) if title and high < 1e4 * low else (1,)
    places = (factor * 10.0**decade for decade in decades for factor in factors)
    return Scale(low, high, tuple((p, number_text(p)) for p in places if low <= p <= high), title, True)


def dated(low: float, high: float) -> Scale:
    """Between two Unix times, in the local time zone."""
    if high <= low:
        low, high = low - 60, low + 60
    first, last = (datetime.fromtimestamp(each).astimezone() for each in (low, high))
    days = " to ".join(dict.fromkeys(f"{each:%Y-%m-%d}" for each in (first, last)))
    moments = _round_moments(first.replace(tzinfo=None), (high - low) / _MOST_DATES)
    ticks = tuple((moment.timestamp(), text) for moment, text in moments if low <= moment.timestamp() <= high)
    return Scale(low, high, ticks, f"{days}, {last:%Z}")


def _round_moments(first: datetime, rough_s: float) -> Iterator[tuple[datetime, str]]:
    """More than enough of them, from before `first`."""
    if step_s := next((each for each in _STEPS_S if each >= rough_s), None):
        midnight = first.replace(hour=0, minute=0, second=0, microsecond=0)
        start = int((first - midnight).total_seconds() // step_s)
        for number in range(start, start + _MOST_DATES + 2):
            moment = midnight + timedelta(seconds=number * step_s)
            clock = "%H:%M:%S" if step_s < 60 else "%H:%M"
            yield moment, moment.strftime(clock if number * step_s % _DAY_S else "%d %b")
        return
    step = next(each for each in _STEPS_MONTHS if each * _MONTH_S >= rough_s or each == _STEPS_MONTHS[-1])
    start = (12 * first.year + first.month - 1) // step
    for number in range(start, start + _MOST_DATES + 2):
        year, month = divmod(number * step, 12)
        moment = datetime(year, month + 1, 1)
        yield moment, moment.strftime("%b" if month else "%Y")
