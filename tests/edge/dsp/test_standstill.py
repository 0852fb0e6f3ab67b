"""A machine that stands still, and one that only runs quietly."""

from dataclasses import replace

import numpy as np
import pytest
from machines import FORMAT, MACHINE, baseline, column, judge, sound

from edge.machine.components import Machine


def summary(samples, *arguments, **options):
    return judge(samples, *arguments, **options)[-1]


@pytest.mark.parametrize("seed", [2, 3, 8])
def test_a_quiet_machine_with_a_faint_shaft_is_not_taken_for_stopped(seed):
    assert set(column(judge(sound(20, seed)), "state")) == {"ok"}


@pytest.mark.parametrize("unit", ["g", None])
@pytest.mark.parametrize("machine", [MACHINE, Machine()])
@pytest.mark.parametrize("mains_hz", [50, 60])
def test_a_machine_that_stands_still_is_stopped_even_with_hum(unit, machine, mains_hz):
    hum = 0.002 * np.sin(2 * np.pi * mains_hz * np.arange(78_000)[:, None] / 12_000 * [1, 2]).sum(1)[:, None]
    assert set(column(judge(sound(rpm=0) + hum + 1, machine, form=replace(FORMAT, unit=unit)), "state")) == {
        "stopped"
    }


@pytest.mark.parametrize("gain", [9.81, 1 / 16])
def test_another_scale_than_the_baselines_is_named_as_a_likely_cause(gain):
    verdict = summary(gain * sound(), memory=baseline())
    assert "another gain or unit" in (verdict["reason"] or verdict["evidence"][0])
