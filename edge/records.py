"""The records that the monitor emits, exactly as `--json` prints them."""

from __future__ import annotations

from typing import Literal, NamedTuple, TypedDict

State = Literal["learning", "ok", "changed", "alarm", "stopped", "sensor_fault", "speed_unstable"]
Severity = Literal["warning", "danger"]  # of an alarm
Grade = Literal["watch", "warning", "danger"]  # the severity of a finding
Trend = Literal["steady", "rising", "falling"]
DatedBy = Literal["file", "name", "time stamp"]


class Dated(TypedDict, total=False):
    """Only in the records of dated recordings, and in every event that a state keeps."""

    time: float  # Unix time, which `--json` prints as ISO 8601


class OutlookRecord(TypedDict):
    trend: Trend
    hours_to_danger: list[float] | None  # from `as_of`, low and high. None where no steady trend supports one
    since: float  # Unix time of the finding's first window
    as_of: float  # and of its latest
    growth_db: float  # of its indicator, between those
    db_per_day: float | None  # None from too few readings
    reason: str  # why there is no forecast, or what it rests on


class IndicatorRecord(TypedDict):
    name: str
    value: float
    unit: str
    rise_db: float | None  # over the baseline


class FindingDetails(TypedDict, total=False):
    """What 0.1.0 stored has none of them."""

    indicator: IndicatorRecord | None  # the figure to trend
    lines_hz: list[float]  # the lines that it explains
    outlook: OutlookRecord | None  # in a summary, of a finding that stands


class FindingRecord(FindingDetails):
    kind: str
    part: str | None  # the user's name for the component
    severity: Grade
    evidence: str


class WindowRecord(Dated):
    type: Literal["window"]
    source: str
    t: float  # seconds into the source at which the window starts
    seconds: float
    label: str | None  # None where no verdict is possible; `reason` then says why
    probabilities: dict[str, float]  # empty without a verdict
    state: State
    severity: Severity | None  # set while the state is `alarm`
    reason: str | None
    evidence: list[str]  # one sentence per finding, strongest first
    findings: list[FindingRecord]  # the gravest first
    fault_db: float | None  # the strongest fault line above the envelope spectrum's floor
    score_ods: float | None
    rpm: float | None
    rpm_source: Literal["stated", "measured", "estimated", "tachometer"] | None
    progress: float | None  # 0 to 1 while a baseline is being gathered
    worn: bool  # the baseline is that of a bearing known to be worn
    unit: str | None
    rms: float | None
    peak: float | None
    crest_factor: float | None
    kurtosis: float | None  # 3 for Gaussian noise
    velocity_mm_s: float | None
    zone: str | None  # A to D


class EventRecord(Dated):
    type: Literal["event"]
    source: str
    t: float
    event: str
    label: str | None
    severity: Severity | None
    kind: str | None  # of the finding that it is about
    part: str | None
    reason: str


class SummaryDetails(Dated, total=False):
    dated_by: DatedBy


class SummaryRecord(SummaryDetails):
    type: Literal["summary"]
    source: str
    label: str | None
    state: State | None  # None where there was no window
    severity: Severity | None
    windows: int
    reason: str | None  # why there is no verdict, or why a healthy source is not `ok`
    evidence: list[str]
    findings: list[FindingRecord]
    axes: list[str]
    sample_rate: float | None
    rpm: float | None
    outlook: OutlookRecord | None  # the most pressing of the findings'


Record = WindowRecord | EventRecord | SummaryRecord


class Event(NamedTuple):
    """An event before it is given its source and time."""

    event: str
    reason: str
    label: str | None = None
    severity: Severity | None = None
    kind: str | None = None
    part: str | None = None
    topic: str | None = None  # tells remarks of one name apart

    def record(self, source: str, t: float) -> EventRecord:
        return EventRecord(
            type="event",
            source=source,
            t=round(t, 3),
            event=self.event,
            label=self.label,
            severity=self.severity,
            kind=self.kind,
            part=self.part,
            reason=self.reason,
        )


def event(
    source: str, t: float, name: str, reason: str, label: str | None = None, severity: Severity | None = None
) -> EventRecord:
    return Event(name, reason, label, severity).record(source, t)
