"""Gathers a page's content from what `replay` makes of recordings."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace

from edge.baseline.condition import Condition
from edge.baseline.memory import Memory
from edge.machine.components import Machine
from edge.outputs import verdict
from edge.outputs.page.history import Stretch, history, merged, stretch_of
from edge.outputs.page.recording_verdict import of_recording
from edge.outputs.page.sections import Card, Dated, Evidence
from edge.outputs.page.spectra import analyse, samples_of
from edge.outputs.wording import machine_facts, summary_lines
from edge.records import EventRecord, Record, SummaryRecord, WindowRecord
from firmware_bridge.errors import UserError
from firmware_bridge.stream import Item

Reopen = Callable[[str], tuple[str, Machine, Iterable[Item]]]
_LISTED_EVENTS = 30
_AGE = "This is the machine as it was when recorded"


class Judged:
    """One recording's outcome. It keeps no signal: the few that are drawn are read again."""

    def __init__(self, path: str, outcomes: Iterable[list[Record] | UserError]) -> None:
        self.path = path
        self.error: UserError | None = None
        self.summary: SummaryRecord | None = None
        self.alarm: Condition | None = None  # for the caller to set: the one that a memory holds afterwards
        self._unjudged = 0
        self.stretches: list[Stretch] = []
        self.events: list[EventRecord] = []
        self._showing: dict[tuple[str, str | None], WindowRecord] = {}  # the latest, by its gravest finding
        self._clearest: dict[str | None, WindowRecord] = {}
        for outcome in outcomes:
            if isinstance(outcome, UserError):
                self.error = outcome
            else:
                for record in outcome:
                    self._add(record)

    def _add(self, record: Record) -> None:
        if record["type"] == "summary":
            self.summary = record
        elif record["type"] == "event":
            self.events.append(record)
        else:
            self.stretches.append(stretch_of(record))
            self._unjudged += record["label"] is None
            for finding in record["findings"][:1]:
                self._showing[finding["kind"], finding["part"]] = record
            # The first of the surest, which is also the one whose evidence the summary gives.
            held = self._clearest.setdefault(record["label"], record)
            if _belief(record) > _belief(held):
                self._clearest[record["label"]] = record

    @property
    def shown(self) -> WindowRecord | None:
        """The window that bears the summary out."""
        if self.summary is None:
            return None
        for finding in self.summary["findings"][:1]:
            if (
                finding["kind"] != self.summary["label"]
                and (finding["kind"], finding["part"]) in self._showing
            ):
                return self._showing[finding["kind"], finding["part"]]
        return self._clearest.get(self.summary["label"])

    def card(self) -> Card:
        if self.summary is None:
            return Card(self.path, verdict.unreadable(self.error), "The recording could not be read")
        said = of_recording(self.summary, self.shown, self.events, self._unjudged, Machine(), None)
        return Card(self.path, said, _AGE, self.shown)

    def evidence(self, reopen: Reopen, memory: Memory | None) -> Evidence:
        machine, sample, shown = Machine(), None, self.shown
        if self.summary is None:
            return Evidence(machine)
        with suppress(UserError, OSError):  # a pipe can be read only once
            source, machine, items = reopen(self.path)
            if shown:
                samples = samples_of(source, machine, items)
                sample = next((each for each in samples if round(each.window.t, 3) == shown["t"]), None)
        markers = [(each["t"], each["event"]) for each in self.events]
        return Evidence(
            machine,
            sample,
            f"from {shown['t']:g} s into {self.path}" if shown else "",
            analyse(sample, shown["label"], shown["rpm"], memory) if sample and shown else None,
            [history("seconds", self.stretches, markers)] if len(self.stretches) > 1 else [],
            _listed([Dated(f"{each['t']:.1f} s", each) for each in self.events]),
            [("Recording", f"{self.path}: {summary_lines(self.summary)[-1]}"), *machine_facts(machine)],
            shown["findings"] if shown else (),
        )


def of_sequence(judged: list[Judged], reopen: Reopen, memory: Memory | None) -> tuple[Card, Evidence]:
    """The verdict is the last readable recording's, and the trends run over all of them."""
    last = next((each for each in reversed(judged) if each.summary), judged[-1])
    # A machine is often stopped once it has alarmed: the evidence is then in an earlier recording.
    alike = (
        each
        for each in reversed(judged)
        if last.alarm
        and each.shown
        and any(found["kind"] == last.alarm.kind for found in each.shown["findings"])
    )
    telling = next(alike, last)
    numbered = list(enumerate(judged, 1))
    stretches = [
        merged(each.stretches)._replace(start=number - 0.5, end=number + 0.5)
        for number, each in numbered
        if each.stretches
    ]
    events = [(number, event) for number, each in numbered for event in each.events]
    markers = [(number, event["event"]) for number, event in events]
    evidence = replace(
        telling.evidence(reopen, memory),
        histories=[history("files", stretches, markers)] if stretches else [],
        events=_listed([Dated(f"Recording {number}", event) for number, event in events]),
    )
    name, age = f"{len(judged)} recordings in sequence", f"As of {last.path}"
    return replace(last.card(), name=name, age=age), evidence


def _listed(events: list[Dated]) -> list[Dated]:
    """Where there are too many, gaps make room first."""
    gaps = [number for number, each in enumerate(events) if each.event["event"] == "gap"]
    dropped = set(gaps[: max(0, len(events) - _LISTED_EVENTS)])
    return [each for number, each in enumerate(events) if number not in dropped][::-1][:_LISTED_EVENTS]


def _belief(window: WindowRecord) -> float:
    return window["probabilities"].get(window["label"] or "", 0.0)
