"""Kills `edge-diag run` with SIGKILL at random moments of the demo's story, and checks the state after each.

The state must open, hold only heads that an undisturbed run also made, and hold each head and each alarm that
was reported. A quarter of the kills each fall anywhere, in retraining, around the alarm, and inside a commit.

With --commands it kills `confirm`, `backup` and `restore` instead, half of the time as they write. The
state and the backup must each be whole, and either the old one or the new one.
"""

from __future__ import annotations

import argparse
import json
import random
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import numpy as np

from edge import api
from edge.machine.components import Machine
from edge.recordings.writer import write_wav
from edge.simulation.story import RPM, story
from edge.simulation.stream import Condition, SimulatedMachine
from edge.storage.backup import unpacked, write_backup
from edge.storage.editor import Point, repair
from edge.storage.places import DATABASE
from edge.storage.reader import Site
from edge.storage.recorder import Recorder
from firmware_bridge.emulator import Emulator
from firmware_bridge.stream import Block, Item

RUN = [sys.executable, "-m", "edge", "run", "--json", "--rpm", str(RPM), "--bearing", "6205"]
NEW_HEAD = ("commissioned", "adapted")


def is_committing(state: Path) -> bool:
    journal = state / f"{DATABASE}-journal"
    return journal.exists() and journal.stat().st_size > 0


def play(
    state: Path, items: list[Item], after_windows: int | None, delay_s: float | None
) -> tuple[list[str], list[float]]:
    """Kills `run` after that many windows and a delay, or without a delay in its next commit.

    Returns the records' names, and when each came.
    """
    names: list[str] = []
    times: list[float] = []
    with Emulator(items, speed=1000) as sensor:
        command = [*RUN, "--port", sensor.port, "--state", str(state)]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as run:
            assert run.stdout
            try:
                while names.count("window") != after_windows and "alarm" not in names:
                    record = json.loads(run.stdout.readline())
                    if record.get("seconds") == 0 and "window" in names:
                        raise AssertionError(f"the story ended without an alarm: {Counter(names)}")
                    names.append(record.get("event", record["type"]))
                    times.append(time.monotonic())
                deadline = time.monotonic() + (1.0 if delay_s is None else delay_s)
                while time.monotonic() < deadline and not (delay_s is None and is_committing(state)):
                    time.sleep(0.0002)
            finally:
                run.kill()
            names += [json.loads(line).get("event", "window") for line in run.stdout if line.endswith("\n")]
    return names, times


def heads(state: Path) -> set[str]:
    """Each is stored in a part that is named by its content."""
    return {name for name in Site(state).memory().to_parts() if name.startswith("step/")}


def check(state: Path, reported: Counter[str], sound_heads: set[str]) -> str:
    """Returns what the state holds."""
    site = Site(state)
    found, alarm, saved = heads(state), site.memory().alarm, Counter(e["event"] for e in site.events(1000))
    if not found <= sound_heads or len(found) != sum(saved[name] for name in NEW_HEAD):
        raise AssertionError(f"the heads are {found}, of {sound_heads}, with the events {saved}")
    if any(saved[name] < reported[name] for name in ("alarm", *NEW_HEAD)) or bool(saved["alarm"]) != bool(
        alarm
    ):
        raise AssertionError(f"reported {reported}, but saved {saved} and the alarm {alarm}")
    next_run = Recorder(state, Point("killed", None, Machine()))
    next_run.close()
    if next_run.notices:
        raise AssertionError(f"the next run found: {next_run.notices}")
    return (
        "alarm" if alarm else "new head" if saved["adapted"] else "old head" if found else "no baseline yet"
    )


def kill_command(arguments: list[str], folder: Path, delay_s: float, once_writing: bool) -> bool:
    """The delay counts from the start, or from the first write. Returns whether it died while writing."""

    def is_writing() -> bool:
        with suppress(FileNotFoundError):
            return is_committing(folder / "state") or any(folder.rglob(".*.part"))
        return False

    with subprocess.Popen([*RUN[:3], *arguments], cwd=folder, stdout=subprocess.DEVNULL) as process:
        while once_writing and process.poll() is None and not is_writing():
            time.sleep(0.0002)
        time.sleep(delay_s)
        process.kill()
    return is_writing()


def kill_commands(kills: int, rng: random.Random, root: Path) -> None:
    pump, start = SimulatedMachine(), root / "start"
    point = api.Point(pump.format.rate_hz, rpm=RPM, bearing="6205", unit="g")
    point.learn(pump.run(20, Condition()))
    point.save(start / "state")
    write_backup(start / "state", start / "old.backup")
    point.confirm("ball", faulty := pump.run(10, Condition(faults={"ball": 10})))
    point.save(root / "taught")
    write_backup(root / "taught", start / "new.backup")
    write_wav(start / "ball.wav", [pump.format, Block(faulty)])
    commands = [
        ["confirm", "ball", "ball.wav"],
        ["backup", "old.backup", "--force"],
        ["restore", "new.backup", "--force"],
        ["restore", "new.backup", "--twin", "--force"],
    ]
    outcomes: Counter[str] = Counter()
    torn = 0
    for kill in range(kills):
        folder, arguments = shutil.copytree(start, root / str(kill)), commands[kill // 2 % len(commands)]
        delay_s = rng.uniform(0, 0.6) if kill % 2 else rng.expovariate(1 / 0.004)
        torn += kill_command([*arguments, "--state", "state"], folder, delay_s, once_writing=not kill % 2)
        site = Site(folder / "state")
        memory, said = site.memory(), {each["event"] for each in site.events()} & {"confirmed", "restored"}
        if not memory.bands or len(memory.confirmations) != len(said) or repair(site.folder):
            raise AssertionError(f"{arguments} left {memory.overview()}, with the events {said}")
        with unpacked(folder / "old.backup"):
            outcomes["new" if said else "old"] += 1
        shutil.rmtree(folder)
    print(f"{kills} kills, {torn} inside a write. State and backup were whole after each: {dict(outcomes)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--commands", action="store_true", help="kill `confirm`, `backup` and `restore`")
    args = parser.parse_args()
    if args.commands:
        with tempfile.TemporaryDirectory() as folder:
            kill_commands(args.kills, random.Random(args.seed), Path(folder))
        return
    rng, items = random.Random(args.seed), list(story(SimulatedMachine()))
    outcomes: Counter[str] = Counter()
    torn = 0
    with tempfile.TemporaryDirectory() as folder:
        names, times = play(Path(folder, "rehearsal"), items, None, 0)
        sound_heads = heads(Path(folder, "rehearsal"))
        windows = [at for name, at in zip(names, times, strict=False) if name == "window"]
        adapted, alarm = (names[: names.index(name)].count("window") for name in ("adapted", "alarm"))
        training_s = windows[adapted] - windows[adapted - 1]
        window_s = float(np.mean(np.diff(windows)))
        for kill in range(args.kills):
            after_windows, delay_s = (
                (rng.randrange(1, alarm), rng.uniform(0, window_s)),
                (adapted, rng.uniform(0, 1.3 * training_s)),
                (alarm, rng.uniform(0, 3 * window_s)),
                (rng.choice([adapted, alarm]), None),
            )[kill % 4]
            state = Path(folder, str(kill))
            reported, _ = play(state, items, after_windows, delay_s)
            torn += is_committing(state)
            outcomes[check(state, Counter(reported), sound_heads)] += 1
    print(f"{args.kills} kills, {torn} inside a commit. The state opened whole after each: {dict(outcomes)}")


if __name__ == "__main__":
    main()
