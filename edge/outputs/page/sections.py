"""What a page holds about one machine or recording: first the verdict, then the evidence."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from math import log10
from typing import NamedTuple, get_args

from edge.machine.components import Machine
from edge.outputs.page.growth import Growth
from edge.outputs.page.history import History
from edge.outputs.page.spectra import Sample, Spectra
from edge.outputs.verdict import Tone, Verdict
from edge.records import EventRecord, FindingRecord, WindowRecord
from edge.storage.waterfall import Trace

_FAINT_MM_S = 0.2  # ranks as a line that does not rise above the floor


@dataclass(frozen=True)
class Card:
    name: str
    verdict: Verdict
    age: str  # of the verdict, in words
    window: WindowRecord | None = None  # whose levels are shown
    caption: str = ""  # of the levels, where they are not simply the present ones
    option: str = ""  # by which a command chooses this point
    link: str | None = None  # to the evidence, from a list

    @property
    def rank(self) -> tuple[int, int, float]:
        """The gravest is least: by the verdict, then a harmful velocity, then the strength of a fault."""
        window, finding = self.window, self.verdict.finding
        roughness = {"C": 1, "D": 2}.get(window["zone"] or "", 0) if window else 0
        indicator = finding.get("indicator") if finding else None
        if indicator and indicator["unit"] == "dB":
            strength_db = indicator["value"]
        elif indicator and indicator["unit"] == "mm/s":
            strength_db = 20 * log10(max(indicator["value"] / _FAINT_MM_S, 1))
        else:  # an acceleration depends on the machine, and the height above the floor does not
            strength_db = (window["fault_db"] or 0) if window and not self.verdict.reassuring else 0
        return get_args(Tone).index(self.verdict.tone), -roughness, -strength_db


class Dated(NamedTuple):
    when: str
    event: EventRecord


@dataclass(frozen=True)
class Shown:
    """A window of signal."""

    sample: Sample
    origin: str  # in words
    spectra: Spectra | None
    findings: Sequence[FindingRecord] = ()  # whose lines it holds
    past: bool = False  # it bears out an alarm that the latest signal does not show


@dataclass(frozen=True)
class Evidence:
    machine: Machine
    signals: Sequence[Shown] = ()  # the telling one first
    histories: Sequence[History] = ()  # the shortest first
    events: Sequence[Dated] = ()  # the newest first
    facts: Sequence[tuple[str, str]] = ()
    growths: Sequence[Growth] = ()  # of the standing findings
    waterfall: Sequence[Trace] = ()  # the oldest first
    unit: str | None = None  # of the acceleration
    option: str = ""  # as of a card
    brief: bool = False


def time_text(unix_time: float) -> str:
    return datetime.fromtimestamp(unix_time).astimezone().strftime("%Y-%m-%d %H:%M:%S %Z")
