"""Gathers a page's content from what `replay` makes of recordings."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from edge.baseline.memory import Memory
from edge.machine.components import Machine
from edge.outputs import verdict
from edge.outputs.page.history import Stretch, history, stretch_of
from edge.outputs.page.recording_verdict import of_recording
from edge.outputs.page.sections import Card, Dated, Evidence, Shown, time_text
from edge.outputs.page.spectra import Sample, analyse, samples_of
from edge.outputs.wording import machine_facts, summary_lines
from edge.records import EventRecord, Record, SummaryRecord, WindowRecord
from firmware_bridge.errors import UserError
from firmware_bridge.stream import Item

_LISTED_EVENTS = 30


@dataclass(frozen=True)
class Given:
    """What holds for all the recordings of a report."""

    name: str | None
    machine: Machine
    memory: Memory | None
    reopen: Callable[[str], tuple[str, Machine, Iterable[Item]]]


class Judged:
    """One recording's outcome. It keeps no signal: what is drawn is read again."""

    def __init__(self, path: str, outcomes: Iterable[list[Record] | UserError]) -> None:
        self.path = path
        self.error: UserError | None = None
        self.summary: SummaryRecord | None = None
        self._unjudged = 0
        self.stretches: list[Stretch] = []
        self.events: list[EventRecord] = []
        self._showing: dict[tuple[str, str | None], WindowRecord] = {}  # the latest with each finding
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
            for finding in record["findings"]:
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

    @property
    def time(self) -> float | None:
        """When it was recorded, as Unix time. Only a sequence is dated."""
        return self.summary.get("time") if self.summary else None

    def card(self, given: Given) -> Card:
        if self.summary is None:
            return Card(self.path, verdict.unreadable(self.error), "The recording could not be read")
        accepted = given.memory.accepted if given.memory else ()
        accepted_mm_s = max((each.velocity_mm_s for each in accepted), default=None)
        said = of_recording(
            self.summary, self.shown, self.events, self._unjudged, given.machine, accepted_mm_s
        )
        when = "" if self.time is None else f", on {time_text(self.time)}"
        return Card(self.path, said, f"This is the machine as it was when recorded{when}", self.shown)

    def sample(self, given: Given) -> tuple[Machine, Sample | None]:
        """The machine with what the file and the baseline add to it, and the signal of the window shown."""
        machine, shown, memory = given.machine, self.shown, given.memory
        with suppress(UserError, OSError):  # a pipe can be read only once
            source, machine, items = given.reopen(self.path)
            if memory and memory.setup and memory.bands:
                machine = memory.setup.completing(machine)
            for each in samples_of(source, machine, items) if shown else ():
                if shown and round(each.window.t, 3) == shown["t"]:
                    return machine, each
        return machine, None

    def evidence(self, given: Given) -> Evidence:
        if self.summary is None:
            return Evidence(given.machine)
        (machine, sample), shown, signals = self.sample(given), self.shown, []
        if sample and shown:
            spectra = analyse(sample, shown["label"], shown["rpm"], given.memory) if shown["label"] else None
            origin = f"from {shown['t']:g} s into {Path(self.path).name}"
            signals = [Shown(sample, origin, spectra, shown["findings"])]
        markers = [(each["t"], each) for each in self.events]
        return Evidence(
            machine,
            signals,
            [history("seconds", self.stretches, markers)] if len(self.stretches) > 1 else [],
            listed([Dated(f"{each['t']:.1f} s", each) for each in self.events]),
            [("Recording", f"{self.path}: {summary_lines(self.summary)[-1]}"), *machine_facts(machine)],
            unit=shown["unit"] if shown else None,
        )


def common_folder(paths: Sequence[str]) -> Path:
    return Path(os.path.commonpath([Path(each).absolute().parent for each in paths]))


def short_names(paths: Sequence[str]) -> dict[str, str]:
    """By path: without the folders that all share."""
    folder = common_folder(paths)
    return {each: str(Path(each).absolute().relative_to(folder)) for each in paths}


def listed(events: list[Dated]) -> list[Dated]:
    """Where there are too many, gaps make room first."""
    gaps = [number for number, each in enumerate(events) if each.event["event"] == "gap"]
    dropped = set(gaps[: max(0, len(events) - _LISTED_EVENTS)])
    return [each for number, each in enumerate(events) if number not in dropped][::-1][:_LISTED_EVENTS]


def _belief(window: WindowRecord) -> float:
    return window["probabilities"].get(window["label"] or "", 0.0)
