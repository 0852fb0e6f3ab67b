"""Trains the network that ranks candidate speeds: `python -m export.recipes.orders.speed_ranker`."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from edge.dsp.analysis import analysed_top_hz, candidates, covering, reach_orders, search_for
from edge.dsp.arrays import Floats
from edge.dsp.spectrum import Spectrum
from edge.dsp.speed import RANKER
from edge.machine.components import Machine
from export.recipes.orders.sites import Site, random_bearing
from export.training.parallel import cores, mapped

SITES = 2500
_HIDDEN, _EPOCHS, _BATCH = 48, 30, 256
_PRECISION = 0.004
Choice = tuple[Floats, NDArray[np.float32]]  # the candidates' features, and how right each one is


def choices_at_site(seed: int) -> list[Choice]:
    rng = np.random.default_rng([seed, 3])
    site, choices = Site(rng), []
    for _ in range(2):
        sound = site.running(changed=True)
        for running in (sound, site.damaged(sound, site.defects())):
            centred = site.sensed(running)
            spectrum = Spectrum.of(centred, site.rate_hz, analysed_top_hz(site.rate_hz, Machine()))
            for machine, familiar_hz in _statements(site, running.shaft_hz):
                search = search_for(machine, familiar_hz)
                envelopes = covering(spectrum, search, reach_orders(machine))
                found = candidates(centred, site.rate_hz, spectrum, envelopes, search, machine)
                misses = np.abs(np.log(found.speeds_hz / running.shaft_hz))
                if search.stated_hz and misses.min() > 0.03:  # with none right, the stated one is to stay
                    misses = np.abs(np.log(found.speeds_hz / search.stated_hz))
                right = 1 / (1 + (misses / _PRECISION) ** 4)
                if misses.min() < 0.03:
                    choices.append((found.features(search), (right / right.max()).astype(np.float32)))
    return choices


def _statements(site: Site, shaft_hz: float) -> list[tuple[Machine, tuple[float, ...]]]:
    rng, drift = site.rng, shaft_hz / site.shaft_hz

    def machine(rpm: float | None, rpm_range: tuple[float, float] | None = None) -> Machine:
        known = rng.choice(3, p=[0.65, 0.28, 0.07])
        return Machine(rpm, rpm_range, [(site.bearing,), (), (random_bearing(rng),)][known])

    statements = [(machine(site.stated_rpm(rng.random() < 0.18) * drift), ()) for _ in range(3)]
    if 8.5 < shaft_hz < 63 and rng.random() < 0.6:
        familiar_hz = site.shaft_hz * rng.choice([1, 1, 1, site.spread(0.5, 2)])
        return [*statements, (machine(None), (familiar_hz,) * (rng.random() < 0.4))]
    return [
        *statements,
        (machine(None, (60 * shaft_hz / site.spread(1, 3), 60 * shaft_hz * site.spread(1, 3))), ()),
    ]


def fit(choices: Sequence[Choice]) -> dict[str, Floats]:
    import torch

    torch.manual_seed(0)
    torch.set_num_threads(1)
    features, right = (
        torch.nn.utils.rnn.pad_sequence([torch.from_numpy(each[part]) for each in choices], True, padding)
        for part, padding in ((0, 0.0), (1, -1.0))
    )
    first, second = torch.nn.Linear(features.shape[2], _HIDDEN), torch.nn.Linear(_HIDDEN, 1, bias=False)
    optimiser = torch.optim.AdamW([*first.parameters(), *second.parameters()], weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 1e-2, _EPOCHS * -(-len(choices) // _BATCH))
    for _ in range(_EPOCHS):
        for rows in torch.split(torch.randperm(len(choices)), _BATCH):
            scores = second(first(features[rows]).relu())[:, :, 0].masked_fill(right[rows] < 0, -1e4)
            loss = -((scores.softmax(1) * right[rows].clamp(min=0)).sum(1) + 1e-3).log().mean()
            optimiser.zero_grad()
            torch.autograd.backward(loss)
            optimiser.step()
            schedule.step()
    weights = {"first": first.weight.T, "bias": first.bias, "second": second.weight[0]}
    return {name: each.detach().contiguous().numpy() for name, each in weights.items()}


if __name__ == "__main__":
    simulated = [choice for choices in mapped(choices_at_site, range(SITES), cores()) for choice in choices]
    np.savez(RANKER, allow_pickle=False, **fit(simulated))
