"""A read-only look at a state, from any process and whether or not `run` is going."""

from __future__ import annotations

import json
import math
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import pairwise, takewhile
from pathlib import Path
from statistics import median
from typing import TYPE_CHECKING, Any

from edge.baseline.format_1 import upgraded_overview, upgraded_record
from edge.machine.components import Machine
from edge.records import State, WindowRecord
from edge.storage import scratch, waterfall
from edge.storage.database import DamagedState, reading
from edge.storage.events import LASTING, StoredEvent
from edge.storage.places import CAPTURES, DATABASE, refuse_folder_of_states, refuse_unreadable
from edge.storage.trend import ROWS_KEPT, TrendRow
from edge.storage.waterfall import Trace
from firmware_bridge.errors import UserError

if TYPE_CHECKING:
    from edge.baseline.memory import Memory, Setup
    from edge.storage.signals import Signal

_GRACE_S = 60.0
_VISITS = 6  # the latest, whose spacing says when a route's next is due
_USUAL_ROUTE_S = 31 * 86_400.0


def stale_after_s(window_s: float, rest_s: float) -> float:
    """The age at which a window no longer says how the machine is. `rest_s` is as in `Snapshot`."""
    return _GRACE_S + window_s + rest_s


@dataclass(frozen=True)
class Snapshot:
    name: str
    port: str | None
    machine: Machine
    model: str | None  # the bundle's path; None for the shipped one
    running: bool
    window: WindowRecord | None  # the latest
    time: float | None  # of that window, as Unix time
    age_s: float | None  # of that window; by the monotonic clock while `run` is going
    verdict_age_s: float | None  # of the last window that had a label
    overview: Mapping[str, Any]  # Memory.overview(). Its alarm outranks the window's state
    sensor: str | None  # the one that the baseline belongs to
    other_sensor: str | None  # the one that is attached instead, if any
    rest_s: float = 0.0  # for how long a sound sensor may send nothing, as between snapshots
    saved_only: bool = False  # `run` has judged on since it last saved, and what it found is out of reach
    # Where the latest window was imported:
    unread: int = 0  # newer recordings that could not be read
    channels: str | None = None  # how its file's were chosen

    @classmethod
    def at_start(cls, name: str, machine: Machine, rest_s: float = 0.0) -> Snapshot:
        """Of a `run` that knows nothing yet."""
        return cls(name, None, machine, None, True, None, None, None, None, _blank(), None, None, rest_s)

    @property
    def imported(self) -> bool:
        """The latest window is of a dated recording, as on a route."""
        return self.window is not None and "time" in self.window

    @property
    def stale(self) -> bool:
        """The latest window no longer says how the machine is."""
        if not (self.running or self.imported) or self.unread or self.window is None or self.age_s is None:
            return True
        return not 0 <= self.age_s <= stale_after_s(self.window["seconds"], self.rest_s)

    @property
    def state(self) -> State | None:
        """What to act on now. None where nothing current is known: silence is not health."""
        if self.overview["alarm"]:
            return "alarm"
        last = self.window["state"] if self.window and not self.stale else None
        if self.overview["changed"] and last in (None, "ok", "changed"):
            return "changed"
        return None if last == "alarm" else last  # a reset has just closed it


@dataclass(frozen=True)
class Capture:
    path: Path  # a WAV file
    event: StoredEvent


class Site:
    """Each call opens the state afresh, so one Site serves any thread for any time."""

    def __init__(self, folder: Path) -> None:
        refuse_unreadable(folder)
        refuse_folder_of_states(folder)
        if not (folder / DATABASE).is_file():
            raise UserError(f"there is no state in {folder}. `edge-diag run` or `edge-diag learn` makes one.")
        self.folder = folder

    def _unsaved(self) -> dict[str, Any]:
        unsaved = dict(json.loads(scratch.read(self.folder, "unsaved") or "{}"))
        if not unsaved or scratch.is_running(self.folder):
            return unsaved
        # What a killed `run` left, unless that was in an earlier folder of the same inode.
        with reading(self.folder) as database:
            return unsaved if unsaved.get("run", "") == database.fact("run") else {}

    def snapshot(self) -> Snapshot:
        now = self._snapshot()
        if not now.imported:
            return now
        with reading(self.folder) as database:
            days, channels = database.trend(86_400, _VISITS), database.fact("channels")
            failed = [each["time"] for each in database.events(200) if each["event"] == "unreadable"]
        unread = sum(when > (now.time or 0) for when in failed)
        return replace(now, rest_s=_route_rest_s(days), saved_only=False, unread=unread, channels=channels)

    def _snapshot(self) -> Snapshot:
        live, running = self._unsaved(), scratch.is_running(self.folder)
        with reading(self.folder) as database:
            point, latest, overview, sensor, other_sensor, run = map(
                database.fact, ("point", "latest", "overview", "sensor", "other_sensor", "run")
            )
            if running and live and live["revision"] >= database.revision():
                overview = live["overview"]
        point, latest = live.get("point") or point or {}, live.get("latest") or latest
        if running and live.get("latest"):
            age_s = time.monotonic() - live["monotonic"]
        else:
            age_s = latest and time.time() - latest["time"]
        return Snapshot(
            name=point.get("name") or self.folder.resolve().name,
            port=point.get("port"),
            machine=Machine.from_dict(point["machine"]) if point else Machine(),
            model=point.get("model"),
            running=running,
            window=latest and upgraded_record(latest["window"]),
            time=latest and latest["time"],
            age_s=age_s,
            verdict_age_s=age_s + latest["unjudged_s"]
            if latest and latest["unjudged_s"] is not None
            else None,
            overview=upgraded_overview(overview) if overview else _blank(),
            sensor=sensor,
            other_sensor=other_sensor,
            rest_s=point.get("rest_s", 0.0),
            saved_only=bool(run and not live),
        )

    def described(self) -> Snapshot:
        """`snapshot`, with the bearings that only the baseline knows. That takes longer."""
        now = self.snapshot()
        setup = self.setup() if now.overview["bands"] and not now.machine.bearings else None
        return replace(now, machine=setup.completing(now.machine)) if setup else now

    def memory(self) -> Memory:
        from edge.storage.editor import stored_memory

        with reading(self.folder) as database:
            return stored_memory(database)

    def setup(self) -> Setup | None:
        """What the baseline was learned with. A damaged baseline must not keep an alarm from being shown."""
        with suppress(DamagedState):
            return self.memory().setup
        return None

    def events(self, limit: int = 200, *, lasting_only: bool = False) -> list[StoredEvent]:
        """The newest, in the order in which they happened. `lasting_only` leaves out gaps and the like."""
        unsaved = self._unsaved().get("events", [])
        with reading(self.folder) as database:
            saved = database.events(limit, lasting_only=lasting_only)
        found = {each["id"]: each for each in saved + unsaved if not lasting_only or each["event"] in LASTING}
        return list(found.values())[-limit:]

    def trend(self, seconds: float | None = None) -> list[TrendRow]:
        """The last `seconds` of history, or all of it, in the finest rows that reach that far back.

        Rows are in the order in which they happened: where the clock jumped, their times may go back.
        """
        unsaved = self._unsaved().get("trend", [])
        with reading(self.folder) as database:
            if seconds is None:
                days = database.trend(86_400, ROWS_KEPT[86_400])
                seconds = 86_400 + (
                    max(d["time"] for d in days) - min(d["time"] for d in days) if days else 0
                )
            step = next((s for s, kept in ROWS_KEPT.items() if s * kept >= seconds), max(ROWS_KEPT))
            saved = database.trend(step, math.ceil(min(seconds / step + 1, ROWS_KEPT[step])))
        # A row only grows, so of its two copies the fuller is the later.
        both = sorted(saved + unsaved, key=lambda row: row["windows"])
        by_seq = {row["seq"]: row for row in both if row["seconds"] == step}
        rows = [by_seq[seq] for seq in sorted(by_seq)]
        return [row for row in rows if row["time"] >= rows[-1]["time"] - seconds]

    def waterfall(self) -> list[Trace]:
        """Spectra from all of the point's history, oldest first."""
        with reading(self.folder) as database:
            return waterfall.stored(database)

    def captures(self) -> list[Capture]:
        """The signal around each alarm, as far as it is still kept, oldest first."""
        events = self.events(1000, lasting_only=True)
        found = [Capture(self.folder / CAPTURES / Path(e["capture"]).name, e) for e in events if e["capture"]]
        return [capture for capture in found if capture.path.is_file()]

    def capture_of(self, alarm: Mapping[str, Any]) -> Capture | None:
        """The latest signal that was kept of this standing finding, and never another alarm's."""
        own = {each["id"] for each in _events_of(alarm, self.events(1000, lasting_only=True))}
        return next((each for each in reversed(self.captures()) if each.event["id"] in own), None)

    def signal(self) -> Signal | None:
        """A recent window of raw signal: at most 10 s older than the latest while `run` is going."""
        from edge.storage.signals import Signal

        data = scratch.read(self.folder, "signal") if self._unsaved() else None
        if data is None:
            with reading(self.folder) as database:
                data = database.signal()
        return Signal.from_bytes(data) if data else None


def _route_rest_s(days: list[TrendRow]) -> float:
    """As with a wireless sensor, one visit may be missed."""
    apart_s = [later["time"] - each["time"] for each, later in pairwise(days)]
    return 2.5 * median(apart_s) if apart_s else _USUAL_ROUTE_S


def _blank() -> dict[str, Any]:
    return upgraded_overview({"alarm": None, "changed": None, "bands": []})


def _events_of(alarm: Mapping[str, Any], events: list[StoredEvent]) -> list[StoredEvent]:
    """From its raising to the next reset: `rollback --reset` brings back an alarm from before later ones."""
    raised = [each for each in events if each["event"] in ("alarm", "escalated")]
    if alarm["began"] is not None:
        raised = [each for each in raised if each["time"] >= alarm["began"] - 1]
    named = [each for each in raised if (each["kind"] or each["label"]) == alarm["kind"]]
    if alarm["began"] is not None:
        first = min(named or raised, key=lambda each: each["time"], default=None)
    else:  # release 0.1.0 kept no date, but the very reason that it alarmed with
        same = [each for each in raised if each["reason"] == alarm["evidence"]]
        first = next(reversed(same or named), None)
    if first is None:
        return []
    since = takewhile(lambda each: each["event"] != "reset", events[events.index(first) :])
    return [each for each in since if each is first or each in named]
