"""Trains the `orders` extractor with its two heads: the label, and which elements are present."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from copy import deepcopy

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from edge.indicators.families import ELEMENTS
from export.recipes.orders.examples import Example
from export.recipes.orders.network import EMBEDDING, OrdersExtractor

EPOCHS = 10
_BATCH = 512
_NOISE = 0.15  # standard deviations


class OrdersNetwork(nn.Module):
    def __init__(self, classes: int) -> None:
        super().__init__()
        self.extractor = OrdersExtractor()
        self.head = nn.Linear(EMBEDDING, classes)
        self.presence = nn.Linear(EMBEDDING, len(ELEMENTS))

    def loss(self, features: Tensor, labels: Tensor, present: Tensor) -> Tensor:
        embedded = self.extractor(features)
        # Smoothing keeps the odds modest, as they must be on machines that no simulation foresaw.
        label_loss = functional.cross_entropy(self.head(embedded), labels, label_smoothing=0.01)
        return label_loss + functional.binary_cross_entropy_with_logits(self.presence(embedded), present)


def fit(
    training: Sequence[Example],
    validation: Sequence[Example],
    classes: int,
    *,
    seed: int,
    epochs: int = EPOCHS,
    report: Callable[[int, float], None] = lambda epoch, loss: None,
) -> OrdersNetwork:
    """The network of the epoch with the least loss on `validation`."""
    torch.manual_seed(seed)
    data, held_out = _tensors(training), _tensors(validation)
    network = OrdersNetwork(classes)
    network.extractor.standardise(data[0])
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.3, fused=True)
    batches = -(-len(training) // _BATCH)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, 4e-3, total_steps=epochs * batches, pct_start=0.15
    )
    noise = _NOISE * torch.randn(16 * _BATCH, data[0].shape[1]) / network.extractor.scale
    best, least = network, float("inf")
    for epoch in range(epochs):
        network.train()
        for rows in torch.split(torch.randperm(len(training)), _BATCH):
            features, labels, present = (tensor[rows] for tensor in data)
            # Noise on the features stands for all the small ways in which real machines differ.
            features += noise[torch.randint(len(noise), rows.shape)]
            optimiser.zero_grad()
            torch.autograd.backward(network.loss(features, labels, present))
            optimiser.step()
            schedule.step()
        with torch.no_grad():
            loss = float(network.eval().loss(*held_out))
        if loss < least:
            best, least = deepcopy(network), loss
        report(epoch, loss)
    return best


def _tensors(examples: Sequence[Example]) -> tuple[Tensor, Tensor, Tensor]:
    return (
        torch.from_numpy(np.stack([example.features for example in examples])),
        torch.tensor([example.label for example in examples]),
        torch.tensor([example.present for example in examples], dtype=torch.float32),
    )
