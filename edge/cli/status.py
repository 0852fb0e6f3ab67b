"""Shows what is known about a measuring point, or about all of them. It works while `run` is going."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

from edge.cli.options import add_options, chosen_states
from edge.monitor.outlook import most_pressing
from edge.outputs import assets, commands, remedies, verdict, wording
from edge.outputs.views import print_json
from edge.storage.events import StoredEvent, iso_outlook, iso_time
from edge.storage.reader import Site, Snapshot
from firmware_bridge.errors import UserError


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--events", type=int, default=10, metavar="N", help="show the last N events")
    add_options(parser, "point")


def execute(args: argparse.Namespace) -> int:
    failed = False
    for folder in (states := chosen_states(args)):
        try:
            site = Site(folder)
            now, events = site.described(), site.events(min(args.events, 100_000)) if args.events > 0 else []
            captures = [str(capture.path) for capture in site.captures()]
            own = site.capture_of(now.overview["findings"][0]) if now.overview["alarm"] else None
            setup = site.setup()
        except UserError as error:
            print(f"error: {wording.printable(error)}", file=sys.stderr)
            failed = True
            continue
        unit = (setup.unit if setup else None) or (now.window["unit"] if now.window else None)
        now = assets.located(folder, now, states)
        if args.json:
            print_json(_record(folder, now) | {"unit": unit, "captures": captures})
            for record in events:
                print_json({**record, "time": iso_time(record["time"])})
        else:
            lines = list(_lines(folder, now, unit, events))
            if own:
                lines.append(f"  Signal around this alarm: {own.path}")
            elif captures and not now.overview["alarm"]:
                lines.append(f"  Signal around the last alarm: {captures[-1]}")
            print(*map(wording.printable, lines), sep="\n")
    return int(failed)


def _record(folder: Path, now: Snapshot) -> dict[str, Any]:
    return {
        "type": "status",
        "source": str(folder),
        "name": now.name,
        "state": now.state,
        "verdict": verdict.of_point(now).record(),
        "running": now.running,
        "stale": now.stale,
        "time": now.time and iso_time(now.time),
        "age_seconds": now.age_s and round(now.age_s, 1),
        "verdict_age_seconds": now.verdict_age_s and round(now.verdict_age_s, 1),
        "window": now.window,
        **now.overview,
        "findings": list(map(remedies.published, now.overview["findings"])),
        "outlook": iso_outlook(most_pressing(each.get("outlook") for each in now.overview["findings"])),
        "sensor": now.sensor,
        "other_sensor": now.other_sensor,
        "machine": asdict(now.machine),
    }


def _lines(folder: Path, now: Snapshot, unit: str | None, events: list[StoredEvent]) -> Iterator[str]:
    said, option = verdict.of_point(now), commands.point_option(now.name, folder)
    yield f"{now.name}: {said.heading}"
    yield from (f"  {commands.completed(line, option)}" for line in _verdict_lines(said))
    yield from (f"  {line}" for line in said.signed)
    yield f"  {f'Monitored on {now.port}' if now.running else 'Not being monitored'}; state in {folder}"
    if now.window and now.age_s is not None:
        since = "" if now.window["label"] else f" ({wording.verdict_age_text(now.verdict_age_s)})"
        yield f"  Last {'saved ' * now.saved_only}window, {wording.age_text(now.age_s)}{since}:"
        yield f"    {wording.window_text(now.window)}"
    for title, text in (*wording.machine_facts(now.machine), ("Unit", unit or "not known")):
        yield f"  {title}: {text}"
    yield "  Baseline:" if now.overview["bands"] or now.overview["learning"] else "  Baseline: none yet"
    for band in now.overview["bands"]:
        speed = f"{band['rpm']:.0f} rpm" if band["rpm"] else "unknown speed"
        notes = ", WORN bearing" * bool(band["worn"])
        yield f"    {speed}: windows {band['windows']}, adaptations {band['adaptations']}{notes}"
    yield from (f"    {text}" for text in wording.learning_text(now.overview))
    if accepted := now.overview["accepted_mm_s"]:
        yield f"    Accepted as this machine's own velocity: {accepted:.1f} mm/s"
    if events:
        yield "  Events:"
        for record in events:
            own = "" if record["event"] in commands.SIGNED_EVENTS else option
            yield f"    {iso_time(record['time'])}  {commands.completed(wording.event_text(record), own)}"


def _verdict_lines(said: verdict.Verdict) -> Iterator[str]:
    yield from (*said.why, *said.limits, *_course(said.finding or {}))
    yield f"What to do: {said.action}"
    yield from (f"  {step}" for step in said.steps)
    for other in said.others:
        yield f"Also {other.title} ({other.severity}): {other.evidence}"
        yield from (f"  {line}" for line in (*_course(other.finding), other.advice))
    yield from said.notes


def _course(finding: verdict.Finding) -> Iterator[str]:
    if began := finding.get("began"):
        yield f"Since {iso_time(began)}"
    if outlook := finding.get("outlook"):
        yield wording.outlook_text(outlook)
