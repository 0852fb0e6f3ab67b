"""The shipped model on real recordings. A figure may rise, but not fall below its floor."""

from functools import cache

import pytest
import rig_data
from machines import model
from support import shared

RIGS = rig_data.RIGS
RUNS = {
    "as stated": lambda take: take,
    "without a baseline": lambda take: take,
    "speed 4 % high": lambda take: take.told(1.04),
    "speed 4 % low": lambda take: take.told(0.96),
    "speed 1.5 times too high": lambda take: take.told(1.5),
    "no geometry": lambda take: take.told(bearing=False),
    "3200 Hz": lambda take: take.at_rate(3200),
}
LOCATE = {  # None: not pinned
    "as stated": (95, 90, 100, 100, 95, 65),
    "without a baseline": (95, 85, 100, 100, 94, 55),
    "speed 4 % high": (95, 88, 100, 100, 95, None),
    "speed 4 % low": (95, 88, 100, 100, 95, None),
    "speed 1.5 times too high": (91, 74, 91, 80, 90, None),
    "no geometry": (94, 85, 100, 98, 95, None),
    "3200 Hz": (89, 84, 98, 96, 94, 70),
}
CASES = [
    (rig, run, floor)
    for run, floors in LOCATE.items()
    for rig, floor in zip(RIGS, floors, strict=True)
    if floor
]


@cache
def takes(rig):
    return rig_data.load(shared(f"data/{rig}"))


@cache
def score(rig, run):
    return rig_data.score(model(), list(map(RUNS[run], takes(rig))), cold=run == "without a baseline")


@pytest.mark.parametrize(("rig", "run", "floor"), CASES)
def test_real_faults_are_located_and_healthy_recordings_are_not_flagged(rig, run, floor):
    assert score(rig, run).locate >= floor - 1e-6
    assert score(rig, run).flagged == 0


def test_the_plain_faults_are_named():
    assert score("cwru", "as stated").graded >= 38
    assert score("paderborn", "as stated").graded == score("paderborn", "without a baseline").graded == 8
