"""The classic sign of each fault that is not a bearing element's, in g, at a size that leaves no doubt."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from edge.dsp.arrays import Doubles
from edge.machine.components import Belt, GearStage, Vanes

GEAR, BELT, VANES = GearStage(23, 67), Belt(125, 200, 1400), Vanes(7)
OPTIONS = {  # what `run` must be told to name the fault
    "gear": ("--gear", f"{GEAR.driving}:{GEAR.driven}"),
    "belt": ("--belt", f"{BELT.driving},{BELT.driven},{BELT.length}"),
    "vanes": ("--vanes", f"{VANES.count}"),
}
_ROUGH_MM_S = 6.0
_MM_S2_PER_G = 9806.65
_RING_HZ, _RING_S = 2600.0, 0.002
_KNOCKS_G, _HISS_G = 0.08, 0.25  # RMS
_PRESS_HZ = 13.3
_FOREIGN_ORDER = 7.7  # of a bearing that the machine is not known to have


@dataclass(frozen=True)
class Running:
    turns: Doubles  # the shaft's angle at each sample
    seconds: Doubles
    rate_hz: float
    shaft_hz: float
    mains_hz: float
    rng: np.random.Generator

    def tones(self, lines: Iterable[tuple[float, float]]) -> Doubles:
        """Each line is an order of the shaft and its RMS velocity in mm/s."""
        total = np.zeros(len(self.turns))
        for order, mm_s in lines:
            total += self.tone(order * self.turns + order**2, order * self.shaft_hz, mm_s)
        return total

    def tone(self, cycles: Doubles, hz: float, mm_s: float) -> Doubles:
        peak_g = np.sqrt(2) * mm_s * 2 * np.pi * hz / _MM_S2_PER_G
        tone: Doubles = np.sin(2 * np.pi * cycles) * peak_g * (hz < 0.48 * self.rate_hz)
        return tone

    def knocks(self, cycles: Doubles, hz: float) -> Doubles:
        """One in each cycle, ringing down in the housing."""
        since_s = cycles % 1 / hz
        ring = np.exp(-since_s / _RING_S) * self._band_noise(min(_RING_HZ, 0.3 * self.rate_hz), 0.3)
        knocks: Doubles = ring * _KNOCKS_G / np.sqrt(_RING_S * hz / 2)
        return knocks

    def hiss(self) -> Doubles:
        return _HISS_G * self._band_noise(min(2 * _RING_HZ, 0.33 * self.rate_hz), 0.25)

    def _band_noise(self, centre_hz: float, width: float) -> Doubles:
        count = len(self.turns)
        shape = np.exp(-(((np.fft.rfftfreq(count, 1 / self.rate_hz) / centre_hz - 1) / width) ** 2))
        noise = np.fft.irfft(np.fft.rfft(self.rng.standard_normal(count)) * shape, count)
        scaled: Doubles = noise / noise.std()
        return scaled


def _damaged_tooth(run: Running) -> Doubles:
    wheel = GEAR.driving / GEAR.driven
    mesh = run.tones((GEAR.driving + side * wheel, 0.06 if side else 0.15) for side in range(-3, 4))
    return mesh + run.knocks(wheel * run.turns, wheel * run.shaft_hz)


def _harmonics(order: float, shares: dict[float, float]) -> Callable[[Running], Doubles]:
    return lambda run: run.tones((order * k, _ROUGH_MM_S * share) for k, share in shares.items())


MACHINE_FAULTS: dict[str, Callable[[Running], Doubles]] = {
    "bearing": lambda run: run.knocks(_FOREIGN_ORDER * run.turns, _FOREIGN_ORDER * run.shaft_hz),
    "lubrication": Running.hiss,
    "unbalance": _harmonics(1, {1: 1, 2: 0.05}),
    "misalignment": _harmonics(1, {1: 0.35, 2: 1, 3: 0.3}),
    "looseness": _harmonics(1, {0.5: 0.3, 1.5: 0.2} | {k: 0.6 / k**0.6 for k in range(1, 11)}),
    "gear": _damaged_tooth,
    "belt": _harmonics(BELT.order, {1: 0.2, 2: 1, 3: 0.3, 4: 0.4}),
    "vanes": _harmonics(VANES.count, {1: 1, 2: 0.2}),
    "electrical": lambda run: run.tone(2 * run.mains_hz * run.seconds, 2 * run.mains_hz, _ROUGH_MM_S),
    "unexplained": lambda run: run.knocks(_PRESS_HZ * run.seconds, _PRESS_HZ),
}
