"""Saves what `run` finds, in few writes, and keeps its memory in step with other processes.

Three kinds of write, for the sake of SD cards:
- a milestone, such as an alarm or an adaptation, is committed before `record` returns;
- other events, counts towards an alarm and steps of commissioning are too, within a daily allowance of bytes;
- all else waits for the next periodic commit. Readers see it meanwhile through `scratch`.
"""

from __future__ import annotations

import json
import os
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from edge.baseline.memory import Memory
from edge.records import Record, WindowRecord
from edge.storage import waterfall
from edge.storage.allowance import Allowance
from edge.storage.captures import BUDGET_BYTES, Captures
from edge.storage.database import EVENTS_KEPT, Database, ReadOnlyState, StorageError, reading
from edge.storage.editor import Point, make_folder, repair, store_memory, stored_memory
from edge.storage.events import LASTING, MILESTONES, StoredEvent, stamped
from edge.storage.places import CAPTURES, DATABASE, is_state
from edge.storage.scratch import Scratch, claim
from edge.storage.signals import Signal
from edge.storage.trend import ROWS_KEPT, Trend
from firmware_bridge.errors import UserError
from firmware_bridge.stream import Format, Item, Notice, Samples

COMMIT_EVERY_S = 900.0
RETRY_EVERY_S = 30.0
POLL_EVERY_S = 0.25
LIVE_SIGNAL_EVERY_S = 5.0
SAVED_SIGNAL_EVERY_S = 6 * 3600.0
COMMIT_BYTES = 32_000  # the pages that the smallest commit touches, in the journal and the database
ALLOWANCE_BYTES_A_DAY = 1_500_000  # for events; as much again for the memory, and half for raw signal
CAPTURE_BYTES_A_DAY = 8_000_000  # once an alarm that comes and goes has used up the captures' whole budget
REPEATS_KEPT = 50  # routine events of one name between periodic commits
UNSAVED_EVENTS_KEPT = 1000
_COUNTS_SAVED, _DRAFT_WINDOWS_SAVED = 3, 8


@dataclass(frozen=True)
class Clock:
    wall: Callable[[], float] = time.time  # only ever stamps
    steady: Callable[[], float] = time.monotonic  # drives every timer


class Recorder:
    """Holds the state's lock until it is closed. For one thread at a time."""

    def __init__(self, folder: Path, point: Point, *, publishes: bool = False, clock: Clock | None = None):
        self.notices: list[Notice] = []  # for the caller to take and report
        self.outbox: dict[str, StoredEvent] = {}  # events that the outputs have not taken, by id
        self.failing = False
        self._clock = clock or Clock()
        self._point, self._publishes = point.as_fact(), publishes
        self._facts: dict[str, Any] = {"point": self._point, "publishes": publishes}  # to be saved
        self._run = self._facts["run"] = os.urandom(8).hex()  # stays in a state whose `run` was killed
        self._events: list[StoredEvent] = []
        self._sent: set[str] = set()
        self._repeats: Counter[str] = Counter()
        self._latest: dict[str, Any] | None = None
        self._signal: Signal | None = None
        self._signal_wanted = self._urgent = self._unshown = False
        self._progressed = False
        self._asked = False  # to save the memory whatever the allowance, as a person is about to act on it
        self._for_events, self._for_memory, self._for_signal = (
            Allowance(self._clock.steady, daily, daily / 2)
            for daily in (ALLOWANCE_BYTES_A_DAY, ALLOWANCE_BYTES_A_DAY, ALLOWANCE_BYTES_A_DAY / 2)
        )
        self._for_captures = Allowance(self._clock.steady, CAPTURE_BYTES_A_DAY, BUDGET_BYTES)
        now = self._latest_at = self._clock.steady()
        self._due = {"commit": now + COMMIT_EVERY_S}
        self._captures = Captures(folder / CAPTURES)
        self._folder = folder
        with ExitStack() as stack:
            self._held = stack.enter_context(ExitStack())
            self._file: os.stat_result | None = None  # None while the database is not open
            self._scratch: Scratch | None = None
            self._read_only = False
            try:
                self._open()
                with self._database.transaction():
                    self._resume(self._database)
            except ReadOnlyState:
                self._open_read_only()
            self._commit()
            self._cleanup = stack.pop_all()

    def _resume(self, database: Database) -> None:
        self._adopt(database)
        self.notifications: Any = database.fact("notifications")  # as last noted
        self._verdict_at = self._resumed_verdict_at(database.fact("latest"))
        self._traces = waterfall.stored(database)
        self._trend = Trend(row for step in ROWS_KEPT for row in database.trend(step, 1))

    def _open_read_only(self) -> None:
        """A machine is better watched with nothing kept than not at all."""
        folder, self._read_only = self._folder, True
        if folder.is_dir():
            self._held.callback(os.close, claim(folder))
            self._scratch = self._held.enter_context(closing(Scratch(folder)))
        with (
            reading(folder) if is_state(folder) else closing(Database(folder, writable=False, absent=True))
        ) as database:
            self._resume(database)

    def _open(self) -> None:
        self._file = None
        make_folder(self._folder)
        self._held.close()
        self._held.callback(os.close, claim(self._folder))
        if damage := repair(self._folder):
            self.notices.append(Notice("state_damaged", damage))
        self._database = self._held.enter_context(closing(Database(self._folder, writable=True)))
        self._scratch = self._held.enter_context(closing(Scratch(self._folder)))
        self._file = (self._folder / DATABASE).stat()

    def _reopen_if_gone(self) -> None:
        """All that is known goes into the new state. One that was put in its place is taken over."""
        with suppress(FileNotFoundError):
            if self._file and os.path.samestat(self._file, (self._folder / DATABASE).stat()):
                return
        self._open()
        if self._read_only:
            self._read_only, self._urgent = False, True
            return
        self._revision, self._saved_memory = 0, Memory()
        self._saved_milestones = _milestones(self._saved_memory.overview())
        self._facts |= {"point": self._point, "publishes": self._publishes, "latest": self._latest}
        self._facts |= {"sensor": self.sensor, "other_sensor": self.other_sensor}
        self._facts |= {"notifications": self.notifications, "run": self._run}
        self._urgent = self._unshown = self._signal_wanted = True
        reason = (
            f"the state in {self._folder} was deleted or replaced while in use. Its history is gone, but a "
            "baseline and any alarm are kept there. To start anew, run `edge-diag learn --reset`."
        )
        self.notices.append(Notice("state_damaged", reason))

    def close(self) -> None:
        with self._cleanup:
            with self._failure_reported():
                self._captures.finish()
            self._asked, self._facts["run"] = True, None
            self._commit(periodic=True)
            self._save_signal()

    def _resumed_verdict_at(self, latest: dict[str, Any] | None) -> float | None:
        if not latest or latest["unjudged_s"] is None:
            return None
        return float(
            self._clock.steady() - max(0, self._clock.wall() - latest["time"]) - latest["unjudged_s"]
        )

    @property
    def verdict_age_s(self) -> float | None:
        """Since the last window with a label, be it of an earlier run."""
        return None if self._verdict_at is None else round(self._clock.steady() - self._verdict_at, 1)

    @property
    def overview(self) -> Mapping[str, Any]:
        """Of `self.memory`."""
        return self._overview

    def _adopt(self, database: Database) -> None:
        self.memory = self._saved_memory = stored_memory(database)
        self._overview, self._progressed = self.memory.overview(), False
        self._saved_milestones = _milestones(self._overview)
        self._follow(database)

    def _follow(self, database: Database) -> None:
        self._revision = database.revision()
        self.sensor: str | None = database.fact("sensor")
        self.other_sensor: str | None = database.fact("other_sensor")
        if self._publishes:
            self.outbox |= {e["id"]: e for e in database.unsent_events() if e["id"] not in self._sent}
        self._unshown = True

    def _catch_up(self) -> None:
        """Takes over another process's change, unless it was made in ignorance of an alarm."""
        if self._database.revision() == self._revision:
            return
        if self.memory.alarm is None or _milestones(self._overview)[0] == self._saved_milestones[0]:
            self._adopt(self._database)
            return
        self._follow(self._database)
        reason = (
            "an alarm arose while the baseline was being changed. The alarm stands, and the change does not."
        )
        self.notices.append(Notice("change_undone", reason))

    def _is_due(self, job: str, every_s: float) -> bool:
        now = self._clock.steady()
        if now < self._due.get(job, now):
            return False
        self._due[job] = now + every_s
        return True

    def note_sensor(self, identity: str) -> bool:
        """Whether this is the sensor that the baseline belongs to. The first one seen is."""
        if self.sensor is None:
            self.sensor = self._facts["sensor"] = identity
            self._urgent = True
        other = None if identity == self.sensor else identity
        if other != self.other_sensor:
            self.other_sensor = self._facts["other_sensor"] = other
            self._urgent = True
        return other is None

    def note_item(self, item: Item) -> None:
        with self._failure_reported():
            self._captures.add(item)

    def note_sent(self, ids: Iterable[str]) -> None:
        for each in ids:
            self.outbox.pop(each, None)
            self._sent.add(each)

    def note_notifications(self, waiting: object) -> None:
        """Saved in one commit with what `note_sent` is told next, so an event is always in one of the two."""
        self.notifications = self._facts["notifications"] = waiting
        self._urgent = True

    def record(
        self, records: Iterable[Record], memory: Memory, signal: tuple[Format, Samples] | None
    ) -> None:
        """Call it before reporting the records, and go on from `self.memory`."""
        if memory is not self.memory:
            self._progressed |= bool(_progress(memory) - _progress(self.memory))
            self.memory, self._overview = memory, memory.overview()
            self._urgent |= _milestones(self._overview) != self._saved_milestones
        window, wall = None, self._clock.wall()
        for record in records:
            if record["type"] == "window":
                self._add_window(window := record, wall)
            elif record["type"] == "event":
                self._add_event(stamped(record, wall))
        if window:
            self._due.pop("poll", None)  # so that a person's change is never more than one window late
        if window and signal and not (self._signal and self._signal.samples is signal[1]):
            self._signal = Signal(wall, window, *signal)
            if (traces := waterfall.extended(self._traces, self._signal)) is not self._traces:
                self._traces = self._facts["waterfall"] = traces
            if self._scratch and self._is_due("live signal", LIVE_SIGNAL_EVERY_S):
                self._scratch.write("signal", self._signal.to_bytes())
        self._save_what_is_due()

    def _add_window(self, window: WindowRecord, wall: float) -> None:
        states = {self._latest["window"]["state"] if self._latest else None, window["state"]}
        if len(states) > 1:
            self._due.pop("live signal", None)
            self._signal_wanted |= states != {"learning", "ok"}
        self._latest_at, self._unshown = self._clock.steady(), True
        if window["label"]:
            self._urgent |= self._verdict_at is None  # no power cut may make it seem that nothing was judged
            self._verdict_at = self._latest_at
        self._latest = self._facts["latest"] = {
            "window": window,
            "time": wall,
            "unjudged_s": self.verdict_age_s,
        }
        self._trend.add(window, wall)
        self._captures.note_window(window["seconds"])

    def _add_event(self, stored: StoredEvent) -> None:
        if stored["event"] in MILESTONES:
            self._urgent = True
        else:
            self._repeats[stored["event"]] += 1
            if self._repeats[stored["event"]] > REPEATS_KEPT:
                return
        if stored["event"] in ("alarm", "escalated") and self._for_captures:
            with self._failure_reported():
                stored["capture"] = self._captures.start()
                self._for_captures.spend(self._captures.cost_bytes)
        self._events.append(stored)
        if len(self._events) > UNSAVED_EVENTS_KEPT:
            self._events.remove(_most_dispensable(self._events))
        if self._publishes:
            self.outbox[stored["id"]] = stored
            if len(self.outbox) > EVENTS_KEPT:
                del self.outbox[_most_dispensable(self.outbox.values())["id"]]
        self._unshown = True

    def _save_what_is_due(self) -> None:
        if polling := self._is_due("poll", POLL_EVERY_S):
            with self._failure_reported():
                self._reopen_if_gone()
        if self._is_due("commit", COMMIT_EVERY_S):
            self._commit(periodic=True)
        elif self._urgent or (self.failing and self._is_due("retry", RETRY_EVERY_S)):
            self._commit()
        elif self._progressed and self._for_memory and not self.failing:
            self._commit()
            self._for_memory.spend(COMMIT_BYTES)
        elif (self._events or self._sent) and self._for_events and not self.failing:
            self._for_events.spend(COMMIT_BYTES)
            self._commit()
        if polling and self._file:
            with self._failure_reported(), self._database.transaction():
                self._catch_up()
                self._asked = bool(self._database.fact("save_wanted"))
            if self._asked and not self.failing:
                self._facts["save_wanted"] = False
                self._commit(periodic=True)
        if self._unshown and self._is_due("show", POLL_EVERY_S):
            self._show()

    def _show(self) -> None:
        unsaved = {
            "run": self._run,
            "point": self._point,
            "latest": self._latest,
            "monotonic": self._latest_at,
            "revision": self._revision,
            "overview": self._overview,
            "events": self._events,
            "trend": list(self._trend.unsaved.values()),
        }
        if self._scratch:
            self._scratch.write("unsaved", json.dumps(unsaved).encode())
        self._unshown = False

    def _commit(self, *, periodic: bool = False) -> None:
        self._urgent = False
        if periodic:
            self._sum_up_repeats()
        with self._failure_reported():
            self._reopen_if_gone()
            database = self._database
            with database.transaction(write=True):
                self._catch_up()
                must = self._asked or _milestones(self._overview) != self._saved_milestones
                # A drive has many speeds. Beyond the first, an unfinished one is saved on closing.
                spared = self.memory.drafts and self.memory.bands and not self._asked
                memory = replace(self.memory, drafts=()) if spared else self.memory
                saved = vars(self._saved_memory)
                differs = any(value is not saved[name] for name, value in vars(memory).items())
                with_memory = differs and (must or bool(self._for_memory))
                memory_bytes = store_memory(database, memory) if with_memory else 0
                database.set_facts(self._facts)
                database.add_events(self._events)
                if self._sent:
                    database.mark_sent(self._sent)
                if periodic:
                    database.set_trend(self._trend.unsaved.values())
                revision = database.revision()
            self._revision = revision
            if with_memory:
                self._saved_memory, self._saved_milestones = memory, _milestones(self._overview)
                self._for_memory.spend(0 if must else 2 * memory_bytes)  # the journal takes as much again
            self._progressed &= differs and not with_memory
            self._facts, self._events, self._sent, self._asked = {}, [], set(), False
            if periodic:
                self._trend.unsaved.clear()
            if self.failing:
                self.failing = False
                self.notices.append(Notice("storage_restored", "the state is being saved again."))
        may_save = self._signal and self._for_signal and not self.failing
        if may_save and (self._is_due("saved signal", SAVED_SIGNAL_EVERY_S) or self._signal_wanted):
            self._save_signal()

    def _sum_up_repeats(self) -> None:
        for name, count in self._repeats.items():
            if count > REPEATS_KEPT:
                left_out = f"{count - REPEATS_KEPT} more `{name}` events in {COMMIT_EVERY_S / 60:.0f} minutes"
                self.notices.append(Notice("repeated", f"{left_out} were neither saved nor published."))
        self._repeats.clear()

    def _save_signal(self) -> None:
        """In a commit of its own, so that an alarm fits on a disk that has no room for this."""
        if self._signal and self._file:
            data, self._signal_wanted = self._signal.to_bytes(), False
            self._for_signal.spend(COMMIT_BYTES + 2 * len(data))
            with self._failure_reported(), self._database.transaction(write=True):
                self._database.set_signal(data)

    @contextmanager
    def _failure_reported(self) -> Iterator[None]:
        try:
            yield
        except (UserError, OSError) as error:
            if not self.failing:
                may_be_full = isinstance(error, StorageError | OSError) and "readonly" not in str(error)
                remedy = " Is the disk full?" * may_be_full
                kept = "Monitoring goes on, but nothing is kept until saving works again."
                reason = f"{error}{remedy} {kept}"
                self.notices.append(Notice("storage_failed", reason))
                self._due["retry"] = self._clock.steady() + RETRY_EVERY_S
            self.failing = True


def _milestones(overview: Any) -> tuple[object, ...]:
    """What no power cut may take from a memory. The alarms are first."""
    alarms = {(f["kind"], f["part"], f["severity"]) for f in overview["findings"] if f["severity"] != "watch"}
    return alarms, [(band["rpm"], band["adaptations"]) for band in overview["bands"] if band["commissioned"]]


def _progress(memory: Memory) -> set[object]:
    """What lets runs add up that each end in a power cut, as where the device is fed by the machine."""
    counts = [(c.kind, c.part, c.severity or min(c.sightings, _COUNTS_SAVED)) for c in memory.conditions]
    steps = [draft.reference.windows // _DRAFT_WINDOWS_SAVED for draft in memory.drafts if not memory.bands]
    return {*counts, *filter(None, steps)}


def _most_dispensable(events: Iterable[StoredEvent]) -> StoredEvent:
    return min(events, key=lambda each: each["event"] in LASTING)
