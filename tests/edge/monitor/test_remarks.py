"""Remarks that hold in many windows."""

from edge.monitor.remarks import Remarks
from edge.records import Event


def announced(dead):
    remarks = Remarks()
    events = ([Event("dead_axis", f"axis x has {n} bad values")] * is_dead for n, is_dead in enumerate(dead))
    return sum(len(remarks.news(each)) for each in events)


def test_a_remark_whose_figures_change_is_made_once():
    assert announced([True] * 100) == 1


def test_an_axis_that_dies_twice_is_announced_twice():
    assert announced([True] * 5 + [False] * 3 + [True] * 5) == 2


def test_a_loose_contact_cannot_fill_the_log():
    assert announced([True, *[False] * 9] * 1000) < 5
