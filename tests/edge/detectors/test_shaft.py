from dataclasses import replace

import numpy as np
import pytest
from findings import PUMP, SHAFT_HZ, found, healthy, named, shaking
from machines import learn

from firmware_bridge.stream import Format


@pytest.mark.parametrize("seed", range(6))
def test_the_row_of_harmonics_tells_the_three_faults_apart(seed):
    rng = np.random.default_rng(seed)
    size, shaft_hz = rng.uniform(3, 12), SHAFT_HZ * rng.uniform(0.97, 1.03)
    signs = {
        "unbalance": [(1, size), (2, size * rng.uniform(0, 0.3))],
        "misalignment": [(1, size * rng.uniform(0, 0.6)), (2, size), (3, size * rng.uniform(0, 0.4))],
        "looseness": [(k, size * rng.uniform(0.4, 0.6) / k**0.5) for k in range(1, 11)],
    }
    for kind, lines in signs.items():
        findings = named(shaking(*lines, seed=seed, shaft_hz=shaft_hz), healthy())
        assert [name for name, _ in findings] == [kind]


def test_an_unbalance_says_what_one_sensor_cannot_tell():
    assert "bent shaft" in found(shaking((1, 4)), healthy())[0]["evidence"]


def test_the_driven_pulleys_unbalance_is_found_although_the_belt_creeps():
    (finding,) = found(shaking((0.625 * 0.98, 4)), healthy())
    assert (finding["kind"], finding["part"]) == ("unbalance", "driven shaft")


def test_a_fault_on_one_axis_is_found_beside_a_stronger_healthy_axis():
    def two_axes(*lines, seconds=2.2):
        return np.hstack([shaking((1, 1.5), seconds=seconds), shaking(*lines, seconds=seconds, seed=1)])

    memory = learn(two_axes(seconds=4.4), PUMP, form=Format(12_000.0, ("x", "y"), "g"))
    assert named(two_axes(), memory) == []
    assert named(two_axes((2, 1.5)), memory) == [("misalignment", "watch")]


def test_a_third_harmonic_alone_is_none_of_them():
    assert named(shaking((3, 4)), healthy()) == []


def test_without_any_speed_no_line_is_taken_for_the_shaft():
    assert named(shaking((1, 8)), machine=replace(PUMP, rpm=None)) == []
