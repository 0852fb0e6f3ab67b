"""Judges recordings in the order of their dates, and stores the results under those dates.

With a config file of several points, a subfolder or the start of a file's name chooses the point. What is
already stored is skipped.
"""

from __future__ import annotations

import argparse
import sys
import time
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import cache
from typing import get_args

from edge.cli.import_point import Counts, PointImport
from edge.cli.options import add_options, all_settings, named_state
from edge.cli.route import sorted_route
from edge.cli.workers import cores, interleaved
from edge.model.bundle import load_model
from edge.outputs import assets, verdict, wording
from edge.outputs.progress import counted
from edge.outputs.views import JsonView, print_json
from edge.recordings.dates import DateOrder
from edge.records import Record, event
from edge.storage.events import LASTING, iso_time
from edge.storage.importer import FUTURE_S
from edge.storage.reader import Site
from firmware_bridge.errors import UsageError, UserError

# A point's index, with one file's records or the end of its import.
Progress = tuple[int, list[Record] | Counts | UserError]
_DATED_BY = {"file": "in the files", "name": "in the names", "time stamp": "from the files' time stamps"}
_model = cache(load_model)


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE", help="recordings, or folders of them")
    parser.add_argument(
        "--date-order", choices=get_args(DateOrder), help="how to read a date such as 01-02-2026 in a name"
    )
    parser.add_argument("--jobs", type=int, metavar="N", help="points at once; one for each core by default")
    add_options(parser, "point", "machine", "signal", "model")


def execute(args: argparse.Namespace) -> int:
    if args.jobs is not None and args.jobs < 1:
        raise UsageError(f"--jobs: {args.jobs} is too few. Give 1 or more.")
    jobs, refused = _plan(args)
    for path, reason in refused:
        _show("", [event(path, 0, "unreadable", reason)], args.json)
    ends: dict[int, Counts | UserError] = {}
    with closing(_all_progress(jobs, args.jobs or cores())) as all_progress:
        for place, progress in counted(all_progress, "importing", sum(len(job.files) + 1 for job in jobs)):
            if isinstance(progress, list):
                _show(_name(jobs[place]), progress, args.json)
            else:
                ends[place] = progress
    failed = len(refused)
    for place, job in enumerate(jobs):
        if isinstance(end := ends[place], UserError):
            print(f"error: {wording.printable(_name(job))}: {wording.printable(end)}", file=sys.stderr)
            failed += len(job.files)
        else:
            _sum_up(job, end, args.json)
            failed += end.unreadable
    if failed:
        total = len(refused) + sum(len(job.files) for job in jobs)
        raise UserError(f"{failed} of {total} files were not imported. Mend the cause, and import again.")
    return 0


def _plan(args: argparse.Namespace) -> tuple[list[PointImport], list[tuple[str, str]]]:
    points = all_settings(args)[0]
    # With --name, the files of a route's other points are not this one's.
    whole_route = argparse.Namespace(config=args.config)
    names = [each.name or "" for each in (all_settings(whole_route)[0] if args.config else points)]
    route = sorted_route(args.files, names, args.date_order)
    if len(points) < len(names) and not any(route.files):
        names = [points[0].name or ""]
        route = sorted_route(args.files, names, args.date_order)
    jobs = []
    for settings in points:
        if (folder := named_state(settings)) is None:
            raise UsageError("say which point: add --name POINT or --state DIR, or --config for a route.")
        if files := route.files[names.index(settings.name or "") if len(names) > 1 else 0]:
            jobs.append(PointImport(settings, folder, files))
    return jobs, route.refused


def _all_progress(jobs: Sequence[PointImport], workers: int) -> Generator[Progress]:
    def of_point(place: int) -> Iterator[Progress]:
        job = jobs[place]
        try:
            for records in job.records(_model(job.settings.model_path, job.settings.provider)):
                yield place, records
            yield place, job.counts
        except (UserError, OSError) as error:
            yield place, UserError(str(error))

    longest_first = sorted(range(len(jobs)), key=lambda place: -len(jobs[place].files))
    return interleaved(of_point, longest_first, workers)


def _name(job: PointImport) -> str:
    return job.settings.name or job.folder.resolve().name


def _show(point: str, records: list[Record], as_json: bool) -> None:
    if as_json:
        JsonView(named=bool(point)).show(point, records)
    for record in records:
        if record["type"] != "event":
            continue
        if record["event"] == "unreadable":
            print("error:", wording.printable(f"{record['source']}: {record['reason']}"), file=sys.stderr)
        elif not as_json and record["event"] in (*LASTING, "advice", "baseline_unused"):
            when = f"{iso_time(record['time'])}  " if "time" in record else ""
            print(wording.printable(f"{point} {when}{wording.event_text(record)}"), flush=True)


def _sum_up(job: PointImport, counts: Counts, as_json: bool) -> None:
    now = assets.located(job.folder, Site(job.folder).described())
    if as_json:
        print_json({"type": "import", "source": str(job.folder), "point": _name(job), **vars(counts)})
        return
    figures = (
        f"{counts.imported} imported",
        counts.late and f"{counts.late} of them late",
        counts.skipped and f"{counts.skipped} stored already",
        counts.unreadable and f"{counts.unreadable} unreadable",
    )
    then = verdict.of_point(replace(now, running=True, age_s=0.0)).heading
    when = f", as of {iso_time(now.time)}" if now.time else ""
    lines = [f"{_name(job)}: {then}{when}", ", ".join(str(f) for f in figures if f)]
    if counts.dated_by:
        lines[-1] += ". Dates: " + ", ".join(f"{n} {_DATED_BY[by]}" for by, n in counts.dated_by.items())
    if job.files[-1][1].time > time.time() + FUTURE_S:
        lines.append(f"{job.files[-1][0]} is dated in the future: check its date, and this computer's clock")
    print(*map(wording.printable, lines), sep="\n    ")
