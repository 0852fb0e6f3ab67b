"""Drift and new speeds while monitoring."""

import numpy as np
from machines import MACHINE, Life, baseline, column, event_names

from edge.machine.components import Machine

DRIFT = {"gain": 1.4, "noise_g": 0.015}
DRIVE = Machine(rpm_range=(1000, 1800), bearings=MACHINE.bearings)


def test_harmless_drift_is_learned_and_the_commissioning_baseline_stays():
    life = Life()
    records = life.run(30, **DRIFT)
    assert event_names(records) == ["drift", "adapted"]
    assert set(column(records, "state")) == {"ok"}
    scores = column(records, "score_ods")
    assert scores[0] > 3 > 1.5 > scores[-1]
    first, second = life.monitor.memory.bands[0].steps
    assert first is baseline().bands[0].steps[0]
    assert second.reference is first.reference
    assert not np.array_equal(second.head.weights, first.head.weights)
    assert max(column(life.run(3), "score_ods")) < 1.5
    assert column(life.run(4, faults={"outer": -12}, **DRIFT), "state")[-1] == "alarm"


def test_many_small_steps_cannot_hide_a_rise():
    life = Life()
    records = [r for db in np.linspace(0, 16, 160) for r in life.run(1, gain=10 ** (db / 20))]
    assert event_names(records).count("adapted") >= 2
    assert set(column(records, "state")[-20:]) == {"alarm"}


def test_a_new_speed_is_commissioned_unless_it_shows_a_fault():
    life = Life(machine=DRIVE)
    assert column(life.run(31, rpm=1200, gain=0.5), "state")[-2:] == ["learning", "ok"]
    life.run(35, rpm=1500, faults={"outer": -10})
    assert [round(band["rpm"]) for band in life.monitor.memory.overview()["bands"]] == [1200, 1780]


def test_nothing_is_learned_while_learning_is_suspended():
    life = Life()
    life.monitor.frozen = "another sensor is attached"
    records = life.run(30, **DRIFT)
    assert event_names(records) == ["drift", "adaptation_refused"]
    assert life.monitor.memory is baseline()


def test_a_rise_that_comes_a_little_with_each_new_speed_is_not_learned():
    life = Life(machine=DRIVE)
    for step, rpm in enumerate((1620, 1470, 1330, 1200), 1):
        records = life.run(33, rpm=rpm, gain=2**step)
    assert column(records, "state")[-1] in ("changed", "alarm")
    assert life.monitor.memory.band_at(20) is None
