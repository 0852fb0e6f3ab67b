import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge.dsp.envelope import DIRECT, WHITE_SUM, Envelopes
from edge.dsp.peaks import Peaks
from edge.dsp.spectrum import Spectrum

RATE = 12_000
SECONDS = np.arange(2 * RATE) / RATE


@given(st.integers(0, 2**31), st.floats(20, 400))
def test_a_line_is_placed_to_a_third_of_a_bin_and_its_skirts_are_no_lines(seed, hz):
    wave = np.cos(2 * np.pi * hz * SECONDS)
    samples = np.random.default_rng(seed).standard_normal(len(SECONDS)) * (1 + 0.5 * wave) + wave
    envelopes = Envelopes.of(Spectrum.of(samples[None].astype(np.float32), RATE, 5700), 30, 700)
    for view in (WHITE_SUM, DIRECT):
        peaks = Peaks.of(envelopes.lines[view], 40, 10)
        near = peaks.bins[np.abs(peaks.bins - 2 * hz) < 15]
        assert near.tolist() == [pytest.approx(2 * hz, abs=1 / 3)]


def test_only_the_highest_are_kept_and_in_their_order():
    row = np.ones(100, np.float32)
    row[[20, 40, 60, 80]] = 50, 20, 90, 70
    assert Peaks.of(row, 10, 3).bins.tolist() == [20, 60, 80]
    assert len(Peaks.of(row, 100, 3).bins) == 0
