"""Confusion matrices and what follows from them. Every class weighs the same, as in both papers."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from edge.baseline.memory import Memory
from edge.cli.sources import Source
from edge.model.bundle import Model
from edge.monitor.pipeline import Monitor
from edge.records import Record
from export.data.manifest import HEALTHY

NO_VERDICT = "no verdict"
Confusion = dict[str, dict[str, int]]  # by true class, then by what was said


def scored(pairs: Iterable[tuple[str, str]]) -> dict[str, Any]:
    """From (true, said) pairs; in percent."""
    confusion: Confusion = defaultdict(dict)
    for (true, said), count in sorted(Counter(pairs).items(), key=lambda item: (item[0][0] != HEALTHY, item)):
        confusion[true][said] = count
    shares = shares_of([confusion])
    recalls = {label: row.get(label, 0.0) for label, row in shares.items()}
    # With equal classes, F1 is twice the recall over 100 % and all that was given the class's name.
    f1 = [200 * recalls[c] / (100 + sum(row.get(c, 0) for row in shares.values())) for c in shares]
    accuracy = float(np.mean(list(recalls.values())))
    return {"accuracy": accuracy, "f1": float(np.mean(f1)), "recall": recalls, "confusion": dict(confusion)}


def shares_of(confusions: Sequence[Mapping[str, Mapping[str, int]]]) -> dict[str, dict[str, float]]:
    """The mean of several matrices, each row in percent."""
    shares: dict[str, dict[str, float]] = defaultdict(lambda: defaultdict(float))
    for confusion in confusions:
        for true, row in confusion.items():
            for said, count in row.items():
                shares[true][said] += 100 * count / sum(row.values()) / len(confusions)
    return {true: dict(row) for true, row in shares.items()}


def replayed(model: Model, source: Source, memory: Memory | None = None) -> list[Record]:
    """One recording on its own, against a baseline that it does not change."""
    name, machine, items = source
    monitor = Monitor(model, memory)
    monitor.frozen = "this is an evaluation"
    monitor.begin(name, machine)
    return [*(record for item in items for record in monitor.feed(item)), *monitor.end()]


def window_labels(records: Iterable[Record]) -> list[str]:
    found = [record["label"] or NO_VERDICT for record in records if record["type"] == "window"]
    return found or [NO_VERDICT]
