"""Draws spectra one behind the other, the oldest at the back, so that what grew stands out."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import datetime

import numpy as np
from markupsafe import Markup

from edge.dsp.arrays import Doubles
from edge.outputs.page import scales
from edge.outputs.page.canvas import INK, Chart
from edge.outputs.page.trend_chart import PHASE_STYLES
from edge.storage.waterfall import Trace

GROWN_DB = 6.0
_LOWEST_HZ = 10.0
_RANGE_DB = (20.0, 60.0)
_TALLEST = 0.24  # of the chart
_MOST_LABELS = 8


def comparable(traces: Sequence[Trace]) -> list[Trace]:
    return [each for each in traces if each.unit == traces[-1].unit]


def range_db(traces: Sequence[Trace]) -> tuple[float, float]:
    """From the quietest usual level to the highest line."""
    shown = [each.levels_db[each.hz >= _LOWEST_HZ] for each in traces]
    top_db = max(float(each.max()) for each in shown)
    return top_db - float(np.clip(top_db - min(np.median(each) for each in shown), *_RANGE_DB)), top_db


def waterfall(traces: Sequence[Trace], dated: bool) -> Markup:
    """Without dates, a trace's time is the recording's number."""
    floor_db, top_db = range_db(traces)
    tallest = max(_TALLEST, 1 / len(traces))
    bases = np.linspace(1 - tallest, 0, len(traces))
    labelled = np.unique(np.linspace(0, len(traces) - 1, _MOST_LABELS).round().astype(int))
    span_s = abs(traces[-1].time - traces[0].time)
    form = "%Y-%m-%d" if span_s > 10 * 86_400 else "%d %b %H:%M"
    times = [traces[number].time for number in labelled]
    names = [datetime.fromtimestamp(each).strftime(form) if dated else f"no. {each:.0f}" for each in times]
    up = scales.Scale(0, 1, tuple(zip(bases[labelled].tolist(), names, strict=True)))
    chart = Chart(scales.logarithmic(_LOWEST_HZ, max(each.hz[-1] for each in traces), "Hz"), up, 340)

    def heights(levels_db: Doubles, base: float) -> Doubles:
        return np.asarray(base + tallest * np.clip((levels_db - floor_db) / (top_db - floor_db), 0, 1))

    # A line wanders by a band with the speed, which is no growth.
    oldest = np.pad(traces[0].levels_db, 1, "edge")
    oldest_db = np.max([oldest[:-2], oldest[1:-1], oldest[2:]], axis=0)
    for trace, base in zip(traces, bases, strict=True):
        hz, levels_db = (each[trace.hz >= _LOWEST_HZ] for each in (trace.hz, trace.levels_db))
        then_db = np.interp(hz, traces[0].hz, oldest_db, right=np.inf)
        grown = heights(np.where(levels_db > then_db + GROWN_DB, levels_db, np.nan), base)
        chart.area(hz, base, heights(levels_db, base), "#fff")
        chart.area(hz, heights(then_db, base), grown, INK, 0.5)
        chart.line(hz, heights(levels_db, base), PHASE_STYLES[trace.phase][0])
    return chart.markup("Waterfall of spectra over time", "waterfall")
