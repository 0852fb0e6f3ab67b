import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from machines import MACHINE

from edge.dsp.windows import Windower, window_seconds
from edge.machine.components import Machine
from firmware_bridge.stream import Block

RATE = 12_000


@given(st.lists(st.integers(0, 90_000), max_size=12))
def test_windows_do_not_depend_on_how_the_samples_are_cut(cuts):
    samples, windower = np.arange(90_000, dtype=np.float32)[:, None], Windower(RATE, MACHINE)
    windows = [w for part in np.split(samples, sorted(cuts)) for w in windower.feed(Block(part))]
    assert [(w.t, w.samples[0, 0], w.samples[0, -1]) for w in windows] == [
        (start / RATE, start, start + 25_599) for start in (0, 25_600, 51_200)
    ]


@given(st.floats(30, 30_000))
def test_a_window_is_64_revolutions_or_2_seconds(rpm):
    assert window_seconds(Machine(rpm)) == pytest.approx((max(2, 64 * 60 / rpm), 16 * 60 / rpm))
