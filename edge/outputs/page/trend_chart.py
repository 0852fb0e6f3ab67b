"""Draws a history: a strip of states and events, then velocity, fault evidence and ScoreODS."""

from __future__ import annotations

from datetime import datetime
from itertools import pairwise

import numpy as np
from matplotlib import dates
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from edge.baseline.drift import DRIFT_LIMIT
from edge.dsp.arrays import Doubles
from edge.outputs.page import canvas
from edge.outputs.page.canvas import AMBER, BLUE, GREEN, INK, MUTED, ORANGE, RED, SIGNAL, Picture
from edge.outputs.page.history import History, adjoin

STATE_COLOURS = {
    "ok": GREEN,
    "learning": BLUE,
    "changed": AMBER,
    "alarm": RED,
    "stopped": "#cfd5dd",
    "speed_unstable": "#98a2b0",
    "sensor_fault": "#454e5c",
}
# By kind: matplotlib's marker, the same in the legend, the colour and the meaning.
MARKER_STYLES = {
    "alarm": ("v", "▼", RED, "alarm raised"),
    "change": ("D", "◆", ORANGE, "drift or change"),
    "baseline": ("o", "●", SIGNAL, "baseline updated"),
    "cleared": ("^", "▲", GREEN, "cleared"),
}
_ZONE_COLOURS = (GREEN, "#9ac14a", AMBER, RED)
_MAX_EVENT_LINES = 12  # of one kind; more would hide the curves
_FEW = 40


def trends(history: History, zone_limits_mm_s: tuple[float, float, float]) -> Picture:
    scale, known = _scale(history), history.measures
    by_velocity = "velocity_mm_s" in known or "rms" not in known
    level = ("velocity_mm_s", "Velocity, mm/s RMS") if by_velocity else ("rms", "RMS (velocity needs a unit)")
    panels = (level, ("fault_db", "Fault evidence, dB above the floor"), ("score_ods", "Drift, ScoreODS"))

    def draw(figure: Figure, narrow: bool) -> None:
        layout = {"height_ratios": (1, 10, 10, 10), "hspace": 0.42}
        strip, *plots = figure.subplots(4, sharex=True, gridspec_kw=layout)
        for axes, (name, title) in zip(plots, panels, strict=True):
            axes.text(0, 1.07, title, transform=axes.transAxes, color=INK, weight="bold")
            axes.tick_params(axis="x", length=0)
            if name in known:
                _curve(axes, history, name, scale)
            else:
                why = "no baseline to compare with" if name == "score_ods" else "no verdict in this span"
                axes.text(0.5, 0.5, why, transform=axes.transAxes, ha="center", va="center")
                axes.set_yticks([])
        if "velocity_mm_s" in known:
            _zones(plots[0], zone_limits_mm_s)
        if "fault_db" in known:
            plots[1].set_ylim(0, max(plots[1].get_ylim()[1], canvas.FAULT_SCALE_DB))
        if "score_ods" in known:
            plots[2].axhline(DRIFT_LIMIT, color=MUTED, linestyle=(0, (4, 3)), linewidth=0.9)
            plots[2].set_ylim(0, max(plots[2].get_ylim()[1], 2 * DRIFT_LIMIT))
        _strip(strip, plots, history, scale)
        _x_axis(plots[-1], history, scale, narrow)

    return canvas.picture(draw, 440, top_px=20)


def indicator(history: History, name: str, zone_limits_mm_s: tuple[float, float, float]) -> Picture:
    """One finding's figure, on the same axis as `trends`. It has values only while the finding was seen."""
    scale = _scale(history)

    def draw(figure: Figure, narrow: bool) -> None:
        axes = figure.subplots()
        _curve(axes, history, name, scale)
        if history.indicators[name].unit == "mm/s":
            _zones(axes, zone_limits_mm_s)
        _x_axis(axes, history, scale, narrow)

    return canvas.picture(draw, 140, top_px=8)


def _scale(history: History) -> float:
    return 1 / 86_400 if history.axis == "time" else 1.0  # matplotlib's dates are days since 1970


def _series(history: History, name: str) -> Doubles:
    """Rows of place, mean and highest, with a row of NaN at each hole."""
    rows = []
    for earlier, each in pairwise([history.stretches[0], *history.stretches]):
        if not adjoin(earlier, each):
            rows.append((np.nan,) * 3)
        rows.append(((each.start + each.end) / 2, *each.measures.get(name, (np.nan, np.nan))))
    return np.array(rows).T


def _curve(axes: Axes, history: History, name: str, scale: float) -> None:
    x, mean, top = _series(history, name)
    x *= scale
    holes = np.isnan(np.pad(mean, 1, constant_values=np.nan))
    dotted = (holes[:-2] & holes[2:]) | (len(x) <= _FEW)  # a lone value draws no line
    axes.fill_between(x, mean, top, color=SIGNAL, alpha=0.2, linewidth=0)
    axes.vlines(x[dotted], mean[dotted], top[dotted], color=SIGNAL, alpha=0.3)
    axes.plot(x, mean, color=SIGNAL, linewidth=1.4, marker="o", markersize=3, markevery=dotted.tolist())
    axes.set_ylim(0, 1.15 * float(np.nanmax(top)) or 1)
    axes.yaxis.set_major_locator(MaxNLocator(3, steps=[1, 2, 5, 10]))
    axes.yaxis.set_major_formatter(canvas.short_numbers())


def _zones(axes: Axes, limits_mm_s: tuple[float, float, float]) -> None:
    top = max(axes.get_ylim()[1], 1.3 * limits_mm_s[0])
    axes.set_ylim(0, top)
    for name, colour, (low, high) in zip(
        "ABCD", _ZONE_COLOURS, pairwise([0, *limits_mm_s, np.inf]), strict=True
    ):
        if low < top:
            high = min(high, top)
            axes.axhspan(low, high, color=colour, alpha=0.11, linewidth=0, zorder=0)
            if high - low > 0.11 * top:
                axes.text(1, (low + high) / 2, f" {name}", transform=axes.get_yaxis_transform(), va="center")


def _strip(strip: Axes, plots: list[Axes], history: History, scale: float) -> None:
    runs: dict[str, list[tuple[float, float]]] = {state: [] for state in STATE_COLOURS}
    for earlier, each in pairwise([None, *history.stretches]):
        assert each is not None
        joins = earlier and earlier.state == each.state and adjoin(earlier, each)
        start = runs[each.state].pop()[0] if joins else each.start * scale
        runs[each.state].append((start, each.end * scale - start))
    for state, spans in runs.items():
        if spans:
            strip.broken_barh(spans, (0, 1), color=STATE_COLOURS[state], linewidth=0.5)
    strip.set_ylim(0, 1)
    strip.set_axis_off()
    for kind, (marker, _, colour, _) in reversed(MARKER_STYLES.items()):
        places = [place * scale for place, each in history.markers if each == kind]
        if places:
            strip.plot(places, [2] * len(places), marker, color=colour, markersize=7, clip_on=False)
        for axes in plots if 0 < len(places) <= _MAX_EVENT_LINES else ():
            axes.vlines(places, 0, 1, colour, transform=axes.get_xaxis_transform(), linewidth=0.8, alpha=0.6)


def _x_axis(axes: Axes, history: History, scale: float, narrow: bool) -> None:
    axes.set_xlim(history.stretches[0].start * scale, history.stretches[-1].end * scale)
    if history.axis == "time":
        zone = datetime.now().astimezone().tzinfo
        locator = dates.AutoDateLocator(zone, *((2, 5) if narrow else (4, 11)))  # type: ignore[no-untyped-call]
        axes.xaxis.set_major_locator(locator)
        formats = ["%Y", "%b", "%d %b", "%H:%M", "%H:%M", "%H:%M:%S"]
        at_zero = ["", "%Y", "%d %b", "%d %b", "%H:%M", "%H:%M:%S"]
        axes.xaxis.set_major_formatter(
            dates.ConciseDateFormatter(locator, zone, formats, None, at_zero, False)  # type: ignore[no-untyped-call]
        )
        axes.set_xlabel(f"time, {zone}")
    else:
        axes.xaxis.set_major_locator(MaxNLocator(5 if narrow else 10, integer=True, min_n_ticks=1))
        axes.set_xlabel("seconds into the recording" if history.axis == "seconds" else "recording number")
