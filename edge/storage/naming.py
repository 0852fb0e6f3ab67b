"""Finds the state that a folder and a point's name stand for, so that no two machines share one."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path

from edge.storage.places import default_name, default_state, is_state, path_segment, states_in
from firmware_bridge.errors import UserError


def locate(folder: Path | None, name: str | None, port: str | None = None) -> Path | None:
    """Without a folder, it is the default place of the name, or else of the port."""
    if folder is None:
        name = name or (port and default_name(port))
        return default_state(name) if name else None
    return state_of(folder, name)


def state_of(folder: Path, name: str | None) -> Path:
    """The point's own folder within a folder of states, or else `folder` itself."""
    if name is None:
        return folder
    own = folder / path_segment(name)
    if is_state(own):
        return own
    if not is_state(folder):
        return own if states_in(folder) else folder
    if folder.resolve().name != own.name and (stored := given_name(folder)) not in (None, name):
        raise UserError(
            f"the state in {folder} belongs to the point {stored!r}, not to {name!r}. Give each point its "
            f"own --state. To rename this one, rename its folder to {own.name!r}."
        )
    return folder


def given_name(folder: Path) -> str | None:
    """The name that a person gave a state. One that `run` took from the port does not count."""
    from edge.storage.database import DamagedState, reading

    point = None
    if is_state(folder):
        with suppress(DamagedState), reading(folder) as database:
            point = database.fact("point")
    if not point or (point["port"] and point["name"] == default_name(point["port"])):
        return None
    return point["name"] and str(point["name"])
