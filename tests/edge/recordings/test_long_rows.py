import numpy as np
import pytest
from wires import ringing

from firmware_bridge.errors import UserError

SIGNAL = ringing(30_000)


def save(folder, rows, separator=",", head=""):
    (folder / "a").write_text(head + "\n".join(separator.join(map(str, row)) for row in rows))
    return folder / "a"


@pytest.mark.parametrize("separator", [",", ", ", ";", "\t", " "])
def test_one_row_is_one_channel(tmp_path, play, separator):
    found = play(save(tmp_path, SIGNAL.T[:1].tolist(), separator, "# fs = 12000\n"))
    np.testing.assert_allclose(found.samples, SIGNAL[:, :1], atol=1e-6)
    assert (found.rate_hz, found.gaps) == (12_000, [])


def test_a_row_for_the_time_and_each_axis_is_a_table_on_its_side(tmp_path, play):
    rows = [
        ["time (s)", *np.arange(900) / 3200],
        *([f"{a} (g)", *row] for a, row in zip("xyz", SIGNAL[:900].T, strict=True)),
    ]
    found = play(save(tmp_path, rows))
    np.testing.assert_allclose(found.samples, SIGNAL[:900], atol=1e-6)
    assert (found.rate_hz, found.unit) == (3200, "g")


def test_three_axes_that_take_turns_in_one_row_are_told_apart(tmp_path, play):
    found = play(save(tmp_path, [SIGNAL[:900].ravel()]), rate_hz=3200)
    np.testing.assert_allclose(found.samples, SIGNAL[:900], atol=1e-6)


def test_rows_of_unequal_length_are_refused(tmp_path, play):
    with pytest.raises(UserError, match="differ in length: 902, 800"):
        play(save(tmp_path, [SIGNAL[:902, 0], SIGNAL[:800, 1]]), rate_hz=3200)
