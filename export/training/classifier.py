"""An extractor with a linear head, trained by cross-entropy with early stopping."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import torch
from torch import nn
from torch.nn import functional

from export.training.plan import Plan
from export.training.run import Rows
from export.training.stopping import Best, balance, stopped_early


class Classifier(nn.Module):
    def __init__(self, extractor: nn.Module, embedding: int, classes: int) -> None:
        super().__init__()
        self.extractor = extractor
        self.head = nn.Linear(embedding, classes)


@dataclass(frozen=True)
class Schedule:
    optimiser: Callable[[nn.Module], torch.optim.Optimizer]
    batch: int
    epochs: int
    patience: int  # epochs without a better validation loss
    decay: float = 1.0  # of the learning rate, per epoch


def xavier(network: nn.Module) -> None:
    for layer in network.modules():
        if isinstance(layer, nn.Linear | nn.Conv2d):
            nn.init.xavier_uniform_(layer.weight)
            if layer.bias is not None:
                nn.init.zeros_(layer.bias)


def fit(
    network: Classifier, training: Rows, validations: Sequence[Rows], schedule: Schedule, plan: Plan
) -> list[Best]:
    network.to(plan.device)
    features, labels = (torch.tensor(part).to(plan.device) for part in (training.features, training.labels))
    weights = torch.from_numpy(balance(training.labels)).to(plan.device)
    optimiser = schedule.optimiser(network)
    decay = torch.optim.lr_scheduler.ExponentialLR(optimiser, schedule.decay)

    def epoch() -> None:
        # Even batches, as batch normalisation cannot take a last one of one row.
        for rows in torch.randperm(len(training)).tensor_split(-(-len(training) // schedule.batch)):
            optimiser.zero_grad()
            logits = network.head(network.extractor(features[rows]))
            losses = functional.cross_entropy(logits, labels[rows], reduction="none")
            torch.autograd.backward(losses @ weights[rows] / weights[rows].sum())
            optimiser.step()
        decay.step()

    return stopped_early(network, epoch, validations, schedule.epochs, schedule.patience, plan)
