from sites import OPTIONS, command, commissioned, running, signal

from edge.cli.main import main
from edge.storage.reader import Site
from firmware_bridge.emulator import Emulator


def test_a_false_alarm_is_ended_while_run_is_going_and_every_output_says_by_whom(tmp_path, capsys):
    state = "--state", commissioned(tmp_path / "pump")
    assert "give a recording" in command(capsys, "confirm", "ball", *state)[1]
    with (
        Emulator(signal("outer", 32) * 50, speed=10) as sensor,
        running("--port", sensor.port, *OPTIONS, *state) as run,
    ):
        run.until(event="alarm")
        assert command(capsys, "ack", "--by", "Bo", *state)[0] == 0
        main(["status", *map(str, state)])
        assert "Acknowledged by Bo" in capsys.readouterr().out
        assert "--force" in command(capsys, "confirm", "normal", *state)[1]
        note = "<b>the press</b> `edge-diag learn --reset`"
        assert command(capsys, "confirm", "normal", "--force", "--by", "Ana", "--note", note, *state)[0] == 0
        run.until(type="window", state="ok")
        assert command(capsys, "backup", tmp_path / "pump.backup", *state)[0] == 0
    assert command(capsys, "status", *state)[1][0]["confirmations"][0]["note"] == note
    command(capsys, "report", "--out", report := tmp_path / "report.html", *state)
    assert "confirmed as no fault, by Ana" in (html := report.read_text()) and "<b>the press" not in html
    assert command(capsys, "rollback", *state)[0] == 0 and Site(state[1]).memory().alarm
    assert command(capsys, "learn", "--reset", *state)[0] == 0
    assert command(capsys, "confirm", "outer", *state)[0] == 0  # the repair came first
