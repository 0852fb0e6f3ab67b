import re

import numpy as np
import pytest
from findings import SHAFT_HZ, found, healthy, named, shaking


@pytest.mark.parametrize(("mm_s", "severity"), [(1.8, "watch"), (3.2, "warning"), (6, "danger")])
def test_with_a_baseline_the_zone_grades_what_has_grown(mm_s, severity):
    assert named(shaking((1, mm_s)), healthy()) == [("unbalance", severity)]


@pytest.mark.parametrize(("mm_s", "severities"), [(1.8, []), (3.2, ["watch"]), (6, ["warning"])])
def test_without_a_baseline_it_takes_zone_c_to_be_watched_and_zone_d_to_alarm(mm_s, severities):
    assert named(shaking((1, mm_s))) == [("unbalance", each) for each in severities]


@pytest.mark.parametrize(("mm_s", "severity"), [(1.1, "watch"), (2.5, "warning"), (8, "danger")])
def test_without_a_unit_the_rise_grades(mm_s, severity):
    assert named(shaking((1, mm_s)), healthy(), unit=None) == [("unbalance", severity)]


def test_without_a_unit_or_a_baseline_nothing_can_be_said():
    assert named(shaking((1, 8)), unit=None) == []


def test_another_gain_is_no_unbalance():
    assert named(4 * shaking(), healthy(), unit=None) == []


@pytest.mark.parametrize("seed", range(8))
def test_lines_that_vary_with_load_and_speed_are_no_finding(seed):
    rng = np.random.default_rng(seed)
    more = [(1, rng.uniform(0, 0.35)), (2, rng.uniform(0, 0.15)), (7, rng.uniform(0, 0.15)), (23, 0.15)]
    samples = shaking(*more, seed=seed, shaft_hz=SHAFT_HZ * rng.uniform(0.95, 1.05))
    assert named(samples, healthy()) == []


def test_several_faults_at_once_are_each_a_finding():
    assert named(shaking((1, 5), (7, 3.4)), healthy()) == [("unbalance", "danger"), ("vanes", "warning")]


def test_a_family_that_starts_below_the_velocitys_band_is_counted_once():
    (finding,) = found(shaking((0.28, 1), (0.56, 6), (1.12, 2)), healthy())
    assert finding["kind"] == "belt"
    assert re.search(r" (9\d|100)% of the velocity", finding["evidence"])
