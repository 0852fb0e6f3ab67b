"""The verdict on one source as a whole."""

from __future__ import annotations

from collections import Counter

from edge.records import SummaryRecord, WindowRecord
from firmware_bridge.stream import Format

_NAMED_SHARE = 1 / 3


class Tally:
    def __init__(self) -> None:
        self.windows = 0
        self.last: WindowRecord | None = None
        self.alarm_label: str | None = None  # of an alarm that arose during this source, and still stands
        self._closing: list[str] = []  # the last two labels, as far as they show plain impacts
        self._seconds: Counter[str] = Counter()
        self._belief: Counter[str] = Counter()
        self._clearest: dict[str, WindowRecord] = {}

    def add(self, record: WindowRecord, plain: bool) -> None:
        self.windows += 1
        self.last = record
        if (label := record["label"]) is None:
            return
        self._closing = [*self._closing[-1:], label] if plain else []
        self._seconds[label] += record["seconds"]  # type: ignore[assignment]
        self._belief.update(record["probabilities"])
        clearest = self._clearest.setdefault(label, record)
        if record["probabilities"][label] > clearest["probabilities"][label]:
            self._clearest[label] = record

    @property
    def ends_in_fault(self) -> bool:
        return len(self._closing) > 1

    @property
    def label(self) -> str | None:
        if not self._seconds:
            return None
        faulty = {label: seconds for label, seconds in self._seconds.items() if label != "normal"}
        if sum(faulty.values()) < self._seconds["normal"]:
            return self.alarm_label or (self._closing[-1] if self.ends_in_fault else "normal")
        named = [label for label in faulty if label != "unlocated"]
        if not named or sum(faulty[label] for label in named) < _NAMED_SHARE * sum(faulty.values()):
            return "unlocated"
        # A ball's pit strikes only at times, and between them the races that it has marked are heard.
        return max(named, key=lambda label: self._belief[label] * (2 if label == "ball" else 1))

    def record(self, source: str, form: Format | None, why_empty: str) -> SummaryRecord:
        label, last = self.label, self.last
        clearest = self._clearest.get(label or "")
        return SummaryRecord(
            type="summary",
            source=source,
            label=label,
            state=last["state"] if last else None,
            severity=last["severity"] if last else None,
            windows=self.windows,
            reason=why_empty if last is None else last["reason"] if label in (None, "normal") else None,
            evidence=clearest["evidence"] if clearest else [],
            findings=clearest["findings"] if clearest else [],
            axes=list(form.axes) if form else [],
            sample_rate=form.rate_hz if form else None,
            rpm=clearest["rpm"] if clearest else None,
        )
