import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge.dsp.spectrum import Spectrum

RATE = 12_000

seeds = st.integers(0, 2**31)


def noise(seed=0, length=2 * RATE):
    return np.random.default_rng(seed).standard_normal((1, length), np.float32)


@given(seeds, st.floats(-9, 9))
def test_the_spectrum_holds_all_the_power_at_any_scale(seed, decades):
    samples = noise(seed, 4096) * np.float32(10**decades)
    spectrum = Spectrum.of(samples, RATE, RATE / 2)
    assert spectrum.power.sum() * spectrum.mean_square == pytest.approx(
        np.mean(samples.astype(float) ** 2), rel=0.02
    )


@pytest.mark.parametrize("rate", [3200, 48_000])
def test_band_levels_are_densities_whatever_the_rate(rate):
    levels_db = Spectrum.of(noise(1, 8 * rate) * np.float32(np.sqrt(rate / 2)), rate, 1500).levels_db
    assert np.abs(levels_db).max() < 1.2
