"""Puts a whole report together, and saves it."""

from __future__ import annotations

import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from markupsafe import Markup

from edge.baseline.memory import Memory
from edge.outputs.page import recordings, sites
from edge.outputs.page.recordings import Judged, Reopen
from edge.outputs.page.render import render
from edge.outputs.page.sections import Card
from edge.outputs.page.sites import Place
from firmware_bridge.errors import UserError

MAX_DRAWN_RECORDINGS = 12


def site_evidence(place: Place, number: int = 0) -> Markup:
    try:
        return render("evidence", evidence=sites.evidence(place), number=number)
    except (UserError, OSError) as error:
        return render("trouble", cause=str(error))


def of_sites(places: Sequence[Place]) -> str:
    # The cards are read together, so that all ages count from the time that the report bears.
    made, ranked = time.time(), sorted(((sites.card(each), each) for each in places), key=lambda p: p[0].rank)
    details = [(card, site_evidence(place, number)) for number, (card, place) in enumerate(ranked)]
    return _report([card for card, _ in ranked], details, made, of_site=True)


def of_recordings(judged: Sequence[Judged], reopen: Reopen, memory: Memory | None) -> str:
    ranked = sorted(((each.card(), each) for each in judged), key=lambda pair: pair[0].rank)
    details = [
        (card, render("evidence", evidence=each.evidence(reopen, memory), number=number))
        for number, (card, each) in enumerate(ranked[:MAX_DRAWN_RECORDINGS])
    ]
    return _report([card for card, _ in ranked], details, time.time())


def of_sequence(judged: list[Judged], reopen: Reopen, memory: Memory | None) -> str:
    card, evidence = recordings.of_sequence(judged, reopen, memory)
    cards = [replace(each.card(), name=f"{number}. {each.path}") for number, each in enumerate(judged, 1)]
    details = [(card, render("evidence", evidence=evidence, number=0))]
    return render("report", cards=cards, details=details, made=time.time(), of_site=False, sequence=True)


def _report(
    cards: list[Card], details: list[tuple[Card, Markup]], made: float, *, of_site: bool = False
) -> str:
    linked = [replace(card, link=f"#part-{n}") if n < len(details) else card for n, card in enumerate(cards)]
    listed = linked if len(cards) > 1 else []
    return render("report", cards=listed, details=details, made=made, of_site=of_site, sequence=False)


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
