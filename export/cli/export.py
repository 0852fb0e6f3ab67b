"""Writes a training run as a bundle for --model, after comparing it with PyTorch."""

from __future__ import annotations

import argparse
from dataclasses import asdict, replace
from pathlib import Path

from edge.baseline.actions import learn
from edge.baseline.memory import Memory
from edge.cli.options import add_options, one_settings
from edge.files import write_whole
from edge.model.backends import BACKENDS
from edge.model.bundle import load_model
from edge.recordings import find_recordings
from export.cli.console import Console
from export.data.manifest import HEALTHY, Entry, named_as, read_entries, read_entry
from export.recipes.orders.recipe import shipped_run
from export.training.bundling import exported, is_bundle
from export.training.recipes import recipe_of
from export.training.run import Rows, Run
from firmware_bridge.errors import UsageError, UserError


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "run", nargs="?", type=Path, metavar="RUN", help="the --out folder of `edge-diag train`"
    )
    parser.add_argument("--shipped", action="store_true", help="export the shipped model in place of a run")
    parser.add_argument("--format", choices=BACKENDS, default="onnx", help="default: onnx")
    parser.add_argument("--int8", action="store_true", help="8-bit weights and products")
    parser.add_argument("--out", type=Path, required=True, metavar="BUNDLE", help="the file to write")
    parser.add_argument(
        "--healthy",
        action="extend",
        nargs="+",
        metavar="FILE",
        help="spectrum: the site's healthy recordings, from which the fault bank is generated",
    )
    parser.add_argument(
        "--compare",
        action="append",
        type=Path,
        metavar="MANIFEST",
        help="labelled recordings on which to compare with PyTorch; default: the run's validation windows",
    )
    add_options(parser, "machine", "signal")


def execute(args: argparse.Namespace) -> int:
    if bool(args.run) == args.shipped:
        raise UsageError("give either RUN, the --out folder of `edge-diag train`, or --shipped.")
    if args.out.exists() and not is_bundle(args.out):
        raise UserError(f"{args.out} exists and is no bundle, so it is left alone. Give another --out.")
    run = shipped_run() if args.shipped else Run.load(args.run)
    if args.compare:
        run = replace(run, held_out=_rows(args, run))
    bundle, found = exported(run, args.format, args.int8, _site(args, run) if args.healthy else ())
    write_whole(args.out, content := bundle.to_bytes())
    Console(args.json).result(
        {"type": "exported", "bundle": str(args.out), "bytes": len(content), **asdict(found)},
        f"Wrote {args.out} ({len(content) / 1e3:.0f} kB). Use it with --model.",
        f"On {found.rows} rows it is within {found.embedding_error:.1e} of PyTorch, "
        f"and gets {found.accuracy:.1f} % right (PyTorch: {found.torch_accuracy:.1f} %).",
    )
    return 0


def _rows(args: argparse.Namespace, run: Run) -> Rows:
    given, _ = named_as(read_entries(args.compare, one_settings(args)), run.labels)
    entries = [entry for entry in given if entry.label in run.labels]
    if not entries:
        raise UserError(f"--compare needs recordings with the model's labels: {', '.join(run.labels)}.")
    return recipe_of(run.recipe).rows(run, entries)


def _site(args: argparse.Namespace, run: Run) -> list[Entry]:
    if run.recipe != "spectrum":
        raise UsageError(f"--healthy is for the spectrum recipe. With {run.recipe}, use `edge-diag learn`.")
    settings = one_settings(args)
    site = [read_entry(Path(file), {"label": HEALTHY}, settings) for file in find_recordings(args.healthy)]
    try:
        learn(load_model(), Memory(), (entry.source() for entry in site))
    except UserError as error:
        raise UserError(f"--healthy is refused, as `learn` would refuse it: {error}") from error
    return site
