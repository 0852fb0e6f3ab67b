import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge.dsp.harmonics import find_families


def combs(*families, seed=0):
    """Each is a spacing in bins, and the heights of its harmonics."""
    row = np.random.default_rng(seed).exponential(1.5, 1500)
    for spacing, heights in families:
        for k, height in enumerate(heights, 1):
            row += height * np.exp(-np.square(np.arange(1500) - k * spacing) / 1.2)
    return row.astype(np.float32)


@given(st.integers(0, 2**31), st.floats(14, 110), st.integers(0, 7))
def test_a_family_is_found_at_its_fundamental_whichever_harmonic_is_highest(seed, spacing, highest):
    heights = [150.0] * 12
    heights[highest] = 220.0
    family = find_families(combs((spacing, heights), seed=seed), 0.5)[0]
    assert family.hz == pytest.approx(0.5 * spacing, rel=0.003)
    assert family.harmonics[:12] == tuple(range(1, 13))


def test_two_families_are_told_apart():
    found = find_families(combs((105, [900, 600, 300, 100]), (229.4, [200, 90, 40])), 1)
    assert [family.hz for family in found] == pytest.approx([105, 229.4], rel=0.003)


def test_a_fault_that_falls_on_a_harmonic_of_a_slower_family_is_a_family_of_its_own():
    found = find_families(combs((25, [100] * 30), (225, [3000, 2000, 1500])), 1)
    assert sorted(family.hz for family in found) == pytest.approx([25, 225], rel=0.003)


@given(st.integers(0, 2**31))
def test_noise_has_no_family(seed):
    assert find_families(combs(seed=seed), 1) == ()
