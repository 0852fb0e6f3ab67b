"""Publishes one point over MQTT. All waiting for the network happens in paho's thread."""

from __future__ import annotations

import json
import threading
import time
from collections import deque
from collections.abc import Mapping
from contextlib import suppress
from itertools import islice
from typing import Any

from paho.mqtt.client import Client, MQTTMessage

from edge.machine.components import RPM_LIMITS
from edge.outputs import remedies, verdict
from edge.outputs.broker import connect, failure, new_client, refusal
from edge.outputs.health import Health
from edge.outputs.home_assistant import announcements
from edge.settings.declared import Settings
from edge.settings.values import Broker
from edge.storage.events import StoredEvent, iso_time
from edge.storage.places import path_segment
from firmware_bridge.stream import Notice, Speed

IN_FLIGHT = 20
FAREWELL_S = 2.0


class Publisher:
    """A connection for each point, because each needs a last will of its own."""

    def __init__(self, name: str, broker: Broker, settings: Settings, rest_s: float = 0.0) -> None:
        self.inbox: deque[Notice | Speed] = deque(maxlen=100)  # for the monitor, from paho's thread
        self._broker, self._speed_topic = broker, settings.speed_topic
        self._base = f"edge-diag/{path_segment(name)}"
        self._announcements = announcements(name, self._base, rest_s) if settings.home_assistant else {}
        self._retained: dict[str, str] = {}
        self._published: tuple[object, object] = None, None  # the window and the memory behind them
        self._in_flight: dict[int, str] = {}  # event ids, by paho's message id
        self._confirmed: deque[int] = deque()
        self._trouble: str | None = None
        self._rpm: float | None = None
        self._speed_was_bad = False
        self._tried = threading.Event()
        self._online = self._greeted = False

        client = self._client = new_client(broker, settings)
        client.will_set(f"{self._base}/availability", "offline", qos=1, retain=True)
        client.on_connect = self._on_connect
        client.on_connect_fail = lambda *_: self._lose(failure())
        client.on_disconnect = lambda *_: self._lose("the connection broke")
        client.on_publish = lambda _client, _data, message_id, *_: self._confirmed.append(message_id)
        client.on_message = self._on_speed
        connect(client, broker)

    def publish(self, health: Health) -> None:
        """For each window, and when a person changes the state between a sensor's snapshots."""
        window, known = health.window, health.known
        same_window, same_memory = window is self._published[0], known is self._published[1]
        if window is None or (same_window and (same_memory or not known.rest_s)):
            return
        self._published, now = (window, known), health.snapshot()
        said, wall = verdict.of_point(now), time.time()
        self._retained = {
            f"{self._base}/state": json.dumps(
                {
                    **window,
                    # Just after a reset nothing is known, which matters where the next window is far off.
                    "state": said.state or (None if now.rest_s else window["state"]),
                    "severity": now.overview["alarm"] and now.overview["alarm"]["severity"],
                    "time": iso_time(wall - (now.age_s or 0)),
                    "verdict_time": None if now.verdict_age_s is None else iso_time(wall - now.verdict_age_s),
                    "verdict": said.record(),
                    "acknowledged": now.overview["acknowledged"],
                    "confirmations": now.overview["confirmations"],
                    "standing": list(map(remedies.published, now.overview["findings"])),
                }
            ),
            f"{self._base}/label": window["label"] or "none",
            # Each time, as the broker may send the will of a broken connection after the next one is up.
            f"{self._base}/availability": "online",
        }
        if self._online and self._greeted:
            self._publish_retained(self._retained)

    def _publish_retained(self, messages: Mapping[str, str]) -> None:
        # At most once: a backlog of old verdicts is of no use, and each connection repeats the latest.
        for topic, payload in messages.items():
            self._client.publish(topic, payload, retain=True)

    def deliver(self, outbox: Mapping[str, StoredEvent]) -> list[str]:
        """Sends what it can of the outbox, and returns the ids that the broker has confirmed."""
        done = []
        while self._confirmed:
            if each := self._in_flight.pop(self._confirmed.popleft(), None):
                done.append(each)
        if not self._online:
            return done
        if not self._greeted:
            self._greeted = True
            self._publish_retained(self._announcements | self._retained)
        if self._in_flight:  # paho repeats these after a reconnection, and new ones must not overtake them
            return done
        for record in islice((record for each, record in outbox.items() if each not in done), IN_FLIGHT):
            payload = json.dumps({**record, "time": iso_time(record["time"])})
            self._in_flight[self._client.publish(f"{self._base}/event", payload, qos=1).mid] = record["id"]
        return done

    def close(self, outbox: Mapping[str, StoredEvent]) -> list[str]:
        """Gives the broker a moment to take the rest of the outbox. Returns the ids that it confirmed."""
        deadline, left = time.monotonic() + FAREWELL_S, dict(outbox)
        self._tried.wait(FAREWELL_S / 2)
        while True:
            for each in self.deliver(left):
                left.pop(each, None)
            if not (left and self._online and time.monotonic() < deadline):
                break
            time.sleep(0.01)
        if self._online:
            farewell = self._client.publish(f"{self._base}/availability", "offline", qos=1, retain=True)
            with suppress(RuntimeError):  # the connection has just broken, so the will says the same
                farewell.wait_for_publish(FAREWELL_S / 2)
        self._client.on_disconnect = None  # a planned disconnect is no `mqtt_lost`
        # paho's thread ends by itself. Joining it could mean waiting for a name server.
        self._client.disconnect()
        return [each for each in outbox if each not in left]

    def _on_connect(self, client: Client, _data: Any, _flags: Any, reason: Any, _properties: Any) -> None:
        if reason.is_failure:
            self._lose(refusal(reason))
            return
        if self._speed_topic:
            client.subscribe(self._speed_topic)
        if self._trouble:
            self.inbox.append(Notice("mqtt_restored", f"connected to the broker at {self._broker.host}."))
        self._trouble, self._greeted, self._online = None, False, True
        self._tried.set()

    def _lose(self, cause: str) -> None:
        self._online = False
        if self._trouble is None:
            self._trouble = cause
            where = f"{self._broker.host}:{self._broker.port}"
            reason = f"cannot publish to {where}: {cause}. Events are kept until the broker takes them."
            self.inbox.append(Notice("mqtt_lost", reason))
        self._note_speed(None)  # or a last speed of 0 would hide a machine that starts
        self._tried.set()

    def _on_speed(self, _client: Client, _data: Any, message: MQTTMessage) -> None:
        rpm = _rpm(bytes(message.payload))
        is_bad = rpm is None and message.payload not in (b"", b"null")
        self._note_speed(rpm)
        if is_bad and not self._speed_was_bad:
            expected = f'rpm up to {RPM_LIMITS[1]:.0f}, as 1480 or {{"rpm": 1480}}'
            seen = f"{self._speed_topic} carried {message.payload[:40]!r}"
            self.inbox.append(
                Notice("speed_ignored", f"{seen}, and not {expected}. The speed is found from the signal.")
            )
        self._speed_was_bad = is_bad

    def _note_speed(self, rpm: float | None) -> None:
        if rpm != self._rpm:
            self._rpm = rpm
            self.inbox.append(Speed(rpm))


def _rpm(payload: bytes) -> float | None:
    try:
        value = json.loads(payload[:10_000])
        rpm = abs(float(str(value["rpm"] if isinstance(value, dict) else value)))  # reverse is negative
    except (ValueError, KeyError, RecursionError):
        return None
    return rpm if rpm <= RPM_LIMITS[1] else None
