"""Puts a whole report together, and saves it."""

from __future__ import annotations

import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from markupsafe import Markup

from edge.outputs.page import recordings, sequence, sites
from edge.outputs.page.places import Place
from edge.outputs.page.recordings import Given, Judged
from edge.outputs.page.render import render
from edge.outputs.page.sections import Card
from firmware_bridge.errors import UserError

FULLY_DRAWN_RECORDINGS = 24  # the gravest. Each of the others has the one chart that decides


def site_evidence(place: Place, number: int = 0) -> Markup:
    try:
        return render("evidence", evidence=sites.evidence(place), number=number)
    except (UserError, OSError) as error:
        return render("trouble", cause=str(error))


def of_sites(places: Sequence[Place]) -> str:
    # The cards are read together, so that all ages count from the time that the report bears.
    made, ranked = time.time(), sorted(((sites.card(each), each) for each in places), key=lambda p: p[0].rank)
    details = [(card, site_evidence(place, number)) for number, (card, place) in enumerate(ranked)]
    return _report(details, made, of_site=True)


def of_recordings(judged: Sequence[Judged], given: Given) -> str:
    details, names = [], recordings.short_names([each.path for each in judged])
    for number, each in enumerate(sorted(judged, key=lambda each: each.card(given).rank)):
        evidence = replace(each.evidence(given), brief=number >= FULLY_DRAWN_RECORDINGS)
        card = each.card(replace(given, machine=evidence.machine))
        name = ": ".join(filter(None, (given.name, names[each.path])))
        details.append((replace(card, name=name), render("evidence", evidence=evidence, number=number)))
    return _report(details, time.time(), name=given.name)


def of_sequence(judged: list[Judged], given: Given) -> str:
    card, evidence, rows = sequence.gathered(judged, given)
    return _report([(card, render("evidence", evidence=evidence, number=0))], time.time(), rows=rows)


def _report(
    details: list[tuple[Card, Markup]],
    made: float,
    *,
    of_site: bool = False,
    name: str | None = None,
    rows: Sequence[Card] = (),
) -> str:
    cards = [replace(card, link=f"#part-{number}") for number, (card, _) in enumerate(details)]
    return render("report", cards=cards, details=details, made=made, of_site=of_site, name=name, rows=rows)


def check_target(path: Path) -> None:
    """`report --out *.wav` must not cost a recording."""
    if not path.parent.is_dir():
        raise UserError(f"cannot write {path}: there is no folder {path.parent}.")
    if path.exists() and not path.is_file():
        raise UserError(f"cannot write {path}: it is not an ordinary file. Name one such as report.html.")
    if path.is_file() and path.suffix.lower() not in (".html", ".htm"):
        with path.open("rb") as file:
            if file.read(15) not in (b"", b"<!doctype html>"):
                raise UserError(f"{path} exists and is no report, so it is kept. Give --out another name.")
