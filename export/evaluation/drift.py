"""ScoreODS under Gaussian noise and between machines: table 4 of the online-learning paper."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from edge.baseline.drift import Prototype
from edge.dsp.arrays import Floats
from edge.model.bundle import Model, load_model
from export.data.manifest import Entry, healthy_of
from export.data.windows import common_rate, surveys_of
from export.evaluation.rigs import Rig, source_run
from export.evaluation.signals import Signal
from export.evaluation.study import Row, Study
from export.training.recipes import model_of

SIGMAS = (0.0, 0.01, 0.05, 0.1)  # of the signal's RMS


def evaluate(study: Study, rigs: Sequence[Rig], recipe: str, seeds: Sequence[int]) -> list[Row]:
    tasks = [(recipe, rigs, rig, seed) for seed in seeds for rig in rigs]
    return study.rows(f"score-ods with {recipe}", _scores, tasks)


def _scores(study: Study, recipe: str, rigs: Sequence[Rig], source: Rig, seed: int) -> list[Row]:
    """The prototype comes from the source's healthy training recordings, and is tried on all the others."""
    model = load_model() if recipe == "orders" else model_of(source_run(study, source, seed))
    rate_hz, rng = common_rate(source.entries), np.random.default_rng(seed)

    def rows_of(entries: Sequence[Entry], sigma: float = 0.0) -> Floats:
        return _drift_rows(model, [Signal.of(e, rate_hz).noisy(sigma, rng, tone=False) for e in entries])

    trained = healthy_of(source.split.training)
    prototype = Prototype.of(rows_of(trained))
    cases = [(source.name, [e for e in source.healthy if e not in trained], sigma) for sigma in SIGMAS]
    cases += [(rig.name, rig.healthy, 0.0) for rig in rigs if rig.name != source.name]
    return [
        {"source": source.name, "target": name, "sigma": sigma, "seed": seed}
        | {"score_ods": prototype.score(rows_of(entries, sigma))}
        for name, entries, sigma in cases
    ]


def _drift_rows(model: Model, signals: Sequence[Signal]) -> Floats:
    readings = (
        model.front_end.read(found, None) for signal in signals for found in surveys_of(signal.source())
    )
    return np.vstack([reading.drift(model.extract(reading.features)) for reading in readings])
