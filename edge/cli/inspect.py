"""List a recording's signal channels, and the speed and bearing that it holds."""

from __future__ import annotations

import argparse
import json
import sys
from contextlib import suppress
from typing import Any

import numpy as np

from edge.outputs.wording import printable
from edge.recordings import find_recordings
from edge.recordings.choice import choose_channels
from edge.recordings.contents import Contents
from edge.recordings.formats import explained, read_contents
from firmware_bridge.errors import UserError
from firmware_bridge.lines.units import acceleration


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE", help="recordings, or folders of them")


def execute(args: argparse.Namespace) -> int:
    status = 0
    for path in find_recordings(args.files):
        try:
            contents = read_contents(path)
            records = _records(path, contents)
        except UserError as error:
            print(f"error: {error}", file=sys.stderr)
            status = 1
            continue
        lines = map(json.dumps, records) if args.json else map(printable, _lines(records, contents))
        print(*lines, sep="\n")
    return status


def _records(path: str, contents: Contents) -> list[dict[str, Any]]:
    counted = None
    if not contents.counted:
        with explained(path), np.errstate(all="ignore"):
            counted = sum(len(piece) for piece in contents.read([0]) if isinstance(piece, np.ndarray))
    used: list[int] = []
    with suppress(UserError), explained(path):
        used = choose_channels(contents).signals
    bearing = contents.bearing
    return [
        {
            "type": "channel",
            "source": path,
            "index": index,
            "name": channel.name,
            "samples": channel.samples if counted is None else counted,
            "sample_rate": channel.rate_hz,
            "unit": known[0] if (known := acceleration(channel.unit)) else channel.unit,
            "default": index in used,
            "rpm": contents.rpm,
            "orders": bearing and [bearing.bpfo, bearing.bpfi, bearing.bsf, bearing.ftf],
        }
        for index, channel in enumerate(contents.channels)
    ]


def _lines(records: list[dict[str, Any]], contents: Contents) -> list[str]:
    rows = [["", "index", "name", "samples", "rate (Hz)", "seconds", "unit"]]
    for record in records:
        samples, rate = record["samples"], record["sample_rate"]
        timing = [f"{rate:.7g}", f"{samples / rate:.6g}"] if rate else ["?", "?"]
        mark = "*" if record["default"] else ""
        rows.append(
            [mark, str(record["index"]), record["name"], str(samples), *timing, record["unit"] or "?"]
        )
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    notes = ["* is used unless --channel says otherwise."] if len(records) > 1 else []
    if contents.rpm:
        notes.append(f"Speed: {contents.rpm:.5g} rpm.")
    if orders := records[0]["orders"]:
        notes.append("Orders: BPFO {:.4g}, BPFI {:.4g}, BSF {:.4g}, FTF {:.4g}.".format(*orders))
    notes += [f"Note: {notice.reason}." for notice in contents.notices]
    if not all(record["sample_rate"] for record in records):
        notes.append(f"The sample rate is not stated: give --sample-rate HZ. {contents.rate_hint}")
    table = ["  ".join(map(str.ljust, row, widths)) for row in rows]
    return [records[0]["source"], *(f"  {line}".rstrip() for line in table + notes)]
