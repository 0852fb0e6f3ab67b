"""The lines of one window's velocity spectrum, each beside its healthy height."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from math import log, log10

import numpy as np

from edge.baseline.bands import BAND_WIDTH, Band
from edge.baseline.healthy_spectrum import HealthySpectrum, hz_cells, order_cells
from edge.dsp.analysis import Analysis
from edge.dsp.arrays import TINY, Doubles, Floats
from edge.indicators import velocity
from edge.indicators.levels import M_S2_PER_UNIT
from edge.machine.attribution import MAINS_TOLERANCE
from edge.machine.components import MAINS_HZ, Belt, Shaft, Vanes
from edge.machine.drive_train import BELT_TOLERANCE, meshes
from firmware_bridge.stream import Unit

# A line has grown at 2.5 times its mean healthy amplitude, about the step from zone A to zone C, and
# clear of the highest that was heard.
OVER_MEAN, OVER_HIGHEST = 10**0.8, 10**0.45
LEAST_SHARE = 0.04  # of the velocity's power: a smaller line shakes nothing, however it has grown
SHAFT_HARMONICS, BELT_HARMONICS, PASSING_HARMONICS = 10, 4, 3
SAME_BINS = 2.0  # lines that are closer are one
_SPEED_ERROR = 0.003
_PROMINENT, _FLOOR_BINS = 14.0, 20  # a line's power over the lower quartile of so many bins to either side
_ONE_BIN = 0.35  # of a line's power, the least that its highest bin holds without a window
_PER_DECADE_DB = 60.0  # an unbalance's force grows with the square of the speed, and its velocity the cube
_RESONANCE_DB, _RESONANCE_PER_DECADE_DB = 6.0, 40.0  # at another speed a line may meet a resonance
_OFF_STATED, _ANY_RISE_DB = 0.1, 120.0
_KNOCKING = 1.5  # times the healthy impulsiveness
_Parts = tuple[tuple[Shaft, ...], tuple[Vanes, ...], Belt | None]


@dataclass(frozen=True, eq=False)
class Line:
    """Powers are by axis. Without a baseline, the healthy ones are zero."""

    hz: float
    power: Doubles
    mean: Doubles
    highest: Doubles
    limit: Doubles  # above which it has grown

    @property
    def grown(self) -> bool:
        return bool((self.power > self.limit).any())

    @property
    def excess(self) -> float:
        return float(np.maximum(self.power - self.mean, 0).sum())


class Tones:
    """All but `suspect` is worked out on demand, as few windows need it."""

    def __init__(self, analysis: Analysis, unit: Unit | None, band: Band | None) -> None:
        self.analysis, self.band = analysis, band
        self.bin_hz = analysis.spectrum.bin_hz
        self.mm_s_per_unit = M_S2_PER_UNIT[unit] if unit else None
        self.start_hz = velocity.band_start_hz(analysis.machine, analysis.shaft_hz, self.bin_hz)
        self.overall = velocity.band_power(analysis.spectrum, self.start_hz)
        healthy = band.reference.spectrum if band else None
        self.healthy = healthy if healthy and len(healthy.mean) == len(self.overall) else None
        self.allowance_db = _allowance_db(analysis, band.shaft_hz) if band else 0.0
        # A speed that was found with nothing given may be any strong line's own.
        self.speed_known = analysis.source is not None and not analysis.blind
        self.suspect = self._is_rough() or self._may_have_grown()

    def mm_s(self, power: float) -> float | None:
        return self.mm_s_per_unit and self.mm_s_per_unit * float(power) ** 0.5

    def near(self, hz: float, others_hz: Iterable[float]) -> bool:
        return any(abs(hz - other) < SAME_BINS * self.bin_hz for other in others_hz)

    def on_multiple(self, hz: float, of_hz: float) -> bool:
        return hz > of_hz / 2 and abs(hz - round(hz / of_hz) * of_hz) < self.bin_hz + _SPEED_ERROR * hz

    def line(self, hz: float, tolerance: float = _SPEED_ERROR) -> Line | None:
        """The peak at this frequency, if there is one."""
        summed, reach = self._summed, 1.2 + tolerance * hz / self.bin_hz
        first, last = round(hz / self.bin_hz - reach), round(hz / self.bin_hz + reach)
        if first < 4 or last > len(summed) - 4 or hz < 0.9 * velocity.SLOW_LOW_HZ:
            return None
        at = first + int(summed[first : last + 1].argmax())
        below, top, above = summed[at - 1 : at + 2].tolist()
        if top < max(below, above):
            return None
        around = np.sort(summed[max(at - _FLOOR_BINS, 2) : at + _FLOOR_BINS])
        if top < _PROMINENT * around[len(around) // 4]:
            return None
        return self._at(at)

    def harmonics(self, hz: float, multiples: Iterable[float]) -> dict[float, Line]:
        """Those that stand out, by their multiple. Hum that lies beside one is not taken for it."""
        found = {multiple: self.line(multiple * hz) for multiple in multiples}
        return {k: line for k, line in found.items() if line and not self._is_hum(line.hz, k * hz)}

    def fundamental_hz(self, hz: float, tolerance: float, harmonics: int) -> float:
        """Where a family whose ratio is not exact is strongest, leaving the main shaft's lines aside."""
        if not tolerance:
            return hz
        steps = int(4 * tolerance * harmonics * hz / self.bin_hz) + 3
        rates_hz = hz * np.linspace(1 - tolerance, 1 + tolerance, steps)
        bins = np.outer(np.arange(1, harmonics + 1), rates_hz / self.bin_hz)
        turns = self.analysis.revolutions
        free = (np.abs(bins - turns * np.rint(bins / turns)) >= SAME_BINS) | (bins < turns / 2)
        heights = np.interp(bins, np.arange(len(self._summed)), self._summed)
        amplitudes = np.sqrt(heights) * free
        best = int(amplitudes.sum(0).argmax())
        multiple = 1 + int(amplitudes[:, best].argmax())
        strongest = self.line(multiple * float(rates_hz[best]))
        return strongest.hz / multiple if strongest and amplitudes.any() else float(rates_hz[best])

    @property
    def speed_is_foreign(self) -> bool:
        """Neither the stated speed nor a learned one, so it may be the rate of something else."""
        learned = self.band is not None and self.band.distance(self.analysis.shaft_hz) <= BAND_WIDTH
        return not learned and _is_off_stated(self.analysis)

    @property
    def knocking(self) -> bool:
        """Whether there are impacts that the baseline does not have."""
        return self.band is not None and (
            self.analysis.impulsiveness > _KNOCKING * self.band.reference.impulsiveness
        )

    @cached_property
    def gain_db(self) -> float:
        """How far the whole noise floor has risen, as with load or another gain."""
        if self.band is None:
            return 0.0
        rises_db = np.sort(self.analysis.spectrum.levels_db[0] - self.band.reference.levels_db[0])
        return max(float(rises_db[len(rises_db) // 3]), 0.0)

    @cached_property
    def power(self) -> Floats:
        analysis = self.analysis
        orders = [SHAFT_HARMONICS, *(mesh.order for mesh in meshes(analysis.machine))]
        return velocity.line_power(
            analysis.spectrum, max(1.2 * velocity.TOP_HZ, 4 * max(orders) * analysis.shaft_hz)
        )

    @cached_property
    def _summed(self) -> Floats:
        summed: Floats = self.power.sum(0)
        return summed

    def _at(self, at: int) -> Line:
        # The centre of a line's power under a Hann window is its frequency.
        values = self.analysis.spectrum.values[:, at - 3 : at + 4]
        weights = (np.abs(values[:, 1:-1] - 0.5 * (values[:, :-2] + values[:, 2:])) ** 2).sum(0) + TINY
        hz = (at + float(weights @ np.arange(-2, 3) / weights.sum())) * self.bin_hz
        power = self.power[:, at].astype(float)
        if self.healthy is None:
            return Line(hz, power, 0 * power, 0 * power, 0 * power)
        span_hz = hz + np.array([-0.5, 0.5]) * self.bin_hz
        (low, high), (low_fixed, high_fixed) = (
            order_cells(span_hz / self.analysis.shaft_hz),
            hz_cells(span_hz),
        )
        mean = self.healthy.mean[:, low : high + 1].max(1).astype(float)
        highest = np.maximum(
            self.healthy.highest[:, low : high + 1].max(1),
            self.healthy.fixed[:, max(low_fixed - 1, 0) : high_fixed + 2].max(1),
        ).astype(float)
        limit = np.maximum(OVER_MEAN * mean, OVER_HIGHEST * highest) * 10 ** (self.allowance_db / 10)
        return Line(hz, power, mean, highest, limit)

    def _is_hum(self, hz: float, expected_hz: float) -> bool:
        off_hz = min(abs(hz - 2 * mains_hz) for mains_hz in MAINS_HZ)
        return off_hz < MAINS_TOLERANCE * hz and abs(hz - expected_hz) > off_hz + 0.5 * self.bin_hz

    def _is_rough(self) -> bool:
        return (self.mm_s(max(self.overall)) or 0) >= self.analysis.machine.zone_limits_mm_s[1]

    def _may_have_grown(self) -> bool:
        if self.healthy is None:
            return False
        analysis, spectrum, machine = self.analysis, self.analysis.spectrum, self.analysis.machine
        limits = _screen(
            self.healthy,
            (machine.shafts, machine.vanes, machine.belt),
            round(log(analysis.shaft_hz) / _SPEED_ERROR),
            self.bin_hz,
            spectrum.power.shape[1],
        )
        highest = float((spectrum.power[:, : limits.shape[1]] * limits).max())
        return bool(highest * spectrum.mean_square > 10 ** (self.allowance_db / 10))


def total(lines: Sequence[Line]) -> Line:
    """A family as one line, at the frequency of its first."""
    powers = np.sum([(line.power, line.mean, line.highest, line.limit) for line in lines], axis=0)
    return Line(lines[0].hz, *powers)


def _is_off_stated(analysis: Analysis) -> bool:
    rpm = analysis.machine.rpm
    return rpm is not None and abs(log(60 * analysis.shaft_hz / rpm)) > _OFF_STATED


def _allowance_db(analysis: Analysis, learned_hz: float) -> float:
    """How much of a rise the difference in speed explains."""
    decades = log10(analysis.shaft_hz / learned_hz)
    allowance_db = _PER_DECADE_DB * max(decades, 0)
    if abs(log(analysis.shaft_hz / learned_hz)) <= BAND_WIDTH:
        return allowance_db
    if _is_off_stated(analysis):
        return _ANY_RISE_DB  # the line may be a neighbour's
    return allowance_db + _RESONANCE_DB + _RESONANCE_PER_DECADE_DB * abs(decades)


@lru_cache(maxsize=32)
def _screen(healthy: HealthySpectrum, parts: _Parts, speed_step: int, bin_hz: float, bins: int) -> Floats:
    """For each bin, 1 over the least power at which a line could have grown; 0 where none is looked for."""
    shafts, vanes, belt = parts
    shaft_hz = float(np.exp(speed_step * _SPEED_ERROR))
    families = [(shaft_hz / 2, 0.0, 2 * SHAFT_HARMONICS), *((2 * hz, 0.0, 1) for hz in MAINS_HZ)]
    families += [(shaft_hz * each.ratio, each.tolerance, SHAFT_HARMONICS) for each in shafts]
    families += [(shaft_hz * v.ratio * v.count, v.tolerance, PASSING_HARMONICS) for v in vanes]
    if belt:
        families.append((shaft_hz * belt.order, BELT_TOLERANCE, BELT_HARMONICS))
    hz = np.arange(min(bins, int(1.1 * max(rate * count for rate, _, count in families) / bin_hz))) * bin_hz
    wanted = np.zeros(len(hz), bool)
    for rate_hz, tolerance, count in families:
        nearest_hz = np.rint(hz / rate_hz).clip(1, count) * rate_hz
        wanted |= np.abs(hz - nearest_hz) <= SAME_BINS * bin_hz + (tolerance + 2 * _SPEED_ERROR) * hz
    cells = order_cells(hz / shaft_hz)
    least = np.maximum(OVER_MEAN * healthy.mean[:, cells], OVER_HIGHEST * healthy.highest[:, cells])
    least = np.maximum(least, LEAST_SHARE / 2 * healthy.overall[:, None])
    to_velocity = velocity.integrator(bin_hz, bins)[: len(hz)]
    screen: Floats = (
        to_velocity * (wanted & (hz >= 0.9 * velocity.SLOW_LOW_HZ)) / (_ONE_BIN * least)
    ).astype(np.float32)
    return screen
