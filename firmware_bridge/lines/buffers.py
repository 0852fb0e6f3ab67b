"""Tells rows that each hold a buffer of samples, as NanoEdge's do, from rows of many channels.

The places in a buffer are alike in offset and level, axis by axis, and the signal runs along the row.
Channels differ from each other, and their signal runs down the column.
"""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from firmware_bridge.errors import UserError
from firmware_bridge.lines.clock import runs_like_clock
from firmware_bridge.lines.form import Column, Floats

FEWEST_VALUES = 16  # in a row that may be a buffer
ROW_END = "a buffer of samples ends here, and the next one was taken later"

_SURELY_BUFFER = 128  # values: no one leaves so many channels without names
_AXES = (1, 2, 3, 4, 6)  # with a time, or with a gyroscope
_LAGS = range(1, 8)
_CHANNEL = re.compile(r"\W*(ch|chan|channel|kanal|sensor|ai)[\W_]*", re.IGNORECASE)
_INDEX = re.compile(r"[._ ]?\[?\d+\]?")


class AmbiguousRowsError(UserError):
    """The rows may be buffers or channels."""


@dataclass(frozen=True)
class Buffers:
    places: NDArray[np.intp]  # shape (samples, axes): where each stands in the row
    columns: Sequence[Column]  # the axes

    @property
    def text(self) -> str:
        samples, axes = self.places.shape
        what = "one axis" if axes == 1 else f"{axes} axes"
        return f"each row is read as a buffer of {samples} samples of {what}, with a gap before the next"


def find_buffers(columns: Sequence[Column], rows: Floats) -> Buffers | None:
    stems: dict[str, list[int]] = {}
    for place, column in enumerate(columns):
        if not column.is_stamp:
            stems.setdefault(_INDEX.sub("", column.name), []).append(place)
    most = max(map(len, stems.values()), default=0)
    stems = {stem: places for stem, places in stems.items() if len(places) == most}
    if most * len(stems) < FEWEST_VALUES or most < 4 or any(map(_CHANNEL.fullmatch, stems)):
        return None
    rows = np.nan_to_num(rows, posinf=0, neginf=0).clip(-1e30, 1e30)
    places = np.array(list(stems.values())).T
    if len(stems) == 1:
        places = _whole_samples(_without_labels(places[:, 0], rows), rows)
        axes = interleaved_axes(rows[:, places])
        places = places.reshape(-1, axes or 1)
        names = [
            f"{stem}.{axis}" if stem and axes != 1 else stem for stem in stems for axis in range(axes or 1)
        ]
    else:
        names = list(stems)
        axes = len(names) if places.size >= _SURELY_BUFFER or _alike(rows[:, places]) else None
    if axes is None or not _runs_along(rows[:, places]):
        return None
    return Buffers(
        places, [Column(name, columns[at].unit) for name, at in zip(names, places[0], strict=True)]
    )


def interleaved_axes(rows: Floats) -> int | None:
    """How many axes take turns along these rows. None if every place is unlike the others."""
    width = rows.shape[1]
    period = math.gcd(width, 12) if width >= _SURELY_BUFFER else width
    folded = rows.reshape(-1, period)
    fitting = (n for n in _AXES if period % n == 0 and _alike(folded.reshape(len(folded), -1, n)))
    axes = next(fitting, 1 if width >= _SURELY_BUFFER else None)
    if axes == 1 and width % 3 == 0:
        # Three axes of equal offset and level still show: a value follows from every third one alone.
        correlations = _correlations(rows[:, :, None], range(1, 13), 1).reshape(-1, 3) ** 2
        if correlations[:, 2].mean() > max(10 * correlations[:, :2].mean(), 25 / rows.size):
            return 3
    return axes


def _without_labels(places: NDArray[np.intp], rows: Floats) -> NDArray[np.intp]:
    """A row may begin with its number or time, and end with its class."""
    body = rows[:, places[3:-3]]

    def is_foreign(values: Floats) -> bool:
        whole = not (values % 1).any() and np.mean(body % 1 > 0) > 0.5
        few = len(np.unique(values)) <= 10 and min(len(np.unique(each)) for each in body.T[:6]) > 20
        return bool(whole or few or (len(values) >= 8 and runs_like_clock(values)))

    first = sum(np.cumprod([is_foreign(rows[:, place]) for place in places[:3]]))
    return places[first : len(places) - is_foreign(rows[:, places[-1]])]


def _whole_samples(places: NDArray[np.intp], rows: Floats) -> NDArray[np.intp]:
    """Where three axes take turns and a number or two are left over, leave out those that fit no axis."""
    extra = len(places) % 3
    inner = places[2 : 2 + (len(places) - 4) // 12 * 12]
    if not extra or interleaved_axes(rows[:, inner]) != 3:
        return places
    ways = [places[first : first + len(places) - extra] for first in range(extra + 1)]
    fitting = [way for way in ways if _alike(rows[:, way].reshape(len(rows), -1, 3))]
    if len(fitting) != 1:
        raise AmbiguousRowsError(
            f"its rows seem to be buffers of three axes, but {len(places)} numbers are no whole number of "
            "samples. Remove the other columns, or put one sample on each line."
        )
    return fitting[0]


def _alike(samples: Floats) -> bool:
    """Take shape (rows, samples, axes). Differences count if they are both large and beyond chance."""
    centred = samples - samples.mean(axis=(0, 1))
    for values, tolerance in ((centred, 0.25), (np.abs(centred), 0.15)):
        spread = values.std(axis=0).mean(axis=0)
        differences = np.abs(values.mean(axis=0) - values.mean(axis=(0, 1)))
        if (differences > spread * max(tolerance, 5.5 / math.sqrt(len(samples)))).any():
            return False
    return True


def _correlations(samples: Floats, lags: range, axis: int) -> Floats:
    centred = samples - samples.mean(axis=0 if len(samples) >= 16 else (0, 1))
    scaled = np.moveaxis(centred / (centred.std(axis=(0, 1)) + 1e-300), axis, 0)
    return np.array([np.mean(scaled[lag:] * scaled[:-lag]) if lag < len(scaled) else 0.0 for lag in lags])


def _runs_along(samples: Floats) -> bool:
    rows, count, axes = samples.shape
    if not np.ptp(samples):
        return False
    along, down = (_correlations(samples, _LAGS, axis) for axis in (1, 0))
    along_rms, down_rms = (float(np.sqrt(np.mean(each**2))) for each in (along, down))
    chance = 3 / math.sqrt(samples.size)
    if rows >= 16 and down_rms > max(2 * along_rms, chance + 2 / rows):
        return False
    if count * axes >= _SURELY_BUFFER or axes > 1:
        return True
    if along_rms < chance:
        return False
    # Channels that all hear one thing are correlated too, but equally at every distance.
    if along_rms > 1.5 * down_rms and np.ptp(along) > 0.3 * along_rms:
        return True
    raise AmbiguousRowsError(
        f"a row of {count} numbers could be one sample of {count} channels, or a buffer of {count} samples. "
        "Name channels in a first line as ch1, ch2 and so on, or else put one sample on each line."
    )
