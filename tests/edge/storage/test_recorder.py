import os
import resource
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing, contextmanager
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest
from sites import MACHINE, commissioned, contents, healthy_memory, last_window, model, monitored, signal

from edge.baseline.memory import Memory
from edge.monitor.pipeline import Monitor
from edge.recordings import open_recording
from edge.records import event
from edge.storage import captures, database, editor
from edge.storage.editor import Change, Point, edit
from edge.storage.reader import Site
from edge.storage.recorder import REPEATS_KEPT, Clock, Recorder
from firmware_bridge.errors import UserError
from firmware_bridge.stream import Block

DAY = 86_400


class Bench:
    """A recorder on a commissioned state, with clocks that the test moves."""

    def __init__(self, folder, **options):
        self.wall, self.steady = 1.8e9, 0.0
        clock = Clock(lambda: self.wall, lambda: self.steady)
        self.recorder = Recorder(folder, Point("pump", "port", MACHINE), clock=clock, **options)
        self.site = Site(folder)

    def pass_time(self, seconds, *records):
        self.wall += seconds
        self.steady += seconds
        self.recorder.record(records, self.recorder.memory, None)

    def play(self, fault=None, until=None):
        for item, records, memory, heard in monitored(fault):
            self.steady += 4
            self.recorder.note_item(item)
            self.recorder.record(records, memory, heard)
            if until and until in [each.get("event") for each in records]:
                return

    def notices(self):
        return [notice.event for notice in self.recorder.notices]


@pytest.fixture
def bench(tmp_path, monkeypatch):
    monkeypatch.setattr(editor, "AWAIT_RUN_S", 0)  # here the recorder only works when it is called
    bench = Bench(commissioned(tmp_path))
    with closing(bench.recorder):
        yield bench


def window(**fields):
    return last_window() | fields


def reset(folder):
    return edit(folder, lambda _: Change(Memory(), event("test", 0, "reset", ""), archive="add"))


@contextmanager
def full_disk():
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def test_an_alarm_is_committed_with_its_memory_and_signal_by_the_time_it_can_be_reported(bench, tmp_path):
    bench.play("outer", until="alarm")
    with database.reading(tmp_path) as stored:
        assert "alarm" in [each["event"] for each in stored.events(100)]
    assert bench.site.memory().alarm is not None
    assert bench.site.captures()[0].path.stat().st_size > 12_000 * 4


def test_a_capture_holds_the_very_samples_around_the_alarm(bench):
    bench.play("outer")
    sent = np.concatenate([item.samples for item, *_ in monitored("outer") if isinstance(item, Block)])
    capture = bench.site.captures()[0]
    kept = np.concatenate([i.samples for i in open_recording(str(capture.path)) if isinstance(i, Block)])
    start = int(np.flatnonzero(sent == kept[0])[0])
    assert np.array_equal(kept, sent[start : start + len(kept)])
    assert start / 12_000 < capture.event["t"] < (start + len(kept)) / 12_000 - 4


def test_the_oldest_captures_make_way_within_the_budget(tmp_path, monkeypatch):
    monkeypatch.setattr(captures, "BUDGET_BYTES", 1_300_000)
    kept = captures.Captures(tmp_path)
    for _ in range(5):
        for item, *_ in monitored():
            kept.add(item)
        kept.start()
        kept.finish()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["alarm-000004.wav", "alarm-000005.wav"]


def test_an_alarm_that_comes_and_goes_all_day_does_not_wear_the_card_out(bench):
    bench.play()
    for _ in range(300):
        bench.pass_time(60, event("port", 0, "alarm", "again"))
        bench.recorder.note_item(Block(np.zeros((60_000, 1), np.float32)))
    kept = [each["capture"] for each in bench.site.events(1000) if each["event"] == "alarm"]
    assert len(kept) == 300 and all(kept[:20]) and 20 < len(set(kept)) < 50
    bench.pass_time(DAY, event("port", 0, "alarm", "the next day"))
    assert bench.site.events()[-1]["capture"]


def test_the_age_of_the_last_verdict_runs_on_through_silence_and_a_restart(tmp_path):
    bench, silence = Bench(tmp_path), window(label=None, state="sensor_fault")
    with closing(bench.recorder):
        bench.pass_time(1, silence)
        assert bench.site.snapshot().verdict_age_s is None
        bench.pass_time(1, window())
        bench.pass_time(500, silence)
        now = bench.site.snapshot()
        assert now.verdict_age_s - now.age_s == pytest.approx(500)
    later = Clock(lambda: bench.wall + 100, lambda: 7.0)
    with closing(Recorder(tmp_path, Point("pump", "port", MACHINE), clock=later)) as recorder:
        assert recorder.verdict_age_s == 600


def test_readers_see_each_window_at_once_though_nothing_is_written(bench, tmp_path):
    bench.play()
    before = contents(tmp_path)
    for t in range(100):
        bench.pass_time(2, window(t=t))
    now = bench.site.snapshot()
    assert (now.name, now.machine, now.running, now.window["t"]) == ("pump", MACHINE, True, 99)
    assert sum(row["windows"] for row in bench.site.trend(3600)) > 100
    assert bench.site.signal().samples.shape[1] == 1
    assert contents(tmp_path) == before


def test_a_stopped_run_leaves_its_last_window_but_no_current_state(tmp_path):
    bench = Bench(commissioned(tmp_path))
    bench.play()
    bench.recorder.close()
    now = bench.site.snapshot()
    assert (now.window["state"], now.running, now.stale, now.state) == ("ok", False, True, None)
    assert bench.site.signal().window["label"] == "normal"


def test_a_second_recorder_on_one_state_is_refused(bench, tmp_path):
    with pytest.raises(UserError, match="another `edge-diag run`"):
        Bench(tmp_path)


def test_another_processes_reset_is_adopted_and_keeps_the_trend(bench, tmp_path):
    bench.play("outer")
    reset(tmp_path)
    bench.pass_time(1000)
    assert bench.recorder.memory.alarm is None and bench.site.snapshot().overview["bands"] == []
    assert bench.site.trend()[-1]["state"] == "alarm"
    with database.reading(tmp_path) as stored:
        assert Memory.from_parts(stored.archived_parts()).alarm is not None


def test_an_alarm_wins_over_a_change_that_was_committed_just_before_it(bench, tmp_path):
    reset(tmp_path)
    bench.recorder.record([], monitored("outer")[-1][2], None)
    assert bench.site.memory().alarm is not None
    assert bench.notices() == ["change_undone"]


def test_a_change_that_an_alarm_overtook_is_decided_again(bench, tmp_path):
    seen = []

    def decide(memory):
        seen.append(memory.alarm is not None)
        if len(seen) == 1:
            bench.play("outer")
        return Change(memory, event("test", 0, "accepted", ""))

    edit(tmp_path, decide)
    assert seen == [False, True] and bench.site.memory().alarm is not None


def test_an_alarm_during_a_full_disk_is_saved_once_there_is_room(bench):
    monitored("outer")
    with full_disk():
        bench.play("outer")
    assert bench.notices() == ["storage_failed"] and bench.site.memory().alarm is None
    bench.pass_time(31)
    assert bench.notices() == ["storage_failed", "storage_restored"]
    assert bench.site.memory().alarm is not None
    assert "alarm" in [each["event"] for each in bench.site.events()]


def test_a_first_run_starts_on_a_full_disk(tmp_path):
    with full_disk():
        bench = Bench(tmp_path)
    with closing(bench.recorder):
        assert bench.notices() == ["storage_failed"]
        bench.pass_time(31)
        assert bench.notices()[-1] == "storage_restored"


@pytest.mark.parametrize(
    "damage",
    [lambda b: b"", lambda b: b[: len(b) // 2], lambda b: bytes(len(b)), lambda b: b[:-9000] + bytes(9000)],
    ids=["empty", "cut", "zeroed", "zeroed tail"],
)
def test_a_damaged_state_is_reported_and_a_run_starts(tmp_path, damage):
    path = commissioned(tmp_path) / "state.db"
    path.write_bytes(damaged := damage(path.read_bytes()))
    bench = Bench(tmp_path)
    with closing(bench.recorder):
        assert bench.notices() == ["state_damaged"]
        assert [each.read_bytes() for each in tmp_path.glob("*.damaged-*")] == [damaged] * bool(damaged)
        bench.play("outer")
        assert bench.site.memory().alarm is not None


def test_the_baseline_is_saved_from_a_state_whose_history_is_damaged(tmp_path):
    path = commissioned(tmp_path) / "state.db"
    with closing(sqlite3.connect(path)) as connection:
        (page,) = connection.execute("SELECT rootpage FROM sqlite_master WHERE name = 'events'").fetchone()
    with path.open("r+b") as file:
        file.seek((page - 1) * 4096)
        file.write(bytes(4096))
    bench = Bench(tmp_path)
    with closing(bench.recorder):
        assert bench.notices() == ["state_damaged"]
        assert bench.site.memory().to_parts() == healthy_memory().to_parts()


def test_a_state_from_a_later_release_is_refused_and_left_alone(tmp_path):
    with closing(sqlite3.connect(commissioned(tmp_path) / "state.db")) as connection:
        connection.execute("PRAGMA user_version = 99")
    before = contents(tmp_path)
    with pytest.raises(UserError, match="format 99"):
        Bench(tmp_path)
    assert contents(tmp_path) == before


def test_a_reader_sees_past_a_commit_that_a_kill_cut_short_and_changes_nothing(tmp_path):
    script = (
        "import os, sqlite3, sys; c = sqlite3.connect(sys.argv[1]); c.execute('PRAGMA cache_size = 1');"
        "c.execute('UPDATE parts SET data = zeroblob(500000)'); os._exit(0)"
    )
    subprocess.run([sys.executable, "-c", script, commissioned(tmp_path) / "state.db"], check=True)
    before = contents(tmp_path)
    assert (tmp_path / "state.db-journal").stat().st_size
    assert Site(tmp_path).memory().to_parts() == healthy_memory().to_parts()
    assert contents(tmp_path) == before


def test_a_clock_that_jumps_disturbs_neither_order_nor_timers(bench, tmp_path):
    for number, jump in enumerate([0, DAY, -2 * DAY, 365 * DAY, -364 * DAY]):
        bench.wall += jump
        bench.pass_time(1, event("port", 0, "gap", str(number)), window(rms=number))
    assert [each["reason"] for each in bench.site.events(5)] == list("01234")
    with database.reading(tmp_path) as stored:
        assert stored.trend(60, 10) == []
    bench.pass_time(900)
    with database.reading(tmp_path) as stored:
        assert [row["measures"]["rms"]["max"] for row in stored.trend(60, 10)] == [0, 1, 2, 3, 4]


def test_roll_ups_keep_the_mean_the_peak_and_the_worst_state_across_a_restart(tmp_path):
    for rms, state in ((1.0, "alarm"), (3.0, "ok")):
        bench = Bench(tmp_path)
        with closing(bench.recorder):
            bench.pass_time(1, window(rms=rms, state=state))
    for span in (3600, 30 * DAY, 365 * DAY):
        (row,) = bench.site.trend(span)
        assert (row["state"], row["measures"]["rms"]) == ("alarm", {"n": 2, "mean": 2, "max": 3})


def test_history_is_bounded(bench, tmp_path, monkeypatch):
    monkeypatch.setitem(database.ROWS_KEPT, 60, 20)
    for _ in range(90):
        bench.pass_time(60, window())
    with database.reading(tmp_path) as stored:
        assert len(stored.trend(60, 1000)) == 20


def test_a_flood_of_gaps_is_counted_and_pushes_out_no_alarm(bench, monkeypatch):
    monkeypatch.setattr(database, "EVENTS_KEPT", 30)
    bench.play("outer")
    for _ in range(1000):
        bench.pass_time(0.5, event("port", 0, "gap", "lost"))
    bench.pass_time(900)
    names = [each["event"] for each in bench.site.events(1000)]
    assert names.count("gap") == 30 and "alarm" in names
    assert f"{1000 - REPEATS_KEPT} more `gap` events" in bench.recorder.notices[0].reason


def test_the_outbox_outlasts_a_restart_and_takes_other_processes_events(tmp_path):
    bench = Bench(commissioned(tmp_path), publishes=True)
    with closing(bench.recorder):
        bench.pass_time(1, event("port", 0, "gap", "sent"), event("port", 0, "gap", "unsent"))
        bench.recorder.note_sent([next(iter(bench.recorder.outbox))])
    reset(tmp_path)
    with closing(Bench(tmp_path, publishes=True).recorder) as recorder:
        assert [(e["event"], e["reason"]) for e in recorder.outbox.values()] == [
            ("gap", "unsent"),
            ("reset", ""),
        ]


@pytest.mark.parametrize("delete", [shutil.rmtree, lambda folder: (folder / "state.db").unlink()])
def test_a_state_that_is_deleted_while_in_use_is_made_again_with_its_baseline_and_alarm(bench, delete):
    bench.play("outer", until="alarm")
    delete(bench.site.folder)
    bench.pass_time(1)
    now, memory = bench.site.snapshot(), bench.site.memory()
    assert (now.name, now.running, memory.alarm.label, len(memory.bands)) == ("pump", True, "outer", 1)
    assert bench.notices() == ["state_damaged"]


def test_a_state_that_is_put_in_place_of_the_one_in_use_is_taken_over(bench):
    shutil.rmtree(bench.site.folder)
    reset(bench.site.folder)
    bench.pass_time(1)
    assert bench.recorder.memory.bands == () and not bench.recorder.failing


@contextmanager
def read_only(folder):
    """Root may write anywhere, so it becomes another user meanwhile."""
    user, modes = os.geteuid(), {path: path.stat().st_mode for path in (folder, *folder.iterdir())}
    for path, mode in modes.items():
        path.chmod(mode & ~0o222 | 0o555)
    os.seteuid(user or 65_534)
    try:
        yield
    finally:
        os.seteuid(user)
        for path, mode in modes.items():
            path.chmod(mode)


@pytest.mark.parametrize("prepare", [commissioned, lambda folder: folder])
def test_on_a_read_only_state_monitoring_goes_on_and_is_saved_once_it_can_be(prepare):
    monitored("outer"), import_module("edge.recordings.writer")  # the checkout may be closed to that user
    with tempfile.TemporaryDirectory() as name:
        folder = prepare(Path(name))
        stored = len(list(folder.iterdir()))
        with read_only(folder):
            recorder = Recorder(folder, Point("pump", "port", MACHINE))
            assert len(recorder.memory.bands) == bool(stored)
            for _, records, memory, heard in monitored("outer"):
                recorder.record(records, memory, heard)
            assert "nothing is kept" in recorder.notices[0].reason and recorder.memory.alarm
        recorder.close()
        assert [each.event for each in recorder.notices] == ["storage_failed", "storage_restored"]
        assert Site(folder).memory().alarm and "alarm" in [e["event"] for e in Site(folder).events()]


@pytest.mark.parametrize("fault", [None, "outer"])
def test_counts_and_unfinished_commissioning_are_saved_before_any_power_cut(tmp_path, fault):
    monitor, bench = Monitor(model(), Memory()), Bench(tmp_path)
    monitor.begin("port", MACHINE)
    with closing(bench.recorder):
        for item in signal(fault, 5 if fault else 20):
            bench.recorder.record(monitor.feed(item), monitor.memory, None)
        saved = bench.site.memory()
    assert saved.conditions[0].sightings == 2 if fault else saved.drafts[0].reference.windows >= 8
