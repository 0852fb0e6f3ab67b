import os
import shutil
from importlib import import_module

import pytest
from sites import OPTIONS, commissioned, contents, monitored, signal
from support import edge_diag, events, of_type, records

from edge.api import Point
from edge.cli.main import main
from edge.recordings.writer import write_wav
from edge.storage.reader import Site
from firmware_bridge.emulator import Emulator


@pytest.fixture(scope="module")
def healthy(tmp_path_factory):
    write_wav(path := tmp_path_factory.mktemp("recordings") / "healthy.wav", signal(None, 6))
    return path


@pytest.fixture
def root(tmp_path):
    """A folder of states, whose one point has an alarm."""
    return commissioned(tmp_path / "root" / "pump-1", monitored("outer")[-1][2]).parent


def run_briefly(*options):
    with Emulator(signal(), speed=50) as sensor:
        return edge_diag("run", "--port", sensor.port, "--duration", 1, *options)


def has_baseline(found):
    return of_type(found, "window")[0]["score_ods"] is not None


def test_a_reset_of_an_unknown_point_leaves_its_neighbour_alone(root):
    before = contents(root)
    done = edge_diag("learn", "--reset", "--state", root, "--name", "fan-2")
    assert done.returncode == 1 and "fan-2" in done.stderr and contents(root) == before


def test_a_name_chooses_its_own_folder_in_a_folder_of_states(root, healthy):
    records("learn", healthy, "--state", root, "--name", "fan-2", *OPTIONS)
    assert run_briefly("--state", root, "--name", "fan-3").returncode == 0
    assert sorted(path.name for path in root.iterdir()) == ["fan-2", "fan-3", "pump-1"]
    assert has_baseline(records("replay", healthy, "--state", root, "--name", "fan-2", *OPTIONS))
    assert Point(12_000, state=root, name="pump-1").feed(signal()[1].samples[:10]) == []


def test_without_a_name_nothing_is_made_or_used_in_a_folder_of_states(root, healthy):
    before = contents(root)
    calls = [edge_diag(command, healthy, "--state", root) for command in ("learn", "replay")]
    for done in (*calls, run_briefly("--state", root)):
        assert done.returncode == 2 and "'pump-1'" in done.stderr and "--name" in done.stderr
    assert contents(root) == before


def test_a_state_hides_no_state_below_it(root, tmp_path):
    shutil.copy(commissioned(tmp_path / "stray") / "state.db", root)
    assert [each["state"] for each in of_type(records("status", "--state", root), "status")] == [
        None,
        "alarm",
    ]


def test_a_state_keeps_its_first_name_and_refuses_another_until_its_folder_is_renamed(tmp_path, healthy):
    state = tmp_path / "state"
    assert run_briefly("--state", state).returncode == 0
    records("learn", healthy, "--state", state, "--name", "a", *OPTIONS)
    records("learn", healthy, "--state", state, *OPTIONS)
    assert run_briefly("--state", state).returncode == 0
    other = "--state", state, "--name", "b"
    for done in (edge_diag("learn", healthy, *other), run_briefly(*other)):
        assert done.returncode == 1 and "belongs to the point 'a'" in done.stderr
    assert run_briefly("--state", state.rename(tmp_path / "b"), "--name", "b").returncode == 0


def test_run_names_a_state_that_was_learned_without_a_name(tmp_path, healthy):
    records("learn", healthy, "--state", tmp_path, *OPTIONS)
    assert run_briefly("--state", tmp_path, "--name", "pump-1").returncode == 0
    assert Site(tmp_path).snapshot().name == "pump-1"


def test_replay_uses_the_baseline_of_a_config_files_point_or_says_that_there_is_none(
    tmp_path, healthy, monkeypatch
):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    (tmp_path / "one.toml").write_text('name = "pump-1"\n')
    (tmp_path / "empty").mkdir()
    call = "replay", healthy, *OPTIONS, "--config", tmp_path / "one.toml"
    assert events(records(*call), "baseline_unused")
    assert events(records(*call, "--state", tmp_path / "empty"), "baseline_unused")
    commissioned(tmp_path / "edge-diag" / "pump-1")
    assert has_baseline(found := records(*call)) and not events(found, "baseline_unused")


@pytest.mark.parametrize(("more", "state"), [((), "ok"), (("--sequence",), "alarm")])
def test_a_stored_alarm_is_named_and_counts_only_in_a_sequence(root, healthy, more, state):
    found = records("replay", healthy, "--state", root / "pump-1", *OPTIONS, *more)
    assert (found[-1]["label"], found[-1]["state"]) == ("normal", state)
    assert "learn --reset" in events(found, "stored_alarm")[0]["reason"]


def test_a_state_that_this_user_may_not_read_is_explained(root, healthy, capsys):
    calls = ["status"], ["replay", str(healthy)], ["learn", "--reset"]
    for command, *_ in calls:
        import_module(f"edge.cli.{command}")  # the checkout may be closed to the other user too
    user = os.geteuid()
    (root / "pump-1").chmod(0)
    os.seteuid(user or 65_534)
    try:
        statuses = [main([*call, "--state", str(root / "pump-1")]) for call in calls]
    finally:
        os.seteuid(user)
        (root / "pump-1").chmod(0o700)
    assert statuses == [1] * 3 and capsys.readouterr().err.count("Run the command as its owner") == 3
