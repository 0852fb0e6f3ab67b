"""Trains a model on labelled recordings, says how well it generalises, and keeps it for `edge-diag export`.

Without a manifest, the `orders` recipe is trained on simulated machines alone, as the shipped model was.
"""

from __future__ import annotations

import argparse
from collections import Counter
from dataclasses import replace
from pathlib import Path

import torch

from edge.files import claim_folder
from edge.indicators.families import ELEMENTS
from edge.model.bundle import RECIPES
from export.cli.console import Console
from export.cli.inputs import add_inputs, entries_of, plan_of
from export.data.kept import described
from export.data.splits import Split, split
from export.recipes.orders.examples import LABELS
from export.recipes.orders.recipe import train_on_simulation
from export.training.recipes import recipe_of
from export.training.run import DESCRIPTION
from export.training.verdict import lines_of, results_of
from firmware_bridge.errors import UsageError, UserError


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--recipe", choices=RECIPES, default="orders", help="default: orders")
    parser.add_argument("--out", type=Path, required=True, metavar="RUN", help="a folder for the run")
    parser.add_argument("--hold-out", metavar="COLUMN[=VALUE]", help="the domain to validate on")
    add_inputs(parser)


def execute(args: argparse.Namespace) -> int:
    if not args.manifests and args.recipe != "orders":
        raise UsageError(f"the {args.recipe} recipe needs labelled recordings: give a manifest or a folder.")
    if (args.out / DESCRIPTION).exists():
        raise UserError(f"{args.out} already holds a run. Give another --out, or delete that one.")
    console = Console(args.json)
    plan = plan_of(args, console.progress)
    known = LABELS if args.recipe == "orders" else ()
    parts = split(entries_of(args, known, console), args.hold_out) if args.manifests else None
    claim_folder(args.out)
    if parts:
        _announce(console, parts)
        if known and (own := [label for label in parts.labels if label not in known]):
            console.result(
                {"type": "labels", "own": own},
                f"Classes of your own: {', '.join(own)}. Their alarms show no fault frequencies, and the "
                "device will not retrain this model's head.",
                f"If one is a bearing's element, call it {', '.join(ELEMENTS[:-1])} or {ELEMENTS[-1]}.",
            )
    torch.set_num_threads(plan.jobs)
    run = recipe_of(args.recipe).train(parts, plan) if parts else train_on_simulation(plan)
    run.save(args.out)  # before the long look at it, which may be interrupted
    results = results_of(run, parts, plan)
    replace(run, results=results, validation=described(parts.validation if parts else ())).save(args.out)
    console.result(
        {"type": "trained", "run": str(args.out), "recipe": run.recipe, "labels": run.labels, **results},
        *lines_of(results),
        f"Next: edge-diag export {args.out} --format onnx --out BUNDLE",
    )
    return 0


def _announce(console: Console, parts: Split) -> None:
    """Before the wait, so that a mistyped label or a poor split costs no training."""
    sides = {"training": parts.training, "validation": parts.validation, "test": parts.test}
    counts = {side: Counter(entry.label for entry in entries) for side, entries in sides.items() if entries}
    cells = [[label, *(str(each[label]) for each in counts.values())] for label in parts.labels]
    console.table({"type": "split", **counts, "notes": parts.notes}, "Recordings", ["", *counts], cells)
