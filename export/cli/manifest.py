"""Writes a manifest for `train`: of a fleet's backups and states, or of a public data set's MAT files."""

from __future__ import annotations

import argparse
import csv
import io
import os
from collections import Counter
from pathlib import Path

from edge.files import write_whole
from edge.outputs.csv_tables import csv_text
from edge.recordings import find_recordings
from export.cli.console import Console
from export.data import fleet
from export.data.public import COLUMNS, DATA_SETS
from firmware_bridge.errors import UserError


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data_set", choices=("fleet", *DATA_SETS))
    parser.add_argument("folder", type=Path, metavar="FOLDER", help="subfolders are searched too")
    parser.add_argument("--out", type=Path, metavar="FILE", help="default: manifest.csv in that folder")


def execute(args: argparse.Namespace) -> int:
    out = args.out or args.folder / "manifest.csv"
    if not args.folder.is_dir():
        raise UserError(
            f"there is no folder {args.folder}. Give that of the backups, or of the unpacked download."
        )
    if out.exists():
        raise UserError(f"{out} exists already. Delete it, or give another --out.")
    (_of_fleet if args.data_set == "fleet" else _of_data_set)(args, out)
    return 0


def _of_fleet(args: argparse.Namespace, out: Path) -> None:
    found = fleet.gathered(args.folder)
    found.write_clips(out.parent)
    write_whole(out, csv_text([fleet.COLUMNS, *(list(row.values()) for row in found.rows)]).encode())
    left_out = [f"Left out {count} clips {why}." for why, count in found.left_out.items()]
    _announce(args, out, Counter(row["label"] for row in found.rows), {"left_out": found.left_out}, left_out)


def _of_data_set(args: argparse.Namespace, out: Path) -> None:
    files = [Path(file) for file in find_recordings([str(args.folder)]) if file.lower().endswith(".mat")]
    known = {file: facts for file in files if (facts := DATA_SETS[args.data_set](file))}
    if not known:
        raise UserError(
            f"no MAT file in {args.folder} has a name of {args.data_set}. Keep the names as they came."
        )
    name, count = Counter(file.name.lower() for file in known).most_common(1)[0]
    if count > 1:
        raise UserError(f"{args.folder} holds {name} {count} times. Give the folder of one rig.")
    writer = csv.DictWriter(text := io.StringIO(), COLUMNS)
    writer.writeheader()
    for file, facts in known.items():
        # With "./" in front, no spreadsheet takes a folder's name for a formula.
        relative = Path(os.path.relpath(file.resolve(), out.resolve().parent)).as_posix()
        writer.writerow(facts | {"file": f"./{relative}", "machine": args.data_set})
    write_whole(out, text.getvalue().encode())
    classes = Counter(str(facts["label"]) for facts in known.values())
    skipped = [str(file) for file in files if file not in known]
    left_out = [f"Left out {len(skipped)} other MAT files, such as {file}." for file in skipped[:1]]
    _announce(args, out, classes, {"skipped": skipped}, left_out)


def _announce(
    args: argparse.Namespace, out: Path, classes: Counter[str], more: dict[str, object], notes: list[str]
) -> None:
    Console(args.json).result(
        {"type": "manifest", "manifest": str(out), "classes": classes, **more},
        f"Wrote {out}: {', '.join(f'{number} {label}' for label, number in classes.items())}.",
        *notes,
    )
