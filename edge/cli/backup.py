"""Writes all that a point has learned, and its history, to one file. It works while `run` is going."""

from __future__ import annotations

import argparse
from pathlib import Path

from edge.cli.changes import announce
from edge.cli.options import add_options, chosen_state
from edge.records import event
from edge.storage.backup import is_backup, write_backup
from edge.storage.reader import Site
from firmware_bridge.errors import UserError


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE", help="the file to write, such as pump-1.backup")
    parser.add_argument("--force", action="store_true", help="replace an earlier backup of that name")
    add_options(parser, "point")


def execute(args: argparse.Namespace) -> int:
    folder = Site(chosen_state(args)).folder
    if args.file.exists() and not is_backup(args.file):
        raise UserError(f"{args.file} exists and is no backup, so it is left alone. Name another file.")
    if args.file.exists() and not args.force:
        raise UserError(f"{args.file} exists already. Name another file, or add --force to replace it.")
    write_backup(folder, args.file)
    reason = f"wrote {args.file} ({args.file.stat().st_size / 1e6:.1f} MB), for `edge-diag restore`"
    announce([event(str(folder), 0, "backed_up", reason)], args.json)
    return 0
