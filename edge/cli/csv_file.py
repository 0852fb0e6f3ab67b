"""Writes the stored trends or events of a point, or of all points, as CSV for a spreadsheet."""

from __future__ import annotations

import argparse
import sys
from pathlib import Path

from edge.cli.options import add_options, chosen_states
from edge.files import check_suffix, write_whole
from edge.outputs.csv_tables import csv_text, event_table, trend_table
from edge.outputs.views import print_json
from edge.outputs.wording import printable
from edge.storage.database import EVENTS_KEPT, reading
from edge.storage.places import is_state, refuse_unreadable
from edge.storage.reader import Site
from edge.storage.trend import ROWS_KEPT, TrendRow
from firmware_bridge.errors import UsageError

_STEPS_S = {"minute": 60, "hour": 3600, "day": 86_400}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("table", choices=("trends", "events"))
    parser.add_argument("--out", type=Path, metavar="FILE", help="the file to write, or else standard output")
    parser.add_argument(
        "--every", choices=_STEPS_S, help="a row of trends; by default the shortest that covers all history"
    )
    parser.add_argument("--decimal-comma", action="store_true", help="write 1,5 and separate by semicolons")
    add_options(parser, "point")


def execute(args: argparse.Namespace) -> int:
    if args.out:
        check_suffix(args.out, ".csv")
    elif args.json:
        raise UsageError("--json tells of the file that was written: add --out FILE.")
    sites: dict[str, Site] = {}
    for folder in chosen_states(args):
        refuse_unreadable(folder)
        if is_state(folder):  # a route's point may not have been measured yet
            name = Site(folder).snapshot().name
            sites[str(folder) if name in sites else name] = Site(folder)
    if args.table == "trends":
        rows = trend_table({name: _trend(site, _STEPS_S.get(args.every)) for name, site in sites.items()})
    else:
        rows = event_table({name: site.events(2 * EVENTS_KEPT) for name, site in sites.items()})
    text = csv_text(rows, args.decimal_comma)
    if not args.out:
        sys.stdout.write(text)
        return 0
    write_whole(args.out.resolve(), text.encode("utf-8-sig"))  # Excel needs the BOM to read UTF-8
    if args.json:
        print_json({"type": "csv", "source": str(args.out), "rows": text.count("\n") - 1})
    else:
        print(f"Wrote {printable(args.out)}")
    return 0


def _trend(site: Site, step_s: int | None) -> list[TrendRow]:
    for step in [step_s] if step_s else ROWS_KEPT:
        with reading(site.folder) as database:
            saved = database.trend(step, ROWS_KEPT[step])
        recent = (row for row in site.trend(step * ROWS_KEPT[step]) if row["seconds"] == step)
        rows = list({row["seq"]: row for row in (*saved, *recent)}.values())  # with what `run` has not saved
        if len(saved) < ROWS_KEPT[step]:
            break
    return rows
