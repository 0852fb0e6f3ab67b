"""`import` and `csv`, as a user calls them."""

import csv
import json
import shutil

import pytest
from machines import sound
from scipy.io import wavfile
from support import edge_diag, events, of_type, records

from edge.storage.reader import Site

CONFIG = """state = "states"
unit = "g"
bearing = "6205"
[[point]]
name = "pump-1"
rpm = 1780
[[point]]
name = "pump-10"
rpm = 1200
"""


def record(path, seed=0, **condition):
    path.parent.mkdir(parents=True, exist_ok=True)
    wavfile.write(path, 12_000, sound(1.0, seed, **condition))


@pytest.fixture(scope="module")
def imported(tmp_path_factory):
    """One point's outer race fails in the fourth month. The other's files are named after it."""
    folder = tmp_path_factory.mktemp("route")
    (folder / "route.toml").write_text(CONFIG)
    for month in range(1, 9):
        record(folder / f"in/pump-1/2025-{month:02}-20.wav", faults={"outer": 3} if month > 3 else {})
        record(folder / f"in/Pump_10 20.{month:02}.2025.wav", 1, rpm=1200)
    return folder, records("import", folder / "in", "--config", folder / "route.toml", "--jobs", 2)


@pytest.fixture
def route(imported, tmp_path):
    return shutil.copytree(imported[0], tmp_path / "route")


def test_each_point_gets_its_own_files_machine_and_dated_alarm(imported):
    folder, found = imported
    assert [(r["point"], r["dated_by"]) for r in of_type(found, "import")] == [
        ("pump-1", {"name": 8}),
        ("pump-10", {"name": 8}),
    ]
    shown = records("status", "--config", folder / "route.toml")
    failing, sound_one = of_type(shown, "status")
    assert (failing["alarm"]["kind"], sound_one["alarm"]) == ("outer", None)
    assert sound_one["window"]["rpm"] == pytest.approx(1200, rel=0.02)
    assert failing["outlook"]["since"][:7] == "2025-04" and len(failing["captures"]) == 1
    assert [each["time"][:7] for each in events(shown, "alarm")] == ["2025-06"]


def test_a_repeated_import_changes_nothing_even_from_another_place(route):
    state = route / "states/pump-1/state.db"
    before = state.read_bytes()
    found = records("import", (route / "in").rename(route / "moved"), "--config", route / "route.toml")
    assert [(r["imported"], r["skipped"]) for r in found] == [(0, 8), (0, 8)]
    assert state.read_bytes() == before


def test_a_late_file_joins_the_trend_and_a_bad_one_stops_nothing(route):
    record(route / "in/pump-1/2025-02-25.wav")
    record(route / "in/pump-1/2025-10-20.wav", faults={"outer": 3})
    record(route / "in/fan 2025-10-20.wav")
    (route / "in/pump-1/2025-09-20.wav").write_bytes(b"RIFF")
    done = edge_diag("import", route / "in", "--config", route / "route.toml", "--json")
    assert done.returncode == 1 and "2 of 20 files" in done.stderr and "none of the points" in done.stderr
    counts = of_type(list(map(json.loads, done.stdout.splitlines())), "import")[0]
    assert [counts[key] for key in ("imported", "late", "skipped", "unreadable")] == [2, 1, 8, 1]
    site = Site(route / "states/pump-1")
    times = [row["time"] for row in site.trend()]
    assert len(times) == 10 and times == sorted(times)
    assert site.snapshot().window["source"].endswith("2025-10-20.wav") and site.snapshot().state == "alarm"


def test_a_file_at_a_time_adds_up_to_the_same_alarm(imported, tmp_path):
    options = "--state", tmp_path, "--rpm", 1780, "--bearing", 6205
    files = [imported[0] / f"in/pump-1/2025-{month:02}-20.wav" for month in (4, 5, 6)]
    assert [len(events(records("import", each, *options), "alarm")) for each in files] == [0, 0, 1]


def test_trends_and_events_of_a_route_come_out_as_csv(route):
    records("csv", "trends", "--config", route / "route.toml", "--out", route / "trends.csv")
    rows = list(csv.DictReader((route / "trends.csv").read_text("utf-8-sig").splitlines()))
    assert [row["point"] for row in rows] == ["pump-1"] * 8 + ["pump-10"] * 8
    assert rows[7]["state"] == "alarm" and float(rows[7]["rms mean"]) > float(rows[0]["rms mean"])
    text = edge_diag("csv", "events", "--state", route / "states", "--decimal-comma").stdout
    alarms = [row for row in csv.DictReader(text.splitlines(), delimiter=";") if row["event"] == "alarm"]
    assert [(row["kind"], row["time_utc"][:7]) for row in alarms] == [("outer", "2025-06")]
