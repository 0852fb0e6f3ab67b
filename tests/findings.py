"""A quiet machine with lines of known velocity added, and what the monitor finds in it."""

from functools import cache

import numpy as np
from machines import judge, learn, sound

from edge.machine.components import Machine
from edge.machine.drive_train import assembled
from edge.simulation.machine_faults import BELT, GEAR, VANES, Running
from edge.simulation.stream import BEARING
from firmware_bridge.stream import Format

RPM, RATE_HZ = 1780.0, 12_000.0
SHAFT_HZ = RPM / 60
PUMP = assembled(Machine(RPM, gears=(GEAR,), belt=BELT), [(BEARING, "")], [(VANES, "")])
HEALTHY_LINES = ((1, 0.5), (2, 0.2), (VANES.count, 0.2), (GEAR.driving, 0.1))


def running(seconds=2.2, seed=0, shaft_hz=SHAFT_HZ):
    clock_s = np.arange(round(seconds * RATE_HZ)) / RATE_HZ
    return Running(clock_s * shaft_hz, clock_s, RATE_HZ, shaft_hz, 50.0, np.random.default_rng(seed))


def shaking(*lines, seconds=2.2, seed=0, shaft_hz=SHAFT_HZ, **condition):
    """Each line is an order and its velocity in mm/s, on top of the healthy ones."""
    run = running(seconds, seed, shaft_hz)
    noise = sound(seconds, rpm=60 * shaft_hz, **{"sources": {"shaft": 0.1}} | condition)
    return noise + (run.tones((*HEALTHY_LINES, *lines)) + 0.02 * run.rng.normal(size=len(noise)))[:, None]


@cache
def healthy():
    return learn(shaking(seconds=9, seed=99).astype(np.float32), PUMP)


def found(samples, memory=None, machine=PUMP, unit="g"):
    """The findings of the summary."""
    axes = ("x", "y", "z")[: samples.shape[1]]
    return judge(samples, machine, memory, Format(RATE_HZ, axes, unit))[-1]["findings"]


def named(samples, *arguments, **options):
    findings = found(samples, *arguments, **options)
    return [(each["kind"], each["severity"]) for each in findings if each["kind"] != "unexplained"]
