"""Trains the `orders` recipe: anew on simulated machines, or from the shipped model with recordings."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import torch
from torch import nn

from edge.model.bundle import SHIPPED, Bundle
from export.data.manifest import Entry, healthy_of
from export.data.splits import Split
from export.data.windows import analyses
from export.recipes.orders.bank import bank_settings
from export.recipes.orders.examples import LABELS, Example
from export.recipes.orders.fit import EPOCHS, fit
from export.recipes.orders.network import OrdersExtractor
from export.recipes.orders.recorded import example, recorded
from export.recipes.orders.shipped import shipped_network
from export.recipes.orders.simulated import rows_of, simulated
from export.recipes.orders.tune import tune
from export.training.plan import Plan
from export.training.run import Rows, Run
from export.training.weights import arrays_of, linear_weights, restored

MACHINES = 8000
REHEARSED_MACHINES = 600  # beside recordings: enough that the network does not forget other machines
_REHEARSAL_SEED = 2**32  # beyond --seed, so that the shipped model has seen none of them
_COMPARED_MACHINES = 60
_WINDOWS_PER_CLASS = 300
_rehearsals: dict[int, tuple[list[Example], list[Example]]] = {}


def train_on_simulation(plan: Plan) -> Run:
    machines = plan.machines or MACHINES
    training, validation = simulated(plan.seed, machines, plan)
    epochs = plan.epochs or EPOCHS
    torch.set_num_threads(1)  # sums in another order would give another model
    network = fit(
        training,
        validation,
        len(LABELS),
        seed=plan.seed,
        epochs=epochs,
        report=lambda epoch, loss: plan.progress("training", epoch + 1, epochs, loss),
    )
    provenance = {"seed": plan.seed, "simulated_machines": machines}
    held_out = rows_of(validation).thinned(4096)
    return Run("orders", LABELS, arrays_of(network), held_out, bank_settings(plan.seed), provenance)


def train(split: Split, plan: Plan) -> Run:
    return train_for_each(split.training, [split.validation], split.labels, plan)[0]


def train_for_each(
    training: Sequence[Entry], validations: Sequence[Sequence[Entry]], labels: tuple[str, ...], plan: Plan
) -> list[Run]:
    """The run that each validation set selects from one course of training."""
    labels = (*LABELS, *(label for label in labels if label not in LABELS))
    healthy, per_class = healthy_of(training), plan.per_class or _WINDOWS_PER_CLASS
    own = recorded(training, healthy, labels, per_class, np.random.default_rng(plan.seed))
    held_out = [recorded(entries, healthy, labels, per_class) for entries in validations]
    rehearsed = rehearsal(plan)[0]
    torch.set_num_threads(1)
    network = shipped_network(more_classes=len(labels) - len(LABELS))
    return [
        Run(
            "orders",
            labels,
            best.arrays,
            best.validation.thinned(),
            bank_settings(plan.seed),
            {"seed": plan.seed, "epoch": best.epoch, "recordings": len(training)},
        )
        for best in tune(network, rehearsed, own, held_out, plan)
    ]


def shipped_run() -> Run:
    """The shipped model, to export it in another format."""
    bundle = Bundle.read(SHIPPED)
    held_out = Rows.joined(*map(rows_of, simulated(_REHEARSAL_SEED, _COMPARED_MACHINES, Plan())))
    arrays = arrays_of(shipped_network(bundle))
    return Run("orders", bundle.labels, arrays, held_out, bundle.settings, bundle.provenance)


def rehearsal(plan: Plan) -> tuple[list[Example], list[Example]]:
    """The simulated machines beside recordings: the same for every seed, so a protocol makes them once."""
    machines = plan.machines or REHEARSED_MACHINES
    if machines not in _rehearsals:
        _rehearsals[machines] = simulated(_REHEARSAL_SEED, machines, plan)
    return _rehearsals[machines]


def extractor(run: Run) -> nn.Module:
    return restored(OrdersExtractor(), run.arrays, "extractor.")


def rows(run: Run, entries: Sequence[Entry]) -> Rows:
    return rows_of(
        [example(analysis, None, e.label, run.labels) for e in entries for analysis in analyses(e)]
    )


def bundle_arrays(run: Run, site: Sequence[Entry]) -> dict[str, np.ndarray]:
    return {"presence": linear_weights(run.arrays, "presence")}
