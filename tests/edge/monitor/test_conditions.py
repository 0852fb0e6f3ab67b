"""How findings come to stand, grow and end."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from machines import MACHINE, Life, baseline, column, event_names, model

from edge.baseline.memory import Memory
from edge.detectors.diagnosis import diagnose
from edge.detectors.finding import Finding, Indicator
from edge.machine.components import Machine
from edge.monitor.conditions import CLEAR_WINDOWS, observe
from edge.monitor.pipeline import Monitor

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
    assert set(column(life.run(CLEAR_WINDOWS + 5, gain=0.5), "state")) == {"alarm"}


@cache
def healthy_window():
    analysis = baseline().bands[0].reference.clips[0].analyse(5760)
    return diagnose(model(), analysis)


def after_windows(*windows, conditions=()):
    """Each window is a list of findings, heard without a baseline."""
    events = []
    for number, findings in enumerate(windows):
        diagnosis = replace(healthy_window(), findings=tuple(findings))
        conditions, more = observe(conditions, diagnosis, False, 1000.0 + number)
        events += [(each.event, each.kind) for each in more]
    return Memory(conditions=conditions), events


def found(kind, severity="warning", part=None, value=1.0):
    return Finding(kind, severity, f"{kind} lines", part, indicators=(Indicator("line", value, "dB"),))


def standing(memory):
    return [(each["kind"], each["part"], each["severity"]) for each in memory.overview()["findings"]]


def test_each_finding_stands_on_its_own_with_its_beginning_and_latest_indicator():
    both = [found("outer", part="DE", value=30), found("unbalance", "watch")]
    memory, events = after_windows(*[[found("unbalance", "watch")]] * 3, both, both, both)
    assert events == [("changed", "unbalance"), ("alarm", "outer")]
    assert standing(memory) == [("outer", "DE", "warning"), ("unbalance", None, "watch")]
    outer = Memory.from_parts(memory.to_parts()).overview()["findings"][0]
    assert (outer["began"], outer["indicator"]["value"]) == (1003, 30)


def test_different_findings_do_not_add_up_to_an_alarm():
    memory, events = after_windows(*[[found("gear")], [found("belt")], [found("outer")]] * 10)
    assert (standing(memory), events) == ([], [])


def test_damage_whose_name_changes_is_one_alarm_under_the_likeliest_name():
    memory, events = after_windows(*[[found("ball")], [found("bearing")], [found("ball")]] * 10)
    assert (standing(memory), events) == ([("ball", None, "warning")], [("alarm", "ball")])


def test_a_vague_alarm_passes_its_severity_to_the_finding_that_names_it():
    memory, _ = after_windows(*[[found("unexplained", "danger")]] * 3, *[[found("inner")]] * 12)
    assert standing(memory) == [("inner", None, "danger")]
    assert memory.alarm.began == 1000


def test_without_a_baseline_a_watch_settles_and_an_alarm_stands():
    memory, events = after_windows(*[[found("gear"), found("belt", "watch")]] * 3, *[[]] * 200)
    assert standing(memory) == [("gear", None, "warning")] and events[-1] == ("settled", "belt")


def test_the_counts_outlast_a_restart():
    life = Life()
    for _ in range(3):
        life.monitor = Monitor(model(), Memory.from_parts(life.monitor.memory.to_parts()))
        records = life.run(1, faults={"outer": 0})
    assert column(records, "state") == ["alarm"]
