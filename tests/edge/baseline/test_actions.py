"""What a person does to a memory."""

from functools import partial

import pytest
from machines import Life, baseline, column, event_names, learn, model, sound

from edge.baseline import actions
from edge.baseline.memory import Memory
from edge.baseline.sign_off import SignOff
from firmware_bridge.errors import UserError

LOUD = {"gain": 2, "noise_g": 0.03, "sources": {"imbalance": 0.1}}
DRIFT = {"gain": 1.4, "noise_g": 0.015}
accept = partial(actions.accept, model())


def test_accept_makes_a_change_normal_and_rollback_undoes_it():
    life = Life()
    with pytest.raises(UserError, match="nothing to accept"):
        life.act(accept)
    assert column(life.run(6, **LOUD), "state")[-1] == "changed"
    assert "dB above the baseline" in life.act(accept)
    assert set(column(life.run(6, **LOUD), "state")) == {"ok"}
    life.act(actions.rollback)
    assert set(column(life.run(6, **LOUD), "state")) == {"changed"}
    with pytest.raises(UserError, match="nothing to roll back"):
        life.act(actions.rollback)
    assert "settled" in event_names(life.run(13))


def test_a_drift_that_was_rolled_back_waits_for_a_person():
    life = Life()
    life.run(25, **DRIFT)
    life.act(actions.rollback)
    records = life.run(30, **DRIFT)
    assert "adapted" not in event_names(records)
    assert set(column(records, "state")[2:]) == {"changed"}


def test_accept_refuses_knocking_unless_forced_and_never_clears_an_alarm():
    life = Life()
    assert column(life.run(26, sources={"looseness": 8}), "state")[-1] == "changed"
    with pytest.raises(UserError, match="impulsive"):
        life.act(accept)
    life.act(partial(accept, force=True))
    assert column(life.run(3, sources={"looseness": 8}), "state")[-1] == "ok"
    life.run(4, faults={"outer": 5})
    with pytest.raises(UserError, match="does not clear alarms"):
        life.act(partial(accept, force=True))


def test_after_a_reset_the_limits_follow_a_bearing_that_runs_in():
    life = Life()
    life.run(4, faults={"outer": 0})
    life.act(actions.reset)
    records = life.run(31, gain=6) + life.run(30)
    assert set(column(records, "state")) == {"learning", "ok"}
    assert column(life.run(6, gain=6), "state")[-1] == "alarm"


def test_an_acknowledged_alarm_stands_and_is_unacknowledged_once_it_gets_worse():
    life, seen = Life(), SignOff("ana", "2030-01-01T08:00:00+00:00", "ordered")
    acknowledge = partial(actions.acknowledge, sign_off=seen)
    with pytest.raises(UserError, match="nothing to acknowledge"):
        life.act(acknowledge)
    life.run(4, faults={"outer": 0})
    assert life.act(acknowledge).event == "acknowledged"
    assert column(life.run(3, faults={"outer": 0}), "state") == ["alarm"] * 3
    assert Memory.from_parts(life.monitor.memory.to_parts()).acknowledged == seen
    assert "escalated" in event_names(life.run(4, faults={"outer": 20}))
    assert life.monitor.memory.overview()["acknowledged"] is None


def test_a_twin_takes_the_baseline_but_neither_gains_nor_loses_an_alarm():
    life = Life()
    life.run(4, faults={"outer": 0})
    twin, _ = actions.twin(life.monitor.memory, Memory())
    assert set(column(Life(twin).run(3), "state")) == {"ok"}
    assert actions.twin(baseline(), life.monitor.memory)[0].alarm
    with pytest.raises(UserError, match="worn bearing"):
        actions.twin(learn(sound(faults={"outer": 0}), worn=True), Memory())
