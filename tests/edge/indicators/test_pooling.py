import numpy as np
import pytest

from edge.indicators.pooling import MOST_TURNS, PeakPool


@pytest.mark.parametrize("seed", range(4))
def test_impacts_keep_their_order_through_windows_of_any_speed_in_bounded_memory(seed):
    rng, pool, angle = np.random.default_rng(seed), PeakPool(), 0.0
    order = rng.uniform(3, 12)
    while pool.turns < 2 * MOST_TURNS:
        turns = rng.uniform(0.3, 0.9)
        sizes = np.abs(rng.normal(size=4000)).astype(np.float32)
        sizes[1:][np.diff(np.floor(order * (angle + np.arange(4000) * turns / 4000))) > 0] = 12
        pool.add(sizes, turns)
        angle += turns
    (signal,) = pool.signal()
    assert len(signal) <= MOST_TURNS * pool.steps_per_turn <= 25_000
    orders = np.fft.rfftfreq(len(signal), 1 / pool.steps_per_turn)
    spectrum = np.abs(np.fft.rfft(np.abs(signal))) * ((orders > 1) & (orders < 1.5 * order))
    assert orders[spectrum.argmax()] == pytest.approx(order, abs=0.02)
