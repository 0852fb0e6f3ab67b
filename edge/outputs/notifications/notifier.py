"""Delivers one point's notifications. Each destination has a thread, so none holds up another."""

from __future__ import annotations

import threading
import time
from collections import deque
from collections.abc import Sequence

from edge.outputs.notifications.destinations import Destination
from edge.outputs.notifications.message import ALARMS, Notification
from edge.outputs.notifications.outbox import Outbox
from edge.storage.recorder import Recorder
from firmware_bridge.stream import Notice, Speed

RETRY_AFTER_S = (2.0, 120.0)  # doubles from the first to the second
FAREWELL_S = 10.0
# One try at a time for each destination: it takes a process, and twenty points may alarm together.
_TURNS: dict[str, threading.Lock] = {}


class Notifier:
    """For the point's thread, which never waits here before `close`."""

    def __init__(self, point: str, destinations: Sequence[Destination], recorder: Recorder) -> None:
        self.inbox: deque[Notice | Speed] = deque(maxlen=100)  # for the monitor
        self._recorder = recorder
        self._outbox = Outbox(point, [each.key for each in destinations], recorder.notifications)
        self._senders = [_Sender(each, self.inbox) for each in destinations]
        self._offered: object = None
        self._hand_out()

    def update(self) -> None:
        """Takes new events from the recorder, and has it save what still waits."""
        recorder, changed = self._recorder, False
        findings = recorder.overview["findings"]
        # While a broker is away its events pile up, and need no second look.
        if (offered := (next(reversed(recorder.outbox), None), findings)) != self._offered:
            self._offered, changed = offered, self._outbox.take(recorder.outbox, findings)
        for sender in self._senders:
            for event_id in sender.collect():
                self._outbox.delivered(sender.destination.key, event_id)
                changed = True
        if changed:
            recorder.note_notifications(self._outbox.saved())
            self._hand_out()

    def _hand_out(self) -> None:
        for sender in self._senders:
            sender.offer(self._outbox.waiting(sender.destination.key))

    def close(self) -> None:
        """Gives the destinations that work a moment to take the rest. The next run sends what is left."""
        deadline = time.monotonic() + FAREWELL_S
        while time.monotonic() < deadline and any(sender.busy for sender in self._senders):
            time.sleep(0.02)
        for sender in self._senders:
            sender.stop()
        self.update()


class _Sender:
    def __init__(self, destination: Destination, inbox: deque[Notice | Speed]) -> None:
        self.destination, self._inbox = destination, inbox
        self._queue: list[Notification] = []
        self._delivered: list[str] = []  # until they are collected
        self._failing = self._stopped = self._offered = False
        self._changed = threading.Condition()
        threading.Thread(target=self._run, name="notify", daemon=True).start()

    @property
    def busy(self) -> bool:
        return bool(self._queue) and not self._failing

    def offer(self, waiting: list[Notification]) -> None:
        """`waiting` may still hold what was delivered a moment ago."""
        with self._changed:
            known = {each["id"] for each in self._queue}
            ids = [each["id"] for each in waiting]
            done = max((ids.index(each) + 1 for each in self._delivered if each in ids), default=0)
            self._queue = waiting[done:]
            self._offered |= any(each["id"] not in known for each in self._queue)
            self._changed.notify()

    def collect(self) -> list[str]:
        with self._changed:
            delivered, self._delivered = self._delivered, []
        return delivered

    def stop(self) -> None:
        with self._changed:
            self._stopped = True
            self._changed.notify()
        self.destination.abort()

    def _run(self) -> None:
        rest_s = RETRY_AFTER_S[0]
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._queue or self._stopped)
                if self._stopped:
                    return
                queue, self._offered = self._queue, False
            # In order, except that a notification which keeps failing must not hold back an alarm.
            alarm = next((each for each in queue if each["event"] in ALARMS), queue[0])
            if self._try(queue[0]) or (alarm is not queue[0] and self._try(alarm)):
                rest_s = RETRY_AFTER_S[0]
                continue
            with self._changed:
                self._changed.wait_for(lambda: self._offered or self._stopped, rest_s)
            rest_s = min(2 * rest_s, RETRY_AFTER_S[1])

    def _try(self, notice: Notification) -> bool:
        name = self.destination.name
        with _TURNS.setdefault(self.destination.key, threading.Lock()):
            trouble = "stopped" if self._stopped else self.destination.send(notice)
        if trouble is None:
            if self._failing:
                self._inbox.append(Notice("notify_restored", f"{name} takes notifications again."))
            with self._changed:
                self._delivered.append(notice["id"])
                ids = [each["id"] for each in self._queue]
                self._queue = self._queue[ids.index(notice["id"]) + 1 if notice["id"] in ids else 0 :]
        elif not (self._failing or self._stopped):
            reason = f"{name} took no notification: {trouble}. It is kept, and tried again."
            self._inbox.append(Notice("notify_failed", reason))
        self._failing = trouble is not None
        return trouble is None
