"""A few coarse spectra from all of a point's history, small enough to keep for ever."""

from __future__ import annotations

import base64
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from edge.dsp import fft
from edge.dsp.arrays import Doubles, Floats
from edge.records import WindowRecord
from edge.storage.database import Database
from edge.storage.signals import Signal

TRACES_KEPT = 24
_LOWEST_HZ, _BANDS_AN_OCTAVE = 2.0, 24
_STEP_DB = 0.5
_LEAST_APART_S, _MOST_APART_S = 1800.0, 86_400.0


class Trace(NamedTuple):
    """As JSON, this is the stored form."""

    time: float  # Unix time
    phase: str  # the alarm's severity, or else the state
    unit: str | None
    top_db: float  # of the highest line, re 1 unit RMS
    steps: str  # a byte for each band, in base64: how far its highest line is under that

    @property
    def levels_db(self) -> Doubles:
        return np.asarray(
            self.top_db - _STEP_DB * np.frombuffer(base64.b64decode(self.steps), np.uint8), float
        )

    @property
    def hz(self) -> Doubles:
        return _edges_hz(len(self.levels_db)) * 2 ** (0.5 / _BANDS_AN_OCTAVE)


def trace_of(time: float, window: WindowRecord, samples: Floats, rate_hz: float) -> Trace:
    """`samples` has a row for each axis. All that hold numbers are summed."""
    length = samples.shape[1]
    axes = np.nan_to_num(samples, posinf=0, neginf=0)
    peak = float(np.abs(axes).max()) or 1.0  # so that no unit overflows
    axes = axes / np.float32(peak)
    axes = (axes - axes.mean(1, keepdims=True)) * np.hanning(length).astype(np.float32)
    power = np.square(np.abs(fft.rfft(axes))).sum(0) * 8  # a tone's mean square, through the taper
    bands = int(_BANDS_AN_OCTAVE * np.log2(0.48 * rate_hz / _LOWEST_HZ))
    starts = np.round(_edges_hz(bands + 1) * length / rate_hz).astype(int)
    levels_db = 10 * np.log10(np.maximum.reduceat(power, starts)[:-1].astype(float) + 1e-30)
    steps = np.clip(np.round((levels_db.max() - levels_db) / _STEP_DB), 0, 255).astype(np.uint8)
    top_db = round(float(levels_db.max() + 20 * np.log10(peak)), 1)
    return Trace(
        round(time), _phase(window), window["unit"], top_db, base64.b64encode(steps.tobytes()).decode()
    )


def extended(traces: list[Trace], signal: Signal) -> list[Trace]:
    """The very same list, unless a trace is due."""
    if not is_due(traces, signal.window, signal.time):
        return traces
    return thinned([*traces, trace_of(signal.time, signal.window, signal.samples.T, signal.format.rate_hz)])


def stored(database: Database) -> list[Trace]:
    return [Trace(*each) for each in database.fact("waterfall") or ()]


def is_due(traces: Sequence[Trace], window: WindowRecord, time: float) -> bool:
    """Less often as the history grows, but at once for an alarm."""
    if not (traces and window["label"]):
        return bool(window["label"])
    apart_s = min(max((time - traces[0].time) / TRACES_KEPT / 2, _LEAST_APART_S), _MOST_APART_S)
    return abs(time - traces[-1].time) >= apart_s or window["severity"] not in (None, traces[-1].phase)


def thinned(traces: list[Trace]) -> list[Trace]:
    """Drops the one that is missed least. The first stays, and the recent past stays densest."""
    if len(traces) <= TRACES_KEPT:
        return traces
    times = np.array([each.time for each in traces], float)
    age_s = np.abs(times[-1] - times[1:-1]) + np.ptp(times) / 8 + 1
    dropped = 1 + int(np.argmin(np.abs(times[2:] - times[:-2]) / age_s))
    return traces[:dropped] + traces[dropped + 1 :]


def _phase(window: WindowRecord) -> str:
    return window["severity"] or window["state"]


def _edges_hz(count: int) -> Doubles:
    return np.asarray(_LOWEST_HZ * 2 ** (np.arange(count) / _BANDS_AN_OCTAVE))
