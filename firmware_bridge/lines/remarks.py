"""Tells what a program says between its samples from what is left of a damaged sample."""

from __future__ import annotations

import re
from collections.abc import Sequence

from firmware_bridge.lines.form import Column
from firmware_bridge.lines.units import acceleration, is_unit, seconds_per

DEVICE_ERROR = re.compile(r"<?ERR[ -~]*", re.IGNORECASE)

_REMARK = re.compile(
    r"""\s*(?:
        (?:[a-z\#\[(<>*/=]|--)[ -~\t]+             # words, or a rule
        | [-+]?[\d:]+(?:\.\d+)?:?[ \t]+[a-z%][ -~\t]*  # a reading or a time, then words
        | [-+]?\d+(?:\.\d+)?(?:[CV%]|[a-z/]{2,4})  # a reading with its unit
    )""",
    re.IGNORECASE | re.VERBOSE,
)
_READING = re.compile(r"\s*(?:[A-Za-z][\w ]{0,30}[:=] *)?[-+]?\d+(?:\.\d+)? ?(\S{1,5})\s*")
_FAILED_NUMBER = re.compile(r"[-+\d.,;\s]*(?:nan|inf|ovf)\b", re.IGNORECASE)
_SIGNS = re.compile("[°µ²\ufffd]")


def is_remark(line: str, columns: Sequence[Column]) -> bool:
    if not _REMARK.fullmatch(_SIGNS.sub("u", line)) or DEVICE_ERROR.match(line) or _FAILED_NUMBER.match(line):
        return False
    labels = {column.name.rpartition(" ")[2] for column in columns}
    return not labels.intersection(re.findall(r"\b(\w{1,32}) ?[:=]", line))


def is_reading(line: str, columns: Sequence[Column]) -> bool:
    """A remark such as "Battery: 3.71 V". Unlike a banner or a rule, it is no sign that sampling stopped."""
    unit = found[1] if (found := _READING.fullmatch(line)) else ""
    own = acceleration(unit) or seconds_per(unit) or any(column.unit == unit for column in columns)
    return is_unit(unit) and not own and is_remark(line, columns)
