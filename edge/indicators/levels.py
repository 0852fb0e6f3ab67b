"""The overall figures that a vibration meter shows."""

from __future__ import annotations

from bisect import bisect
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from edge.dsp.arrays import Floats
from edge.dsp.quality import Quality
from edge.dsp.spectrum import Spectrum
from firmware_bridge.stream import Unit

M_S2_PER_UNIT = {"g": 9.80665, "m/s2": 1.0}
_VELOCITY_BAND_HZ = (10.0, 1000.0)


@dataclass(frozen=True)
class Levels:
    """Each is the highest over the axes."""

    rms: float
    peak: float
    crest_factor: float
    kurtosis: float

    @classmethod
    def of(cls, quality: Quality) -> Levels:
        figures = []
        for axis, peak in zip(quality.centred, quality.peaks, strict=True):
            squares = np.square(axis * np.float32(1 / peak))
            power = float(squares.sum()) / len(axis)
            figures.append(
                (peak * power**0.5, peak, power**-0.5, float(squares @ squares) / len(axis) / power**2)
            )
        return cls(*map(max, zip(*figures, strict=True)))


def velocity_mm_s(spectrum: Spectrum, unit: Unit) -> float:
    """RMS from 10 to 1000 Hz, on the axis where it is highest."""
    first, weights = _integrator(spectrum.bin_hz, spectrum.power.shape[1])
    share = float((spectrum.power[:, first : first + len(weights)] @ weights).max())
    return float(1000 * M_S2_PER_UNIT[unit] * (share * spectrum.mean_square) ** 0.5)


def zone(velocity_mm_s: float, limits_mm_s: tuple[float, float, float]) -> str:
    return "ABCD"[bisect(limits_mm_s, velocity_mm_s)]


@lru_cache(maxsize=16)
def _integrator(bin_hz: float, bins: int) -> tuple[int, Floats]:
    first, last = (round(hz / bin_hz) for hz in _VELOCITY_BAND_HZ)
    hz = np.arange(max(first, 1), min(last + 1, bins)) * bin_hz
    return max(first, 1), ((2 * np.pi * hz) ** -2.0).astype(np.float32)
