"""The calibration that a Digiducer 333D or a 485B39 conditioner carries in its USB name.

The layout is that of DigiDecoder.m in The Modal Shop's github.com/Digiducer/matlab: model, space, format
digit, serial number, each channel's sensitivity, and a date. The date is not read, since ALSA cuts a card's
name at 31 characters, which is inside it.
"""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Literal

_FULL_SCALE_COUNTS = 2**23
_NAME = re.compile(r"\b((?:333D|485B|633A|SDC0)\w\w) ([0-3])(\d{6})(\d+)")
# By format: the digits of a sensitivity, the counts that one step of it stands for, and per what.
_FORMATS: dict[str, tuple[int, int, Literal["m/s2", "V"]]] = {
    "0": (5, 1, "m/s2"),
    "1": (5, 1, "m/s2"),
    "2": (7, 1, "V"),
    "3": (7, 20, "V"),  # given for 50 mV
}


@dataclass(frozen=True)
class Calibration:
    identity: str
    unit: Literal["m/s2", "V"]
    full_scales: tuple[float, ...]  # what a sample of 1.0 stands for, on each channel


def calibration(device_name: str) -> Calibration | None:
    if not (found := _NAME.search(device_name)):
        return None
    model, layout, serial, figures = found.groups()
    digits, step, unit = _FORMATS[layout]
    if len(figures) < 2 * digits:
        return None
    counts = [step * int(figures[start : start + digits]) for start in (0, digits)]
    if not all(counts):
        return None
    return Calibration(f"{model}:{serial}", unit, tuple(_FULL_SCALE_COUNTS / each for each in counts))
