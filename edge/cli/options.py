"""Puts the settings on a command line, and reads them back."""

from __future__ import annotations

import argparse
from pathlib import Path

from edge.settings.declared import OPTIONS, Group, Settings
from edge.settings.layers import parse_setting, resolve
from edge.storage.naming import locate
from edge.storage.places import default_root, find_states
from firmware_bridge.errors import UsageError, UserError

TITLES: dict[Group, str] = {
    "point": "the measuring point",
    "machine": "the machine (all optional)",
    "signal": "the signal",
    "model": "the model",
    "port": "the sensor",
    "plant": "the plant's systems",
}


def add_options(parser: argparse.ArgumentParser, *groups: Group) -> None:
    parser.add_argument("--config", type=Path, metavar="FILE", help="the same settings in TOML")
    for group in groups:
        section = parser.add_argument_group(TITLES[group])
        for key, option in OPTIONS.items():
            if option.group == group and not option.secret:
                section.add_argument(_flag(key), action="append", metavar=option.metavar, help=option.help)


def all_settings(args: argparse.Namespace) -> tuple[list[Settings], bool]:
    """The settings of each point, and whether they come from a config file's [[point]] tables."""
    given = {key: texts for key in OPTIONS if (texts := getattr(args, key, None))}
    return resolve({key: parse_setting(key, texts, _flag(key)) for key, texts in given.items()}, args.config)


def one_settings(args: argparse.Namespace) -> Settings:
    points, _ = all_settings(args)
    if len(points) > 1:
        names = ", ".join(repr(point.name) for point in points)
        raise UsageError(f"{args.config} holds several points: choose one with --name ({names}).")
    return points[0]


def named_state(settings: Settings) -> Path | None:
    """The state that the settings give, or else the one that `run` uses for their name or port."""
    return locate(settings.state, settings.name, settings.port)


def required_state(settings: Settings) -> Path:
    """For a command that may make the state."""
    if (folder := named_state(settings)) is None:
        raise UsageError("say which point: add --state DIR or --name POINT. `edge-diag status` lists them.")
    return folder


def named_folders(args: argparse.Namespace) -> list[tuple[str | None, Path]]:
    """Each point's name and state, or else the default place, which holds all states."""
    return [(each.name, named_state(each) or default_root()) for each in all_settings(args)[0]]


def chosen_states(args: argparse.Namespace) -> list[Path]:
    """The states that a command is about. At least one exists, and a configured point is never left out."""
    places = [place for _, place in named_folders(args)]
    if not any(map(find_states, places)):
        raise UserError(
            f"no measuring point is kept in {', '.join(map(str, places))}. "
            "`edge-diag run` and `edge-diag learn` make one; --state DIR or --name POINT says which."
        )
    return [state for place in places for state in find_states(place) or [place]]


def chosen_state(args: argparse.Namespace) -> Path:
    states = chosen_states(args)
    if [states[0]] == [place for _, place in named_folders(args)]:
        return states[0]  # the very folder that was named, whatever lies below it
    if len(states) > 1:
        names = ", ".join(repr(state.name) for state in states)
        raise UsageError(f"there are several points: choose one with --name or --state ({names}).")
    return states[0]


def _flag(key: str) -> str:
    return "--" + key.replace("_", "-")
