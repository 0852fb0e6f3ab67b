"""Tells from their first values which of a source's channels are plainly no vibration.

Only for channels whose names and units say nothing. In doubt, a channel is vibration.
"""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

ROWS_WANTED = 1 << 15

_FEWEST_ROWS = 1024
_STEADY_SPREAD = 0.02  # of the mean
_ONE_G = np.array([1, 9.81, 981, 1000, *2.0 ** np.arange(6, 15)])  # in usual units, and in counts
_MOST_AT_REST = 12.5  # that an axis reads in g, volts or m/s2
_LEAST_BIAS = 100  # counts of a converter
_WHOLE_SENSORS = (3, 6, 9)  # axes


def other_quantities(table: Floats, rate_hz: float | None) -> list[str | None]:
    """For each column, why it is not vibration, if there is a reason."""
    if len(table) < _FEWEST_ROWS:
        return [None] * table.shape[1]
    means = np.nan_to_num(table.mean(axis=0), posinf=0, neginf=0)
    # An accelerometer's axes have offsets too: together they make one g, or they share a converter's bias.
    gravity = np.abs(np.linalg.norm(means) / _ONE_G - 1).min() < 0.1
    offsets_explained = bool(gravity or means.max() < 2 * means.min())
    counts = _whole(table)
    explained = offsets_explained & (counts | ~counts[np.abs(means).argmax()])  # counts have no decimals
    return [_objection(values, rate_hz, bool(each)) for values, each in zip(table.T, explained, strict=True)]


def beside_one_sensor(table: Floats) -> list[str | None]:
    """The same for a live sensor, whose machine may stand still and whose other readings may not move yet.

    A quiet column that may be an axis is passed over only if a whole sensor is left without it.
    """
    if len(table) < _FEWEST_ROWS:
        return [None] * table.shape[1]
    levels, flat = np.abs(table[-1]), np.array([_is_flat(values) for values in table.T])
    objections = [
        "is constant" if still and not _dead_reading(level) else why
        for why, still, level in zip(other_quantities(table, None), flat, levels, strict=True)
    ]
    suspect, whole = np.array([why is not None for why in objections]), _whole(table)
    counts = whole & whole[~suspect].all() & (~flat | (levels > _LEAST_BIAS))
    foreign = suspect & (levels > _MOST_AT_REST) & ~counts
    if np.count_nonzero(~flat & ~foreign) == 2:
        foreign &= ~flat  # it may be the third axis
    trusted = np.count_nonzero(~suspect)
    if trusted in _WHOLE_SENSORS or (trusted == 1 and np.count_nonzero(~foreign) == 2):
        foreign = suspect
    return [why if out and not foreign.all() else None for why, out in zip(objections, foreign, strict=True)]


def _whole(table: Floats) -> NDArray[np.bool_]:
    return np.asarray(np.all(table == np.rint(table), axis=0))


def _is_flat(values: Floats) -> bool:
    return bool(np.ptp(values[len(values) // 2 :]) == 0)


def _dead_reading(level: float) -> bool:
    """Next to nothing, or the end of a range: a power of two in counts or in g."""
    if level <= 1:
        return True
    octaves = np.log2([level, level / 9.81])
    return bool(np.abs(octaves - np.rint(octaves)).min() < 0.006)


def _objection(values: Floats, rate_hz: float | None, offset_explained: bool) -> str | None:
    if not np.isfinite(values).all() or _is_flat(values):
        return None  # it may be a dead sensor, which must be reported and not passed over
    low, high = np.quantile(values, [0.001, 0.999])
    between = np.mean(np.minimum(values - low, high - values) > 0.1 * (high - low))
    switches = np.count_nonzero(np.diff(values > (low + high) / 2))
    if high > low and between < 0.05 and 3 <= switches < 0.1 * len(values):
        return "holds pulses"
    power = np.abs(np.fft.rfft((values - values.mean()) * np.hanning(len(values)))) ** 2
    if rate_hz:
        hz = np.fft.rfftfreq(len(values), 1 / rate_hz)
        if any(power[np.abs(hz - mains) < 2.5 * hz[1]].sum() > 0.995 * power.sum() for mains in (50, 60)):
            return "is a sine at mains frequency"
    # Vibration has lines or resonances. The spectrum of a reading's noise is level, or only falls.
    bands = np.array([band.mean() for band in np.array_split(power, 32)])
    scatter = max(2.0, np.exp(7 * np.sqrt(2 * len(bands) / len(power))))  # of noise, in bands of few bins
    featureless = (bands <= scatter * np.minimum.accumulate(bands)).all()
    drifts = featureless and power[:4].sum() > 0.99 * power.sum()
    steps = np.diff(values)
    if drifts or np.mean(steps == 0) > 0.95 or steps.min() >= 0:
        return "varies slowly"
    if featureless and not offset_explained and values.std() < _STEADY_SPREAD * abs(values.mean()):
        return "is nearly constant"
    return None
