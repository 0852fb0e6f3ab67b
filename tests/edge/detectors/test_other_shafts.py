import numpy as np
import pytest
from findings import RATE_HZ, RPM, SHAFT_HZ, found, running, shaking
from machines import FORMAT, model

from edge.machine.catalogue import identify
from edge.machine.components import Bearing, Belt, Machine
from edge.machine.drive_train import assembled
from edge.monitor.pipeline import Monitor
from edge.simulation.stream import BEARING
from firmware_bridge.stream import Block

FAN = Bearing.from_geometry(10, 12.7, 70, name="fan")
ROLLERS = Bearing.from_geometry(19, 15.5, 112, 9)


def knocking(order, seconds):
    run = running(seconds)
    return shaking(seconds=seconds) + run.knocks(order * run.turns, order * SHAFT_HZ)[:, None]


def test_a_fault_beyond_a_creeping_belt_is_the_fans():
    machine = assembled(Machine(RPM, belt=Belt(125, 200, 1400)), [(BEARING, ""), (FAN, "belt")])
    ratio = 0.625 * 0.98
    samples = knocking(ratio * FAN.bpfo, 4.4) + running(4.4).tones([(ratio, 0.8)])[:, None]
    finding = found(samples, machine=machine)[0]
    assert (finding["kind"], finding["part"]) == ("outer", "fan")
    assert found(shaking((ratio, 0.8)), machine=machine) == []


@pytest.mark.parametrize("fault", ["outer", "inner"])
def test_the_motors_fault_is_not_the_fans(fault):
    machine = assembled(Machine(RPM), [(BEARING, ""), (FAN, "0.876")])  # where both BPFOs meet
    assert "fan" not in [each["part"] for each in found(shaking(faults={fault: 3}), machine=machine)]


@pytest.mark.parametrize(("damaged", "parts"), [(True, [("outer", "22216")]), (False, [])])
def test_a_shaft_at_10_rpm_is_judged_from_pooled_windows(damaged, parts):
    ratio, rng = 10 / RPM, np.random.default_rng(0)
    monitor = Monitor(model())
    monitor.begin("mixer", assembled(Machine(RPM), [(*identify("22216"), str(ratio))]))
    monitor.feed(FORMAT)
    clock_s = np.arange(int(125 * RATE_HZ)) / RATE_HZ
    since_s = clock_s % (1 / (ROLLERS.bpfo * ratio * SHAFT_HZ))
    ring = np.exp(-since_s / 0.003) * np.sin(2 * np.pi * 2500 * since_s)
    samples = rng.normal(0, 0.05, len(ring)) + running(125).tones([(1, 0.5), (2, 0.3)]) + 0.5 * damaged * ring
    monitor.feed(Block(samples.astype(np.float32)[:, None]))
    findings = monitor.end()[-1]["findings"]
    assert [(each["kind"], each["part"]) for each in findings if each["part"]] == parts


def test_a_fault_at_twice_the_rate_of_a_sound_main_bearing_is_found():
    ratio = 2 * BEARING.bpfo / FAN.bpfo
    machine = assembled(Machine(RPM), [(BEARING, ""), (FAN, str(ratio))])
    findings = found(knocking(ratio * FAN.bpfo, 2.2), machine=machine)
    assert ("outer", "fan") in [(each["kind"], each["part"]) for each in findings]
