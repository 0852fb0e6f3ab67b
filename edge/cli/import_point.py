"""Judges one point's dated recordings, and stores what they show."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

from edge.cli.sources import file_source
from edge.model.bundle import Model
from edge.monitor.pipeline import Monitor
from edge.outputs.wording import summary_lines
from edge.recordings.recorded_at import RecordedAt
from edge.records import Event, Record, SummaryRecord
from edge.settings.declared import Settings
from edge.storage.editor import Point
from edge.storage.importer import Importer, file_key
from edge.storage.naming import given_name
from firmware_bridge.errors import UserError
from firmware_bridge.stream import SNAPSHOT_END, Gap


@dataclass
class Counts:
    imported: int = 0
    late: int = 0  # of those imported
    skipped: int = 0
    unreadable: int = 0
    dated_by: Counter[str] = field(default_factory=Counter)  # of those imported


class PointImport:
    def __init__(self, settings: Settings, folder: Path, files: Sequence[tuple[str, RecordedAt]]) -> None:
        self.settings, self.folder, self.files = settings, folder, files
        self.counts = Counts()
        self._machine = settings.machine()

    def records(self, model: Model) -> Iterator[list[Record]]:
        """One list for each file, which is empty where it was stored before."""
        name = self.settings.name or given_name(self.folder)
        with closing(Importer(self.folder, Point(name, None, self._machine, self.settings.model))) as state:
            monitor, pending = Monitor(model, state.memory), list[Record](state.repairs)
            for path, at in self.files:
                yield pending + self._one(path, at, state, monitor, model)
                pending = []
            state.commit()

    def _one(
        self, path: str, at: RecordedAt, state: Importer, monitor: Monitor, model: Model
    ) -> list[Record]:
        key = path.encode(errors="replace")
        try:
            # A copy has another time stamp, so that is no part of what makes it the same recording.
            key = file_key(path, Path(path).name if at.dated_by == "time stamp" else at.stated)
            if state.holds(key):
                self.counts.skipped += 1
                return []
            late = state.is_late(at.time)
            judge = Monitor(model, state.memory.without_verdicts()) if late else monitor
            records, summary, capture = self._judged(path, at, judge, None if late else state)
        except (UserError, OSError) as error:
            monitor.memory = state.memory  # undoes what the readable part taught
            reason = f"cannot read it: {error.strerror}." if isinstance(error, OSError) else str(error)
            told = Event("unreadable", " ".join(reason.removeprefix(f"{path}: ").split())).record(path, 0)
            told["time"] = at.time
            state.add_unreadable(key, told)
            self.counts.unreadable += 1
            return [told]
        self.counts.imported += 1
        self.counts.dated_by[at.dated_by] += 1
        if not late:
            assert monitor.memory is not None
            state.add(key, at.time, records, monitor.memory, monitor.last_signal, capture)
            return [*records, summary]
        self.counts.late += 1
        windows = [each for each in records if each["type"] == "window"]
        for window in windows if summary["findings"] else ():  # no persistence is counted for it
            window["state"], window["severity"] = summary["state"] or window["state"], summary["severity"]
        reason = (
            f"{Path(path).name} is older than what is stored. It joins the trend, and leaves the state as "
            f"the newer ones left it. By itself: {summary_lines(summary)[0]}"
        )
        told = Event("late", reason).record(path, 0)
        told["time"] = at.time
        state.add_late(key, at.time, windows, told)
        return [*windows, told, summary]

    def _judged(
        self, path: str, at: RecordedAt, monitor: Monitor, state: Importer | None
    ) -> tuple[list[Record], SummaryRecord, str | None]:
        """With `state`, the signal that led to an alarm is kept there, and its name is returned."""
        _, machine, items = file_source(path, self.settings, self._machine, progress=False)
        monitor.begin(path, machine, at.time)
        records: list[Record] = []
        capture = None

        def take(more: Sequence[Record]) -> None:
            nonlocal capture
            records.extend(more)
            if state and any(r["type"] == "event" and r["event"] in ("alarm", "escalated") for r in more):
                capture = state.captures.start()

        for item in items:
            if state:
                state.captures.add(item)
            take(monitor.feed(item))
        *tail, summary = monitor.end(at.dated_by)
        assert summary["type"] == "summary"
        take(tail)
        if state:
            state.captures.finish()
            state.captures.add(Gap(0.0, SNAPSHOT_END))
        if not summary["windows"]:  # not stored, so that it is judged once the settings are mended
            raise UserError(f"{summary['reason']}.")
        return records, summary, capture
