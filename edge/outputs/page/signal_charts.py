"""Draws one window: its waveform, its spectrum and its envelope spectrum."""

from __future__ import annotations

from typing import Any

import numpy as np
from markupsafe import Markup
from numpy.typing import NDArray

from edge.outputs.page import scales
from edge.outputs.page.canvas import BASELINE, ELEMENT_COLOURS, FAULT_SCALE_DB, MUTED, SIGNAL, Chart
from edge.outputs.page.spectra import Sample, Spectra

_CLOSE_UP_TURNS, _CLOSE_UP_S = 3, 0.1
_LOWEST_HZ = 5.0
_MOST_SHADED = 8  # multiples
COLUMNS = 600  # of a curve, whatever the screen
ONCE = "1\N{MULTIPLICATION SIGN}"


def liveliest_axis(sample: Sample) -> int:
    return int(_finite(sample).std(1).argmax())


def _finite(sample: Sample) -> NDArray[np.float64]:
    return np.nan_to_num(sample.window.samples, posinf=0, neginf=0).astype(np.float64)


def peaks(x: NDArray[Any], y: NDArray[Any], edges: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    """The highest value between each two edges, so that no line is lost to the screen's resolution."""
    starts = np.unique(np.searchsorted(x, edges).clip(0, len(x) - 1))
    ends = np.append(starts[1:], starts[-1] + 1)
    return (x[starts] + x[ends - 1]) / 2, np.maximum.reduceat(y[: ends[-1]], starts)


def waveform(sample: Sample, shaft_hz: float | None) -> Markup:
    values = _finite(sample)[liveliest_axis(sample)]
    values -= values.mean()
    seconds = np.arange(len(values)) / sample.window.rate_hz
    span_s = min(_CLOSE_UP_TURNS / shaft_hz if shaft_hz else _CLOSE_UP_S, seconds[-1])
    start_s = float(np.clip(seconds[np.abs(values).argmax()] - span_s / 2, 0, seconds[-1] - span_s))
    reach = 1.05 * float(np.abs(values).max()) or 1.0

    def traced(low_s: float, high_s: float, title: str, *, shaded: bool = False) -> Chart:
        chart = Chart(scales.linear(low_s, high_s, 5, title), scales.linear(-reach, reach, 5), 130)
        chart.grid()
        if shaded:
            chart.area([start_s, start_s + span_s], -reach, [reach] * 2, BASELINE, 0.45)
        edges = np.linspace(low_s, high_s, COLUMNS // 2)
        (x, highs), (_, lows) = peaks(seconds, values, edges), peaks(seconds, -values, edges)
        chart.area(x, -lows, highs, SIGNAL)
        return chart

    close = traced(
        start_s, start_s + span_s, f"close-up: {_CLOSE_UP_TURNS} turns" if shaft_hz else "close-up"
    )
    return traced(0, seconds[-1], "seconds", shaded=True).markup("Waveform") + close.markup(
        "Close-up of the waveform"
    )


def spectrum(spectra: Spectra) -> Markup:
    top_hz = float(spectra.spectrum.hz[-1])
    low_hz = max(min(_LOWEST_HZ, (spectra.shaft_hz or np.inf) / 2), spectra.spectrum.step_hz)
    curves = [spectra.spectrum, *([spectra.baseline.spectrum] if spectra.baseline else [])]
    now, *behind = (peaks(each.hz, each.values, np.geomspace(low_hz, top_hz, COLUMNS)) for each in curves)
    levels = np.concatenate([values for _, values in (now, *behind)])
    high = 2 * float(levels.max())
    low = float(np.clip(np.percentile(levels, 2) / 2, high * 1e-6, high * 1e-2))
    chart = Chart(scales.logarithmic(low_hz, top_hz, "Hz"), scales.logarithmic(low, high), 170)
    chart.grid()
    for hz, values in behind:
        chart.area(hz, low, values, BASELINE)
    chart.line(*now, SIGNAL)
    if spectra.shaft_hz:
        chart.flag(spectra.shaft_hz, ONCE, MUTED)
    return chart.markup("Spectrum")


def envelope(spectra: Spectra) -> Markup:
    marks = sorted(spectra.marks, key=lambda mark: not mark.blamed)  # so that its name gets the lowest row
    blamed = marks[0] if marks and marks[0].blamed else None
    wanted_hz = max(1.5 * max((mark.hz for mark in marks), default=0), 3.4 * blamed.hz if blamed else 0)
    top_hz = min(wanted_hz or np.inf, float(spectra.envelope.hz[-1]))
    curves = [spectra.envelope, *([spectra.baseline.envelope] if spectra.baseline else [])]
    now, *behind = (peaks(each.hz, each.values, np.linspace(0, top_hz, COLUMNS)) for each in curves)
    high_db = max(FAULT_SCALE_DB, *(float(db.max()) for _, db in (now, *behind)))
    chart = Chart(scales.linear(0, top_hz, 10, "Hz"), scales.linear(0, 1.08 * high_db, 5), 200)
    chart.grid(upright=False)
    for hz, db in behind:
        chart.area(hz, 0, db, BASELINE)
    if blamed:
        multiples_hz = np.arange(blamed.hz, top_hz, blamed.hz)[:_MOST_SHADED]
        chart.rules(multiples_hz, ELEMENT_COLOURS[blamed.element], 7, 0.2)
    for mark in marks:
        # The legend has the other bearings' rates.
        if mark.hz <= top_hz and (not (blamed and blamed.bearing) or mark.bearing == blamed.bearing):
            chart.flag(mark.hz, mark.name, ELEMENT_COLOURS[mark.element], bold=mark.blamed)
    if spectra.shaft_hz:
        chart.flag(spectra.shaft_hz, ONCE, MUTED)
    chart.line(*now, SIGNAL)
    return chart.markup("Envelope spectrum")
