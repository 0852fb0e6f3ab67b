from dataclasses import replace

import pytest
from machines import BEARING, MACHINE, sound

from edge.dsp.analysis import analyse
from edge.dsp.harmonics import Family
from edge.indicators.foreign import is_foreign, may_be_a_bearing


def at(order, bearings=(BEARING,), **faults):
    analysis = analyse(sound(2, faults=faults).T.copy(), 12_000, replace(MACHINE, bearings=bearings))
    return analysis, Family(order * analysis.shaft_hz, (1, 2), (100.0, 50.0))


@pytest.mark.parametrize("order", [1, 3, BEARING.bpfo, 1.015 * BEARING.bpfi, 2 * BEARING.bsf])
def test_the_shaft_and_the_elements_are_not_foreign(order):
    assert not is_foreign(*at(order))


def test_a_sideband_belongs_to_its_race_only_where_the_race_shows():
    assert not is_foreign(*at(BEARING.bpfi + 1, inner=0))
    assert is_foreign(*at(BEARING.bpfi + 1))


def test_without_the_geometry_only_the_slow_and_the_mains_are_foreign():
    assert [is_foreign(*at(order, ())) for order in (0.7, 120 / 29.667, 4.3)] == [True, True, False]


def test_a_foreign_family_may_be_a_cage_or_another_bearing_but_not_at_the_mains():
    assert [may_be_a_bearing(*at(order)) for order in (0.4, 6.7, 1.4, 120 / 29.667)] == [
        True,
        True,
        False,
        False,
    ]
