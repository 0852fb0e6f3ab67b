"""An input that a thread drains into a backlog, so that its sender never waits for the diagnosis."""

from __future__ import annotations

import threading
import time
from collections.abc import Iterator
from typing import TypeVar

from firmware_bridge.backlog import Attached, Backlog
from firmware_bridge.receiver import Packed
from firmware_bridge.stream import Item, Silence

IDLE_S = 0.9

_Input = TypeVar("_Input", bound="ThreadedInput")


class ThreadedInput:
    def __init__(self, backlog: Backlog, why_silent: str = "") -> None:
        self.identity: str | None = None  # of the device that the items now come from
        self._backlog, self._why_silent = backlog, why_silent
        self._stopped = threading.Event()
        self._thread = threading.Thread(target=self._run, name="input", daemon=True)

    def _read(self) -> None:
        """Fills the backlog until `_stopped` is set, or the input ends."""
        raise NotImplementedError

    def __enter__(self: _Input) -> _Input:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
        self._thread.join(2.0)

    def stop(self) -> None:
        """Ends the iteration. Any thread may call this."""
        self._stopped.set()
        self._backlog.close()

    def _run(self) -> None:
        try:
            self._read()
            self._backlog.put([EOFError()])
        except Exception as error:
            self._backlog.put([error])

    def __iter__(self) -> Iterator[Item]:
        heard_s = time.monotonic()
        due_s = heard_s + IDLE_S
        while not self._stopped.is_set():
            entry = self._backlog.get(max(0.0, due_s - time.monotonic()))
            if isinstance(entry, Packed):
                yield entry.unpack()
                heard_s = time.monotonic()
                due_s = heard_s + IDLE_S
            elif isinstance(entry, Attached):
                self.identity = entry.identity
            elif isinstance(entry, EOFError):
                return
            elif isinstance(entry, Exception):
                raise entry
            elif entry is not None:
                yield entry
            elif not self._stopped.is_set():
                due_s = time.monotonic() + IDLE_S
                yield self._silence(time.monotonic() - heard_s)

    def _silence(self, seconds: float) -> Silence:
        return Silence(seconds, self._why_silent)
