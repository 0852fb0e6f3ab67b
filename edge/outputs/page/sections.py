"""What a page holds about one machine or recording: first the verdict, then the evidence."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple, get_args

from edge.machine.components import Machine
from edge.outputs.page.history import History
from edge.outputs.page.spectra import Sample, Spectra
from edge.outputs.verdict import Tone, Verdict
from edge.records import EventRecord, FindingRecord, WindowRecord


@dataclass(frozen=True)
class Card:
    name: str
    verdict: Verdict
    age: str  # of the verdict, in words
    window: WindowRecord | None = None  # whose levels are shown
    current: bool = True  # the levels still hold
    link: str | None = None  # to the evidence, from a list

    @property
    def rank(self) -> int:
        return get_args(Tone).index(self.verdict.tone)


class Dated(NamedTuple):
    when: str
    event: EventRecord


@dataclass(frozen=True)
class Evidence:
    machine: Machine
    sample: Sample | None = None
    origin: str = ""  # of the sample, in words
    spectra: Spectra | None = None
    histories: list[History] = field(default_factory=list)  # the shortest first
    events: list[Dated] = field(default_factory=list)  # the newest first
    facts: list[tuple[str, str]] = field(default_factory=list)
    findings: Sequence[FindingRecord] = ()  # whose lines the sample holds


def time_text(unix_time: float) -> str:
    return datetime.fromtimestamp(unix_time).astimezone().strftime("%Y-%m-%d %H:%M:%S %Z")
