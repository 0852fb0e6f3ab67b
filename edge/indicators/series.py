"""Long harmonic series in the spectrum itself.

Impacts that repeat without slip are a row of tones from the impact rate up to the resonances.
"""

from __future__ import annotations

import numpy as np

from edge.dsp.analysis import Analysis
from edge.dsp.arrays import averager
from edge.indicators.families import NEIGHBOURS

_HARMONICS = 32
_RATES = 1 + np.linspace(-0.012, 0.012, 161)
_TEETH = (np.arange(1, _HARMONICS + 1)[:, None] * _RATES).astype(np.float32)
_DB_PER_NEPER = 10 / np.log(10)


def series_db(analysis: Analysis, orders: tuple[float, ...]) -> list[float]:
    """For each order, the mean height of its best series' tones over those of the series beside it."""
    spectrum, per_order = analysis.spectrum, analysis.revolutions
    bins = min(spectrum.power.shape[1], int(_TEETH[-1, -1] * max(orders) * per_order) + 2)
    ratios = averager(len(spectrum.power)) @ (spectrum.power[:, :bins] / spectrum.floor[:, :bins])
    heights = np.log(np.maximum(ratios[1:], ratios[:-1]) + 2)  # a tone may fall between two bins
    shaft = np.arange(0, bins, per_order).astype(np.intp)
    heights.put(shaft + NEIGHBOURS, 1.3, mode="clip")  # the shaft's own harmonics count as noise

    result = []
    for order in orders:
        count = max(1, min(_HARMONICS, int(bins / (order * per_order) / _RATES[-1])))
        columns = (_TEETH[:count] * np.float32(order * per_order)).astype(np.intp)
        means = averager(count) @ heights.take(columns, mode="clip")
        result.append(float(_DB_PER_NEPER * (means.max() - means @ averager(len(means)))))
    return result
