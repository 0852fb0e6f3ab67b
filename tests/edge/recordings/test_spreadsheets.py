from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import openpyxl
import pytest

from firmware_bridge.errors import UserError


def save(path, **sheets):
    book = openpyxl.Workbook(write_only=True)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


@pytest.mark.parametrize(
    ("head", "time"),
    [
        ([["time (s)", "x (g)", "y (g)", "z (g)"]], lambda n: n / 2000),
        ([["Pump 3"], [], ["Time", "x", "y", "z"], ["ms", "g", "g", "g"]], lambda n: n / 2),
        ([["Sample rate (Hz)", 2000], ["Unit", "g"], [None, "x", "y", "z"]], lambda n: None),
        ([["when", "x\n(g)", "y\n(g)", "z\n(g)"]], lambda n: datetime(2026, 1, 2) + timedelta(0, n / 2000)),
    ],
)
def test_a_workbooks_longest_sheet_reads_as_a_table(tmp_path, play, noise, head, time):
    rows = [[time(n), *row] for n, row in enumerate(noise[:900].tolist())]
    found = play(save(tmp_path / "a.xlsx", notes=[["by", "logger 7"]], data=head + rows))
    np.testing.assert_allclose(found.samples, noise[:900], atol=1e-6)
    assert (found.rate_hz, found.unit, found.gaps) == (pytest.approx(2000, rel=2e-3), "g", [])
    assert "'data', the longest of its 2 sheets" in found.notices["file"]


def test_an_empty_or_truncated_workbook_is_called_so(tmp_path, play):
    with pytest.raises(UserError, match="sheets are empty"):
        play(path := save(tmp_path / "a.xlsx", one=[]))
    path.write_bytes(path.read_bytes()[:-200])
    with pytest.raises(UserError, match="truncated"):
        play(path)


@pytest.mark.parametrize("suffix", ["xls", "xlsb", "ods"])
def test_the_other_kinds_of_workbook_read_alike(play, suffix):
    """Written by xlwt, pyxlsbwriter and odfpy: a sheet of notes, and a time column beside these values."""
    found = play(Path(__file__).parent / "workbooks" / f"pump.{suffix}")
    np.testing.assert_allclose(found.samples, np.sin(np.outer(range(64), [0.9, 1.3, 2.1])), atol=1e-4)
    assert (found.rate_hz, found.unit, found.gaps) == (pytest.approx(2000), "g", [])
    assert "'data', the longest of its 2 sheets" in found.notices["file"]
