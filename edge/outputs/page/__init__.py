"""The HTML view that `report` saves and `serve` keeps live. Its libraries are the extra `page`.

`spectra`, `history` and `growth` say what there is to show, the charts and `render` draw it, and `sites`
and `recordings` gather it from a state or from files.
"""

from __future__ import annotations

from importlib.util import find_spec

from firmware_bridge.errors import UserError


def require_extra(command: str, *modules: str) -> None:
    if absent := [name for name in ("jinja2", *modules) if find_spec(name) is None]:
        raise UserError(
            f"`{command}` needs the extra `page`: {', '.join(absent)} not found.\n"
            'In a clone of edge-diag, run: pip install ".[page]"'
        )
