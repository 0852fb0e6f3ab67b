"""What a standard designation says of a bearing: its type, bore and series, and so a range of orders."""

from __future__ import annotations

import math
import re
from typing import NamedTuple

import numpy as np

from edge.machine.components import Bearing, EstimatedBearing

# Outside diameters in mm by diameter series. A row starts at the first of the bores that it has.
_BORES = (5, 8, 10, 12, 15, 17, *range(20, 111, 5), *range(120, 201, 10), *range(220, 301, 20))
_OUTSIDES = {
    "8": (5, "11 16 19 21 24 26 32 37 42 47 52 58 65 72 78 85 90 95 100 110 115 120 125 130 140 150 165 175 "
          "190 200 215 225 240 250 270 300 320 350 380"),
    "9": (5, "13 19 22 24 28 30 37 42 47 55 62 68 72 80 85 90 100 105 110 120 125 130 140 145 150 165 180 "
          "190 210 220 230 250 260 280 300 320 360 380 420"),
    "0": (5, "14 22 26 28 32 35 42 47 55 62 68 75 80 90 95 100 110 115 125 130 140 145 150 160 170 180 200 "
          "210 225 240 260 280 290 310 340 360 400 420 460"),
    "1": (40, "75 80 85 95 100 110 120 125 130 140 150 160 165 175 180 200 210 225 250 270 280 300 320 340 "
          "370 400 440 460 500"),
    "2": (5, "16 24 30 32 35 40 47 52 62 72 80 85 90 100 110 120 125 130 140 150 160 170 180 190 200 215 230 "
          "250 270 290 310 320 340 360 400 440 480 500 540"),
    "3": (5, "19 28 35 37 42 47 52 62 72 80 90 100 110 120 130 140 150 160 170 180 190 200 215 225 240 260 "
          "280 300 320 340 360 380 400 420 460 500 540 580 620"),
    "4": (17, "62 72 80 90 100 110 120 130 140 150 160 180 190 200 210 225 240 250 260 280 310 340 360 380"),
}  # fmt: skip
_SMALL_BORES_MM = {0: 10, 1: 12, 2: 15, 3: 17}
_FILLING_ANGLE = math.radians(185)  # balls go into a deep groove from one side, with the rings off centre


class Design(NamedTuple):
    """The usual proportions of one type of bearing."""

    element: float  # its diameter over the outside diameter less the bore
    filled: tuple[float, float] | None  # the share of the pitch circle that elements take; None: deep groove
    angle_deg: float
    spread: float = 0.15


DEEP_GROOVE = Design(0.30, None, 0, 0.10)
_ANGULAR = Design(0.31, (0.76, 0.93), 30, 0.2)
_DOUBLE_ROW = Design(0.29, (0.55, 0.88), 28)
_SELF_ALIGNING = Design(0.24, (0.66, 0.88), 10)
_CYLINDRICAL = Design(0.26, (0.70, 0.88), 0)
_SPHERICAL = Design(0.25, (0.74, 0.90), 10)
_TAPERED = Design(0.24, (0.74, 0.90), 15)

# Each pattern captures the diameter series. The bore's code follows it.
_TYPES = (
    (r"(?:W|E2)?6([0234])", DEEP_GROOVE),
    (r"W?61?([89])", DEEP_GROOVE._replace(element=0.28, spread=0.15)),
    (r"16(0)", DEEP_GROOVE._replace(element=0.26, spread=0.15)),
    (r"6(?:2(?=[23])|3(?=0))([023])", DEEP_GROOVE),
    (
        r"(?:UC|UK|UEL|UE|NA|HC|SA|SB|SER|YAR|YAT|YET|YEL)(?:P|PA|PH|F|FA|FB|FC|FL|FS|T|C|HA)?([23])",
        DEEP_GROOVE,
    ),
    (r"(?:7|71(?=[89])|QJ)([89023])", _ANGULAR),
    (r"[345]([23])", _DOUBLE_ROW),
    (r"[12]([23])", _SELF_ALIGNING),
    (r"(?:NUP|NU|NJ|NF|NH|N)(?:[123](?=0)|[12](?=9)|2(?=[23]))?([90234])", _CYLINDRICAL),
    (r"2(?:[34](?=[01])|3(?=[92])|2(?=[23])|1(?=3))([90123])", _SPHERICAL),
    (r"31(3)", _TAPERED._replace(angle_deg=28)),
    (r"3(?:0(?=[23])|2(?=[9023])|3(?=[012]))([90123])", _TAPERED),
)
_BORE = r"(?:(\d\d)|/(\d{2,4}))(?![\d.])"
_MINIATURE = re.compile(r"6([023])([5-9])(?!\d)")


def estimate(designation: str) -> EstimatedBearing | None:
    """None where the text, in capitals and without a maker, is no designation of a radial bearing."""
    name = designation.strip(" -_")
    # A space after letters is style, as in NU 314. After digits it starts a suffix, as in 6209 2RS.
    text = re.sub(r"(?<=[A-Z])[\s.-]+", "", name)
    text = re.sub(r"(?<=\d{4})2(?=RS|RZ|Z)", "-2", text)
    if small := _MINIATURE.match(text):
        return _sized(name, DEEP_GROOVE, small[1], int(small[2]))
    for pattern, design in _TYPES:
        if found := re.match(pattern + _BORE, text):
            series, code, stated_mm = found.groups()
            bore_mm = int(stated_mm) if stated_mm else _SMALL_BORES_MM.get(int(code), 5 * int(code))
            return _sized(name, design, series, bore_mm)
    return None


def other_makes(bearing: Bearing) -> EstimatedBearing:
    """The range of a deep-groove bearing that has as many balls as this one, of another size."""
    elements = round(bearing.bpfo + bearing.bpfi)
    return EstimatedBearing(bearing.name, elements, elements, 1 - 2 * bearing.ftf, DEEP_GROOVE.spread)


def _sized(name: str, design: Design, series: str, bore_mm: int) -> EstimatedBearing | None:
    first_mm, row = _OUTSIDES[series]
    outsides_mm = np.array(row.split(), float)
    bores_mm = np.array(_BORES[_BORES.index(first_mm) :][: len(outsides_mm)], float)
    if not first_mm <= bore_mm <= 4 * bores_mm[-1]:
        return None
    # Beyond the table the proportions hardly change.
    outside_mm = bore_mm * float(np.interp(bore_mm, bores_mm, outsides_mm / bores_mm))
    share = design.element * (outside_mm - bore_mm) / ((outside_mm + bore_mm) / 2)
    if design.filled:
        fewest, most = (round(filled * math.pi / share) for filled in design.filled)
    else:
        count = 1 + _FILLING_ANGLE / (2 * math.asin(share))
        doubt = 0.55 * count * design.spread
        fewest, most = round(count - doubt), round(count + doubt)
    return EstimatedBearing(name, fewest, most, round(share, 4), design.spread, design.angle_deg)
