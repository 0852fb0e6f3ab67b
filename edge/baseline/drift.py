"""ScoreODS: how far embeddings lie from a healthy prototype, in units of how far healthy ones do.

Equations 7 to 10 of "An Online Learning Framework for Fault Diagnosis of Rolling Bearings
Under Distribution Shifts".
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from edge.dsp.arrays import Floats

DRIFT_LIMIT = 1.7
FAR_SCORE = 2 * DRIFT_LIMIT  # beyond what a single healthy window reads


@dataclass(frozen=True, eq=False)
class Prototype:
    centre: Floats
    spread: float  # the mean distance at which fresh healthy rows are expected

    @classmethod
    def of(cls, rows: Floats) -> Prototype:
        """From two or more healthy rows."""
        centre, count = rows.mean(0), len(rows)
        # Rows are nearer to their own mean than fresh ones will be, which matters when they are few.
        fresh = ((count + 1) / (count - 1)) ** 0.5
        return cls(centre, max(_mean_distance(rows, centre) * fresh, 1e-6))

    @classmethod
    def of_one(cls, whole: Floats, halves: Floats) -> Prototype:
        """From one window and its halves. Each half scatters by root 2 more, as a fresh window does."""
        return cls(whole[0], max(float(np.linalg.norm(halves[0] - halves[1])) / 2**0.5, 1e-6))

    def score(self, rows: Floats) -> float:
        return _mean_distance(rows, self.centre) / self.spread


def _mean_distance(rows: Floats, centre: Floats) -> float:
    away = rows - centre
    return float(np.sqrt((away * away).sum(1)).sum()) / len(rows)
