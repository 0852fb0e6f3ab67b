"""The named numbers and the unit that the lines above a text recording's samples state."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from firmware_bridge.lines.cells import SEPARATORS, plain_number, split
from firmware_bridge.lines.units import is_unit

_LONGEST_LINE = 2000  # characters that are looked at
_SETTING = re.compile(
    r"(?<![\w.])([A-Za-z][A-Za-z_ ]{0,30}?(?:[(\[][^)\]]{1,8}[)\]])?)\"?[\s:=,;|]{1,8}\"?"
    r"(\d[\d.,]{0,20}(?<=\d)(?:[eE][-+]?\d+)?)\"?[ ,;\t]?\"?([kM]?Hz|[kM]?Sa?/s|k?sps|rpm|[mnu\u00b5]?s\b)?",
    re.IGNORECASE,
)
_UNIT_SETTING = re.compile(r"(\w*?)[ _]?units?\"?[\s:=,;]{1,8}[\"(\[]?([A-Za-z][^\s,;\")\]]*)", re.IGNORECASE)
_IN_UNIT = re.compile(
    r"\b(?:acc\w*|values|data|amplitudes?) (?:are |is )?in ([^\s,;\"]+?)\.?(?![^\s,;\"])", re.I
)
_OF_ANOTHER = re.compile(r"x|h|horizontal|time|temp\w*|gyr\w*|speed|freq\w*", re.IGNORECASE)


def named_numbers(preamble: Sequence[str], thousands: str | None) -> Iterator[tuple[str, float]]:
    """As in "Sample rate: 25.6 kHz", or in a row of names above a row of values."""
    lines = [line[:_LONGEST_LINE] for line in preamble]
    rows = [split(line, _separator(line)) for line in lines]
    texts = [
        line if re.search("[:=]", line) else "\t".join(row) for line, row in zip(lines, rows, strict=True)
    ]
    for names, values in pairwise(rows):
        if not any(map(plain_number, names)) and sum(map(bool, names)) == sum(map(bool, values)) > 1:
            texts += [f"{name}: {value}" for name, value in zip(names, values, strict=False)]
    for text in texts:
        for name, number, unit in _SETTING.findall(text):
            value = plain_number(number, thousands or ",")
            words = name.split()
            # "Accel data rate" is a data rate, but "baud rate" is not a rate, nor "max rpm" a speed.
            fewest = 2 if words[-1].lower().startswith(("rate", "rpm", "interval", "increment")) else 1
            for count in {len(words), *range(fewest, len(words))} if value else ():
                yield " ".join([*words[-count:], unit]).strip(), float(value or 0)


def stated_unit(preamble: Sequence[str]) -> str | None:
    """The unit of the signal, and not that of the time axis or a thermometer."""
    text = "\n".join(line[:_LONGEST_LINE] for line in preamble)
    units = [unit for owner, unit in _UNIT_SETTING.findall(text) if not _OF_ANOTHER.fullmatch(owner)]
    return next(iter(units or filter(is_unit, _IN_UNIT.findall(text))), None)


def _separator(line: str) -> str:
    """The comma in "Rate 25,6 kHz" is none."""
    marks = re.sub(r"\s\d+,\d", "", line)
    return next((mark for mark in SEPARATORS if mark in marks), "\t")
