"""Completes the commands that advice names, so that each can be pasted and acts on the right point."""

from __future__ import annotations

import re
import shlex
from pathlib import Path

from edge.storage.places import default_state

# Strict, as advice also holds names that users gave.
_OF_A_POINT = re.compile(
    r"(?:edge-diag |(?=\w+ --))((?:accept|ack|confirm \w+|learn|rollback|status)(?: --[a-z]+)*)"
)
SIGNED_EVENTS = ("acknowledged", "confirmed")  # their text holds a person's note, which is no command
QUOTED = re.compile(r"`([^`]+)`")


def point_option(name: str, folder: Path) -> str:
    """How a command chooses this state, from any working directory."""
    if name.isprintable() and not name.startswith("-") and folder.absolute() == default_state(name):
        return f"--name {shlex.quote(name)}"
    return f"--state {shlex.quote(str(folder.absolute()))}"


def whole(code: str, option: str) -> str:
    """Anything but a command for one point stays as it is."""
    command = _OF_A_POINT.fullmatch(code)
    return f"edge-diag {command[1]} {option}" if command and option else code


def completed(text: str, option: str) -> str:
    """For plain text, with its commands between backticks."""
    return QUOTED.sub(lambda quoted: f"`{whole(quoted[1], option)}`", text)
