"""Chooses the channels of a file that are judged: by what the user says, then units, names and values."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from edge.recordings.contents import Channel, Contents
from firmware_bridge.channels import MAX_AXES, choose, is_clock, rivals
from firmware_bridge.errors import UserError
from firmware_bridge.lines.units import acceleration
from firmware_bridge.quantities import ROWS_WANTED, other_quantities

_MOST_EXAMINED = 16
_MOST_LISTED = 6


@dataclass(frozen=True)
class Choice:
    signals: list[int]
    pulses: int | None
    objections: dict[int, str]  # to the channels that were passed over for their values

    def text(self, channels: Sequence[Channel]) -> str:
        text = "using " + ", ".join(channels[index].name for index in self.signals)
        if self.pulses is not None:
            text += f", with {channels[self.pulses].name} as the tachometer"
        others = [
            channel.name + (f" (which {self.objections[index]})" if index in self.objections else "")
            for index, channel in enumerate(channels)
            if index not in (*self.signals, self.pulses)
        ]
        if others:
            more = f" and {len(others) - _MOST_LISTED} more" if len(others) > _MOST_LISTED else ""
            text += f"; --channel can choose {', '.join(others[:_MOST_LISTED])}{more}"
        return text


def choose_channels(
    contents: Contents, wanted: Sequence[str] = (), tacho: str | None = None, rate_hz: float | None = None
) -> Choice:
    channels = contents.channels
    objections: dict[int, str] = {}
    # The clocks are gone by now: what is still called "sample" or "count" swings like a signal.
    names = [c.name + " signal" * (is_clock(c.name) and not wanted and c.name != tacho) for c in channels]
    known = [i for i, channel in enumerate(channels) if acceleration(channel.unit) and channel.samples]
    one_sensor = contents.one_sensor or len(known or names) == MAX_AXES
    signals, pulses = choose(names, wanted, tacho, one_sensor=one_sensor, in_units=known)
    if not wanted:
        signals = [i for i in signals if _in_step(channels[i], channels[signals[0]])]
        # A header's one unit, given to every column, singles none out.
        if len(known) in (0, len(channels)) and not contents.one_sensor:
            alike = [i for i in rivals(names, pulses) if _in_step(channels[i], channels[signals[0]])]
            if len(alike) > 1:
                signals, objections = _by_values(contents, signals, alike[:_MOST_EXAMINED], rate_hz)
    first = channels[signals[0]]
    if pulses is not None and tacho is None and not _in_step(channels[pulses], first):
        pulses = None
    for other in (channels[i] for i in [*signals, pulses] if i is not None):
        if not _in_step(other, first):
            raise UserError(f"{first.name!r} and {other.name!r} differ in length or rate, so choose one.")
    return Choice(signals, pulses, objections)


def _by_values(
    contents: Contents, signals: list[int], alike: list[int], rate_hz: float | None
) -> tuple[list[int], dict[int, str]]:
    head = np.empty((0, len(alike)))
    with np.errstate(all="ignore"):
        for piece in contents.read(alike):
            if isinstance(piece, np.ndarray):
                head = np.concatenate([head, piece[: ROWS_WANTED - len(head)]])
                if len(head) == ROWS_WANTED:
                    break
        found = other_quantities(head, rate_hz or contents.channels[alike[0]].rate_hz)
    objections = {index: why for index, why in zip(alike, found, strict=True) if why}
    if not objections:
        return signals, {}
    usable = [i for i in alike if i not in objections]
    if not usable:
        seen = ", ".join(f"{contents.channels[i].name!r} {why}" for i, why in objections.items())
        raise UserError(f"no channel looks like vibration: {seen}.\nIf one is, choose it with --channel.")
    return usable[:1], objections  # beside another quantity, the rest need not be one sensor


def _in_step(one: Channel, other: Channel) -> bool:
    return (one.samples, one.rate_hz) == (other.samples, other.rate_hz)
