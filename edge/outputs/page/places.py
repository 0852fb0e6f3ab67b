"""Finds the measuring points that a page is about."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from edge.outputs.wording import printable
from edge.storage import scratch
from edge.storage.places import find_states, is_state
from firmware_bridge.errors import UserError

Named = Iterable[tuple[str | None, Path]]  # each point's name, and its state or a folder of states


@dataclass(frozen=True)
class Place:
    """Where a point's state is, or will be."""

    key: str
    folder: Path

    @property
    def exists(self) -> bool:
        return self.folder in find_states(self.folder)


def find_places(named: Named) -> list[Place]:
    """A point that was asked for by name is shown even without a state: nobody would miss it otherwise."""
    places = []
    for name, folder in named:
        for state in find_states(folder) or ([folder] if name else []):
            places.append(Place(printable(name if name and state == folder else state.resolve().name), state))
    return places


class Points:
    """Follows a config file that is edited while the page is served. For any thread."""

    def __init__(self, named: Callable[[], Named]) -> None:
        self._read, self._named = named, list(named())
        self._shown = find_places(self._named)
        self._lock = threading.Lock()

    def look(self) -> tuple[list[Place], str | None]:
        """With what is wrong with the config file, if anything."""
        with self._lock:
            trouble = None
            try:
                self._named = list(self._read())
            except (UserError, OSError) as error:
                trouble = str(error)
            places = find_places(self._named)
            taken = {each for place in places for each in (place.key, place.folder)}
            # `run` reads the file only as it starts, and its alarms must not drop out of sight until then.
            dropped = (each for each in self._shown if not {each.key, each.folder} & taken)
            places += [each for each in dropped if is_state(each.folder) and scratch.is_running(each.folder)]
            self._shown = places
            return places, trouble
