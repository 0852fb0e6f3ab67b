"""The overall figures that a vibration meter shows."""

from __future__ import annotations

from bisect import bisect
from dataclasses import dataclass

import numpy as np

from edge.dsp.quality import Quality
from edge.dsp.spectrum import Spectrum
from edge.indicators import velocity
from firmware_bridge.stream import Unit

M_S2_PER_UNIT = {"g": 9.80665, "m/s2": 1.0}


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


def velocity_mm_s(spectrum: Spectrum, unit: Unit, start_hz: float = velocity.USUAL_LOW_HZ) -> float:
    """RMS up to 1000 Hz, on the axis where it is highest."""
    return float(M_S2_PER_UNIT[unit] * max(velocity.band_power(spectrum, start_hz)) ** 0.5)


def zone(velocity_mm_s: float, limits_mm_s: tuple[float, float, float]) -> str:
    return "ABCD"[bisect(limits_mm_s, velocity_mm_s)]
