import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge.dsp.envelope import PLAIN_SUM, WHITE_SUM, Envelopes
from edge.dsp.spectrum import Spectrum

RATE = 12_000

SECONDS = np.arange(2 * RATE) / RATE

seeds = st.integers(0, 2**31)


def noise(seed=0, length=2 * RATE):
    return np.random.default_rng(seed).standard_normal((1, length), np.float32)


@given(seeds, st.floats(40, 400))
def test_modulated_noise_shows_a_line_at_its_rate_even_between_bins(seed, hz):
    samples = noise(seed) * (1 + 0.3 * np.cos(2 * np.pi * hz * SECONDS)).astype(np.float32)
    envelopes = Envelopes.of(Spectrum.of(samples, RATE, 5700), 30, 700)
    for view in (PLAIN_SUM, WHITE_SUM):
        assert envelopes.lines[view].argmax() * envelopes.bin_hz == pytest.approx(hz, abs=0.51)


@given(seeds)
def test_noise_alone_shows_no_line(seed):
    assert Envelopes.of(Spectrum.of(noise(seed), RATE, 5700), 30, 700).lines[:, 20:].max() < 25
