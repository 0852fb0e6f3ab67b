"""How a point is doing, as its thread notes it for the live outputs and the watchdog."""

from __future__ import annotations

import time
from collections import Counter
from dataclasses import dataclass, field, replace

from edge.outputs.verdict import Verdict, of_point
from edge.records import Record, WindowRecord
from edge.storage.reader import Snapshot


@dataclass
class Health:
    known: Snapshot  # the point and its memory, with the last window of the run before
    window: WindowRecord | None = None  # of this run
    has_verdict: bool = False  # in this run
    windows: int = 0
    samples: int = 0
    events: Counter[str] = field(default_factory=lambda: Counter(alarm=0, gap=0))
    storage_failing: bool = False
    outbox: int = 0
    # By the monotonic clock:
    active_at: float = field(default_factory=time.monotonic)
    window_at: float = field(default_factory=time.monotonic)
    verdict_at: float = field(default_factory=time.monotonic)

    @property
    def name(self) -> str:
        return self.known.name

    def snapshot(self) -> Snapshot:
        """What another process would read from the state."""
        known, now = self.known, time.monotonic()

        def age_s(since: float, anew: object, at_start_s: float | None) -> float | None:
            return now - since if anew else None if at_start_s is None else at_start_s + now - since

        return replace(
            known,
            window=self.window or known.window,
            age_s=age_s(self.window_at, self.window, known.age_s),
            verdict_age_s=age_s(self.verdict_at, self.has_verdict, known.verdict_age_s),
        )

    def verdict(self) -> Verdict:
        return of_point(self.snapshot())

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
