"""Standard output: JSON Lines for programs, plain lines for logs, and a live panel for a terminal."""

from __future__ import annotations

import json
import sys
import threading
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

from edge.outputs import verdict, wording
from edge.records import Record, WindowRecord
from edge.storage.events import iso_outlook, iso_time

if TYPE_CHECKING:
    from edge.storage.reader import Snapshot

REPEAT_AFTER_S = 600.0  # a line for each window would wear an SD card
FLICKER_S = 60.0  # so would one for each change of a flickering label


def print_json(record: Mapping[str, object]) -> None:
    sys.stdout.write(json.dumps(record) + "\n")


class View:
    """Plain lines. Any thread may call it."""

    def __init__(self, *, named: bool = False, repeat_after_s: float | None = REPEAT_AFTER_S) -> None:
        """Windows show on a change and every `repeat_after_s`, or never for None. `named` adds the point."""
        self._named, self._repeat_after_s = named, repeat_after_s
        self._shown: dict[str, tuple[WindowRecord, float]] = {}
        self._verdict_at: dict[str, float] = {}  # both by the monotonic clock
        self._followed: dict[str, Callable[[], Snapshot]] = {}
        self._lock = threading.Lock()

    def __enter__(self) -> View:
        return self

    def __exit__(self, *_: object) -> None:
        sys.stdout.flush()

    def follow(self, point: str, look: Callable[[], Snapshot]) -> None:
        """The point is being monitored, so its windows are shown under its verdict."""
        self._followed[point] = look

    def begin(self, point: str, text: str) -> None:
        self.say(f"{point}: {text}")

    def say(self, text: str) -> None:
        """A remark for people, which programs do not get."""
        with self._lock:
            self._print([text])

    def show(self, point: str, records: Iterable[Record]) -> None:
        with self._lock:
            for record in records:
                if record["type"] == "window" and record["label"]:
                    self._verdict_at[point] = time.monotonic()
                self._show(point, record)
            sys.stdout.flush()

    def _verdict_age_s(self, point: str) -> float | None:
        return round(time.monotonic() - self._verdict_at[point], 1) if point in self._verdict_at else None

    def _show(self, point: str, record: Record) -> None:
        if record["type"] == "summary":
            head, *rest = wording.summary_lines(record)
            self._print([f"{point}: {head}", *(f"    {line}" for line in rest)], wording.tone(record))
            return
        if record["type"] == "event":
            text, tone = wording.event_text(record), record["severity"] or record["event"]
        elif self._is_news(point, record):
            age = [wording.verdict_age_text(self._verdict_age_s(point))] * _is_silence(record)
            text, tone = "; ".join(self._window_lines(point, record) + age), record["state"]
        else:
            return
        self._print([f"{point + ' ' if self._named else ''}{record['t']:8.1f} s  {text}"], tone)

    def _window_lines(self, point: str, window: WindowRecord) -> list[str]:
        if point not in self._followed:
            return wording.window_lines(window)
        return verdict_lines(verdict.of_point(replace(self._followed[point](), window=window)))

    def _is_news(self, point: str, window: WindowRecord) -> bool:
        if self._repeat_after_s is None:
            return False
        last, shown_at = self._shown.get(point, (None, 0.0))
        if last and _gist(last) == _gist(window):
            since_s = time.monotonic() - shown_at if _is_silence(window) else window["t"] - last["t"]
            same = wording.verdict_text(last) == wording.verdict_text(window)
            if 0 <= since_s < (self._repeat_after_s if same else min(self._repeat_after_s, FLICKER_S)):
                return False
        self._shown[point] = window, time.monotonic()
        return True

    def _print(self, lines: list[str], tone: str = "") -> None:
        print(*map(wording.printable, lines), sep="\n", flush=True)


def verdict_lines(said: verdict.Verdict) -> list[str]:
    others = (f"Also {each.title} ({each.severity}): {each.evidence}" for each in said.others)
    levels = [f"Last window: {wording.window_text(said.window)}"] if said.window else []
    return list(filter(None, (said.heading, *said.why, *others, *said.limits, said.acknowledged, *levels)))


def _gist(window: WindowRecord) -> tuple[object, ...]:
    return window["state"], window["severity"], _is_silence(window), int(4 * (window["progress"] or 0))


def _is_silence(window: WindowRecord) -> bool:
    """Made by the clock and not from samples, so a replay has none."""
    return window["seconds"] == 0


class JsonView(View):
    def say(self, text: str) -> None:
        pass

    def _show(self, point: str, record: Record) -> None:
        more: dict[str, object] = {"point": point} if self._named else {}
        if record["type"] == "window" and _is_silence(record):
            more["verdict_age_seconds"] = self._verdict_age_s(point)
        if "time" in record:
            more["time"] = iso_time(record["time"])
        if record["type"] == "summary" and record["outlook"]:
            more["outlook"] = iso_outlook(record["outlook"])
            more["findings"] = [{**f, "outlook": iso_outlook(f.get("outlook"))} for f in record["findings"]]
        print_json({**record, **more})


def live_view(as_json: bool, *, named: bool = False) -> View:
    """The view for a sensor that is being watched. Use it as a context manager."""
    if as_json:
        return JsonView(named=named)
    if not sys.stdout.isatty():
        return View(named=named)
    from edge.outputs.terminal import PanelView

    return PanelView(named=named)
