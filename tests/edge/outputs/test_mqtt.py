import json
import os
import socket
import subprocess
import time
from datetime import datetime

import pytest
from jinja2 import Template
from peers import Mosquitto
from sites import (
    OPTIONS,
    commissioned,
    eventually,
    free_port,
    health_of,
    last_window,
    running,
    signal,
    standing,
)
from support import events, program, records

from edge.outputs.mqtt import Publisher
from edge.settings.declared import Settings
from edge.settings.values import Broker
from edge.simulation.stream import simulated_stream
from edge.storage.reader import Site
from firmware_bridge.emulator import Emulator
from firmware_bridge.stream import Speed


@pytest.fixture
def broker(tmp_path_factory):
    broker = Mosquitto(tmp_path_factory.mktemp("broker"))
    yield broker
    broker.stop()


def test_a_late_subscriber_gets_the_verdict_the_will_and_the_discovery_of_a_hostile_name(broker, tmp_path):
    broker.start()
    options = ("--name", "a/#{{1}}", "--state", tmp_path, "--mqtt", broker.address, *OPTIONS)
    base = "edge-diag/a%2F%23{{1}}"
    with Emulator(signal("outer"), speed=5) as sensor, running("--port", sensor.port, *options) as run:
        run.until(event="alarm")
        run.process.kill()
    with broker.listening() as (_, heard):
        eventually(lambda: heard.get(f"{base}/availability", [""])[-1] == "offline" and len(heard) == 12)
    state = json.loads(heard[f"{base}/state"][-1])
    assert (state["type"], state["label"], heard[f"{base}/label"]) == ("window", "outer", ["outer"])
    assert state["time"].endswith("+00:00")
    assert all(each["kind"] == "outer" and each["advice"] for each in state["standing"])
    announced = {topic: json.loads(heard[topic][0]) for topic in heard if topic.startswith("homeassistant/")}
    assert {each["state_topic"] for each in announced.values()} == {f"{base}/state"}
    assert {len(topic.split("/")) for topic in announced} == {5}


def test_no_event_is_lost_while_the_broker_is_away_and_the_monitor_is_killed(broker, tmp_path):
    broker.start()
    options = ("--name", "p", "--state", commissioned(tmp_path), "--mqtt", broker.address, *OPTIONS)
    with broker.listening() as (_, heard):
        broker.stop()
        with Emulator(signal("outer"), speed=20) as sensor, running("--port", sensor.port, *options) as run:
            run.until(event="alarm")
            run.process.kill()
        with Emulator(signal("outer", 60)) as sensor, running("--port", sensor.port, *options) as run:
            for _ in range(2):
                run.until(event="mqtt_lost")
                run.until(label="outer", type="window")
                broker.start()
                run.until(event="mqtt_restored")
                due = [each["id"] for each in Site(tmp_path).events()[1:]]

                def arrived(due=due):
                    ids = [json.loads(each)["id"] for each in heard.get("edge-diag/p/event", [])]
                    return list(dict.fromkeys(ids))[: len(due)] == due

                eventually(arrived)
                broker.stop()
    assert "alarm" in [json.loads(each)["event"] for each in heard["edge-diag/p/event"]]


def test_a_broker_that_never_answers_holds_nothing_up(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as mute, Emulator(signal(), speed=50) as sensor:
        address = f"mqtt://127.0.0.1:{mute.getsockname()[1]}"
        options = ("--port", sensor.port, "--duration", 19, "--state", tmp_path, "--mqtt", address)
        assert records("run", *options, timeout=25)[-1]["windows"] >= 8


def test_a_drives_speed_comes_in_and_nonsense_is_reported_once(broker):
    broker.start()
    publisher = Publisher("p", Broker("127.0.0.1", broker.port, False, None), Settings(speed_topic="drive"))
    with broker.listening() as (client, _):
        client.publish("drive", "1480", retain=True)
        eventually(lambda: publisher.inbox)
        for payload in ('{"rpm": -900.5}', "NaN", b"\xff", "1e9", "true", "[" * 9000, "", "0"):
            client.publish("drive", payload)
        eventually(lambda: publisher.inbox[-1] == Speed(0))
    found = [item.rpm if isinstance(item, Speed) else item.event for item in publisher.inbox]
    publisher.close({})
    assert found == [1480, 900.5, None, "speed_ignored", 0]


def test_a_standstill_that_a_drive_reported_is_not_believed_once_the_broker_is_gone(broker, tmp_path):
    broker.start()
    with broker.listening() as (client, _):
        client.publish("drive", "0", qos=1, retain=True).wait_for_publish()
    options = ("--state", tmp_path, "--mqtt", broker.address, "--speed-topic", "drive", *OPTIONS)
    with (
        Emulator(simulated_stream("outer"), speed=5) as sensor,
        running("--port", sensor.port, *options) as run,
    ):
        run.until(state="stopped")
        broker.stop()
        run.until(event="mqtt_lost")
        run.until(type="window", label="outer")


def test_a_late_will_is_undone_and_home_assistant_never_shows_a_dead_sensor_as_ok(broker):
    broker.start()
    publisher = Publisher("p", Broker("127.0.0.1", broker.port, False, None), Settings())
    with broker.listening() as (client, heard):

        def shown(findings=(), **fields):
            window = last_window() | {"t": len(heard.get("edge-diag/p/state", []))} | fields
            health = health_of("p", last_window(), findings, age_s=3600)
            health.note([window])
            publisher.publish(health)
            eventually(lambda: publisher.deliver({}) or len(heard.get("edge-diag/p/state", [])) > window["t"])
            state = json.loads(heard["edge-diag/p/state"][-1])
            configs = [json.loads(heard[topic][0]) for topic in list(heard) if topic.endswith("/config")]
            return {c["name"]: Template(c["value_template"]).render(value_json=state) for c in configs}

        healthy = shown()
        client.publish("edge-diag/p/availability", "offline", qos=1, retain=True).wait_for_publish()
        dead, alarm = (
            shown(state="sensor_fault", label=None),
            shown([standing("gear", "danger")], state="alarm", label=None),
        )
        eventually(lambda: heard["edge-diag/p/availability"][-3:] == ["offline", "online", "online"])
    publisher.close({})
    assert [each["Alarm"] for each in (healthy, dead, alarm)] == ["OFF", "None", "ON"]
    assert [each["Verdict"] for each in (healthy, dead, alarm)] == [
        "Healthy",
        "Sensor fault",
        "Danger: gear fault",
    ]
    assert time.time() - datetime.fromisoformat(dead["Last verdict"]).timestamp() >= 3600


def test_tls_and_a_password_are_checked_and_the_password_is_kept_nowhere(broker, tmp_path):
    folder, port = broker.folder, free_port()
    certificate = (
        "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key -out cert -subj /CN=b"
    )
    for command in (
        [program("openssl"), *certificate.split(), "-addext", "subjectAltName=IP:127.0.0.1"],
        [program("mosquitto_passwd"), "-c", "-b", "users", "pump", "s3cret"],
    ):
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
    broker.start(
        f"listener {port} 127.0.0.1\ncertfile {folder}/cert\nkeyfile {folder}/key\n"
        f"password_file {folder}/users"
    )

    def trouble(settings):
        publisher = Publisher("p", Broker("127.0.0.1", port, True, "pump"), settings)
        reason = eventually(lambda: publisher.inbox)[0].reason
        publisher.close({})
        return reason

    assert "CERTIFICATE_VERIFY_FAILED" in trouble(Settings(mqtt_password="s3cret"))
    assert "Not authorized" in trouble(Settings(mqtt_password="wrong", mqtt_ca=folder / "cert"))
    options = ("--mqtt", f"mqtts://pump@127.0.0.1:{port}", "--mqtt-ca", folder / "cert", "--state", tmp_path)
    environment = os.environ | {"EDGE_DIAG_MQTT_PASSWORD": "s3cret"}
    with (
        broker.listening() as (_, heard),
        Emulator(signal(), speed=5) as sensor,
        running("--port", sensor.port, "--name", "p", *options, env=environment) as run,
    ):
        eventually(lambda: "edge-diag/p/state" in heard)
        run.process.terminate()
        run.until(type="summary")
        assert not events(run.seen, "mqtt_lost")
        assert "s3cret" not in f"{run.seen} {run.process.stderr.read()} {heard}"
    assert b"s3cret" not in (tmp_path / "state.db").read_bytes()
