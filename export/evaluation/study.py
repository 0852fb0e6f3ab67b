"""The folder of an evaluation. It keeps every trained run and finished task, so that work resumes."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

import torch

from edge.files import write_whole
from edge.model.bundle import load_model
from export.data.manifest import Entry
from export.training.parallel import mapped
from export.training.plan import Plan, quietly
from export.training.run import DESCRIPTION, Run

Row = dict[str, Any]  # one measurement, as it stands in results.json


@dataclass(frozen=True)
class Study:
    folder: Path
    plan: Plan

    def trained(
        self, what: object, plan: Plan, train: Callable[[], Sequence[Run]], count: int = 1
    ) -> list[Run]:
        """The `count` runs that `train` makes. `what` and `plan` must hold all that they depend on."""
        folders = [self.folder / "runs" / key_of(what, plan, number) for number in range(count)]
        if not all((folder / DESCRIPTION).exists() for folder in folders):
            for run, folder in zip(train(), folders, strict=True):
                run.save(folder)
        return [Run.load(folder) for folder in folders]

    def rows(self, stage: str, work: Callable[..., list[Row]], tasks: Sequence[tuple[Any, ...]]) -> list[Row]:
        """Of `work(study, *task)` for each task that has not been done before, on all cores."""
        worker = Study(self.folder, replace(self.plan, jobs=1, progress=quietly))
        context = stage, worker.plan, load_model().identity  # the guard asks the shipped model
        paths = [self.folder / "tasks" / f"{key_of(context, task)}.json" for task in tasks]
        left = [(path, task) for path, task in zip(paths, tasks, strict=True) if not path.exists()]
        self.plan.progress(stage, len(tasks) - len(left), len(tasks))
        for done, _ in enumerate(mapped(partial(_do, worker, work), left, self.plan.jobs), 1):
            self.plan.progress(stage, len(tasks) - len(left) + done, len(tasks))
        return [row for path in paths for row in json.loads(path.read_bytes())]


def _do(study: Study, work: Callable[..., list[Row]], job: tuple[Path, tuple[Any, ...]]) -> None:
    torch.set_num_threads(1)
    write_whole(job[0], json.dumps(work(study, *job[1])).encode())


def key_of(*parts: object) -> str:
    text = json.dumps([version("edge-diag"), *parts], default=_essence, sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def _essence(part: object) -> object:
    if isinstance(part, Entry):
        machine = part.machine.rpm, part.machine.rpm_range, [(b.bpfo, b.bpfi) for b in part.machine.bearings]
        return part.digest, part.label, part.rate_hz, machine, dict(part.columns)
    if isinstance(part, Plan):
        return vars(part) | {"jobs": None, "progress": None}
    return vars(part)
