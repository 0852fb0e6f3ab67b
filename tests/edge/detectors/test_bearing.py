import re
from dataclasses import replace

import numpy as np
import pytest
from machines import FORMAT, MACHINE, RPM, baseline, column, judge, sound

from edge.machine.components import Bearing, Machine
from edge.simulation.defects import add_defect
from edge.simulation.stream import BEARING, SPALL
from firmware_bridge.stream import Format

SMALL = Bearing.from_geometry(8, 6.75, 28.5, name="NDE")  # a 6203: BPFO is 3.05 and BPFI 4.95

AXES = Format(12_000.0, ("x", "y", "z"), "g")


def summary(samples, *arguments, **options):
    return judge(samples, *arguments, **options)[-1]


def struck(**changes):
    """A healthy machine with a plain outer race fault of a particular kind."""
    samples = sound().T
    turns = np.arange(samples.shape[1]) * (RPM / 60 / FORMAT.rate_hz)
    return add_defect(samples, turns, BEARING, replace(SPALL, strength_db=18, **changes)).T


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


def test_13_bits_at_3200_hz_are_enough():
    samples = np.rint((sound(rate_hz=3200, faults={"inner": 0}) + 1) / 0.0078) * 0.0078
    assert summary(samples, form=replace(FORMAT, rate_hz=3200))["label"] == "inner"


@pytest.mark.parametrize("fault", ["outer", "inner"])
def test_the_element_is_told_without_the_geometry(fault):
    verdict = summary(sound(faults={fault: 0}), Machine(RPM))
    assert verdict["label"] == fault
    assert "without the bearing's geometry" in verdict["evidence"][0]


@pytest.mark.parametrize("machine", [MACHINE, Machine(RPM)])
@pytest.mark.parametrize("changes", [{"load_zone": 1.5}, {"ball_spread": 0.9, "wander": 1e-4}])
def test_an_outer_race_with_shaft_or_cage_sidebands_is_still_the_outer_race(machine, changes):
    assert summary(struck(**changes), machine)["label"] == "outer"


def test_faint_lines_are_a_fault_against_a_baseline_and_only_a_remark_without_one():
    samples = sound(faults={"outer": -17})
    cold = summary(samples)
    assert (cold["label"], cold["state"]) == ("normal", "ok")
    assert re.match(r"BPFO .* sound bearings", cold["evidence"][0])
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


def test_impacts_that_match_no_given_bearing_are_unexplained_and_alarm_once_they_are_gross():
    other = Bearing.from_geometry(15, 1, 7)
    plain, gross = (summary(sound(bearing=other, faults={"outer": db})) for db in (-4, 16))
    assert (plain["state"], plain["findings"][0]["kind"]) == ("changed", "unexplained")
    assert (gross["label"], gross["state"]) == ("unlocated", "alarm")
    assert "6.4" in plain["evidence"][0] and "6.4" in gross["evidence"][0]


def test_a_fault_on_a_quiet_axis_is_not_drowned_by_loud_ones():
    samples = 30 * sound(axes=3)
    samples[:, 2] = sound(faults={"inner": 0})[:, 0]
    assert summary(samples, form=AXES)["label"] == "inner"


def test_impacts_near_a_whole_order_are_found_where_the_shaft_is_silent():
    bearing = Bearing(7.06, 8.94, 4.2, 0.44)
    quiet = np.random.default_rng(0).normal(0, 0.05, (1, 78_000)).astype(np.float32)
    turns = np.arange(78_000) * (RPM / 60 / FORMAT.rate_hz)
    samples = add_defect(quiet, turns, bearing, replace(SPALL, strength_db=12, wander=1e-4)).T
    assert summary(samples, Machine(RPM))["state"] == "alarm"
