"""The cost of the signal path, samples in to JSON out, against one FFT and against the open peer.

All in processor time on one thread, side by side in this run; each figure is the least of several repeats.
"""

from __future__ import annotations

import argparse
import json
import os
import subprocess
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = "1"

import numpy as np
from rig_data import RIGS, Take, learn, load, replay, split, windows
from scipy import fft

from edge.baseline.memory import Memory
from edge.machine.components import Machine
from edge.model.bundle import Model, load_model
from edge.monitor.pipeline import Monitor
from edge.simulation.stream import BEARING, Condition, SimulatedMachine

REPEATS = 5
CASES = (  # rate in Hz, axes, rpm
    *((12_000, 1, 1780), (12_000, 1, 600), (12_000, 1, 2950), (12_000, 1, 6000), (12_000, 3, 1780)),
    *((26_667, 1, 2950), (26_667, 3, 1480), (97_656, 1, 1480), (3200, 3, 1480)),
)
PEER = """
import csv, json, sys, time
from pathlib import Path
from scipy.io import wavfile
from predictive_maintenance_mcp.diagnostics.bearing_analyzer import check_frequency_set
folder, total = Path(sys.argv[1]), 0.0
for row in csv.DictReader((folder / "manifest.csv").open()):
    rate, samples = wavfile.read(folder / row["file"])
    rpm, times = float(row["rpm"]), []
    hz = {name.upper(): float(row[name]) * rpm / 60 for name in ("bpfo", "bpfi", "bsf", "ftf")}
    for _ in range(2):
        start = time.process_time()
        check_frequency_set(samples, rate, hz, rpm)["most_likely_fault"]
        times.append(time.process_time() - start)
    total += min(times) / (len(samples) / rate)
print(json.dumps(total))
"""


def least_s(job: Callable[[], object], repeats: int = REPEATS) -> float:
    times = []
    for _ in range(repeats):
        start = time.process_time()
        job()
        times.append(time.process_time() - start)
    return min(times)


def cost_s(model: Model, memory: Memory | None, take: Take, repeats: int = REPEATS) -> float:
    """For each second of signal that got a record."""
    judged_s = sum(window["seconds"] for window in windows(replay(Monitor(model, memory), take)))
    return least_s(lambda: [json.dumps(r) for r in replay(Monitor(model, memory), take)], repeats) / judged_s


def fft_s(take: Take) -> float:
    """For each second, of all axes. Two seconds fit the cache, so this is the FFT at its best."""
    rate_hz = take.format.rate_hz
    length = fft.prev_fast_len(min(len(take.samples), int(2 * rate_hz)), real=True)
    axis = np.ascontiguousarray(take.samples.reshape(len(take.samples), -1)[:length, 0])
    return len(take.format.axes) * least_s(partial(fft.rfft, axis), 40) * rate_hz / length


def simulated(model: Model) -> None:
    print("rate, Hz  axes   rpm   with speed, bearing and baseline: x rfft   with none: x that")
    for seed, (rate_hz, axes, rpm) in enumerate(CASES):
        pump, machine = SimulatedMachine(seed, rate_hz, axes), Machine(1.01 * rpm, bearings=(BEARING,))
        seconds = 6 * max(2, 64 * 60 / rpm)
        smooth = Condition(rpm, gain=0.2)  # so that no machine's velocity is a fault
        takes = [Take("", "normal", pump.run(seconds, smooth), pump.format, machine) for _ in range(2)]
        told = cost_s(model, learn(model, takes[:1]), takes[1])
        blind = cost_s(model, None, replace(takes[1], machine=Machine()))
        print(f"{rate_hz:8} {axes:5} {rpm:5} {told / fft_s(takes[1]):42.1f} {blind / told:19.1f}")


def rigs(model: Model, data: Path, peer: Path | None) -> None:
    print("rig        x rfft   ms a second   times as fast as the peer")
    ours = theirs = 0.0
    for rig in RIGS:
        memory, takes = split(model, load(data / rig))
        cost = sum(cost_s(model, memory, take, 2) for take in takes)
        line = f"{rig:10} {cost / sum(map(fft_s, takes)):6.1f} {1000 * cost / len(takes):13.2f}"
        if peer:
            peer_cost = json.loads(subprocess.check_output([peer, "-c", PEER, data / rig]).splitlines()[-1])
            ours, theirs, line = ours + cost, theirs + peer_cost, f"{line} {peer_cost / cost:27.1f}"
        print(line, flush=True)
    if peer:
        print(f"{'all':10} {theirs / ours:48.1f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="a folder for each rig, with its manifest.csv")
    parser.add_argument(
        "--peer", type=Path, help="the Python of an environment with predictive-maintenance-mcp==0.13.0"
    )
    args = parser.parse_args()
    simulated(load_model())
    if args.data:
        rigs(load_model(), args.data, args.peer)
