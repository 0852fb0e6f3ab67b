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
from export.data.kept import found_again
from export.data.manifest import HEALTHY, Entry, named_as, read_entries, read_entry
from export.recipes.orders.recipe import shipped_run
from export.training.bundling import Agreement, exported, is_bundle
from export.training.recipes import model_of, recipe_of
from export.training.run import Run
from export.training.verdict import on_recordings, recall_line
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
        help="labelled recordings to replay and compare with PyTorch on; default: the run's validation set",
    )
    add_options(parser, "machine", "signal")


def execute(args: argparse.Namespace) -> int:
    if bool(args.run) == args.shipped:
        raise UsageError("give either RUN, the --out folder of `edge-diag train`, or --shipped.")
    if args.out.exists() and not is_bundle(args.out):
        raise UserError(f"{args.out} exists and is no bundle, so it is left alone. Give another --out.")
    run = shipped_run() if args.shipped else Run.load(args.run)
    entries = _compared(args, run) if args.compare else found_again(run.validation)
    if args.compare:
        run = replace(run, held_out=recipe_of(run.recipe).rows(run, entries))
    bundle, found = exported(run, args.format, args.int8, _site(args, run) if args.healthy else ())
    write_whole(args.out, content := bundle.to_bytes())
    figures, lines = _accuracy(args.out, run, entries, found)
    Console(args.json).result(
        {"type": "exported", "bundle": str(args.out), "bytes": len(content), **asdict(found), **figures},
        f"Wrote {args.out} ({len(content) / 1e3:.0f} kB). Use it with --model.",
        f"On {found.rows} rows it is within {found.embedding_error:.1e} of PyTorch.",
        *lines,
    )
    return 0


def _accuracy(
    path: Path, run: Run, entries: list[Entry], found: Agreement
) -> tuple[dict[str, object], list[str]]:
    """What `replay` says with the bundle as it was written. The network's own rows would flatter it."""
    if entries:
        in_torch = on_recordings(model_of(run).as_deployed(), entries)["accuracy"]
        scores, how = on_recordings(load_model(str(path)), entries), f"Replayed on {len(entries)} recordings"
    elif scores := run.results.get("validation", {}):
        in_torch, how = scores["accuracy"], "The validation recordings have moved. As `train` replayed them"
    else:
        figures = f"{found.accuracy:.1f} % right (PyTorch: {found.torch_accuracy:.1f} %)"
        return {"replayed": False}, [f"It gets {figures}. For a figure on recordings, give --compare."]
    right = f"{scores['accuracy']:.1f} % of windows right, classes weighed alike (PyTorch: {in_torch:.1f} %)"
    record = {"accuracy": scores["accuracy"], "torch_accuracy": in_torch, "recall": scores["recall"]}
    return record | {"replayed": bool(entries)}, [f"{how}: {right}", recall_line(scores)]


def _compared(args: argparse.Namespace, run: Run) -> list[Entry]:
    given, _ = named_as(read_entries(args.compare, one_settings(args)), run.labels)
    entries = [entry for entry in given if entry.label in run.labels]
    if not entries:
        raise UserError(f"--compare needs recordings with the model's labels: {', '.join(run.labels)}.")
    return entries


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
