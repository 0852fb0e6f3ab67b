"""What is said of a finding's past and future."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge.baseline.condition import Condition
from edge.baseline.memory import Memory
from edge.monitor.outlook import Reading, extended, most_pressing, outlook

START = 1_772_000_000.0


def after(sizes_db, step_s=3600, severity="warning"):
    """A finding whose worst band has risen by these decibels. At 20 it is a danger."""
    history = ()
    for number, db in enumerate(sizes_db):
        history = extended(
            history, Reading(START + number * step_s, 1, float(db), None, 20 - float(db), None)
        )
    return Condition("outer", None, severity, "", 25.0, 0.0, START, recent=(2,), history=history)


@given(st.integers(0, 1000), st.integers(20, 300), st.sampled_from([10, 3600, 30 * 86_400]))
def test_the_range_holds_the_time_that_gathering_growth_takes(seed, count, step_s):
    sizes_db = np.geomspace(6, 16, count) + np.random.default_rng(seed).normal(0, 0.15, count)
    said = outlook(after(sizes_db, step_s))
    low, high = said["hours_to_danger"]
    assert low < np.log(20 / 16) / np.log(16 / 6) * (count - 1) * step_s / 3600 < high <= 11 * low
    assert (said["trend"], said["since"]) == ("rising", START)
    assert said["growth_db"] == pytest.approx(10, abs=2)


@given(st.integers(0, 1000))
def test_scatter_without_growth_gets_no_forecast_and_no_reassurance(seed):
    said = outlook(after(np.random.default_rng(seed).normal(10, 1, 100)))
    assert said["hours_to_danger"] is None
    assert "No forecast is possible" in said["reason"] and "without warning" in said["reason"]


def test_there_is_no_forecast_from_few_readings_for_a_fall_or_once_it_is_a_danger():
    assert "so few" in outlook(after([5, 10, 15]))["reason"]
    falling = outlook(after(np.linspace(15, 5, 30)))
    assert (falling["trend"], falling["hours_to_danger"]) == ("falling", None)
    reached = outlook(after(np.linspace(5, 19, 30), severity="danger"))
    assert reached["hours_to_danger"] is None
    assert most_pressing([reached, outlook(after(np.linspace(5, 19, 30)))]) is reached


def test_growth_that_levels_off_gets_no_forecast():
    said = outlook(after(15 - 12 * np.exp(-np.linspace(0, 2, 60))))
    assert (said["trend"], said["hours_to_danger"]) == ("rising", None)


def test_a_step_gets_no_forecast():
    assert outlook(after([*np.linspace(5, 7, 25), *[15] * 4]))["hours_to_danger"] is None


def test_a_finding_that_is_no_longer_heard_gets_no_forecast():
    assert outlook(replace(after(np.linspace(2, 12, 30)), recent=(0,) * 20))["hours_to_danger"] is None


def test_a_long_history_stays_small_and_outlasts_storage():
    condition = after(np.linspace(0, 12, 2000))
    assert len(condition.history) <= 32 and sum(each.windows for each in condition.history) == 2000
    (stored,) = Memory.from_parts(Memory(conditions=(condition,)).to_parts()).conditions
    assert outlook(stored) == outlook(condition)


def test_a_clock_that_is_set_back_starts_the_history_anew():
    early = Reading(START - 1, 1, 0.0, None, None, None)
    assert extended(after([1, 2, 3]).history, early) == (early,)
