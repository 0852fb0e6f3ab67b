"""From items to records."""

from dataclasses import replace

import numpy as np
import pytest
from machines import FORMAT, MACHINE, RPM, baseline, column, event_names, judge, learn, model, sound
from scipy.signal import resample_poly

from edge.machine.components import Bearing, Machine
from edge.monitor.pipeline import Monitor
from firmware_bridge.errors import UserError
from firmware_bridge.stream import Block, Gap, Silence

SMALL = Bearing.from_geometry(8, 6.75, 28.5, name="NDE")  # a 6203: BPFO is 3.05 and BPFI 4.95


def test_settings_that_are_left_out_or_added_keep_the_baseline():
    faint = sound(faults={"outer": -14})
    left_out = judge(faint, Machine(RPM), baseline(), replace(FORMAT, unit=None))
    added = judge(faint, memory=learn(sound(26), Machine(RPM), form=replace(FORMAT, unit=None)))
    for records in (left_out, added):
        assert "baseline_unused" not in event_names(records)
        assert records[-1]["evidence"][0].startswith("BPFO")


def test_no_window_spans_a_gap():
    monitor, samples = Monitor(model()), sound(8)
    monitor.begin("port", MACHINE)
    items = [FORMAT, Block(samples[:36_000]), Gap(0.5, "lost"), Block(samples[36_000:])]
    records = [record for item in items for record in monitor.feed(item)]
    assert column(records, "t") == [0, 3.5, 5.633]
    assert [(r["t"], r["reason"]) for r in records if r["type"] == "event"] == [(3, "lost")]


def test_silence_becomes_a_sensor_fault():
    monitor = Monitor(model())
    records = [record for second in range(1, 12) for record in monitor.feed(Silence(second, "no data"))]
    assert column(records, "state") == ["sensor_fault"] * 2


def test_a_baseline_applies_over_the_bandwidth_that_both_rates_share():
    fast, slow = replace(FORMAT, rate_hz=24_000), replace(FORMAT, rate_hz=6000)
    signal = sound(20, rate_hz=24_000)
    halved = resample_poly(signal, 1, 4, window=("kaiser", 5.0)).astype(np.float32)
    for learned, heard in (((signal, fast), (halved, slow)), ((halved, slow), (signal, fast))):
        memory = learn(learned[0][: len(learned[0]) // 2], form=learned[1])
        records = judge(heard[0][len(heard[0]) // 2 :], memory=memory, form=heard[1])
        assert "baseline_bandwidth" in event_names(records)
        assert set(column(records, "label")) == {"normal"}
        assert max(column(records, "score_ods")) < 2.5


def test_a_baseline_that_cannot_apply_is_kept_and_the_state_is_not_ok():
    monitor, form = Monitor(model(), baseline()), replace(FORMAT, unit="m/s2")
    records = judge(sound(), form=form, monitor=monitor)
    assert event_names(records) == ["baseline_unused"]
    assert (column(records, "state"), column(records, "score_ods")) == (["changed"] * 3, [None] * 3)
    assert "out of use" in records[-1]["reason"] and monitor.memory is baseline()
    with pytest.raises(UserError, match="--reset"):
        learn(sound(), memory=baseline(), form=form)


def test_gaps_that_leave_no_stretch_to_judge_become_a_sensor_fault():
    monitor = Monitor(model())
    monitor.begin("port", MACHINE)
    pieces = [Block(sound(0.2)), Gap(0.004, "lost"), Block(sound(0.3)), Gap(0.004, "lost")]
    items = [FORMAT, Block(sound(2.2)), *pieces * 22]
    records = [record for item in items for record in monitor.feed(item)]
    assert column(records, "state") == ["ok", "sensor_fault", "sensor_fault"]
    assert "gaps so often" in monitor.end()[-1]["reason"]


def test_a_plain_fault_is_a_fault_even_where_the_baseline_holds_its_lines():
    faulty = sound(20, faults={"outer": 0})
    memory = learn(faulty, worn=True)
    (band,) = memory.bands
    doubtful = replace(band.steps[0], reference=replace(band.reference, worn=False, doubt="BPFO"))
    records = judge(faulty, memory=memory.with_band(replace(band, steps=(doubtful,))))
    assert set(column(records, "state")[2:]) == {"alarm"} and records[-1]["label"] == "outer"
