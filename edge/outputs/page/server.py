"""The live page: a web application that only reads."""

from __future__ import annotations

import ipaddress
import threading
import time
from dataclasses import replace
from urllib.parse import urlencode, urlsplit

from flask import Flask, Response, abort, request
from markupsafe import Markup

from edge.outputs.page import sites
from edge.outputs.page.places import Place, Points
from edge.outputs.page.render import POLICY, render
from edge.outputs.page.reports import site_evidence
from edge.outputs.page.sections import Card

REDRAW_AFTER_S = 8.0


def is_loopback(host: str) -> bool:
    try:
        return host.lower() == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


class _Drawings:
    """However many people look, a point's charts are drawn once in a while, and when its verdict changes."""

    def __init__(self) -> None:
        self._drawn: dict[Place, tuple[str, float, Markup]] = {}
        self._lock = threading.Lock()

    def of(self, place: Place) -> Markup:
        with self._lock:
            gist, now = _gist(sites.card(place)), time.monotonic()
            self._drawn = {p: kept for p, kept in self._drawn.items() if now - kept[1] < REDRAW_AFTER_S}
            if place not in self._drawn or self._drawn[place][0] != gist:
                self._drawn[place] = gist, now, site_evidence(place)
            return self._drawn[place][2]


def _gist(card: Card) -> str:
    said = card.verdict
    headline = said.headline.partition("(")[0]  # without the learning's progress
    return f"{said.tone} {headline} {said.finding and said.finding['began']} {bool(said.present)}"


def application(points: Points, *, local_only: bool) -> Flask:
    app, drawings = Flask(__name__, static_folder=None), _Drawings()

    def chosen(places: list[Place]) -> Place | None:
        if (key := request.args.get("point")) is None:
            return places[0] if len(places) == 1 else None
        return next((place for place in places if place.key == key), None)

    def answer(template: str) -> tuple[str, int]:
        """For a point that is gone, as after a renaming, it lists those that there are."""
        places, trouble = points.look()
        notices = [f"The points are shown as they were last configured. {trouble}"] if trouble else []
        if place := chosen(places):
            card, query = sites.card(place), urlencode({"point": place.key})
            more = {"gist": _gist(card), "query": query, "has_others": len(places) > 1}
            return render(template, card=card, cards=[card], notices=notices, **more), 200
        if gone := request.args.get("point") is not None:
            notices.append(
                "That point is not here. It may have been renamed, or taken out of the config file."
            )
        cards = [replace(sites.card(each), link="?" + urlencode({"point": each.key})) for each in places]
        cards.sort(key=lambda card: card.rank[:2])  # finer grades would shuffle the list with each window
        return render(template, card=None, cards=cards, notices=notices), 404 if gone else 200

    @app.before_request
    def refuse_foreign_hosts() -> None:
        # Any web site can point a name of its own at 127.0.0.1, and then read what is served there.
        try:
            host = urlsplit("//" + request.headers.get("Host", "")).hostname or ""
        except ValueError:
            host = ""
        if local_only and not is_loopback(host):
            abort(403, "This page is served to this device alone: open it as localhost, or see --listen.")

    @app.after_request
    def protect(response: Response) -> Response:
        response.headers["Content-Security-Policy"] = f"{POLICY}; frame-ancestors 'self'"
        response.headers["Cache-Control"] = "no-store"  # a verdict from a cache would look current
        response.headers["X-Content-Type-Options"] = "nosniff"
        return response

    @app.get("/")
    def page() -> tuple[str, int]:
        return answer("live")

    @app.get("/verdicts")
    def verdicts() -> tuple[str, int]:
        return answer("verdicts")

    @app.get("/evidence")
    def evidence() -> str:
        return drawings.of(chosen(points.look()[0]) or abort(404, "Name a point."))

    return app
