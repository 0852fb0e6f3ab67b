"""Records who has seen the alarm. It stands, and notifies again only if it gets worse."""

from __future__ import annotations

import argparse

from edge.baseline import actions
from edge.baseline.memory import Memory
from edge.cli.changes import add_sign_off, announce
from edge.cli.options import add_options, chosen_state
from edge.storage.editor import Change, edit
from edge.storage.signing import signed


def configure(parser: argparse.ArgumentParser) -> None:
    add_sign_off(parser)
    add_options(parser, "point")


def execute(args: argparse.Namespace) -> int:
    sign_off, folder = signed(args.by, args.note), chosen_state(args)

    def acknowledge(memory: Memory) -> Change:
        seen, event = actions.acknowledge(memory, sign_off)
        return Change(seen, event.record(str(folder), 0))

    announce([edit(folder, acknowledge).event], args.json)
    return 0
