"""The `orders` front end: what the envelope spectra show at and around each family of lines.

Nothing here is in g, and little in hertz, so it means the same on any machine. New features go at the end:
an older bundle reads as many as it knows.
"""

from __future__ import annotations

from math import log

import numpy as np

from edge.baseline.healthy import Healthy
from edge.dsp.analysis import Analysis
from edge.dsp.arrays import Floats, averager
from edge.dsp.envelope import DIRECT, PLAIN_SUM, WHITE, WHITE_SUM, evidence_of
from edge.indicators.families import CAGE, FREE, HARMONICS, Families, OrderSpectra, free_order, match
from edge.indicators.series import series_db

FAMILIES = FREE + 1
_VIEWS = 5  # the clearest plain and whitened band, both sums, and the spectrum itself
PER_FAMILY = _VIEWS * 20 + 13
CONTEXT = 3 * 15 + 8 + 7 + 7
FEATURES_1 = FAMILIES * PER_FAMILY + CONTEXT  # all that a bundle of format 1 reads
MORE_PER_FAMILY, _AGAINST = 24, 12
MORE_CONTEXT = 10 + _AGAINST
FEATURES = FEATURES_1 + FAMILIES * MORE_PER_FAMILY + MORE_CONTEXT

# Taps around a family of order q, at: multiple * q + shafts + cages * cage order.
_MULTIPLES = np.concatenate([np.tile(HARMONICS, 7), [0.5, 1.5], [1, 1, 1, 1, 2, 2, 2, 2], [5, 6, 7, 8]])
_SHAFTS = np.concatenate([np.repeat([0, -1, 1, -2, 2, 0, 0], 4), [0, 0], [-4, -3, 3, 4] * 2, [0] * 4])
_CAGES = np.concatenate([np.repeat([0, 0, 0, 0, 0, -1, 1], 4), [0] * 14])
_TAPS_1 = 38
_SHAFT_TAPS = np.array([0.5, 1.5, 2.5, *range(1, 13)])
_SUMS = np.array([PLAIN_SUM, WHITE_SUM, DIRECT])
_PEAKY = np.array([0, 2, 4, PLAIN_SUM, 7, 9, WHITE_SUM])
_HUM_HZ, _HUM_WIDTHS = np.array([50, 60, 100, 120, 300, 360]), np.array([0.004, 0.025])
_NEXT = np.array([0, 0, 1])
_TWICE_THREE, _BESIDE = np.repeat([0, 1], 3), np.tile([-1, 0, 1], 2)
_EACH = np.arange(FAMILIES)[:, None]
_IS_FREE = (_EACH >= CAGE)[:, :, None]
_WHITE_BANDS = np.arange(WHITE.start, WHITE_SUM)[:, None]
_CLUTTER = np.array([1.8, 2.6], np.float32)[:, None, None]  # 10 and 14 dB
_ROUGHNESS_HZ = 5000.0  # a sound bearing's roughness rings up here, and a slow sensor hardly hears it
_SERIES_FROM_DB = 6.0  # of rise in the noise floor; without one, a series of tones is a sound bearing's hum
# Averages the bands of the levels into the five of the envelopes, in units of 5 dB.
_BAND_SHARES = np.eye(5, dtype=np.float32).repeat([5, 3, 3, 2, 2], axis=0) / np.array(
    [25, 15, 15, 10, 10], np.float32
)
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


def describe(analysis: Analysis, healthy: Healthy | None) -> tuple[Floats, list[Families]]:
    """A row of features for each bearing that was given, or one row where none was."""
    spectra = OrderSpectra.of(analysis, healthy)
    free = free_order(spectra)
    matches = [match(spectra, bearing, free) for bearing in analysis.machine.bearings or (None,)]
    return np.array([_features(analysis, spectra, each, healthy) for each in matches]), matches


def _features(
    analysis: Analysis, spectra: OrderSpectra, families: Families, healthy: Healthy | None
) -> Floats:
    rises_db = None if healthy is None else healthy.rises_db(analysis)
    per_family, more = _per_family(analysis, spectra, families)
    if families.bearing is None:
        per_family[:3] = more[:3] = 0  # only the cage is at much the same order in every bearing
    elif rises_db is not None and rises_db[0].max() > _SERIES_FROM_DB:
        more[:2, -1] = series_db(analysis, (families.bearing.bpfo, families.bearing.bpfi))
        more[:2, -1] /= 3
    envelopes = analysis.envelopes
    blocks = np.minimum(
        (_FLOOR_ORDERS * analysis.shaft_hz / envelopes.block_hz).astype(np.intp), envelopes.floor.shape[1] - 1
    )
    peakiness = np.log(np.maximum(envelopes.peakiness - 1, 1e-3))
    state = [
        families.bearing is not None,
        healthy is not None,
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
            more.ravel(),
            _setting(analysis, spectra),
            _against(analysis, healthy, rises_db),
        ],
        dtype=np.float32,
    )


def _setting(analysis: Analysis, spectra: OrderSpectra) -> list[float]:
    strongest = max(spectra.foreign, key=lambda family: family.height, default=None)
    # Among many lines, some fall on a bearing's orders by chance.
    clutter = (
        (spectra.off_shaft[PLAIN_SUM : WHITE_SUM + 1 : WHITE_SUM - PLAIN_SUM] > _CLUTTER)
        .sum(2)
        .ravel()
        .tolist()
    )
    return [
        *(log(1 + count * 1000 / spectra.lines.shape[1]) / 2 for count in clutter),
        log(min(analysis.top_hz / _ROUGHNESS_HZ, 1)),
        log(analysis.shaft_hz / 25),
        analysis.source == "stated",
        len(spectra.foreign),
        log(1 + strongest.height / 20) if strongest else 0,
        log(strongest.hz / analysis.shaft_hz) if strongest else 0,
    ]


def _against(analysis: Analysis, healthy: Healthy | None, rises_db: Floats | None) -> list[float]:
    """How the window differs from the baseline, apart from its lines."""
    if healthy is None or rises_db is None:
        return [0.0] * _AGAINST
    rises = (np.clip(rises_db, -3, 30) @ _BAND_SHARES).tolist()
    return [
        *rises[0],
        max(rises[0]),
        min(rises[0]),
        max(rises[1]),
        4 * abs(log(analysis.shaft_hz / healthy.shaft_hz)),
        log(min(healthy.windows, 3)),
        log(max(analysis.revolutions / healthy.revolutions, 1)),
        log(max(analysis.impulsiveness, 0.03) / max(healthy.impulsiveness, 0.03)),
    ]


def _per_family(analysis: Analysis, spectra: OrderSpectra, families: Families) -> tuple[Floats, Floats]:
    """The features of format 1, and those that were added."""
    orders, envelopes = families.orders[:, None], analysis.envelopes
    views = np.empty((FAMILIES, _VIEWS), np.intp)
    views[:, :2], views[:, 2:] = families.views, _SUMS
    rows = views[:, :, None]
    columns = spectra.columns(orders * _MULTIPLES + _SHAFTS + _CAGES * families.cage_order)
    each_tap = spectra.off_shaft[rows + _IS_FREE * spectra.free_views, columns[:, None]]
    taps = each_tap[:, :, :_TAPS_1] @ _POOL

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
    heard = (teeth[:, :2] * analysis.revolutions + 0.5).astype(np.intp)
    heard = envelopes.lines[rows[:, :2], np.minimum(heard, envelopes.lines.shape[1] - 1)[:, None]]
    beside = evidence_of(
        spectra.lines[rows[:, :2], spectra.columns(nearest[:, _TWICE_THREE] + _BESIDE)[:, None]]
    )
    more = [
        evidence_of(heard).reshape(FAMILIES, -1),  # with the baseline's lines and the foreign ones left in
        each_tap[:, [0, 1, 4], _TAPS_1:] @ averager(4),
        np.minimum(each_tap[:, 1, 4:6], each_tap[:, 1, 8:10]),  # a modulation has a sideband on each side
        each_tap[:, :2, 8:10].sum(2) - each_tap[:, :2, 4:6].sum(2),  # a sideband has more on one side
        # A defect rings in some bands, and a drive's spikes are alike in all.
        np.sort(spectra.off_shaft[_WHITE_BANDS + _IS_FREE * spectra.free_views, columns[:, None, :2]].sum(2))
        / 2,
        np.exp(-np.abs(hz - _HUM_HZ[2:4]).min(1, keepdims=True) / (0.3 * envelopes.bin_hz + 0.15)),
        # The depth of modulation, finely resolved where sound bearings end and damaged ones begin.
        np.clip(depth[:, 2:4].max(1, keepdims=True) + 6, 0, 5),
        np.clip(depth[:, 1:2] + 7, 0, 6),
        # A race that has locked to the shaft stands out from the shaft's other harmonics.
        (beside[:, :, 1::3] - np.maximum(beside[:, :, ::3], beside[:, :, 2::3])).reshape(FAMILIES, -1),
        np.zeros((FAMILIES, 1)),
    ]
    return (
        np.concatenate([seen, *place], axis=1, dtype=np.float32, casting="unsafe"),
        np.concatenate(more, axis=1, dtype=np.float32, casting="unsafe"),
    )
