"""Builds settings from their layers: a file's top level, its [[point]] tables, then the command line."""

from __future__ import annotations

import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from edge.settings.declared import OPTIONS, Option, Settings
from edge.storage.places import path_segment
from firmware_bridge.errors import UsageError, UserError

Layer = dict[str, Any]  # parsed values, by the name of their setting

MAX_CONFIG_BYTES = 1_000_000
MAX_POINTS = 64
# Ways to say one thing: a layer that uses one replaces all of them in the layers below.
ALTERNATIVES = (
    {"bearing", "geometry", "orders"},
    {"rpm", "rpm_range"},
    {"machine_class", "zone_limits"},
    {"speed_topic", "speed_register"},
)


def parse_setting(key: str, texts: list[str], where: str, folder: Path = Path()) -> object:
    """`where` names the setting in an error. Relative paths start from `folder`."""
    option = OPTIONS[key]
    try:
        if not all(text.strip() for text in texts):
            raise ValueError("the value is empty")
        parsed = [option.parse(text if option.secret else text.strip()) for text in texts]
    except ValueError as error:
        raise UsageError(f"{where}: {error}.") from None
    if option.repeats:
        return tuple(parsed)
    return folder / parsed[-1] if isinstance(parsed[-1], Path) else parsed[-1]


def resolve(given: Layer, config: Path | None) -> tuple[list[Settings], bool]:
    """The settings of each point, and whether they come from [[point]] tables."""
    common, points = _read(config) if config else ({}, [])
    if not points:
        return [_stack(common, given)], False
    given = dict(given)
    parent = common.pop("state", None)
    if "name" in given:
        names = ", ".join(repr(point["name"]) for point in points)
        points = [point for point in points if point["name"] == given["name"]]
        if not points:
            raise UsageError(f"{config} has no point named {given['name']!r}, only {names}.")
    else:
        parent = given.pop("state", parent)
    homes = [{"state": parent / path_segment(point["name"])} if parent else {} for point in points]
    found = [_stack(common, home, point, given) for home, point in zip(homes, points, strict=True)]
    for key in ("name", "port", "state"):
        used = [getattr(each, key) for each in found if getattr(each, key)]
        if twice := next((value for value in used if used.count(value) > 1), None):
            raise UsageError(f"{config}: {key}: two points have {str(twice)!r}; each needs its own.")
    return found, True


def _stack(*layers: Layer) -> Settings:
    merged: Layer = {}
    for layer in layers:
        replaced = {key for keys in ALTERNATIVES if keys & layer.keys() for key in keys}
        merged = {key: value for key, value in merged.items() if key not in replaced} | layer
    return Settings(**merged)


def _read(path: Path) -> tuple[Layer, list[Layer]]:
    if sys.version_info >= (3, 11):
        import tomllib
    else:
        import tomli as tomllib
    try:
        with path.open("rb") as file:
            content = file.read(MAX_CONFIG_BYTES + 1)
        if len(content) > MAX_CONFIG_BYTES:
            raise UsageError(f"{path} is over {MAX_CONFIG_BYTES:,} bytes long: it is no config file.")
        # Text pasted from a web page brings no-break spaces, which nobody can see.
        table = tomllib.loads(content.decode("utf-8-sig").replace("\xa0", " "))
    except OSError as error:
        raise UserError(f"cannot read the config file {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise UsageError(f"{path} is not UTF-8 text: save it again with that encoding.") from None
    except (ValueError, RecursionError) as error:
        raise UsageError(
            f'{path} is not valid TOML: {error}. Lines look like rpm = 1480 or unit = "g".'
        ) from None
    tables = table.pop("point", [])
    if not isinstance(tables, list) or not all(isinstance(each, dict) for each in tables):
        raise UsageError(f"{path}: point: start each point with [[point]], in double brackets.")
    if len(tables) > MAX_POINTS:
        raise UsageError(f"{path}: point: {len(tables)} points are given, and the limit is {MAX_POINTS}.")
    points = []
    for position, each in enumerate(tables, 1):
        where = f"{path}: point {position}" + (f" ({each['name']!r})" if "name" in each else "")
        points.append(_layer(each, where, path.parent))
        if "name" not in points[-1]:
            raise UsageError(f'{where}: name: each point needs one, such as name = "pump-1".')
        for key in {"metrics", "modbus"} & points[-1].keys():
            raise UsageError(f"{where}: {key}: it serves all points, so put it above the first [[point]].")
    return _layer(table, str(path), path.parent), points


def _layer(table: Mapping[str, object], where: str, folder: Path) -> Layer:
    layer: Layer = {}
    for written, value in table.items():
        key = written.strip().lower().replace("-", "_")
        if key not in OPTIONS:
            from difflib import get_close_matches

            near = get_close_matches(key, [*OPTIONS, "point"], 1)
            hint = f"Did you mean {near[0]}?" if near else "`edge-diag run --help` lists them."
            raise UsageError(f"{where}: {written!r} is not a setting. {hint}")
        if key in layer:
            raise UsageError(f"{where}: {written}: it is given twice.")
        place = f"{where}: {written}"
        layer[key] = parse_setting(key, _texts(OPTIONS[key], value, place), place, folder)
    return layer


def _texts(option: Option, value: object, where: str) -> list[str]:
    """A TOML value as it would be typed after the option, once for each time that the option repeats."""
    takes_numbers = "," in option.metavar

    def typed(one: object) -> str:
        if takes_numbers and isinstance(one, list):
            return ",".join(map(str, one))
        if isinstance(one, list | dict) or (isinstance(one, bool) and option.metavar != "on|off"):
            raise UsageError(f"{where}: expected one value ({option.metavar or 'text'}) after an = sign.")
        return str(one)

    if option.repeats and isinstance(value, dict):
        return [f"{name}={typed(one)}" for name, one in value.items()]
    if option.repeats and isinstance(value, list):
        is_one_row = takes_numbers and value and isinstance(value[0], int | float)
        return [typed(one) for one in ([value] if is_one_row else value)]
    return [typed(value)]
