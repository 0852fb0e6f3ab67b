import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from edge.dsp import fft

seeds = st.integers(0, 2**31)


@given(seeds, st.integers(1, 4), st.integers(1990, 2010))
def test_the_transform_is_the_same_however_it_is_split(seed, axes, quarter):
    signal = np.random.default_rng(seed).standard_normal((axes, 4 * quarter), np.float32)
    assert np.allclose(fft.rfft(signal), np.fft.rfft(signal.astype(float)) / (4 * quarter), atol=1e-7)
