"""How each standing finding has grown, in a physical unit and in one sentence."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from statistics import median

from edge.outputs.page.history import History
from edge.outputs.verdict import Finding
from edge.outputs.wording import finding_text, span_text

_STEADY = 1.2  # levels scatter so much from one measurement to the next
_STRONGER_DB = 3.0
_HOURS_MATTER = 72  # a forecast further off is given in days
_BEFORE = 10  # stretches, whose median is the level before it began


@dataclass(frozen=True)
class Growth:
    finding: Finding
    history: History
    measure: str
    quantity: str  # the measure in words
    unit: str
    began: float | None  # on the history's axis

    @property
    def sentence(self) -> str:
        """For someone who reads nothing else."""
        values = [
            (each.end, each.measures[self.measure][0])
            for each in self.history.stretches
            if self.measure in each.measures
        ]
        what = f"The {finding_text(self.finding)}"
        if self.began is None:
            return f"{what} began at a time that was not kept"
        opening = f"{what} was first seen {self._when(self.began)}"
        before = [value for end, value in values if end < self.began][-_BEFORE:]
        since = [value for end, value in values if end >= self.began]
        if not since or len(before + since) < 2:
            return f"{opening}, and it is too early to say how it grows"
        start, latest, highest = median(before) if before else since[0], since[-1], max(since)
        if latest > _STEADY * start > 0:
            change = f"has grown from {start:.2g} to {self._text(latest)}, {latest / start:.1f} times as much"
        elif highest > _STEADY * max(start, latest):
            change = (
                f"rose to {self._text(highest)} and is now {self._text(latest)}, which is no sign of a cure"
            )
        elif start > _STEADY * latest:
            change = f"has fallen from {start:.2g} to {self._text(latest)}, which is no sign of a cure"
        else:
            change = f"has stayed near {self._text(latest)}"
        outlook = self.finding.get("outlook")
        # An early fault hardly moves the overall level.
        if outlook and self.measure == "rms" and outlook["growth_db"] >= _STRONGER_DB:
            change += f"; the fault's own signature is {outlook['growth_db']:.0f} dB stronger"
        return f"{opening}, and since then the {self.quantity} {change}"

    @property
    def danger(self) -> tuple[float, float] | None:
        """The Unix times between which it is forecast to reach danger."""
        outlook = self.finding.get("outlook")
        if not (outlook and outlook["hours_to_danger"] and self.history.axis == "time"):
            return None
        low, high = (outlook["as_of"] + 3600 * hours for hours in outlook["hours_to_danger"])
        return low, high

    @property
    def forecast(self) -> str:
        """In dates, which stay true however late they are read."""
        if not (outlook := self.finding.get("outlook")):
            return "No forecast is possible without dated readings. A failure can come without warning"
        if self.danger is None:
            return str(outlook["reason"])
        by_the_hour = outlook["hours_to_danger"][0] < _HOURS_MATTER
        low, high = (_date_text(each, with_time=by_the_hour) for each in self.danger)
        return f"Danger may come as early as {low}, and is expected by {high}. {outlook['reason']}"

    def _text(self, value: float) -> str:
        return f"{value:.2g} {self.unit}".strip()

    def _when(self, began: float) -> str:
        if self.history.axis != "time":
            return f"in recording {began:.0f} of {self.history.stretches[-1].end - 0.5:.0f}"
        lasted_s = max(self.history.stretches[-1].middle - began, 0)
        lasted = f", {span_text(lasted_s)} before the latest measurement" if lasted_s >= 120 else ""
        return f"on {_date_text(began)}{lasted}"


def _date_text(unix_time: float, *, with_time: bool = True) -> str:
    return datetime.fromtimestamp(unix_time).astimezone().strftime("%Y-%m-%d" + " at %H:%M %Z" * with_time)


def of_findings(
    findings: Iterable[tuple[Finding, float | None]], histories: Sequence[History], unit: str | None
) -> list[Growth]:
    """Each finding comes with its beginning, and `unit` is the acceleration's."""
    growths = []
    for finding, began in findings if histories else ():
        # The finest that shows the time before it too.
        reaching = (
            each for each in histories if began and each.stretches[0].start + each.extent / 10 < began
        )
        history = next(reaching, histories[-1])
        history = _while_judged(history)
        if measure := _measure(finding, history, unit):
            growths.append(Growth(finding, history, *measure, began))
    return growths


def _while_judged(history: History) -> History:
    """A stopped machine's level is no improvement."""
    stretches = [
        each if {"fault_db", "score_ods"} & set(each.measures) else each._replace(measures={})
        for each in history.stretches
    ]
    return replace(history, stretches=stretches, markers=[])


def _measure(finding: Finding, history: History, unit: str | None) -> tuple[str, str, str] | None:
    """Its own figure where that has a physical unit. Decibels above a floor level off while damage grows."""
    for name, each in history.indicators.items():
        if (each.kind, each.part) != (finding["kind"], finding["part"]) or each.unit == "dB":
            continue
        if each.unit == "mm/s":
            return name, "velocity" if each.kind == "unexplained" else "velocity of its lines", each.unit
        return name, f"level of its {each.name}", each.unit
    return ("rms", "overall vibration", unit or "") if "rms" in history.measures else None
