"""Times the report and the live page on a month and on a year of history, side by side.

The history is real windows of a simulated machine, by a made-up clock: enough to fill every row that a state
keeps, with a gap every hour and an adaptation every day. Times are processor time, the best of several
alternating rounds.
"""

from __future__ import annotations

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import closing
from itertools import chain
from pathlib import Path

from playwright.sync_api import Browser
from screenshot import MACHINE, headless_chromium

from edge.baseline.memory import Memory
from edge.model.bundle import load_model
from edge.monitor.pipeline import Monitor
from edge.outputs.page.places import Points
from edge.outputs.page.server import application
from edge.recordings.writer import write_wav
from edge.records import Record, event
from edge.simulation.stream import simulated_stream
from edge.storage.editor import Point
from edge.storage.recorder import Clock, Recorder

DAYS = {"month": 30, "year": 365}


def write_history(folder: Path, days: int) -> None:
    monitor, now = Monitor(load_model(), Memory()), [time.time() - 86_400 * days]
    monitor.begin("bench", MACHINE)
    found = chain.from_iterable(map(monitor.feed, simulated_stream(seconds=200)))
    windows = [each for each in found if each["type"] == "window"][-53:]
    assert monitor.memory and monitor.memory.bands
    clock = Clock(lambda: now[0], lambda: now[0])
    with closing(Recorder(folder, Point("bench", None, MACHINE), clock=clock)) as recorder:
        start, recent = now[0], 1440 * (days - 3)  # rows of a minute are kept for two days
        for minute in chain(range(0, recent, 60), range(recent, 1440 * days)):
            now[0] = start + 60 * minute
            records: list[Record] = [windows[minute % len(windows)]]
            if minute % 60 == 0:
                records.append(event("bench", 60 * minute, "gap", "12 samples were lost on the link"))
            if minute % 1440 == 0:
                records.append(event("bench", 60 * minute, "adapted", "learned the drift"))
            recorder.record(records, monitor.memory, monitor.last_signal)


def report_ms(folder: Path) -> float:
    return command_ms("report", "--state", folder, "--out", f"{folder}.html")


def command_ms(*arguments: object) -> float:
    command = [sys.executable, "-m", "edge", *map(str, arguments)]
    before = os.times()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    after = os.times()
    return 1000 * (
        after.children_user + after.children_system - before.children_user - before.children_system
    )


def served_ms(folder: Path, *paths: str) -> float:
    """From a new application, which has nothing drawn yet."""
    client = application(Points(lambda: [(None, folder)]), local_only=True).test_client()
    started = time.process_time()
    assert all(client.get(path).status_code == 200 for path in paths)
    return 1000 * (time.process_time() - started)


def shown_ms(browser: Browser, folder: Path) -> float:
    with browser.new_page() as page:
        session = page.context.new_cdp_session(page)
        session.send("Performance.enable", {"timeDomain": "threadTicks"})
        page.goto(Path(f"{folder}.html").as_uri())
        page.screenshot(full_page=True)
        metrics = {each["name"]: each["value"] for each in session.send("Performance.getMetrics")["metrics"]}
    return 1000 * float(metrics["TaskDuration"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    rounds = parser.parse_args().rounds
    # In memory where possible: a year of commits to a disk takes many minutes.
    scratch = "/dev/shm" if Path("/dev/shm").is_dir() else None
    with tempfile.TemporaryDirectory(dir=scratch) as name, headless_chromium() as browser:
        folders = [Path(name, span) for span in DAYS]
        for folder in folders:
            write_history(folder, DAYS[folder.name])
        jobs: dict[str, Callable[[Path], float]] = {
            "report, the whole command, ms": report_ms,
            "report, shown by Chromium, ms": lambda folder: shown_ms(browser, folder),
            "report, kB": lambda folder: Path(f"{folder}.html").stat().st_size / 1000,
            "state, MB": lambda folder: (folder / "state.db").stat().st_size / 1e6,
            "serve, the verdict, ms": lambda folder: served_ms(folder, "/"),
            "serve, verdict and charts, ms": lambda folder: served_ms(folder, "/", "/evidence"),
        }
        print(f"{'':32}{'month':>8}{'year':>8}{'ratio':>8}")
        for title, job in jobs.items():
            month, year = map(
                min, zip(*([job(each) for each in folders] for _ in range(rounds)), strict=True)
            )
            print(f"{title:32}{month:8.1f}{year:8.1f}{year / month:8.2f}", flush=True)
        write_wav(wav := Path(name, "one.wav"), simulated_stream("outer", seconds=10))
        options = wav, "--rpm", 1780, "--bearing", 6205
        commands = ("replay", *options), ("report", *options, "--out", Path(name, "one.html"))
        replay, report = map(
            min, zip(*([command_ms(*each) for each in commands] for _ in range(rounds)), strict=True)
        )
        print(f"one recording: replay {replay:.0f} ms, report {report:.0f} ms, ratio {report / replay:.2f}")


if __name__ == "__main__":
    main()
