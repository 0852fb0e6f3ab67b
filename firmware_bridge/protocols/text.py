"""Text lines, as sketches print them for Arduino's plotter, Edge Impulse or NanoEdge."""

from __future__ import annotations

import re
from collections import Counter, deque

import numpy as np

from firmware_bridge.channels import is_clock
from firmware_bridge.errors import UserError
from firmware_bridge.lines.form import BadLine, Floats, Unfinished
from firmware_bridge.lines.labels import shared_units
from firmware_bridge.lines.layout import LineLayout, find_layout
from firmware_bridge.lines.live_clock import LineClock, find_clocks
from firmware_bridge.lines.remarks import DEVICE_ERROR, is_remark
from firmware_bridge.lines.template import MAX_LINES_PER_ROW, dissect
from firmware_bridge.lines.units import unit_in
from firmware_bridge.protocols.messages import Decoder, Layout, Lost, Message, Rows, escaped, split_at_losses
from firmware_bridge.stream import Notice

LINES_TO_LEARN = 128
MAX_COLUMNS = 32
MAX_LINE_BYTES = 1 << 17

_LONG_LINES_TO_LEARN, _VALUES_TO_LEARN = 3, 4096  # enough, where each line is a buffer
_MAX_HEARD_CHARS = 1 << 21
_LONGEST_REMARK = 1024
_FIGURES = re.compile(r"[\da-f]*\d[\da-f]*|[-. ]", re.IGNORECASE)
_JSON_KEY = re.compile(r'"([^"]{1,64})" ?:')
_MAX_REMARKS = 64


class TextDecoder(Decoder):
    """Learns the lines' layout from the first ones, then reads them in bulk.

    A line may have been cut by whatever stands next to it, and a cut number is still a number. So the
    first line is never trusted, nor those on either side of a bad one.
    """

    def __init__(self, names: tuple[str, ...] = ()) -> None:
        """`names` are those of an earlier header: a sketch prints it only once."""
        self.buffer: int | None = None  # samples, where each line holds many
        self.doubt = ""  # why the lines that were heard are not read
        self._names = names
        self._tail = b""
        self._after_return = False
        self._heard: deque[tuple[str, int]] = deque()
        self._heard_chars = 0
        self._kinds: Counter[int] = Counter()
        self._lines: _Lines | None = None

    @property
    def withheld(self) -> int:
        """Samples that have arrived, and are held until the next line shows that they were not cut."""
        return self._lines.withheld if self._lines else 0

    def feed(self, data: bytes) -> list[Message]:
        fresh = data.removeprefix(b"\n") if self._after_return else data
        self._after_return = data.endswith(b"\r") if data else self._after_return
        octets = self._tail + fresh.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        end = octets.rfind(b"\n") + 1
        self._tail = octets[end : end + MAX_LINE_BYTES + 1]
        text = octets[:end].decode(errors="replace")
        if self._lines:
            return self._lines.feed(text)
        messages: list[Message] = []
        for line in re.finditer(r"(.*)\n", text):
            if DEVICE_ERROR.fullmatch(line[1]):
                messages.append(_device_error(line[1]))
            elif self._hear(line[1]) and (first := self._begin(text[line.end() :])):
                return messages + first
        return messages

    def pause(self) -> list[Message]:
        return self._lines.pause() if self._lines else []

    def _hear(self, text: str) -> bool:
        """Return whether enough lines of one kind have come."""
        line = dissect(text if len(text) <= MAX_LINE_BYTES else "")
        kind = hash(frozenset(_JSON_KEY.findall(line.text)) if text.startswith('{"') else line.skeleton)
        self._heard.append((line.text, kind))
        self._heard_chars += len(line.text)
        self._kinds[kind] += 1
        while (
            len(self._heard) > 2 * LINES_TO_LEARN * MAX_LINES_PER_ROW or self._heard_chars > _MAX_HEARD_CHARS
        ):
            oldest, its_kind = self._heard.popleft()
            self._heard_chars -= len(oldest)
            self._kinds[its_kind] -= 1
            if not self._kinds[its_kind]:
                del self._kinds[its_kind]
        count, width = self._kinds[kind], len(line.cells)
        long = width > MAX_COLUMNS and count >= _LONG_LINES_TO_LEARN and count * width >= _VALUES_TO_LEARN
        return long or (width > 0 and count >= LINES_TO_LEARN)

    def _begin(self, rest: str) -> list[Message]:
        lines, kinds = [text for text, _ in self._heard], [kind for _, kind in self._heard]
        self._heard.clear()
        self._kinds.clear()
        self._heard_chars = 0
        del lines[: max(0, kinds.index(kinds[-1]) - 2 * MAX_LINES_PER_ROW)]  # a long boot message
        try:
            layout = find_layout(lines, live=True)
        except UserError as error:
            self.doubt = str(error)
            return []
        text = "\n".join(lines[len(layout.preamble) :]) + "\n"
        columns = layout.columns
        tables = [each for each in layout.parse(text, range(len(columns))) if isinstance(each, np.ndarray)]
        if len(columns) > MAX_COLUMNS or sum(map(len, tables)) < (
            2 if layout.buffers else LINES_TO_LEARN // 3
        ):
            return []
        names = ["time" if column.is_stamp else column.name for column in columns]
        above = next(filter(str.strip, reversed(layout.preamble)), "")
        has_header = all(name and name in above for name in names)  # which shows that the next line is whole
        if not any(names) and len(self._names) == len(names):
            names = list(self._names)
        names = [name or str(place) for place, name in enumerate(names)]
        examples = np.concatenate(tables)[1:]
        values = np.nan_to_num(examples[0] if layout.buffers else examples).clip(-1e38, 1e38)
        clocks = find_clocks(values.T, list(map(is_clock, names)))
        for found in clocks:
            if not is_clock(names[found.column]):
                names[found.column] = "counter" if found.counts_lines else "time"
        clock = max(clocks, key=lambda found: found.counts_lines, default=None)
        own = [column.unit or unit_in(name) for column, name in zip(columns, names, strict=True)]
        units = tuple(unit or layout.unit for unit in shared_units(names, own))
        self.recognised, self.doubt = True, ""
        self.buffer = len(layout.buffers.places) if layout.buffers else None
        self._lines = _Lines(layout, clock, trusted=has_header)
        return [Layout(tuple(names), units=units if any(units) else ()), *self._lines.feed(text + rest)]


class _Lines:
    """Whole lines of a known layout."""

    def __init__(self, layout: LineLayout, clock: LineClock | None, trusted: bool) -> None:
        self._layout = layout
        self._clock = clock
        self._trusted = trusted  # the next line is known to have its beginning
        self._held: Floats | None = None  # the latest good row, until the next one shows that it was whole
        self._unfinished = ""
        self._is_first = True
        self._started = False
        self._dropped = 0
        self._bad_lines = 0
        self._last_bad = ""
        self._remarks: deque[str] = deque(maxlen=_MAX_REMARKS)

    @property
    def withheld(self) -> int:
        return int(self._held is not None)

    def feed(self, text: str) -> list[Message]:
        messages: list[Message] = []
        text, self._unfinished = self._unfinished + text, ""
        for piece in self._layout.parse(text, range(len(self._layout.columns))):
            if isinstance(piece, Unfinished):
                self._unfinished = piece.text
            elif isinstance(piece, BadLine):
                messages += self._bad(piece.text[:_LONGEST_REMARK])
            elif np.abs(piece).max() < 1e38:
                messages += self._good(piece)
            else:  # JSON has ways to say "not a number"
                for row in piece:
                    messages += self._good(row[None]) if np.abs(row).max() < 1e38 else self._bad("nan")
        return messages

    def pause(self) -> list[Message]:
        held, self._held = self._held, None
        messages = [] if held is None else self._convert(held)
        if self._clock is None and not self._layout.buffers:
            self._trusted = False
            self._started = False  # the pause itself is the gap
            messages.append(
                Lost(None, "the lines stopped for a while, and nothing in them shows what was lost")
            )
        return messages

    def _good(self, rows: Floats) -> list[Message]:
        self._is_first = False
        if not self._trusted:
            rows = rows[1:]
            self._dropped += 1
            self._trusted = True
        if self._layout.buffers:  # the next line may be long in coming, and a gap follows each anyway
            return [Rows(rows.reshape(-1, rows.shape[2]).astype(np.float32))] if len(rows) else []
        if not len(rows):
            return []
        rows = rows if self._held is None else np.concatenate([self._held, rows])
        self._held = rows[-1:]
        return self._convert(rows[:-1])

    def _bad(self, line: str) -> list[Message]:
        if self._is_first and not self._trusted:
            self._is_first, self._trusted = False, True  # its beginning came before the listener did
            return []
        if self._is_routine(line):
            return []
        self._dropped += 1 + self.withheld
        self._held = None
        self._trusted = False
        self._bad_lines += 1
        self._last_bad = escaped(line.encode())
        if DEVICE_ERROR.fullmatch(line):
            return [_device_error(line)]
        return [
            Notice("bad_lines", f"lines that are no samples: {self._bad_lines}, the latest {self._last_bad}")
        ]

    def _is_routine(self, line: str) -> bool:
        """A remark that was seen before is a status line. A new one may be a boot."""
        if not is_remark(line, self._layout.columns):
            return False
        if any(isinstance(each, np.ndarray) for each in self._layout.parse(f"0{line[1:]}\n", [0])):
            return False  # one wrong byte makes no word
        wording = _FIGURES.sub("", line)
        if wording in self._remarks:
            return self._trusted
        self._remarks.append(wording)
        return False

    def _convert(self, values: Floats) -> list[Message]:
        if not len(values):
            return []
        losses = {}
        if self._dropped and self._started:
            losses[0] = Lost(self._dropped, f"a line was no sample: {self._last_bad}")
        if self._clock:
            losses |= self._clock.losses(values[:, self._clock.column])
        self._started, self._dropped = True, 0
        return split_at_losses(values.astype(np.float32), losses)


def _device_error(line: str) -> Notice:
    return Notice("sensor_error", f"the sensor reports {escaped(line.encode(), 120)}")
