from dataclasses import replace

import numpy as np
import pytest
from machines import MACHINE, RPM, column, judge, sound
from scipy.signal import resample_poly

from edge.machine.components import Machine
from edge.simulation.stream import BEARING


def summary(samples, *arguments, **options):
    return judge(samples, *arguments, **options)[-1]


def warped(samples, speed):
    fine = resample_poly(samples[:, 0], 8, 1)
    return np.interp(8 * np.cumsum(speed), np.arange(len(fine)), fine)[:, None]


@pytest.mark.parametrize("stated", [1000, 1480, 1600, 2140, 2950])
def test_a_plain_fault_is_found_however_wrong_the_stated_speed(stated):
    records = judge(sound(faults={"outer": 0}), replace(MACHINE, rpm=stated))
    assert (records[-1]["label"], records[-1]["state"]) == ("outer", "alarm")
    assert any("mend --rpm" in record["reason"] for record in records if record["type"] == "event")


@pytest.mark.parametrize("fault", [None, "outer", "inner"])
@pytest.mark.parametrize("ends", [(0.8, 1.2), (1.2, 0.8)])
def test_a_ramp_is_followed(fault, ends):
    speed = np.linspace(*ends, 120_000)
    samples = warped(sound(10.1, faults={fault: 0} if fault else {}), speed)
    records = judge(samples, Machine(rpm_range=(1400, 2200), bearings=(BEARING,)))
    assert column(records, "label") == [fault or "normal"] * 5
    assert column(records, "rpm") == pytest.approx(RPM * speed[12_000::24_000], rel=0.01)


def test_a_speed_that_cannot_be_followed_gives_no_verdict_until_a_tachometer_tells_it():
    speed = 1 + 0.15 * np.sin(2 * np.pi * 0.6 * np.arange(78_000) / 12_000)
    samples = warped(sound(7, faults={"outer": 0}), speed)
    assert set(column(judge(samples), "state")) == {"speed_unstable"}
    pulses = (np.cumsum(speed) * RPM / 60 / 12_000 % 1 < 0.2).astype(np.float32)
    records = judge(samples, tacho=pulses)
    assert set(zip(column(records, "label"), column(records, "rpm_source"), strict=True)) == {
        ("outer", "tachometer")
    }


@pytest.mark.parametrize("stated", [186, 300, 445, 4500])
def test_a_speed_that_is_out_by_far_hides_no_plain_fault_and_makes_none(stated):
    machine = replace(MACHINE, rpm=stated)
    assert summary(sound(faults={"outer": 0}), machine)["state"] == "alarm"
    assert summary(sound(sources={"rub": 1}), machine)["label"] == "normal"
