"""Early stopping on the validation loss."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np
import torch
from torch import Tensor, nn

from edge.dsp.arrays import Floats, Indexes
from export.training.plan import Plan
from export.training.run import Rows
from export.training.weights import applied, arrays_of
from firmware_bridge.errors import UserError

_CROSS_ENTROPY = nn.CrossEntropyLoss(reduction="none")


@dataclass
class Best:
    """The weights of the epoch with the least loss on one validation set."""

    validation: Rows
    arrays: dict[str, np.ndarray] = field(default_factory=dict)
    loss: float = float("inf")
    epoch: int = 0


def stopped_early(
    network: nn.Module,
    train_epoch: Callable[[], None],
    validations: Sequence[Rows],
    epochs: int,
    patience: int,
    plan: Plan,
    row_losses: Callable[[Tensor, Tensor], Tensor] = _CROSS_ENTROPY,
) -> list[Best]:
    """Validation only decides when to stop, so one training run serves several validation sets."""
    classify = nn.Sequential(network.get_submodule("extractor"), network.get_submodule("head"))
    results = going = [Best(rows) for rows in validations]
    epochs = plan.epochs or epochs
    for epoch in range(1, epochs + 1):
        network.train()
        train_epoch()
        network.eval()
        for best in going:
            logits, labels = torch.tensor(applied(classify, best.validation.features)), best.validation.labels
            loss = float(row_losses(logits, torch.tensor(labels)).numpy() @ balance(labels))
            if loss < best.loss:
                best.arrays, best.loss, best.epoch = arrays_of(network), loss, epoch
        going = [best for best in going if epoch - best.epoch < patience]
        plan.progress("training", epoch, epochs if going else epoch, loss)
        if not going:
            break
    if not all(best.epoch for best in results):
        raise UserError("the validation loss never was a finite number. Try another --seed.")
    return results


def balance(labels: Indexes) -> Floats:
    """Each row's share of 1, such that every class weighs the same, however long it was recorded."""
    weights: Floats = (1 / np.bincount(labels)[labels]).astype(np.float32)
    weights /= weights.sum()
    return weights
