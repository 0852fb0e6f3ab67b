import json
import signal as signals
import subprocess
from contextlib import suppress
from itertools import islice

import numpy as np
import pytest
from peers import Mosquitto
from sites import OPTIONS, commissioned, running, signal
from support import COMMAND, edge_diag, events, of_type

from edge.live.inputs.snapshots import Snapshots
from edge.settings.declared import Settings
from firmware_bridge.stream import Block, Notice, Silence


@pytest.fixture
def broker(tmp_path_factory):
    broker = Mosquitto(tmp_path_factory.mktemp("broker"))
    yield broker
    broker.stop()


def snapshots(fault):
    """Of 1.5 s each, which is less than a full window."""
    samples = np.concatenate([block.samples for block in signal(fault)[1:]])[:, 0].astype(float).round(4)
    parts = samples[: 12 * 18_000].reshape(12, -1)
    return [json.dumps({"sample_rate": 12_000, "unit": "g", "x": part.tolist()}) for part in parts]


def publish(broker, payloads, **options):
    with broker.listening() as (client, _):
        for payload in payloads:
            client.publish("node/7", payload, qos=1, **options).wait_for_publish()


def test_each_snapshot_gets_one_verdict_and_those_sent_while_the_monitor_was_dead_still_alarm(
    broker, tmp_path
):
    broker.start()
    publish(broker, snapshots("inner")[:1], retain=True)
    options = ("--port", f"{broker.address}/node/7", "--state", commissioned(tmp_path), *OPTIONS)
    with running(*options) as run:
        run.until(event="subscribed")
        publish(broker, [*snapshots(None)[:3], "battery low"])
        assert "node/7" in run.until(event="unreadable")["reason"]
        run.process.kill()
    assert [(w["t"], w["state"]) for w in of_type(run.seen, "window")] == [(0, "ok"), (1.5, "ok"), (3, "ok")]
    assert not events(run.seen, "gap")
    publish(broker, snapshots("outer"))
    with running(*options) as run:
        assert run.until(event="alarm")["label"] == "outer"


def test_a_broker_that_refuses_hangs_and_vanishes_is_outlasted_and_only_an_overdue_snapshot_is_silence(
    broker,
):
    def until(kind, wanted=lambda _: True):
        return next(item for item in islice(items, 400) if isinstance(item, kind) and wanted(item))

    broker.start(f"listener {(closed := Mosquitto(broker.folder).port)} 127.0.0.1\nallow_anonymous false")
    with Snapshots(Settings(port=f"mqtt://127.0.0.1:{closed}/node/7")) as sensor:
        items = iter(sensor)
        assert "Not authorized" in until(Notice).reason and until(Silence).seconds == 0
    with Snapshots(Settings(port=f"{broker.address}/node/7", snapshot_interval=0.2)) as sensor:
        items = iter(sensor)
        assert until(Notice).event == "subscribed"
        broker.process.send_signal(signals.SIGSTOP)
        try:
            assert "no snapshot on node/7" in until(Silence, lambda item: item.seconds).reason
        finally:
            broker.process.send_signal(signals.SIGCONT)
        broker.stop()
        assert until(Notice).event == "mqtt_lost"
        broker.start()
        publish(broker, snapshots(None)[:1])
        assert len(until(Block).samples) == 18_000


@pytest.mark.parametrize(
    ("port", "words"),
    [
        ("mqtt://127.0.0.1", "name the topic"),
        ("mqtt://127.0.0.1/a/#", "neither"),
        ("mqtt://u:s3cret@127.0.0.1/a", "EDGE_DIAG_MQTT"),
    ],
)
def test_a_wrong_address_is_refused_without_repeating_a_password(port, words):
    done = edge_diag("run", "--port", port)
    assert done.returncode == 2 and words in done.stderr and "s3cret" not in done.stderr


def test_learn_takes_new_snapshots_and_leaves_those_that_wait_for_run(broker, tmp_path):
    broker.start()
    options = ("--port", f"{broker.address}/node/7", "--name", "pump", "--state", tmp_path, *OPTIONS)
    with running(*options) as run:
        run.until(event="subscribed")
    publish(broker, snapshots("outer")[:4])
    command = [*COMMAND, "learn", "--duration", "6", "--json", *map(str, options)]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as learn:
        for payload in snapshots(None) * 10:
            publish(broker, [payload])
            with suppress(subprocess.TimeoutExpired):
                learn.wait(0.3)
                break
        learn.kill()
        learned = [json.loads(line) for line in learn.stdout]
    assert events(learned, "learned") and not events(learned, "gap")
    with running(*options) as run:
        assert run.until(event="alarm")["label"] == "outer"
