"""Frames or lines on standard input, read by the serial port's decoders."""

from __future__ import annotations

import os
import select
from dataclasses import replace

from firmware_bridge.backlog import Backlog
from firmware_bridge.errors import UsageError, UserError
from firmware_bridge.link import Link
from firmware_bridge.protocols.messages import escaped
from firmware_bridge.receiver import Receiver
from firmware_bridge.stream import Gap
from firmware_bridge.threaded import ThreadedInput

READ_BYTES = 65_536
UNRECOGNISED_BYTES = 262_144  # many times what any decoder needs
_BACKLOG_BYTES = 192 * 2**20  # the sender is kept waiting from a 48th of it on, so nothing is dropped


class StandardInput(ThreadedInput):
    """A pipe's pace says nothing of the sensor's, so the receiver's clock stands still."""

    def __init__(self, link: Link, descriptor: int = 0) -> None:
        super().__init__(
            Backlog(_BACKLOG_BYTES), "standard input brings no samples: check the sending program"
        )
        if os.isatty(descriptor):
            raise UsageError(
                "standard input is a terminal. Pipe samples in: PROGRAM | edge-diag run --port -"
            )
        self._link, self._descriptor = link, descriptor
        self._receiver = Receiver(replace(link, port="standard input"))

    def _read(self) -> None:
        receiver, head, count = self._receiver, b"", 0
        while data := self._next_bytes():
            self._backlog.put([*receiver.feed(data, 0.0)])
            if receiver.layout is None:
                head, count = (head + data)[:40], count + len(data)
                if count > UNRECOGNISED_BYTES:
                    break
            elif not (receiver.layout.rate_hz or self._link.rate_hz):
                raise UsageError(
                    "standard input does not state its sample rate. Give it with --sample-rate HZ."
                )
        if self._stopped.is_set():
            return
        if receiver.layout is None:
            seen = (
                f"holds no samples that can be read: it starts with {escaped(head)}" if head else "is empty"
            )
            raise UserError(
                f"standard input {seen}.\nSend lines of numbers, or frames "
                "(docs/reference.md#wire-protocols). "
                "For a file use `edge-diag replay`, and for a sound card --port audio:NAME."
            )
        # A pause makes the decoder give up the line that it held back.
        self._backlog.put([each for each in receiver.feed(b"", 60.0) if not isinstance(each, Gap)])

    def _next_bytes(self) -> bytes:
        """None are left at the end of the input, or once it is stopped."""
        while not self._stopped.is_set():
            if self._backlog.well_stocked:
                self._stopped.wait(0.01)
            elif select.select([self._descriptor], [], [], 0.2)[0]:
                return os.read(self._descriptor, READ_BYTES)
        return b""
