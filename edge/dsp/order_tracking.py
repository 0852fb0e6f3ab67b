"""Follows a speed that changes within a window, and resamples the window at equal steps of shaft angle.

A profile is the logarithm of the speed, less its mean, at equal steps of time from end to end of the window.
"""

from __future__ import annotations

from functools import cache, lru_cache

import numpy as np

from edge.dsp import fft
from edge.dsp.arrays import TINY, Doubles, Floats, Indexes
from edge.dsp.envelope import DIRECT, PLAIN_SUM, WHITE_SUM, Envelopes, evidence_of
from edge.dsp.spectrum import Spectrum, local_floor

STEADY = 0.004  # a profile that spans less than this smears no line that matters
_PARTS = 4
_POINTS = 2048
_STEP = 0.0015
_LAGS = np.arange(-48, 49)  # up to 7 % from one quarter of the window to the next
_SIGNIFICANT = 5.0
_TIMES = np.linspace(0, 1, 65)


def smeared(envelopes: Envelopes, shaft_hz: float) -> bool:
    """Whether the lines are several bins wide."""
    start = int(3 * shaft_hz / envelopes.bin_hz)
    rows = evidence_of(envelopes.lines[[PLAIN_SUM, WHITE_SUM, DIRECT], start:]).ravel()
    rows = np.maximum(rows - 1.2, 0)
    return bool(rows[4:] @ rows[:-4] > 0.25 * (rows @ rows))


def track(spectrum: Spectrum, envelopes: Envelopes) -> Doubles | None:
    """The profile, from how far all lines move between quarters of the window. None if they stay."""
    sums = envelopes.waveforms[:, -1]
    length = sums.shape[1]
    bins = envelopes.lines.shape[1]
    strongest = int(spectrum.power[:, :bins].sum(1).argmax())
    signals = np.vstack(
        [
            sums - sums.mean(1, keepdims=True),
            fft.irfft(spectrum.values[strongest, :bins], length),
        ]
    )
    shifts = _shifts(signals, bins)
    if shifts is None or np.ptp(profile := _through(shifts)) < STEADY:
        return None
    for _ in range(2):  # lines that are sharper place the rest of the shift better
        rest = _shifts(_at(signals, _times_of_angles(profile, length)), bins)
        if rest is not None:
            profile = profile + _through(rest)
    return profile if np.ptp(profile) >= STEADY else None


def read_tachometer(pulses: Floats, per_turn: int, rate_hz: float) -> tuple[float, Doubles] | None:
    """The mean speed in Hz and the profile. None unless the pulses come regularly."""
    low, high = float(pulses.min()), float(pulses.max())
    if not high > low:
        return None
    # Two thresholds, so that noise on an edge counts once.
    level = np.sign(np.trunc((pulses - (low + high) / 2) / (0.15 * (high - low))))
    sure = np.flatnonzero(level)
    turns = sure[1:][np.diff(level[sure]) > 0][::per_turn]
    periods = np.diff(turns)
    if len(periods) < 4 or np.abs(np.diff(np.log(periods))).max() > 0.3:
        return None
    angle = np.polynomial.Polynomial.fit(turns / len(pulses), np.arange(len(turns)), min(5, len(turns) // 3))
    speed = angle.deriv()(_TIMES)
    if speed.min() <= 0:
        return None
    return float(angle(1.0) - angle(0.0)) * rate_hz / len(pulses), np.log(speed / speed.mean())


def straighten(centred: Floats, profile: Doubles) -> Floats:
    """The window as it would be at its mean speed."""
    length = centred.shape[1]
    times = _times_of_angles(profile, length)
    # Straight lines between samples would modulate the top octave, so they join a finer signal.
    return np.vstack([_at(fft.irfft(fft.rfft(axis), 4 * length)[None], times) for axis in centred])


def _shifts(signals: Floats, bins: int) -> Doubles | None:
    part = signals.shape[1] // _PARTS
    taper, columns, weights = _layout(part, min(bins // _PARTS, part // 2))
    parts = signals[:, : part * _PARTS].reshape(-1, part) * taper
    power = np.square(np.abs(fft.rfft(parts, 2 * part)[:, : columns[-1] + 1])) + TINY
    rows = evidence_of(power / local_floor(np.log(power), 32)).take(columns, axis=1)
    rows = (rows - rows.mean(1, keepdims=True)) * weights
    spectra = fft.rfft(rows, _POINTS).reshape(len(signals), _PARTS, -1)
    matches = fft.irfft((spectra[:, 1:] * spectra[:, :-1].conj()).sum(0), _POINTS)
    matches /= 1.48 * np.median(np.abs(matches[:, : _POINTS // 4 : 4])) + TINY
    near = matches[:, _LAGS]
    if near.max(1).min() < _SIGNIFICANT:  # too faint to place each shift: take them to be equal
        near = np.tile(near.sum(0) / np.sqrt(_PARTS - 1), (_PARTS - 1, 1))
        if near.max() < _SIGNIFICANT:
            return None
    peak = near[:, 1:-1].argmax(1) + 1
    before, top, after = (near[np.arange(_PARTS - 1), peak + step] for step in (-1, 0, 1))
    fraction = np.clip(0.5 * (after - before) / (2 * top - before - after + TINY), -0.5, 0.5)
    return np.asarray((_LAGS[peak] + fraction) * _STEP, np.float64)


@lru_cache(maxsize=8)
def _layout(part: int, bins: int) -> tuple[Floats, Indexes, Floats]:
    """A taper, and a logarithmic frequency axis, on which a change of speed moves all lines alike."""
    share = np.exp(_STEP * np.arange(2 * _LAGS[-1] - _POINTS, 0))
    taper = np.sin(np.pi * np.arange(part) / part)
    return (
        taper.astype(np.float32),
        np.rint(2 * bins * share).astype(np.intp),
        np.sqrt(share, dtype=np.float32),
    )


def _through(shifts: Doubles) -> Doubles:
    profile: Doubles = _parabola() @ shifts
    return profile


@cache
def _parabola() -> Doubles:
    """Takes the shifts between the parts to the profile that fits them best."""
    centres = (np.arange(_PARTS) + 0.5) / _PARTS
    fits = np.vander(_TIMES, 3) @ np.polyfit(centres, np.tri(_PARTS, _PARTS - 1, -1), 2)
    centred: Doubles = fits - fits.mean(0)
    return centred


def _times_of_angles(profile: Doubles, count: int) -> Doubles:
    """When, as a share of the window, the shaft passes each of `count` equal angles."""
    fine = np.linspace(0, 1, 1025)
    speed = np.exp(np.interp((fine[1:] + fine[:-1]) / 2, _TIMES, profile))
    angle = np.concatenate([[0], np.cumsum(speed)])
    return np.interp(np.arange(count) / count, angle / angle[-1], fine)


def _at(rows: Floats, times: Doubles) -> Floats:
    position = times * rows.shape[1]
    index = np.minimum(position.astype(np.intp), rows.shape[1] - 2)
    left = rows.take(index, axis=1)
    between: Floats = left + (position - index).astype(np.float32) * (rows.take(index + 1, axis=1) - left)
    return between
