"""The shipped model on real recordings. A figure may rise, but not fall below its floor."""

from functools import cache

import pytest
import rig_data
from machines import model
from support import shared

RIGS = ("cwru", "cwru-fan", "mfpt", "hit", "uestc")
RUNS = {
    "as stated": lambda take: take,
    "without a baseline": lambda take: take,
    "speed 4 % high": lambda take: take.told(1.04),
    "speed 4 % low": lambda take: take.told(0.96),
    "speed 1.5 times too high": lambda take: take.told(1.5),
    "no geometry": lambda take: take.told(bearing=False),
    "3200 Hz": lambda take: take.at_rate(3200),
}
LOCATE = {
    "as stated": (98, 91.5, 100, 100, 97),
    "without a baseline": (95, 83, 100, 100, 97),
    "speed 4 % high": (97.5, 90, 100, 100, 100),
    "speed 4 % low": (97.5, 92, 100, 100, 100),
    "speed 1.5 times too high": (91.5, 74, 91, 86.5, 100),
    "no geometry": (94, 77, 100, 100, 85.5),
    "3200 Hz": (93.5, 86, 100, 100, 96.5),
}


@cache
def takes(rig):
    return rig_data.load(shared(f"data/{rig}"))


@cache
def score(rig, run):
    return rig_data.score(model(), list(map(RUNS[run], takes(rig))), cold=run == "without a baseline")


@pytest.mark.parametrize("run", RUNS)
@pytest.mark.parametrize("rig", RIGS)
def test_real_faults_are_located_and_healthy_recordings_are_not_flagged(rig, run):
    assert score(rig, run).locate >= LOCATE[run][RIGS.index(rig)] - 1e-6
    assert score(rig, run).flagged == 0


def test_the_plain_cwru_faults_are_named():
    assert score("cwru", "as stated").graded >= 39
