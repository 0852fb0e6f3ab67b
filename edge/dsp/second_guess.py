"""Mends a mistaken speed where there are impacts.

At the wrong speed they may seem tied to the shaft, and the fault would be passed over.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from edge.dsp.analysis import Analysis, analyse
from edge.dsp.arrays import Doubles
from edge.dsp.envelope import DIRECT, PLAIN_SUM, WHITE, WHITE_SUM, evidence_of
from edge.dsp.speed import CLEAR, Search, measure_speed, near_mains

_LINE, _IMPACTS = 10.0, 30.0  # times the floor
_MISTAKEN = 0.025  # a race's order this close to a whole number may pass for it
_FAR = 2.3
_FITTING = 0.25  # of the strongest line
_SLOWEST_IMPACTS = 1.3  # orders
_WEAK = 9.0  # clarity
_USUAL_ORDER = 3.55
_HARMONICS = np.arange(1, 21)
_NUDGES = np.linspace(0.995, 1.004, 10)  # the first gives way to the speed as it was found


def second_guess(analysis: Analysis, usual_hz: float | None, last_hz: float | None) -> Analysis:
    """`usual_hz` is a speed at which this machine has run; `last_hz` one that was checked a moment ago."""
    if analysis.blind:
        return _from_nothing(analysis, usual_hz) if analysis.source else analysis
    settled = analysis.source == "tachometer" or (
        last_hz and abs(analysis.shaft_hz / last_hz - 1) < _MISTAKEN
    )
    if analysis.machine.rpm and not settled and (elsewhere := _far_from_stated(analysis)):
        return elsewhere
    if analysis.source != "measured":
        return analysis
    for order in (order for bearing in analysis.machine.bearings for order in (bearing.bpfo, bearing.bpfi)):
        if (whole := round(order)) and abs(whole / order - 1) < _MISTAKEN and _has_impacts(analysis, whole):
            speeds_hz = analysis.shaft_hz * whole / order * _NUDGES
            speeds_hz[0] = analysis.shaft_hz
            combs = _combs(analysis, speeds_hz, whole)
            if combs[best := combs.argmax()] > combs[0] + 1:
                return replace(analysis, shaft_hz=float(speeds_hz[best]))
            if analysis.clarity < _WEAK and not has_shaft_line(analysis):
                return replace(analysis, shaft_hz=analysis.shaft_hz * whole / order)
    return analysis


def _far_from_stated(analysis: Analysis) -> Analysis | None:
    """Where a few lines of quite another speed have passed for harmonics, the impacts fit nothing."""
    row, per_order = analysis.envelopes.lines[WHITE_SUM], analysis.revolutions
    strongest = float(row[round(_SLOWEST_IMPACTS * per_order) :].max(initial=0))
    if strongest < _IMPACTS:
        return None
    rates = [rate * per_order for b in analysis.machine.bearings for rate in (b.bpfo, b.bpfi, 2 * b.bsf)]
    near = (row[int(rate * (1 - _MISTAKEN)) : int(rate * (1 + _MISTAKEN)) + 1] for rate in rates)
    fits = any(lines.max(initial=0) > _FITTING * strongest for lines in near)
    if has_shaft_line(analysis) and (fits or not rates or strongest < 3 * _IMPACTS):
        return None
    assert analysis.machine.rpm
    low_rpm, high_rpm = analysis.machine.rpm / _FAR, analysis.machine.rpm * _FAR
    glance = measure_speed(analysis.envelopes, Search(low_rpm / 60, high_rpm / 60), ())
    if abs(glance.shaft_hz / analysis.shaft_hz - 1) < _MISTAKEN:
        return None
    machine = replace(analysis.machine, rpm=None, rpm_range=(low_rpm, high_rpm))
    again = analyse(analysis.steady, analysis.rate_hz, machine, top_hz=analysis.top_hz)
    hum = near_mains(np.array([again.shaft_hz]), 0.0).any()
    doubled = fits and abs(again.shaft_hz / analysis.shaft_hz - 2) < _MISTAKEN
    better = not doubled and again.clarity > analysis.clarity + CLEAR and has_shaft_line(again) and not hum
    return replace(again, machine=analysis.machine) if better else None


def _from_nothing(analysis: Analysis, usual_hz: float | None) -> Analysis:
    whole = 0 if has_shaft_line(analysis) else next((k for k in range(2, 9) if _has_impacts(analysis, k)), 0)
    if not whole:
        return analysis
    shaft_hz = usual_hz or analysis.shaft_hz * whole / _USUAL_ORDER
    guess = replace(analysis, shaft_hz=shaft_hz, clarity=0.0, source=None).with_signal(analysis.steady)
    if usual_hz and (speed := measure_speed(guess.envelopes, Search.near(usual_hz, 0.05), ())).clarity:
        return replace(guess, shaft_hz=speed.shaft_hz, clarity=speed.clarity, source="measured")
    return guess


def _has_impacts(analysis: Analysis, order: int) -> bool:
    lines = analysis.envelopes.lines
    return bool(lines[WHITE, min(round(order * analysis.revolutions), lines.shape[1] - 1)].max() > _IMPACTS)


def has_shaft_line(analysis: Analysis) -> bool:
    lines, column = analysis.envelopes.lines, round(analysis.revolutions)
    return bool(max(lines.item(view, column) for view in (PLAIN_SUM, WHITE_SUM, DIRECT)) > _LINE)


def _combs(analysis: Analysis, speeds_hz: Doubles, doubted: int) -> Doubles:
    """The shaft's harmonics in the spectrum itself, less those that the impacts could have made."""
    harmonics = _HARMONICS[_HARMONICS % doubted != 0]
    columns = np.rint(speeds_hz[:, None] * (harmonics / analysis.envelopes.bin_hz)).astype(np.intp)
    combs: Doubles = (
        evidence_of(analysis.envelopes.lines[DIRECT].take(columns, mode="clip")) @ harmonics**-0.4
    )
    return combs
