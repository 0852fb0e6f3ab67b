"""Fills the templates. Every value is escaped, and the page may load nothing but what it holds."""

from __future__ import annotations

import base64
import hashlib
from importlib.resources import files
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from edge.outputs import commands, wording
from edge.outputs.page import (
    canvas,
    history,
    sections,
    signal_charts,
    trend_chart,
    velocity_chart,
    waterfall_chart,
)

_TEMPLATES = files(__package__) / "templates"
_SCRIPT = (_TEMPLATES / "page.js").read_text("utf-8")
_SCRIPT_HASH = base64.b64encode(hashlib.sha256(_SCRIPT.encode()).digest()).decode()
POLICY = (
    f"default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'sha256-{_SCRIPT_HASH}'; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'"
)


def _visible(value: object) -> object:
    """Also makes a file name that is not valid Unicode fit to be written."""
    is_plain = isinstance(value, str) and not isinstance(value, Markup)
    return wording.printable(str(value).replace("\n", " ")) if is_plain else value


def _prose(text: str, option: str = "") -> Markup:
    """A sentence, with its `commands` set as code, and completed with the point's `option`."""
    text = str(_visible(text)).strip()
    if text.split(" ", 1)[0].rstrip(":,").isalpha():  # never a path or an option
        text = text[0].upper() + text[1:]
    text += "." * (not text.endswith((".", "?")))
    text = text[:-1] if text.endswith("`.") else text  # after a long command it would stand alone on a line
    code = Markup("<code>{}</code>")
    return Markup().join(
        code.format(wording.printable(commands.whole(part, option))) if number % 2 else part
        for number, part in enumerate(commands.QUOTED.split(text))
    )


_environment = Environment(
    loader=PackageLoader(__package__),
    autoescape=True,
    undefined=StrictUndefined,
    finalize=_visible,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_environment.filters["prose"] = _prose
_environment.globals.update(
    script=Markup(_SCRIPT),
    style=Markup((_TEMPLATES / "page.css").read_text("utf-8")),
    policy=POLICY,
    wording=wording,
    canvas=canvas,
    signal_charts=signal_charts,
    trend_chart=trend_chart,
    velocity_chart=velocity_chart,
    waterfall_chart=waterfall_chart,
    signed_events=commands.SIGNED_EVENTS,
    marker_of=history.marker_of,
    time_text=sections.time_text,
)


def render(template: str, **content: Any) -> Markup:
    return Markup(_environment.get_template(f"{template}.html").render(**content))
