"""Fills the templates. Every value is escaped, and the page may load nothing but what it holds."""

from __future__ import annotations

import base64
import hashlib
import re
from importlib.resources import files
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from edge.outputs import wording
from edge.outputs.page import canvas, history, sections, signal_charts, trend_chart, velocity_chart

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


def _prose(text: str) -> Markup:
    """A sentence, with its `commands` set as code."""
    text = str(_visible(text)).strip()
    if text.split(" ", 1)[0].rstrip(":,").isalpha():  # never a path or an option
        text = text[0].upper() + text[1:]
    text += "." * (not text.endswith((".", "?")))
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(text))))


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
    marker_kinds=history.MARKERS,
    time_text=sections.time_text,
)


def render(template: str, **content: Any) -> Markup:
    return Markup(_environment.get_template(f"{template}.html").render(**content))
