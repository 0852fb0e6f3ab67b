"""Measures what a plant asks of one device.

points  one `run` on 1 and on N emulated sensors at 12 kHz in real time: loss, memory and processor time
silent  processor use of `run` on a port that sends nothing
wear    days of a pump on a drive, through the real monitor and state by a made-up clock: bytes written, the
        state's size and memory. A window that is not judged repeats the record before it
"""

from __future__ import annotations

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, closing
from itertools import cycle
from pathlib import Path

import numpy as np

from edge.machine.components import Machine
from edge.model.bundle import load_model
from edge.monitor.pipeline import Monitor
from edge.records import Record
from edge.simulation.stream import BEARING, Condition, SimulatedMachine, simulated_stream
from edge.storage.editor import Point
from edge.storage.recorder import Clock, Recorder
from firmware_bridge.emulator import Emulator
from firmware_bridge.stream import Block, Gap, Item, Speed

RUN = [sys.executable, "-m", "edge", "run", "--json"]
RPM, RATE_HZ = 1780.0, 12_000
DRIVE = Machine(rpm_range=(600.0, 3000.0), bearings=(BEARING,))
DAY_S = 86_400


def proc_number(process: int | str, file: str, key: str) -> int:
    lines = Path(f"/proc/{process}/{file}").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(key))


def busy_s(process: int) -> float:
    return sum(int(p.read_text().split()[0]) for p in Path(f"/proc/{process}/task").glob("*/schedstat")) / 1e9


def run_points(count: int, seconds: float) -> float:
    """Prints the figures, and returns the peak memory in MiB."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        config = f'state = "states"\nrpm = {RPM}\nbearing = "6205"\n'
        for number in range(count):
            items = list(simulated_stream(rpm=RPM, rate_hz=RATE_HZ, seconds=seconds, seed=number))
            config += f'[[point]]\nname = "p{number}"\nport = "{stack.enter_context(Emulator(items)).port}"\n'
        (folder / "config.toml").write_text(config)
        command = [*RUN, "--config", str(folder / "config.toml")]
        environment = os.environ | {"MALLOC_ARENA_MAX": "2"}  # as in the systemd unit
        run = stack.enter_context(subprocess.Popen(command, stdout=subprocess.PIPE, env=environment))
        stack.callback(run.terminate)
        events: Counter[str] = Counter()
        judged_s: dict[str, float] = {}
        holes, late_s, ended, start = 0, 0.0, set(), None
        for record in map(json.loads, run.stdout or ()):
            start = start or (time.monotonic(), busy_s(run.pid))
            point, wall_s = record["point"], time.monotonic() - start[0]
            if record["type"] == "event":
                events[record["event"]] += 1
            elif record["seconds"]:
                holes += abs(record["t"] - judged_s.get(point, 0)) > 0.002
                judged_s[point] = record["t"] + record["seconds"]
                share, late_s = (busy_s(run.pid) - start[1]) / wall_s, max(late_s, wall_s - record["t"])
            elif point in judged_s:  # silence, so all has been played
                ended.add(point)
                holes += abs(record["t"] - seconds) > 0.002  # `t` counts the samples that came
                if len(ended) == count:
                    break
        peak_mib = proc_number(run.pid, "status", "VmHWM") / 1024
    print(
        f"{count:3} points for {seconds:.0f} s: {holes} holes between windows, {events['gap']} gaps, "
        f"verdicts at most {late_s:.1f} s behind the first, {share:.1%} of a core, peak {peak_mib:.0f} MiB\n"
        f"    events: {dict(events)}"
    )
    return peak_mib


def points(count: int, seconds: float) -> None:
    one, many = run_points(1, seconds), run_points(count, seconds)
    print(f"each added point: {(many - one) / (count - 1):.1f} MiB")


def silent(seconds: float) -> None:
    with tempfile.TemporaryDirectory() as state:
        _, port = os.openpty()
        command = [*RUN, "--port", os.ttyname(port), "--state", state]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as run:
            assert run.stdout
            run.stdout.readline()  # the start is over
            before_s = busy_s(run.pid)
            time.sleep(seconds)
            print(f"a silent port: {(busy_s(run.pid) - before_s) / seconds:.2%} of a core")
            run.terminate()


def duty(rng: np.random.Generator, speeds: int, dwell: int) -> Iterator[Condition]:
    """A new speed and load after each `dwell`, or a stop. Now and then a harmless noise sets in."""
    while True:
        rpm = float(rng.choice(np.geomspace(3000, 600, speeds))) * (rng.random() > 0.1)
        sources = {name: 0.8 for name in ("gear_mesh", "blade_pass", "switching") if rng.random() < 0.2}
        yield from [Condition(rpm, sources=sources, gain=rng.uniform(0.8, 1.3))] * dwell


def wear(args: argparse.Namespace) -> None:
    pump, now = SimulatedMachine(0, args.rate, args.axes), [1.8e9]
    conditions = duty(np.random.default_rng(0), args.speeds, args.dwell)
    clock, events = Clock(lambda: now[0], lambda: now[0]), Counter[str]()
    with (
        tempfile.TemporaryDirectory(dir=args.folder) as name,
        closing(Recorder(Path(name), Point("bench", None, DRIVE), clock=clock)) as recorder,
    ):
        monitor = Monitor(load_model(), recorder.memory)
        monitor.begin("bench", DRIVE)

        def feed(item: Item) -> list[Record]:
            recorder.note_item(item)
            records = [each for each in monitor.feed(item) if args.gaps or each.get("event") != "gap"]
            assert monitor.memory is not None
            recorder.record(records, monitor.memory, monitor.last_signal)
            events.update(each["event"] for each in records if each["type"] == "event")
            return records

        feed(pump.format)
        for day in range(1, args.days + 1):
            before = proc_number("self", "io", "write_bytes")
            for _ in range(args.judged):
                condition = next(conditions)
                window_s = max(2.0, 64 * 60 / condition.rpm) if condition.rpm else 2.0
                records = feed(Speed(condition.rpm)) + feed(Block(pump.run(window_s, condition)))
                found = [
                    each for each in records + feed(Gap(0, "the next snapshot")) if each["type"] == "window"
                ]
                for _, window in zip(range(args.windows // args.judged), cycle(found or [None])):
                    now[0] += DAY_S / args.windows
                    recorder.record([window] if window else [], recorder.memory, monitor.last_signal)
            size = sum(path.stat().st_size for path in Path(name).rglob("*"))
            written, resident_kib = (
                proc_number("self", "io", "write_bytes"),
                proc_number("self", "status", "VmRSS"),
            )
            print(
                f"day {day:2}: {(written - before) / 1e6:5.1f} MB written, state {size / 1e6:4.1f} MB, "
                f"resident {resident_kib / 1024:.1f} MiB, {len(recorder.memory.bands)} bands",
                flush=True,
            )
    print(dict(events))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parts = parser.add_subparsers(required=True)
    part = parts.add_parser("points")
    part.add_argument("--points", type=int, default=20)
    part.add_argument("--seconds", type=float, default=120)
    part.set_defaults(run=lambda args: points(args.points, args.seconds))
    part = parts.add_parser("silent")
    part.add_argument("--seconds", type=float, default=60)
    part.set_defaults(run=lambda args: silent(args.seconds))
    part = parts.add_parser("wear")
    part.add_argument("--days", type=int, default=30)
    part.add_argument("--windows", type=int, default=1440, help="a day; continuous monitoring has 43,200")
    part.add_argument("--judged", type=int, default=144, help="of those")
    part.add_argument("--speeds", type=int, default=4)
    part.add_argument("--dwell", type=int, default=36, help="judged windows at one speed and load")
    part.add_argument("--gaps", action="store_true", help="an event after each judged window: a bad cable")
    part.add_argument("--rate", type=float, default=RATE_HZ)
    part.add_argument("--axes", type=int, default=1)
    part.add_argument("--folder", type=Path, help="on a real disk, as writes to memory are not counted")
    part.set_defaults(run=wear)
    args = parser.parse_args()
    args.run(args)


if __name__ == "__main__":
    main()
