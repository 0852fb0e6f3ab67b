"""What is remembered of one finding: how often it was seen, and how grave it has become."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from typing import Any

from edge.baseline.sign_off import SignOff
from edge.detectors.finding import GRADES, Finding, Indicator
from edge.monitor.outlook import History, Reading, outlook
from edge.records import FindingRecord, Grade

ZONED_KINDS = ("unbalance", "misalignment", "looseness", "belt", "vanes", "electrical")
OTHER_KINDS = (*ZONED_KINDS, "gear", "lubrication", "unexplained")


def is_bearing_damage(kind: str) -> bool:
    """The classes of a user's own model count as such."""
    return kind not in OTHER_KINDS


def label_of(kind: str) -> str:
    return kind if is_bearing_damage(kind) and kind != "bearing" else "unlocated"


def rank(severity: Grade | None) -> int:
    return GRADES.index(severity) + 1 if severity else 0


@dataclass(frozen=True)
class Condition:
    kind: str
    part: str | None
    severity: Grade | None  # None while it is only suspected
    evidence: str  # of the latest window that showed it
    shaft_hz: float | None  # when it took this severity; None where the speed was not known
    level_db: float  # overall, likewise
    began: float | None = None  # Unix time of its first window, where the monitor was told the time
    indicator: Indicator | None = None  # the latest
    recent: tuple[int, ...] = ()  # its `rank` in each of the last windows, the latest last
    calm_windows: int = 0  # in a row, of those that count towards its end
    lines_hz: tuple[float, ...] = ()  # the latest
    added_db: float | None = None  # the latest overall level, less the baseline's power
    history: History = ()  # where the monitor was told the time
    acknowledged: SignOff | None = None  # at this severity

    def __post_init__(self) -> None:
        if self.history and not isinstance(self.history[0], Reading):  # a state stores plain tuples
            object.__setattr__(self, "history", tuple(Reading(*each) for each in self.history))

    @property
    def alarms(self) -> bool:
        return self.severity in ("warning", "danger")

    @property
    def label(self) -> str:
        return label_of(self.kind)

    @property
    def sightings(self) -> int:
        return len(self.recent) - self.recent.count(0)

    def record(self) -> FindingRecord:
        assert self.severity is not None
        indicators = (self.indicator,) if self.indicator else ()
        return Finding(
            self.kind, self.severity, self.evidence, self.part, 1.0, indicators, self.lines_hz
        ).record()

    def overview(self) -> dict[str, Any]:
        rpm = self.shaft_hz and round(60 * self.shaft_hz, 1)
        course = {"began": self.began, "outlook": outlook(self)}
        seen = self.acknowledged and asdict(self.acknowledged)
        return {**self.record(), **course, "rpm": rpm, "added_db": self.added_db, "acknowledged": seen}
