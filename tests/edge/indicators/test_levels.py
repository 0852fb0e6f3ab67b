import numpy as np
import pytest
from machines import FORMAT

from edge.dsp import quality
from edge.dsp.spectrum import Spectrum
from edge.indicators.levels import Levels, velocity_mm_s, zone

RATE = 12_000

SECONDS = np.arange(2 * RATE) / RATE


def noise(seed=0, length=2 * RATE):
    return np.random.default_rng(seed).standard_normal((1, length), np.float32)


def test_a_tone_of_1_g_at_100_hz_reads_11_mm_per_s():
    tone = np.sin(2 * np.pi * 100 * SECONDS)[None].astype(np.float32)
    assert velocity_mm_s(Spectrum.of(tone, RATE, 5000), "g") == pytest.approx(11.04, rel=0.01)
    assert velocity_mm_s(Spectrum.of(tone, RATE, 5000), "m/s2") == pytest.approx(1.125, rel=0.01)


@pytest.mark.parametrize("hz", [3, 2000])
def test_velocity_ignores_what_lies_outside_10_to_1000_hz(hz):
    tone = np.sin(2 * np.pi * hz * SECONDS)[None].astype(np.float32)
    assert velocity_mm_s(Spectrum.of(tone, RATE, 5000), "g") < 0.3


def test_zones_follow_their_limits():
    assert [zone(v, (1.4, 2.8, 4.5)) for v in (1.3, 1.5, 2.9, 4.6)] == list("ABCD")


def test_gaussian_noise_has_a_kurtosis_of_3_around_any_offset():
    levels = Levels.of(quality.check(2 * noise() + 9.81, FORMAT))
    assert (levels.rms, levels.kurtosis) == pytest.approx((2, 3), rel=0.04)
    assert levels.crest_factor == pytest.approx(levels.peak / levels.rms)
