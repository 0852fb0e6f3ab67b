"""A column of times or sample numbers: the rate that it shows, and its holes.

Real ones are rounded, tick more slowly than the samples come, jitter, arrive in bursts and wrap round.
None of that is a hole: a hole is a long step whose delay lasts.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from firmware_bridge.channels import is_clock
from firmware_bridge.lines.form import Floats
from firmware_bridge.lines.units import seconds_per, unit_in
from firmware_bridge.stream import Gap

_LOOK_AHEAD = 2048  # rows
_WRAPS = np.array(sorted([*2.0 ** np.array([8, 10, 12, 16, 24, 32]), 1e3, 1e4, 1e6, 60, 3600, 86400]))
_TIME = re.compile(r"time|zeit|tiempo|temps|\b(epoch|elapsed|utc|unix|x value)\b|时间", re.IGNORECASE)
_COUNTER = re.compile(r"\b(n|i|id|no|nr|row|idx|index|seq\w*|count\w*|cnt|samples?|ticks?)\b", re.IGNORECASE)


@dataclass(frozen=True)
class Clock:
    step: float  # per sample, in the column's unit
    longest_step: float  # that may occur without loss
    seconds_per_unit: float | None  # None for a counter, or a time of unknown unit
    hint: str = ""
    error: float = 0.0  # of the step, relative, as far as the times are rounded

    @property
    def rate_hz(self) -> float | None:
        if not self.seconds_per_unit:
            return None
        rate = 1 / self.step / self.seconds_per_unit
        if rate > 1000 and abs(np.round(rate, -2) / rate - 1) < min(self.error, 2e-4):
            return float(np.round(rate, -2))
        # So small a remainder is the rounding of the times.
        return float(np.round(rate) if abs(np.round(rate) / rate - 1) < 2e-5 else f"{rate:.7g}")


def named_as_clock(name: str, unit: str | None = None) -> bool:
    """Whether the name alone rules a column out as a signal. "DE_time" is a signal in the time domain."""
    if is_clock(name) or seconds_per(unit):
        return True
    unit = unit_in(name)
    return seconds_per(unit) is not None and (unit == name or is_time(name)) and len(name) > 1


def runs_like_clock(values: Floats) -> bool:
    """Whether values only rise, but for the odd wrap or restart. Vibration falls as often as it rises."""
    steps = np.diff(values)
    rises, falls = np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)
    return bool(len(steps) >= 2 and rises > 0 and falls <= rises // 50)


def fit_clock(name: str, values: Floats, unit: str | None = None) -> Clock | None:
    """Fit the first values of a column. None if they do not advance enough to tell."""
    steps = steps_of(values)
    ticks = np.flatnonzero(steps > 0)
    if len(ticks) < min(2, len(steps)) or len(ticks) <= np.count_nonzero(steps < 0):
        return None
    longest = _longest_step(steps, steps[ticks])
    if not steps.all():
        # A slow clock is exact only at the moment when it ticks.
        steps = steps[ticks[0] + 1 : ticks[-1] + 1]
    ordinary = np.abs(steps) <= longest
    step = float(steps[ordinary].mean()) if ordinary.any() else 0.0
    if not step > 0:
        return None
    kept = np.delete(steps, _holes(steps, step, longest))
    step = float(kept.mean()) if len(kept) and kept.mean() > 0 else step
    scale = seconds_per(unit) or seconds_per(unit_in(name))
    if scale:
        return Clock(step, longest, scale, error=float(np.ptp(kept) / kept.sum()) if kept.any() else 0.0)
    if is_time(name):
        scale = _evident_unit(float(values[0]), step)
    elif _COUNTER.search(name) or abs(step - 1) < 0.01:
        return Clock(step, longest, None)
    elif step < 0.005:
        scale = 1.0
    column = f"Column {name!r}" if name else "A rising column"
    hint = (
        f"{column} has no unit: it gives {1 / step:.6g} Hz if in s, "
        f"{1e3 / step:.6g} Hz if in ms and {1e6 / step:.6g} Hz if in us."
    )
    return Clock(step, longest, scale, "" if scale else hint)


def split_at_holes(tables: Iterable[Floats | Gap], clock: Clock, rate_hz: float) -> Iterator[Floats | Gap]:
    """Take tables whose last column is the clock, and yield them without it, with a Gap for each hole."""
    held: Floats | None = None
    for table in tables:
        if isinstance(table, Gap):
            if held is not None:
                yield from _cut(held, len(held), clock, rate_hz)
            held = None
            yield table
            continue
        held = table if held is None else np.concatenate([held, table])
        if (ready := len(held) - _LOOK_AHEAD) > 0:
            yield from _cut(held, ready, clock, rate_hz)
            held = held[ready:]
    if held is not None:
        yield from _cut(held, len(held), clock, rate_hz)


def _cut(table: Floats, rows: int, clock: Clock, rate_hz: float) -> Iterator[Floats | Gap]:
    steps = steps_of(table[:, -1])
    start = 0
    for hole in _holes(steps, clock.step, clock.longest_step):
        if hole >= rows:
            break
        yield table[start : hole + 1, :-1]
        start = hole + 1
        before, after = table[hole : hole + 2, -1]
        lost = max(0.0, float(steps[hole]) / clock.step - 1)
        yield Gap(lost / rate_hz, f"the time or counter column jumps from {before:.13g} to {after:.13g}")
    if start < rows:
        yield table[start:rows, :-1]


def is_time(name: str) -> bool:
    return bool(_TIME.search(name)) or (is_clock(name) and not _COUNTER.search(name.replace("_", " ")))


def _evident_unit(first: float, step: float) -> float | None:
    for scale in (1.0, 1e-3, 1e-6, 1e-9):
        if 1e9 < first * scale < 4e9 and step * scale < 0.1 and step * scale > 1e-6:  # Unix time
            return scale
    if 30_000 < first < 80_000 and step < 1e-6:  # a spreadsheet's date
        return 86_400.0
    # In any smaller unit, this step would be a rate above the limit.
    return 1.0 if step < 0.005 else None


def steps_of(values: Floats) -> Floats:
    """The steps between values, where the clock's wrapping round is an ordinary one."""
    steps = np.diff(values)
    steps[~np.isfinite(steps)] = 0
    for back in np.flatnonzero(steps < 0):
        wraps = _WRAPS[(values[back] < _WRAPS) & (steps[back] < -0.9 * _WRAPS)]
        if len(wraps) and values[back] > 0.99 * wraps[0]:
            steps[back] += wraps[0]
    return steps


def _longest_step(steps: Floats, rises: Floats) -> float:
    low, typical, high = np.quantile(steps, [0.1, 0.5, 0.9])
    if low > 0 and high < 1.3 * low:
        # Where the step is the column's last digit, rounding doubles it at even intervals. Loss does not.
        spacing = np.diff(np.flatnonzero(np.abs(steps / typical - 2) < 0.1))
        even = len(spacing) > 2 and np.mean(np.abs(spacing - np.median(spacing)) <= 1) > 0.9
        rounded = even and abs(np.log10(typical) - np.round(np.log10(typical))) < 0.01
        return float(typical) * (2.5 if rounded else 1.5)
    return 1.45 * float(np.quantile(rises, 0.99 if len(rises) > 200 else 0.5, method="lower"))


def _holes(steps: Floats, step: float, longest: float) -> list[int]:
    suspects = np.flatnonzero(np.abs(steps) > longest)
    if not len(suspects):
        return []
    delay = np.concatenate([[0.0], np.cumsum(np.where(steps < -longest, 0, steps - step))])
    holes = []
    for index in suspects.tolist():
        excess = steps[index] - step
        ahead = int(min(max(64, 4 * excess / step), _LOOK_AHEAD - 1))
        if excess < 0 or delay[index + 1 : index + 1 + ahead].min() - delay[index] > excess / 2:
            holes.append(index)
    return holes
