"""Keeps the raw signal around each alarm as a WAV file, within a disk budget."""

from __future__ import annotations

from collections import deque
from pathlib import Path

from firmware_bridge.stream import Block, Format, Gap, Item, Speed

BEFORE_S = 10.0  # or two windows, if that is longer
AFTER_S = 5.0
MAX_BEFORE_BYTES = 6_000_000
MAX_RING_ITEMS = 20_000  # a drive goes on reporting its speed while the sensor is silent
BUDGET_BYTES = 40_000_000


class Captures:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._format: Format | None = None
        self._ring: deque[Block | Gap | Speed] = deque()
        self._speed: list[Speed] = []  # the one in force at the start of the ring, if any
        self._held = 0  # samples in the ring
        self._window_s = 0.0
        self._unfinished: Path | None = None
        self._full_at = 0.0  # samples in the ring that complete the unfinished capture

    def add(self, item: Item) -> None:
        if isinstance(item, Format) and item != self._format:
            try:
                self.finish()
            finally:
                self._trim(0)
                self._format = item
        elif isinstance(item, Block | Gap | Speed) and self._format:
            self._ring.append(item)
            self._held += _length(item)
            if self._unfinished and self._held < self._full_at and len(self._ring) <= MAX_RING_ITEMS:
                return
            self.finish()
            samples = max(BEFORE_S, 2 * self._window_s) * self._format.rate_hz
            self._trim(min(samples, MAX_BEFORE_BYTES / 4 / len(self._format.axes)))
        elif isinstance(item, Speed):
            self._speed = [item]

    def _trim(self, samples: float) -> None:
        ring = self._ring
        while ring and (self._held - _length(ring[0]) >= samples or len(ring) > MAX_RING_ITEMS):
            self._held -= _length(oldest := ring.popleft())
            if isinstance(oldest, Speed):
                self._speed = [oldest]

    def note_window(self, seconds: float) -> None:
        self._window_s = seconds

    @property
    def cost_bytes(self) -> float:
        """What a capture that starts now writes: the signal so far, and then all of it."""
        form = self._format
        return 4 * len(form.axes) * (2 * self._held + AFTER_S * form.rate_hz) if form else 0

    def start(self) -> str | None:
        """Saves what led up to now at once, as the power may go with the machine. Returns the file's name."""
        if self._format is None or not self._held:
            return None
        if self._unfinished is None:
            kept = self._kept()
            path = self._folder / f"alarm-{int(kept[-1].stem[6:]) + 1 if kept else 1:06d}.wav"
            self._write(path, self._format)
            self._unfinished, self._full_at = path, self._held + AFTER_S * self._format.rate_hz
        return self._unfinished.name

    def finish(self) -> None:
        path, self._unfinished = self._unfinished, None
        if path and self._format:
            self._write(path, self._format)

    def _kept(self) -> list[Path]:
        return sorted(self._folder.glob("alarm-" + "[0-9]" * 6 + ".wav"))

    def _write(self, path: Path, form: Format) -> None:
        from edge.recordings.writer import write_wav

        self._folder.mkdir(parents=True, exist_ok=True)
        # Through a draft, so that a full disk cannot spoil the part that is already saved.
        draft = self._folder / "draft.wav"
        try:
            write_wav(draft, [form, *self._speed, *self._ring])
            draft.replace(path)
        finally:
            for leftover in self._folder.glob("draft.wav*"):
                leftover.unlink()
        room = BUDGET_BYTES
        for each in reversed(self._kept()):
            room -= each.stat().st_size
            if room < 0 and each != path:
                each.unlink()


def _length(item: Item) -> int:
    return len(item.samples) if isinstance(item, Block) else 0
