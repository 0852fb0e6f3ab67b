"""The public test rigs, for the tools that measure on them: a folder of WAV files and a manifest for each."""

from __future__ import annotations

import csv
from collections.abc import Iterable
from dataclasses import dataclass, replace
from fractions import Fraction
from pathlib import Path

import numpy as np
from scipy.io import wavfile
from scipy.signal import resample_poly

from edge.baseline import actions
from edge.baseline.memory import Memory
from edge.machine.components import Bearing, Machine
from edge.model.bundle import Model
from edge.monitor.pipeline import Monitor
from edge.records import Record, WindowRecord
from firmware_bridge.stream import Block, Format, Item, Samples

RIGS = ("cwru", "cwru-fan", "mfpt", "hit", "uestc", "paderborn")


@dataclass(frozen=True)
class Take:
    name: str
    label: str
    samples: Samples
    format: Format
    machine: Machine
    known_geometry: bool = True
    plain: bool = False  # envelope analysis shows the fault plainly
    role: str = ""  # "learn" or "test", where a whole healthy recording has one
    bearing_id: str = ""

    @property
    def seconds(self) -> float:
        return len(self.samples) / self.format.rate_hz

    @property
    def items(self) -> list[Item]:
        return [self.format, Block(self.samples.reshape(len(self.samples), -1))]

    def half(self, second: bool) -> Take:
        middle = len(self.samples) // 2
        return replace(self, samples=self.samples[middle:] if second else self.samples[:middle])

    def told(self, rpm_factor: float = 1.0, bearing: bool = True) -> Take:
        """As a user states it who has the speed wrong, or does not know the bearing."""
        rpm, bearings = (self.machine.rpm or 0) * rpm_factor, self.machine.bearings if bearing else ()
        return replace(self, machine=Machine(rpm or None, bearings=bearings))

    def at_rate(self, rate_hz: int) -> Take:
        up, down = Fraction(rate_hz, round(self.format.rate_hz)).as_integer_ratio()
        samples = resample_poly(self.samples - self.samples.mean(), up, down).astype(np.float32)
        return replace(self, samples=samples, format=replace(self.format, rate_hz=rate_hz))


def load(folder: Path) -> list[Take]:
    takes = []
    with (folder / "manifest.csv").open(newline="") as manifest:
        for row in csv.DictReader(manifest):
            rate_hz, samples = wavfile.read(folder / row["file"])
            bearing = Bearing(float(row["bpfo"]), float(row["bpfi"]), float(row["bsf"]), float(row["ftf"]))
            form = Format(rate_hz, ("0",), "g" if row["unit"] == "g" else None)
            machine = Machine(float(row["rpm"]), bearings=(bearing,))
            # CWRU's largest faults are in a bearing of another make, whose geometry is not published.
            known_geometry = row["fault_size_mm"] != "0.7112"
            facts = known_geometry, row["grade"] == "Y", row.get("role") or "", row.get("bearing_id") or ""
            takes.append(Take(Path(row["file"]).stem, row["label"], samples, form, machine, *facts))
    return takes


def learn(model: Model, takes: Iterable[Take], worn: bool = False) -> Memory:
    return actions.learn(model, Memory(), [(t.name, t.machine, t.items) for t in takes], worn=worn)[0]


def split(model: Model, takes: list[Take]) -> tuple[Memory, list[Take]]:
    """A baseline from the first half of each healthy recording that has no role, and the rest to test on."""
    memory, tested = Memory(), []
    for take in takes:
        if take.label == "normal" and take.role != "test":
            healthy = take if take.role else take.half(False)
            memory = actions.learn(model, memory, [(take.name, take.machine, healthy.items)])[0]
        if take.role != "learn":
            tested.append(take.half(True) if take.label == "normal" and not take.role else take)
    return memory, tested


def replay(monitor: Monitor, take: Take) -> list[Record]:
    monitor.begin(take.name, take.machine)
    return [record for item in take.items for record in monitor.feed(item)] + monitor.end()


def windows(records: Iterable[Record]) -> list[WindowRecord]:
    return [record for record in records if record["type"] == "window"]


@dataclass(frozen=True)
class Score:
    locate: float  # percent of windows with the true label, over normal, inner and outer weighed alike
    detect: float  # percent on the right side of healthy and faulty
    graded: int  # plain faults whose summary has the true label
    flagged: int  # healthy recordings whose summary is not normal, or is an alarm
    recall: dict[str, float]


def score(model: Model, takes: list[Take], cold: bool = False) -> Score:
    memory, tested = (None, takes) if cold else split(model, takes)
    shares: dict[str, list[float]] = {"normal": [], "inner": [], "outer": [], "ball": []}
    detected, graded, flagged = [], 0, 0
    for take in tested:
        *records, summary = replay(Monitor(model, memory), take)
        assert summary["type"] == "summary"
        labels = [window["label"] for window in windows(records)] or [None]
        if take.known_geometry:
            shares[take.label].append(labels.count(take.label) / len(labels))
            graded += take.plain and summary["label"] == take.label
        if take.label == "normal":
            flagged += summary["label"] != "normal" or summary["state"] == "alarm"
        else:
            detected.append(np.mean([label not in ("normal", None) for label in labels]))
    recall = {label: 100 * float(np.mean(each)) for label, each in shares.items() if each}
    locate = (recall["normal"] + recall["inner"] + recall["outer"]) / 3
    return Score(locate, recall["normal"] / 2 + 50 * float(np.mean(detected)), graded, flagged, recall)
