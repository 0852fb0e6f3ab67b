"""Runs an evaluation protocol, and adds it to results.json and report.html in the --out folder.

The same command resumes after an interruption, and protocols in one folder share their trained networks.
"""

from __future__ import annotations

import argparse
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import sklearn  # noqa: F401  # t-SNE needs it, and a missing package should be told now, not in an hour

from edge.cli.options import one_settings
from edge.files import claim_folder
from edge.indicators.families import ELEMENTS
from edge.model.bundle import RECIPES, load_model
from edge.settings.values import whole
from export.cli.console import Console, checked
from export.cli.inputs import add_inputs, entries_of, plan_of
from export.data.manifest import Entry
from export.evaluation import cross_machine, drift, fault_size, own
from export.evaluation.report import PROTOCOLS, REPORT, RESULTS, publish, stored
from export.evaluation.rigs import rigs_of
from export.evaluation.study import Row, Study, key_of
from firmware_bridge.errors import UsageError

_RECIPES = {"fault-size": ("spectrogram", "orders"), "sweep": ("spectrum",), "bundle": ()}
_REPEATS = {"fault-size": 10, "sweep": 1}


def configure(parser: argparse.ArgumentParser) -> None:
    about = " ".join(f"{name}: {text}" for name, text in PROTOCOLS.items())
    parser.add_argument("experiment", choices=PROTOCOLS, metavar="PROTOCOL", help=about)
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="a folder for the results")
    parser.add_argument("--recipe", choices=RECIPES, action="append", help="default: the paper's and orders")
    parser.add_argument(
        "--repeats", type=checked(whole(1, 100)), metavar="N", help="seeds: 5; fault-size 10; sweep 1"
    )
    add_inputs(parser, "model")


def execute(args: argparse.Namespace) -> int:
    protocol, settings, console = args.experiment, one_settings(args), Console(args.json)
    offered = _RECIPES.get(protocol, ("spectrum", "orders"))
    if not args.manifests:
        raise UsageError("give labelled recordings: a manifest, or a folder with a folder for each class.")
    if not set(args.recipe or ()) <= set(offered):
        raise UsageError(
            f"{protocol} takes {'--recipe ' + ' or '.join(offered) if offered else 'no --recipe'}."
        )
    if settings.model and protocol != "bundle":
        raise UsageError(f"{protocol} trains its own models. To test yours, run `edge-diag evaluate bundle`.")
    model = load_model(settings.model_path, settings.provider) if protocol == "bundle" else None
    study = Study(args.out, plan_of(args, console.progress))
    entries = entries_of(args, model.labels if model else ELEMENTS, console)
    claim_folder(args.out)
    stored(args.out)
    if model:
        results = {settings.model_path or "shipped": own.evaluate(model, entries, console.progress)}
    else:
        seeds = range(study.plan.seed, study.plan.seed + (args.repeats or _REPEATS.get(protocol, 5)))
        results = {name: _measured(protocol, study, entries, name, seeds) for name in args.recipe or offered}
    for table in publish(args.out, protocol, key_of(entries), results):
        console.table(
            {"type": "table", "protocol": protocol, **asdict(table)}, table.title, table.header, table.cells
        )
    files = {"results": str(args.out / RESULTS), "report": str(args.out / REPORT)}
    console.result(
        {"type": "evaluated", **files}, f"Plots are in {files['report']}, all rows in {files['results']}."
    )
    return 0


def _measured(
    protocol: str, study: Study, entries: list[Entry], recipe: str, seeds: Sequence[int]
) -> list[Row]:
    if protocol == "fault-size":
        return fault_size.evaluate(study, entries, recipe, seeds)
    if protocol == "score-ods":
        return drift.evaluate(study, rigs_of(entries), recipe, seeds)
    if protocol == "sweep":
        return cross_machine.sweep(study, rigs_of(entries), seeds)
    return cross_machine.evaluate(study, rigs_of(entries), recipe, seeds, noisy=protocol == "noisy-stream")
