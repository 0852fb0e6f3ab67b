"""What every source of samples yields, be it a port, a file or a simulator.

A stream starts with a `Format`, and sends another whenever the format changes.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

Samples = NDArray[np.float32]
Unit = Literal["g", "m/s2"]
StatedUnit = Literal["g", "mg", "m/s2", "mm/s2"]
SNAPSHOT_END = "the snapshot ends here"  # the reason of a Gap


def in_base_unit(stated: StatedUnit | None) -> tuple[Unit | None, float]:
    """The unit that a stream then has, and the factor that takes the source's values there."""
    if stated == "mm/s2":
        return "m/s2", 1e-3
    return ("g", 1e-3) if stated == "mg" else (stated, 1.0)


@dataclass(frozen=True)
class Format:
    """How to read the blocks that follow."""

    rate_hz: float
    axes: tuple[str, ...]  # one to three axes of one sensor, which are judged together
    unit: Unit | None = None
    full_scale: float | None = None  # the magnitude at which the sensor clips, in the samples' unit


@dataclass(frozen=True)
class Block:
    """Samples that follow the previous block's without a hole."""

    samples: Samples  # shape (samples, axes)
    tacho: Samples | None = None  # shape (samples,): the tachometer's pulses


@dataclass(frozen=True)
class Gap:
    """Samples were lost here."""

    seconds: float  # 0 where the length is unknown
    reason: str


@dataclass(frozen=True)
class Notice:
    """Something about the source that the user should hear of. It becomes an event record."""

    event: str
    reason: str


@dataclass(frozen=True)
class Silence:
    """A live source has no samples to give. Repeated about once a second while that lasts."""

    seconds: float  # since the last sample, or since opening, by the monotonic clock
    reason: str


@dataclass(frozen=True)
class Speed:
    """The shaft speed from here on, as a drive reports it. Zero is a machine that stands still."""

    rpm: float | None  # None once the drive is no longer heard


Item = Format | Block | Gap | Notice | Silence | Speed
