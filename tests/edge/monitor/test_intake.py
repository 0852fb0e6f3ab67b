"""Signal that allows no verdict, or only a part of one."""

from dataclasses import replace

import numpy as np
import pytest
from machines import FORMAT, MACHINE, RPM, baseline, column, event_names, judge, model, sound

from edge.machine.components import Machine
from edge.monitor.pipeline import Monitor
from edge.simulation.stream import BEARING
from firmware_bridge.errors import UserError
from firmware_bridge.stream import Block, Format, Gap, Speed

AXES = Format(12_000.0, ("x", "y", "z"), "g")


def summary(samples, *arguments, **options):
    return judge(samples, *arguments, **options)[-1]


def test_too_little_bandwidth_gives_no_verdict():
    verdict = summary(sound(rate_hz=1600), replace(MACHINE, rpm=9000), form=replace(FORMAT, rate_hz=1600))
    assert verdict["label"] is None
    assert "bandwidth is too low" in verdict["reason"]


@pytest.mark.parametrize("rate_hz", [100, 1e6])
def test_a_rate_beyond_the_limits_is_refused(rate_hz):
    with pytest.raises(UserError, match="sampled at"):
        judge(sound(1), form=replace(FORMAT, rate_hz=rate_hz))


def test_16_revolutions_get_a_verdict_and_fewer_are_told_so():
    samples = sound(16 * 60 / RPM, faults={"outer": 0})
    assert (summary(samples)["label"], summary(samples)["state"]) == ("outer", "alarm")
    short = summary(sound(0.25))
    assert (short["label"], short["windows"]) == (None, 1)
    assert "too short" in short["reason"]


def test_a_fault_on_one_axis_is_found_and_a_dead_axis_is_reported():
    samples = sound(axes=3)
    samples[:, 1] = sound(faults={"outer": 0})[:, 0]
    assert summary(samples, form=AXES)["label"] == "outer"
    samples[:, 0] = 1
    records = judge(samples, form=AXES)
    assert (records[-1]["label"], event_names(records).count("dead_axis")) == ("outer", 1)
    assert all("axis x is flat" in reason for reason in column(records, "reason"))


def test_a_machine_with_a_dead_axis_is_never_ok():
    samples = sound(axes=3)
    samples[:, 2] = 0
    assert set(column(judge(samples, form=AXES), "state")) == {"changed"}


@pytest.mark.parametrize(
    "spoil", [np.zeros_like, lambda x: x.clip(-0.1, 0.1), lambda x: np.where(x > 0.2, np.nan, x)]
)
def test_a_spoiled_signal_is_never_a_diagnosis(spoil):
    records = judge(spoil(sound(faults={"outer": 0})))
    assert set(zip(column(records, "label"), column(records, "state"), strict=True)) == {
        (None, "sensor_fault")
    }


def test_a_drive_can_tell_the_speed_and_a_standstill():
    monitor = Monitor(model())
    monitor.begin("port", Machine(bearings=(BEARING,)))
    items = [FORMAT, Speed(RPM), Block(sound(2.2, faults={"outer": 0})), Speed(0), Block(sound(2.2))]
    records = [record for item in items for record in monitor.feed(item)]
    assert (column(records, "label"), column(records, "state")[-1]) == (["outer", None], "stopped")


@pytest.mark.parametrize("fault", [None, "outer"])
def test_a_few_error_codes_are_left_out(fault):
    clean = sound(faults={fault: 0} if fault else {})
    samples = clean.copy()
    samples[5000::11_000], samples[9000] = -999, 120
    records = judge(samples)
    assert column(records, "label") == [fault or "normal"] * 3
    assert column(records, "peak") == pytest.approx(column(judge(clean), "peak"), rel=0.01)
    assert event_names(records).count("stray_values") == 1


@pytest.mark.parametrize(
    "spoil",
    [
        lambda x: np.rint(2048 * x) % 65_536,
        lambda x: np.where(np.arange(len(x))[:, None] % 1200, x, -9999),
        lambda x: x + 5 * (np.arange(len(x))[:, None] % 400 < 20),
    ],
)
def test_wrapped_numbers_many_error_codes_and_pulses_are_no_diagnosis(spoil):
    verdict = summary(spoil(sound()))
    assert (verdict["label"], verdict["state"]) == (None, "sensor_fault")


def test_bursts_that_are_each_too_short_are_told_so_by_their_own_length():
    monitor = Monitor(model())
    monitor.begin("port", MACHINE)
    for item in (FORMAT, Block(sound(0.3)), Gap(1, "lost"), Block(sound(0.2)), Gap(1, "lost")):
        monitor.feed(item)
    assert "0.3 s of signal without a gap" in monitor.end()[-1]["reason"]


@pytest.mark.parametrize("memory", [None, baseline])
def test_a_drive_that_reports_a_standstill_cannot_mute_a_machine_that_plainly_runs(memory):
    monitor = Monitor(model(), memory and memory())
    monitor.begin("port", MACHINE)
    items = [FORMAT, Speed(25), Block((1 if memory else 5) * sound(faults={"outer": 0}))]
    records = [record for item in items for record in monitor.feed(item)]
    assert column(records, "state")[-1] == "alarm"
    assert "speed topic" in records[0]["reason"]


@pytest.mark.parametrize("scale", [9.81, 2048])
def test_a_signal_that_cannot_be_in_g_gets_no_zone(scale):
    records = judge(scale * (1 + sound()))
    assert set(zip(column(records, "label"), column(records, "zone"), strict=True)) == {("normal", None)}
    assert "m/s2 or counts" in records[0]["reason"]
