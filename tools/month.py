"""Thirty simulated days of a pump on a drive, as snapshots, and then a fault that grows.

Each day has a start, a warm-up, changes of speed and load, a stop, and passing harmless disturbances.
"""

from __future__ import annotations

import argparse
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from edge.baseline.memory import Memory
from edge.machine.components import Machine
from edge.model.bundle import load_model
from edge.monitor.pipeline import Monitor
from edge.records import Record
from edge.simulation.stream import BEARING, Condition, SimulatedMachine
from firmware_bridge.stream import Block

SNAPSHOTS_A_DAY = 72
SNAPSHOT_S = 2.2
MACHINE = Machine(rpm_range=(1000.0, 1800.0), bearings=(BEARING,))
_SET_POINTS_RPM = (1150, 1400, 1600, 1780)
_DISTURBANCES = ("gear_mesh", "blade_pass", "switching")


def day(rng: np.random.Generator) -> Iterator[Condition]:
    """From the start in the morning to the standstill at night."""
    running = int(SNAPSHOTS_A_DAY * 0.85)
    for snapshot in range(running):
        if snapshot == 0 or rng.random() < 0.08:
            rpm, load = rng.choice(_SET_POINTS_RPM) * rng.uniform(0.99, 1.01), rng.uniform(0.75, 1.35)
        if snapshot == 0 or rng.random() < 0.03:
            sources = {name: rng.uniform(0.5, 1.2) for name in _DISTURBANCES if rng.random() < 0.4}
        cold = 1 + 0.3 * np.exp(-snapshot / 4)
        knock = {"knock": 1.0} if rng.random() < 0.03 else {}
        yield Condition(float(rpm), sources=sources | knock, gain=float(load * cold * (rpm / 1780) ** 1.5))
    yield from [Condition(0.0)] * (SNAPSHOTS_A_DAY - running)


def live(days: int, fault: str, seed: int) -> tuple[list[Record], list[Record]]:
    """The records of the healthy days, and of two more in which the fault grows from nothing to plain."""
    rng, pump, monitor = np.random.default_rng(seed), SimulatedMachine(seed), Monitor(load_model(), Memory())

    def hear(name: str, condition: Condition) -> list[Record]:
        monitor.begin(name, MACHINE)
        return (
            monitor.feed(pump.format) + monitor.feed(Block(pump.run(SNAPSHOT_S, condition))) + monitor.end()
        )

    healthy = [
        record for number in range(days) for now in day(rng) for record in hear(f"day {number + 1}", now)
    ]
    growth = zip([*day(rng), *day(rng)], np.linspace(-40, 5, 2 * SNAPSHOTS_A_DAY), strict=True)
    return healthy, [
        r for now, db in growth for r in hear(f"{db:.0f} dB", replace(now, faults={fault: float(db)}))
    ]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--days", type=int, default=30)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2, 3])
    args = parser.parse_args()
    for seed in args.seeds:
        fault = ("outer", "inner", "ball")[seed % 3]
        before, after = live(args.days, fault, seed)
        print(f"seed {seed}: states", dict(Counter(r["state"] for r in before if r["type"] == "window")))
        print("    labels", dict(Counter(r["label"] for r in before if r["type"] == "window")))
        print("    events", dict(Counter(r["event"] for r in before if r["type"] == "event")))
        for record in before:
            if record["type"] == "event" and record["event"] in ("alarm", "changed"):
                print(f"    {record['source']}: {record['event']}: {record['reason']}")
        alarms = [
            f"{r['label']} at {r['source']}" for r in after if r["type"] == "event" and r["event"] == "alarm"
        ]
        print(f"    a growing {fault} fault (0 dB is plain): {', '.join(alarms) or 'NO ALARM'}")
