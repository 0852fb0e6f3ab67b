"""What the commands that change a state have in common."""

from __future__ import annotations

import argparse
from collections.abc import Iterable

from edge.outputs.views import print_json
from edge.outputs.wording import event_text, printable
from edge.records import EventRecord


def add_sign_off(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--note", default="", metavar="TEXT", help="kept with your name and the time")
    parser.add_argument("--by", metavar="NAME", help="default: your login name")


def announce(events: Iterable[EventRecord], as_json: bool) -> None:
    for record in events:
        if as_json:
            print_json(record)
        else:
            print(printable(f"{record['source']}: {event_text(record)}"))
