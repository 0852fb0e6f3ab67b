"""Draws a history: a strip of states and events, velocity, fault evidence and ScoreODS, and each finding."""

from __future__ import annotations

from dataclasses import replace
from itertools import pairwise

import numpy as np
from markupsafe import Markup

from edge.baseline.drift import DRIFT_LIMIT
from edge.dsp.arrays import Doubles
from edge.outputs.page import canvas, scales
from edge.outputs.page.canvas import AMBER, BLUE, GREEN, INK, MUTED, ORANGE, RED, SIGNAL, Chart
from edge.outputs.page.growth import Growth
from edge.outputs.page.history import History, Stretch
from edge.outputs.page.scales import Scale

Limits = tuple[float, float, float]  # of the velocity zones, in mm/s

PHASE_STYLES = {
    "ok": (GREEN, "no alarm"),
    "learning": (BLUE, "learning"),
    "changed": (AMBER, "changed"),
    "warning": (ORANGE, "warning"),
    "danger": (RED, "danger"),
    "stopped": ("#cfd5dd", "stopped"),
    "speed_unstable": ("#98a2b0", "speed unstable"),
    "sensor_fault": ("#454e5c", "sensor fault"),
}
# By kind: the sign, the colour and the meaning. The gravest is drawn last.
MARKER_STYLES = {
    "cleared": ("▲", GREEN, "cleared"),
    "baseline": ("●", SIGNAL, "baseline updated"),
    "change": ("◆", "#a37c00", "drift or change"),
    "warning": ("▽", "#c2500a", "warning raised"),
    "danger": ("▼", RED, "danger raised"),
}
_ZONE_COLOURS = (GREEN, "#9ac14a", AMBER, RED)
_MAX_EVENT_LINES = 12  # of one kind; more would hide the curves
_FEW = 40
_AHEAD = 1.5  # times the history, at most


def trends(history: History, limits: Limits, unit: str | None) -> Markup:
    across, known = _across(history), history.measures
    by_velocity = "velocity_mm_s" in known or "rms" not in known
    level = (
        ("velocity_mm_s", "Velocity, mm/s RMS")
        if by_velocity
        else ("rms", f"RMS, {unit or 'unit not known'}")
    )
    panels = (
        (history, *level, 1.3 * limits[0] * by_velocity),
        (_against_baseline(history), "fault_db", "Fault evidence, dB above the floor", canvas.FAULT_SCALE_DB),
        (history, "score_ods", "Drift, ScoreODS", 2 * DRIFT_LIMIT),
    )
    drawn = [_strip(history, across)]
    for shown, name, title, least_top in panels:
        if name not in shown.measures:
            why = "no baseline to compare with" if name == "score_ods" else "no verdict in this span"
            drawn.append(Markup("<h5>{} <small>{}</small></h5>").format(title, why))
            continue
        chart = _curve(shown, name, across, least_top, limits if name == "velocity_mm_s" else None, 80)
        if name == "score_ods":
            chart.level(DRIFT_LIMIT, MUTED, dashed=True)
        drawn += [Markup("<h5>{}</h5>").format(title), chart.markup(title, "stacked")]
    return Markup().join(drawn)


def leaves_out_evidence(history: History) -> bool:
    return _against_baseline(history).stretches != history.stretches


def _against_baseline(history: History) -> History:
    """A baseline discounts the healthy machine's own lines, so evidence would seem to fall as it comes."""
    if "score_ods" not in history.measures:
        return history

    def comparable(each: Stretch) -> Stretch:
        if "score_ods" in each.measures or each.phase in ("warning", "danger"):
            return each
        return each._replace(
            measures={name: pair for name, pair in each.measures.items() if name != "fault_db"}
        )

    return replace(history, stretches=list(map(comparable, history.stretches)))


def indicator(history: History, name: str, limits: Limits) -> Markup:
    """One finding's figure, on the same axis as `trends`. It has values only while the finding was seen."""
    zoned = history.indicators[name].unit == "mm/s"
    chart = _curve(history, name, _across(history), 1.3 * limits[0] * zoned, limits if zoned else None, 80)
    return chart.markup("Trend of this finding's figure", "stacked")


def growth(grown: Growth, limits: Limits) -> Markup:
    """A standing finding in a physical unit, from before it began to when it may reach danger."""
    history, zoned, danger = grown.history, grown.unit == "mm/s", grown.danger
    across = _across(history)
    if danger:
        across = scales.dated(
            across.low, max(across.high, min(danger[1], across.high + _AHEAD * history.extent))
        )
    chart = _curve(history, grown.measure, across, 1.3 * limits[0] * zoned, limits if zoned else None, 150)
    if danger:  # no curve is extended, as the nearest limit of danger need not be in this unit
        chart.area(danger, 0, [chart.y.high] * 2, RED, 0.13)
        chart.flag(danger[0], "earliest", RED)
    if grown.began is not None and chart.x.low <= grown.began:
        chart.flag(grown.began, "began", INK)
    return chart.markup("Trend of this finding")


def _across(history: History) -> Scale:
    start, end = history.stretches[0].start, history.stretches[-1].end
    if history.axis == "time":
        return scales.dated(
            start, end - (history.stretches[-1].start < end)
        )  # a day's row ends before midnight
    if history.axis == "seconds":
        return scales.linear(start, end, 10, "seconds into the recording")
    return scales.linear(start, end, 10, "recording number", least_step=1)


def _series(history: History, name: str) -> Doubles:
    """Rows of place, mean and highest, with a row of NaN at each hole."""
    rows = []
    for earlier, each in pairwise([history.stretches[0], *history.stretches]):
        if not history.adjoin(earlier, each):
            rows.append((np.nan,) * 3)
        rows.append((each.middle, *each.measures.get(name, (np.nan, np.nan))))
    return np.array(rows).T


def _curve(
    history: History, name: str, across: Scale, least_top: float, limits: Limits | None, height_px: int
) -> Chart:
    x, mean, top = _series(history, name)
    up = scales.linear(0, max(1.15 * float(np.nanmax(top)), least_top), height_px // 25)
    chart = Chart(across, up, height_px)
    if limits:
        _zones(chart, limits, height_px)
    chart.grid()
    for kind, (_, colour, _) in MARKER_STYLES.items():
        places = [place for place, each in history.markers if each == kind]
        chart.rules(places if len(places) <= _MAX_EVENT_LINES else [], colour, opacity=0.6)
    holes = np.isnan(np.pad(mean, 1, constant_values=np.nan))
    dotted = (holes[:-2] & holes[2:]) | (len(x) <= _FEW)  # a lone value draws no line
    chart.area(x, mean, top, SIGNAL, 0.2)
    chart.line(x, mean, SIGNAL, 1.4)
    chart.dots(x[dotted], mean[dotted], SIGNAL)
    return chart


def _zones(chart: Chart, limits: Limits, height_px: int) -> None:
    top = chart.y.high
    for name, colour, (low, high) in zip("ABCD", _ZONE_COLOURS, pairwise([0, *limits, np.inf]), strict=True):
        if low < top:
            high = min(high, top)
            chart.area([chart.x.low, chart.x.high], low, [high] * 2, colour, 0.11)
            if (high - low) / top * height_px >= 14:
                chart.label(chart.x.high, (low + high) / 2, name, kind="right")


def _strip(history: History, across: Scale) -> Markup:
    chart = Chart(Scale(across.low, across.high), Scale(0, 1), 10)
    runs: dict[str, list[float]] = {phase: [] for phase in PHASE_STYLES}  # each start, end and a NaN
    least = (across.high - across.low) / 300
    for each, later in pairwise([*history.stretches, None]):
        assert each is not None
        start = min(each.start, across.high - least)
        end = later.start if later and history.adjoin(each, later) else max(each.end, start + least)
        run = runs[each.phase]
        if run and run[-2] >= start:
            run[-2] = end
        else:
            run += [start, end, np.nan]
    for phase, run in runs.items():
        if run:
            chart.area(run, 0, np.ones(len(run)), PHASE_STYLES[phase][0])
    for kind, (sign, colour, _) in MARKER_STYLES.items():
        for place in {round(place / least) * least for place, each in history.markers if each == kind}:
            chart.label(place, 1, sign, colour, "above")
    return chart.markup("States and events over time", "strip")
