from sites import command, commissioned, monitored


def test_status_says_who_acknowledged_the_alarm_which_still_stands(tmp_path, capsys):
    state = "--state", commissioned(tmp_path, monitored("outer")[-1][2])
    assert command(capsys, "ack", "--note", "x" * 1001, *state)[0] == 2
    _, (event,) = command(capsys, "ack", "--by", "Ana", "--note", "ordered", *state)
    assert (event["event"], event["kind"]) == ("acknowledged", "outer")
    _, (status, *events) = command(capsys, "status", *state)
    assert status["state"] == "alarm" and events[-1]["event"] == "acknowledged"
    assert status["acknowledged"].items() >= {"by": "Ana", "note": "ordered"}.items()
