"""Pooled spectra must read like those of one window."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edge.dsp.analysis import at_known_speed
from edge.dsp.envelope import PLAIN_SUM
from edge.indicators.snapshots import Pool, pooled_count
from edge.machine.components import Machine

MACHINE, RATE_HZ, TOP_HZ = Machine(1800), 12_000.0, 5760.0


def noise(rng, samples=4000, depth=0.0, hz=105.0):
    swell = 1 + depth * np.cos(2 * np.pi * hz * np.arange(samples) / RATE_HZ + rng.uniform(0, 7))
    return (swell * rng.normal(size=(1, samples))).astype(np.float32)


def pooled(snapshots, pool=None, machine=MACHINE):
    pool = pool or Pool()
    return [pool.analyse(each, RATE_HZ, TOP_HZ, machine, ()) for each in snapshots][-1]


def height_db(analysis, hz=105.0):
    return 10 * np.log10(analysis.envelopes.lines[PLAIN_SUM, round(hz / analysis.envelopes.bin_hz)])


@settings(max_examples=15)
@given(st.integers(0, 1000), st.integers(2, 9))
def test_pooled_noise_reads_as_in_one_spectrum(seed, count):
    rng = np.random.default_rng(seed)
    one, many = (pooled([noise(rng) for _ in range(n)]).envelopes.lines for n in (1, count))
    assert np.percentile(many, [50, 99]) == pytest.approx(np.percentile(one, [50, 99]), rel=0.3)


@settings(max_examples=15)
@given(st.integers(0, 1000))
def test_a_line_is_as_high_as_in_a_window_of_as_much_signal(seed):
    rng = np.random.default_rng(seed)
    window = at_known_speed(noise(rng, 28_000, 0.3), RATE_HZ, TOP_HZ, MACHINE, 30.0, "stated")
    assert height_db(pooled([noise(rng, depth=0.3) for _ in range(7)])) == pytest.approx(
        height_db(window), abs=4
    )


def test_a_line_of_one_snapshot_does_not_last():
    rng = np.random.default_rng(0)
    assert height_db(pooled([noise(rng), noise(rng), 30 * noise(rng, depth=1), noise(rng)])) < 11


def test_a_pool_holds_one_window_and_starts_anew_at_another_speed_or_length():
    rng, pool = np.random.default_rng(0), Pool()
    assert pooled_count(pooled([noise(rng) for _ in range(12)], pool)) == 7
    assert pooled_count(pooled([noise(rng, 4050)], pool, Machine(1805))) == 7
    assert pooled_count(pooled([noise(rng)], pool, Machine(1500))) == 1
    assert pooled_count(pooled([noise(rng, 2000)], pool, Machine(1500))) == 1
