import pytest
from findings import healthy, named, shaking

from edge.simulation.machine_faults import BELT


@pytest.mark.parametrize("error", [-0.025, 0, 0.025])
def test_a_belt_is_found_where_its_stated_length_is_a_little_off(error):
    lines = [(k * BELT.order * (1 + error), mm_s) for k, mm_s in ((2, 3), (3, 1), (4, 1.2))]
    assert named(shaking(*lines), healthy()) == [("belt", "warning")]


def test_a_belts_fault_does_not_hide_an_unbalance():
    kinds = [kind for kind, _ in named(shaking((2 * BELT.order, 3), (4 * BELT.order, 1), (1, 5)), healthy())]
    assert kinds == ["unbalance", "belt"]
