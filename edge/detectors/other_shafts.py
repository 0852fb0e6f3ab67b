"""Bearings on the shafts that gears or a belt drive. The network judges each shaft at its own speed."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from edge.baseline.bands import Band
from edge.baseline.healthy_spectrum import impact_lines, order_cells
from edge.detectors import bearing
from edge.detectors.finding import Finding, Indicator
from edge.dsp.analysis import Analysis, at_known_speed
from edge.dsp.arrays import Floats
from edge.dsp.windows import LEAST_TURNS
from edge.indicators.pooling import PeakPool, magnitudes
from edge.indicators.settling import settled
from edge.indicators.tones import Tones
from edge.machine.attribution import attribute, fault_orders
from edge.machine.components import Machine, Shaft
from edge.model.bundle import Model

_JUDGED_EVERY_TURNS = 8
_SLIP = 0.022
_SAME = 0.012  # rates that are closer are one
_LINE = 12.0  # over the envelope's floor
_GROWN = 2.5
_RESOLVED_BINS = 6


class OtherShafts:
    """For one source. It holds at most 64 turns of each slow shaft, which is 100 kB."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._slow: dict[Shaft, _SlowShaft] = {}
        self._end_s = 0.0

    def findings(self, analysis: Analysis, band: Band | None, start_s: float) -> tuple[Finding, ...]:
        shafts = [each for each in analysis.machine.shafts if each.bearings or each.estimated]
        if not shafts or analysis.blind:
            return ()
        seconds = 1 / analysis.spectrum.bin_hz
        if abs(start_s - self._end_s) > 0.01 * seconds:  # the angle is lost, but what was found stands
            for slow in self._slow.values():
                slow.restart()
        self._end_s = start_s + seconds
        found, sizes = [], None
        for shaft in shafts:
            if shaft not in self._slow and analysis.revolutions * shaft.ratio >= LEAST_TURNS:
                found.append(self._in_this_window(analysis, shaft, band))
                continue
            slow = self._slow.setdefault(shaft, _SlowShaft())
            sizes = magnitudes(analysis) if sizes is None else sizes
            hz = _speed_hz(analysis, shaft)
            slow.pool.add(sizes, hz * seconds)
            if slow.pool.turns >= slow.due_turns:
                rate_hz = slow.pool.steps_per_turn * hz
                pooled = _at(slow.pool.signal(), rate_hz, 0.48 * rate_hz, shaft, hz)
                slow.update(self._judged(pooled, analysis, shaft, band))
            found.append(slow.finding)
        return tuple(filter(None, found))

    def _in_this_window(self, analysis: Analysis, shaft: Shaft, band: Band | None) -> Finding | None:
        own = _at(analysis.steady, analysis.rate_hz, analysis.top_hz, shaft, _speed_hz(analysis, shaft))
        return self._judged(own, analysis, shaft, band)

    def _judged(self, own: Analysis, main: Analysis, shaft: Shaft, band: Band | None) -> Finding | None:
        if not own.machine.bearings:
            return None
        verdict = bearing.judge(self._model, own, drift=False)
        if not verdict.damaged or verdict.label not in fault_orders(own.machine.bearings[0]):
            return None
        row = impact_lines(own)
        peaks = [
            (*_peak(row, fault_orders(each)[verdict.label] * own.revolutions), each)
            for each in own.machine.bearings
        ]
        height, at, damaged = max(peaks, key=lambda peak: peak[0])
        hz = at * own.envelopes.bin_hz
        if height < _LINE or _made_elsewhere(main, hz, own.envelopes.bin_hz):
            return None
        if not verdict.plain and _is_healthy(main, band, hz):
            return None
        evidence = f"On the {shaft.name} ({60 * own.shaft_hz:.4g} rpm): {'. '.join(verdict.evidence)}"
        return Finding(
            verdict.label,
            "warning",
            evidence,
            damaged.name or shaft.name,
            verdict.belief,
            (Indicator("fault line", verdict.fault_db or 0.0, "dB"),),
            (hz, 2 * hz, 3 * hz, 4 * hz),
        )


class _SlowShaft:
    """One verdict serves many windows, and would pass for persistent. So it must be sure, or come twice."""

    def __init__(self) -> None:
        self.finding: Finding | None = None
        self._latest: Finding | None = None
        self.restart()

    def restart(self) -> None:
        self.pool, self.due_turns = PeakPool(), float(LEAST_TURNS)

    def update(self, finding: Finding | None) -> None:
        holds = finding and (finding.belief > bearing.SURE or self._latest)
        self.finding, self._latest = finding if holds else None, finding
        self.due_turns = self.pool.turns + _JUDGED_EVERY_TURNS


def _at(signal: Floats, rate_hz: float, top_hz: float, shaft: Shaft, hz: float) -> Analysis:
    machine = Machine(60 * hz, bearings=shaft.bearings, estimated=shaft.estimated)
    return settled(at_known_speed(signal, rate_hz, top_hz, machine, hz, "measured"))


def _speed_hz(analysis: Analysis, shaft: Shaft) -> float:
    """From the shaft's own line where the ratio is not exact, and one window shows it sharply enough."""
    hz = analysis.shaft_hz * shaft.ratio
    if not shaft.tolerance or analysis.revolutions * shaft.ratio < LEAST_TURNS:
        return hz
    line = Tones(analysis, None, None).line(hz, shaft.tolerance)
    return line.hz if line and abs(line.hz / hz - 1) <= 1.2 * shaft.tolerance else hz


def _peak(row: Floats, at: float) -> tuple[float, int]:
    first = max(int(at * (1 - _SLIP)) - 1, 0)
    near = row[first : int(at * (1 + _SLIP)) + 3]
    return (float(near.max()), first + int(near.argmax())) if len(near) else (0.0, 0)


def _made_elsewhere(main: Analysis, hz: float, bin_hz: float) -> bool:
    """Whether the main shaft, one of its bearings, or another component has a line at this rate."""
    rates_hz = [q * main.shaft_hz for each in main.machine.bearings for q in (each.bpfo, each.bpfi)]
    row = impact_lines(main)
    for rate_hz in rates_hz:
        multiple = max(round(hz / rate_hz), 1)
        heard = multiple == 1 or _peak(row, rate_hz / main.envelopes.bin_hz)[0] > _LINE
        if heard and abs(hz / (multiple * rate_hz) - 1) < _SAME:
            return True
    if hz > main.shaft_hz / 2 and abs(hz - round(hz / main.shaft_hz) * main.shaft_hz) < bin_hz:
        return True
    return attribute(replace(main.machine, shafts=(), belt=None), main.shaft_hz, hz, bin_hz).kind is not None


def _is_healthy(main: Analysis, band: Band | None, hz: float) -> bool:
    """Whether the baseline has the same line, where one window can show it."""
    row, at = impact_lines(main), round(hz / main.envelopes.bin_hz)
    if band is None or band.reference.worn or not _RESOLVED_BINS <= at < len(row) - 1:
        return False
    healthy = float(band.reference.spectrum.impacts[order_cells(np.array([hz / main.shaft_hz]))[0]])
    return healthy > _LINE and float(row[at - 1 : at + 2].max()) < _GROWN * healthy
