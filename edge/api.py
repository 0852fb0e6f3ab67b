"""The Python interface: arrays in, records out. docs/python.md has examples."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator, Sequence
from numbers import Real
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from edge.baseline import actions
from edge.baseline.confirm import confirm
from edge.baseline.confirmation import MAX_BYTES_EACH, MAX_CLIPS_EACH, MAX_SNAPSHOTS_EACH
from edge.baseline.memory import Memory
from edge.baseline.sampling import Source
from edge.model.bundle import load_model
from edge.monitor.pipeline import Monitor
from edge.records import Record, event
from edge.settings.declared import Settings
from edge.settings.layers import parse_setting
from edge.storage.naming import state_of
from edge.storage.signing import signed
from firmware_bridge.channels import MAX_AXES
from firmware_bridge.errors import UsageError, UserError
from firmware_bridge.stream import Block, Format, Gap, Item, in_base_unit

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray

__all__ = ["Point", "Record", "UserError"]

Value = str | float | PathLike[str] | Sequence[float] | Sequence[str]

_SETTINGS = (
    *("rpm", "rpm_range", "bearing", "geometry", "orders", "catalogue", "machine_class", "zone_limits"),
    *("gear", "belt", "vanes", "asset", "unit", "name", "state", "model", "provider"),
)
_BLOCK_SAMPLES = 1 << 16


class Point:
    """One sensor on one machine, and what has been learned of it. For one thread at a time.

    `settings` are those of the command line, such as `rpm=1480` and `bearing="6205"`. Samples have the
    shape (samples,) or (samples, axes). Whatever cannot be done raises `UserError`.
    """

    def __init__(self, sample_rate: float, **settings: Value | None) -> None:
        if unknown := settings.keys() - set(_SETTINGS):
            raise UsageError(f"{min(unknown)!r} is not a setting. These are: {', '.join(_SETTINGS)}.")
        given = {key: value for key, value in settings.items() if value is not None}
        given["sample_rate"] = sample_rate
        parsed: dict[str, Any] = {key: parse_setting(key, _texts(value), key) for key, value in given.items()}
        self._settings, self._rate_hz = Settings(**parsed), parsed["sample_rate"]
        self._source, self._machine = self._settings.name or "samples", self._settings.machine()
        self._model = load_model(self._settings.model_path, self._settings.provider)
        self._live = Monitor(self._model)
        self._live.begin(self._source, self._machine)
        self._suspect: deque[Source] = deque(
            maxlen=MAX_SNAPSHOTS_EACH
        )  # the last windows with a grave finding
        self._alarm_signal: list[Source] = []
        if self._settings.state:
            from edge.storage.reader import Site

            self._live.memory = Site(state_of(self._settings.state, self._settings.name)).memory()

    def diagnose(self, samples: ArrayLike) -> list[Record]:
        """Judges one recording, as `replay` does. The last record is its summary. It changes nothing."""
        known = self._live.memory
        monitor = Monitor(self._model, known and known.without_verdicts())
        monitor.begin(self._source, self._machine)
        return [record for item in self._items(samples) for record in monitor.feed(item)] + monitor.end()

    def learn(self, samples: ArrayLike, *, worn: bool = False) -> list[Record]:
        """Adds a healthy recording to the baseline. One that shows a fault is refused, unless `worn`."""
        source = self._source, self._machine, self._items(samples)
        known = self._live.memory or Memory()
        self._live.memory, records = actions.learn(self._model, known, [source], worn=worn)
        return records

    def feed(self, samples: ArrayLike) -> list[Record]:
        """Takes the next samples of a stream, as `run` does: it gathers a baseline, adapts and alarms."""
        self._live.memory = self._live.memory or Memory()
        return [record for item in self._items(samples) for record in self._noted(self._live.feed(item))]

    def gap(self, seconds: float = 0.0) -> list[Record]:
        """Says that the stream has lost samples here, so that no window spans the hole."""
        if not (isinstance(seconds, Real) and 0 <= float(seconds) < np.inf):
            raise UsageError(f"a gap cannot last {seconds!r} s. Leave out a length that is not known.")
        return self._live.feed(Gap(float(seconds), "samples were lost"))

    def end(self) -> list[Record]:
        """Judges the rest of the stream, and sums it up. What was learned carries over to the next one."""
        records = self._noted(self._live.end())
        self._live.begin(self._source, self._machine)
        return records

    def ack(self, note: str = "", *, by: str | None = None) -> Record:
        """Records who has seen the alarm, which stands."""
        self._live.memory, seen = actions.acknowledge(self._live.memory or Memory(), signed(by, note))
        return seen.record(self._source, 0)

    def confirm(
        self,
        kind: str,
        samples: ArrayLike | None = None,
        note: str = "",
        *,
        by: str | None = None,
        force: bool = False,
    ) -> Record:
        """Says what was really found: in the samples, or else in the latest alarm's signal."""
        sources = [] if samples is None else [(self._source, self._machine, self._items(samples))]
        known, signal = self._live.memory or Memory(), self._alarm_signal
        if not signal and self._settings.state:
            from edge.storage.alarm_signal import alarm_signal
            from edge.storage.reader import Site

            signal = alarm_signal(Site(state_of(self._settings.state, self._settings.name)), self._machine)
        sign_off = signed(by, note)
        self._live.memory, found = confirm(
            self._model, known, kind, sources, sign_off, force=force, alarm_signal=signal
        )
        return found.record(self._source, 0)

    def rollback(self) -> Record:
        """Undoes the latest confirmation or adaptation."""
        self._live.memory, text = actions.rollback(self._live.memory or Memory())
        return event(self._source, 0, "rolled_back", text)

    def save(self, folder: str | PathLike[str]) -> None:
        """Writes what has been learned as a new state, for `state=` and `--state`."""
        from edge.storage import editor

        def decide(stored: Memory) -> editor.Change:
            if stored.bands or stored.alarm or stored.confirmations:
                raise UserError(f"{folder} holds a state already, which would be lost. Name a new folder.")
            about = editor.Point(self._settings.name, None, self._machine, self._settings.model)
            saved = event(str(folder), 0, "learned", "the baseline was saved by a Python program")
            return editor.Change(self._live.memory or Memory(), saved, {"point": about.as_fact()})

        editor.edit(state_of(Path(folder), self._settings.name), decide)

    def _noted(self, records: list[Record]) -> list[Record]:
        """Keeps the signal of the latest alarm, for `confirm`."""
        window = next((each for each in reversed(records) if each["type"] == "window"), None)
        if window and self._live.last_signal and any(f["severity"] != "watch" for f in window["findings"]):
            form, samples = self._live.last_signal
            self._suspect.append((self._source, self._machine, [form, Block(samples)]))
            while (
                len(self._suspect) > MAX_CLIPS_EACH
                and len(self._suspect) * samples.nbytes > 2 * MAX_BYTES_EACH
            ):
                self._suspect.popleft()
            if window["state"] == "alarm":
                self._alarm_signal = list(self._suspect)
        elif window and window["state"] != "alarm":
            self._suspect.clear()
        return records

    def _items(self, samples: ArrayLike) -> Iterator[Item]:
        table = _table(samples)
        if not len(table):  # an empty list says nothing of the axes
            return
        unit, gain = in_base_unit(self._settings.unit)
        yield Format(self._rate_hz, ("x", "y", "z")[: table.shape[1]], unit)
        for start in range(0, len(table), _BLOCK_SAMPLES):
            # Always a copy, since a driver may fill its buffer again before the window is complete.
            with np.errstate(over="ignore"):
                block = Block(table[start : start + _BLOCK_SAMPLES].astype(np.float32) * np.float32(gain))
            yield block


def _texts(value: Value) -> list[str]:
    """As it would be typed: numbers in a sequence are one value, and texts are one each."""
    parts = np.atleast_1d(np.asarray(value, object)).tolist()
    texts = [str(part) for part in parts]
    return texts if any(isinstance(part, str) for part in parts) else [",".join(texts)]


def _table(samples: ArrayLike) -> NDArray[Any]:
    try:
        table = np.asarray(samples)
    except ValueError as error:
        raise UsageError("the samples' rows differ in length. Give one row for each sample.") from error
    if table.dtype.kind not in "fiu":
        raise UsageError(f"the samples must be real numbers, not {table.dtype}.")
    if table.ndim == 1:
        return table[:, None]
    if table.ndim != 2 or not 1 <= table.shape[1] <= MAX_AXES:
        raise UsageError(
            f"the samples have the shape {table.shape}, but must be (samples,) or (samples, axes), with "
            f"{MAX_AXES} axes at most. Transpose them, or choose the columns of one sensor."
        )
    return table
