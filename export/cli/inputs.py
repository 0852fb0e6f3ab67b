"""The options by which `train` and `evaluate` find labelled recordings and plan a training."""

from __future__ import annotations

import argparse
from collections.abc import Sequence
from pathlib import Path

import torch

from edge.cli.options import add_options, one_settings
from edge.settings.declared import Group
from edge.settings.values import number, whole
from export.cli.console import Console, checked
from export.data.manifest import Entry, named_as, read_entries
from export.recipes.orders.simulated import HELD_OUT_EVERY
from export.training.parallel import cores
from export.training.plan import Plan, Progress
from firmware_bridge.errors import UserError

_PLANNED = {
    "seed": (whole(0, 2**31), "default: 0"),
    "epochs": (whole(1, 10_000), "at most; training stops early when validation no longer improves"),
    "per_class": (whole(8, 100_000), "training rows of each class, at most"),
    "machines": (whole(HELD_OUT_EVERY, 100_000), "orders: simulated machines (9000; 600 beside recordings)"),
    "alpha": (number(1e-3, 1e3), f"spectrum: the weight of the critic's loss ({Plan.alpha})"),
    "beta": (number(1e-3, 1e3), f"spectrum: the weight of the generator's loss ({Plan.beta})"),
    "generator_steps": (whole(1, 1_000_000), f"spectrum: default {Plan.generator_steps}"),
    "jobs": (whole(1, 256), "processor cores to use; default: all"),
}


def add_inputs(parser: argparse.ArgumentParser, *groups: Group) -> None:
    parser.add_argument(
        "manifests", nargs="*", type=Path, metavar="MANIFEST", help="a CSV file, or a folder of class folders"
    )
    parser.add_argument("--healthy-label", metavar="NAME", help="if it is not `normal` or `healthy`")
    group = parser.add_argument_group("training")
    for key, (parse, text) in _PLANNED.items():
        group.add_argument(f"--{key.replace('_', '-')}", type=checked(parse), metavar="N", help=text)
    group.add_argument("--device", choices=("cpu", "cuda", "mps"), help="default: a GPU where there is one")
    add_options(parser, "machine", "signal", *groups)


def entries_of(args: argparse.Namespace, labels: Sequence[str], console: Console) -> list[Entry]:
    """A class that is another spelling of one of `labels` gets that label."""
    entries, changed = named_as(read_entries(args.manifests, one_settings(args), args.healthy_label), labels)
    if changed:
        told = ", ".join(f"{name!r} as {label}" for name, label in changed.items())
        console.result({"type": "labels", "renamed": changed}, f"Reading the class {told}.")
    return entries


def plan_of(args: argparse.Namespace, progress: Progress) -> Plan:
    present = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available(), "cpu": True}
    device = args.device or next(name for name, there in present.items() if there)
    if not present[device]:
        raise UserError(f"PyTorch finds no {device} device here. Leave --device out.")
    given = {key: value for key in _PLANNED if (value := getattr(args, key)) is not None}
    return Plan(**{"jobs": cores(), **given}, device=device, progress=progress)
