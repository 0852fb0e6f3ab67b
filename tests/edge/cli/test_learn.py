import pytest
from sites import OPTIONS, commissioned, contents, monitored, signal
from support import edge_diag, records

from edge.recordings.writer import write_wav
from edge.storage.reader import Site
from firmware_bridge.emulator import Emulator


@pytest.fixture
def state(tmp_path):
    return tmp_path / "state"


def recording(folder, fault=None):
    write_wav(folder / "signal.wav", signal(fault, 6))
    return folder / "signal.wav"


def bands(state):
    return Site(state).snapshot().overview["bands"]


def test_files_and_a_port_add_up(tmp_path, state):
    records("learn", recording(tmp_path), "--state", state, *OPTIONS)
    before = bands(state)[0]["windows"]
    with Emulator(signal(), speed=50) as sensor:
        records("learn", "--port", sensor.port, "--duration", 6, "--state", state, *OPTIONS)
    assert bands(state)[0]["windows"] == 2 * before


def test_a_refusal_leaves_the_state_as_it_was_even_with_reset(tmp_path, state):
    before = contents(commissioned(state))
    done = edge_diag("learn", recording(tmp_path, "outer"), "--reset", "--state", state, *OPTIONS)
    assert done.returncode == 1 and "BPFO" in done.stderr
    assert contents(state) == before


def test_a_worn_reference_is_shown_as_worn(tmp_path, state):
    records("learn", recording(tmp_path, "outer"), "--worn", "--state", state, *OPTIONS)
    assert "WORN" in edge_diag("status", "--state", state).stdout


def test_a_reset_closes_the_alarm_and_can_be_undone(state):
    commissioned(state, monitored("outer")[-1][2])
    assert "ALARM" in edge_diag("status", "--state", state).stdout
    records("learn", "--reset", "--state", state)
    assert (Site(state).snapshot().state, bands(state)) == (None, [])
    records("rollback", "--reset", "--state", state)
    assert records("status", "--state", state)[0]["state"] == "alarm"


@pytest.mark.parametrize("command", ["accept", "rollback"])
def test_with_nothing_to_do_a_command_says_so_and_changes_nothing(state, command):
    before = contents(commissioned(state))
    done = edge_diag(command, "--state", state)
    assert done.returncode == 1 and done.stderr.startswith("error: ") and contents(state) == before


def test_status_names_a_configured_point_that_was_never_monitored(tmp_path, state):
    commissioned(state / "a")
    (tmp_path / "c.toml").write_text('state = "state"\n[[point]]\nname = "b"\n[[point]]\nname = "a"\n')
    done = edge_diag("status", "--config", tmp_path / "c.toml")
    assert done.returncode == 1 and str(state / "b") in done.stderr and done.stdout.startswith("a: ")


@pytest.mark.parametrize("command", [["status"], ["accept"], ["rollback"], ["learn", "--reset"]], ids=str)
def test_a_missing_state_is_named_and_not_created(state, command):
    done = edge_diag(*command, "--state", state)
    assert done.returncode == 1 and str(state) in done.stderr and not state.exists()


def test_undoing_a_reset_archives_what_was_learned_since_and_a_second_call_brings_that_back(tmp_path, state):
    commissioned(state, monitored("outer")[-1][2])
    old = bands(state)
    records("learn", recording(tmp_path), "--reset", "--state", state, *OPTIONS)
    new = bands(state)
    for expected in (old, new, old):
        assert "is archived" in records("rollback", "--reset", "--state", state)[0]["reason"]
        assert bands(state) == expected and old != new


def test_a_reset_is_not_undone_over_a_new_alarm(state):
    records("learn", "--reset", "--state", commissioned(state))
    done = edge_diag("rollback", "--reset", "--state", commissioned(state, monitored("outer")[-1][2]))
    assert done.returncode == 1 and "would hide it" in done.stderr


def test_status_shows_the_speed_bearing_and_unit_that_are_stored(tmp_path, state):
    records("learn", recording(tmp_path), "--state", state, *OPTIONS)
    records("learn", recording(tmp_path), "--state", state)
    text = edge_diag("status", "--state", state).stdout
    assert "speed: 1780 rpm" in text and "6205: BPFO 3.585" in text and "Unit: g" in text
