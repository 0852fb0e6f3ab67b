import json
import os
from contextlib import closing, contextmanager

import pytest
from peers import MailServer, WebHook
from sites import MACHINE, OPTIONS, commissioned, eventually, running, signal
from support import events, extra, records

from edge.outputs.notifications import destinations, notifier
from edge.records import event
from edge.storage.editor import Point
from edge.storage.recorder import Recorder
from firmware_bridge.emulator import Emulator


def script(path, body):
    path.write_text(f"#!/bin/sh\ncd {path.parent}\n{body}\n")
    path.chmod(0o755)
    return path


@contextmanager
def notifying(folder, destination, *names):
    """Yields a function that waits for something while it does a session's share, and the notifier."""
    with closing(Recorder(folder, Point("p", "port", MACHINE), publishes=True)) as recorder:
        recorder.record(
            [event("port", 0, name, "why", "outer", "warning") for name in names], recorder.memory, None
        )
        with closing(notifier.Notifier("p", [destination], recorder)) as running_one:
            yield lambda look: eventually(lambda: running_one.update() or look()), running_one


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(notifier, "RETRY_AFTER_S", (0.05, 0.05))


@pytest.mark.parametrize("kind", [WebHook, MailServer])
def test_a_receiver_that_is_away_refuses_hangs_and_vanishes_gets_all_in_the_end(kind, tmp_path, impatient):
    extra("notify", "apprise")
    address = destinations.Address((peer := kind()).address)
    with peer, notifying(tmp_path, address, "alarm", "cleared") as (until, sending):
        until(lambda: sending.inbox)
        for peer.mood in ("refuses", "hangs"):
            peer.tries = 0
            peer.start()
            until(lambda: peer.tries)
            peer.stop()
        peer.mood = "takes"
        peer.start()
        until(lambda: len(peer.taken) == 2)
    assert peer.titles() == ["p: ALARM (warning)", "p: cleared"]
    assert [each.event for each in sending.inbox] == ["notify_failed", "notify_restored"]


def test_a_program_that_hangs_is_killed_with_its_children_and_run_again(tmp_path, impatient, monkeypatch):
    monkeypatch.setattr(destinations, "TIMEOUT_S", 1.0)
    body = "if [ -e child ]; then cat > got; else sleep 60 & echo $! > child; wait; fi"
    with notifying(tmp_path, destinations.Program(script(tmp_path / "hook", body)), "alarm") as (
        until,
        sending,
    ):
        until(lambda: len(sending.inbox) == 2)
    assert "did not finish" in sending.inbox[0].reason
    assert json.loads((tmp_path / "got").read_text())["event"] == "alarm"
    status = tmp_path.joinpath("/proc", (tmp_path / "child").read_text().strip(), "stat")
    assert not status.exists() or ") Z" in status.read_text()


def test_a_notification_that_a_program_keeps_refusing_holds_back_no_alarm(tmp_path, impatient):
    program = destinations.Program(script(tmp_path / "hook", """grep '"event": "alarm"' >> got"""))
    with notifying(tmp_path, program, "zone", "alarm") as (until, sending):
        until(lambda: len(sending.inbox) == 2)
    with closing(Recorder(tmp_path, Point("p", "port", MACHINE))) as recorder:
        assert recorder.notifications["waiting"] == []
    assert len((tmp_path / "got").read_text().splitlines()) == 1


def test_an_alarm_outlasts_a_hanging_receiver_and_a_kill_and_each_is_told_once(tmp_path):
    extra("notify", "apprise")
    hook = script(tmp_path / "hook", "cat >> got; env >> environment; echo noise")
    state, name = commissioned(tmp_path / "state"), "$(touch x) <b>"
    options = ("--name", name, "--state", state, "--on-event", hook, *OPTIONS)

    def told():
        return [json.loads(line) for line in (tmp_path / "got").read_text().splitlines()]

    with WebHook().start() as web:
        web.mood, environment = "hangs", os.environ | {"EDGE_DIAG_NOTIFY": web.address}
        with (
            Emulator(signal("outer", 60), speed=20) as sensor,
            running("--port", sensor.port, *options, env=environment) as run,
        ):
            alarm = run.until(event="alarm")
            eventually(lambda: web.tries)
            while run.until(type="window")["t"] < 50:  # monitoring goes on meanwhile
                pass
            run.process.kill()
        records("learn", "--reset", "--state", state)
        web.mood = "takes"
        with (
            Emulator(signal(), speed=5) as sensor,
            running("--port", sensor.port, *options, env=environment) as run,
        ):
            eventually(lambda: f"{name}: reset" in web.titles())
            run.process.terminate()
            run.until(type="summary")
            shown = f"{run.seen} {run.process.stderr.read()}"
    assert web.titles()[0].startswith(f"{name}: ALARM ({alarm['severity']}), outer race fault")
    assert alarm["reason"] in web.taken[0]["message"] and len(set(web.titles())) == len(web.taken)
    assert [each["event"] for each in told() if each["event"] in ("alarm", "reset")] == ["alarm", "reset"]
    assert (told()[0]["point"], told()[0]["findings"][0]["kind"]) == (name, "outer")
    assert "s3cret" not in shown + (tmp_path / "environment").read_text() and not (tmp_path / "x").exists()
    assert b"s3cret" not in (state / "state.db").read_bytes()


def test_a_run_that_ends_just_after_its_alarm_still_tells_of_it(tmp_path):
    options = (
        "--state",
        tmp_path / "state",
        "--on-event",
        script(tmp_path / "hook", "sleep 0.3; cat >> got"),
    )
    with Emulator(signal("outer"), speed=500) as sensor:
        (alarm,) = events(
            records("run", "--port", sensor.port, "--duration", 19, *options, *OPTIONS), "alarm"
        )
    told = [json.loads(line) for line in (tmp_path / "got").read_text().splitlines()]
    assert [each["reason"] for each in told if each["event"] == "alarm"] == [alarm["reason"]]
