"""The `orders` front end: what the envelope spectra show at and around each family of lines.

Nothing here is in hertz or in g, apart from the nearness to mains hum, so it means the same on any machine.
"""

from __future__ import annotations

from math import log

import numpy as np

from edge.baseline.healthy_lines import KnownLines
from edge.dsp.analysis import Analysis
from edge.dsp.arrays import Floats
from edge.dsp.envelope import DIRECT, PLAIN_SUM, WHITE_SUM, evidence_of
from edge.indicators.families import FREE, HARMONICS, Families, OrderSpectra, free_order, match

FAMILIES = FREE + 1
_VIEWS = 5  # the clearest plain and whitened band, both sums, and the spectrum itself
PER_FAMILY = _VIEWS * 20 + 13
CONTEXT = 3 * 15 + 8 + 7 + 7
FEATURES = FAMILIES * PER_FAMILY + CONTEXT

# Taps around a family of order q, at: multiple * q + shafts + cages * cage order.
_MULTIPLES = np.concatenate([np.tile(HARMONICS, 7), [0.5, 1.5], [1, 1, 1, 1, 2, 2, 2, 2]])
_SHAFTS = np.concatenate([np.repeat([0, -1, 1, -2, 2, 0, 0], 4), [0, 0], [-4, -3, 3, 4] * 2])
_CAGES = np.concatenate([np.repeat([0, 0, 0, 0, 0, -1, 1], 4), [0] * 10])
_SHAFT_TAPS = np.array([0.5, 1.5, 2.5, *range(1, 13)])
_SUMS = np.array([PLAIN_SUM, WHITE_SUM, DIRECT])
_PEAKY = np.array([0, 2, 4, PLAIN_SUM, 7, 9, WHITE_SUM])
_HUM_HZ, _HUM_WIDTHS = np.array([50, 60, 100, 120, 300, 360]), np.array([0.004, 0.025])
_NEXT = np.array([0, 0, 1])
_EACH = np.arange(FAMILIES)[:, None]
_FLOOR_ORDERS = np.array([0.0, 1.5, 4.0, 12.0])


def _pooling() -> Floats:
    """Averages the taps: each harmonic, its sidebands, second and cage ones, half orders, far sidebands."""
    pool = np.zeros((38, 13), np.float32)
    pool[range(4), range(4)] = 1
    pool[range(4, 12), [4, 5, 6, 7] * 2] = 0.5
    pool[12:20, 8] = 1 / 8
    pool[[20, 21, 24, 25], 9] = pool[[22, 23, 26, 27], 10] = 1 / 4
    pool[28:30, 11] = 0.5
    pool[30:, 12] = 1 / 8
    return pool


_POOL = _pooling()


def describe(
    analysis: Analysis, known: KnownLines | None, *, mute: bool = True
) -> tuple[Floats, OrderSpectra, list[Families]]:
    """A row of features for each bearing that was given, or one row where none was.

    Simulated training leaves the swells of vanes in, as the harder case.
    """
    spectra = OrderSpectra.of(analysis, known)
    if mute:
        spectra.mute_swells(analysis.machine.bearings)
    free = free_order(spectra)
    matches = [match(spectra, bearing, free) for bearing in analysis.machine.bearings or (None,)]
    return (
        np.array([_features(analysis, spectra, each, known is not None) for each in matches]),
        spectra,
        matches,
    )


def _features(analysis: Analysis, spectra: OrderSpectra, families: Families, has_baseline: bool) -> Floats:
    per_family = _per_family(analysis, spectra, families)
    if families.bearing is None:
        per_family[:3] = 0  # only the cage is at much the same order in every bearing
    envelopes = analysis.envelopes
    blocks = np.minimum(
        (_FLOOR_ORDERS * analysis.shaft_hz / envelopes.block_hz).astype(np.intp), envelopes.floor.shape[1] - 1
    )
    peakiness = np.log(np.maximum(envelopes.peakiness - 1, 1e-3))
    state = [
        families.bearing is not None,
        has_baseline,
        analysis.blind,
        analysis.source is None,
        log(1 + max(analysis.clarity, 0)),
        log(spectra.per_order),
        log(analysis.top_hz / analysis.shaft_hz),
    ]
    return np.concatenate(
        [
            per_family.ravel(),
            evidence_of(spectra.lines[_SUMS[:, None], spectra.columns(_SHAFT_TAPS)]).ravel(),
            np.log(envelopes.floor[_SUMS[:2, None], blocks] + 1e-9).ravel(),
            peakiness[_PEAKY],
            state,
        ],
        dtype=np.float32,
    )


def _per_family(analysis: Analysis, spectra: OrderSpectra, families: Families) -> Floats:
    orders, envelopes = families.orders[:, None], analysis.envelopes
    views = np.empty((FAMILIES, _VIEWS), np.intp)
    views[:, :2], views[:, 2:] = families.views, _SUMS
    rows = views[:, :, None]
    columns = spectra.columns(orders * _MULTIPLES + _SHAFTS + _CAGES * families.cage_order)
    taps = spectra.off_shaft[rows, columns[:, None]] @ _POOL

    teeth = orders * HARMONICS
    nearest = np.rint(teeth)
    # The shaft's own lines nearby: they may be the cause of what is seen, or hide a family that lies on them.
    rivals = evidence_of(spectra.lines[rows, spectra.columns(nearest.take([0, 1, 0], 1) + _NEXT)[:, None]])
    humps = families.humps[_EACH, views, :3]
    block = np.minimum(
        (orders * analysis.shaft_hz / envelopes.block_hz).astype(np.intp), envelopes.floor.shape[1] - 1
    )
    depth = np.expm1(taps[:, :, :4]).sum(2)
    depth[:, :-1] *= envelopes.floor[views[:, :-1], block]
    depth[:, -1] = envelopes.band_power[views[:, 0]] / envelopes.band_power[PLAIN_SUM]
    depth = np.log(depth + 1e-7)

    hz = orders * analysis.shaft_hz
    off_hum = np.abs(np.log(hz / _HUM_HZ)).min(1, keepdims=True)
    off_free = np.log(orders / orders[FREE])
    off_free[FREE] = np.abs(off_free[:3]).min() if families.bearing else 1
    place = [
        np.log(orders),
        1 / (1 + np.exp(8 * (np.minimum(orders, 9) - 4.3))),  # under 4.3 few bearings have their BPFI
        np.abs(families.slips[:, None]) * 50,
        np.exp(-np.abs(teeth - nearest) * (spectra.per_order / 4)),
        np.exp(-np.abs(orders % 1 - 0.5) * (spectra.per_order / 2)),
        np.exp(-off_hum / _HUM_WIDTHS),
        np.exp(-np.abs(off_free) / 0.01),
        families.views % 6 / 5,
    ]
    seen = np.concatenate([taps, rivals, humps, depth[:, :, None]], axis=2).reshape(FAMILIES, -1)
    return np.concatenate([seen, *place], axis=1, dtype=np.float32, casting="unsafe")
