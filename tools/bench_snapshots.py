"""Short snapshots: `locate` against the number pooled, whole lives, and how `import` scales."""

from __future__ import annotations

import argparse
import csv
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
from rig_data import Take, load, replay, split, windows
from scipy.io import wavfile

from edge.baseline.memory import Memory
from edge.machine.components import Bearing, Machine
from edge.model.bundle import Model, load_model
from edge.monitor.pipeline import Monitor
from edge.records import SummaryRecord
from edge.simulation.stream import Condition, SimulatedMachine
from firmware_bridge.stream import Block, Format, Samples

LOCATED = ("normal", "inner", "outer")
POOLED = 7  # snapshots of 10 revolutions, which is one window's signal


def cut(take: Take, turns: float, count: int) -> list[Samples]:
    """With up to a third of a snapshot left out between two."""
    length = int(turns * 60 / (take.machine.rpm or 0) * take.format.rate_hz)
    starts = np.cumsum(np.random.default_rng(0).uniform(1.05, 1.3, count) * length).astype(int) - length
    return [take.samples[at : at + length] for at in starts if at + length <= len(take.samples)]


def in_sequence(
    monitor: Monitor, snapshots: Iterable[Samples], form: Format, machine: Machine, step_s: float = 1
) -> list[SummaryRecord]:
    summaries = []
    for number, samples in enumerate(snapshots):
        monitor.begin("", machine, 1.7e9 + number * step_s)
        monitor.feed(form)
        monitor.feed(Block(samples.reshape(len(samples), -1)))
        summaries += [each for each in monitor.end() if each["type"] == "summary"]
    return summaries


def locate(model: Model, data: Path) -> None:
    for rig in ("cwru", "mfpt", "hit"):
        memory, takes = split(model, load(data / rig))
        right: dict[int, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
        for take in (each for each in takes if each.known_geometry and each.label in LOCATED):
            whole = [each["label"] == take.label for each in windows(replay(Monitor(model, memory), take))]
            right[0][take.label].append(float(np.mean(whole)))
            said = in_sequence(Monitor(model, memory), cut(take, 10, POOLED), take.format, take.machine)
            for count in range(1, POOLED + 1):  # a short recording has fewer
                right[count][take.label].append(said[:count][-1]["label"] == take.label)
        window, *pooled = (100 * np.mean([np.mean(each) for each in by.values()]) for by in right.values())
        print(
            f"{rig}: {window:.0f} in a window; with 1 to {POOLED} pooled", *(f"{each:.0f}" for each in pooled)
        )


def plain(model: Model, data: Path) -> None:
    """From an empty state, as a sketch's blocks are heard."""
    takes = [t for t in load(data / "cwru") if t.plain and t.known_geometry and t.label in LOCATED[1:]]
    ends = [in_sequence(Monitor(model, Memory()), cut(t, 2.5, 40), t.format, t.machine)[-1] for t in takes]
    named = sum(
        end["state"] == "alarm" and end["label"] == t.label for end, t in zip(ends, takes, strict=True)
    )
    print(f"cwru in blocks of 2.5 revolutions: {named} of {len(takes)} plain race faults alarm and are named")


def lives(model: Model, data: Path) -> None:
    with (data / "femto" / "manifest.csv").open(newline="") as manifest:
        for row in csv.DictReader(manifest):
            snapshots = (np.load(data / "femto" / row["file"])["counts"] / 500).astype(np.float32)
            machine = Machine(float(row["rpm"]), bearings=(Bearing.from_geometry(13, 3.5, 25.6),))
            said = in_sequence(Monitor(model, Memory()), snapshots, Format(25_600, ("x",), "g"), machine, 10)
            print("{file}: calm until {calm_until}, loud from {loud_from};".format(**row), _life(said, 10))
    ims = load(data / "ims")
    said = in_sequence(
        Monitor(model, Memory()), (t.samples for t in ims), ims[0].format, ims[0].machine, 1200
    )
    print(f"ims: {_life(said, 1200)}")


def _life(said: list[SummaryRecord], step_s: float) -> str:
    alarm = next((at for at, each in enumerate(said) if each["state"] == "alarm"), None)
    danger = next((at for at, each in enumerate(said) if each["severity"] == "danger"), len(said))
    held = [
        hours[0] <= (danger - at) * step_s / 3600 <= hours[1]
        for at, each in enumerate(said[:danger])
        if each["outlook"] and (hours := each["outlook"]["hours_to_danger"])
    ]
    return f"alarm at {alarm}, danger at {danger} of {len(said)}; {sum(held)} of {len(held)} forecasts held"


def scaling(_: Model, __: Path) -> None:
    signal, rng = SimulatedMachine(0).run(120, Condition()), np.random.default_rng(0)
    for count in (1, 1000, 10_000):
        with tempfile.TemporaryDirectory() as folder:
            for hours, start in enumerate(rng.integers(len(signal) - 1200, size=count)):
                name = f"{datetime(2025, 1, 1) + timedelta(hours=hours):%Y-%m-%dT%H-%M}.wav"
                wavfile.write(Path(folder, name), 12_000, signal[start : start + 1200])
            # By way of a small process, as a child's peak memory starts from its parent's.
            command = ["/usr/bin/time", "-f", "%U %S %M", sys.executable, "-m", "edge", "import", folder]
            command += ["--state", f"{folder}/.state", "--rpm", "1780", "--bearing", "6205", "--unit", "g"]
            done = subprocess.run(command, capture_output=True, text=True, check=True)
            user_s, system_s, peak_kib = map(float, done.stderr.split()[-3:])
            print(f"import of {count}: {user_s + system_s:.1f} s, {peak_kib / 1024:.0f} MiB")


if __name__ == "__main__":
    parts = {each.__name__: each for each in (locate, plain, lives, scaling)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of the rigs")
    parser.add_argument("--only", choices=parts, action="append")
    args = parser.parse_args()
    for part in args.only or parts:
        parts[part](load_model(), args.data)
