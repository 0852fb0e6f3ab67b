import numpy as np
import pytest
from findings import PUMP, SHAFT_HZ, found, healthy, named, shaking
from machines import learn

from edge.machine.components import Machine


@pytest.mark.parametrize("hz", [100, 120])
def test_twice_the_mains_is_told_from_the_harmonic_beside_it(hz):
    assert named(shaking((hz / SHAFT_HZ, 3.5)), healthy()) == [("electrical", "warning")]
    assert named(shaking((4, 3.5)), healthy()) == []


@pytest.mark.parametrize(("order", "kind"), [(100 / 49.2, "electrical"), (2, "misalignment")])
def test_on_a_two_pole_motor_the_slip_tells_it_from_misalignment(order, kind):
    assert named(shaking((order, 6), shaft_hz=49.2), machine=Machine(2950)) == [(kind, "warning")]


def test_where_they_coincide_the_finding_says_so():
    (finding,) = found(shaking((2, 6), shaft_hz=49.98), machine=Machine(2999))
    assert "mains" in finding["evidence"]


@pytest.mark.parametrize("seed", range(4))
def test_a_strong_hum_that_varies_with_the_load_is_no_finding(seed):
    rng = np.random.default_rng(seed)
    memory = learn(shaking((120 / SHAFT_HZ, 1.2), seconds=4.4), PUMP)
    shaft_hz = SHAFT_HZ * rng.uniform(0.97, 1.011)  # up to where the fourth harmonic meets it
    samples = shaking((120 / shaft_hz, rng.uniform(0.5, 2.4)), seed=seed, shaft_hz=shaft_hz)
    assert named(samples, memory) == named(samples) == []
