"""Labelled feature rows from a user's recordings."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import reduce

import numpy as np
from scipy import fft

from edge.baseline.healthy import Healthy
from edge.dsp.analysis import Analysis
from edge.indicators.families import ELEMENTS
from edge.model.order_features import describe
from edge.simulation.defects import add_defect, random_defect
from export.data.manifest import Entry
from export.data.windows import analyses
from export.recipes.orders.examples import Example
from firmware_bridge.errors import UserError

_BASELINE_WINDOWS = 8
_SHORTER = (0.8, 0.6)  # parts of a window, each with noise of its own
_LEAST_TURNS = 16
_MARKED_COPIES = 8
_MARK_DB, _BALL_DB = (-14, 4), (-4, 10)  # over the noise floor


def recorded(
    entries: Sequence[Entry],
    healthy: Sequence[Entry],
    labels: Sequence[str],
    per_class: int,
    rng: np.random.Generator | None = None,
) -> list[Example]:
    """Each window is seen twice: cold, and against the lines of its machine's other `healthy` recordings.

    With `rng`, as for training, there are also copies with simulated marks.
    """
    lines = {
        entry: reduce(Healthy.joined, map(Healthy.of, analyses(entry, _BASELINE_WINDOWS)))
        for entry in healthy
    }
    recordings = Counter(entry.label for entry in entries)
    examples = []
    for entry in entries:
        if len(entry.machine.bearings) > 1:
            raise UserError(f"{entry.path}: to train on it, give only the bearing that its label is about.")
        others = [
            known
            for other, known in lines.items()
            if other is not entry and other.columns["machine"] == entry.columns["machine"]
        ]
        baselines = (None, reduce(Healthy.joined, others)) if others else (None,)
        for whole in analyses(entry, -(-per_class // recordings[entry.label])):
            if whole.blind and entry.label in ELEMENTS:
                raise UserError(
                    f"{entry.path} has no shaft speed, and without one the orders recipe cannot tell "
                    f"{entry.label} from the bearing's other faults.\n"
                    "Give --rpm or --rpm-range, and --bearing if you know it, or those columns in a manifest."
                )
            marked = _marked(whole, rng) if rng and entry.label == "ball" else ()
            for analysis in (*_with_parts(whole), *marked):
                examples += [example(analysis, known, entry.label, labels) for known in baselines]
    return examples


def example(analysis: Analysis, known: Healthy | None, label: str, labels: Sequence[str]) -> Example:
    return Example(describe(analysis, known)[0][0], labels.index(label), tuple(label == e for e in ELEMENTS))


def _marked(whole: Analysis, rng: np.random.Generator) -> Iterator[Analysis]:
    """A pitted ball often shows no line of its own, and marks the races: differently in every bearing."""
    turns = np.arange(whole.steady.shape[1], dtype=np.float64) * (whole.shaft_hz / whole.rate_hz)
    for bearing in whole.machine.bearings * _MARKED_COPIES:
        defects = [random_defect(rng, race, rng.uniform(*_MARK_DB)) for race in ("inner", "outer")]
        if rng.random() < 0.5:
            defects.append(random_defect(rng, "ball", rng.uniform(*_BALL_DB)))
        signal = whole.steady
        for defect in defects:
            signal = add_defect(signal, turns, bearing, defect, whole.top_hz / (whole.rate_hz / 2))
        yield whole.with_signal(signal)


def _with_parts(whole: Analysis) -> Iterator[Analysis]:
    yield whole
    for number, share in enumerate(_SHORTER):
        if share * whole.revolutions >= _LEAST_TURNS:
            length = fft.prev_fast_len(int(share * whole.steady.shape[1]), real=True)
            part = whole.steady[:, -length:] if number % 2 else whole.steady[:, :length]
            yield whole.with_signal(part - np.mean(part, 1, keepdims=True))
