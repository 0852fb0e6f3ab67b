"""Examples from many simulated machines, with whole machines held out."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from export.recipes.orders.examples import Example, examples_of_machine
from export.training.parallel import mapped
from export.training.plan import Plan
from export.training.run import Rows

HELD_OUT_EVERY = 12


def simulated(seed: int, machines: int, plan: Plan) -> tuple[list[Example], list[Example]]:
    """For training, and for validation."""
    training: list[Example] = []
    validation: list[Example] = []
    seeds = [(seed, number) for number in range(machines)]
    for number, examples in enumerate(mapped(examples_of_machine, seeds, plan.jobs)):
        (training if number % HELD_OUT_EVERY else validation).extend(examples)
        plan.progress("simulating machines", number + 1, machines)
    return training, validation


def rows_of(examples: Sequence[Example]) -> Rows:
    return Rows(np.stack([each.features for each in examples]), np.array([each.label for each in examples]))
