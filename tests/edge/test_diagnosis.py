"""What single windows show, on simulated machines that the model was not trained on."""

import re
from dataclasses import replace

import numpy as np
import pytest
from machines import FORMAT, MACHINE, RPM, baseline, column, judge, sound
from scipy.signal import resample_poly

from edge.dsp.analysis import analyse
from edge.indicators.series import series_db
from edge.machine.components import Bearing, Machine
from edge.simulation.defects import add_defect
from edge.simulation.stream import BEARING, SPALL
from firmware_bridge.stream import Format

SMALL = Bearing.from_geometry(8, 6.75, 28.5, name="NDE")  # a 6203: BPFO is 3.05 and BPFI 4.95
AXES = Format(12_000.0, ("x", "y", "z"), "g")


def summary(samples, *arguments, **options):
    return judge(samples, *arguments, **options)[-1]


@pytest.mark.parametrize("seed", [0, 1])
@pytest.mark.parametrize("fault", [None, "outer", "inner", "ball", "cage"])
def test_each_fault_is_named_without_a_baseline(fault, seed):
    records = judge(sound(seed=seed, faults={fault: 0} if fault else {}))
    assert column(records, "label") == [fault or "normal"] * 3
    assert records[-1]["state"] == ("alarm" if fault else "ok")
    assert column(records, "score_ods") == [None] * 3
    assert [sum(odds.values()) for odds in column(records, "probabilities")] == pytest.approx(
        [1] * 3, abs=1e-3
    )


def test_the_evidence_gives_the_frequency_harmonics_and_height():
    (evidence,) = summary(sound(faults={"outer": 0}))["evidence"]
    hz = re.fullmatch(r"BPFO ([\d.]+) Hz and 3 harmonics, \d\d dB above the floor", evidence)[1]
    assert float(hz) == pytest.approx(BEARING.bpfo * RPM / 60, rel=0.005)


@pytest.mark.parametrize(
    ("rate_hz", "rpm"),
    [
        (1600, 1780),
        (1600, 30),
        (3200, 120),
        (26_667, 2950),
        (200_000, 3000),
        (200_000, 30_000),
        (48_000, 12_000),
    ],
)
@pytest.mark.parametrize("fault", [None, "outer", "inner"])
def test_any_rate_and_speed_within_the_limits_is_diagnosed(rate_hz, rpm, fault):
    samples = sound(max(2, 64 * 60 / rpm), rate_hz=rate_hz, rpm=rpm, faults={fault: 0} if fault else {})
    verdict = summary(samples, replace(MACHINE, rpm=1.02 * rpm), form=replace(FORMAT, rate_hz=rate_hz))
    assert verdict["label"] == (fault or "normal")


@pytest.mark.parametrize("stated", [1000, 1480, 1600, 2140, 2950])
def test_a_plain_fault_is_found_however_wrong_the_stated_speed(stated):
    records = judge(sound(faults={"outer": 0}), replace(MACHINE, rpm=stated))
    assert (records[-1]["label"], records[-1]["state"]) == ("outer", "alarm")
    assert any("mend --rpm" in record["reason"] for record in records if record["type"] == "event")


def test_13_bits_at_3200_hz_are_enough():
    samples = np.rint((sound(rate_hz=3200, faults={"inner": 0}) + 1) / 0.0078) * 0.0078
    assert summary(samples, form=replace(FORMAT, rate_hz=3200))["label"] == "inner"


@pytest.mark.parametrize("fault", ["outer", "inner"])
def test_the_element_is_told_without_the_geometry(fault):
    verdict = summary(sound(faults={fault: 0}), Machine(RPM))
    assert verdict["label"] == fault
    assert "without the bearing's geometry" in verdict["evidence"][0]


def struck(**changes):
    """A healthy machine with a plain outer race fault of a particular kind."""
    samples = sound().T
    turns = np.arange(samples.shape[1]) * (RPM / 60 / FORMAT.rate_hz)
    return add_defect(samples, turns, BEARING, replace(SPALL, strength_db=18, **changes)).T


@pytest.mark.parametrize("machine", [MACHINE, Machine(RPM)])
@pytest.mark.parametrize("changes", [{"load_zone": 1.5}, {"ball_spread": 0.9, "wander": 1e-4}])
def test_an_outer_race_with_shaft_or_cage_sidebands_is_still_the_outer_race(machine, changes):
    assert summary(struck(**changes), machine)["label"] == "outer"


def test_a_series_of_tones_is_measured_at_its_own_race():
    seconds = np.arange(25_600) / FORMAT.rate_hz
    phases = np.random.default_rng(0).uniform(0, 2 * np.pi, (32, 1))
    tones = np.sin(2 * np.pi * np.arange(1, 33)[:, None] * BEARING.bpfo * RPM / 60 * seconds + phases).sum(0)
    found = analyse((sound()[:25_600].T + 0.004 * tones).astype(np.float32), FORMAT.rate_hz, MACHINE)
    outer_db, inner_db = series_db(found, (BEARING.bpfo, BEARING.bpfi))
    assert outer_db > inner_db + 5


def test_faint_lines_are_a_fault_against_a_baseline_and_only_a_remark_without_one():
    samples = sound(faults={"outer": -14})
    cold = summary(samples)
    assert (cold["label"], cold["state"]) == ("normal", "ok")
    assert re.match(r"BPFO .* faint", cold["evidence"][0])
    assert summary(samples, memory=baseline())["label"] == "outer"


def test_with_nothing_given_a_fault_is_unlocated_and_the_user_hears_what_would_help():
    records = judge(sound(faults={"outer": 0}), Machine(), form=Format(12_000, ("x",)))
    assert (records[-1]["label"], records[-1]["state"]) == ("unlocated", "alarm")
    assert all(option in records[0]["reason"] for option in ("--rpm", "--bearing", "--unit"))
    assert column(records, "zone") == [None] * 3
    assert summary(sound(), Machine())["label"] == "normal"


@pytest.mark.parametrize("fault", [None, "outer", "inner"])
def test_orders_close_to_shaft_harmonics_are_told_from_knocks(fault):
    samples = sound(bearing=SMALL, faults={fault: 0} if fault else {}, sources={"looseness": 1, "rub": 1})
    assert summary(samples, Machine(1.03 * RPM, bearings=(SMALL,)))["label"] == (fault or "normal")


@pytest.mark.parametrize("fault", [None, "outer"])
def test_an_order_close_to_twice_the_mains_is_told_from_hum(fault):
    rpm = 60 * 100.9 / BEARING.bpfo
    samples = sound(rpm=rpm, faults={fault: 0} if fault else {}, sources={"mains": 1.5})
    assert summary(samples, replace(MACHINE, rpm=rpm))["label"] == (fault or "normal")


def test_two_faults_at_once_are_both_in_the_evidence():
    verdict = summary(sound(faults={"outer": 0, "inner": 0}))
    assert verdict["label"] in ("outer", "inner")
    assert sorted(sentence[:4] for sentence in verdict["evidence"]) == ["BPFI", "BPFO"]


@pytest.mark.parametrize("faulty", [replace(BEARING, name="DE"), SMALL])
def test_of_two_bearings_the_faulty_one_is_named(faulty):
    verdict = summary(
        sound(bearing=faulty, faults={"outer": 0}),
        Machine(RPM, bearings=(replace(BEARING, name="DE"), SMALL)),
    )
    assert verdict["label"] == "outer"
    assert verdict["evidence"][0].endswith(f": bearing {faulty.name}")


def test_two_equal_bearings_cannot_be_told_apart():
    twins = Machine(RPM, bearings=(replace(BEARING, name="DE"), replace(BEARING, name="NDE")))
    (evidence,) = summary(sound(faults={"outer": 0}), twins)["evidence"]
    assert "DE or NDE, which cannot be told apart" in evidence


def test_impacts_that_match_no_given_bearing_raise_an_alarm():
    verdict = summary(sound(bearing=Bearing.from_geometry(15, 1, 7), faults={"outer": 0}))
    assert (verdict["label"], verdict["state"]) == ("unlocated", "alarm")
    assert "6.4" in verdict["evidence"][0]


def test_a_rise_without_any_line_is_unlocated_never_normal():
    rumble = np.convolve(
        np.random.default_rng(0).normal(size=78_000), np.hanning(24) * np.cos(1.6 * np.arange(24)), "same"
    )
    records = judge(sound() + 0.04 * rumble[:, None], memory=baseline())
    assert set(column(records, "label")) == {"unlocated"}
    assert "dB above the baseline" in records[-1]["evidence"][0]
    assert records[-1]["state"] == "changed"


def warped(samples, speed):
    fine = resample_poly(samples[:, 0], 8, 1)
    return np.interp(8 * np.cumsum(speed), np.arange(len(fine)), fine)[:, None]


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


def test_a_fault_on_a_quiet_axis_is_not_drowned_by_loud_ones():
    samples = 30 * sound(axes=3)
    samples[:, 2] = sound(faults={"inner": -4})[:, 0]
    assert summary(samples, form=AXES)["label"] == "inner"


def test_impacts_near_a_whole_order_are_found_where_the_shaft_is_silent():
    bearing = Bearing(7.06, 8.94, 4.2, 0.44)
    quiet = np.random.default_rng(0).normal(0, 0.05, (1, 78_000)).astype(np.float32)
    turns = np.arange(78_000) * (RPM / 60 / FORMAT.rate_hz)
    samples = add_defect(quiet, turns, bearing, replace(SPALL, strength_db=12, wander=1e-4)).T
    assert summary(samples, Machine(RPM))["state"] == "alarm"
