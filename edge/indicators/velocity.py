"""The spectrum in velocity, in which faults of shafts, belts and vanes are judged."""

from __future__ import annotations

from functools import lru_cache

import numpy as np

from edge.dsp.arrays import TINY, Floats
from edge.dsp.spectrum import Spectrum
from edge.machine.components import Machine

TOP_HZ = 1000.0
USUAL_LOW_HZ, SLOW_LOW_HZ = 10.0, 2.0
_MM_PER_M = 1000.0
_LOBE_BINS = 3  # a line's power lies within so many bins of it


def band_start_hz(machine: Machine, shaft_hz: float | None, bin_hz: float) -> float:
    """10 Hz, and 2 Hz where the shaft, or a rotor that it drives by a belt, turns at under 600 rpm."""
    if shaft_hz is None:
        return USUAL_LOW_HZ
    shaft_hz = _lower_hz(machine, shaft_hz)
    if (belt := machine.belt) and belt.driven > belt.driving:
        shaft_hz *= belt.driving / belt.driven
    start_hz = SLOW_LOW_HZ if shaft_hz < USUAL_LOW_HZ else USUAL_LOW_HZ
    # The edge must not cut through the shaft's own line.
    return max(min(start_hz, shaft_hz - _LOBE_BINS * bin_hz), 0.8 * start_hz)


def misses_the_shaft(machine: Machine, shaft_hz: float | None) -> bool:
    """Whether the shaft turns below even the lower band, so that a zone would mean nothing."""
    return shaft_hz is not None and _lower_hz(machine, shaft_hz) < SLOW_LOW_HZ


def band_power(spectrum: Spectrum, start_hz: float) -> list[float]:
    """The mean square velocity of each axis up to 1000 Hz: in (mm/s)^2, if the signal is in m/s2."""
    first = max(round(start_hz / spectrum.bin_hz), 1)
    weights = integrator(spectrum.bin_hz, spectrum.power.shape[1])
    end = round(TOP_HZ / spectrum.bin_hz) + 1
    shares = spectrum.power[:, first:end] @ weights[first:end]
    return [share * spectrum.mean_square for share in shares.tolist()]


def line_power(spectrum: Spectrum, top_hz: float) -> Floats:
    """(axes, bins): the mean square velocity of a line at each bin, in the unit of `band_power`."""
    bins = min(int(top_hz / spectrum.bin_hz) + _LOBE_BINS, spectrum.power.shape[1])
    hann = spectrum.hann_power(bins)
    lines = np.full((len(hann), bins), TINY)
    lines[:, 2:-2] += hann[:, :-2] + hann[:, 1:-1] + hann[:, 2:]
    lines *= integrator(spectrum.bin_hz, spectrum.power.shape[1])[:bins]
    lines *= np.float32(spectrum.mean_square / 1.5)
    return np.maximum(lines, TINY, out=lines)


@lru_cache(maxsize=16)
def integrator(bin_hz: float, bins: int) -> Floats:
    """What turns each bin's power from acceleration into velocity."""
    hz = np.maximum(np.arange(bins), 1) * bin_hz
    return ((_MM_PER_M / (2 * np.pi * hz)) ** 2).astype(np.float32)


def _lower_hz(machine: Machine, shaft_hz: float) -> float:
    """Of the measured and the stated speed, so that the band does not flicker on a machine near a limit."""
    return min(shaft_hz, machine.rpm / 60) if machine.rpm else shaft_hz
