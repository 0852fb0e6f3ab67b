import numpy as np
import pytest
from machines import FORMAT

from edge.dsp import quality
from firmware_bridge.stream import Format

RATE = 12_000


def noise(seed=0, length=2 * RATE):
    return np.random.default_rng(seed).standard_normal((1, length), np.float32)


def spoiled(change):
    samples = noise()
    change(samples[0])
    return samples


@pytest.mark.parametrize(
    ("samples", "word"),
    [
        (np.ones((1, RATE), np.float32), "flat"),
        (spoiled(lambda x: x.put(7, np.nan)), "finite"),
        (spoiled(lambda x: x.put(7, -np.inf)), "finite"),
        (spoiled(lambda x: x[3000:9000].fill(0.1)), "stuck"),
        (noise().clip(-2.5, 2.5), "clipped"),
        (noise().clip(max=2.2), "clipped"),
        (np.repeat(noise(), 2, axis=1), "repeats"),
    ],
)
def test_a_spoiled_signal_is_told_by_its_kind(samples, word):
    assert word in quality.check(samples, FORMAT).fault


@pytest.mark.parametrize("samples", [noise().clip(-2.8, 2.8), np.rint(0.7 * noise()), np.rint(3 * noise())])
def test_rare_clipping_and_coarse_steps_are_no_sensor_fault(samples):
    assert quality.check(samples, FORMAT).fault is None


def test_a_known_full_scale_counts_samples_near_it():
    samples = noise().clip(-2.4, 2.4) + 1e-4 * noise(1)
    assert quality.check(samples, Format(RATE, ("x",), "g", full_scale=2.4)).clipped
