"""The sensor's side of each protocol, for emulators: samples in, bytes out."""

from __future__ import annotations

import math
import random
import struct
import zlib

import numpy as np
from cobs import cobs

from firmware_bridge.errors import UserError
from firmware_bridge.protocols import frames, picoquake
from firmware_bridge.stream import Format, Samples

_DESCRIPTOR_INTERVAL_S = 0.25
_FRAME_BYTES = 480
_STATUS_INTERVAL_S = 0.5
_STANDARD_GRAVITY = 9.80665


class Sender:
    streaming = True  # False while the sensor waits to be started

    def begin(self, stream: Format) -> None:
        """The format of the rows that follow."""
        self._format = stream

    def greet(self) -> None:
        """A reader has opened the port."""

    def send(self, rows: Samples) -> bytes:
        """Encode rows of the axes, with the tachometer after them if there is one."""
        raise NotImplementedError

    def skip(self, samples: int) -> bytes:
        """Lose samples; an unknown number if 0."""
        raise NotImplementedError

    def converse(self, heard: bytes, now_s: float) -> bytes:
        """What the sensor sends besides samples."""
        return b""


class FrameSender(Sender):
    def __init__(self, playback: bool = False, index: int = 0) -> None:
        self._playback = playback
        self._boot = random.getrandbits(32)
        self._index = index
        self._scale = 0.0
        self._flags = 0
        self._descriptor = b""
        self._since_descriptor = 0

    def greet(self) -> None:
        self._descriptor = b""

    def skip(self, samples: int) -> bytes:
        self._index += samples
        self._flags |= 0 if samples else frames.SPLICE
        return b""

    def send(self, rows: Samples) -> bytes:
        peak = float(np.abs(rows).max())
        if not peak < 1e30:
            return self.skip(len(rows))  # int16 has no way to say "not a number"
        # A power of two leaves samples that were integers exact. Each new scale costs a descriptor,
        # so it is kept for as long as it will do.
        if not self._scale or peak > 32767 * self._scale or 0 < peak < 64 * self._scale:
            self._scale = 2.0 ** math.ceil(math.log2(max(peak, 1e-25) / 32767))
        counts = np.rint(rows / self._scale).astype("<i2")
        parts = [self._describe(rows.shape[1])]
        crc = zlib.crc32(self._descriptor)
        step = _FRAME_BYTES // (2 * rows.shape[1])
        for start in range(0, len(counts), step):
            index = (self._index + start) % frames.COUNTER_RANGE
            header = frames.SAMPLES_HEADER.pack(frames.SAMPLES, self._flags, crc, index)
            parts.append(frames.frame(header + counts[start : start + step].tobytes()))
            self._flags = 0
        self._index += len(rows)
        self._since_descriptor += len(rows)
        return b"".join(parts)

    def _describe(self, columns: int) -> bytes:
        stream = self._format
        axes = len(stream.axes)
        descriptor = frames.DESCRIPTOR_FIELDS.pack(
            frames.DESCRIPTOR,
            frames.VERSION,
            frames.PLAYBACK if self._playback else 0,
            (2**axes - 1) | (8 if columns > axes else 0),
            frames.UNITS.index(stream.unit),
            self._boot,
            stream.rate_hz,
            self._scale,
            stream.full_scale or 0.0,
        )
        if (
            descriptor == self._descriptor
            and self._since_descriptor < _DESCRIPTOR_INTERVAL_S * stream.rate_hz
        ):
            return b""
        self._descriptor, self._since_descriptor = descriptor, 0
        return b"\0" + frames.frame(descriptor)


class TextSender(Sender):
    _greeted = False

    def greet(self) -> None:
        self._greeted = False

    def skip(self, samples: int) -> bytes:
        return b"?\r\n"

    def send(self, rows: Samples) -> bytes:
        axes = len(self._format.axes)
        header = "" if self._greeted else ",".join((*"xyz"[:axes], "tacho")[: rows.shape[1]]) + "\r\n"
        self._greeted = True
        line = ",".join(["%.6g"] * rows.shape[1]) + "\r\n"
        return (header + line * len(rows) % tuple(rows.ravel().tolist())).encode()


class PicoQuakeSender(Sender):
    """With the firmware's traps: it hangs on a flood, and loses a command that follows two zeros."""

    streaming = False

    def __init__(self, dead: bool = False) -> None:
        self._dead = dead
        self.hung = False
        self._command: bytearray | None = None
        self._index = 0
        self._status_due_s = 0.0
        self._has_sampled = False  # the temperature comes with a sample, and is zero before the first

    def begin(self, stream: Format) -> None:
        if stream.rate_hz != picoquake.RATE_HZ:
            raise UserError(
                f"a PicoQuake samples at {picoquake.RATE_HZ:g} Hz, and this at {stream.rate_hz:g} Hz.\n"
                "Play it with --protocol frames."
            )
        super().begin(stream)

    def skip(self, samples: int) -> bytes:
        self._index += samples or 1
        return b""

    def send(self, rows: Samples) -> bytes:
        axes = len(self._format.axes)
        in_g = rows[:, np.arange(3) % axes] / (_STANDARD_GRAVITY if self._format.unit == "m/s2" else 1)
        step = picoquake.RANGE_G / 32768
        samples = np.zeros(len(rows), picoquake.SAMPLE_FIELDS)
        samples["index"] = self._index + np.arange(len(rows))
        samples["acceleration"] = np.clip(np.rint(in_g / step), -32768, 32767) * step
        self._index += len(rows)
        self._has_sampled = True
        return b"".join(picoquake.frame(picoquake.SAMPLE, sample.tobytes()) for sample in samples)

    def converse(self, heard: bytes, now_s: float) -> bytes:
        answer = b"".join(map(self._hear, heard))
        if now_s >= self._status_due_s:
            self._status_due_s = now_s + _STATUS_INTERVAL_S
            status = bytes([picoquake.STATE_TAG, picoquake.SAMPLING]) if self.streaming else b""
            status += struct.pack("<Bf", picoquake.TEMPERATURE_TAG, 31.5) if self._has_sampled else b""
            status += bytes([picoquake.ERROR_TAG, 1]) if self._dead else b""
            answer += picoquake.frame(picoquake.STATUS, status)
        return b"" if self.hung else answer

    def _hear(self, octet: int) -> bytes:
        if self._command is None:
            self._command = None if octet else bytearray()
        elif octet:
            self._command.append(octet)
            if len(self._command) > 64:
                self.hung, self.streaming = True, False
        else:
            command, self._command = bytes(self._command), None
            if command[:1] == bytes([picoquake.COMMAND]) and not (self._dead or self.hung):
                return self._obey(command[1:])
        return b""

    def _obey(self, encoded: bytes) -> bytes:
        try:
            order = (picoquake.read_fields(cobs.decode(encoded)) or {}).get(0x08, 0)
        except cobs.DecodeError:
            return b""
        if order == 0:
            return picoquake.frame(picoquake.INFO, b"\x0a\x08emulated\x12\x091.0.2\0\0\0\0")
        self.streaming, self._index = order == 1, 0
        return b""
