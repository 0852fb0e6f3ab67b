"""Trends and events as CSV, in which a spreadsheet finds numbers and dates, and never a formula."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence

from edge.outputs.wording import finding_text, printable
from edge.storage.events import StoredEvent, iso_time
from edge.storage.trend import MEASURES, Trended, TrendRow

Row = Sequence[str | float | None]
_EVENT_FIELDS = ("event", "severity", "kind", "part", "label", "reason", "source", "capture")
# A spreadsheet that expects the other separator starts a cell after this one, whatever the quotes say.
_FORMULA = re.compile(r"""(^|[,;])(?=[\s"]*[=+\-@\uff1d\uff0b\uff0d\uff20])""")


def trend_table(trends: Mapping[str, Sequence[TrendRow]]) -> Iterator[Row]:
    """Of each point by its name. A finding's indicator has columns of its own."""
    named = (name for rows in trends.values() for row in rows for name in row["measures"])
    measures = list(dict.fromkeys([*MEASURES, *named]))
    titles = (f"{_title(name)} {figure}" for name in measures for figure in ("mean", "max"))
    yield ["point", "time_utc", "seconds", "windows", "state", *titles]
    for point, rows in trends.items():
        for row in rows:
            cells: list[float | None] = []
            for measure in map(row["measures"].get, measures):
                cells += [measure["mean"], measure["max"]] if measure else [None, None]
            yield [point, _time(row["time"]), row["seconds"], row["windows"], row["state"], *cells]


def event_table(events: Mapping[str, Sequence[StoredEvent]]) -> Iterator[Row]:
    yield ["point", "time_utc", *_EVENT_FIELDS]
    for point, records in events.items():
        for record in records:
            texts = (record.get(name) for name in _EVENT_FIELDS)
            yield [point, _time(record["time"]), *(str(each) if each else None for each in texts)]


def csv_text(rows: Iterable[Row], decimal_comma: bool = False) -> str:
    text = io.StringIO()
    writer = csv.writer(text, delimiter=";" if decimal_comma else ",")
    writer.writerows([_cell(value, decimal_comma) for value in row] for row in rows)
    return text.getvalue()


def _cell(value: str | float | None, decimal_comma: bool) -> str:
    if isinstance(value, str):
        return _FORMULA.sub(r"\1'", printable(" ".join(value.split())))
    number = "" if value is None else str(value) if isinstance(value, int) else f"{value:.5g}"
    return number.replace(".", ",") if decimal_comma else number


def _time(time: float) -> str:
    """Spreadsheets take no date with a zone."""
    return iso_time(time)[:19].replace("T", " ")


def _title(measure: str) -> str:
    if measure in MEASURES:
        return measure
    trended = Trended.named(measure)
    return f"{finding_text(trended._asdict())}: {trended.name}" + f" ({trended.unit})" * bool(trended.unit)
