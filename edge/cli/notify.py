"""Sends a test to each notify address and to the --on-event program, and says what became of it."""

from __future__ import annotations

import argparse
import time

from edge.cli.options import add_options, all_settings
from edge.outputs.notifications.destinations import ADDRESSES_VARIABLE, destinations
from edge.outputs.notifications.message import notification
from edge.outputs.views import print_json
from edge.outputs.wording import printable
from edge.records import event
from edge.storage.events import stamped
from firmware_bridge.errors import UsageError

_TEXT = "This is a test. Alarms will come this way."


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--name", action="append", metavar="POINT", help="which of a config file's points")
    parser.add_argument("--on-event", action="append", metavar="PROGRAM", help="the program to try")
    add_options(parser)


def execute(args: argparse.Namespace) -> int:
    tried: dict[str, str | None] = {}
    for settings in all_settings(args)[0]:
        point = settings.name or "edge-diag"
        test = stamped(event(settings.port or "", 0, "test", _TEXT), time.time())
        for destination in destinations(settings):
            if destination.key in tried:
                continue
            trouble = tried[destination.key] = destination.send(notification(point, test, []))
            if args.json:
                outcome = {"destination": destination.name, "delivered": not trouble, "reason": trouble}
                print_json({"type": "notified", "source": settings.port, "point": point, **outcome})
            else:
                text = f"failed: {trouble}" if trouble else "delivered"
                print(printable(f"{point}: {destination.name}: {text}"), flush=True)
    if not tried:
        raise UsageError(
            "there is nowhere to send to. Give --on-event PROGRAM, or Apprise addresses: under `notify` in "
            f"the --config file, or in the variable {ADDRESSES_VARIABLE}."
        )
    return int(any(tried.values()))
