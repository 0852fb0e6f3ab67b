from dataclasses import replace

import pytest
from machines import MACHINE, sound

from edge.baseline.healthy import Healthy
from edge.dsp.analysis import analyse
from edge.dsp.envelope import WHITE


def heard(seconds=2, gain=1, **faults):
    return analyse(gain * sound(seconds, faults=faults).T.copy(), 12_000, MACHINE)


def test_a_line_that_the_baseline_knows_reads_as_noise_until_it_grows():
    healthy = Healthy.of(heard(outer=-8))
    assert healthy.discount(heard(outer=-8))[WHITE].max() < 12
    assert healthy.discount(heard(outer=6))[WHITE].max() > 100


def test_a_line_is_expected_higher_in_a_longer_window():
    healthy, longer = Healthy.of(heard(1, outer=-6)), heard(4, outer=-6)
    assert (
        healthy.discount(longer)[WHITE].max()
        < replace(healthy, revolutions=1e3).discount(longer)[WHITE].max() / 1.5
    )


def test_a_higher_speed_excuses_a_rise_and_a_lower_one_adds_none():
    healthy, louder = Healthy.of(heard()), heard(gain=2)
    rises = [replace(healthy, shaft_hz=louder.shaft_hz * q).rises_db(louder).mean() for q in (1, 0.5, 2)]
    assert rises == pytest.approx([6, -6, 6], abs=0.1)
