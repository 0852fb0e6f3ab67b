from sites import command, commissioned, monitored

from edge.storage.reader import Site


def test_a_twin_starts_with_the_baseline_and_without_the_alarm_or_history(tmp_path, capsys):
    original, twin = commissioned(tmp_path / "a", monitored("outer")[-1][2]), tmp_path / "b"
    command(capsys, "backup", path := tmp_path / "a.backup", "--state", original)
    assert command(capsys, "restore", path, "--twin", "--state", twin)[0] == 0
    assert Site(twin).memory().bands and not Site(twin).memory().conditions
    assert [each["event"] for each in Site(twin).events()] == ["restored"]
    assert "--force" in command(capsys, "restore", original, "--twin", "--state", twin)[1]
    assert command(capsys, "restore", original, "--twin", "--force", "--state", twin)[0] == 0
    assert command(capsys, "rollback", "--reset", "--state", twin)[0] == 0
