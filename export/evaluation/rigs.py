"""The machines of the online-learning paper's protocols, and the model that is trained on each."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from export.data.manifest import Entry, healthy_of, require_classes
from export.data.splits import Split, split
from export.data.windows import common_rate
from export.evaluation.study import Study
from export.recipes.spectrum import recipe
from export.training.run import Run
from firmware_bridge.errors import UserError


@dataclass(frozen=True)
class Rig:
    name: str
    entries: Sequence[Entry]

    @property
    def healthy(self) -> list[Entry]:
        return healthy_of(self.entries)

    @property
    def split(self) -> Split:
        return split(self.entries)


def rigs_of(entries: Sequence[Entry]) -> list[Rig]:
    """Each with the classes that all of them have."""
    names = list(dict.fromkeys(entry.columns["machine"] for entry in entries))
    if len(names) < 2:
        raise UserError("this protocol compares machines: give two manifests or more, one for each.")
    members = {name: [e for e in entries if e.columns["machine"] == name] for name in names}
    shared = set.intersection(*({entry.label for entry in each} for each in members.values()))
    if len(shared) < 2:
        raise UserError("the machines must share the healthy class and a fault class, by the same names.")
    rigs = [Rig(name, [entry for entry in each if entry.label in shared]) for name, each in members.items()]
    for rig in rigs:
        require_classes(rig.entries)
        if len(rig.healthy) < 2:
            raise UserError(f"{rig.name} needs two healthy recordings: one to adapt on, and one to test on.")
        if common_rate(rig.entries) != common_rate(entries):
            raise UserError(
                f"{rig.name} is sampled faster than another machine. All need 12 kHz, or one rate."
            )
    return rigs


def source_run(study: Study, source: Rig, seed: int, **changes: float) -> Run:
    plan = replace(study.plan, seed=seed, **changes)  # type: ignore[arg-type]
    return study.trained(("spectrum", source), plan, lambda: [recipe.train(source.split, plan)])[0]
