"""Writes one self-contained HTML file: about recordings if any are given, or else about a site's state."""

from __future__ import annotations

import argparse
import sys
from functools import partial
from pathlib import Path

from edge.cli import replay
from edge.cli.options import add_options, chosen_states, named_folders, one_settings
from edge.cli.sources import file_source
from edge.files import check_suffix, write_whole
from edge.outputs.page import require_extra
from edge.outputs.views import print_json
from edge.outputs.wording import printable
from edge.settings.declared import OPTIONS
from edge.storage.places import find_states
from firmware_bridge.errors import UsageError, UserError


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="*", metavar="FILE", help="recordings, or folders of them")
    parser.add_argument("--out", type=Path, required=True, metavar="FILE", help="the HTML file to write")
    parser.add_argument(
        "--sequence", action="store_true", help="take the recordings as successive snapshots of one machine"
    )
    add_options(parser, "point", "machine", "signal", "model")


def execute(args: argparse.Namespace) -> int:
    require_extra("report")
    from edge.outputs.page import reports

    reports.check_target(args.out)
    check_suffix(args.out, ".html", ".htm")
    html, unread = _of_recordings(args) if args.files else (_of_sites(args), 0)
    write_whole(args.out.resolve(), html.encode())
    if args.json:
        print_json({"type": "report", "source": str(args.out), "bytes": args.out.stat().st_size})
    else:
        print(f"Wrote {printable(args.out)}")
    if unread:
        raise UserError(f"{unread} of the files could not be diagnosed. The report lists them.")
    return 0


def _of_sites(args: argparse.Namespace) -> str:
    from edge.outputs.page import places, reports

    keys = ["sequence", *(key for key, option in OPTIONS.items() if option.group != "point")]
    if given := next((key for key in keys if getattr(args, key, None)), None):
        flag = "--" + given.replace("_", "-")
        raise UsageError(f"{flag} is for recordings: a state is shown as it was judged. Leave it out.")
    named = named_folders(args)
    if not any(find_states(folder) or folder.is_dir() for _, folder in named):
        chosen_states(args)  # says what is missing
    return reports.of_sites(places.find_places(named))


def _of_recordings(args: argparse.Namespace) -> tuple[str, int]:
    from edge.outputs.page import reports
    from edge.outputs.page.recordings import Given, Judged

    settings = one_settings(args)
    # A name that has no state yet still heads the report, which then says that there is no baseline.
    judge = replay.Judge(settings, argparse.Namespace(**vars(args) | {"name": None}))
    judged = [Judged(path, judge.outcomes(path)) for path in judge.paths]
    errors = [each.error for each in judged if each.error]
    if len(errors) == len(judged):
        raise errors[0]
    for error in errors:
        print("error:", *map(printable, str(error).split("\n")), file=sys.stderr)
    reopen = partial(file_source, settings=settings, machine=settings.machine(), progress=False)
    given = Given(
        settings.name, settings.machine(), judge.memory if args.sequence else judge.first_memory, reopen
    )
    return (reports.of_sequence if args.sequence else reports.of_recordings)(judged, given), len(errors)
