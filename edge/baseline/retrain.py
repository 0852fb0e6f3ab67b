"""Retrains the head on healthy and synthetic faulty embeddings, and tests it before it may go live."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from edge.dsp.arrays import Doubles, Floats, Indexes
from edge.model.head import Head

# The importance of the healthy rows, the disturbances and the faults. Without disturbances to show what else
# is harmless, the head must hold on to health far more.
_WEIGHTS, _WEIGHTS_UNDISTURBED = (0.1, 0.1, 0.8), (0.85, 0.0, 0.15)
_HEALTHY_KEPT = 0.9
_FAULTS_FOUND = 0.6
_BURIED = 0.9  # the shipped head's belief in health, from which the site's noise has buried a fault


@dataclass(frozen=True)
class Examples:
    """Synthetic faults, and under label 0 synthetic disturbances."""

    embedded: Floats
    labels: Indexes

    def split(self) -> tuple[Examples, Examples]:
        """Those to train on, and every third to test on."""
        held_out = np.arange(len(self.labels)) % 3 == 1
        return self._only(~held_out), self._only(held_out)

    def audible(self, shipped: Head) -> Examples:
        """A fault that the site's noise has buried looks healthy, and would teach that health is a fault."""
        heard = (shipped.probabilities(self.embedded)[:, 0] < _BURIED) & (self.labels > 0)
        if not heard.any():
            return self
        # So few faults can teach the head where health ends at this site, but not the names of the parts.
        names = 1 + shipped.probabilities(self.embedded)[:, 1:].argmax(1)
        return Examples(self.embedded, names * (self.labels > 0))._only(heard | (self.labels == 0))

    def _only(self, chosen: NDArray[np.bool_]) -> Examples:
        return Examples(self.embedded[chosen], self.labels[chosen])


def weighted(healthy: Floats, examples: Examples) -> tuple[Floats, Indexes, Doubles]:
    """All rows, their labels, and the importance of each."""
    groups = np.concatenate([np.zeros(len(healthy), np.intp), 1 + (examples.labels > 0)])
    counts = np.bincount(groups, minlength=3)
    shares = np.array(_WEIGHTS if counts[1] else _WEIGHTS_UNDISTURBED)
    labels = np.concatenate([np.zeros(len(healthy), np.intp), examples.labels])
    return np.vstack([healthy, examples.embedded]), labels, shares[groups] / counts[groups]


def retrain(shipped: Head, healthy: Floats, examples: Examples, stiffness: float) -> Head:
    """Always from the shipped head, so that small steps do not add up."""
    return shipped.retrained(*weighted(healthy, examples), stiffness)


def objection(head: Head, shipped: Head, healthy: list[Floats], held_out: Examples) -> str | None:
    """Why `head` must not go live, if it must not. `healthy` has the rows of each condition so far."""
    if min(_called_normal(head, rows).mean() for rows in healthy) < _HEALTHY_KEPT:
        return "it would not keep every healthy condition normal"
    faults = held_out.labels > 0
    normal, normal_before = (_called_normal(each, held_out.embedded) for each in (head, shipped))
    found = float(1 - normal[faults].mean())
    # The shipped head of a recipe that does not transfer finds every fault by calling everything one.
    transfers = min(_called_normal(shipped, rows).mean() for rows in healthy) >= _HEALTHY_KEPT
    if found < _FAULTS_FOUND or (transfers and normal[faults].sum() > normal_before[faults].sum()):
        return f"it would find only {found:.0%} of the held-out synthetic faults"
    if normal[~faults].sum() < normal_before[~faults].sum():
        return "it would take more of the held-out disturbances for faults"
    return None


def _called_normal(head: Head, embedded: Floats) -> NDArray[np.bool_]:
    normal: NDArray[np.bool_] = head.probabilities(embedded)[:, 0] >= 0.5
    return normal
