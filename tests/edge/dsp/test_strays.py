import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from edge.dsp.strays import strays

RATE = 12_000

seeds = st.integers(0, 2**31)


def noise(seed=0, length=2 * RATE):
    return np.random.default_rng(seed).standard_normal((1, length), np.float32)


@given(seeds, st.floats(0.02, 1), st.floats(1, 3000))
def test_no_knock_that_rings_down_is_taken_for_stray_values(seed, decay, height):
    samples, since = noise(seed)[0], np.arange(4000)
    samples[1000:5000] += height * np.exp(-decay * since / 4) * np.sin(1.3 * since)
    assert len(strays(samples, samples.min(), samples.max())) == 0
