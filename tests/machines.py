"""Simulated machines fed straight to a monitor."""

from functools import cache

import numpy as np

from edge.baseline import actions
from edge.baseline.memory import Memory
from edge.machine.components import Machine
from edge.model.bundle import load_model
from edge.monitor.pipeline import Monitor
from edge.simulation.stream import BEARING, Condition, SimulatedMachine
from firmware_bridge.stream import Block, Format

RPM = 1780.0
MACHINE = Machine(RPM, bearings=(BEARING,))
FORMAT = Format(12_000.0, ("x",), "g")
WINDOW_S = 2.14
model = cache(load_model)


def sound(seconds=6.5, seed=0, rate_hz=12_000.0, axes=1, bearing=BEARING, **condition):
    return SimulatedMachine(seed, rate_hz, axes, bearing).run(seconds, Condition(**condition))


def judge(samples, machine=MACHINE, memory=None, form=FORMAT, monitor=None, tacho=None):
    monitor = monitor or Monitor(model(), memory)
    monitor.begin("test", machine)
    return monitor.feed(form) + monitor.feed(Block(np.asarray(samples, np.float32), tacho)) + monitor.end()


def snapshots(count, turns=2.6, **options):
    """With signal left out between them."""
    length = int(turns * 60 / RPM * FORMAT.rate_hz)
    step = length + 377
    samples = sound(count * step / FORMAT.rate_hz + 0.01, **options)
    return [samples[number * step :][:length].copy() for number in range(count)]


def in_sequence(monitor, recordings):
    return [record for each in recordings for record in judge(each, monitor=monitor)]


def learn(samples, machine=MACHINE, memory=None, form=FORMAT, **options):
    return actions.learn(model(), memory or Memory(), [("test", machine, [form, Block(samples)])], **options)[
        0
    ]


def baseline(seed=0):
    return _baseline(seed)


@cache
def _baseline(seed):
    return learn(sound(26, seed))


def column(records, key):
    return [record[key] for record in records if record["type"] == "window"]


def event_names(records):
    return [record["event"] for record in records if record["type"] == "event"]


class Life:
    """One machine and its monitor, a window at a time."""

    def __init__(self, memory=None, seed=0, machine=MACHINE):
        self.pump, self.machine = SimulatedMachine(seed), machine
        self.pump.run(30, Condition(0))  # so that its noise is not that of the baseline
        self.monitor = Monitor(model(), baseline(seed) if memory is None else memory)

    def run(self, windows, **condition):
        return [
            record
            for _ in range(windows)
            for record in judge(
                self.pump.run(WINDOW_S, Condition(**condition)), self.machine, monitor=self.monitor
            )
        ]

    def grow(self, element, decibels, **condition):
        return [record for db in decibels for record in self.run(1, faults={element: float(db)}, **condition)]

    def act(self, action):
        self.monitor.memory, text = action(self.monitor.memory)
        return text


def knocks(hz, seconds=6.5, level=0.04, rate_hz=12_000):
    """Another machine's blows, each of which rings for 2 ms."""
    train = np.zeros(round(seconds * rate_hz))
    train[(np.arange(0.3, seconds * hz - 1) / hz * rate_hz).astype(int)] = 1
    since = np.arange(200) / rate_hz
    rung = np.convolve(train, np.exp(-since / 0.002) * np.sin(2 * np.pi * 2300 * since))[: len(train)]
    return (level * rung / rung.std())[:, None]
