"""Trains the `spectrogram` recipe."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import torch
from torch import nn

from edge.model.spectrogram import features
from export.data.manifest import Entry
from export.data.splits import Split
from export.data.windows import Segmenter, common_rate
from export.recipes.spectrogram.network import EMBEDDING, spectrogram_extractor
from export.training.classifier import Classifier, Schedule, fit, xavier
from export.training.plan import Plan
from export.training.run import Rows, Run
from export.training.weights import restored

SEGMENT = 1024
PER_CLASS = 300
_SCHEDULE = Schedule(
    lambda network: torch.optim.Adam(network.parameters(), lr=1e-3), batch=16, epochs=40, patience=7
)


def train(split: Split, plan: Plan) -> Run:
    return train_for_each(split.training, [split.validation], split.labels, plan)[0]


def train_for_each(
    training: Sequence[Entry], validations: Sequence[Sequence[Entry]], labels: tuple[str, ...], plan: Plan
) -> list[Run]:
    """The run that each validation set selects from one course of training."""
    rate_hz = common_rate([*training, *(entry for entries in validations for entry in entries)])
    segmenter, per_class = Segmenter(features, rate_hz, SEGMENT), plan.per_class or PER_CLASS
    held_out = [segmenter.rows(entries, labels, -(-per_class // 3)) for entries in validations]
    torch.manual_seed(plan.seed)
    xavier(network := Classifier(spectrogram_extractor(), EMBEDDING, len(labels)))
    network.to(memory_format=torch.channels_last)  # type: ignore[call-overload]  # twice as fast on a CPU
    return [
        Run(
            "spectrogram",
            labels,
            best.arrays,
            best.validation.thinned(),
            segmenter.settings,
            {"seed": plan.seed, "epoch": best.epoch},
        )
        for best in fit(network, segmenter.rows(training, labels, per_class), held_out, _SCHEDULE, plan)
    ]


def extractor(run: Run) -> nn.Module:
    return restored(spectrogram_extractor(), run.arrays, "extractor.")


def rows(run: Run, entries: Sequence[Entry]) -> Rows:
    return Segmenter(features, **run.settings).rows(entries, run.labels)


def bundle_arrays(run: Run, site: Sequence[Entry]) -> dict[str, np.ndarray]:
    """No fault bank, so its head is never retrained on the device."""
    return {}
