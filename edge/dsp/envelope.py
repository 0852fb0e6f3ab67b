"""Envelope spectra of several bands, each bin as a multiple of the noise floor around it.

Each row is one view of the window:

- `PLAIN`: five bands and their sum, as recorded. Impacts that repeat exactly make tones, which stay.
- `WHITE`: the same after whitening, where gears, drives and the shaft no longer drown the impacts.
- `DIRECT`: the spectrum itself, which is most of what a slow sensor has.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property, lru_cache
from math import log10

import numpy as np

from edge.dsp import fft
from edge.dsp.arrays import TINY, Complexes, Floats, Indexes, averager
from edge.dsp.harmonics import Family, find_families
from edge.dsp.spectrum import Spectrum, block_floor

BAND_CENTRES = np.array([0.05, 0.19, 0.38, 0.6, 0.83])  # as shares of the analysed bandwidth
PLAIN, WHITE = slice(0, 6), slice(6, 12)
PLAIN_SUM, WHITE_SUM, DIRECT = 5, 11, 12
VIEWS = 13
_CHANNEL_ORDERS = 36  # a channel narrower than this many shaft orders would smear the impacts
_CHEAP_BINS = 1700
_FAR_ORDERS = 26  # a longer reach was asked for a reason: many balls, or an unknown speed
_PARTS = 16
_STEADY_DB = 3.5  # the mean square of an envelope of noise, over the square of its lower quartile
_PLAIN_SHARE = np.float32(0.1)


@dataclass(frozen=True)
class Envelopes:
    lines: Floats  # (views, bins): power over the local floor
    bin_hz: float
    floor: Floats  # (views - 1, blocks): the floor, as the square of a depth of modulation
    block_hz: float
    band_power: Floats  # (views,): in the signal's unit, squared, up to a constant factor
    peakiness: Floats  # (views - 1,): mean square over squared mean of each envelope; 1.27 or less for noise
    waveforms: Floats  # (plain and white, bands and then their sum, samples)

    @classmethod
    def of(cls, spectrum: Spectrum, shaft_hz: float, reach_hz: float) -> Envelopes:
        """`shaft_hz` need only be rough. The spectra end at `reach_hz`."""
        available = spectrum.values.shape[1]
        top_orders = available * spectrum.bin_hz / shaft_hz
        channels = next((c for c in (15, 7) if 2 * top_orders / (c + 1) >= _CHANNEL_ORDERS), 3)
        bins = int(reach_hz / spectrum.bin_hz) + 2
        if reach_hz < _FAR_ORDERS * shaft_hz:
            # Beyond half a channel's width little is left, which a window of many turns can do without.
            bins = min(bins, max(available // (channels + 1) - 1, _CHEAP_BINS))
        weights, views = _grouping(channels)
        envelopes = weights @ _squared_envelopes(spectrum, channels, bins)
        envelopes = envelopes.reshape(-1, length := envelopes.shape[2])
        mean_square = envelopes @ averager(length) + TINY
        values = fft.rfft(np.sqrt(envelopes, out=envelopes))
        squared_mean = np.square(values[:, 0].real) + TINY

        width = max(24, round(0.75 * shaft_hz / spectrum.bin_hz))
        lines, floor = _over_floor(values[:, : bins + 1], _direct_power(spectrum, bins), width)
        depths: Floats = np.multiply(floor[:-1], (4 / squared_mean)[:, None], dtype=np.float32)
        plain = mean_square[views[PLAIN]] * np.float32(spectrum.mean_square)
        return cls(
            lines if len(lines) == VIEWS else lines[views],
            spectrum.bin_hz,
            depths[views[:DIRECT]],
            width * spectrum.bin_hz,
            np.concatenate([plain, plain, plain[:1]]),
            (mean_square / squared_mean)[views[:DIRECT]],
            envelopes.reshape(2, -1, length),
        )

    @cached_property
    def impulsiveness(self) -> float:
        """The variance of the peakiest whitened envelope: under 0.27 for noise, whatever tones there are."""
        return float(self.peakiness[WHITE].max()) - 1

    @cached_property
    def white(self) -> Floats:
        white: Floats = self.lines[WHITE].max(0)
        return white

    @cached_property
    def impacts(self) -> Floats:
        """One row for all bands. Tones that beat make lines too, so the plain views count for less."""
        impacts: Floats = np.maximum(self.white, self.lines[PLAIN].max(0) * _PLAIN_SHARE)
        return impacts

    @cached_property
    def families(self) -> tuple[Family, ...]:
        return find_families(self.impacts, self.bin_hz)

    def bursts_db(self, place: float) -> float:
        """What bursts and knocks add to the noise between them, at a share of the bandwidth."""
        band = self.waveforms[1, int(place * (self.waveforms.shape[1] - 1))]
        quartile = float(np.partition(band, len(band) // 4)[len(band) // 4])
        return max(10 * log10(float(band @ band) / len(band) / (quartile**2 + 1e-30)) - _STEADY_DB, 0.0)

    def passing_db(self, place: float) -> float:
        """What the loudest quarter of the window adds to the noise at `place`, a share of the bandwidth."""
        band = self.waveforms[1, int(place * (self.waveforms.shape[1] - 1))]
        parts = band[: len(band) // _PARTS * _PARTS].reshape(_PARTS, -1)
        powers = sorted((parts * parts).sum(1).tolist())
        return 10 * log10(0.75 * sum(powers) / sum(powers[: _PARTS * 3 // 4]))


def _squared_envelopes(spectrum: Spectrum, channels: int, bins: int) -> Floats:
    """(plain and white, channels, time), summed over the axes. The channels overlap by half."""
    axes, available = spectrum.values.shape
    hop = available // (channels + 1)
    length = fft.next_fast_len(max(2 * hop, 2 * bins + 2))
    rise, fall = _channel_shape(hop, length)
    total = np.empty((2, channels, length), np.float32)
    # The FFT takes four rows at once for about the cost of one, so an empty row is added.
    shifted = np.empty((channels + 1, length), np.complex64)
    pairs = shifted.view(np.float32)
    for kind, values in enumerate((spectrum.values, spectrum.whitened())):
        for axis in range(axes):
            halves = values[axis, : (channels + 1) * hop].view(np.float32).reshape(channels + 1, -1)
            np.multiply(halves[:-1], rise, out=pairs[:-1, : 2 * hop])
            np.multiply(halves[1:], fall, out=pairs[:-1, 2 * hop : 4 * hop])
            shifted[-1] = shifted[:, 2 * hop :] = 0
            magnitude = np.abs(fft.ifft(shifted)[:-1], out=None if axis else total[kind])
            magnitude *= magnitude
            if axis:
                total[kind] += magnitude
    return total


def _over_floor(values: Complexes, direct: Floats, width: int) -> tuple[Floats, Floats]:
    """The envelopes' spectra and below them the direct one, over their floors; and those floors."""
    values[:, 0] = values[:, 1]
    power = np.empty((len(values) + 1, len(direct)), np.float32)
    on_bins = np.abs(values[:, :-1], out=power[:-1])
    on_bins *= on_bins
    power[-1] = direct
    power += TINY
    floor = block_floor(np.log(power), width)
    # A line between two bins must be as high as one on a bin. The difference of neighbours is the
    # spectrum half a bin further on.
    between = np.abs(values[:, 1:] - values[:, :-1])
    between *= between
    between *= np.float32(0.5)
    np.maximum(on_bins, between, out=on_bins)
    np.maximum(on_bins.ravel()[1:], between.ravel()[:-1], out=on_bins.ravel()[1:])
    power *= np.repeat(1 / floor, width, axis=1)[:, : len(direct)]
    return power, floor


def _direct_power(spectrum: Spectrum, bins: int) -> Floats:
    """The spectrum under a Hann window, as its tones are strong enough to leak far."""
    count = min(bins + 1, spectrum.values.shape[1])
    hann = spectrum.hann_power(count).sum(0)
    power = np.empty(bins, np.float32)
    power[1 : count - 1] = hann
    power[0], power[count - 1 :] = hann[0], np.exp(np.log(hann[-24:] + TINY) @ averager(len(hann[-24:])))
    return power


@lru_cache(maxsize=16)
def _channel_shape(hop: int, gain: int) -> tuple[Floats, Floats]:
    """Its two halves, with each value twice: for the real part and for the imaginary one."""
    shape = (gain * np.sin(np.pi * (np.arange(2 * hop) + 0.5) / (2 * hop))).astype(np.float32).repeat(2)
    return shape[: 2 * hop], shape[2 * hop :]


@lru_cache(maxsize=4)
def _grouping(channels: int) -> tuple[Floats, Indexes]:
    """Weights that add channels up to bands and to the whole, and the row that each view then has."""
    if channels < len(BAND_CENTRES):  # bands share a channel, which is worked on once
        bands, rows = np.eye(channels), np.array([0, 0, 1, 2, 2, 3])
    else:
        centres = np.arange(1, channels + 1) / (channels + 1)
        reach = np.maximum(0.7 * np.gradient(BAND_CENTRES), 0.8 / (channels + 1))
        bands, rows = (
            np.maximum(0, 1 - np.abs(centres - BAND_CENTRES[:, None]) / reach[:, None]),
            np.arange(6),
        )
    weights = np.vstack([bands / bands.max(1, keepdims=True), np.ones(channels)]).astype(np.float32)
    return weights, np.concatenate([rows, rows + len(weights), [2 * len(weights)]])


def evidence_of(lines: Floats) -> Floats:
    """A scale on which lines can be added: noise reads about 0.5, and no single line outvotes a family."""
    scaled = lines * np.float32(0.5)
    scaled += 1
    np.log(scaled, out=scaled)
    return scaled
