import os
import pty
import resource
import signal as signals
import socket
import subprocess
import sys
import threading
import time
from contextlib import suppress
from itertools import cycle
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sites import OPTIONS, commissioned, eventually, model, running, signal
from support import COMMAND, ROOT, edge_diag, events, of_type, records

from edge.live.duration import first_seconds
from edge.live.session import Session
from edge.outputs.views import JsonView
from edge.recordings.writer import write_wav
from edge.settings.declared import Settings
from edge.simulation.story import story
from edge.simulation.stream import SimulatedMachine
from edge.storage.reader import Site
from firmware_bridge import devices
from firmware_bridge.emulator import Emulator
from firmware_bridge.stream import Block, Format, Gap


def joined(items):
    """In whole steps of a power of two, as from a real sensor, so that frames carry the samples exactly."""
    form, *blocks = items
    samples = np.concatenate([block.samples for block in blocks])
    return form, np.rint(samples * 1024) / 1024


@given(st.lists(st.integers(1, 500), min_size=1), st.integers(1, 5000))
def test_a_duration_is_cut_to_the_sample(lengths, wanted):
    items = [Format(3200.0, ("x",))]
    for length in lengths:
        items += [Block(np.zeros((length, 1), np.float32)), Gap(1.0, "lost")]
    kept = [len(item.samples) for item in first_seconds(items, wanted / 3200) if isinstance(item, Block)]
    assert sum(kept) == min(wanted, sum(lengths))


@pytest.mark.parametrize("number", [signals.SIGINT, signals.SIGTERM, signals.SIGHUP])
def test_a_port_is_enough_and_a_signal_ends_the_run_cleanly(tmp_path, monkeypatch, number):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    with Emulator(signal(), speed=10) as sensor, running("--port", sensor.port) as run:
        run.until(type="window")
        run.process.send_signal(number)
        assert run.until(type="summary")["windows"] >= 1
        assert run.process.wait(10) == 0 and run.process.stderr.read() == ""
    status = records("status")[0]
    assert status["name"].startswith("pts-") and status["window"] and not status["running"]


def test_one_interrupt_that_is_passed_on_twice_ends_the_run_cleanly(tmp_path):
    with Emulator(signal(), speed=10) as sensor, running("--port", sensor.port, "--state", tmp_path) as run:
        run.until(type="window")
        for _ in range(2):
            run.process.send_signal(signals.SIGINT)
            time.sleep(0.001)
        assert run.until(type="summary")["windows"] >= 1


def test_a_run_whose_terminal_is_lost_ends_cleanly(tmp_path):
    ours, theirs = pty.openpty()
    with Emulator(signal(), speed=5) as sensor:
        command = [*COMMAND, "run", "--port", sensor.port, "--state", tmp_path]
        with subprocess.Popen(command, stdout=theirs, stderr=theirs) as process:
            os.close(theirs)
            shown = b""
            while b"normal" not in shown:
                shown += os.read(ours, 4096)
            os.close(ours)
            process.send_signal(signals.SIGHUP)
    assert process.returncode == 0 and Site(tmp_path).snapshot().window


def test_under_nohup_a_hang_up_does_not_end_the_run(tmp_path):
    nohup = {"preexec_fn": lambda: signals.signal(signals.SIGHUP, signals.SIG_IGN)}
    options = "--state", tmp_path, "--duration", 19
    with Emulator(signal(), speed=10) as sensor, running("--port", sensor.port, *options, **nohup) as run:
        run.until(type="window")
        run.process.send_signal(signals.SIGHUP)
        assert run.until(type="summary")["windows"] >= 8


def test_an_alarm_survives_a_restart_and_its_signal_replays(tmp_path):
    options = ("--state", commissioned(tmp_path), *OPTIONS)
    with Emulator(signal("outer"), speed=50) as sensor:
        records("run", "--port", sensor.port, "--duration", 19, *options)
    with Emulator(signal(), speed=50) as sensor:
        found = records("run", "--port", sensor.port, "--duration", 3, *options)
    assert {each["state"] for each in of_type(found, "window")} == {"alarm"}
    capture = records("status", "--state", tmp_path)[0]["captures"][0]
    assert records("replay", capture, *OPTIONS)[-1]["label"] == "outer"


def test_a_running_state_refuses_a_second_run_but_takes_a_reset(tmp_path):
    options = ("--state", commissioned(tmp_path), *OPTIONS)
    go_on = threading.Event()

    def repaired():
        yield from signal("outer")
        go_on.wait(60)
        yield from signal()

    with Emulator(repaired(), speed=20) as sensor, running("--port", sensor.port, *options) as run:
        try:
            run.until(event="alarm")
            second = edge_diag("run", "--port", sensor.port, *options)
            assert second.returncode == 1 and "another `edge-diag run`" in second.stderr
            status = records("status", "--state", tmp_path)[0]
            assert (status["state"], status["running"], status["stale"]) == ("alarm", True, False)
            records("learn", "--reset", "--state", tmp_path)
        finally:
            go_on.set()
        run.until(state="learning", label="normal")


def test_the_same_samples_give_the_same_records_live_and_replayed_however_they_are_cut(tmp_path):
    form, samples = joined(story(SimulatedMachine()))
    write_wav(tmp_path / "story.wav", [form, Block(samples)])

    def comparable(found):
        return [{key: value for key, value in each.items() if key != "source"} for each in found]

    replayed = comparable(records("replay", tmp_path / "story.wav", "--sequence", *OPTIONS))
    assert all(events(replayed, name) for name in ("commissioned", "adapted", "alarm"))
    for seed, most in enumerate((700, 50_000)):
        cuts = np.random.default_rng(seed).integers(1, most, len(samples) // 100).cumsum()
        blocks = map(Block, np.split(samples, cuts[cuts < len(samples)]))
        options = ("--state", tmp_path / str(seed), "--duration", len(samples) / form.rate_hz)
        with Emulator([form, *blocks], speed=500) as sensor:
            assert comparable(records("run", "--port", sensor.port, *options, *OPTIONS)) == replayed


def test_a_running_monitor_takes_over_an_accept_and_a_rollback(tmp_path):
    def hiss(length):
        band = np.hanning(10) * np.cos(1.7 * np.arange(10))
        noise = np.convolve(np.random.default_rng(0).normal(0, 0.06, length), band, "same")
        return noise[:, None].astype(np.float32)

    def noisier():
        form, *blocks = signal()
        yield form
        yield from cycle(Block(block.samples + hiss(len(block.samples))) for block in blocks)

    options = ("--state", commissioned(tmp_path), *OPTIONS)
    with Emulator(noisier(), speed=15) as sensor, running("--port", sensor.port, *options) as run:
        run.until(state="changed")
        assert records("status", "--state", tmp_path)[0]["state"] == "changed"
        assert events(records("accept", "--state", tmp_path), "accepted")
        run.until(state="ok", label="normal")
        assert events(records("rollback", "--state", tmp_path), "rolled_back")
        run.until(state="changed")


def test_a_full_disk_is_reported_and_the_alarm_still_comes_and_is_saved_later(tmp_path):
    full = threading.Event()

    def failing():
        yield from signal(seconds=4)
        full.wait(60)
        yield from signal("outer")

    def room(limit):
        resource.prlimit(run.process.pid, resource.RLIMIT_FSIZE, (limit, resource.RLIM_INFINITY))

    options = ("--state", commissioned(tmp_path), *OPTIONS)
    with Emulator(failing(), speed=50) as sensor, running("--port", sensor.port, *options) as run:
        try:
            run.until(type="window")
            room(0)
        finally:
            full.set()
        run.until(event="alarm")
        run.until(type="window", state="alarm")
        assert events(run.seen, "storage_failed") or run.until(event="storage_failed")
        assert Site(tmp_path).memory().alarm is None
        room(resource.RLIM_INFINITY)
    assert run.process.returncode == 0 and Site(tmp_path).memory().alarm is not None


def test_a_log_on_a_full_disk_does_not_end_the_monitoring(tmp_path):
    with Emulator(signal("outer"), speed=50) as sensor, Path("/dev/full").open("w") as log:
        arguments = map(str, ("--port", sensor.port, "--duration", 19, "--state", tmp_path, *OPTIONS))
        done = subprocess.run([*COMMAND, "run", *arguments], stdout=log, stderr=subprocess.PIPE, timeout=60)
    assert b"Monitoring goes on" in done.stderr and b"Traceback" not in done.stderr
    assert Site(tmp_path).memory().alarm is not None


def test_a_missing_port_is_an_error_that_leaves_no_state_behind(tmp_path):
    done = edge_diag("run", "--port", tmp_path / "ttyNONE", "--state", tmp_path / "state")
    assert done.returncode == 1 and "ttyNONE" in done.stderr and done.stdout == ""
    assert not (tmp_path / "state").exists()


def test_a_missing_sensor_is_a_fault_of_its_own_point_and_is_taken_up_when_it_comes(tmp_path):
    late = tmp_path / "late"
    with Emulator(signal("outer"), speed=20) as first, Emulator(signal(), speed=20) as second:
        tables = f'[[point]]\nname = "=1+1"\nport = "{first.port}"\n[[point]]\nname = "b"\nport = "{late}"'
        (tmp_path / "plant.toml").write_text('state = "states"\n' + tables)
        with running("--config", tmp_path / "plant.toml", *OPTIONS) as run:
            run.until(point="=1+1", label="outer")
            assert str(late) in run.until(point="b", state="sensor_fault")["reason"]
            late.symlink_to(second.port)
            run.until(point="b", label="normal")
    found = records("status", "--config", tmp_path / "plant.toml")
    assert [each["name"] for each in of_type(found, "status")] == ["=1+1", "b"]


def test_another_sensor_suspends_learning_until_a_person_confirms_it(tmp_path, monkeypatch):
    def run_with(identity, seconds):
        # A pseudo-terminal has no serial number.
        monkeypatch.setattr(devices, "identify", lambda _: identity)
        with Emulator(signal(seconds=80), speed=500) as sensor:
            settings = Settings(port=sensor.port, state=tmp_path, rpm=1780, duration=seconds)
            Session(settings, model(), JsonView()).run()
        return Site(tmp_path).snapshot().overview["bands"]

    run_with("A", 1)
    assert not run_with("B", 79)
    assert "sensor_changed" in [each["event"] for each in Site(tmp_path).events()]
    assert "--sensor" in edge_diag("accept", "--state", tmp_path).stderr
    records("accept", "--sensor", "--state", tmp_path)
    assert run_with("B", 79)


def test_a_terminal_shows_the_evidence_the_age_and_the_name_as_text(tmp_path):
    ours, theirs = pty.openpty()
    with Emulator(signal("outer"), speed=8) as sensor:
        arguments = ["--port", sensor.port, "--duration", 19, "--state", tmp_path, "--name", "[/x]\x1b]0;"]
        command = [*COMMAND, "run", *map(str, (*arguments, *OPTIONS))]
        screen = b""
        with subprocess.Popen(command, stdout=theirs, env=os.environ | {"TERM": "xterm"}) as process:
            os.close(theirs)
            with suppress(OSError):
                while data := os.read(ours, 65536):
                    screen += data
    os.close(ours)
    assert process.returncode == 0 and b"\x1b]0;" not in screen
    assert all(text in screen for text in (b"[/x]\\x1b]0;", b"ALARM", b"BPFO", b"s ago"))


def test_systemd_hears_that_the_service_is_ready_and_alive(tmp_path):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd, Emulator(signal()) as sensor:
        systemd.bind(str(tmp_path / "notify"))
        systemd.settimeout(30)
        environment = os.environ | {"NOTIFY_SOCKET": str(tmp_path / "notify")}
        with running("--port", sensor.port, "--state", tmp_path / "state", env=environment):
            assert [systemd.recv(100), systemd.recv(100)] == [b"READY=1", b"WATCHDOG=1"]
            eventually((tmp_path / "state" / "state.db").exists)


def test_the_state_outlasts_kills():
    command = [sys.executable, ROOT / "tools" / "kill_test.py", "--kills", "4"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=200)
    assert done.returncode == 0, done.stderr
