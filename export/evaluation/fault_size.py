"""Cross-fault-size generalisation: E1 to E4."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from edge.baseline.actions import learn
from edge.baseline.memory import Memory
from edge.detectors.diagnosis import diagnose
from edge.dsp.analysis import Analysis
from edge.model.bundle import load_model
from export.data.manifest import HEALTHY, Entry, healthy_of, labels_of
from export.data.windows import analyses
from export.evaluation.designs import DESIGNS, Sizes
from export.evaluation.scores import replayed, scored, window_labels
from export.evaluation.study import Row, Study
from export.recipes.orders import recipe as orders_recipe
from export.recipes.spectrogram import recipe as spectrogram_recipe
from export.training.recipes import model_of, recipe_of
from export.training.run import Rows, Run

_ROWS_PER_CLASS_AND_SIZE = 100
_MAPPED_ROWS = 400


def evaluate(study: Study, entries: Sequence[Entry], recipe: str, seeds: Sequence[int]) -> list[Row]:
    sizes, trainings = Sizes.of(entries), dict.fromkeys(design.training for design in DESIGNS.values())
    tasks = [(recipe, sizes, training, seed, seed == seeds[0]) for seed in seeds for training in trainings]
    return study.rows(f"fault-size with {recipe}", _course, tasks)


def _course(
    study: Study, recipe: str, sizes: Sizes, trained: tuple[int, ...], seed: int, draw: bool
) -> list[Row]:
    """All the experiments that train on the same sizes."""
    designs = {name: design for name, design in DESIGNS.items() if design.training == trained}
    parts = {name: sizes.parts(design, seed) for name, design in designs.items()}
    validations = {designs[name].validation: validation for name, (_, validation, _) in parts.items()}
    training = next(iter(parts.values()))[0]
    labels, plan, start = labels_of(training), replace(study.plan, seed=seed), ""
    if recipe == "orders":
        train, start = orders_recipe.train_for_each, load_model().identity
    else:
        train = spectrogram_recipe.train_for_each
        plan = replace(plan, per_class=(plan.per_class or _ROWS_PER_CLASS_AND_SIZE) * len(trained))
    runs = study.trained(
        (recipe, start, training, list(validations.values())),
        plan,
        lambda: train(training, list(validations.values()), labels, plan),
        len(validations),
    )
    rows = []
    for name, design in designs.items():
        run, test = runs[list(validations).index(design.validation)], parts[name][2]
        about = {"experiment": name, "seed": seed, "epoch": run.provenance["epoch"]}
        rows.append(about | _network(run, recipe_of(recipe).rows(run, test), labels, draw))
        if recipe == "orders":
            rows += [about | row for row in _on_device(run, healthy_of(training), test, labels[1:])]
    return rows


def _network(run: Run, test: Rows, classes: Sequence[str], draw: bool) -> Row:
    """The paper's measure: the network alone, choosing among the data set's classes."""
    model, names = model_of(run), np.array(run.labels)
    embedded = Rows(model.extract(test.features), test.labels)
    said = (model.head.probabilities(embedded.features) * np.isin(names, classes)).argmax(1)
    row = {"mode": "network", **scored(zip(names[test.labels].tolist(), names[said].tolist(), strict=True))}
    if draw:
        from sklearn.manifold import TSNE

        few = embedded.thinned(_MAPPED_ROWS)
        places = TSNE(perplexity=min(30, len(few) / 4), random_state=0).fit_transform(few.features)
        row["tsne"] = {"places": places.astype(float).round(2).tolist(), "labels": names[few.labels].tolist()}
    return row


def _on_device(run: Run, healthy: Sequence[Entry], test: Sequence[Entry], faults: Sequence[str]) -> list[Row]:
    """After `learn` on the healthy training recordings."""
    model = replace(model_of(run), shipped=load_model())
    memory = learn(model, Memory(), (entry.source() for entry in healthy))[0]

    def forced(analysis: Analysis) -> str:
        """The paper's network has no `unlocated`. Where the device says that, the likeliest fault counts."""
        label = diagnose(model, analysis, memory.nearest(analysis.shaft_hz)).label
        if label in (HEALTHY, *faults):
            return label
        odds = model.head.probabilities(model.extract(model.front_end.read(analysis, None).features))[0]
        return max(faults, key=lambda fault: odds[model.labels.index(fault)])

    chosen = [(e.label, forced(analysis)) for e in test for analysis in analyses(e)]
    said = [(e.label, each) for e in test for each in window_labels(replayed(model, e.source(), memory))]
    return [{"mode": "baseline", **scored(chosen)}, {"mode": "monitor", **scored(said)}]
