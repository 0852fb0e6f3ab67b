"""Sorts a route's files to its measuring points, and puts each point's in the order of their dates."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePath

from edge.recordings import find_recordings
from edge.recordings.dates import DateOrder
from edge.recordings.recorded_at import RecordedAt, recorded_at
from firmware_bridge.errors import UserError


@dataclass
class Route:
    files: list[list[tuple[str, RecordedAt]]]  # for each point, the oldest first
    refused: list[tuple[str, str]] = field(default_factory=list)  # paths, with the reason


def sorted_route(given: Sequence[str], points: Sequence[str], order: DateOrder | None) -> Route:
    """A single point takes every file, whatever it is called."""
    route, paths, names = Route([[] for _ in points]), [], []
    for each in given:
        try:
            found = find_recordings([each])
        except UserError as error:
            route.refused.append((each, str(error).removeprefix(f"{each}: ")))
            continue
        # Of the folders above what was given, only the nearest may name the point or the day.
        above = "/".join(Path(each).resolve().parts[-2:])
        depth = len(PurePath(each).parts)
        paths += found
        names += ["/".join((above, *PurePath(path).parts[depth:])) for path in found]
    plain = [_plain(point) for point in points]
    for path, name, at in zip(paths, names, recorded_at(paths, order, names), strict=True):
        if isinstance(at, UserError):
            route.refused.append((path, str(at)))
        elif (place := _point_of(name, plain) if len(points) > 1 else 0) is None:
            remedy = (
                f"Put it in a folder of the point's name, or start its name with that, as in {points[0]!r}."
            )
            route.refused.append((path, f"it belongs to none of the points. {remedy}"))
        else:
            route.files[place].append((path, at))
    for files in route.files:
        files.sort(key=lambda each: each[1].time)
    return route


def _point_of(name: str, points: Sequence[str]) -> int | None:
    """The nearest folder of a point's name, or else the longest name that the file's starts with."""
    *folders, file = map(_plain, name.split("/"))
    for folder in reversed(folders):
        if points.count(folder) == 1:
            return points.index(folder)
    # `pump-1` is not the start of `pump-10`.
    longest = max((each for each in points if f"{file} ".startswith(f"{each} ")), key=len, default=None)
    return points.index(longest) if longest and points.count(longest) == 1 else None


def _plain(name: str) -> str:
    """Neither case nor the kind of separator counts."""
    return re.sub(r"[\W_]+", " ", name.casefold()).strip()
