"""Short snapshots through the whole monitor."""

import numpy as np
import pytest
from machines import FORMAT, MACHINE, RPM, column, event_names, in_sequence, judge, model, snapshots

from edge.baseline import actions
from edge.baseline.memory import Memory
from edge.machine.components import Machine
from edge.monitor.pipeline import Monitor
from firmware_bridge.errors import UserError
from firmware_bridge.pauses import BLOCK_END
from firmware_bridge.stream import Block, Gap


def as_blocks(blocks, reason=BLOCK_END):
    monitor = Monitor(model(), Memory())
    monitor.begin("port", MACHINE)
    items = [FORMAT, *(item for each in blocks for item in (Block(each), Gap(0.12, reason)))]
    return [record for item in items for record in monitor.feed(item)] + monitor.end(), monitor.memory


@pytest.mark.parametrize("turns", [2.1, 10])
def test_one_snapshot_gets_levels_and_a_state_but_is_not_called_normal(turns):
    *_, window, summary = judge(snapshots(1, turns)[0])
    assert window["rms"] > 0 and window["velocity_mm_s"] > 0 and window["state"] == "learning"
    assert summary["label"] is None and "too short for a verdict" in summary["reason"]


def test_under_two_revolutions_there_is_no_window_and_a_sketch_is_told_so():
    assert "(2 revolutions)" in judge(snapshots(1, 1.5)[0])[-1]["reason"]
    records, _ = as_blocks(snapshots(40, 1.5))
    assert records[-1]["state"] == "sensor_fault" and "make them longer" in records[-1]["reason"]


@pytest.mark.parametrize("turns", [2.6, 10])
@pytest.mark.parametrize("reason", [BLOCK_END, "the time column jumps"])
def test_a_sketchs_blocks_name_a_fault_and_never_become_its_baseline(turns, reason):
    records, memory = as_blocks(snapshots(36, turns, faults={"outer": 10}), reason)
    assert (records[-1]["label"], records[-1]["state"], memory.bands) == ("outer", "alarm", ())
    assert event_names(records).count("gap") == (reason != BLOCK_END)


@pytest.mark.parametrize("turns", [2.6, 10])
def test_healthy_blocks_become_a_baseline_and_then_have_a_drift(turns):
    records, _ = as_blocks(snapshots(36, turns))
    assert column(records, "state")[-5:] == ["ok"] * 5 and max(column(records, "score_ods")[-5:]) < 3


def test_a_sensors_own_noise_is_a_standstill_and_is_not_learned():
    records, memory = as_blocks(np.random.default_rng(0).normal(0, 0.01, (60, 1024, 1)).astype(np.float32))
    assert set(column(records, "state")) == {"stopped"} and not memory.drafts


def test_the_pool_outlasts_a_restart():
    memory, labels = Memory(), []
    for block in snapshots(10, faults={"inner": 10}):
        monitor = Monitor(model(), Memory.from_parts(memory.to_parts()))
        labels += column(in_sequence(monitor, [block]), "label")
        memory = monitor.memory
    assert labels == [None] * 6 + ["inner"] * 4 and memory.alarm.kind == "inner"


def learned(blocks):
    return actions.learn(model(), Memory(), [("test", MACHINE, [FORMAT, Block(each)]) for each in blocks])[0]


@pytest.mark.parametrize("count", [7, 12])
def test_snapshots_are_learned_once_enough_are_pooled_to_show_a_fault(count):
    assert judge(snapshots(13)[-1], memory=learned(snapshots(count)))[-1]["state"] == "ok"
    for blocks, why in (
        (snapshots(count, faults={"outer": 10}), "shows a fault"),
        (snapshots(3), "too short"),
    ):
        with pytest.raises(UserError, match=why):
            learned(blocks)


def test_a_speed_that_may_vary_and_cannot_be_measured_allows_no_verdict():
    summary = judge(snapshots(1)[0], Machine(rpm_range=(RPM / 1.4, RPM * 1.2)))[-1]
    assert (summary["state"], summary["label"]) == ("speed_unstable", None)
