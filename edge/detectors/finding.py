"""What a detector reports: one thing that is wrong with the machine, with the figures behind it."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from edge.records import FindingRecord, Grade, IndicatorRecord

GRADES: tuple[Grade, ...] = ("watch", "warning", "danger")
BEARING_KINDS = ("outer", "inner", "ball", "cage", "bearing")


@dataclass(frozen=True)
class Indicator:
    """A measured value. Its name is the same in every window, so that it can be trended."""

    name: str
    value: float
    unit: str
    rise_db: float | None = None  # over the baseline

    def record(self) -> IndicatorRecord:
        rise_db = self.rise_db and round(float(self.rise_db), 1)
        return IndicatorRecord(
            name=self.name, value=float(f"{self.value:.4g}"), unit=self.unit, rise_db=rise_db
        )


@dataclass(frozen=True)
class Finding:
    kind: str  # one of the kinds in docs/diagnosis.md, or a class of the user's own model
    severity: Grade
    evidence: str
    part: str | None = None  # the user's name for the component
    belief: float = 1.0
    indicators: tuple[Indicator, ...] = ()  # the first is the one to trend
    lines_hz: tuple[float, ...] = ()  # the lines that it explains, the fundamental first
    may_be_a_bearing: bool = False  # of an unexplained family: one that was not given, or at another speed

    def record(self) -> FindingRecord:
        return FindingRecord(
            kind=self.kind,
            part=self.part,
            severity=self.severity,
            evidence=self.evidence,
            indicator=self.indicators[0].record() if self.indicators else None,
            lines_hz=[round(float(hz), 2) for hz in self.lines_hz],
        )


def gravest_first(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    """Among equals a named cause comes before an unexplained one, and otherwise the order stays."""
    return tuple(
        sorted(findings, key=lambda each: (-GRADES.index(each.severity), each.kind == "unexplained"))
    )
