"""Lines that a healthy machine shows are no fault until they grow."""

from dataclasses import replace

import numpy as np
import pytest
from machines import FORMAT, RPM, Life, baseline, column, judge, learn, sound

from edge.detectors.finding import BEARING_KINDS
from edge.machine.components import Bearing, Machine
from edge.simulation.defects import add_defect
from edge.simulation.stream import SPALL


def marked(rpm, slip, strength_db, **condition):
    """With the lines of a neighbouring bearing."""
    samples = sound(13, rpm=rpm, **condition).T
    turns = np.arange(samples.shape[1]) * (rpm / 60 / FORMAT.rate_hz)
    mark = replace(SPALL, element="inner", strength_db=strength_db, slip=slip, wander=1e-4)
    return add_defect(samples, turns, Bearing(4.3, 5.7, 2.9, 0.43), mark).T


def test_faint_lines_are_learned_and_their_growth_alarms():
    life = Life(learn(sound(20, faults={"outer": -22})))
    assert set(column(life.run(12, faults={"outer": -22}), "label")) == {"normal"}
    assert column(life.run(5, faults={"outer": -10}), "state")[-1] == "alarm"


@pytest.mark.parametrize("vanes", [3, 4, 5, 6, 7, 11])
@pytest.mark.parametrize("sharpness", [0.3, 1.2])
def test_vanes_that_swell_the_whole_signal_are_not_taken_for_a_race(vanes, sharpness):
    samples = sound(33)[-78_000:]
    swell = np.exp(sharpness * np.sin(2 * np.pi * vanes * RPM / 60 * np.arange(78_000) / FORMAT.rate_hz))
    records = judge(samples * (swell / np.sqrt(np.mean(swell**2)))[:, None], memory=baseline())
    assert set(column(records, "label")) == {"normal"}


def test_a_sound_bearings_line_that_moves_with_the_speed_is_no_fault_until_it_grows():
    memory = learn(marked(1100, 0, -3), Machine(1100))
    assert set(column(judge(marked(RPM, 0.025, -3, gain=2), Machine(RPM), memory), "label")) == {"normal"}
    assert judge(marked(RPM, 0.025, 14), Machine(RPM), memory)[-1]["state"] == "alarm"


def test_a_gears_tones_do_not_bring_back_the_lines_that_were_learned():
    memory = learn(marked(RPM, 0, 0), Machine(RPM))
    samples = marked(RPM, 0, 0)
    mesh = np.sin(2 * np.pi * 41 * RPM / 60 * np.arange(len(samples))[:, None] / FORMAT.rate_hz * [1, 2, 3])
    assert set(column(judge(samples + 0.2 * mesh.sum(1, keepdims=True), Machine(RPM), memory), "label")) == {
        "normal"
    }


@pytest.mark.parametrize("source", ["looseness", "blade_pass"])
def test_new_lines_of_the_shaft_blame_no_bearing_beside_orders_that_are_almost_whole(source):
    small = Bearing.from_geometry(8, 6.75, 28.5)
    machine = Machine(RPM, bearings=(small,), zone_limits_mm_s=(100, 200, 300))
    for seed in range(16):
        memory = learn(sound(9, seed, bearing=small, sources={"rub": 1}), machine)
        samples = sound(15.5, seed, bearing=small, sources={"rub": 1, source: 1})[-78_000:]
        assert not [
            each for each in judge(samples, machine, memory)[-1]["findings"] if each["kind"] in BEARING_KINDS
        ]
