"""A time or counter column in a port's lines, which must be known from a few and cannot be read ahead."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from firmware_bridge.lines.clock import steps_of
from firmware_bridge.lines.form import Floats
from firmware_bridge.protocols.messages import Lost

_LAG = 32  # lines over which even a millisecond clock advances
_COARSEST_TICK_S = 0.011
_LONGEST_LOSS = 1e7  # lines; a larger jump is a damaged number or a clock that was set


class LineClock:
    def __init__(self, column: int, values: Floats) -> None:
        self.column = column
        steps = np.diff(values)
        self.counts_lines = bool(np.mean(steps == 1) > 0.9)
        if self.counts_lines:
            self._step = self._limit = 1.0
        else:
            # Time stamps jitter, and a coarse clock may skip a tick, as Arduino's millis() does.
            usual = float(np.sort(steps)[-3]) or float(steps.max())
            coarse = np.any(steps == 0)
            self._limit = 1.5 * usual + (float(steps[steps > 0].min()) if coarse else 0.0)
            self._step = float(steps[(steps >= 0) & (steps <= self._limit)].mean())
        self._last: float | None = None

    def losses(self, values: Floats) -> dict[int, Lost]:
        """The losses before each of these lines, by index."""
        steps = steps_of(np.concatenate(([values[0] if self._last is None else self._last], values)))
        found = {}
        for index in np.flatnonzero((steps < 0) | (steps > self._limit)).tolist():
            step = float(steps[index])
            if step < 0:
                found[index] = Lost(None, "the sensor's time or counter column went back, as in a restart")
            elif step > _LONGEST_LOSS * self._step:
                found[index] = Lost(None, "the sensor's time or counter column jumped")
            else:
                missing = max(1, round(step / self._step) - 1)
                found[index] = Lost(
                    missing, f"{missing} lines are missing by the sensor's own count or clock"
                )
        self._last = float(values[-1])
        return found


def find_clocks(columns: Floats, named: Sequence[bool]) -> list[LineClock]:
    """The columns that behave as a clock does, and as no vibration does. `named` ones are called so."""
    falls = np.count_nonzero(np.diff(columns) < 0, axis=1)
    found = []
    for column, values in enumerate(columns):
        steps = np.diff(values)
        rises = steps[steps > 0]
        if falls[column] > 1 or not len(rises):  # one fall may be a wrap
            continue
        # A temperature may step up once or twice as well.
        ticks = len(rises) > 2 or named[column] or (column == 0 and rises.max() < _COARSEST_TICK_S)
        # A slow, clean tone rises as steadily as seconds do, but then its other axes are smooth too.
        beside_vibration = not falls[column] and falls.max() > _LAG // 2
        whole = bool(np.all(values == np.rint(values)))
        steady = (whole or named[column]) and values.min() >= 0 and _is_steady(values)
        if steady or (ticks and beside_vibration):
            found.append(LineClock(column, values))
    return found if len(found) < len(columns) else []


def _is_steady(values: Floats) -> bool:
    steps, strides = np.diff(values), values[_LAG:] - values[:-_LAG]
    stride, tick = np.sort(strides)[len(strides) // 2], steps[steps > 0].min()
    return bool(stride > 0 and np.mean(np.abs(strides - stride) <= 0.05 * stride + 1.01 * tick) > 0.5)
