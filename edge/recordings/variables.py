"""Finds the arrays and their units in the nested variables of a MAT, HDF5, JSON or Parquet file."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from edge.recordings.arrays import Series, gather, series_of
from edge.recordings.contents import MAX_CHANNELS, Contents
from firmware_bridge.errors import UserError
from firmware_bridge.lines.cells import kind_of
from firmware_bridge.lines.timestamps import all_seconds_of_day
from firmware_bridge.lines.turns import refuse_long_format
from firmware_bridge.lines.units import is_unit

_MAX_VARIABLES = 16 * MAX_CHANNELS
_DATA = ("data", "values")
_UNIT = re.compile(r"((acc|vib|data|signal|y)[a-z]*_?)?units?(_string)?")
_COLUMN_NAMES = re.compile(r"(column|channel|axis)_?(name|label)s|columns|channels|axes|labels|names")
_QUANTITY = re.compile(r"\s*(\d+(?:\.\d*)?(?:[eE][-+]?\d+)?)\s*([A-Za-z/]{0,4})\s*")


def gather_variables(variables: Mapping[str, Any]) -> Contents:
    series = []
    for one in _walk("", variables):
        series.append(one)
        check_count(len(series))
    return gather(series)


def check_count(variables: int) -> None:
    if variables > _MAX_VARIABLES:
        raise UserError(f"it holds more than {_MAX_VARIABLES} variables, which is the limit.")


def from_json(value: Any) -> Any:
    """The same with arrays for lists of numbers or times, and with a column for each key of many records."""
    if isinstance(value, dict):
        if len(value) > 1 and all(map(str.isdecimal, value)):  # as pandas writes a column
            return from_json(list(value.values()))
        return {key: from_json(member) for key, member in value.items()}
    if not isinstance(value, list) or not value:
        return value
    first = next((member for member in value if member is not None), None)
    if isinstance(first, dict) and len(value) > MAX_CHANNELS // 16:
        records = [member or {} for member in value]
        rows = [[str(each.get(key))[:32] for key in first] for each in records[:256]]
        refuse_long_format(rows, dict(enumerate(first)))
        return {key: from_json([each.get(key) for each in records]) for key in first}
    if isinstance(first, str) and kind_of(first) == "stamp":
        with suppress(ValueError):
            return {"name": "time", "unit": "s", "data": all_seconds_of_day(np.array(value, "S64"))}
        raise UserError("a list of times in it holds something else too. Mend or remove that.")
    try:
        return value if isinstance(first, bool) else np.array(value, float)
    except (TypeError, ValueError):
        if isinstance(first, int | float):
            raise UserError(
                "a list of numbers in it holds something else too. Mend or remove that."
            ) from None
        return value[:MAX_CHANNELS] if isinstance(first, str) else list(map(from_json, value))


def _walk(name: str, value: Any, unit: str | None = None) -> Iterator[Series]:
    prefix = f"{name}." if name else ""
    if isinstance(value, Mapping):
        texts = {key.lower(): words for key, member in value.items() if (words := _words(member))}
        units = next((words for key, words in texts.items() if _UNIT.fullmatch(key)), [])
        titles = next((words for key, words in texts.items() if _COLUMN_NAMES.fullmatch(key)), [])
        for key, member in value.items():
            if key.startswith("__") and not key.startswith("__index"):
                continue
            # Loggers export each channel as a struct of its name, unit and data.
            own = texts.get("name", [""])[0] if key.lower() in _DATA else ""
            stated = texts.get(f"{key.lower()}_unit") or texts.get(f"{key.lower()}_units")
            found = list(_walk(own or prefix + key, member, units[0] if len(units) == 1 else unit))
            yield from _described(found, titles, stated or (units if len(units) > 1 else []))
    elif words := _words(value):
        if len(words) == 1 and (quantity := _QUANTITY.fullmatch(words[0])):  # as in "25.6 kHz"
            yield from series_of(f"{name} {quantity[2]}".strip(), np.array([float(quantity[1])]))
    elif isinstance(value, list) or (isinstance(value, np.ndarray) and value.dtype == object):
        members = value if isinstance(value, list) else list(value.flat)
        for index, member in enumerate(members):
            yield from _walk(name if len(members) == 1 else f"{prefix}{index}", member, unit)
    elif hasattr(value, "_fieldnames"):  # SciPy leaves the structs in a matrix of cells as objects
        yield from _walk(name, {key: getattr(value, key) for key in value._fieldnames})
    elif isinstance(value, int | float | np.number):
        yield from series_of(name, np.array([value]))
    elif hasattr(value, "dtype") and not hasattr(value, "nnz"):
        yield from (replace(one, common_unit=unit) for one in series_of(name, value))


def _described(found: list[Series], titles: list[str], units: list[str]) -> Iterator[Series]:
    """Give a matrix's columns the names and units that stand beside it."""
    for index, one in enumerate(found):
        if len(titles) == len(found) > 1:
            one = replace(one, name=titles[index])
        if len(units) in (1, len(found)) and is_unit(unit := units[index % len(units)]):
            one = replace(one, common_unit=unit) if len(units) == 1 else replace(one, unit=unit)
        yield one


def _words(value: Any) -> list[str]:
    """The strings of a value that is a string, or a short list of them."""
    if isinstance(value, np.ndarray) and value.dtype.kind in "OSU" and value.size <= MAX_CHANNELS:
        value = value.ravel().tolist()
    members = value if isinstance(value, list) else [value]
    if not all(isinstance(member, str | bytes) for member in members):
        return []
    return [(each.decode(errors="replace") if isinstance(each, bytes) else each).strip() for each in members]
