"""PicoQuake, a USB accelerometer that has to be told to start.

A frame is a zero, a type, a COBS payload and a zero, with no checksum. The firmware hangs if its
64-byte receive buffer overflows, so nothing is sent until it has shown itself, and then one command
at a time.
"""

from __future__ import annotations

import struct

import numpy as np
from cobs import cobs
from numpy.typing import NDArray

from firmware_bridge.protocols.messages import RESTARTED, Decoder, Layout, Lost, Message, split_at_losses
from firmware_bridge.stream import Notice

SAMPLE, STATUS, INFO, COMMAND = 1, 2, 3, 4
IDLE, SAMPLING = 0, 1
STATE_TAG, TEMPERATURE_TAG, MISSED_TAG, ERROR_TAG = 0x08, 0x15, 0x18, 0x20
RATE_HZ = 4000.0
RANGE_G = 16.0
SAMPLE_FIELDS = np.dtype([("index", "<u8"), ("acceleration", "<f4", 3), ("rotation", "<f4", 3)])

_SAMPLE_BYTES = SAMPLE_FIELDS.itemsize + 2  # with the type and the COBS code
_MAX_FRAME_BYTES = 64
_LONGEST_LOSS = 3600 * RATE_HZ
_SAMPLES_TO_RECOGNISE = 8


def frame(kind: int, payload: bytes) -> bytes:
    return bytes([0, kind]) + bytes(cobs.encode(payload)) + b"\0"


# Until it has sampled once, every field of the status is zero, and protobuf leaves those out.
BLANK_STATUS = frame(STATUS, b"")
HANDSHAKE = frame(COMMAND, b"")
STOP = frame(COMMAND, bytes([0x08, 2]))
# 1702 Hz low-pass, 4 kHz, 16 g, 2000 degrees per second, no end
START = frame(COMMAND, bytes([0x08, 1, 0x10, 32, 0x18, 8, 0x20, 3, 0x28, 7]))


class PicoQuakeDecoder(Decoder):
    def __init__(self) -> None:
        self._tail = b""
        self._recent = b""
        self._reply = b""
        self._sent = b""
        self._statuses_since_sent = 0
        self._last_index: int | None = None

    def reply(self) -> bytes:
        command, self._reply = self._reply, b""
        if command:
            self._sent, self._statuses_since_sent, self.farewell = command, 0, STOP
        return command

    def feed(self, data: bytes) -> list[Message]:
        if not self.recognised:  # noise may hold the four bytes of a blank status, but not twice in a row
            self.recognised = 2 * BLANK_STATUS in self._recent + data
            self._recent = (self._recent + data)[-2 * len(BLANK_STATUS) :]
        data = self._tail + data
        octets = np.frombuffer(data, np.uint8)
        zeros = np.flatnonzero(octets == 0)
        self._tail = data[zeros[-1] :][: _MAX_FRAME_BYTES + 2] if len(zeros) else b""
        starts, lengths = zeros[:-1] + 1, np.diff(zeros) - 1
        kinds = octets[starts]
        messages = self._samples(octets, starts[(kinds == SAMPLE) & (lengths == _SAMPLE_BYTES)])
        others = ((kinds == STATUS) | (kinds == INFO)) & (lengths <= _MAX_FRAME_BYTES)
        for start, length in zip(starts[others].tolist(), lengths[others].tolist(), strict=True):
            try:
                payload = cobs.decode(data[start + 1 : start + length])
            except cobs.DecodeError:
                continue
            if data[start] == STATUS:
                messages += self._status(payload)
            elif self._sent == HANDSHAKE:
                self._reply = START
        return messages

    def _status(self, payload: bytes) -> list[Message]:
        """Statuses come twice a second, so they also serve as the clock for retries."""
        fields = read_fields(payload)
        if fields is None or not (fields or self.recognised):
            return []
        if not fields.keys() <= {STATE_TAG, TEMPERATURE_TAG, MISSED_TAG, ERROR_TAG}:
            return []
        state = fields.get(STATE_TAG, IDLE)
        if state > 2 or not -60 < fields.get(TEMPERATURE_TAG, 0) < 150:
            return []
        self.recognised = True
        self._statuses_since_sent += 1
        if fields.get(ERROR_TAG) or state not in (IDLE, SAMPLING):
            return [
                Notice("sensor_error", "the PicoQuake cannot reach its sensor chip: unplug it and plug it in")
            ]
        # One status may have been on its way before the last command arrived.
        if self._reply or (self._sent and self._statuses_since_sent < 2):
            return []
        if state == IDLE:
            self._reply = START if self._sent == HANDSHAKE else HANDSHAKE
        elif self._sent != START:
            self._reply = STOP  # left running by another program, at a rate that we do not know
        return []

    def _samples(self, octets: NDArray[np.uint8], starts: NDArray[np.intp]) -> list[Message]:
        if not len(starts):
            return []
        samples = _unstuff(octets[starts[:, None] + np.arange(1, _SAMPLE_BYTES)]).view(SAMPLE_FIELDS)[:, 0]
        with np.errstate(invalid="ignore"):
            samples = samples[np.all(np.abs(samples["acceleration"]) <= RANGE_G, axis=1)]
        index = samples["index"].astype(np.float64)
        if self._sent != START or not len(samples):
            self.recognised |= bool(np.count_nonzero(np.diff(index) == 1) >= _SAMPLES_TO_RECOGNISE)
            return []
        messages: list[Message] = []
        if self._last_index is None:
            messages.append(Layout(("x", "y", "z"), RATE_HZ, "g", RANGE_G))
            self._last_index = int(index[0]) - 1
        missing = np.diff(index, prepend=float(self._last_index)) - 1
        self._last_index = int(index[-1])
        losses = {
            at: Lost(int(missing[at]), f"{missing[at]:.0f} samples were lost or damaged on the link")
            if 0 < missing[at] < _LONGEST_LOSS
            else RESTARTED
            for at in np.flatnonzero(missing).tolist()
        }
        return messages + split_at_losses(samples["acceleration"].copy(), losses)


def _unstuff(encoded: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """COBS for all rows at once, without those that are damaged. Each code points at the next zero."""
    width = encoded.shape[1]
    position = encoded[:, 0].astype(np.intp)
    while len(rows := np.flatnonzero(position < width)):
        at = position[rows]
        position[rows] += encoded[rows, at]
        encoded[rows, at] = 0
    return np.ascontiguousarray(encoded[position == width, 1:])


def read_fields(payload: bytes) -> dict[int, float] | None:
    """A protobuf message of varints and floats, by tag."""
    fields: dict[int, float] = {}
    octets = iter(payload)
    for tag in octets:
        try:
            if tag & 7 == 5:
                fields[tag] = struct.unpack("<f", bytes([next(octets) for _ in range(4)]))[0]
            elif tag & 7 == 0:
                groups = [next(octets)]
                while groups[-1] & 0x80:
                    groups.append(next(octets))
                fields[tag] = sum((group & 0x7F) << 7 * place for place, group in enumerate(groups))
            else:
                return None
        except StopIteration:
            return None
    return fields
