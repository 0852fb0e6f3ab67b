"""Cuts blocks into windows. The cuts depend on the count of samples alone, never on how they arrived."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from math import sqrt

import numpy as np

from edge.dsp import fft
from edge.dsp.arrays import Floats
from edge.machine.components import Machine
from firmware_bridge.stream import Block

FULL_TURNS, FULL_S = 64, 2.0
LEAST_TURNS, LEAST_BLIND_S = 16, 0.8
SNAPSHOT_TURNS, SNAPSHOT_BLIND_S = 2, 0.08
RESOLVING_TURNS = 7.5  # in fewer, a line runs into its sidebands
_FEWEST_SAMPLES, _FEWEST_IN_SNAPSHOT = 256, 128
# Judging and learning a window take 17 times its memory. One with more values shrinks, to half at most.
_ROOMY_VALUES = 250_000


def window_seconds(machine: Machine) -> tuple[float, float]:
    """The length of a full window, and of the shortest that gets a verdict."""
    if machine.rpm_range:
        slow_hz, fast_hz = (rpm / 60 for rpm in machine.rpm_range)
        middle_hz = sqrt(slow_hz * fast_hz)
        return max(FULL_S, FULL_TURNS / fast_hz, LEAST_TURNS / slow_hz), LEAST_TURNS / middle_hz
    if machine.rpm:
        return max(FULL_S, FULL_TURNS * 60 / machine.rpm), LEAST_TURNS * 60 / machine.rpm
    return FULL_S, LEAST_BLIND_S


def snapshot_seconds(machine: Machine) -> float:
    """The length of the shortest snapshot that gets levels and a state."""
    known = machine.rpm or machine.rpm_range
    return window_seconds(machine)[1] * SNAPSHOT_TURNS / LEAST_TURNS if known else SNAPSHOT_BLIND_S


def _keep_memory(values: int) -> None:
    """Stops glibc from returning each window's arrays to the system, which costs up to a third more time.

    It keeps twice the largest block that was freed. This one is never touched, so it takes no memory.
    """
    np.empty(min(values, 7_000_000), np.float32)


@dataclass(frozen=True)
class Window:
    t: float
    rate_hz: float
    samples: Floats  # (axes, samples)
    tacho: Floats | None
    short: bool = False  # a snapshot that is too short for a verdict by itself

    @property
    def seconds(self) -> float:
        return len(self.samples[0]) / self.rate_hz


class Windower:
    """For one unbroken run of samples in one format."""

    def __init__(self, rate_hz: float, machine: Machine, start_s: float = 0.0, axes: int = 1) -> None:
        self._rate_hz, self._start_s, self._axes = rate_hz, start_s, axes
        self._blocks: list[Block] = []
        self._held = self._given = 0
        self.fit(machine)

    def fit(self, machine: Machine) -> None:
        full_s, least_s = window_seconds(machine)
        roomy_s = _ROOMY_VALUES / self._axes / self._rate_hz
        full_s = min(full_s, max(roomy_s, full_s / 2, FULL_S, 2 * least_s))
        self._full = fft.prev_fast_len(int(full_s * self._rate_hz))
        _keep_memory(12 * self._full * self._axes)
        self._least = max(int(0.99 * least_s * self._rate_hz), _FEWEST_SAMPLES)
        self._least_short = max(int(0.99 * snapshot_seconds(machine) * self._rate_hz), _FEWEST_IN_SNAPSHOT)

    @property
    def seconds(self) -> float:
        return (self._given + self._held) / self._rate_hz

    @property
    def now_s(self) -> float:
        return self._start_s + self.seconds

    def feed(self, block: Block) -> Iterator[Window]:
        self._blocks.append(block)
        self._held += len(block.samples)
        while self._held >= self._full:
            yield self._cut(self._full)

    def finish(self, snapshot: bool = False) -> Iterator[Window]:
        """A short window is less sure than a full one, so after full ones a tail must be nearly as long.

        `snapshot` says that the samples are all that was meant to be taken, and no piece of a broken stream.
        """
        if self._held >= max(self._least, self._full * 3 // 4 if self._given else 0):
            yield self._cut(fft.prev_fast_len(self._held))
        elif snapshot and not self._given and self._held >= self._least_short:
            yield replace(self._cut(fft.prev_fast_len(self._held)), short=True)

    def _cut(self, length: int) -> Window:
        samples = np.empty((self._blocks[0].samples.shape[1], length), np.float32)
        tacho = None if self._blocks[0].tacho is None else np.zeros(length, np.float32)
        filled = used = 0
        while filled < length:
            block = self._blocks[used]
            count = min(len(block.samples), length - filled)
            samples[:, filled : filled + count] = block.samples[:count].T
            if tacho is not None and block.tacho is not None:
                tacho[filled : filled + count] = block.tacho[:count]
            filled += count
            if count < len(block.samples):
                self._blocks[used] = Block(
                    block.samples[count:], None if block.tacho is None else block.tacho[count:]
                )
            else:
                used += 1
        del self._blocks[:used]
        window = Window(self._start_s + self._given / self._rate_hz, self._rate_hz, samples, tacho)
        self._given, self._held = self._given + length, self._held - length
        return window
