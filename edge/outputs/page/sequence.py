"""Gathers one page from successive recordings of a machine."""

from __future__ import annotations

from dataclasses import replace
from itertools import takewhile

import numpy as np

from edge.outputs import verdict
from edge.outputs.page import growth
from edge.outputs.page.history import history, merged
from edge.outputs.page.recordings import Given, Judged, common_folder, listed, short_names
from edge.outputs.page.sections import Card, Dated, Evidence, time_text
from edge.outputs.verdict import Finding, Verdict
from edge.storage.waterfall import TRACES_KEPT, Trace, trace_of


def gathered(judged: list[Judged], given: Given) -> tuple[Card, Evidence, list[Card]]:
    """The verdict of the last readable recording, the evidence from all, and a row for each."""
    read = [each for each in judged if each.summary]
    places, names = _places(read), short_names([each.path for each in judged])
    dated, last = places is not None, read[-1]
    assert last.summary is not None
    places = places or {each: number for number, each in enumerate(judged, 1)}

    def when(each: Judged) -> str:
        return time_text(places[each]) if dated and each in places else names[each.path]

    standing = last.summary["findings"]
    # A machine is often stopped once it has alarmed: the evidence is then in an earlier recording.
    showing = (
        each for each in reversed(read) if standing and each.shown and verdict.shows(each.shown, standing[0])
    )
    telling = next(showing, last)
    evidence = telling.evidence(given)
    given = replace(given, machine=evidence.machine)
    card = last.card(given)
    said = _with_unread(card.verdict, judged)
    if telling is not last:
        said = replace(
            said,
            reasons=(f"When it was last seen ({when(telling)}): {standing[0]['evidence']}",),
            present=said.present and said.present.replace("This recording", "The last recording", 1),
        )
        card = replace(card, window=telling.shown, caption=f"When it was last seen ({when(telling)})")
        past = [replace(each, origin=f"from {when(telling)}", past=True) for each in evidence.signals]
        evidence = replace(evidence, signals=[*past, *last.evidence(given).signals])
    half = 0 if dated else 0.5
    stretches = [
        merged(each.stretches)._replace(start=places[each] - half, end=places[each] + half)
        for each in read
        if each.stretches
    ]
    events = [(each, event) for each in read for event in each.events]
    markers = [(places[each], event) for each, event in events]
    histories = [history("time" if dated else "files", stretches, markers)] if stretches else []
    # Each file repeats what is to be said of its format.
    distinct = {
        (event["event"], event["reason"], event["kind"] and each): (each, event)
        for each, event in events[::-1]
    }
    evidence = replace(
        evidence,
        histories=histories,
        events=listed([Dated(when(each), event) for each, event in list(distinct.values())[::-1]]),
        growths=growth.of_findings(
            [(each, _began(each, read, places)) for each in standing], histories, evidence.unit
        ),
        waterfall=_waterfall(read, places, given),
    )
    name = given.name or common_folder(list(names)).name or "Recordings"
    age = f"{len(judged)} recordings in sequence, as of {when(last)}"
    rows = [
        replace(
            each.card(given),
            name=f"{number}. {names[each.path]}",
            age=when(each) * (dated and each in places),
        )
        for number, each in enumerate(judged, 1)
    ]
    return replace(card, name=name, verdict=said, age=age), evidence, rows


def _places(read: list[Judged]) -> dict[Judged, float] | None:
    """Their times, where they are dated."""
    times = {each: each.time for each in read if each.time is not None}
    return times if len(times) == len(read) else None


def _began(finding: Finding, read: list[Judged], places: dict[Judged, float]) -> float:
    if outlook := finding.get("outlook"):
        return float(outlook["since"])

    def has_it(each: Judged) -> bool:
        return each.summary is not None and (not each.stretches or verdict.shows(each.summary, finding))

    since = [each for each in takewhile(has_it, reversed(read)) if each.stretches]
    return places[since[-1] if since else read[-1]]


def _with_unread(said: Verdict, judged: list[Judged]) -> Verdict:
    newest = len(list(takewhile(lambda each: each.summary is None, reversed(judged))))
    if older := sum(each.summary is None for each in judged) - newest:
        said = replace(said, notes=(*said.notes, f"{older} of the earlier recordings could not be read"))
    if not newest:
        return said
    if not said.reassuring:
        return replace(said, limits=(*verdict.unread(newest), *said.limits))
    reasons = (str(judged[-1].error), f'The last that could be read gave "{said.headline}"')
    action = "Mend the cause, and record again."
    return Verdict(
        "unknown", "No current verdict", action, reasons, said.notes, limits=verdict.unread(newest)
    )


def _waterfall(read: list[Judged], places: dict[Judged, float], given: Given) -> list[Trace]:
    running = [(each, window) for each in read if (window := each.shown) and window["label"]]
    traces = []
    for number in np.unique(np.linspace(0, len(running) - 1, TRACES_KEPT).round()) if running else ():
        each, window = running[int(number)]
        if sample := each.sample(given)[1]:
            traces.append(trace_of(places[each], window, sample.window.samples, sample.window.rate_hz))
    return traces
