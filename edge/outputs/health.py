"""How a point is doing, as its thread notes it for the metrics, the registers and the watchdog."""

from __future__ import annotations

import time
from collections import Counter
from dataclasses import dataclass, field

from edge.records import FindingRecord, Record, Severity, WindowRecord
from edge.storage.reader import STALE_AFTER_S


@dataclass
class Health:
    name: str
    window: WindowRecord | None = None
    severity: Severity | None = None
    findings: list[FindingRecord] = field(default_factory=list)  # the standing ones, gravest first
    has_verdict: bool = False  # in this run
    windows: int = 0
    samples: int = 0
    events: Counter[str] = field(default_factory=lambda: Counter(alarm=0, gap=0))
    storage_failing: bool = False
    outbox: int = 0
    rest_s: float = 0.0  # for how long a sound sensor may send nothing, as between snapshots
    # By the monotonic clock:
    active_at: float = field(default_factory=time.monotonic)
    window_at: float = field(default_factory=time.monotonic)
    verdict_at: float = field(default_factory=time.monotonic)

    @property
    def current_window(self) -> WindowRecord | None:
        """The latest, while it still says how the machine is."""
        window, age_s = self.window, time.monotonic() - self.window_at
        return window if window and age_s <= STALE_AFTER_S + self.rest_s + window["seconds"] else None

    def note(self, records: list[Record]) -> None:
        self.active_at = time.monotonic()
        for record in records:
            if record["type"] == "event":
                self.events[record["event"]] += 1
            elif record["type"] == "window":
                self.window, self.window_at = record, self.active_at
                self.windows += 1
                if record["label"]:
                    self.verdict_at, self.has_verdict = self.active_at, True
