"""A rise over the baseline that no line explains."""

from __future__ import annotations

from collections.abc import Iterator
from math import log10

import numpy as np

from edge.baseline.distance import LIMIT_DB, overall_db
from edge.baseline.healthy import Healthy, faster_db
from edge.detectors.finding import Finding, Indicator
from edge.detectors.observation import Observation
from edge.dsp.spectrum import LEVEL_EDGES

ALARM_DB = 12.0
_RINGING_ORDERS, _RINGING_HZ = 10, 500.0  # below both, noise is from flow or from the floor
_WIDTHS = np.diff(LEVEL_EDGES)
# Each row averages the bands of one octave, as nearly as their edges allow.
_LAST_BANDS = np.abs(np.log(LEVEL_EDGES[1:] / (2 * LEVEL_EDGES[:-1, None]))).argmin(1)
_FIRST_BANDS = np.flatnonzero(LEVEL_EDGES[:-1] < 0.5)
_OCTAVES = np.array(
    [
        _WIDTHS * (first <= (at := np.arange(len(_WIDTHS)))) * (at <= _LAST_BANDS[first])
        for first in _FIRST_BANDS
    ]
)


def detect(seen: Observation) -> Iterator[Finding]:
    apart, band, analysis = seen.distance, seen.band, seen.analysis
    if band is None or apart is None or (apart.excess_db <= LIMIT_DB and apart.rise_db < ALARM_DB):
        return
    allowed_db = max(faster_db(analysis.shaft_hz, band.shaft_hz), 0)
    usual_db = 10 * log10(float(10 ** (band.reference.levels_db[1] / 10) @ _WIDTHS) * analysis.top_hz)
    whole_db = overall_db(analysis) - max(usual_db, band.reference.quiet_db) - allowed_db
    floor_db, low_hz, high_hz = _octave_rise(seen)
    # Tones alone are harmless: those of gears and blades come and go with the load, over a steady floor.
    tones_alone = max(apart.excess_db, floor_db) <= LIMIT_DB
    grave = max(whole_db, floor_db) > ALARM_DB and not tones_alone
    if any(each.kind != "unexplained" and (each.severity != "watch" or not grave) for each in seen.findings):
        return
    explained = any(each.kind != "unexplained" for each in seen.findings)
    if apart.noise_db > LIMIT_DB and floor_db > LIMIT_DB and not apart.all_alike and not explained:
        text = f"Noise from {low_hz:.0f} to {high_hz:.0f} Hz is {floor_db:.0f} dB above the baseline"
        rise = Indicator("noise floor", floor_db, "dB", floor_db)
        yield Finding("lubrication", "warning" if grave else "watch", text, indicators=(rise,))
    elif (floor_db > ALARM_DB if explained else grave) or (apart.excess_db > LIMIT_DB and not seen.findings):
        text = (
            apart.cause
            if apart.all_alike or not grave
            else f"The vibration is {max(whole_db, floor_db):.0f} dB above the baseline"
        )
        rise = Indicator("level", whole_db, "dB", whole_db)
        yield Finding("unexplained", "warning" if grave else "watch", text, indicators=(rise,))


def _octave_rise(seen: Observation) -> tuple[float, float, float]:
    """The most that the steady noise of an octave has risen, and that octave's edges."""
    assert seen.band is not None
    analysis = seen.analysis
    rises_db = Healthy.stored(seen.band.reference, seen.band.shaft_hz).rises_db(analysis)[0]
    edges_hz = LEVEL_EDGES * analysis.top_hz
    lowest_hz = min(max(_RINGING_ORDERS * analysis.shaft_hz, _RINGING_HZ), edges_hz[_FIRST_BANDS[-1]])
    means_db = np.where(edges_hz[_FIRST_BANDS] >= lowest_hz, _OCTAVES @ rises_db / _OCTAVES.sum(1), -np.inf)
    first = int(means_db.argmax())
    low, high = LEVEL_EDGES[first], LEVEL_EDGES[_LAST_BANDS[first] + 1]
    # Between bursts and knocks the floor is where it was.
    steady_db = float(means_db[first]) - analysis.envelopes.bursts_db((low + high) / 2)
    return steady_db, low * analysis.top_hz, high * analysis.top_hz
