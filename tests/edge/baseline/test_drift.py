"""ScoreODS."""

import numpy as np
import pytest
from machines import column, judge, learn, sound

from edge.baseline.drift import Prototype


def test_score_ods_is_the_ratio_of_mean_distances():
    rows = np.random.default_rng(0).normal(size=(2000, 8)).astype(np.float32)
    prototype = Prototype.of(rows)
    assert [prototype.score(rows), prototype.score(3 * rows)] == pytest.approx([1, 3], rel=0.01)


@pytest.mark.parametrize("windows", [1, 2, 10])
def test_score_ods_reads_near_1_on_fresh_signal_after_any_commissioning(windows):
    medians = []
    for seed in range(4):
        signal = sound(2.14 * (windows + 6), seed)
        cut = 25_600 * windows
        medians.append(np.median(column(judge(signal[cut:], memory=learn(signal[:cut])), "score_ods")))
    assert np.mean(medians) == pytest.approx(1, abs=0.3)
