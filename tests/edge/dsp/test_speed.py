import numpy as np
import pytest
from machines import MACHINE, RPM, sound

from edge.dsp.analysis import analyse
from edge.machine.components import Bearing, Machine

RATE = 12_000


def noise(seed=0, length=2 * RATE):
    return np.random.default_rng(seed).standard_normal((1, length), np.float32)


@pytest.mark.parametrize("error", [-0.05, 0, 0.05])
@pytest.mark.parametrize("faults", [{}, {"inner": 0}])
def test_the_speed_is_measured_when_the_stated_one_is_off(error, faults):
    found = analyse(
        sound(2, faults=faults).T.copy(), RATE, Machine(RPM * (1 + error), bearings=MACHINE.bearings)
    )
    assert (60 * found.shaft_hz, found.source) == (pytest.approx(RPM, rel=0.002), "measured")


@pytest.mark.parametrize("machine", [Machine(), Machine(rpm_range=(500, 3000)), Machine(1480)])
def test_the_speed_is_found_from_nothing_within_a_range_or_far_from_the_nameplate(machine):
    assert 60 * analyse(
        sound(2, rpm=1234, sources={"misalignment": 0.3}).T.copy(), RATE, machine
    ).shaft_hz == pytest.approx(1234, rel=0.003)


def test_the_stated_speed_stands_where_nothing_shows_another():
    found = analyse(noise(), RATE, MACHINE)
    assert (60 * found.shaft_hz, found.source) == (pytest.approx(RPM), "stated")


@pytest.mark.parametrize("bearings", [True, False])
@pytest.mark.parametrize("fault", ["outer", "inner"])
def test_a_fault_near_a_whole_order_does_not_pull_the_speed(fault, bearings):
    small = Bearing.from_geometry(8, 6.75, 28.5)  # BPFO is 3.05 and BPFI 4.95
    samples = sound(2, bearing=small, faults={fault: 10}).T.copy()
    found = analyse(samples, RATE, Machine(1.01 * RPM, bearings=(small,) * bearings))
    assert 60 * found.shaft_hz == pytest.approx(RPM, rel=0.003)


def test_a_speed_found_from_nothing_is_estimated_and_never_measured():
    assert analyse(sound(2).T.copy(), RATE, Machine()).source == "estimated"
    assert analyse(noise(), RATE, Machine()).source is None


def test_a_plainer_shaft_nearby_does_not_displace_the_stated_one():
    samples = sound(2) + 2 * sound(2, seed=1, rpm=1230, sources={"imbalance": 1})
    assert 60 * analyse(samples.T.copy(), RATE, MACHINE).shaft_hz == pytest.approx(RPM, rel=0.003)
