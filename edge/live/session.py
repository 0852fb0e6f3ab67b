"""One measuring point, from its sensor to its state and outputs."""

from __future__ import annotations

import errno
import sys
import threading
import time
import traceback
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import replace

from edge.live.duration import first_seconds
from edge.live.inputs import Input, check_input, open_input, point_name, rest_s
from edge.live.outage import Outage
from edge.live.plant import Plant
from edge.model.bundle import Model
from edge.monitor.pipeline import Monitor
from edge.outputs.health import Health
from edge.outputs.views import View
from edge.records import Record, event
from edge.settings.declared import Settings
from edge.storage.editor import Point
from edge.storage.naming import given_name, state_of
from edge.storage.places import default_state, refuse_folder_of_states
from edge.storage.reader import Site, Snapshot
from edge.storage.recorder import Recorder
from edge.storage.scratch import refuse_second_run
from firmware_bridge.errors import UserError
from firmware_bridge.stream import Block, Format, Item, Notice, Silence

REOPEN_AFTER_S = 5
# Points that start together retrain together. Letting only two at a time do so bounds the memory.
_TURNS = threading.Semaphore(2)


class Session:
    def __init__(self, settings: Settings, model: Model, view: View, *, patient: bool = False) -> None:
        """A `patient` session treats a port that cannot be read as a sensor fault, and keeps trying."""
        self._link, self._machine = settings.link(), settings.machine()
        check_input(settings)
        self._settings, self._model, self._view, self._patient = settings, model, view, patient
        self.name = point_name(settings)
        self.health = Health(Snapshot.at_start(self.name, self._machine, rest_s(settings)))
        self._plant, self._outage = Plant(self.name, settings), Outage()
        self._stopping = threading.Event()
        self._heard_s, self._heard_at = 0.0, time.monotonic()  # seconds of signal, and when the last came
        self._output_failing = False
        self._sensor: Input | None = None
        self._folder = state_of(settings.state, settings.name) if settings.state else default_state(self.name)

    def stop(self) -> None:
        """From any thread."""
        self._stopping.set()
        if sensor := self._sensor:
            sensor.stop()

    def run(self) -> None:
        """Until the duration is over or `stop` is called."""
        settings = self._settings
        refuse_second_run(self._folder)
        refuse_folder_of_states(self._folder)
        with ExitStack() as stack:
            # Opened before the state, so that a mistyped port leaves no state behind.
            sensor = None if self._patient else stack.enter_context(open_input(settings))
            name = settings.name or given_name(self._folder) or self.name
            point = Point(name, self._link.port, self._machine, settings.model, rest_s(settings))
            recorder = Recorder(self._folder, point, publishes=self._plant.takes_events)
            self._recorder = stack.enter_context(closing(recorder))
            with suppress(UserError):  # a read-only place may hold no state
                self.health.known = replace(
                    Site(self._folder).snapshot(),
                    name=self.name,
                    machine=self._machine,
                    rest_s=point.rest_s,
                    running=True,
                )
            self._view.follow(self.name, self.health.snapshot)
            self._start_monitor()
            stack.enter_context(self._plant.connected(recorder))
            self._report([])  # an alarm from the last run shows before the first window
            with self._output_may_fail():
                self._view.begin(self.name, f"watching {self._link.port}, with the state in {self._folder}")
            if sensor:
                self._listen(sensor)
            else:
                self._listen_patiently()
            self._feed_side_channels()
            *tail, summary = self._monitor.end()
            self._report(tail)
        # The last commit can fail too.
        notices = [*recorder.notices, *(each for each in self._plant.updates() if isinstance(each, Notice))]
        last_words = [event(self._link.port, self._heard_s, n.event, n.reason) for n in notices]
        self._view.show(self.name, [*last_words, summary])

    def _start_monitor(self) -> None:
        self._monitor = Monitor(self._model, self._recorder.memory)
        self._monitor.begin(self._link.port, self._machine)

    def _listen(self, sensor: Input) -> None:
        self._sensor, duration, rate_hz = sensor, self._settings.duration, 1.0
        if self._stopping.is_set():
            return
        for item in first_seconds(sensor, duration and duration - self._heard_s):
            if isinstance(item, Format):
                rate_hz = item.rate_hz
            elif isinstance(item, Block):
                self._check_sensor(sensor.identity)
                self.health.samples += len(item.samples)
                self._heard_s += len(item.samples) / rate_hz
                self._heard_at = time.monotonic()
            self._feed(item)
            self._feed_side_channels()

    def _listen_patiently(self) -> None:
        while not self._stopping.is_set():
            try:
                with open_input(self._settings) as sensor:
                    self._listen(sensor)
                return
            except BrokenPipeError:
                raise
            except UserError as error:
                trouble = " ".join(str(error).split())
            except Exception as error:
                # Even a defect that one sensor's signal sets off must leave the other points running.
                traceback.print_exc()
                trouble = f"an internal error, which the log shows in full: {error!r}"
                self._start_monitor()
            for _ in range(REOPEN_AFTER_S):
                self._feed(Silence(time.monotonic() - self._heard_at, trouble))
                self._feed_side_channels()
                self._stopping.wait(1)

    def _feed(self, item: Item) -> None:
        self._recorder.note_item(item)
        self._monitor.now = time.time()
        with _TURNS:
            records = self._monitor.feed(item)
        self._report(records)

    def _feed_side_channels(self) -> None:
        notices = self._recorder.notices
        while notices:
            self._feed(notices.pop(0))
        for item in self._plant.updates():
            self._feed(item)
        if notice := self._outage.follow(self.health.window, time.monotonic()):
            self._feed(notice)

    def _check_sensor(self, identity: str | None) -> None:
        if not identity or self._recorder.note_sensor(identity) == (self._monitor.frozen is None):
            return
        if self._monitor.frozen:
            self._monitor.frozen = None
            self._feed(Notice("sensor_confirmed", f"{identity} is this point's sensor: learning resumes."))
            return
        self._monitor.frozen = (
            f"the baseline belongs to sensor {self._recorder.sensor}, but {identity} is attached"
        )
        remedy = (
            "If cables were swapped, swap them back; if it was replaced, run `edge-diag accept --sensor`."
        )
        self._feed(Notice("sensor_changed", f"{self._monitor.frozen}, so learning is suspended. {remedy}"))

    def _report(self, records: list[Record]) -> None:
        monitor, recorder, health = self._monitor, self._recorder, self.health
        assert monitor.memory is not None
        # Saved first: an alarm that has been reported must outlast a power cut.
        recorder.record(records, monitor.memory, monitor.last_signal)
        if recorder.memory is not monitor.memory:
            monitor.memory = recorder.memory
        known, sensors = health.known, (recorder.sensor, recorder.other_sensor)
        if known.overview is not recorder.overview or (known.sensor, known.other_sensor) != sensors:
            health.known = replace(
                known, overview=recorder.overview, sensor=sensors[0], other_sensor=sensors[1]
            )
        health.note(records)
        self._plant.report(health, recorder)
        health.storage_failing, health.outbox = recorder.failing, len(recorder.outbox)
        if records:
            with self._output_may_fail():
                self._view.show(self.name, records)

    @contextmanager
    def _output_may_fail(self) -> Iterator[None]:
        """Standard output may be on a full disk, or a terminal that is gone. An alarm has other ways out."""
        try:
            yield
            self._output_failing = False
        except OSError as error:
            if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EIO):
                raise
            if not self._output_failing:
                with suppress(OSError):
                    print(f"cannot write the output: {error.strerror}. Monitoring goes on.", file=sys.stderr)
            self._output_failing = True
