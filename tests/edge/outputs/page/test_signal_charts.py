import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from edge.outputs.page import signal_charts


@given(st.integers(0, 9999), st.integers(2, 900))
def test_no_line_is_lost_to_the_screens_resolution(place, columns):
    values = np.zeros(10_000)
    values[place] = 1
    x, highest = signal_charts.peaks(np.arange(10_000), values, np.linspace(0, 9999, columns))
    assert highest.max() == 1
    assert abs(x[highest.argmax()] - place) <= 10_000 / (columns - 1)
