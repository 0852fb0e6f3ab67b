"""What the reader of each format returns."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from edge.machine.components import Bearing
from firmware_bridge.errors import UserError
from firmware_bridge.stream import Format, Gap, Notice, Speed

BLOCK_VALUES = 1 << 17  # large enough that the cost per block vanishes, small enough for the cache
MAX_CHANNELS = 1024
MAX_LOADED_BYTES = 512 << 20  # of a format whose library reads a file whole
MAX_LOADED_TEXT_BYTES = 128 << 20  # and makes a Python object of each number

# An array has the shape (samples, channels asked for). A Format says that rate, unit or range change.
Piece = NDArray[Any] | Format | Gap | Notice | Speed


@dataclass(frozen=True)
class Channel:
    """A signal in a file. Times and counters are not channels."""

    name: str
    samples: int
    rate_hz: float | None = None
    unit: str | None = None  # any unit, as the file spells it
    full_scale: float | None = None
    g_per_value: float | None = None  # a calibration that the stored values have not had


@dataclass(frozen=True)
class Contents:
    channels: Sequence[Channel]
    read: Callable[[Sequence[int]], Iterator[Piece]]  # takes indexes of channels of one length and rate
    rpm: float | None = None
    bearing: Bearing | None = None
    one_sensor: bool = False  # the channels are the axes of one sensor, even if they have no names
    counted: bool = True  # False where `samples` is an estimate from the file's size
    notices: Sequence[Notice] = ()
    rate_hint: str = ""  # what the file suggests about a rate that it does not state


def check_size(size: int, limit: int = MAX_LOADED_BYTES) -> None:
    if size > limit:
        raise UserError(
            f"it holds {size >> 20} MiB, and this format must be loaded whole, so the limit is "
            f"{limit >> 20} MiB.\nSplit it, or save it as float WAV, CSV, NPY, TDMS or MAT v7.3."
        )
