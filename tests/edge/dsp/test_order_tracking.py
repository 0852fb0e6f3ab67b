import numpy as np
import pytest

from edge.dsp.order_tracking import read_tachometer

RATE = 12_000

SECONDS = np.arange(2 * RATE) / RATE


def noise(seed=0, length=2 * RATE):
    return np.random.default_rng(seed).standard_normal((1, length), np.float32)


@pytest.mark.parametrize("per_turn", [1, 4])
def test_a_tachometer_gives_the_mean_speed_and_the_ramp(per_turn):
    turns = 20 * SECONDS + 1.0 * SECONDS**2
    pulses = ((turns * per_turn % 1 < 0.3) * 5 + 0.2 * noise()[0]).astype(np.float32)
    shaft_hz, profile = read_tachometer(pulses, per_turn, RATE)
    assert (shaft_hz, profile[-1] - profile[0]) == pytest.approx((22, np.log(24 / 20)), rel=0.01)


def test_a_tachometer_without_pulses_is_not_believed():
    assert read_tachometer(noise()[0], 1, RATE) is None
    assert read_tachometer(np.zeros(RATE, np.float32), 1, RATE) is None
