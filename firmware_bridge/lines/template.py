"""Lines that a program prints: the same words each time, with numbers between them.

One row may take several lines, as when a sketch prints an accelerometer, a gyroscope and a temperature.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np

from firmware_bridge.lines.form import MAX_ROW_VALUES, BadLine, Column, Floats, Parsed, Unfinished
from firmware_bridge.lines.labels import names_of, shared_units, split_unit
from firmware_bridge.lines.timestamps import STAMP, all_seconds_of_day

MAX_LINES_PER_ROW = 16

_STAMP = re.sub(r"(?<!\\)\((?!\?)", "(?:", STAMP.pattern)
# No number that matches overflows a float32.
_NUMBER = r"[-+]?(?:\d{1,19}(?:\.\d{0,30})?|\.\d{1,30})(?:[eE](?:-\d{1,3}|\+?0{0,2}1?\d))?"
_ANY_NUMBER = rf"(?:{_NUMBER}|[-+]?(?i:nan|inf))"
# The digits of "CH 1:", "a[0]=", "x2:" and "m/s^2" are parts of words. Those of "X0.5" are not.
_START = r"(?<![\w.^*+-])(?!(?<=[A-Za-z][ \[(])\d+[\])]? ?[:=])|(?<=\b[XYZxyz])(?!\w* ?[:=])"
_NUMBERS = re.compile(rf"((?=[-+.\d])(?:{_START}){_NUMBER}(?![\d.]))", re.ASCII)
_STAMPS_AND_NUMBERS = re.compile(rf"({_STAMP}|{_NUMBERS.pattern[1:-1]})", re.ASCII)
_HAS_STAMP = re.compile(r"\d:\d\d:\d\d")
_NOISE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f]|(?:[\ufffd\udc80-\udcff].{0,3}){3}")
_LINE_END = ",;| \t"
_TO_SPACES = str.maketrans(",;|", "   ")
_LONGEST_BARE_LABEL = 8  # letters; longer words without a colon are a sentence
_LONGEST_LABEL = 256  # characters
_MOST_LABELS = 128
_MOST_FIXED_COLUMNS = 32

Skeleton = tuple[str, ...]  # the text around a line's numbers, without spaces


class Line(NamedTuple):
    text: str
    skeleton: Skeleton
    cells: list[str]


def dissect(text: str) -> Line:
    parts = _split(text)
    return Line(text, tuple("".join(part.split()) for part in parts[::2]), parts[1::2])


def find_rows(lines: Sequence[Line]) -> list[range]:
    """The stretches of these lines that are rows of the one form that most share. Empty if there is none."""
    filled = [at for at, line in enumerate(lines) if line.text.strip(_LINE_END)]
    skeletons = [lines[at].skeleton for at in filled]
    cycle = _cycle(skeletons)
    if not cycle:
        return []
    size = len(cycle)
    turns = [cycle[shift:] + cycle[:shift] for shift in range(size)]
    starts = [at for at in range(len(filled)) if tuple(skeletons[at : at + size]) in turns]
    best = min(starts[: 2 * size], key=lambda at: _rank_as_first(lines, filled[at]))
    rows = [
        range(filled[at], filled[at + size - 1] + 1)
        for at in starts
        if skeletons[at : at + size] == skeletons[best : best + size]
    ]
    return rows if _is_sample(_joined(lines, rows[-1])) else []


class Template:
    """`strict` is for a wire, which can lose a byte: a number must be finite, and have the usual decimals."""

    def __init__(self, lines: Sequence[Line], rows: Sequence[range], strict: bool) -> None:
        self.examples = [[cell for at in row for cell in lines[at].cells] for row in rows]
        example = _joined(lines, rows[-1])
        self._lines = example.count("\n") + 1
        parts = _split(example)
        between, cells = parts[::2], parts[1::2]
        units, labels = zip(*map(split_unit, between[1:]), strict=True)
        names = names_of([between[0], *labels[:-1]])
        stamps = [":" in cell for cell in cells]
        self.columns: Sequence[Column] = list(map(Column, names, shared_units(names, units, cells), stamps))
        numbers = [_NUMBER if strict else _ANY_NUMBER] * len(cells)
        if strict and len(cells) <= _MOST_FIXED_COLUMNS:
            numbers = list(map(_number_pattern, zip(*self.examples[1:], strict=True)))
        fields = [_STAMP if stamp else number for stamp, number in zip(stamps, numbers, strict=True)]
        self._pattern, self._is_stamp = _compile(between, fields)

    def parse(self, text: str, wanted: Sequence[int]) -> Iterator[Parsed]:
        parts, step = self._pattern.split(text), len(self._is_stamp) + 1
        breaks = [at for at, skipped in enumerate(parts[:-1:step]) if skipped.strip()]
        matches = list(self._pattern.finditer(text)) if breaks else []
        position = offset = 0
        for first, stop in pairwise([0, *breaks, len(parts) // step]):
            if stop > first:
                yield self._convert(parts[first * step : stop * step])[:, wanted]
            skipped = parts[stop * step]
            is_last = stop * step == len(parts) - 1
            start = (len(text) if is_last else matches[stop].start()) - len(skipped)
            offset, position = offset + text.count("\n", position, start), start
            lines = skipped.split("\n")
            filled = [at for at, line in enumerate(lines) if line.strip()]
            judged = max(0, len(filled) - (self._lines - 1)) if is_last else len(filled)
            yield from (BadLine(offset + at, lines[at]) for at in filled[:judged])
            if judged < len(filled):
                yield Unfinished("\n".join(lines[filled[judged] :]))

    def _convert(self, parts: list[str]) -> Floats:
        step, tables = len(self._is_stamp) + 1, []
        for group, is_stamp in enumerate(self._is_stamp, 1):
            cells = parts[group::step]
            if is_stamp:
                values = all_seconds_of_day(np.array(cells, "S64"))
            else:
                values = np.array(" ".join(cells).translate(_TO_SPACES).split(), np.float64)
            tables.append(values.reshape(len(cells), -1))
        return np.hstack(tables)


def _split(text: str) -> list[str]:
    pattern = _STAMPS_AND_NUMBERS if _HAS_STAMP.search(text) else _NUMBERS
    return pattern.split(text.rstrip(_LINE_END), MAX_ROW_VALUES + 1)


def _joined(lines: Sequence[Line], row: range) -> str:
    return "\n".join(filter(None, (lines[at].text.rstrip(_LINE_END) for at in row)))


def _cycle(skeletons: Sequence[Skeleton]) -> tuple[Skeleton, ...]:
    late = skeletons[len(skeletons) // 4 :]
    sizes = range(1, min(MAX_LINES_PER_ROW, max(1, len(late) // 3)) + 1)
    fits = {size: sum(map(tuple.__eq__, late, late[size:])) / max(1, len(late) - size) for size in sizes}
    for size in sorted(
        (size for size in sizes if fits[size] >= 0.75), key=lambda size: -round(5 * fits[size])
    ):
        windows = Counter(tuple(late[at : at + size]) for at in range(len(late) - size + 1))
        if not _repeats(cycle := windows.most_common(1)[0][0]):
            return cycle
    return tuple(each for each, count in Counter(late).most_common(1) if count > 0.6 * len(late))


def _repeats(cycle: tuple[Skeleton, ...]) -> bool:
    """The same lines twice in succession are two samples, with a remark now and then, and not one row."""
    twice = cycle * 2
    return any(
        twice[at : at + size] == twice[at + size : at + 2 * size] and max(map(len, twice[at : at + size])) > 1
        for size in range(1, len(cycle) // 2 + 1)
        for at in range(len(cycle))
    )


def _rank_as_first(lines: Sequence[Line], at: int) -> tuple[bool, ...]:
    """Lines may begin in mid-row. A row begins after an empty line, or with acceleration or x."""
    words = lines[at].skeleton[0].lower()
    after_empty = at > 0 and not lines[at - 1].text.strip()
    return not after_empty, "acc" not in words, "x" not in words


def _is_sample(text: str) -> bool:
    parts = _split(text)
    if not 1 < len(parts) <= 2 * MAX_ROW_VALUES + 1 or _NOISE.search(text):
        return False
    worded = sum(bool(part.strip(_LINE_END)) for part in parts[::2]) + sum(
        ":" in cell for cell in parts[1::2]
    )
    turns = sum(a.strip() != b.strip() for a, b in pairwise(parts[::2]))
    if max(worded, turns) > _MOST_LABELS or max(map(len, parts)) > _LONGEST_LABEL:
        return False
    labels = {parts[0], *(split_unit(part)[1] for part in set(parts[2::2]))}
    bare = [sum(map(str.isalpha, label)) for label in labels if not re.search("[:=\n]", label)]
    return max(bare, default=0) <= (_LONGEST_BARE_LABEL if len(parts) > 3 else 1)


def _number_pattern(examples: Sequence[str]) -> str:
    """Where a sketch prints fixed decimals, a number with others has lost a byte."""
    fractions = [number.partition(".")[2] for number in examples]
    decimals, count = Counter(len(each) if each.isdigit() else 0 for each in fractions).most_common(1)[0]
    # A few values may share their decimals by chance, as those of a machine at rest do.
    if decimals and count >= len(examples) - 1 and len(set(examples)) > len(examples) // 4:
        return rf"[-+]?\d{{0,19}}\.\d{{{decimals}}}"
    return _NUMBER


def _compile(between: Sequence[str], fields: Sequence[str]) -> tuple[re.Pattern[str], list[bool]]:
    """A row's pattern, with a group for each stretch of numbers without words, and which are timestamps."""
    pattern = ""
    is_stamp: list[bool] = []
    for (before, field), run in groupby(
        zip(between, fields, strict=False), lambda f: (f[0].strip(" \t"), f[1])
    ):
        count, literal = len(list(run)), _literal(before) if before or not pattern else r"[ \t]+"
        if pattern and not before.strip(_LINE_END) and field != _STAMP and not is_stamp[-1]:
            pattern = f"{pattern[:-1]}(?:{literal}{field}){{{count}}})"
        elif not before.strip(_LINE_END) and field != _STAMP:
            apart = literal if before else r"[ \t]+"
            pattern += f"{literal}({field}(?:{apart}{field}){{{count - 1}}})"
            is_stamp.append(False)
        else:
            pattern += f"{literal}({field})" * count
            is_stamp += [field == _STAMP] * count
    end = _literal(between[-1]).removesuffix(r"[ \t]*")
    return re.compile(rf"^{pattern}{end}[,;| \t]*\n+", re.ASCII | re.MULTILINE), is_stamp


def _literal(text: str) -> str:
    """Spaces vary, as where numbers are padded to one width."""
    lines = ["".join(r"[ \t]*" + re.escape(word) for word in line.split()) for line in text.split("\n")]
    return r"[,;| \t]*\n(?:[ \t]*\n)*".join(lines) + r"[ \t]*"
