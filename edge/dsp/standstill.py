"""Tells a machine that stands still from one that runs quietly."""

from __future__ import annotations

from typing import Protocol

import numpy as np

from edge.dsp.analysis import Analysis
from edge.dsp.envelope import DIRECT, PLAIN_SUM, WHITE_SUM
from edge.dsp.spectrum import LEVEL_EDGES
from edge.dsp.speed_evidence import near_mains
from edge.dsp.windows import RESOLVING_TURNS
from edge.indicators.levels import M_S2_PER_UNIT
from edge.indicators.snapshots import Pooled, pooled_levels_db
from edge.machine.components import Machine
from firmware_bridge.stream import Unit

NEIGHBOUR_DB = 6.0  # what is heard through a floor or a frame is at least this much quieter
NO_LOAD_DROP_DB = 10.0  # more than a lighter load usually explains
_STATED_TOLERANCE = 0.1
_NOISIEST_SENSOR_M_S2 = 0.4  # RMS; an ADXL345 at its full rate makes about half of this
_STILL_M_S2 = 0.02
_BRISK_HZ = 7.0  # no shaft turns this fast that quietly
_STILL_DROP_DB = 20.0
_RESONANCE_DB = 3.5
_SCATTER_DB = 8.0  # a floor from one bin scatters by 5.6
_IMPACTS = 0.45  # impulsiveness, where their lines are still to be pooled
_LINE = 25.0
_TURNING = 5.0  # clarity


class AtSpeed(Protocol):
    """A window, or a stored clip of one."""

    @property
    def machine(self) -> Machine: ...
    @property
    def shaft_hz(self) -> float: ...
    @property
    def source(self) -> str | None: ...
    @property
    def revolutions(self) -> float: ...


def shows_stated_speed(signal: AtSpeed) -> bool:
    """True also where nothing can be missing: no speed was stated, or the signal is too short for one."""
    machine = signal.machine
    stated = machine.rpm_range or (machine.rpm and (machine.rpm, machine.rpm))
    if not stated or signal.source == "tachometer" or signal.revolutions < RESOLVING_TURNS:
        return True
    low_rpm, high_rpm = stated[0] * (1 - _STATED_TOLERANCE), stated[1] * (1 + _STATED_TOLERANCE)
    return signal.source == "measured" and low_rpm <= 60 * signal.shaft_hz <= high_rpm


def standstill(analysis: Analysis, unit: Unit | None, drop_db: float = 0.0) -> str | None:
    """Why the machine is taken to stand still, if it is. `drop_db` is the fall from the baseline."""
    if drop_db > _STILL_DROP_DB and not _has_lines(analysis, [WHITE_SUM]):
        return (
            f"the level is {drop_db:.0f} dB below the baseline: the machine stands still, "
            "or the sensor has come off or has another gain or unit"
        )
    rms = (
        (analysis.spectrum.mean_square / len(analysis.steady)) ** 0.5 * M_S2_PER_UNIT[unit] if unit else None
    )
    if rms is not None and rms < _STILL_M_S2 and analysis.shaft_hz > _BRISK_HZ:
        return f"the machine stands still, or the sensor is not on it: it vibrates by only {rms:.2g} m/s2"
    if rms is None or rms < _NOISIEST_SENSOR_M_S2:
        only_noise = (rms is not None and rms < _STILL_M_S2) or not _rings(analysis)
        only_noise &= not (isinstance(analysis, Pooled) and analysis.impulsiveness > _IMPACTS)
        if only_noise and not _turns(analysis) and not _has_lines(analysis, [PLAIN_SUM, WHITE_SUM, DIRECT]):
            return (
                "the machine stands still, or the sensor is not on it: "
                "there is only noise, with no trace of a shaft"
            )
    return None


def _turns(analysis: Analysis) -> bool:
    """Shaft harmonics that are each too faint to count may still be clear together, unless hum made them."""
    direct = analysis.envelopes.lines[DIRECT]
    order = int(direct.argmax()) / analysis.revolutions
    hum = float(direct.max()) > _LINE and abs(round(order) - order) < 0.03 * order
    return analysis.clarity > _TURNING and not hum


def _rings(analysis: Analysis) -> bool:
    """A structure has resonances and tones. A sensor's own noise is flat, or only slopes."""
    floor_db, whole_db = pooled_levels_db(analysis)[:, 1:]
    chance_db = np.zeros_like(floor_db)
    if isinstance(analysis, Pooled):  # a snapshot's narrow bands have few bins, and scatter
        bins = np.diff(LEVEL_EDGES)[1:] * analysis.spectrum.power.size * len(analysis.snapshots)
        chance_db += _SCATTER_DB / np.sqrt(bins)
    high_db, low_db = floor_db + chance_db, floor_db - chance_db
    valleys_db = np.maximum(np.minimum.accumulate(high_db), np.minimum.accumulate(high_db[::-1])[::-1])
    return bool((low_db - valleys_db).max() > _RESONANCE_DB or (whole_db - high_db)[6:].max() > _RESONANCE_DB)


def _has_lines(analysis: Analysis, views: list[int]) -> bool:
    """Mains hum is there whether or not the machine runs."""
    envelopes = analysis.envelopes
    columns = np.flatnonzero(envelopes.lines[views].max(0) > _LINE)
    hz = columns[columns > 0.3 * analysis.revolutions] * envelopes.bin_hz
    return not near_mains(hz, (1.5 if isinstance(analysis, Pooled) else 6) * envelopes.bin_hz).all()
