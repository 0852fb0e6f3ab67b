"""Undoes the latest adaptation, `accept` or `confirm`."""

from __future__ import annotations

import argparse
from dataclasses import replace

from edge.baseline import actions
from edge.baseline.memory import Memory
from edge.cli.changes import announce
from edge.cli.options import add_options, chosen_state
from edge.records import event
from edge.storage.database import reading
from edge.storage.editor import Change, edit, worth_archiving
from firmware_bridge.errors import UserError


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--reset", action="store_true", help="undo `learn --reset`, from the archive")
    add_options(parser, "point")


def execute(args: argparse.Namespace) -> int:
    folder = chosen_state(args)

    def undo_adaptation(memory: Memory) -> Change:
        earlier, text = actions.rollback(memory)
        return Change(earlier, event(str(folder), 0, "rolled_back", text))

    def undo_reset(memory: Memory) -> Change:
        with reading(folder) as database:
            parts, restored_alarm = database.archived_parts(), database.fact("restored_alarm")
        if not parts:
            raise UserError("no baseline is in the archive, so there is no reset to undo.")
        if memory.alarm and _alarms(memory) != restored_alarm:
            raise UserError(
                "an alarm has arisen or changed on the present baseline, and going back would hide it. "
                "After a repair, run `edge-diag learn --reset`."
            )
        earlier = replace(Memory.from_parts(parts), confirmations=memory.confirmations)
        text = f"the archived baseline ({_size(earlier)}) is back."
        if worth_archiving(memory):
            text += (
                f" The one that it replaces ({_size(memory)}) is archived: "
                "each further `rollback --reset` brings back the next in turn."
            )
        facts = {"restored_alarm": _alarms(earlier)}
        return Change(earlier, event(str(folder), 0, "rolled_back", text), facts, archive="exchange")

    announce([edit(folder, undo_reset if args.reset else undo_adaptation).event], args.json)
    return 0


def _alarms(memory: Memory) -> list[str]:
    return sorted(f"{c.kind} {c.part} {c.severity} {c.began}" for c in memory.conditions if c.alarms)


def _size(memory: Memory) -> str:
    windows = sum(band.reference.windows for band in memory.bands)
    return f"{windows} window{'s' * (windows != 1)}" + ", with its alarm" * (memory.alarm is not None)
