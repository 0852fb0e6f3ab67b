"""How findings come to stand, grow and end."""

import numpy as np
import pytest
from machines import MACHINE, Life, column, event_names

from edge.machine.components import Machine
from edge.monitor.conditions import CLEAR_WINDOWS

DRIVE = Machine(rpm_range=(1000, 1800), bearings=MACHINE.bearings)


@pytest.mark.parametrize("element", ["outer", "inner", "ball"])
def test_a_fault_that_creeps_in_alarms_escalates_and_is_never_learned(element):
    records = Life().grow(element, np.linspace(-40, 8, 120))
    names = event_names(records)
    assert "adapted" not in names[names.index("alarm") :]
    assert names.count("escalated") == 1
    assert set(column(records, "state")[75:]) == {"alarm"}
    assert column(records, "label")[-1] == element
    assert list(dict.fromkeys(column(records, "severity"))) == [None, "warning", "danger"]


def test_one_bad_window_is_no_alarm_and_only_long_health_at_that_speed_clears_one():
    life = Life(machine=DRIVE)
    assert "alarm" not in column(life.run(1, faults={"outer": 0}) + life.run(4), "state")
    life.run(4, faults={"outer": 0})
    elsewhere = life.run(CLEAR_WINDOWS + 5, rpm=1200) + life.run(3, rpm=0)
    assert set(column(elsewhere, "state")) == {"alarm"}
    assert "stands still" in column(elsewhere, "reason")[-1]
    assert len(life.monitor.memory.bands) == 1
    records = life.run(CLEAR_WINDOWS)
    assert column(records, "state")[-2:] == ["alarm", "ok"]
    assert "cleared" in event_names(records)


def test_a_healthy_twin_that_is_heard_faintly_clears_no_alarm():
    life = Life()
    life.run(4, faults={"outer": 0})
    assert set(column(life.run(CLEAR_WINDOWS + 5, gain=0.2), "state")) == {"alarm"}
