import subprocess
import sys

import numpy as np
import pyarrow.parquet
import pytest

from firmware_bridge.errors import UserError

N = np.arange(3000)


@pytest.mark.parametrize(
    ("columns", "metadata"),
    [
        ({"time (s)": N / 4000}, {"unit": "g"}),
        ({"stamp": np.datetime64("2026-01-31T23:59:59.9") + N * np.timedelta64(250, "us")}, {"units": "g"}),
        ({"note": ["fine"] * len(N)}, {"PANDAS_ATTRS": '{"sample_rate": 4000, "unit": "g"}'}),
        ({}, {"fs": "4 kHz", "unit": "g"}),
    ],
)
def test_a_parquet_file_gives_its_axes_rate_and_unit(tmp_path, play, noise, columns, metadata):
    table = pyarrow.table(columns | dict(zip("xyz", noise.T, strict=True)), metadata=metadata)
    pyarrow.parquet.write_table(table, tmp_path / "a", row_group_size=1000)
    found = play(tmp_path / "a")
    np.testing.assert_allclose(found.samples, noise, atol=1e-6)
    assert (found.rate_hz, found.unit, found.gaps) == (4000, "g", [])


def test_rows_that_take_turns_among_channels_are_refused(tmp_path, play, noise):
    table = pyarrow.table({"time": N // 3 / 4000, "axis": list("xyz") * 1000, "value": noise[:, 0]})
    pyarrow.parquet.write_table(table, tmp_path / "a")
    with pytest.raises(UserError, match="long-format"):
        play(tmp_path / "a")


def test_without_its_library_the_extra_is_named(tmp_path):
    pyarrow.parquet.write_table(pyarrow.table({"x": N}), tmp_path / "a")
    script = "import sys; sys.modules['pyarrow'] = None; from edge.cli.main import main; sys.exit(main())"
    done = subprocess.run([sys.executable, "-c", script, "inspect", tmp_path / "a"], capture_output=True)
    assert done.returncode == 1 and b"edge-diag[parquet]" in done.stderr
