import random
import zipfile
from contextlib import closing

import pytest
from sites import MACHINE, commissioned, contents, monitored

from edge.storage import backup
from edge.storage.editor import Point
from edge.storage.reader import Site
from edge.storage.recorder import Recorder
from firmware_bridge.errors import UserError


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    """A point with an alarm, and the backup that was taken of it."""
    folder = commissioned(tmp_path_factory.mktemp("backup") / "pump")
    with closing(Recorder(folder, Point("pump", "port", MACHINE), publishes=True)) as recorder:
        for item, *rest in monitored("outer"):
            recorder.note_item(item)
            recorder.record(*rest)
    backup.write_backup(folder, path := folder.parent / "pump.backup")
    return Site(folder), path


def test_a_restored_state_has_the_baseline_alarm_history_and_captures_and_sends_nothing_again(
    saved, tmp_path
):
    original, path = saved
    backup.restore(path, tmp_path / "new", None, overwrite=False)
    restored = Site(tmp_path / "new")
    assert restored.memory().to_parts() == original.memory().to_parts() and restored.memory().alarm
    assert restored.events()[:-1] == original.events() and restored.trend() == original.trend()
    assert restored.captures()[0].path.read_bytes() == original.captures()[0].path.read_bytes()
    with closing(Recorder(restored.folder, Point("pump", "port", MACHINE), publishes=True)) as recorder:
        assert [each["event"] for each in recorder.outbox.values()] == ["restored"]


def test_a_state_is_replaced_only_when_asked_and_never_under_run_and_is_then_kept(saved, tmp_path):
    before = contents(folder := commissioned(tmp_path / "pump"))
    with pytest.raises(UserError, match="--force"):
        backup.restore(saved[1], folder, None, overwrite=False)
    assert contents(folder) == before
    with closing(Recorder(folder, Point("pump", None, MACHINE))), pytest.raises(UserError, match="Stop it"):
        backup.restore(saved[1], folder, None, overwrite=True)
    backup.restore(saved[1], folder, None, overwrite=True)
    assert Site(folder).memory().alarm
    backup.restore(next(folder.glob("replaced-*")), folder, None, overwrite=True)
    assert Site(folder).memory().alarm is None and Site(folder).memory().bands


def test_a_backup_replaces_a_damaged_state(saved, tmp_path):
    (tmp_path / "state.db").write_bytes(b"no database" * 1000)
    backup.restore(saved[1], tmp_path, None, overwrite=True)
    assert Site(tmp_path).memory().alarm and list(tmp_path.glob("state.db.damaged-*"))


def test_a_cut_or_damaged_file_is_refused_or_restores_the_same(saved, tmp_path):
    whole, rng = saved[1].read_bytes(), random.Random(0)
    places = [*rng.sample(range(len(whole)), 5), *rng.sample(range(len(whole) - 250, len(whole)), 25)]
    flipped = (whole[:at] + bytes([whole[at] ^ 0x10]) + whole[at + 1 :] for at in places)
    for number, content in enumerate([b"", whole[:-30], whole[: len(whole) // 2], *flipped]):
        (path := tmp_path / "damaged.backup").write_bytes(content)
        try:
            backup.restore(path, folder := tmp_path / str(number), None, overwrite=False)
        except UserError:
            assert not folder.exists()
        else:
            assert Site(folder).memory().to_parts() == saved[0].memory().to_parts()


@pytest.mark.parametrize(
    ("members", "said"),
    [
        ({"manifest.json": "{}"}, "no backup"),
        ({"edge-diag-backup.json": '{"format": 1}', "state.db": ""}, "no backup"),
        ({"edge-diag-backup.json": '{"format": 1}', "state.db": "", "../other": ""}, "no backup"),
        ({"edge-diag-backup.json": '{"format": 99}'}, "later release"),
    ],
)
def test_a_foreign_file_is_refused(members, said, tmp_path):
    with zipfile.ZipFile(path := tmp_path / "other.zip", "w") as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    with pytest.raises(UserError, match=said):
        backup.restore(path, tmp_path / "new", None, overwrite=False)
    assert list(tmp_path.iterdir()) == [path]
