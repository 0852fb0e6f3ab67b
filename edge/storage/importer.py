"""Stores what dated recordings show, under their dates.

Results are committed together with the list of the files that they came from. So an import that is
interrupted, or repeated, takes up exactly the files that are missing.
"""

from __future__ import annotations

import hashlib
import os
import time
from collections.abc import Iterable
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

from edge.baseline.memory import Memory
from edge.records import EventRecord, Record, WindowRecord
from edge.storage import waterfall
from edge.storage.captures import Captures
from edge.storage.database import Database
from edge.storage.editor import Point, prepare, store_memory, stored_memory
from edge.storage.events import LASTING, StoredEvent, stamped
from edge.storage.places import CAPTURES
from edge.storage.scratch import claim, refuse_second_run
from edge.storage.signals import Signal
from edge.storage.trend import ROWS_KEPT, Trend, with_late
from firmware_bridge.errors import UserError
from firmware_bridge.stream import Format, Samples

_COMMIT_EVERY = 500  # files
_TOLD_KEPT = 1000
FUTURE_S = 86_400  # beyond this, a date ahead of the clock is not merely in another zone


def file_key(path: str, tag: str) -> bytes:
    """The same content under the same `tag` is the same recording, wherever it lies now."""
    digest = hashlib.sha256(os.fsencode(tag))
    with Path(path).open("rb") as file:
        while chunk := file.read(1 << 18):
            digest.update(chunk)
    return digest.digest()[:16]


class Importer:
    """Holds the state's lock until it is closed."""

    def __init__(self, folder: Path, point: Point) -> None:
        refuse_second_run(folder)
        self.repairs = prepare(folder)
        self.captures = Captures(folder / CAPTURES)
        self._folder = folder
        with ExitStack() as stack:
            stack.callback(os.close, claim(folder))
            database = self._database = stack.enter_context(closing(Database(folder, writable=True)))
            with database.transaction(write=True):
                database.prepare_for_imports()
                self.memory, self._revision = stored_memory(database), database.revision()
                self._trend = Trend(row for step in ROWS_KEPT for row in database.trend(step, 1))
                self._latest: dict[str, Any] | None = database.fact("latest")
                known, self._traces = database.fact("point"), waterfall.stored(database)
                self._future = time.time() + FUTURE_S
                self._newest = database.newest_import(before=self._future)
                self._newest_of_all = database.newest_import()
            self._cleanup = stack.pop_all()
        if self._latest and "time" not in self._latest["window"]:  # it is of `run`
            self._newest = max(self._newest, min(self._latest["time"], time.time()))
        # What `run` has said of a point stays.
        self._facts: dict[str, Any] = {} if known and known["port"] else {"point": point.as_fact()}
        self._files: dict[bytes, float | None] = {}
        self._events: list[StoredEvent] = []
        self._late: list[WindowRecord] = []
        self._signal: Signal | None = None
        self._told: set[tuple[str, str]] = set()

    def holds(self, key: bytes) -> bool:
        with self._database.transaction():
            return key in self._files or self._database.is_imported(key)

    def is_late(self, recorded: float) -> bool:
        """One mistyped year must not make every later file late, so the future counts only among itself."""
        return recorded < (self._newest if recorded < self._future else self._newest_of_all)

    def add(
        self,
        key: bytes,
        recorded: float,
        records: Iterable[Record],
        memory: Memory,
        signal: tuple[Format, Samples] | None,
        capture: str | None,
    ) -> None:
        """The next recording in time, with the memory and the last window's samples that it left."""
        self.memory, self._newest_of_all = memory, max(self._newest_of_all, recorded)
        self._newest = recorded if recorded < self._future else self._newest
        self._facts["channels"] = None  # what was said of the latest recording's
        for record in records:
            if record["type"] == "event":
                if record["event"] == "channel":
                    self._facts["channels"] = record["reason"]
                self._add_event(record, capture if record["event"] in ("alarm", "escalated") else None)
            elif record["type"] == "window":
                self._add_window(record)
                self._signal = Signal(record["time"], record, *signal) if signal else None
                if self._signal:
                    self._traces = self._facts["waterfall"] = waterfall.extended(self._traces, self._signal)
        self._note(key, recorded)

    def add_late(self, key: bytes, recorded: float, windows: list[WindowRecord], told: EventRecord) -> None:
        """It takes its place in the trend, and changes nothing that the later ones have settled."""
        self._late += windows
        self._events.append(stamped(told, recorded))
        self._note(key, recorded)

    def add_unreadable(self, key: bytes, told: EventRecord) -> None:
        """It is told once, and tried again by every import."""
        if not self.holds(key := b"!" + key):
            self._events.append(stamped(told, told["time"]))
            self._note(key, None)

    def _add_window(self, window: WindowRecord) -> None:
        before, unjudged_s = self._latest, 0.0 if window["label"] else None
        if not window["label"] and before and before["unjudged_s"] is not None:
            unjudged_s = before["unjudged_s"] + max(window["time"] - before["time"], 0)
        self._latest = {"window": window, "time": window["time"], "unjudged_s": unjudged_s}
        self._facts["latest"] = self._latest
        self._trend.add(window, window["time"])

    def _add_event(self, record: EventRecord, capture: str | None) -> None:
        """Every file of a kind has the same remarks."""
        remark = record["event"], record["reason"]
        if record["event"] in LASTING or remark not in self._told:
            self._events.append({**stamped(record, record["time"]), "capture": capture})
        if len(self._told) < _TOLD_KEPT:
            self._told.add(remark)

    def _note(self, key: bytes, recorded: float | None) -> None:
        self._files[key] = recorded
        if len(self._files) >= _COMMIT_EVERY:
            self.commit()

    def commit(self) -> None:
        if not self._files:
            return
        database = self._database
        with database.transaction(write=True):
            if database.revision() != self._revision:
                raise UserError(
                    f"another command changed the state in {self._folder} meanwhile. "
                    "Import again: it goes on with the files that are missing."
                )
            store_memory(database, self.memory)
            database.set_facts(self._facts)
            database.add_events(self._events)
            database.set_trend(self._trend.unsaved.values())
            for step, kept in ROWS_KEPT.items() if self._late else ():
                database.set_trend(with_late(database.trend(step, kept), step, self._late))
            if self._signal:
                database.set_signal(self._signal.to_bytes())
            database.add_imported(self._files)
            self._trend = Trend(row for step in ROWS_KEPT for row in database.trend(step, 1))
            self._revision = database.revision()
        self._facts, self._files, self._events, self._late, self._signal = {}, {}, [], [], None

    def close(self) -> None:
        """What was not committed is left for the next import."""
        self._cleanup.close()
