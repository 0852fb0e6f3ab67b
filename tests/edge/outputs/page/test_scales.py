import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge.outputs.page import scales


@given(st.floats(0, 2e9), st.floats(1, 9))
def test_any_span_of_time_has_a_few_labels_within_it(start, decades):
    scale = scales.dated(start, start + 10**decades)
    assert 2 <= len(scale.ticks) <= 9
    assert all(scale.low <= place <= scale.high for place, _ in scale.ticks)


@given(st.floats(-30, 30))
def test_a_scale_of_any_size_labels_each_place_with_its_own_value(decades):
    ticks = scales.linear(0, 10**decades, 5).ticks
    assert 2 <= len(ticks) <= 6
    assert [float(text.replace("k", "e3")) for _, text in ticks] == pytest.approx(
        [place for place, _ in ticks], rel=1e-6, abs=0
    )
