"""How far a window stands out from the reference, once all that is harmless has been allowed for."""

from __future__ import annotations

from bisect import bisect
from dataclasses import dataclass
from math import log10
from operator import sub

import numpy as np

from edge.baseline import healthy
from edge.baseline.bands import Band
from edge.dsp.analysis import Analysis
from edge.dsp.spectrum import LEVEL_EDGES

LIMIT_DB = 5.0  # the total distance, which no number of adaptations extends
SHAFT_RISE_DB = 8.0  # from which the shaft, and not the bearing, may have raised the noise
_LOAD_DB = 6.0
_OTHER_SPEED_DB = 3.0
_ALIKE_DB = 5.0
_SHAFT_ALLOWANCE_DB = 10.0
_LOW_BANDS, _RUMBLE_ORDERS = 5, 10
_EDGES = LEVEL_EDGES.tolist()
_WIDTHS = np.diff(LEVEL_EDGES).tolist()


@dataclass(frozen=True)
class Distance:
    excess_db: float
    cause: str
    noise_db: float  # the excess of the noise floor alone, which is where a bearing shows
    shaft_db: float  # the rise of the first three shaft harmonics, allowing for speed
    rise_db: float  # of the band that rose most, tones and all, allowing for speed alone
    drop_db: float  # of the overall level, likewise
    all_alike: bool = False  # every band has risen as much, as with another gain or unit


def overall_db(analysis: Analysis) -> float:
    return 10 * log10(analysis.spectrum.mean_square)


def shaft_db(analysis: Analysis) -> float:
    spectrum = analysis.spectrum
    span = spectrum.power[
        :, int(0.8 * analysis.shaft_hz / spectrum.bin_hz) : int(3.2 * analysis.shaft_hz / spectrum.bin_hz)
    ]
    return 10 * log10(float(span.sum()) * spectrum.mean_square + 1e-36)


def distance(analysis: Analysis, band: Band, in_band: bool) -> Distance:
    reference = band.reference
    faster_db = healthy.faster_db(analysis.shaft_hz, band.shaft_hz)
    slack_db = 0.0 if in_band else _OTHER_SPEED_DB
    # So few bands are quicker without NumPy.
    (floor_db, whole_db), (usual_db, usual_whole_db) = (
        analysis.spectrum.levels_db.tolist(),
        reference.levels_db.tolist(),
    )

    # Load lifts all bands alike. Flow and cable noise is flat, so it cannot be above the quietest band.
    # What a defect adds rings in the structure's resonances, and is left over.
    rises_db = list(map(sub, floor_db, usual_db))
    gain_db = min(max(sorted(rises_db)[len(rises_db) // 3], 0), _LOAD_DB + max(faster_db, 0)) + slack_db
    usual_power = sum(10 ** (db / 10) * width for db, width in zip(usual_whole_db, _WIDTHS, strict=True))
    flat = min(10 ** (min(floor_db[2:-2]) / 10), 3 * usual_power)
    over_db = [
        now - 10 * log10(10 ** ((then + gain_db) / 10) + flat)
        for now, then in zip(floor_db, usual_db, strict=True)
    ]
    if max(over_db[:_LOW_BANDS]) > 2:  # strong tones, as of blades, leak into the floor around them
        over_db[:_LOW_BANDS] = map(sub, over_db, analysis.spectrum.leakage_db(_LOW_BANDS))
    # Flow rumbles low down, where no bearing rings.
    first = min(
        max(bisect(_EDGES, _RUMBLE_ORDERS * analysis.shaft_hz / analysis.top_hz) - 1, 0), len(over_db) // 2
    )
    noise_db, worst = max(((over_db[at] + over_db[at + 1]) / 2, at) for at in range(first, len(over_db) - 1))
    if noise_db > 1:  # a knock is over before the window is
        noise_db -= analysis.envelopes.passing_db(LEVEL_EDGES[worst + 1])
        # Tones alone are harmless. Where the floor under them rises too, a resonance is being struck.
        tones_db = sum(whole_db[at] - usual_whole_db[at] - rises_db[at] for at in (worst, worst + 1)) / 2
        noise_db += max(min(noise_db - 0.5, tones_db / 2), 0)

    shaft_rise_db = shaft_db(analysis) - reference.shaft_db
    shaft_excess_db = shaft_rise_db - _SHAFT_ALLOWANCE_DB - max(faster_db, 0) - 3 * slack_db
    all_alike = min(rises_db) > _LOAD_DB + max(faster_db, 0) and max(rises_db) - min(rises_db) < _ALIKE_DB
    if all_alike:
        cause = f"All bands are {min(rises_db):.0f} dB above the baseline, as with another gain or unit"
    elif shaft_excess_db > noise_db:
        cause = (
            f"Vibration at 1 to 3 x shaft speed is {shaft_rise_db:.0f} dB above the baseline, "
            "as with imbalance, "
            "misalignment or looseness"
        )
    else:
        low_hz, high_hz = LEVEL_EDGES[worst] * analysis.top_hz, LEVEL_EDGES[worst + 2] * analysis.top_hz
        rise_db = (rises_db[worst] + rises_db[worst + 1]) / 2
        cause = f"Noise from {low_hz:.0f} to {high_hz:.0f} Hz is {rise_db:.0f} dB above the baseline"
    return Distance(
        max(noise_db, shaft_excess_db),
        cause,
        noise_db,
        shaft_excess_db + _SHAFT_ALLOWANCE_DB,
        max(map(sub, whole_db[2:], usual_whole_db[2:])) - max(faster_db, 0) - slack_db,
        reference.quiet_db - overall_db(analysis) + min(faster_db, 0) - slack_db,
        all_alike,
    )
