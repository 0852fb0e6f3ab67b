"""Chooses a file's channels, settles rate and unit, and plays it as a stream."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from edge.recordings.choice import Choice, choose_channels
from edge.recordings.contents import Channel, Contents
from edge.recordings.facts import RATE_TOLERANCE
from edge.recordings.formats import explained, read_contents
from firmware_bridge.errors import UsageError, UserError
from firmware_bridge.lines.units import STANDARD_GRAVITY, acceleration
from firmware_bridge.stream import Block, Format, Gap, Item, Notice, StatedUnit, Unit, in_base_unit


def open_recording(
    path: str,
    *,
    rate_hz: float | None = None,
    unit: StatedUnit | None = None,
    channels: Sequence[str] = (),
    tacho: str | None = None,
) -> Recording:
    """A stated rate overrides the file's; a stated unit applies where the file names none."""
    if rate_hz is not None and not 0 < rate_hz < math.inf:
        raise UsageError(f"a sample rate must be a positive number of hertz, not {rate_hz}.")
    contents = read_contents(path)
    with explained(path):
        return Recording(path, contents, choose_channels(contents, channels, tacho, rate_hz), rate_hz, unit)


class Recording:
    """Can be played any number of times. `seconds` of a long text file is an estimate from its size."""

    def __init__(
        self,
        path: str,
        contents: Contents,
        choice: Choice,
        rate_hz: float | None,
        unit: StatedUnit | None,
    ) -> None:
        signals, pulses = choice.signals, choice.pulses
        self.path = path
        self.rpm = contents.rpm
        self.bearing = contents.bearing
        self._contents = contents
        self._columns = [*signals] if pulses is None else [*signals, pulses]
        self._stated = rate_hz, in_base_unit(unit)[0]
        self._notices = list(contents.notices)
        chosen = [contents.channels[index] for index in signals]
        first = chosen[0]
        if len(contents.channels) > 1:
            self._notices.append(Notice("channel", choice.text(contents.channels)))
        rate_hz = self._settle_rate(first.rate_hz, rate_hz)
        scales = [self._settle_unit(channel, unit) for channel in chosen]
        if len({found for found, _ in scales}) > 1:
            raise UserError("the chosen channels have different units. Choose one with --channel.")
        self._gains = np.array([gain for _, gain in scales], np.float32)
        self._gap_scale = (first.rate_hz or 1) / rate_hz  # a file without a rate counts its gaps in samples
        full_scale = first.full_scale and first.full_scale * scales[0][1]
        self.format = Format(rate_hz, tuple(channel.name for channel in chosen), scales[0][0], full_scale)
        self.seconds: float | None = first.samples / rate_hz

    def note(self, notice: Notice) -> None:
        """To be told at the start of the stream."""
        self._notices.append(notice)

    def __iter__(self) -> Iterator[Item]:
        yield self.format
        yield from dict.fromkeys(self._notices)
        axes, scaled = len(self._gains), bool((self._gains != 1).any())
        with explained(self.path):
            pieces = self._contents.read(self._columns)
            while True:
                # A value beyond float32 becomes infinite, which the monitor reports.
                with np.errstate(all="ignore"):
                    piece = next(pieces, None)
                    if isinstance(piece, np.ndarray):
                        samples = piece[:, :axes] * self._gains if scaled else piece[:, :axes]
                        tacho = piece[:, axes].astype(np.float32) if piece.shape[1] > axes else None
                        item: Item = Block(np.ascontiguousarray(samples, np.float32), tacho)
                    elif isinstance(piece, Gap):
                        item = replace(piece, seconds=piece.seconds * self._gap_scale)
                    elif isinstance(piece, Format):
                        rate_hz, unit = self._stated
                        item = Format(
                            rate_hz or piece.rate_hz, self.format.axes, piece.unit or unit, piece.full_scale
                        )
                    elif piece is None:
                        return
                    else:
                        item = piece
                yield item

    def _settle_rate(self, held_hz: float | None, stated_hz: float | None) -> float:
        if stated_hz is None:
            if held_hz is None or not 0 < held_hz < math.inf:
                lines = ["the file does not state its sample rate.", self._contents.rate_hint]
                raise UserError(" ".join(filter(None, lines)) + "\nGive it with --sample-rate HZ.")
            return held_hz
        if held_hz and abs(held_hz / stated_hz - 1) > RATE_TOLERANCE:
            reason = f"using the stated {stated_hz:g} Hz, although the file says {held_hz:g} Hz"
            self._notices.append(Notice("rate_mismatch", reason))
        return stated_hz

    def _settle_unit(self, channel: Channel, stated: StatedUnit | None) -> tuple[Unit | None, float]:
        held, (base, gain) = acceleration(channel.unit), in_base_unit(stated)
        if stated and channel.unit and held != (base, gain):
            used = channel.unit if held else stated
            reason = f"the file's unit is {channel.unit} and the stated one {stated}; using {used}"
            self._notices.append(Notice("unit_mismatch", reason))
        if held or not channel.g_per_value:
            return held or (base, gain)
        if not stated:
            self._notices.append(Notice("unit", "the file holds a calibration: --unit g applies it"))
            return None, 1.0
        self._notices.append(Notice("unit", f"converted to {base} with the calibration in the file"))
        return base, channel.g_per_value * (1 if base == "g" else STANDARD_GRAVITY)
