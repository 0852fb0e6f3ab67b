"""Brings a backup back as a point's state, or gives its baseline and confirmations to a twin machine."""

from __future__ import annotations

import argparse
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

from edge.baseline import actions
from edge.baseline.memory import Memory
from edge.cli.changes import announce
from edge.cli.options import add_options, one_settings, required_state
from edge.records import EventRecord, event
from edge.storage.backup import restore, unpacked
from edge.storage.editor import Change, Point, edit, prepare
from edge.storage.places import is_state
from edge.storage.reader import Site
from firmware_bridge.errors import UserError


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE", help="a backup; with --twin also a state's folder")
    parser.add_argument(
        "--twin",
        action="store_true",
        help="only the baseline and confirmations, for a machine of the same build",
    )
    parser.add_argument("--force", action="store_true", help="replace the point's own, which is kept aside")
    add_options(parser, "point")


def execute(args: argparse.Namespace) -> int:
    settings = one_settings(args)
    folder = required_state(settings)
    if args.twin:
        announce(_copy_to_twin(args.file, folder, settings.name, args.force), args.json)
    else:
        announce([restore(args.file, folder, settings.name, overwrite=args.force)], args.json)
    return 0


def _copy_to_twin(path: Path, folder: Path, name: str | None, overwrite: bool) -> list[EventRecord]:
    if path.resolve() == folder.resolve():
        raise UserError(f"{folder} is the original itself. Give the twin's --state or --name.")
    with nullcontext(path) if path.is_dir() else unpacked(path) as source:
        original, known = Site(source).memory(), Site(source).snapshot()
    # The asset is the original's machine, and its port and sensor are not the twin's either.
    point = Point(name, None, replace(known.machine, asset=None), Path(known.model) if known.model else None)
    facts = {} if is_state(folder) else {"point": point.as_fact()}

    def decide(own: Memory) -> Change:
        if own.bands and not overwrite:
            raise UserError(
                f"the point in {folder} has a baseline of its own. To replace it, add --force: "
                "`edge-diag rollback --reset` then brings it back."
            )
        copied, text = actions.twin(original, own)
        return Change(copied, event(str(folder), 0, "restored", text), facts, archive="add")

    repaired = prepare(folder) if is_state(folder) else []
    return [*repaired, edit(folder, decide).event]
