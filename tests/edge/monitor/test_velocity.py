"""A velocity in zone C or D."""

from functools import partial

import numpy as np
import pytest
from machines import FORMAT, RPM, Life, baseline, column, event_names, judge, learn, model, sound

from edge.baseline import actions
from edge.baseline.memory import Memory
from firmware_bridge.errors import UserError

accept = partial(actions.accept, model())


def rough(windows, mm_s, **condition):
    """With a tone at six times the shaft's speed."""
    samples, hz = sound(2.14 * windows, **condition), 6 * RPM / 60
    peak_g = mm_s * 2**0.5 * 2 * np.pi * hz / 9806.65
    tone = peak_g * np.sin(2 * np.pi * hz * np.arange(len(samples)) / FORMAT.rate_hz)
    return samples + tone.astype(np.float32)[:, None]


def states(life, samples):
    return column(judge(samples, monitor=life.monitor), "state")


def test_a_slow_rise_into_zone_c_is_never_ok_and_never_adapted_to():
    life = Life()
    for mm_s in (1, 1.5, 2):
        judge(rough(14, mm_s), monitor=life.monitor)
    records = judge(rough(45, 3.5), monitor=life.monitor)
    assert "ok" not in column(records, "state")[2:] and "adapted" not in event_names(records)


def test_a_reading_that_only_touches_zone_c_now_and_then_is_no_change():
    life = Life()
    assert {state for mm_s in (2.4, 2.9, 2.9, 2.9, 2.4) for state in states(life, rough(1, mm_s))} == {"ok"}


def test_zone_c_commissions_as_changed_until_it_is_accepted():
    life = Life(Memory())
    assert set(states(life, rough(33, 3.5))[2:]) == {"changed"} and life.monitor.memory.bands
    life.act(accept)
    assert set(states(life, rough(5, 3.5))) == {"ok"}
    assert states(life, rough(5, 7))[-1] == "alarm"


@pytest.mark.parametrize("memory", [Memory, baseline])
def test_zone_d_alarms_until_force_takes_it_as_the_machines_own(memory):
    life = Life(memory())
    assert states(life, rough(35, 7))[-1] == "alarm"
    assert life.monitor.memory.bands == memory().bands
    with pytest.raises(UserError, match="--force"):
        life.act(accept)
    assert "own velocity" in life.act(partial(accept, force=True))
    assert states(life, rough(33, 7))[-2:] == ["ok", "ok"]
    life.act(actions.rollback)
    assert states(life, rough(5, 7))[-1] == "alarm"


def test_force_ends_no_alarm_that_rests_on_a_bearing_too():
    life = Life()
    states(life, rough(5, 7))
    states(life, rough(5, 7, faults={"outer": 0}))
    with pytest.raises(UserError, match="does not clear alarms"):
        life.act(partial(accept, force=True))


def test_learn_refuses_zone_d_unless_the_machine_is_stored_as_worn():
    with pytest.raises(UserError, match="mm/s"):
        learn(rough(4, 22))
    assert set(states(Life(learn(rough(10, 22), worn=True)), rough(5, 22))) == {"ok"}


def test_zone_d_from_a_neighbours_unbalance_is_never_ok_but_stops_no_machine():
    samples = sound(13, sources={"imbalance": 0.05})
    samples += 0.15 * np.sin(2 * np.pi * 19.3 * np.arange(len(samples)) / FORMAT.rate_hz)[:, None]
    *records, summary = judge(samples)
    assert (set(column(records, "zone")), summary["state"]) == ({"D"}, "changed")
    assert "machine nearby" in summary["findings"][0]["evidence"]
