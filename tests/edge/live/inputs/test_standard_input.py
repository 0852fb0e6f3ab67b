import json
import os
import subprocess
import threading

import numpy as np
import pytest
import soundfile
from sites import OPTIONS, running, signal
from support import COMMAND, events, of_type, records

from edge.live.inputs.standard_input import StandardInput
from edge.recordings.writer import write_wav
from firmware_bridge.link import Link
from firmware_bridge.protocols.senders import FrameSender, TextSender
from firmware_bridge.stream import Block, Gap


def encoded(sender, fault=None):
    """In whole steps of a power of two, which both protocols carry exactly."""
    form, *blocks = signal(fault)
    samples = np.rint(np.concatenate([block.samples for block in blocks]) * 32) / 32
    sender.begin(form)
    return form, samples, sender.send(samples)


def piped(data, *options, command="run"):
    done = subprocess.run(
        [*COMMAND, command, "--port", "-", "--json", *map(str, options)],
        input=data,
        capture_output=True,
        timeout=60,
    )
    assert b"Traceback" not in done.stderr
    return done


@pytest.mark.parametrize(
    ("sender", "stated"), [(FrameSender, ()), (TextSender, ("--sample-rate", 12_000, "--unit", "g"))]
)
def test_a_pipe_gives_the_records_of_a_replay_and_its_end_ends_the_run(tmp_path, monkeypatch, sender, stated):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    form, samples, data = encoded(sender(), "outer")
    write_wav(tmp_path / "same.wav", [form, Block(samples)])
    found = [json.loads(line) for line in piped(data, *stated, *OPTIONS).stdout.splitlines()]
    replayed = records("replay", tmp_path / "same.wav", "--sequence", *OPTIONS)
    live, wanted = (
        [(w["t"], w["label"], w["rms"]) for w in of_type(each, "window")] for each in (found, replayed)
    )
    assert live == wanted and events(found, "alarm") and not events(found, "gap")
    assert records("status")[0]["name"] == "stdin"


def test_a_sender_that_is_far_faster_than_the_diagnosis_waits_and_loses_nothing():
    form, samples, _ = encoded(sender := FrameSender())
    sender.begin(form)
    sender.greet()
    reading, writing = os.pipe()

    def flood():
        with os.fdopen(writing, "wb") as pipe:
            for _ in range(30):
                pipe.write(sender.send(samples))

    (thread := threading.Thread(target=flood, daemon=True)).start()
    with StandardInput(Link("-"), reading) as sensor:
        thread.join(0.5)
        assert thread.is_alive()
        items = list(sensor)
    os.close(reading)
    assert sum(len(item.samples) for item in items if isinstance(item, Block)) == 30 * len(samples)
    assert not any(isinstance(item, Gap) for item in items)


def test_a_sender_that_hangs_is_a_sensor_fault_under_which_the_alarm_stands(tmp_path):
    with running("--port", "-", "--state", tmp_path, *OPTIONS, stdin=subprocess.PIPE) as run:
        run.process.stdin.buffer.write(encoded(FrameSender(), "outer")[2])
        run.process.stdin.flush()
        silence = run.until(type="window", seconds=0)
        assert silence["state"] == "alarm" and "standard input" in silence["reason"]
        run.process.terminate()
        assert run.until(type="summary")["state"] == "alarm"


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (b"", "is empty"),
        (b"RIFF" + bytes(400_000), "edge-diag replay"),
        (b"0.1,0.2\n0.3,-0.1\n" * 5000, "--sample-rate"),
    ],
    ids=["empty", "wav", "no rate"],
)
def test_what_cannot_be_judged_is_refused_with_the_remedy(tmp_path, data, words):
    done = piped(data, "--state", tmp_path)
    assert done.returncode and words in done.stderr.decode()


def test_record_saves_the_samples_of_a_pipe(tmp_path):
    _, samples, data = encoded(FrameSender())
    assert piped(data, tmp_path / "a.wav", command="record").returncode == 0
    np.testing.assert_array_equal(soundfile.read(tmp_path / "a.wav", always_2d=True)[0], samples)


def test_learn_takes_a_healthy_pipe_and_refuses_a_faulty_one(tmp_path):
    def learn(fault):
        data = encoded(FrameSender(), fault)[2]
        return piped(data, "--state", tmp_path, "--duration", 9, *OPTIONS, command="learn")

    assert b"nothing was learned" in learn("outer").stderr
    assert learn(None).returncode == 0
    assert [band["windows"] for band in records("status", "--state", tmp_path)[0]["bands"]] == [4]
