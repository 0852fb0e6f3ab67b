"""edge-diag's own frames, as docs/reference.md#wire-protocols describes them."""

from __future__ import annotations

import inspect
import struct
import zlib
from collections import deque
from dataclasses import dataclass

import numpy as np
from cobs import cobs

from firmware_bridge.protocols.messages import (
    RESTARTED,
    SPLICED,
    Decoder,
    Layout,
    Lost,
    Message,
    Rows,
    escaped,
    shortest,
)
from firmware_bridge.stream import Notice, Unit

VERSION = 1
DESCRIPTOR, SAMPLES, ERROR = 1, 2, 3
PLAYBACK = 1  # flag of a descriptor
OVERRUN, SPLICE = 1, 2  # flags of a sample frame
COLUMNS = ("x", "y", "z", "tacho")
UNITS: tuple[Unit | None, ...] = (None, "g", "m/s2")
MAX_FRAME_BYTES = 4096
COUNTER_RANGE = 2**32

# type, version, flags, columns, unit, boot, rate, scale, full scale
DESCRIPTOR_FIELDS = struct.Struct("<BBBBBIfff")
# type, flags, the descriptor's CRC, index of the first sample
SAMPLES_HEADER = struct.Struct("<BBII")

_CRC_RESIDUE = 0x2144DF1C  # the CRC-32 of any bytes followed by their own CRC-32
_MAX_WAITING_FRAMES = 1000
_LONGEST_LOSS = 2**28  # hours of samples: a counter that is further ahead has started anew


def slow_decoding() -> str | None:
    """`cobs` has no wheel for ARM, and where it cannot be compiled it installs plain Python in silence."""
    if inspect.isbuiltin(cobs.decode):
        return None
    return (
        "the library cobs was installed without its compiled part, so frames take far more processor time "
        "and a fast sensor may lose samples. Run `sudo apt install gcc python3-dev`, then "
        "`pip install --force-reinstall --no-cache-dir cobs` where edge-diag is installed"
    )


def frame(payload: bytes) -> bytes:
    return bytes(cobs.encode(payload + zlib.crc32(payload).to_bytes(4, "little"))) + b"\0"


@dataclass(frozen=True)
class _Descriptor:
    crc: int
    boot: int
    scale: float
    layout: Layout


class FrameDecoder(Decoder):
    def __init__(self) -> None:
        self._tail = b""
        self._descriptor: _Descriptor | None = None
        self._next_index: int | None = None
        self._waiting: deque[bytes] = deque(maxlen=_MAX_WAITING_FRAMES)  # for their descriptor
        self._run: list[bytes] = []  # samples that follow each other without a hole
        self._messages: list[Message] = []

    def feed(self, data: bytes) -> list[Message]:
        *pieces, tail = (self._tail + data).split(b"\0")
        self._tail = tail[: MAX_FRAME_BYTES + 1]
        for piece in pieces:
            if not 5 < len(piece) <= MAX_FRAME_BYTES:
                continue
            try:
                whole = cobs.decode(piece)
            except cobs.DecodeError:
                continue
            if zlib.crc32(whole) != _CRC_RESIDUE:
                continue
            self.recognised = True
            if whole[0] == SAMPLES:
                self._samples(whole[:-4])
            elif whole[0] == DESCRIPTOR:
                self._describe(whole[:-4])
            elif whole[0] == ERROR:
                self._say(Notice("sensor_error", f"the sensor reports {escaped(whole[1:-4], 120)}"))
        self._end_run()
        messages, self._messages = self._messages, []
        return messages

    def _samples(self, payload: bytes) -> None:
        if len(payload) <= SAMPLES_HEADER.size:
            return
        _, flags, crc, index = SAMPLES_HEADER.unpack_from(payload)
        if self._descriptor is None or crc != self._descriptor.crc:
            self._waiting.append(payload)
            return
        self._waiting.clear()
        count, odd = divmod(len(payload) - SAMPLES_HEADER.size, 2 * len(self._descriptor.layout.names))
        if odd:
            return
        if self._next_index is not None:
            missing = (index - self._next_index) % COUNTER_RANGE
            if missing > _LONGEST_LOSS or (missing and index == 0):
                self._say(RESTARTED)
            elif flags & SPLICE:
                self._say(SPLICED)
            elif flags & OVERRUN:
                self._say(Lost(None, "the sensor's buffer overflowed before the board could send it"))
            elif missing:
                self._say(Lost(missing, f"{missing} samples were lost or damaged on the link"))
        self._next_index = (index + count) % COUNTER_RANGE
        self._run.append(payload[SAMPLES_HEADER.size :])

    def _describe(self, payload: bytes) -> None:
        old = self._descriptor
        if old and old.crc == zlib.crc32(payload):
            return
        new = _parse_descriptor(payload)
        if new is None:
            self._say(
                Notice("sensor_error", f"the sensor's descriptor is not a valid one of version {VERSION}")
            )
            return
        self._end_run()
        if old and old.boot != new.boot and self._next_index is not None:
            self._say(RESTARTED)
            self._next_index = None
        if old is None or old.layout != new.layout:
            self._say(new.layout)
        if old is None and (advice := slow_decoding()):
            self._say(Notice("slow_decoding", advice))
        self._descriptor = new
        waiting = list(self._waiting)
        self._waiting.clear()
        for samples in waiting:
            self._samples(samples)

    def _say(self, message: Message) -> None:
        self._end_run()
        self._messages.append(message)

    def _end_run(self) -> None:
        if self._run and self._descriptor:
            counts = np.frombuffer(b"".join(self._run), "<i2").reshape(-1, len(self._descriptor.layout.names))
            self._messages.append(Rows(counts, self._descriptor.scale))
            self._run = []


def _parse_descriptor(payload: bytes) -> _Descriptor | None:
    if len(payload) < DESCRIPTOR_FIELDS.size:
        return None
    _, version, flags, columns, unit, boot, rate_hz, scale, limit = DESCRIPTOR_FIELDS.unpack_from(payload)
    plausible = 1 <= rate_hz <= 1e7 and 0 < scale < 1e30 and 0 <= limit < 1e35
    if version != VERSION or not plausible or unit >= len(UNITS) or not columns & 7 or columns > 15:
        return None
    names = tuple(name for bit, name in enumerate(COLUMNS) if columns >> bit & 1)
    layout = Layout(names, shortest(rate_hz), UNITS[unit], shortest(limit) or None, bool(flags & PLAYBACK))
    return _Descriptor(zlib.crc32(payload), boot, scale, layout)
