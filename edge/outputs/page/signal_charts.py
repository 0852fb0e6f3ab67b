"""Draws one window: its waveform, its spectrum and its envelope spectrum."""

from __future__ import annotations

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullLocator
from numpy.typing import NDArray

from edge.outputs.page.canvas import (
    BASELINE,
    ELEMENT_COLOURS,
    FAULT_SCALE_DB,
    MUTED,
    SIGNAL,
    Picture,
    picture,
    short_numbers,
)
from edge.outputs.page.spectra import Curve, Mark, Sample, Spectra

_CLOSE_UP_TURNS, _CLOSE_UP_S = 3, 0.1
_LOWEST_HZ = 5.0
ONCE = "1\N{MULTIPLICATION SIGN}"


def liveliest_axis(sample: Sample) -> int:
    return int(_finite(sample).std(1).argmax())


def _finite(sample: Sample) -> NDArray[np.float64]:
    return np.nan_to_num(sample.window.samples, posinf=0, neginf=0).astype(np.float64)


def columns(narrow: bool) -> int:
    return 280 if narrow else 880


def peaks(x: NDArray[Any], y: NDArray[Any], edges: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    """The highest value between each two edges, so that no line is lost to the screen's resolution."""
    starts = np.unique(np.searchsorted(x, edges).clip(0, len(x) - 1))
    ends = np.append(starts[1:], starts[-1] + 1)
    return (x[starts] + x[ends - 1]) / 2, np.maximum.reduceat(y[: ends[-1]], starts)


def waveform(sample: Sample, shaft_hz: float | None) -> Picture:
    values = _finite(sample)[liveliest_axis(sample)]
    values -= values.mean()
    seconds = np.arange(len(values)) / sample.window.rate_hz
    span_s = min(_CLOSE_UP_TURNS / shaft_hz if shaft_hz else _CLOSE_UP_S, seconds[-1])
    start_s = float(np.clip(seconds[np.abs(values).argmax()] - span_s / 2, 0, seconds[-1] - span_s))

    def trace(axes: Axes, low_s: float, high_s: float, count: int) -> None:
        edges = np.linspace(low_s, high_s, count)
        (x, highs), (_, lows) = peaks(seconds, values, edges), peaks(seconds, -values, edges)
        axes.fill_between(x, -lows, highs, color=SIGNAL, linewidth=0.6)
        axes.set_xlim(low_s, high_s)
        axes.locator_params(nbins=3 if count < 300 else 5)

    def draw(figure: Figure, narrow: bool) -> None:
        whole, close = figure.subplots(1, 2, sharey=True, gridspec_kw={"wspace": 0.2 if narrow else 0.06})
        trace(whole, 0, seconds[-1], columns(narrow) // 2)
        trace(close, start_s, start_s + span_s, columns(narrow) // 2)
        whole.axvspan(start_s, start_s + span_s, color=BASELINE, alpha=0.45, linewidth=0, zorder=0)
        whole.yaxis.set_major_formatter(short_numbers())
        whole.set_xlabel("seconds")
        close.set_xlabel(f"close-up: {_CLOSE_UP_TURNS} turns" if shaft_hz else "close-up")

    return picture(draw, 180, top_px=10)


def spectrum(spectra: Spectra) -> Picture:
    top_hz = float(spectra.spectrum.hz[-1])
    low_hz = max(min(_LOWEST_HZ, (spectra.shaft_hz or np.inf) / 2), spectra.spectrum.step_hz)

    def draw(figure: Figure, narrow: bool) -> None:
        axes, edges = figure.subplots(), np.geomspace(low_hz, top_hz, columns(narrow))
        curves = [spectra.spectrum, *([spectra.baseline.spectrum] if spectra.baseline else [])]
        now, *behind = (peaks(curve.hz, curve.values, edges) for curve in curves)
        levels = np.concatenate([values for _, values in (now, *behind)])
        high = 2 * float(levels.max())
        low = float(np.clip(np.percentile(levels, 2) / 2, high * 1e-6, high * 1e-2))
        axes.set(xscale="log", yscale="log", xlim=(low_hz, top_hz), ylim=(low, high), xlabel="Hz")
        for hz, values in behind:
            axes.fill_between(hz, low, values, color=BASELINE, linewidth=0.6)
        axes.plot(*now, color=SIGNAL, linewidth=0.9)
        axes.xaxis.set_major_locator(LogLocator(subs=(1,) if narrow else (1, 2, 5)))
        axes.yaxis.set_major_locator(LogLocator(numticks=6))
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_minor_locator(NullLocator())
            axis.set_major_formatter(short_numbers())
        if spectra.shaft_hz:
            flag(axes, spectra.shaft_hz, ONCE, MUTED)

    return picture(draw, 230)


def envelope(spectra: Spectra) -> Picture:
    blamed = next((mark for mark in spectra.marks if mark.blamed), None)
    fastest_hz = max((mark.hz for mark in spectra.marks), default=0)

    def draw(figure: Figure, narrow: bool) -> None:
        wanted_hz = max(
            (1.3 if narrow else 2.4) * fastest_hz, (3.3 if narrow else 4.4) * (blamed.hz if blamed else 0)
        )
        top_hz = min(wanted_hz or np.inf, float(spectra.envelope.hz[-1]))
        axes, edges = figure.subplots(), np.linspace(0, top_hz, columns(narrow))

        def shown(curve: Curve) -> tuple[NDArray[Any], NDArray[Any]]:
            return peaks(curve.hz, curve.values, edges)

        hz, db = shown(spectra.envelope)
        high_db = max(FAULT_SCALE_DB, float(db.max()))
        if spectra.baseline:
            old_hz, old_db = shown(spectra.baseline.envelope)
            axes.fill_between(old_hz, 0, old_db, color=BASELINE, linewidth=0.8)
            high_db = max(high_db, float(old_db.max()))
        axes.plot(hz, db, color=SIGNAL, linewidth=0.9, zorder=3)
        axes.set(xlim=(0, top_hz), ylim=(0, 1.08 * high_db), xlabel="Hz")
        axes.locator_params(nbins=5 if narrow else 10, axis="x")
        axes.locator_params(nbins=5, axis="y", steps=[1, 2, 5, 10])
        axes.grid(False, axis="x")
        _mark_orders(axes, spectra, top_hz, columns(narrow))

    return picture(draw, 300, top_px=46)


def _mark_orders(axes: Axes, spectra: Spectra, top_hz: float, width_px: int) -> None:
    """Names that would overlap go on a higher row. The blamed one is placed first."""
    marks = sorted(spectra.marks, key=lambda mark: not mark.blamed)
    if marks and marks[0].blamed and marks[0].bearing:  # the legend has the other bearings' rates
        marks = [mark for mark in marks if mark.bearing == marks[0].bearing]
    if spectra.shaft_hz:
        marks.append(Mark("shaft", ONCE, spectra.shaft_hz, "", blamed=False))
    taken: list[list[tuple[float, float]]] = [[], [], []]
    for mark in marks:
        colour = ELEMENT_COLOURS.get(mark.element, MUTED)
        if mark.hz > top_hz:
            continue
        if mark.blamed:
            for hz in np.arange(mark.hz, top_hz, mark.hz)[:8]:
                axes.axvline(hz, color=colour, alpha=0.2, linewidth=7, zorder=1)
        x_px, half_px = mark.hz / top_hz * width_px, 3.9 * len(mark.name) + 2
        for level, row in enumerate(taken):
            if all(abs(x_px - x) > half_px + half for x, half in row):
                row.append((x_px, half_px))
                flag(axes, mark.hz, mark.name, colour, level, bold=mark.blamed)
                break
        else:
            flag(axes, mark.hz, "", colour)


def flag(axes: Axes, hz: float, name: str, colour: str, level: int = 0, *, bold: bool = False) -> None:
    axes.axvline(hz, color=colour, linestyle=(0, (4, 3)), linewidth=0.9, zorder=2)
    axes.annotate(
        name,
        (hz, 1),
        (0, 4 + 13 * level),
        xycoords=axes.get_xaxis_transform(),
        textcoords="offset points",
        ha="center",
        color=colour,
        weight="bold" if bold else "normal",
    )
