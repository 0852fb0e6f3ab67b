"""The lines of a spectrum as a list, each placed to a fraction of a bin."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from edge.dsp.arrays import Floats

_SKIRT_BINS = 5
_SKIRT = np.arange(-_SKIRT_BINS, _SKIRT_BINS + 1)[:, None]
_SKIRT_SHARE = (1 / np.maximum(np.abs(_SKIRT), 1) ** 2.5).astype(np.float32)


@dataclass(frozen=True)
class Peaks:
    bins: Floats  # rising
    heights: Floats  # times the floor

    @classmethod
    def of(cls, row: Floats, least: float, most: int) -> Peaks:
        """The `most` highest maxima above `least`, without the ripples on the skirts of higher ones."""
        at = np.flatnonzero(row[3:-_SKIRT_BINS] > least) + 3
        around = row.take(at + _SKIRT)
        heights = around[_SKIRT_BINS]
        kept = np.flatnonzero(
            ((around * _SKIRT_SHARE).max(0) <= heights) & (around[_SKIRT_BINS - 1] < heights)
        )
        if len(kept) > most:
            kept = np.sort(kept[heights[kept].argpartition(-most)[-most:]])
        before, heights, after = around[_SKIRT_BINS - 1 : _SKIRT_BINS + 2].take(kept, axis=1)
        return cls(at[kept].astype(np.float32) + (after - before) / (before + heights + after), heights)
