"""What a decoder makes of bytes, before channels are chosen and the sample rate is settled."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from firmware_bridge.stream import Notice, Unit


@dataclass(frozen=True)
class Layout:
    """What the sensor says of the rows that follow."""

    names: tuple[str, ...]
    rate_hz: float | None = None
    unit: Unit | None = None
    full_scale: float | None = None
    playback: bool = False  # not sent in real time: the rate is exact, and the sender can be kept waiting
    units: tuple[str | None, ...] = ()  # of each column, as text lines spell them


@dataclass(frozen=True)
class Rows:
    values: NDArray[Any]  # shape (samples, columns), as compact as they came
    scale: float = 1.0


@dataclass(frozen=True)
class Lost:
    samples: int | None  # None where the number is unknown
    reason: str


Message = Layout | Rows | Lost | Notice

RESTARTED = Lost(None, "the sensor restarted")
SPLICED = Lost(None, "the recording that is being played ends here, or has a hole")


class Decoder:
    """The same bytes give the same samples and losses, however they are cut."""

    recognised = False  # the bytes are certainly of this protocol
    farewell = b""  # to send before the port is closed

    def feed(self, data: bytes) -> list[Message]:
        raise NotImplementedError

    def pause(self) -> list[Message]:
        """The bytes have stopped coming: give up whatever was held back."""
        return []

    def reply(self) -> bytes:
        """What to send to the sensor now."""
        return b""


def split_at_losses(rows: NDArray[Any], losses: dict[int, Lost]) -> list[Message]:
    """Put each loss before the row of its index."""
    messages: list[Message] = []
    start = 0
    for index, lost in losses.items():
        messages += [Rows(rows[start:index]), lost] if index > start else [lost]
        start = index
    return [*messages, Rows(rows[start:])]


def escaped(data: bytes, limit: int = 60) -> str:
    """A sensor's bytes, quoted, and safe to show on a terminal."""
    return repr(data[:limit])[1:] + ("..." if len(data) > limit else "")


def shortest(value: float) -> float:
    """The decimal number that a float32 stands for."""
    return float(str(np.float32(value)))
