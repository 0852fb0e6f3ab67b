"""Other ways to hear a window that has passed for healthy, in which a plain fault may yet show."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from math import log

import numpy as np

from edge.dsp import fft
from edge.dsp.analysis import BLIND_SEARCH, Analysis, analyse
from edge.dsp.envelope import WHITE_SUM
from edge.dsp.second_guess import has_shaft_line
from edge.dsp.speed import STATED_TOLERANCE
from edge.dsp.windows import FULL_S

_LINE = 60.0  # times the floor
_IMPULSIVE = 0.33
_OTHER_SHAFT = 1.5  # times faster or slower
_MOTORS_RPM = 60 * BLIND_SEARCH.low_hz, 60 * BLIND_SEARCH.high_hz
_FASTER_RPM = _MOTORS_RPM[1], 8000.0  # as a rate that is set too high shows them
_CLEAR = 9.0
_OFF_SHAFT = 0.12  # orders
_SHARP = 0.05  # the third harmonic, as a share of the first; the swell of vanes is rounder


def other_views(analysis: Analysis) -> Iterator[Analysis]:
    row = analysis.envelopes.lines[WHITE_SUM]
    if row.item(column := int(row.argmax())) > _LINE:
        if len(analysis.steady) > 1:
            yield _on_one_axis(analysis)
        if _passes_for_the_shaft(analysis, column):
            yield replace(
                analysis,
                shaft_hz=analysis.shaft_hz * (1 - _OFF_SHAFT * analysis.revolutions / column),
                source=None,
                clarity=0.0,
            )
    if analysis.impulsiveness > _IMPULSIVE and not analysis.blind:
        yield from _at_other_speeds(analysis)


def _passes_for_the_shaft(analysis: Analysis, column: int) -> bool:
    """Whether sharp impacts are at a whole order only because the speed was taken from them."""
    order, row = column / analysis.revolutions, analysis.envelopes.lines[WHITE_SUM]
    if (
        analysis.source != "measured"
        or analysis.clarity > _CLEAR
        or analysis.machine.bearings
        or has_shaft_line(analysis)
    ):
        return False
    third = row[3 * column - 2 : 3 * column + 3].max(initial=0)
    return order > 2 and abs(order - round(order)) < _OFF_SHAFT / 2 and bool(third > _SHARP * row[column])


def _on_one_axis(analysis: Analysis) -> Analysis:
    """Beside the other axes, the impacts on one seem shallower than they are. It has the spikiest steps."""
    squares = np.square(np.diff(analysis.steady))
    squares /= squares.sum(1, keepdims=True)
    return analysis.with_signal(analysis.steady[np.square(squares).sum(1).argmax()][None])


def _at_other_speeds(analysis: Analysis) -> Iterator[Analysis]:
    """The speed may have been stated in Hz or rad/s, for the far side of a gearbox, or with a wrong rate."""
    rpm = 60 * analysis.shaft_hz
    if analysis.knocks and abs(rpm / (analysis.machine.rpm or rpm) - 1) < STATED_TOLERANCE:
        return  # the impacts are the shaft's own
    start = analysis.steady[
        :, : fft.prev_fast_len(min(analysis.steady.shape[1], int(FULL_S * analysis.rate_hz)))
    ]
    for rpm_range in (_MOTORS_RPM, _FASTER_RPM) if rpm < _FASTER_RPM[0] / 2 else (_MOTORS_RPM,):
        machine = replace(analysis.machine, rpm=None, rpm_range=rpm_range)
        again = analyse(start, analysis.rate_hz, machine, top_hz=analysis.top_hz)
        if again.clarity > _CLEAR and abs(log(again.shaft_hz / analysis.shaft_hz)) > log(_OTHER_SHAFT):
            yield replace(again, machine=analysis.machine)
