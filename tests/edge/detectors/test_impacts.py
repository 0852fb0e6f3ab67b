"""What snapshots of under three revolutions can name."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from machines import BEARING, MACHINE, RPM, snapshots

from edge.detectors.impacts import plain_damage
from edge.indicators.snapshots import Pool
from edge.machine.components import Bearing, Machine


def damage(blocks, machine=MACHINE):
    pool = Pool()
    analyses = [pool.analyse((each - each.mean()).T, 12_000.0, 5760.0, machine, ()) for each in blocks]
    return plain_damage(analyses[-1], None)


@settings(max_examples=8)
@given(st.integers(0, 3), st.sampled_from(["outer", "inner"]), st.floats(0.985, 1.015))
def test_a_plain_fault_of_a_race_is_named_though_the_stated_speed_is_a_little_off(seed, race, error):
    machine = Machine(RPM * error, bearings=(BEARING,))
    assert damage(snapshots(20, seed=seed, faults={race: 10}), machine).kind == race


@pytest.mark.parametrize("seed", range(5))
def test_a_sound_bearing_has_none(seed):
    assert damage(snapshots(20, seed=seed)) is None


def test_no_part_is_named_whose_order_cannot_be_told_from_the_shafts_or_is_not_known():
    near_three = Bearing(3.05, 4.95, 1.99, 0.381)
    blocks = snapshots(20, bearing=near_three, faults={"outer": 10})
    assert damage(blocks, Machine(RPM, bearings=(near_three,))).kind == "bearing"
    assert damage(snapshots(20, faults={"outer": 10}), Machine(RPM)).kind == "bearing"
