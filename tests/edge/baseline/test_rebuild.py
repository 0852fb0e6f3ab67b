"""A baseline under another model, or other bearings."""

from dataclasses import replace

import numpy as np
import pytest
from machines import FORMAT, MACHINE, RPM, Life, baseline, column, event_names, judge, model, sound
from random_lives import models

from edge.baseline import actions
from edge.baseline.memory import Memory
from edge.baseline.rebuild import fitted
from edge.machine.components import Bearing, Machine
from edge.monitor.pipeline import Monitor
from firmware_bridge.stream import Block


def test_under_another_model_the_baseline_still_finds_a_faint_fault():
    monitor = Monitor(models()[1], baseline())
    healthy = judge(sound(33)[-78_000:], monitor=monitor)
    assert event_names(healthy)[:1] == ["baseline_rebuilt"]
    assert set(column(healthy, "state")) == {"ok"} and max(column(healthy, "score_ods")) < 1.7
    assert monitor.memory.setup.model == "reversed"
    assert judge(sound(faults={"outer": -12}), monitor=monitor)[-1]["label"] == "outer"


def test_adaptations_outlast_a_model_that_measures_drift_alike():
    life = Life()
    life.run(30, gain=1.4, noise_g=0.015)
    memory, _ = fitted(life.monitor.memory, models()[1])
    assert [step.kind for step in memory.bands[0].steps] == ["commissioned", "adapted"]


def test_a_second_bearing_keeps_the_baseline_and_the_alarm():
    life = Life()
    life.run(4, faults={"outer": -8})
    life.machine = replace(MACHINE, bearings=(*MACHINE.bearings, Bearing.from_geometry(8, 6.75, 28.5)))
    records = life.run(3, faults={"outer": -8})
    assert set(column(records, "state")) == {"alarm"} and None not in column(records, "score_ods")
    assert life.monitor.memory.setup.bearings == life.machine.bearings


def test_a_clip_keeps_the_speed_that_a_tachometer_gave():
    samples = sound(6, rpm=300)
    pulses = (np.arange(len(samples)) * 5 / FORMAT.rate_hz % 1 < 0.2).astype(np.float32)
    memory, _ = actions.learn(model(), Memory(), [("slow", Machine(), [FORMAT, Block(samples, pulses)])])
    reference = Memory.from_parts(memory.to_parts()).bands[0].reference
    assert 60 * reference.clips[0].analyse(reference.top_hz).shaft_hz == pytest.approx(300, rel=0.001)
    assert 60 * baseline().bands[0].reference.clips[0].analyse(5000).shaft_hz == pytest.approx(RPM, rel=0.01)


def test_an_unfinished_commissioning_goes_on_under_another_model():
    life = Life(Memory())
    life.run(20)
    life.monitor = Monitor(models()[1], life.monitor.memory)
    assert column(life.run(14), "state") == ["learning"] * 10 + ["ok"] * 4
