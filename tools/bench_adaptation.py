"""The cost of learning: the head against PyTorch's AdamW, and a whole adaptation against replay."""

from __future__ import annotations

import time
from functools import partial

from bench_signal import cost_s, least_s  # first, as it limits the threads

# isort: split
import numpy as np
import torch
from rig_data import Take, learn

from edge.baseline.guard import Signs
from edge.baseline.healthy import Healthy
from edge.baseline.retrain import Examples, retrain, weighted
from edge.baseline.training_set import TrainingSet
from edge.dsp.analysis import analyse
from edge.dsp.arrays import Floats
from edge.machine.components import Machine
from edge.model.bundle import load_model
from edge.model.head import Head
from edge.simulation.stream import BEARING, Condition, SimulatedMachine

WINDOWS = 12
LEARNING_RATES = (0.001, 0.003, 0.01, 0.03, 0.1)
MAX_STEPS = 3000


def adamw_s(
    shipped: Head, ours: Head, healthy: Floats, faults: Examples, stiffness: float
) -> dict[float, float]:
    """For each learning rate, the time in which AdamW gets from the same start to our head's loss."""
    inputs, labels, importance = map(torch.from_numpy, weighted(healthy, faults))
    importance = importance.float()
    start = torch.tensor(shipped.weights)

    def loss(weights: torch.Tensor) -> torch.Tensor:
        misfit = torch.nn.functional.cross_entropy(
            inputs @ weights[:-1] + weights[-1], labels, reduction="none"
        )
        return importance @ misfit + stiffness / 2 * (weights - start).square().sum()

    goal, times = 1.0001 * float(loss(torch.tensor(ours.weights))), {}
    for rate in (LEARNING_RATES[0], *LEARNING_RATES):  # the first run warms PyTorch up
        weights = start.clone().requires_grad_()
        optimiser, began = torch.optim.AdamW([weights], rate, weight_decay=0), time.process_time()
        for _ in range(MAX_STEPS):
            optimiser.zero_grad()
            if (now := loss(weights)) <= goal:
                times[rate] = time.process_time() - began
                break
            torch.autograd.backward(now)
            optimiser.step()
    return times


def measure(seed: int, rate_hz: int, axes: int) -> None:
    model, machine = load_model(), Machine(1780, bearings=(BEARING,))
    pump = SimulatedMachine(seed, rate_hz, axes)
    take = Take("", "normal", pump.run(26, Condition()), pump.format, machine)
    memory = learn(model, [take])
    (band,) = memory.bands
    pieces = [pump.run(2.1, Condition(gain=1.3, noise_g=0.02)).T for _ in range(WINDOWS)]
    drifted = [
        analyse(np.ascontiguousarray(x[:, : rate_hz * 2 // 64 * 64]), rate_hz, machine) for x in pieces
    ]

    def adapt() -> Floats:
        training_set = TrainingSet(model, Healthy.stored(band.reference, band.shaft_hz))
        for found in drifted:
            Signs.of(model, found, band, in_band=True)
            training_set.add(found)
        return training_set.step("adapted", 2, band.reference, band)[0].healthy

    whole_s, healthy = least_s(adapt, 3), np.vstack([band.steps[0].healthy, adapt()])
    bank = model.front_end.synthetic(drifted[-4:], Healthy.stored(band.reference, band.shaft_hz))
    assert bank is not None
    faults, stiffness = (
        Examples(model.extract(bank.features), bank.labels).split()[0],
        model.front_end.stiffness,
    )
    job = partial(retrain, model.head, healthy, faults, stiffness)
    ours_s, theirs_s = least_s(job, 20), adamw_s(model.head, job(), healthy, faults, stiffness)
    print(
        f"{rate_hz} Hz x {axes}: a whole adaptation costs as much as replaying "
        f"{whole_s / cost_s(model, memory, take) / 60:.1f} min"
    )
    ratios = ", ".join(f"{seconds / ours_s:.0f} x at {rate}" for rate, seconds in theirs_s.items())
    print(f"    the head takes {1000 * ours_s:.2f} ms; AdamW, by learning rate: {ratios}")


if __name__ == "__main__":
    torch.set_num_threads(1)
    for seed, case in enumerate(((12_000, 1), (26_667, 3), (3200, 1))):
        measure(seed, *case)
