"""Finds the blocks of a sketch that samples for a while and then prints, from the times its lines arrive.

A steady sensor behind a buffer has silences too, but then all that was held up arrives at once. After a
sketch's silence, the lines come at the pace of printing. Where printing is too fast to tell, blocks of
one length and a signal that jumps between them give it away.
"""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from firmware_bridge.protocols.messages import Lost, Rows
from firmware_bridge.seams import AFTER, Floats, judge_seams

BLOCK_END = "the sensor sends blocks, and did not sample between these two"

_SILENCE_S = 0.012  # shorter ones are those of USB
_SILENCE_LATER_S = 0.02  # or, once it lets bytes gather, those of the reader
_ATTENTIVE_S = 4.0
_CATCH_UP_S = 0.01
_PLAIN_SILENCE_S = 0.05
_LONG_SILENCE_S = 0.55  # no link holds lines back so long
_WATCH_S = 30.0  # a sketch that works in blocks shows it from the start
_FIRST_WAIT_S = 1.0  # so that blocks which are found by then are cut from the start
_LONGEST_WAIT_S = 4.0  # for the next silence, before a rate is measured
_FEWEST_ROWS = 32  # in a block
_ENOUGH_SILENCES = 4
_HISTORY_ROWS = 256
_SMALL_LOSS = 16  # lines that were damaged, and not a pause that a clock has shown


@dataclass
class _Silence:
    row: int  # samples before it
    seconds: float
    ended_s: float
    seam: int  # where in `signal` it lies
    signal: Floats = field(repr=False)
    backlog: int = 0  # samples that came at once after it
    backlog_s: float = 0.0  # that those took
    paced: bool = False  # too few of those for a steady sensor


class Pauses:
    def __init__(
        self, stated_hz: float | None, columns: Sequence[int], buffer: int | None, now_s: float
    ) -> None:
        """`buffer` is the length of a block where each line is one."""
        self.found = buffer is not None
        self.block = buffer  # samples, if all blocks have one length
        self._stated_hz = stated_hz
        self._columns = list(columns[:3])
        self._watching = buffer is None
        self._count = self._given = 0  # samples that have come, and that have been passed on
        self._first: tuple[float, int] | None = None  # the time of the first samples, and their number
        self._began_s = self._now_s = now_s
        self._history: Floats = np.empty((0, len(self._columns)))
        self._open: _Silence | None = None  # until its backlog is known
        self._silences: deque[_Silence] = deque(maxlen=512)
        self._harmless_s = 0.0  # the signal has run on across silences of this length
        self._paced = 0
        self._paced_s = 0.0
        self._wait_until_s = now_s + _FIRST_WAIT_S
        self._cuts: deque[int] = deque()
        self._phase = 0  # a sample with which a block began
        self._after_loss = True

    @property
    def undecided(self) -> bool:
        """Samples must be held back, since there may be a pause among them."""
        waiting = not self.found and self._now_s < self._wait_until_s
        return waiting or bool(self._open and (self.block or self._is_paced(self._open)))

    @property
    def attentive(self) -> bool:
        """The port should be read without delay, so that short silences show."""
        return (
            self._watching and not self.block and self._now_s < (self._first or (math.inf,))[0] + _ATTENTIVE_S
        )

    def arrive(self, now_s: float, withheld: int) -> None:
        """Bytes have come. `withheld` samples came before them, and are yet to be added."""
        silent_s, self._now_s = now_s - self._now_s, now_s
        if self._first is None or not self._watching:
            return
        if self._open and now_s > self._open.ended_s + _CATCH_UP_S:
            self._settle()
        if silent_s >= max(_SILENCE_S if self.attentive else _SILENCE_LATER_S, 1.5 * self._harmless_s):
            seam = len(self._history) + withheld
            self._open = _Silence(self._count + withheld, silent_s, now_s, seam, self._history)
        if not self.found and now_s > max(self._first[0] + _WATCH_S, self._wait_until_s):
            self._watching, self._open = False, None

    def add(self, message: Rows | Lost) -> None:
        count = _length(message)
        self._count += count
        if count and (self._first is None or self._first[0] == self._now_s):
            self._first = self._now_s, self._count
        # Lines from a pipe have no times of arrival, so the first wait also ends by their number.
        if not self._silences and self._count > _FIRST_WAIT_S * (self._stated_hz or math.inf):
            self._wait_until_s = 0.0
        if self._open:
            self._open.backlog += count
            self._open.backlog_s = self._now_s - self._open.ended_s
        if self._watching and not self.block and isinstance(message, Rows):
            values = message.values[:, self._columns]
            self._history = np.concatenate([self._history, values[-_HISTORY_ROWS:]])[-_HISTORY_ROWS:]
            if self._open:
                self._open.signal = np.concatenate([self._open.signal, values[: AFTER + 1]])

    def idle(self, now_s: float) -> None:
        """No bytes have come for a while, or none ever will if `now_s` is infinite."""
        self._settle()
        if self._stated_hz or now_s > self._wait_until_s:
            self._wait_until_s = 0.0

    def _settle(self) -> None:
        """No more samples count as the latest silence's backlog."""
        silence, self._open = self._open, None
        if silence is None or self._first is None:
            return
        silence.paced = self._is_paced(silence)
        if self.block:
            self._follow(silence)
            return
        self._silences.append(silence)
        telling = silence.paced and (not self._stated_hz or self._falls_short(silence))
        if telling or (silence.seconds >= _LONG_SILENCE_S and not self._stated_hz):
            patience_s = min(30 * silence.seconds, _LONGEST_WAIT_S)
            self._wait_until_s = max(self._wait_until_s, silence.ended_s + patience_s)
        if self._stated_hz:  # a gap too many costs little, so there is no need to be sure
            self._wait_until_s = min(self._wait_until_s, self._first[0] + _LONGEST_WAIT_S / 2)
        if telling:
            self._cuts += [silence.row] if self._stated_hz else []
            self._paced, self._paced_s = self._paced + 1, self._paced_s + silence.seconds
        self._look_for_equal_blocks()
        share = self._paced_s / (silence.ended_s - self._first[0])
        self.found |= self._paced > 2 * _ENOUGH_SILENCES + 1 and share > 0.2

    def cut(self, messages: Sequence[Rows | Lost], rate_hz: float) -> list[Rows | Lost]:
        """Take the messages that were added, in their order, and put a loss between each two blocks."""
        pieces: list[Rows | Lost] = []
        for message in messages:
            start, self._given = self._given, self._given + _length(message)
            if isinstance(message, Lost):
                pieces.append(message)
                self._after_loss = True
                continue
            rows = set(
                range((self._phase - start) % self.block, _length(message), self.block) if self.block else ()
            )
            while self._cuts and self._cuts[0] < self._given:
                rows.add(max(0, self._cuts.popleft() - start))
            for index, part in enumerate(
                np.split(message.values, sorted(rows)) if rows else [message.values]
            ):
                if index and not self._after_loss:
                    pieces.append(Lost(self._samples_between(rate_hz), BLOCK_END))
                    self._after_loss = True
                if len(part):
                    pieces.append(Rows(part, message.scale))
                    self._after_loss = False
        return pieces

    def _mean_hz(self, count: int, now_s: float) -> float | None:
        since_s, before = self._first or (now_s, 0)
        return (count - before) / (now_s - since_s) if count > before and now_s > since_s else None

    def _is_paced(self, silence: _Silence) -> bool:
        before_hz = self._mean_hz(silence.row - 1, silence.ended_s - silence.seconds)
        if before_hz and len(self._silences) > 1:  # a backlog at the start would inflate the mean for long
            one, other = self._silences[-2], self._silences[-1]
            before_hz = min(before_hz, (other.row - one.row + 1) / (other.ended_s - one.ended_s))
        return silence.backlog < (before_hz or self._stated_hz or 0) * (
            0.6 * silence.seconds + silence.backlog_s
        )

    def _falls_short(self, silence: _Silence) -> bool:
        """Whether fewer samples have come than the stated rate would have given."""
        return (self._mean_hz(self._count, silence.ended_s) or 0) < 0.9 * (self._stated_hz or 0)

    def _look_for_equal_blocks(self) -> None:
        latest = self._silences[-1]
        major = [each for each in self._silences if each.seconds >= latest.seconds / 2]
        lengths = np.diff([each.row for each in major])
        # Beside longer silences, these are the parts in which one block is printed.
        if not len(lengths) or any(e.paced and e.seconds > 3 * latest.seconds for e in major[-64:]):
            return
        equal = major[-1 - int(np.cumprod(lengths[::-1] == lengths[-1]).sum()) :]
        if lengths[-1] < _FEWEST_ROWS or len(equal) not in (_ENOUGH_SILENCES, 8, 16):
            return
        whole = [each for each in equal if len(each.signal) >= each.seam + AFTER]
        seams = judge_seams(
            [each.signal[max(0, each.seam - lengths[-1]) : each.seam + AFTER] for each in whole]
        )
        shortest_s, paced = min(each.seconds for each in equal), 2 * sum(e.paced for e in equal) >= len(equal)
        if self._stated_hz:
            timed = self._falls_short(equal[-1]) and (paced or shortest_s >= _PLAIN_SILENCE_S)
        else:  # where blocks come quickly, the seams get a second chance to show that nothing is missing
            heard = len(equal) > _ENOUGH_SILENCES or equal[-1].ended_s - equal[0].ended_s > 1
            timed = heard and (paced or shortest_s >= _LONG_SILENCE_S)
        if seams == "run on":  # a FIFO that is emptied now and then, or the parts of a block
            self._harmless_s = float(np.median([each.seconds for each in equal]))
            self._wait_until_s = min(self._wait_until_s, self._began_s + _FIRST_WAIT_S)
            self._paced, self._paced_s = 0, 0.0
            self._cuts.clear()
        elif seams == "jump" or timed:
            self.found, self.block, self._phase = True, int(lengths[-1]), equal[-1].row
            self._cuts.clear()
            self._silences = deque(equal[-1:])

    def _follow(self, silence: _Silence) -> None:
        """Blocks are cut by counting, as a busy reader can miss a silence. Silences keep that in step."""
        assert self.block
        last = self._silences[-1]
        if silence.seconds < 0.6 * min(last.seconds, self._silences[0].seconds):
            return
        if (silence.row - self._phase) % self.block:
            self._cuts.append(silence.row)
            if silence.row - last.row == self.block:
                self._phase = silence.row
        self._silences = deque([self._silences[0], silence])

    def _samples_between(self, rate_hz: float) -> int:
        """A pause lasts as long as the lines take, less the time that their samples stand for."""
        mean_hz = self._mean_hz(self._count, self._now_s)
        block = self.block or self._count / max(1, self._paced)
        return max(0, round(block * (rate_hz / mean_hz - 1))) if mean_hz else 0


def _length(message: Rows | Lost) -> int:
    if isinstance(message, Rows):
        return len(message.values)
    return message.samples if message.samples and message.samples < _SMALL_LOSS else 0
