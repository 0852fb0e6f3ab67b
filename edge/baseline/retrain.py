"""Retrains the head on healthy and synthetic faulty embeddings, and tests it before it may go live."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from edge.dsp.arrays import Floats, Indexes
from edge.model.head import Head

HEALTHY_WEIGHT = 0.85  # most machines are healthy most of the time
_HEALTHY_KEPT = 0.9
_FAULTS_FOUND = 0.6
_FAULTS_LOST = 0.1


@dataclass(frozen=True)
class Faults:
    embedded: Floats
    labels: Indexes

    def split(self) -> tuple[Faults, Faults]:
        """Those to train on, and every third to test on."""
        held_out = np.arange(len(self.labels)) % 3 == 1
        return (
            Faults(self.embedded[~held_out], self.labels[~held_out]),
            Faults(self.embedded[held_out], self.labels[held_out]),
        )


def retrain(shipped: Head, healthy: Floats, faults: Faults, stiffness: float) -> Head:
    """Always from the shipped head, so that small steps do not add up."""
    counts = len(healthy), len(faults.labels)
    labels = np.concatenate([np.zeros(counts[0], np.intp), faults.labels])
    importance = np.repeat([HEALTHY_WEIGHT / counts[0], (1 - HEALTHY_WEIGHT) / counts[1]], counts)
    return shipped.retrained(np.vstack([healthy, faults.embedded]), labels, importance, stiffness)


def objection(head: Head, shipped: Head, healthy: list[Floats], held_out: Faults) -> str | None:
    """Why `head` must not go live, if it must not. `healthy` has the rows of each condition so far."""
    if min(_called_normal(head, rows) for rows in healthy) < _HEALTHY_KEPT:
        return "the retrained head would not keep every healthy condition normal"
    found, before = (1 - _called_normal(each, held_out.embedded) for each in (head, shipped))
    if found < max(_FAULTS_FOUND, before - _FAULTS_LOST):
        return f"the retrained head would find only {found:.0%} of the held-out synthetic faults"
    return None


def _called_normal(head: Head, embedded: Floats) -> float:
    return float(np.mean(head.probabilities(embedded).argmax(1) == 0))
