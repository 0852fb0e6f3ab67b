"""Sorts the columns of a table into signals, clocks, and facts such as a steady speed."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from edge.recordings.facts import RATE_TOLERANCE, Facts, is_fact
from edge.recordings.spread_time import find_spread_time
from firmware_bridge.errors import UserError
from firmware_bridge.lines.clock import (
    Clock,
    fit_clock,
    is_time,
    named_as_clock,
    runs_like_clock,
    split_at_holes,
)
from firmware_bridge.lines.form import Floats
from firmware_bridge.lines.labels import shared_units
from firmware_bridge.lines.units import acceleration, seconds_per, symbol, unit_in
from firmware_bridge.stream import Gap, Notice

_RAW = re.compile(r"raw|count|lsb|adc", re.IGNORECASE)
_FREQUENCY = re.compile(r"^\W*(freq|(f|k?hz|cpm|orders?)(?![a-z]))|[(\[](k?hz|cpm)[)\]]", re.IGNORECASE)


@dataclass(frozen=True)
class Head:
    """The start of a column."""

    name: str
    values: Floats
    unit: str | None = None


@dataclass
class Roles:
    signals: list[int] = field(default_factory=list)
    clocks: dict[int, Clock] = field(default_factory=dict)  # at most a time and a counter, in that order
    spread: dict[int, float] = field(
        default_factory=dict
    )  # the columns of a time, and their seconds per unit
    numbers: list[tuple[str, float]] = field(default_factory=list)
    modulus: float | None = None  # where signed counts are stored as unsigned, so that -1 reads 65535

    @property
    def clock_columns(self) -> list[int]:
        return list(self.spread or self.clocks)

    @property
    def notices(self) -> tuple[Notice, ...]:
        if not self.modulus:
            return ()
        reason = f"the values are signed counts stored as unsigned: reading {self.modulus - 1:.0f} as -1"
        return (Notice("file", reason),)

    def rate_with(self, facts: Facts) -> tuple[float | None, tuple[Notice, ...]]:
        """A header's rate has no rounding error, but it is a setting, and the times are what happened."""
        timed_hz = next((clock.rate_hz for clock in self.clocks.values() if clock.rate_hz), None)
        if timed_hz and facts.rate_hz and abs(timed_hz / facts.rate_hz - 1) > RATE_TOLERANCE:
            reason = f"using {timed_hz:g} Hz, from the file's times, although it states {facts.rate_hz:g} Hz"
            return timed_hz, (*self.notices, *facts.notices, Notice("rate_mismatch", reason))
        return facts.rate_hz or timed_hz, (*self.notices, *facts.notices)

    @property
    def hint(self) -> str:
        return next((clock.hint for clock in self.clocks.values() if clock.hint), "")

    def split(self, tables: Iterable[Floats | Gap], rate_hz: float) -> Iterator[Floats | Gap]:
        """Take tables that end with the clocks' columns, and yield them without, cut at the holes."""
        if self.spread:
            tables = (each if isinstance(each, Gap) else self._with_one_time(each) for each in tables)
        for clock in reversed(self.clocks.values()):
            tables = split_at_holes(tables, clock, rate_hz)
        if modulus := self.modulus:
            return (each if isinstance(each, Gap) else _signed(each, modulus) for each in tables)
        return iter(tables)

    def _with_one_time(self, table: Floats) -> Floats:
        count = len(self.spread)
        return np.column_stack([table[:, :-count], table[:, -count:] @ list(self.spread.values())])


def units_of(signals: Sequence[Head], common: str | None) -> list[str | None]:
    """A unit that is stated for all is not that of raw counts beside converted values."""
    names = [head.name for head in signals]
    own = shared_units(names, [head.unit or unit_in(head.name) for head in signals])
    if common and not seconds_per(common):
        raw = [bool(_RAW.search(head.name)) or not (np.nan_to_num(head.values) % 1).any() for head in signals]
        flat = [np.ptp(head.values) == 0 for head in signals]  # as a dead axis is
        own = [
            unit or (None if is_raw and not (all(raw) or is_flat) else common)
            for unit, is_raw, is_flat in zip(own, raw, flat, strict=True)
        ]
    return list(map(symbol, own))


def find_roles(heads: Sequence[Head]) -> Roles:
    roles = Roles(spread=find_spread_time([head.name for head in heads], [head.values for head in heads]))
    named: list[int] = []
    rising: list[int] = []
    for index, head in enumerate(heads):
        values = head.values
        if index in roles.spread:
            continue
        if acceleration(head.unit or unit_in(head.name)):
            roles.signals.append(index)
        elif is_fact(head.name) and np.ptp(values) <= 0.02 * abs(values[0]):
            roles.numbers.append((head.name, float(np.median(values))))
        elif named_as_clock(head.name, head.unit) and _in_order(head):
            named.append(index)
        elif runs_like_clock(values) and not (head.name and len(np.unique(values)) < min(10, len(values))):
            rising.append(index)
        else:
            roles.signals.append(index)
    if not roles.signals:  # a ramp is a signal too, if there is no other
        keep = 1 if len(rising) > 1 and not named else 0
        roles.signals, rising = rising[keep:], rising[:keep]
    # Some loggers spread the time over columns, and the hour's stands still.
    last = max(rising, default=0)
    roles.signals = [
        i for i in roles.signals if i >= last or heads[i].name or np.ptp(heads[i].values) != 0
    ] or roles.signals
    # A column that creeps upwards, as a temperature does, cannot show where samples are missing.
    steady = [i for i in rising if np.median(np.diff(heads[i].values)) > 0]
    roles.modulus = _unsigned_modulus([heads[i].values for i in roles.signals])
    timed = any(is_time(heads[i].name) or seconds_per(heads[i].unit) for i in named)
    if steady and not (timed or roles.modulus):
        _refuse_spectrum(heads[steady[0]], [heads[i].values for i in roles.signals])
    if roles.spread:
        seconds = np.sum([heads[i].values * scale for i, scale in roles.spread.items()], axis=0)
        clock = fit_clock("time", seconds, "s")
        roles.clocks, roles.spread = ({max(roles.spread): clock}, roles.spread) if clock else ({}, {})
        return roles
    fitted = [(i, fit_clock(heads[i].name, heads[i].values, heads[i].unit)) for i in named or steady[:1]]
    clocks = [(i, clock) for i, clock in fitted if clock]
    clocks.sort(key=lambda pair: (not pair[1].rate_hz, not pair[1].hint, pair[1].longest_step / pair[1].step))
    counters = [(i, c) for i, c in clocks[1:] if not c.rate_hz and np.median(np.diff(heads[i].values)) == 1]
    roles.clocks = dict(clocks[:1] + counters[:1])
    return roles


def _signed(values: Floats, modulus: float) -> Floats:
    return np.where(values >= modulus / 2, values - modulus, values)


def _unsigned_modulus(signals: Sequence[Floats]) -> float | None:
    """Such counts keep to both ends of their range, and leap between them."""
    for modulus in (2.0**16, 2.0**24, 2.0**32):
        upper = [values for values in signals if modulus / 2 <= np.nanmax(values, initial=0) < modulus]
        if not upper or any(np.nanmax(values, initial=0) >= modulus for values in signals):
            continue
        at_ends = all(np.mean(np.abs(_signed(values, modulus)) > 0.4 * modulus) < 0.01 for values in upper)
        leaps = max(np.mean(np.abs(np.diff(values)) > 0.6 * modulus) for values in upper)
        # An error code of 65535 among small counts is one value, and negative counts are many.
        varied = any(len(np.unique(values[values >= modulus / 2])) > 1 for values in upper)
        if at_ends and leaps > 0 and varied and not any((v < 0).any() or (v % 1 > 0).any() for v in upper):
            return modulus
    return None


def _refuse_spectrum(axis: Head, signals: Sequence[Floats]) -> None:
    """A spectrum's axis says so, or its values are magnitudes: never negative, and mostly small."""

    def is_magnitude(values: Floats) -> bool:
        low, middle, high = np.quantile(values, [0, 0.5, 0.999])
        return bool(len(values) >= 200 and 0 <= low < 0.1 * middle and high > 10 * middle)

    if _FREQUENCY.search(axis.name or axis.unit or "") or (signals and all(map(is_magnitude, signals))):
        raise UserError(
            f"it holds a spectrum over {repr(axis.name) if axis.name else 'its first column'}, and a "
            "diagnosis needs the signal over time. Export the time waveform."
        )


def _in_order(head: Head) -> bool:
    """A column called "count" or "sample" may well hold the signal; one called "time" may not."""
    steps = np.diff(head.values)
    if np.count_nonzero(steps < 0) <= max(1, len(steps) / 5):
        return True
    if is_time(head.name):
        raise UserError(f"its rows are not in order of time ({head.name!r}). Sort them, the oldest first.")
    return False
