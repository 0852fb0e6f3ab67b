from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from firmware_bridge.lines.decimals import read_decimals


def read(rows, places=(0, 1), **options):
    text = "".join(",".join(row) + "\n" for row in rows).encode()
    return read_decimals(text, b",", 2, places, **options)


@given(st.integers(0, 11), st.integers(0, 11), st.lists(st.floats(-1e11, 1e11), min_size=1, max_size=9))
def test_numbers_with_fixed_decimals_read_as_python_reads_them(first, second, numbers):
    rows = [[f"{number:.{first}f}", f"{-number / 1e9:#.{second}f}"] for number in numbers]
    np.testing.assert_allclose(read(rows), np.array(rows, float), rtol=1e-15)


@given(st.text("0159.-+e ,\n/:x\xff", max_size=12), st.integers(0, 29))
def test_any_other_cell_is_read_rightly_or_declined(cell, at):
    rows = [["1.5", "-2"] for _ in range(30)]
    rows[at][at % 2] = cell
    table = None
    with suppress(ValueError):
        table = read(rows)
    if table is not None:
        lines = "".join(",".join(row) + "\n" for row in rows).split("\n")[:-1]
        assert table.tolist() == [list(map(float, line.split(","))) for line in lines]


def test_a_rare_exponent_is_read_and_an_unwanted_column_may_hold_words():
    table = read([["0.5", "fine"]] * 30 + [["1e-05", "fine"]], places=[0])
    assert table[-2:].tolist() == [[0.5], [1e-5]]


def test_timestamps_of_several_lengths_become_seconds():
    table = read([["2026-01-31 01:00:00", "1"], ["2026-01-31 01:00:00.25", "2"]], stamps={0})
    assert table == pytest.approx(np.array([[3600, 1], [3600.25, 2]]))
