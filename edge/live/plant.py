"""One point's connections to the plant: broker, drive and notifications. Each is loaded only if used."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING

from edge.live.inputs import rest_s
from edge.outputs.health import Health
from edge.outputs.notifications.destinations import destinations
from edge.outputs.notifications.notifier import Notifier
from edge.settings.declared import Settings
from edge.settings.values import SNAPSHOTS, snapshot_source
from edge.storage.recorder import Recorder
from firmware_bridge.errors import UsageError
from firmware_bridge.stream import Notice, Speed

if TYPE_CHECKING:
    from edge.outputs.mqtt import Publisher


class Plant:
    """Nothing here waits for a peer, except at the end."""

    def __init__(self, name: str, settings: Settings) -> None:
        _check(settings)
        self._name, self._settings = name, settings
        self._destinations = destinations(settings)
        self.takes_events = bool(settings.mqtt or self._destinations)
        self._publisher: Publisher | None = None
        self._notifier: Notifier | None = None
        self._inboxes: list[deque[Notice | Speed]] = []

    @contextmanager
    def connected(self, recorder: Recorder) -> Iterator[None]:
        settings = self._settings
        with ExitStack() as stack:
            if settings.mqtt:
                from edge.outputs.mqtt import Publisher

                publisher = self._publisher = Publisher(self._name, settings.mqtt, settings, rest_s(settings))
                self._inboxes.append(publisher.inbox)
                stack.callback(lambda: recorder.note_sent(publisher.close(recorder.outbox)))
            if settings.speed_register:
                from edge.live.drive import Drive

                drive = Drive(settings.speed_register)
                self._inboxes.append(drive.inbox)
                stack.callback(drive.close)
            if self._destinations:
                self._notifier = Notifier(self._name, self._destinations, recorder)
                self._inboxes.append(self._notifier.inbox)
                stack.callback(self._notifier.close)
            yield

    def report(self, health: Health, recorder: Recorder) -> None:
        if self._notifier:  # first, as an event that the broker has confirmed leaves the outbox
            self._notifier.update()
        if self._publisher:
            self._publisher.publish(health)
        outbox = recorder.outbox
        recorder.note_sent(self._publisher.deliver(outbox) if self._publisher else list(outbox))

    def updates(self) -> Iterator[Notice | Speed]:
        """What the peers' threads have for the monitor."""
        for inbox in self._inboxes:
            while inbox:
                yield inbox.popleft()


def _check(settings: Settings) -> None:
    brokers = [settings.mqtt] if settings.mqtt else []
    if settings.port and settings.port.startswith(SNAPSHOTS):
        brokers.append(snapshot_source(settings.port)[0])
    if settings.speed_topic and not settings.mqtt:
        raise UsageError("--speed-topic needs a broker: add --mqtt mqtt://HOST.")
    if settings.speed_topic and settings.speed_register:
        raise UsageError("give either --speed-topic or --speed-register.")
    if (settings.mqtt_ca or settings.mqtt_cert) and not any(broker.tls for broker in brokers):
        raise UsageError("--mqtt-ca and --mqtt-cert are for TLS: start the --mqtt address with mqtts://.")
    if settings.mqtt_key and not settings.mqtt_cert:
        raise UsageError("--mqtt-key needs the certificate that it belongs to: add --mqtt-cert FILE.")
    if settings.mqtt_password and brokers and not any(broker.user for broker in brokers):
        raise UsageError("mqtt_password needs a user: write the address as mqtt://USER@HOST.")
