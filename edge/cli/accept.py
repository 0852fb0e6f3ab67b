"""Takes a `changed` state as the new normal, and shows what changed. `rollback` undoes it."""

from __future__ import annotations

import argparse

from edge.baseline import actions
from edge.baseline.memory import Memory
from edge.cli.changes import announce
from edge.cli.options import add_options, chosen_state, one_settings
from edge.model.bundle import load_model
from edge.records import event
from edge.storage.editor import Change, edit
from edge.storage.reader import Site
from firmware_bridge.errors import UserError


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--force", action="store_true", help="even with signs of a fault, or a velocity that alarms"
    )
    parser.add_argument(
        "--sensor", action="store_true", help="only confirm that the sensor was replaced on purpose"
    )
    add_options(parser, "point", "model")


def execute(args: argparse.Namespace) -> int:
    settings, folder = one_settings(args), chosen_state(args)
    known = Site(folder).snapshot()

    def confirm_sensor(memory: Memory) -> Change:
        text = f"{known.other_sensor or 'the next sensor to be attached'} replaces sensor {known.sensor}."
        facts = {"sensor": known.other_sensor, "other_sensor": None}
        return Change(memory, event(str(folder), 0, "accepted", text), facts)

    def accept(memory: Memory) -> Change:
        model = load_model(settings.model_path or known.model, settings.provider)
        accepted, text = actions.accept(model, memory, force=args.force)
        return Change(accepted, event(str(folder), 0, "accepted", text))

    if args.sensor and known.sensor is None:
        raise UserError("this point remembers no sensor, so there is none to replace.")
    if known.other_sensor and not args.sensor:
        raise UserError(
            f"sensor {known.other_sensor} is attached in place of {known.sensor}, so the change may be "
            "another machine's. If the sensor was replaced, first run `edge-diag accept --sensor`."
        )
    announce([edit(folder, confirm_sensor if args.sensor else accept).event], args.json)
    return 0
