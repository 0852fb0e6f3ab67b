from support import edge_diag, events, of_type, records


def test_the_demo_commissions_adapts_and_then_alarms_without_learning_the_fault():
    found = records("demo", "--speed", 60)
    names = [event["event"] for event in of_type(found, "event") if event["event"] != "head_refused"]
    assert names[:4] == ["commissioned", "drift", "adapted", "alarm"]
    assert "adapted" not in names[4:]
    assert {"adaptation_refused", "escalated"} <= set(names[4:])
    (alarm,) = events(found, "alarm")
    assert alarm["label"] == "outer"
    assert {window["label"] for window in of_type(found, "window") if window["t"] < 140} == {"normal"}
    assert found[-1]["source"].startswith("/dev/")


def test_the_demo_leaves_a_real_state_alone(tmp_path):
    (tmp_path / "site.db").touch()
    done = edge_diag("demo", "--state", tmp_path)
    assert (done.returncode, "not empty" in done.stderr) == (2, True)
