"""One JSON object to a line, with its keys in any order."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from operator import itemgetter
from typing import Any

import numpy as np

from firmware_bridge.lines.cells import kind_of
from firmware_bridge.lines.form import BadLine, Column, Parsed
from firmware_bridge.lines.labels import run_names
from firmware_bridge.lines.timestamps import seconds_of_day
from firmware_bridge.lines.units import is_unit

_UNIT_KEYS = ("unit", "units")


def read_object(line: str) -> dict[str, Any] | None:
    """The values of a line that holds an object, by names such as "accel x"."""
    try:
        found = json.loads(line)
        return dict(_leaves("", found)) if isinstance(found, dict) else None
    except (ValueError, RecursionError):
        return None


class JsonLines:
    def __init__(self, objects: Sequence[dict[str, Any]]) -> None:
        seen = Counter(key for each in objects for key, value in each.items() if _kind(value) != "text")
        usual = Counter(map(tuple, objects)).most_common(1)[0][0]
        self._keys = [key for key in usual if seen[key] > len(objects) / 2]
        example = {key: value for each in objects for key, value in each.items() if _kind(value) != "text"}
        units = {
            key: value for key, value in objects[-1].items() if isinstance(value, str) and is_unit(value)
        }
        self.columns: Sequence[Column] = [
            Column(
                key if key.strip() else "",
                next(filter(None, (units.get(name) for name in _unit_keys(key))), None),
                _kind(example[key]) == "stamp",
            )
            for key in self._keys
        ]
        self.unit = next(filter(None, map(units.get, _UNIT_KEYS)), None)  # of the line as a whole

    def parse(self, text: str, wanted: Sequence[int]) -> Iterator[Parsed]:
        keys = [self._keys[index] for index in wanted]
        parsers = [seconds_of_day if self.columns[index].is_stamp else float for index in wanted]
        lines = text.split("\n")
        try:  # the usual objects, of nothing but numbers, all at once
            filled = list(filter(None, lines))
            table = np.array(list(map(itemgetter(*keys), json.loads(f"[{','.join(filled)}]"))))
            if table.dtype.kind in "fi" and table.size == len(filled) * len(keys) > 0:
                yield table.reshape(len(filled), -1).astype(np.float64)
                return
        except (ValueError, LookupError, TypeError, RecursionError):
            pass
        rows = []
        for offset, line in enumerate(lines):
            try:
                found = read_object(line) or {}
                rows.append([parse(found[key]) for parse, key in zip(parsers, keys, strict=True)])
            except (ValueError, KeyError, TypeError, OverflowError):
                if line.strip():
                    yield from [np.array(rows)] if rows else []
                    rows = []
                    yield BadLine(offset, line)
        if rows:
            yield np.array(rows)


def _unit_keys(key: str) -> list[str]:
    """A unit beside a number, or one level up, in an object inside the line."""
    owners = (key, key.rpartition(" ")[0], key.rsplit(" ", 2)[0])
    return [f"{owner} {word}" for owner in owners for word in _UNIT_KEYS]


def _kind(value: object) -> str:
    kind = "number" if type(value) in (int, float) else kind_of(value) if isinstance(value, str) else "text"
    return kind if kind in ("number", "stamp") else "text"


def _leaves(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict):
        for key, member in value.items():
            inner = f"{name} {key}" if name else key
            yield from _leaves(inner, member) if isinstance(member, dict | list) else [(inner, member)]
    elif not isinstance(value, list):
        yield name, value
    elif value and isinstance(value[0], dict | list):  # a buffer of samples
        for index, member in enumerate(value):
            yield from ((f"{key}.{index}", leaf) for key, leaf in _leaves(name, member))
    elif value:
        yield from zip(run_names(name, len(value)), value, strict=True)
