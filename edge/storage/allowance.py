"""Rations what is written, as an SD card wears out."""

from __future__ import annotations

from collections.abc import Callable


class Allowance:
    """True while bytes are left. It refills evenly up to `most_bytes`, and a write may overdraw it."""

    def __init__(self, now_s: Callable[[], float], bytes_a_day: float, most_bytes: float) -> None:
        self._now_s, self._seconds_a_byte = now_s, 86_400 / bytes_a_day
        self._refill_s = most_bytes * self._seconds_a_byte
        self._empty_at = now_s() - self._refill_s

    def __bool__(self) -> bool:
        return self._now_s() >= self._empty_at

    def spend(self, size: float) -> None:
        self._empty_at = max(self._empty_at, self._now_s() - self._refill_s) + size * self._seconds_a_byte
