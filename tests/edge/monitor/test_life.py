"""The invariants of a point's life."""

import pytest
from random_lives import Life

from edge.baseline.condition import rank
from edge.monitor.life import TRANSITIONS

ALARMS = ("warning", "danger")


def test_an_alarm_ends_only_by_a_person_the_baseline_or_a_better_name_and_never_becomes_milder():
    for (stage, trigger), (following, _) in TRANSITIONS.items():
        if stage in ALARMS and following == "ended":
            assert trigger in ("accept the velocity", "confirm normal", "like the baseline", "named better")
        elif stage in ALARMS:
            assert rank(following) > rank(stage)


@pytest.mark.parametrize("seed", range(6))
def test_a_random_life_keeps_the_invariants(seed):
    Life(seed).live(episodes=8)
