"""The folders here are states as format 1 wrote them. Every later release must open them."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from edge.machine.components import Machine
from edge.records import event
from edge.storage.editor import Change, Point, edit
from edge.storage.reader import Site
from edge.storage.recorder import Recorder


def test_a_state_of_format_1_opens_with_its_alarm_history_and_outbox(tmp_path):
    site = Site(shutil.copytree(Path(__file__).parent / "format-1", tmp_path / "state"))
    now = site.snapshot()
    assert (now.name, now.state, now.machine.rpm, now.sensor) == ("pump", "alarm", 1780, "usb:0001")
    assert [each["event"] for each in site.events()] == ["gap", "alarm"]
    assert site.trend(3600)[-1]["measures"]["rms"] == pytest.approx({"n": 1, "mean": 0.25, "max": 0.25})
    assert site.signal().samples[:, 0].tolist() == [0, 1, 2, 3]
    with closing(Recorder(site.folder, Point("pump", None, Machine()), publishes=True)) as recorder:
        assert (recorder.notices, recorder.memory.alarm.label) == ([], "outer")
        assert [each["event"] for each in recorder.outbox.values()] == ["alarm"]


def test_a_baseline_of_format_1_opens_whole(tmp_path):
    memory = Site(shutil.copytree(Path(__file__).parent / "format-1-baseline", tmp_path / "state")).memory()
    (band,) = memory.bands
    (clip,) = band.reference.clips
    assert (memory.setup.unit, memory.setup.bearings[0].name, round(60 * band.shaft_hz)) == (
        "g",
        "6205",
        1780,
    )
    assert band.steps[0].head.weights.shape == (25, 6)
    heard = clip.analyse(band.reference.top_hz)
    assert heard.spectrum.levels_db == pytest.approx(band.reference.levels_db, abs=0.2)


def test_a_state_of_format_1_shows_its_alarm_as_a_finding_and_is_format_2_once_it_changes(tmp_path):
    site = Site(shutil.copytree(Path(__file__).parent / "format-1", tmp_path / "state"))
    before = site.snapshot().overview
    assert [(each["kind"], each["severity"]) for each in before["findings"]] == [("outer", "warning")]
    edit(site.folder, lambda memory: Change(memory, event("test", 0, "accepted", "")))
    assert site.snapshot().overview["findings"] == before["findings"]
    with closing(sqlite3.connect(site.folder / "state.db")) as connection:
        assert connection.execute("PRAGMA user_version").fetchone() == (2,)
