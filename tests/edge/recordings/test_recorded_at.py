"""Where a recording's date comes from."""

import os
import struct
from datetime import datetime, timezone

import pytest

from edge.recordings.recorded_at import recorded_at, stated_dates
from firmware_bridge.errors import UserError

MORNING = datetime(2026, 3, 14, 8, 5, 30).timestamp()
MORNING_UTC = datetime(2026, 3, 14, 8, 5, 30, tzinfo=timezone.utc).timestamp()
NOON = datetime(2026, 3, 14, 12).timestamp()


def dated(folder, names, content=b"0.1\n", order=None):
    for name in names:
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(content)
    return recorded_at([str(folder / name) for name in names], order, names)


@pytest.mark.parametrize(
    ("name", "time"),
    [
        ("2026-03-14T08-05-30.wav", MORNING),
        ("pump1_20260314_080530.csv", MORNING),
        ("20260314080530.csv", MORNING),
        ("2026.03.14.08.05.30", MORNING),
        ("2026-03-14T09:05:30+01:00.wav", MORNING_UTC),
        ("2026-03-14/08-05-30.wav", MORNING),
        ("2026-03-14/pump.wav", NOON),
        ("fan 14.03.2026 08.05.30.txt", MORNING),
        ("03-14-2026.wav", NOON),
        ("14Mar2026.wav", NOON),
        (f"p1-{MORNING:.0f}.wav", MORNING),
    ],
)
def test_a_name_gives_its_date(tmp_path, name, time):
    assert dated(tmp_path, [name])[0][:2] == (time, "name")


@pytest.mark.parametrize(
    ("content", "time"),
    [
        (b"Calibration date: 2020-01-01\nDate\t2026/03/14\nTime\t08:05:30.0\n0.1\n", MORNING),
        (b"time,x\n2026-03-14 08:05:30.000,0.1\n", MORNING),
        (b'{"rate": 6400, "timestamp": "2026-03-14T08:05:30Z", "x": [0.1]}', MORNING_UTC),
        (b"t,x\n%d.0001,0.1\n" % MORNING, MORNING),
        (b"RIFF\0\0\0\0WAVEbext\0\0\0\0" + bytes(320) + b"2026-03-1408:05:30", MORNING),
        (b"TDSm wf_start_time\x44\0\0\0" + struct.pack("<Qq", 0, int(MORNING) + 2_082_844_800), MORNING),
    ],
)
def test_the_file_itself_comes_before_its_name(tmp_path, content, time):
    assert dated(tmp_path, ["2026-05-20.dat"], content)[0][:2] == (time, "file")


def test_the_time_stamp_is_the_last_resort_and_dates_no_replay(tmp_path):
    (path := tmp_path / "pump.csv").write_bytes(b"Date: 2000-01-01 00:00:07\n0.1\n")
    os.utime(path, (MORNING, MORNING))
    assert recorded_at([str(path)])[0][:2] == (MORNING, "time stamp")
    assert stated_dates([str(path)]) == {}


def test_day_and_month_are_never_guessed(tmp_path):
    monthly = ["01-02-2026.wav", "01-03-2026.wav"]
    assert all(
        isinstance(each, UserError) and "--date-order" in str(each) for each in dated(tmp_path, monthly)
    )
    first_of_march = datetime(2026, 3, 1, 12).timestamp()
    assert dated(tmp_path, monthly, order="dmy")[1].time == first_of_march
    assert dated(tmp_path, [*monthly, "14-03-2026.wav"])[1].time == first_of_march
