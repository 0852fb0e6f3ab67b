"""Reads a table whose columns have fixed decimals, as loggers print them, eight digits at a time.

It works on whole arrays, and is faster than `numpy.loadtxt`, which remains for all that this declines.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from firmware_bridge.lines.form import Floats
from firmware_bridge.lines.timestamps import all_seconds_of_day

Indexes = NDArray[np.intp]
Words = NDArray[np.uint64]

_LONGEST = 24  # characters of a number, without its sign
_PADDING = b"0" * _LONGEST  # so that the words of the first cell lie inside the text
_MOST_ODD_SHARE = 0.05  # of cells, such as 1e-05, that are read one by one
_ROWS_TO_TRY, _COLUMNS_TO_TRY = 8, 32
_LINE_FEED, _MINUS = b"\n-"
_EACH_BYTE = 0x0101010101010101
_LAST_BYTES = np.array([2**64 - 2 ** (64 - 8 * count) for count in range(9)], np.uint64)


def read_decimals(
    text: bytes, separator: bytes, width: int, places: Sequence[int], stamps: Collection[int] = ()
) -> Floats | None:
    """The cells at `places` of lines that have `width` cells each. Raises ValueError for a bad cell."""
    groups = _by_decimals(text, separator, width, [at for at in places if at not in stamps])
    if groups is None:
        return None
    text = _PADDING + text
    octets = np.frombuffer(text, np.uint8)
    line_feeds = octets == _LINE_FEED
    ends: Indexes = np.flatnonzero(line_feeds | (octets == ord(separator)))
    if len(ends) != width * np.count_nonzero(line_feeds) or not line_feeds[ends[width - 1 :: width]].all():
        return None
    starts = np.concatenate(([len(_PADDING)], ends[:-1] + 1)).reshape(-1, width).T
    ends = ends.reshape(-1, width).T
    table = np.empty(ends.shape)
    for decimals, columns in groups.items():
        values = _numbers(text, starts[columns].ravel(), ends[columns].ravel(), decimals)
        if values is None:
            return None
        table[columns] = values.reshape(len(columns), -1)
    for place in stamps:
        sizes = ends[place] - starts[place]
        cells = sliding_window_view(np.pad(octets, (0, sizes.max())), sizes.max())[starts[place]]
        if np.ptp(sizes):
            cells *= np.arange(cells.shape[1]) < sizes[:, None]
        table[place] = all_seconds_of_day(cells.view(f"S{cells.shape[1]}")[:, 0])
    return table.T if list(places) == list(range(width)) else table[places].T


def _by_decimals(
    text: bytes, separator: bytes, width: int, places: Sequence[int]
) -> dict[int | None, list[int]] | None:
    """The columns by their decimals, which are None without a point. None if the first rows disagree."""
    groups: dict[int | None, list[int]] = {}
    count = max(1, _ROWS_TO_TRY // (1 + width // 16))
    rows = [line.split(separator) for line in text.split(b"\n", count)[:-1]]
    if (
        not rows
        or any(len(row) != width for row in rows)
        or b"e" in rows[0][places[0] if places else 0].lower()
    ):
        return None
    for at in places[:_COLUMNS_TO_TRY]:
        found = {len(row[at]) - row[at].find(b".") - 1 if b"." in row[at] else None for row in rows}
        if len(found) > 1:
            return None
        groups.setdefault(found.pop(), []).append(at)
    if len(places) > _COLUMNS_TO_TRY:  # a buffer, whose values are all printed alike
        return {decimals: list(places) for decimals in groups} if len(groups) == 1 else None
    return groups


def _numbers(text: bytes, starts: Indexes, ends: Indexes, decimals: int | None) -> Floats | None:
    words: Words = np.ndarray(len(text) - 7, "<u8", text, strides=(1,))  # one begins at every byte
    negative = np.frombuffer(text, np.uint8).take(starts) == _MINUS
    lengths = ends - starts - negative
    odd = (lengths > _LONGEST) | (lengths < (1 if decimals is None else max(2, decimals + 1)))
    values, scale = np.zeros(len(ends)), 1.0
    for done in range(0, min(int(lengths.max()), _LONGEST), 8):
        point = decimals - done if decimals is not None and 0 <= decimals - done < 8 else None
        part, wrong = _eight_characters(words[ends - (done + 8)], lengths - done, point)
        odd |= wrong
        values += part * scale
        scale *= 1e8 if point is None else 1e7
    values /= 10.0 ** min(decimals or 0, _LONGEST)
    values *= 1 - 2 * negative.view(np.int8)
    cells = np.flatnonzero(odd).tolist()
    if len(cells) > _MOST_ODD_SHARE * len(values):
        return None
    values[cells] = [float(text[starts[cell] : ends[cell]]) for cell in cells]
    return values


def _eight_characters(
    words: Words, counts: Indexes, point: int | None
) -> tuple[NDArray[np.int64], NDArray[np.bool_]]:
    """The numbers in the last `counts` bytes, with `point` digits after a point, and which are not so."""
    at_point = 0 if point is None else 1 << 8 * (7 - point)
    words ^= np.uint64(ord("0") * _EACH_BYTE ^ (ord("0") ^ ord(".")) * at_point)
    words &= _LAST_BYTES.take(counts, mode="clip")
    # This sets a byte's top bit if a digit is above nine, or if the point is anything else.
    wrong = (words + np.uint64(0x76 * _EACH_BYTE + 9 * at_point) | words) & np.uint64(0x80 * _EACH_BYTE)
    if at_point:
        words += (words & np.uint64(at_point - 1)) * np.uint64(255)  # what precedes it moves into its place
    # Neighbours are joined three times: digits to pairs, pairs to fours, fours to eight.
    for bits, scale, kept in ((8, 10, 0x00FF00FF00FF00FF), (16, 100, 0x0000FFFF0000FFFF), (32, 10_000, 0)):
        words *= np.uint64((scale << bits) + 1)
        words >>= np.uint64(bits)
        if kept:
            words &= np.uint64(kept)
    return words.view(np.int64), wrong != 0
