"""Snapshots that a wireless sensor publishes over MQTT, as blocks with a gap after each."""

from __future__ import annotations

import hashlib
import queue
import socket
import threading
import time
from collections import deque
from collections.abc import Iterator
from typing import Any

from paho.mqtt.client import Client, MQTTMessage

from edge.live.inputs import BETWEEN_SNAPSHOTS, point_name, rest_s
from edge.live.inputs.payloads import snapshot_items
from edge.outputs.broker import connect, failure, new_client, refusal
from edge.outputs.wording import span_text
from edge.settings.declared import Settings
from edge.settings.values import snapshot_source
from firmware_bridge.errors import UserError
from firmware_bridge.stream import Block, Item, Notice, Silence

IDLE_S = 0.25
WAITING_KEPT = 64  # at QoS 0. At QoS 1 the broker holds back what is not acked


class Snapshots:
    """A message is acked once it is judged, so the broker keeps it through a crash or a restart."""

    identity: str | None = None

    def __init__(self, settings: Settings, *, resume: bool = True) -> None:
        self._settings, self._resume = settings, resume
        self._broker, self._topic = snapshot_source(settings.link().port)
        self._arrivals: queue.SimpleQueue[MQTTMessage | Notice] = queue.SimpleQueue()
        self._stopped = threading.Event()
        self._trouble: str | None = None
        self._dropping = False
        self._judged: deque[int] = deque(maxlen=WAITING_KEPT)  # hashes of the latest payloads
        self._told: deque[Notice] = deque(maxlen=20)
        owner = f"{socket.gethostname()} {point_name(settings)} {self._topic}"
        session = "edgediag" + hashlib.sha256(owner.encode()).hexdigest()[:15]  # any broker takes 23 letters
        client = self._client = new_client(self._broker, settings, session if resume else "")
        client.on_connect, client.on_subscribe = self._on_connect, self._on_subscribe
        client.on_connect_fail = lambda *_: self._lose(failure())
        client.on_disconnect = lambda *_: self._lose("the connection broke")
        client.on_message = self._on_message

    def __enter__(self) -> Snapshots:
        connect(self._client, self._broker)
        return self

    def __exit__(self, *_: object) -> None:
        self._client.disconnect()

    def stop(self) -> None:
        self._stopped.set()

    def __iter__(self) -> Iterator[Item]:
        heard_s = time.monotonic()
        while not self._stopped.is_set():
            try:
                arrival = self._arrivals.get(timeout=IDLE_S)
            except queue.Empty:
                yield self._silence(time.monotonic() - heard_s)
                continue
            if isinstance(arrival, Notice):
                yield arrival
                continue
            for item in self._items(arrival):
                heard_s = time.monotonic() if isinstance(item, Block) else heard_s
                yield item
            if self._resume:
                self._client.ack(arrival.mid, arrival.qos)
            yield self._silence(time.monotonic() - heard_s)  # unreadable messages count as silence

    def _items(self, message: MQTTMessage) -> Iterator[Item]:
        digest = hash(payload := bytes(message.payload))
        # A retained message is of unknown age, and comes again with each connection.
        if message.retain or not payload or (message.dup and digest in self._judged):
            return
        self._judged.append(digest)
        try:
            for item in snapshot_items(payload, self._settings):
                if isinstance(item, Notice):
                    if item in self._told:
                        continue
                    self._told.append(item)
                yield item
        except UserError as error:
            yield Notice(
                "unreadable", f"a message on {self._topic} is left out: {' '.join(str(error).split())}"
            )
        yield BETWEEN_SNAPSHOTS

    def _silence(self, seconds: float) -> Silence:
        """It counts only once a snapshot is overdue."""
        cause = self._trouble or "check the sensor's battery, the topic, and --snapshot-interval"
        reason = f"no snapshot on {self._topic} for {span_text(seconds)}: {cause}"
        return Silence(seconds if seconds > rest_s(self._settings) else 0.0, reason)

    def _on_connect(self, client: Client, _data: Any, _flags: Any, reason: Any, _properties: Any) -> None:
        if reason.is_failure:
            self._lose(refusal(reason))
        else:
            client.subscribe(self._topic, qos=1)

    def _on_subscribe(self, _client: Client, _data: Any, _id: int, reasons: Any, _properties: Any) -> None:
        if reasons[0].is_failure:
            self._lose("it refuses the subscription. Let this user read the topic")
            return
        name = "mqtt_restored" if self._trouble else "subscribed"
        self._arrivals.put(Notice(name, f"waiting for snapshots on {self._topic} at {self._broker.host}."))
        self._trouble = None

    def _lose(self, cause: str) -> None:
        if self._trouble is None:
            self._trouble = f"cannot listen to {self._broker.host}:{self._broker.port}: {cause}"
            self._arrivals.put(Notice("mqtt_lost", f"{self._trouble}. It is tried again."))

    def _on_message(self, _client: Client, _data: Any, message: MQTTMessage) -> None:
        dropping = not message.qos and self._arrivals.qsize() >= WAITING_KEPT
        if not dropping:
            self._arrivals.put(message)
        elif not self._dropping:
            reason = "snapshots come faster than they are judged, and some are left out: publish at QoS 1"
            self._arrivals.put(Notice("gap", reason))
        self._dropping = dropping
