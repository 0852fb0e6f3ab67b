import numpy as np
import pytest
from machines import RPM, baseline, column, judge, sound

from edge.simulation.disturbances import HELD_OUT, TRAINED, Disturbance, disturbance_of

SOUND = sound().T
TURNS = np.arange(SOUND.shape[1]) * (RPM / 60 / 12_000)


def added(kind, seed, level_db=-6):
    return disturbance_of(SOUND, TURNS, 12_000, Disturbance(kind, level_db, seed), 50)


@pytest.mark.parametrize("kind", [*TRAINED, *HELD_OUT])
def test_a_disturbance_is_as_loud_as_stated_and_the_same_for_its_seed(kind):
    assert np.sqrt(np.mean(added(kind, 1) ** 2)) == pytest.approx(SOUND.std() / 2, rel=0.02)
    assert np.array_equal(added(kind, 1), added(kind, 1))


@pytest.mark.parametrize("kinds", [TRAINED, HELD_OUT], ids=["trained", "held out"])
def test_few_disturbances_that_arrive_after_the_baseline_pass_for_a_damaged_element(kinds):
    signals = (SOUND + added(kind, seed) for kind in kinds for seed in range(8))
    labels = [label for each in signals for label in column(judge(each.T, memory=baseline()), "label")]
    assert np.mean(np.isin(labels, ["normal", "unlocated"])) >= 0.95
