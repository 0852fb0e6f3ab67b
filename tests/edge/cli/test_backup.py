from sites import command, commissioned

from edge.storage.backup import is_backup


def test_a_backup_replaces_only_a_backup_and_only_when_asked(tmp_path, capsys):
    state, path = ("--state", commissioned(tmp_path / "pump")), tmp_path / "pump.backup"
    assert command(capsys, "backup", path, *state)[0] == 0 and is_backup(path)
    assert "--force" in command(capsys, "backup", path, *state)[1]
    assert command(capsys, "backup", path, "--force", *state)[0] == 0
    assert "left alone" in command(capsys, "backup", tmp_path / "pump" / "state.db", "--force", *state)[1]
