"""Goes on training the shipped network, on recordings beside simulated machines."""

from __future__ import annotations

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional

from export.recipes.orders.examples import Example
from export.recipes.orders.fit import OrdersNetwork
from export.recipes.orders.simulated import rows_of
from export.training.plan import Plan
from export.training.stopping import Best, balance, stopped_early

_EPOCHS, _PATIENCE = 8, 2
_STEPS = 250  # to an epoch: a network that is stopped sooner raises false alarms once it has a baseline
_SIMULATED_ROWS, _RECORDED_ROWS = 192, 64  # of a batch
_LEARNING_RATE = 5e-4
_FEATURE_NOISE = 0.5  # in standard deviations


def tune(
    network: OrdersNetwork,
    simulated: Sequence[Example],
    recorded: Sequence[Example],
    validations: Sequence[Sequence[Example]],
    plan: Plan,
) -> list[Best]:
    torch.manual_seed(plan.seed)
    examples = [*simulated, *recorded]
    rows = rows_of(examples)
    present = torch.tensor([each.present for each in examples], dtype=torch.float32, device=plan.device)
    features, labels = (torch.from_numpy(part).to(plan.device) for part in (rows.features, rows.labels))
    network.to(plan.device)
    own = rows.labels[len(simulated) :]
    chances = torch.from_numpy(balance(own))

    def batch() -> tuple[Tensor, Tensor, Tensor]:
        drawn = len(simulated) + torch.multinomial(chances, _RECORDED_ROWS, replacement=True)
        chosen = torch.cat([torch.randint(len(simulated), (_SIMULATED_ROWS,)), drawn])
        noise = _FEATURE_NOISE * torch.randn_like(features[chosen]) / network.extractor.scale
        return features[chosen] + noise, labels[chosen], present[chosen]

    optimiser = torch.optim.AdamW(network.parameters(), _LEARNING_RATE, fused=True)

    def epoch() -> None:
        for _ in range(_STEPS):
            optimiser.zero_grad()
            torch.autograd.backward(network.loss(*batch()))
            optimiser.step()

    held_out = [rows_of(each) for each in validations]
    return stopped_early(network, epoch, held_out, _EPOCHS, _PATIENCE, plan, _brier)


def _brier(logits: Tensor, labels: Tensor) -> Tensor:
    """Bounded, unlike cross-entropy, which one recording whose fault does not show would rule."""
    return (logits.softmax(1) - functional.one_hot(labels, logits.shape[1])).square().sum(1)
