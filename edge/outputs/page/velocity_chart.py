"""Draws the velocity spectrum, with the lines behind each finding."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure

from edge.indicators.velocity import TOP_HZ
from edge.outputs.page.canvas import BASELINE, MUTED, ORANGE, RED, SIGNAL, Picture, picture, short_numbers
from edge.outputs.page.signal_charts import ONCE, columns, flag, peaks
from edge.outputs.page.spectra import Spectra
from edge.records import FindingRecord

# Matplotlib's marker, the same in the legend, and the colour. The shape tells them apart in print too.
_STYLES = (("v", "▼", RED), ("o", "●", ORANGE), ("s", "■", "#8a3ab9"), ("D", "◆", "#0b8578"))
_USUAL_ORDERS, _LEAST_ORDERS = 12, 4.5
_NEAR_BINS = 2


class Marked(NamedTuple):
    finding: FindingRecord
    marker: str
    sign: str
    colour: str


def marked(findings: Sequence[FindingRecord]) -> list[Marked]:
    with_lines = (each for each in findings if each.get("lines_hz"))
    return [Marked(each, *style) for each, style in zip(with_lines, _STYLES, strict=False)]


def spectrum(spectra: Spectra, findings: Sequence[FindingRecord]) -> Picture:
    curve, marks = spectra.velocity, marked(findings)
    highest_hz = max((hz for each in marks for hz in each.finding["lines_hz"]), default=0.0)
    usual_hz = (_LEAST_ORDERS if marks else _USUAL_ORDERS) * spectra.shaft_hz if spectra.shaft_hz else TOP_HZ
    strongest_hz = float(curve.hz[curve.values.argmax()])
    top_hz = min(max(usual_hz, 1.1 * highest_hz, 1.1 * strongest_hz), float(curve.hz[-1]))

    def draw(figure: Figure, narrow: bool) -> None:
        axes, edges = figure.subplots(), np.linspace(0, top_hz, columns(narrow))
        hz, values = peaks(curve.hz, curve.values, edges)
        high = float(values.max())
        if spectra.baseline:
            healthy = spectra.baseline.velocity
            old_hz, old_values = peaks(healthy.hz, healthy.values, edges)
            axes.fill_between(old_hz, 0, old_values, color=BASELINE, linewidth=2.5)
            high = max(high, float(old_values.max()))
        axes.plot(hz, values, color=SIGNAL, linewidth=0.9, zorder=3)
        for finding, marker, _, colour in marks:
            lines_hz = [each for each in finding["lines_hz"] if each < top_hz]
            heights = [
                curve.values[np.abs(curve.hz - each) <= _NEAR_BINS * curve.step_hz].max() for each in lines_hz
            ]
            axes.plot(lines_hz, np.add(heights, 0.06 * high), marker, color=colour, markersize=6, zorder=4)
        axes.set(xlim=(0, top_hz), ylim=(0, 1.14 * high), xlabel="Hz")
        axes.locator_params(nbins=5 if narrow else 10, axis="x")
        axes.locator_params(nbins=5, axis="y", steps=[1, 2, 5, 10])
        axes.yaxis.set_major_formatter(short_numbers())
        axes.grid(False, axis="x")
        if spectra.shaft_hz:
            flag(axes, spectra.shaft_hz, ONCE, MUTED)

    return picture(draw, 230)
