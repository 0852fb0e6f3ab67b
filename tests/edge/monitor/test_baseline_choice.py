"""A machine that is off, and hears a neighbour."""

import pytest
from machines import Life, baseline, column, event_names, judge, model, sound

from edge.baseline import actions
from edge.baseline.memory import Memory


def neighbour(seconds, decibels):
    heard = sound(seconds, seed=1, rpm=1130, sources={"shaft": 6, "gear_mesh": 1, "imbalance": 0.3})
    return heard * (10 ** (decibels / 20) * sound().std() / heard.std())


def started_while_off():
    life = Life(Memory())
    judge(neighbour(70, -16), monitor=life.monitor)
    assert [band["provisional"] for band in life.monitor.memory.overview()["bands"]] == [True]
    return life


def test_a_neighbour_is_only_a_provisional_baseline_which_the_machine_replaces():
    life = started_while_off()
    records = life.run(33)
    assert set(column(records, "state")) == {"learning", "ok"}
    assert "provisional_replaced" in event_names(records)
    assert [(round(60 * b.shaft_hz), b.stage) for b in life.monitor.memory.bands] == [(1780, "commissioned")]


def test_a_faulty_machine_replaces_no_provisional_baseline_and_its_alarm_outlasts_a_stop():
    life = started_while_off()
    life.run(35, faults={"outer": 0})
    assert judge(neighbour(140, -16), monitor=life.monitor)[-1]["state"] == "alarm"
    assert [band.stage for band in life.monitor.memory.bands] == ["provisional"]


def test_a_person_can_take_a_provisional_baseline_as_the_machines_own():
    accepted, _ = actions.accept(model(), started_while_off().monitor.memory)
    assert accepted.bands[0].stage == "commissioned"
    assert actions.rollback(accepted)[0].bands[0].stage == "provisional"


@pytest.mark.parametrize("decibels", [-8, -14, -20])
def test_with_a_baseline_a_neighbour_reads_as_stopped(decibels):
    assert set(column(judge(neighbour(13, decibels), memory=baseline()), "state")) == {"stopped"}


def test_a_lighter_load_is_no_standstill():
    assert "stopped" not in column(Life().run(6, gain=0.4), "state")
