"""Trains the `spectrum` recipe: first the generator, then extractor and head on real and generated rows."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import torch
from torch import nn

from edge.dsp.arrays import Floats
from edge.model.spectrum import features
from export.data.manifest import HEALTHY, Entry
from export.data.splits import Split
from export.data.windows import Segmenter, common_rate
from export.recipes.spectrum import gan
from export.recipes.spectrum.network import EMBEDDING, spectrum_extractor
from export.training.classifier import Classifier, Schedule, fit, xavier
from export.training.plan import Plan
from export.training.run import Rows, Run
from export.training.weights import arrays_of, restored
from firmware_bridge.errors import UserError

SEGMENT = 1024
PER_CLASS = 1200
BANK_PER_FAULT = 60
_SCHEDULE = Schedule(gan.adamw, gan.BATCH, epochs=100, patience=5, decay=gan.DECAY)


def train(split: Split, plan: Plan) -> Run:
    segmenter = Segmenter(features, common_rate([*split.training, *split.validation]), SEGMENT)
    per_class = plan.per_class or PER_CLASS
    training = segmenter.rows(split.training, split.labels, per_class)
    validation = segmenter.rows(split.validation, split.labels, -(-per_class // 4))
    torch.manual_seed(plan.seed)
    generator = gan.fit_generator(training, len(split.labels), plan)
    healthy = training.where(training.labels == 0)
    # As many generated faults as there are real ones.
    per_fault = -(-(len(training) - len(healthy)) // generator.faults)
    mixed = Rows.joined(training, gan.generated(generator, healthy.features, per_fault, plan.seed))
    xavier(network := Classifier(spectrum_extractor(SEGMENT // 2), EMBEDDING, len(split.labels)))
    (best,) = fit(network, mixed, [validation], _SCHEDULE, plan)
    return Run(
        "spectrum",
        split.labels,
        best.arrays | arrays_of(generator, "generator.") | {"healthy": healthy.features},
        validation.thinned(),
        segmenter.settings,
        {"seed": plan.seed, "epoch": best.epoch, "alpha": plan.alpha, "beta": plan.beta},
    )


def extractor(run: Run) -> nn.Module:
    return restored(spectrum_extractor(run.settings["segment"] // 2), run.arrays, "extractor.")


def generator(run: Run) -> gan.Generator:
    return restored(
        gan.Generator(run.settings["segment"] // 2, len(run.labels) - 1), run.arrays, "generator."
    )


def rows(run: Run, entries: Sequence[Entry]) -> Rows:
    return Segmenter(features, **run.settings).rows(entries, run.labels)


def bundle_arrays(run: Run, site: Sequence[Entry]) -> dict[str, np.ndarray]:
    """The fault bank: made from the site's healthy recordings, or else from those of the training."""
    healthy = run.arrays["healthy"]
    if site:
        if common_rate(site) < 0.9 * run.settings["rate_hz"]:
            raise UserError(
                f"the run needs recordings of {run.settings['rate_hz']:g} Hz or more as --healthy."
            )
        healthy = Segmenter(features, **run.settings).rows(site, [HEALTHY], PER_CLASS).features
    return fault_bank(run, healthy)


def fault_bank(run: Run, healthy: Floats) -> dict[str, np.ndarray]:
    bank = gan.generated(generator(run), healthy, BANK_PER_FAULT, run.provenance["seed"])
    return {"bank": bank.features.astype(np.float16), "bank_labels": bank.labels}
