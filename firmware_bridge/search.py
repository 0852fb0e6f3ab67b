"""What to do about bytes that are no samples: try other baud rates, and in the end say what was heard."""

from __future__ import annotations

import re

from firmware_bridge.lines.template import dissect, find_rows
from firmware_bridge.protocols.messages import escaped
from firmware_bridge.protocols.text import MAX_COLUMNS

# The likeliest first. Never 1200, which puts many boards into their bootloader.
BAUD_RATES = (
    *(115_200, 500_000, 1_000_000, 921_600, 2_000_000, 460_800, 230_400, 250_000),
    *(9600, 57_600, 38_400, 19_200, 1_500_000, 3_000_000),
)

_DWELL_S = 0.35  # a descriptor's interval, and more
_SLOW_DWELL_S = 1.2  # for a sensor that sends little
_LONGEST_COUNTED_PAUSE_S = 0.1
_PATIENCE_S = 4.0
_PATIENCE_BYTES = 2000  # more than a boot message
_RECENT_BYTES = 240
_SLOW_LINES_HZ = 200
_BINARY = re.compile(rb"[^ -~\r\n\t]")


class Search:
    def __init__(self, baud: int, fixed: bool) -> None:
        """`fixed`: the user stated the baud rate, or the link has none."""
        self.baud = baud
        self._fixed = fixed
        self._steps = 0
        self._bytes = self._bytes_at_baud = 0
        self._first_s = self._last_s = self._heard_at_baud_s = 0.0
        self._recent = b""

    def hear(self, data: bytes, now_s: float) -> None:
        """Take bytes that no decoder has recognised. Afterwards `baud` is the rate to listen at."""
        if now_s - self._last_s > _PATIENCE_S:
            self._bytes = self._bytes_at_baud = 0
        if not self._bytes:
            self._first_s = now_s
        # Boot noise and the wait after it must not drive the search away from the right rate.
        self._heard_at_baud_s += min(now_s - self._last_s, _LONGEST_COUNTED_PAUSE_S)
        self._bytes += len(data)
        self._bytes_at_baud += len(data)
        self._last_s = now_s
        self._recent = (self._recent + data)[-_RECENT_BYTES:]
        dwell_s = _DWELL_S if self._bytes_at_baud > 100 else _SLOW_DWELL_S
        if not self._fixed and not self._readable and self._heard_at_baud_s > dwell_s:
            self._steps += 1
            self._bytes_at_baud, self._heard_at_baud_s = 0, 0.0
            self._recent = b""
            self.baud = BAUD_RATES[(BAUD_RATES.index(self.baud) + 1) % len(BAUD_RATES)]

    @property
    def _readable(self) -> bool:
        return bool(self._recent) and len(_BINARY.findall(self._recent)) < 0.25 * len(self._recent)

    @property
    def hopeless(self) -> bool:
        if self._bytes < _PATIENCE_BYTES:
            return False
        if self._readable:
            # A board may talk for a while as it starts, and slow lines take long to learn.
            return self._last_s - self._first_s > 2 * _PATIENCE_S
        tried_all = self._fixed or self._steps > len(BAUD_RATES)
        return tried_all and bool(self._recent) and self._last_s - self._first_s > _PATIENCE_S

    def explain(self) -> str:
        """Empty where nothing was heard."""
        if not self._bytes:
            return ""
        seen = f"sent {self._bytes} bytes in {self._last_s - self._first_s:.0f} s, but no samples"
        if self._readable:
            lines = self._recent.splitlines()
            line = next(filter(None, reversed(lines[:-1])), self._recent)
            rate_hz = self._bytes / (len(line) + 2) / max(self._last_s - self._first_s, 1)
            sample = dissect(line.decode(errors="replace"))
            if (
                len(lines) > 2
                and find_rows([sample])
                and len(sample.cells) <= MAX_COLUMNS
                and rate_hz < _SLOW_LINES_HZ
            ):
                return (
                    f"sends about {rate_hz:.0f} lines a second, and bearings need 1600 or more. Take any "
                    "delay out of the sketch and raise its baud rate, or see docs/hardware.md"
                )
            return (
                f"{seen}. A line reads {escaped(line)}; it should hold one sample, as up to {MAX_COLUMNS} "
                "numbers with commas, tabs or spaces between them"
            )
        if self._fixed:
            return f"{seen} at {self.baud} baud. The sensor probably uses another baud rate: leave out --baud"
        return (
            f"{seen} at the baud rates tried. State the sensor's with --baud, and "
            "check that it speaks a protocol of docs/reference.md#wire-protocols"
        )
