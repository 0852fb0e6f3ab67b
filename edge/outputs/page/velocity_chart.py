"""Draws the velocity spectrum, with the lines behind each finding."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from markupsafe import Markup

from edge.baseline.condition import is_bearing_damage
from edge.indicators.velocity import TOP_HZ
from edge.outputs.page import scales
from edge.outputs.page.canvas import BASELINE, MUTED, ORANGE, RED, SIGNAL, Chart
from edge.outputs.page.signal_charts import COLUMNS, ONCE, peaks
from edge.outputs.page.spectra import Spectra
from edge.records import FindingRecord

# The shape tells them apart in print too.
_STYLES = (("▼", RED), ("●", ORANGE), ("■", "#8a3ab9"), ("◆", "#0b8578"))
_USUAL_ORDERS, _LEAST_ORDERS = 12, 4.5
_NEAR_BINS = 2


class Marked(NamedTuple):
    finding: FindingRecord
    sign: str
    colour: str


def marked(findings: Sequence[FindingRecord]) -> list[Marked]:
    with_lines = (each for each in findings if each.get("lines_hz"))
    return [Marked(each, *style) for each, style in zip(with_lines, _STYLES, strict=False)]


def decides(findings: Sequence[FindingRecord]) -> bool:
    """Whether the gravest shows here rather than in the envelope."""
    return (
        bool(findings) and not is_bearing_damage(findings[0]["kind"]) and findings[0]["kind"] != "lubrication"
    )


def spectrum(spectra: Spectra, findings: Sequence[FindingRecord]) -> Markup:
    curve, marks = spectra.velocity, marked(findings)
    highest_hz = max((hz for each in marks for hz in each.finding["lines_hz"]), default=0.0)
    usual_hz = (_LEAST_ORDERS if marks else _USUAL_ORDERS) * spectra.shaft_hz if spectra.shaft_hz else TOP_HZ
    strongest_hz = float(curve.hz[curve.values.argmax()])
    top_hz = min(max(usual_hz, 1.1 * highest_hz, 1.1 * strongest_hz), float(curve.hz[-1]))
    curves = [curve, *([spectra.baseline.velocity] if spectra.baseline else [])]
    now, *behind = (peaks(each.hz, each.values, np.linspace(0, top_hz, COLUMNS)) for each in curves)
    high = max(float(values.max()) for _, values in (now, *behind))
    chart = Chart(scales.linear(0, top_hz, 10, "Hz"), scales.linear(0, 1.14 * high, 5), 170)
    chart.grid(upright=False)
    for hz, values in behind:
        chart.area(hz, 0, values, BASELINE)
        chart.line(hz, values, BASELINE, 2.5)
    if spectra.shaft_hz:
        chart.flag(spectra.shaft_hz, ONCE, MUTED)
    chart.line(*now, SIGNAL)
    for finding, sign, colour in marks:
        for line_hz in (each for each in finding["lines_hz"] if each < top_hz):
            height = curve.values[np.abs(curve.hz - line_hz) <= _NEAR_BINS * curve.step_hz].max()
            chart.label(line_hz, height, sign, colour, "above")
    return chart.markup("Velocity spectrum")
