"""Switches off each step that follows the network, and the retrained head, on the rigs and in simulation."""

from __future__ import annotations

import argparse
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from math import inf
from pathlib import Path
from unittest.mock import patch

import numpy as np
from rig_data import RIGS, Take, learn, load, replay, split, windows

from edge.baseline.memory import Memory
from edge.machine.components import Machine
from edge.model.bundle import Model, load_model
from edge.monitor.pipeline import Monitor
from edge.simulation.disturbances import HELD_OUT, TRAINED, random_disturbance
from export.recipes.orders.sites import Running, Site
from firmware_bridge.errors import UserError
from firmware_bridge.stream import Format

FROZEN = "The retrained head"
STEPS: dict[str, AbstractContextManager[object]] = {
    "Nothing": nullcontext(),
    FROZEN: nullcontext(),
    "Foreign families are taken out": patch("edge.indicators.families.is_foreign", lambda *_: False),
    "The strongest family, if at a race, names it": patch("edge.model.orders._SAME_FAMILY", 0.0),
    "No inner race is slower than order 4.1": patch("edge.model.orders._LOWEST_BPFI", 0.0),
    "A part needs lines of its own": patch("edge.model.orders._has_lines_of_its_own", lambda *_: True),
    "A rise without lines is `unlocated`": patch("edge.detectors.diagnosis.LIMIT_DB", inf),
    "A second look without the baseline": patch.object(Monitor, "_with_plain_fault", lambda _, seen: seen),
}
ELEMENTS = ("outer", "inner", "ball", "cage")
Trial = tuple[Memory, Take]
_UNSEEN = 2**32 + 1  # beyond the seeds of any training


def simulated(model: Model, count: int) -> Iterator[Trial]:
    """Each site sound, under each held-out disturbance and one other, and with three faults."""
    for number in range(count):
        site = Site(np.random.default_rng([_UNSEEN, number]))
        rng, machine = site.rng, Machine(site.stated_rpm(), bearings=(site.bearing,))

        def take(
            name: str, label: str, running: Running, site: Site = site, machine: Machine = machine
        ) -> Take:
            form = Format(site.rate_hz, ("x", "y", "z")[: site.healthy.axes], None)
            return Take(name, label, site.sensed(running).T, form, machine)

        try:
            memory = learn(model, [take("", "normal", site.running(False)) for _ in range(3)])
        except UserError:  # too slow a sensor, too short a window, or a sound machine that was refused
            continue
        for kind in (*HELD_OUT, str(rng.choice(list(TRAINED)))):
            name = "held out" if kind in HELD_OUT else "trained"
            yield memory, take(name, "normal", site.running(False, (random_disturbance(rng, kind),)))
        for _ in range(3):
            defects = site.defects()
            if defects[0].strength_db > 0:
                yield memory, take("", defects[0].element, site.damaged(site.running(True), defects))


def frozen(model: Model, memory: Memory) -> Memory:
    bands = (
        replace(band, steps=tuple(replace(s, head=model.head) for s in band.steps)) for band in memory.bands
    )
    return replace(memory, bands=tuple(bands))


def _without_bearing(memory: Memory) -> Memory:
    return replace(memory, setup=memory.setup and replace(memory.setup, bearings=()))


def labels(model: Model, trials: list[Trial], step: str) -> Iterator[tuple[Take, str | None]]:
    with STEPS[step]:
        for memory, take in trials:
            monitor = Monitor(model, frozen(model, memory) if step == FROZEN else memory)
            yield from ((take, window["label"]) for window in windows(replay(monitor, take)))


def counts(model: Model, trials: list[Trial], step: str) -> str:
    """Windows with the true part, with a false one, and faults that read `normal`."""
    said = [(take.label, label) for take, label in labels(model, trials, step) if take.known_geometry]
    named = sum(label == truth != "normal" for truth, label in said)
    false = sum(label in ELEMENTS and label != truth for truth, label in said)
    return f"{named} / {false} / {sum(label == 'normal' != truth for truth, label in said)}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of the rigs")
    parser.add_argument("--sites", type=int, default=200, help="how many are simulated")
    args, model = parser.parse_args(), load_model()
    columns = {}
    for rig in RIGS:
        memory, takes = split(model, load(args.data / rig))
        # Each recording twice: with its bearing given, and without.
        columns[rig] = [(memory, take) for take in takes]
        columns[rig] += [(_without_bearing(memory), take.told(bearing=False)) for take in takes]
    columns["simulated"] = list(simulated(model, args.sites))
    print("| Switched off |", " | ".join(columns), "|")
    for step in STEPS:
        print(
            f"| {step} |", " | ".join(counts(model, each, step) for each in columns.values()), "|", flush=True
        )
    said = list(labels(model, columns["simulated"], "Nothing"))
    for name in ("trained", "held out"):
        blamed = [label in ELEMENTS for take, label in said if take.name == name]
        print(f"disturbances, {name}: an element is named in {sum(blamed)} of {len(blamed)} windows")


if __name__ == "__main__":
    main()
