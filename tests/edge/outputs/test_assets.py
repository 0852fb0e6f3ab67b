from dataclasses import replace

import numpy as np
import pytest
from machines import MACHINE, baseline, judge, model, sound
from support import of_type, records

from edge.machine.components import Machine
from edge.monitor.pipeline import Monitor
from edge.outputs.assets import with_sources
from edge.records import event
from edge.storage.editor import Change, Point, edit
from edge.storage.reader import Snapshot


def point(name, *findings, asset="pump", unit="g"):
    overview = {"findings": list(findings)}
    return Snapshot(
        name, None, Machine(asset=asset), None, False, {"unit": unit}, 0, 0, 0, overview, None, None
    )


def finding(kind, added_db, severity="warning", **more):
    return {"kind": kind, "part": None, "severity": severity, "added_db": added_db, **more}


@pytest.mark.parametrize(
    ("own", "peer", "source"),
    [
        ([finding("outer", -20)], point("a", finding("outer", -10)), "a"),
        ([finding("lubrication", -20)], point("a", finding("outer", -10)), "a"),
        ([finding("outer", -12)], point("a", finding("outer", -10)), None),
        ([finding("inner", -20)], point("a", finding("outer", -10)), None),
        ([finding("outer", -20)], point("a", finding("outer", -10), asset="fan"), None),
        ([finding("outer", -20)], point("a", finding("outer", -10, "watch")), None),
        ([finding("outer", -20)], point("a", finding("outer", -1), unit="m/s2"), None),
        ([finding("outer", -20, lines_hz=[90])], point("a", finding("outer", -10, lines_hz=[107])), None),
        ([finding("outer", -20), finding("belt", -20)], point("a", finding("outer", -10)), None),
    ],
)
def test_only_the_same_fault_on_the_same_asset_that_is_clearly_stronger_is_a_source(own, peer, source):
    assert with_sources(point("b", *own), [peer]).overview["heard_from"] == source


def test_an_unbalance_is_strongest_where_its_velocity_is():
    def unbalanced(name, mm_s, added_db):
        return point(name, finding("unbalance", added_db, indicator={"value": mm_s, "unit": "mm/s"}))

    points = [unbalanced("a", 9, -30), unbalanced("b", 4, -10)]
    assert [with_sources(each, points).overview["heard_from"] for each in points] == [None, "a"]


def test_status_names_the_point_that_a_fault_is_heard_from(tmp_path):
    machine = replace(MACHINE, asset="pump")
    for name, db in (("near", 8), ("far", -4)):
        monitor = Monitor(model(), baseline())
        judge(np.asarray(sound(9, faults={"outer": db})), machine, monitor=monitor)
        facts = {"point": Point(name, None, machine).as_fact()}
        change = Change(monitor.memory, event("test", 0, "learned", "simulated"), facts)
        edit(tmp_path / name, lambda _, change=change: change)
    far, near = of_type(records("status", "--state", tmp_path), "status")
    assert (far["heard_from"], far["state"], near["heard_from"]) == ("near", "alarm", None)
    assert far["findings"][0]["advice"].startswith("Heard from near")
    assert of_type(records("status", "--state", tmp_path / "far"), "status")[0]["heard_from"] == "near"
