"""Says once what holds in window after window, and again if it comes back."""

from __future__ import annotations

from collections.abc import Iterable

from edge.records import Event

_RECURRING = ("dead_axis", "stray_values", "baseline_unused")  # all other remarks are made once
_FIRST_ABSENCE, _LONGEST_ABSENCE = 2, 1024  # windows


class Remarks:
    """Remarks are told apart by their name and topic, as their text may hold figures that change."""

    def __init__(self) -> None:
        self._window = 0
        self._last_seen: dict[tuple[str, str | None], int] = {}
        self._absence: dict[tuple[str, str | None], int] = {}  # after which it is news again

    def news(self, events: Iterable[Event]) -> list[Event]:
        """Call it once for each window."""
        self._window += 1
        return [each for each in events if self._is_news(each)]

    def _is_news(self, event: Event) -> bool:
        key = event.event, event.topic
        last_seen, self._last_seen[key] = self._last_seen.get(key), self._window
        if last_seen is None:
            self._absence[key] = _FIRST_ABSENCE
            return True
        if event.event not in _RECURRING or self._window - last_seen <= self._absence[key]:
            return False
        # The wait doubles each time, so that a loose contact cannot fill the log.
        self._absence[key] = min(2 * self._absence[key], _LONGEST_ABSENCE)
        return True
