"""Turns bytes and their arrival times into a stream: chooses the channels and settles the rate. No I/O."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from firmware_bridge.channels import choose, is_clock, rivals
from firmware_bridge.errors import UserError
from firmware_bridge.health import LinkHealth
from firmware_bridge.lines.units import acceleration
from firmware_bridge.link import Link
from firmware_bridge.pauses import Pauses
from firmware_bridge.protocols.listener import Listener
from firmware_bridge.protocols.messages import Layout, Lost, Message, Rows
from firmware_bridge.quantities import beside_one_sensor
from firmware_bridge.rate_choice import RateChoice
from firmware_bridge.stream import Block, Format, Gap, Notice, Unit, in_base_unit

_PAUSE_S = 0.5
_LISTEN_AGAIN_S = 3.0
_LONGEST_LINE_S = 15.0  # where each holds a buffer
_NOTICE_INTERVALS_S = (10.0, 3600.0)  # a lasting trouble is told ever more rarely
_MAX_HELD_SAMPLES = 1_000_000
_ROWS_TO_CHOOSE = 2048
_LONGEST_CHOICE_S = 1.4  # a sensor that needs longer for those rows is too slow, and should be told so


@dataclass(frozen=True)
class Packed:
    """A block in the form that it came in, which for most sensors takes half the memory."""

    values: NDArray[Any]  # the axes, then the tachometer if there is one
    scale: float
    axes: int
    seconds: float

    def unpack(self) -> Block:
        samples = np.multiply(self.values[:, : self.axes], np.float32(self.scale), order="C")
        if self.values.shape[1] == self.axes:
            return Block(samples)
        return Block(samples, self.values[:, self.axes] * np.float32(self.scale))


Received = Format | Packed | Gap | Notice


class Receiver:
    def __init__(self, link: Link, measure_first: bool = False) -> None:
        self._link = link
        self._measure_first = measure_first
        self.listener = Listener(link.port, link.protocol)
        self.layout: Layout | None = None
        self.sensor_error = ""  # the latest, until samples come again
        self.last_sample_s: float | None = None
        self._format: Format | None = None
        self._rate: RateChoice | None = None
        self._pauses: Pauses | None = None  # for text lines
        self._rate_notice: Notice | None = None  # until the samples that it concerns are released
        self._told_blocks = False
        self._unit: tuple[Unit | None, float] = None, 1.0  # and the factor that takes the values there
        self._signals: list[int] = []
        self._columns: list[int] = []
        self._rivals: list[int] = []  # columns that their values must yet decide between
        self._held: list[Rows | Lost] = []  # until the rate and the columns are known
        self._flowing = False  # samples have come since the latest loss
        self._health: LinkHealth | None = None
        self._last_bytes_s: float | None = None  # None during a pause
        self._barren_since_s: float | None = None  # bytes have come since, and no sample
        self._told: dict[str, tuple[float, float]] = {}  # by event: when, and how long it then rests

    @property
    def measuring(self) -> bool:
        return bool(self._held)

    @property
    def attentive(self) -> bool:
        """The times at which bytes arrive matter now, so they should not be left to gather."""
        return bool(self._pauses and self._pauses.attentive)

    def feed(self, data: bytes, now_s: float, baud: int | None = None) -> list[Received]:
        """Take what a read gave, which may be nothing. `baud` is given where it limits the link."""
        if not data:
            paused = self._last_bytes_s is not None and now_s - self._last_bytes_s >= _PAUSE_S
            return self._pause(now_s) if paused else self._idle(now_s) if self._last_bytes_s is None else []
        self._last_bytes_s = now_s
        if self._barren_since_s is None or not self.listener.decoder:
            self._barren_since_s = now_s
        if self._pauses:
            self._pauses.arrive(now_s, self.listener.text.withheld)
        messages = self.listener.feed(data)
        self._health = self._health or LinkHealth(now_s)
        self._health.bytes += len(data)
        items = self._take(messages, now_s)
        if not (self.layout and self.layout.playback):
            items += self._take(list(self._health.check(now_s, baud)), now_s)
        patience_s = _LONGEST_LINE_S if self.listener.text.buffer else _LISTEN_AGAIN_S
        if self._barren_since_s is not None and now_s - self._barren_since_s > patience_s:
            items += self.restart("the sensor's bytes stopped being samples", now_s)
        return items

    def restart(self, reason: str, now_s: float) -> list[Received]:
        """The link broke, and what comes next may be another protocol."""
        items = self._pause(now_s, Lost(None, reason))
        names = self.layout.names if self.layout else ()
        self.listener = Listener(self._link.port, self._link.protocol, names)
        self._held, self._pauses = [], None
        return items

    def _pause(self, now_s: float, lost: Lost | None = None) -> list[Received]:
        last_s = self._last_bytes_s or now_s
        self._health = self._last_bytes_s = self._barren_since_s = None
        messages = self.listener.decoder.pause() if self.listener.decoder else []
        if lost:
            messages = [message for message in messages if isinstance(message, Rows)]
            messages += [lost] if messages or self._flowing else []
        return self._take(messages, last_s) + self._idle(math.inf if lost else now_s)

    def _idle(self, now_s: float) -> list[Received]:
        if self._pauses:
            self._pauses.idle(now_s)
        return self._release() if self._held else []

    def _take(self, messages: list[Message], now_s: float) -> list[Received]:
        items: list[Received] = []
        count = 0
        for message in messages:
            if isinstance(message, Notice):
                items += self._tell(message, now_s)
            elif isinstance(message, Layout):
                items += self._adopt(message)
                self._watch_for_pauses(now_s)
            else:
                count += self._hold(message, now_s)
                items += self._choose_by_values() if self._rivals else self._release()
        if count and self._rate:
            self._rate_notice = self._rate.count(count, now_s) or self._rate_notice
            items += self._release()
        if sum(len(held.values) for held in self._held if isinstance(held, Rows)) > _MAX_HELD_SAMPLES:
            raise UserError(
                f"{self._link.port} sends samples faster than any sensor, so their rate cannot be measured.\n"
                "State it with --sample-rate."
            )
        return items

    def _hold(self, message: Rows | Lost, now_s: float) -> int:
        """Return how many samples the message stands for."""
        if self._pauses:
            self._pauses.add(message)
        if isinstance(message, Rows):
            message = Rows(message.values[:, self._columns], message.scale)
            self.last_sample_s, self._barren_since_s, self.sensor_error = now_s, None, ""
        elif message.samples is None and self._rate:
            self._rate.interrupt()
        self._flowing = isinstance(message, Rows)
        self._held.append(message)
        if self._health:
            self._health.add(message, len(self._signals))
        return len(message.values) if isinstance(message, Rows) else message.samples or 0

    def _adopt(self, layout: Layout) -> list[Received]:
        link = self._link
        if layout == self.layout:
            return []
        known = [column for column, unit in enumerate(layout.units) if acceleration(unit)]
        try:
            self._signals, tacho = choose(
                layout.names, link.channels, link.tacho, one_sensor=True, in_units=known
            )
        except UserError as error:
            raise type(error)(f"{link.port}: {error}") from None
        alike = [] if link.channels or 0 < len(known) < len(layout.names) else rivals(layout.names, tacho)
        self._rivals = alike if len(alike) > 1 else []
        self._columns = (self._rivals or self._signals) + ([] if tacho is None else [tacho])
        self.layout, self._held = layout, []
        self._rate = RateChoice(layout, link.rate_hz, self._measure_first)
        unit_mismatch = self._settle_unit(layout)
        items = self._release()
        if mismatch := self._rate.declared_mismatch:
            items.append(mismatch)
        if not (self._rivals or link.channels):
            items += self._unused(layout.names, {})
        return items + unit_mismatch

    def _settle_unit(self, layout: Layout) -> list[Received]:
        spelled = [layout.units[column] if layout.units else layout.unit for column in self._signals]
        if len(set(map(acceleration, spelled))) > 1:
            raise UserError(
                f"{self._link.port}: the chosen channels have different units. Choose one with --channel."
            )
        own, stated = acceleration(spelled[0]), self._link.unit
        self._unit = own or in_base_unit(stated)
        if not (own and stated and own != in_base_unit(stated)):
            return []
        return [Notice("unit_mismatch", f"using the sensor's unit, {spelled[0]}, not the stated {stated}")]

    def _watch_for_pauses(self, now_s: float) -> None:
        if self.listener.text.recognised:
            self._pauses = Pauses(
                self._link.rate_hz, self._rivals or self._signals, self.listener.text.buffer, now_s
            )

    def _announce_blocks(self, block: int | None) -> list[Received]:
        assert self._rate
        blocks = f"blocks of {block} samples" if block else "blocks of samples"
        if not self._link.rate_hz:
            raise UserError(
                f"{self._link.port} sends {blocks} with pauses between them, so the pace of its lines does "
                "not tell its sample rate.\nGive the rate at which the sketch samples with --sample-rate HZ."
            )
        self._rate.stop_measuring()
        told, self._told_blocks = self._told_blocks, True
        return [] if told else [Notice("blocks", f"the sensor sends {blocks}, with a gap after each")]

    def _choose_by_values(self) -> list[Received]:
        """Judges a fixed number of rows, so that the choice does not depend on how they arrive."""
        assert self.layout and self._rate
        rows = [held.values for held in self._held if isinstance(held, Rows)]
        if sum(map(len, rows)) < min(_ROWS_TO_CHOOSE, _LONGEST_CHOICE_S * (self._rate.rate_hz or np.inf)):
            return []
        names, alike, before = self.layout.names, self._rivals, self._columns
        found = beside_one_sensor(np.concatenate(rows)[:_ROWS_TO_CHOOSE, : len(alike)].astype(np.float64))
        objections = {column: why for column, why in zip(alike, found, strict=True) if why}
        usable = [column for column in alike if column not in objections]
        self._signals = [usable[i] for i in choose([names[i] for i in usable], one_sensor=True)[0]]
        self._columns, self._rivals = self._signals + before[len(alike) :], []
        kept = [before.index(column) for column in self._columns]
        self._held = [Rows(h.values[:, kept], h.scale) if isinstance(h, Rows) else h for h in self._held]
        return self._release() + self._unused(names, objections)

    def _unused(self, names: tuple[str, ...], objections: dict[int, str]) -> list[Received]:
        unused = ", ".join(
            name + (f" (which {objections[i]})" if i in objections else "")
            for i, name in enumerate(names)
            if i not in self._columns and not is_clock(name)
        )
        used = ", ".join(names[i] for i in self._signals)
        reason = f"using the columns {used}, and not {unused}: --channel chooses others"
        return [Notice("channel", reason)] if unused else []

    def _release(self) -> list[Received]:
        rate_hz, pauses = self._rate.rate_hz if self._rate else None, self._pauses
        notices = self._announce_blocks(pauses.block) if pauses and pauses.found else []
        if rate_hz is None or self.layout is None or self._rivals or (pauses and pauses.undecided):
            return notices
        axes = tuple(self.layout.names[i] for i in self._signals)
        unit, gain = self._unit
        current = Format(rate_hz, axes, unit, self.layout.full_scale and self.layout.full_scale * gain)
        items: list[Received] = [] if current == self._format else [current]
        items += notices + ([self._rate_notice] if self._rate_notice else [])
        self._format, self._rate_notice = current, None
        for held in pauses.cut(self._held, rate_hz) if pauses else self._held:
            if isinstance(held, Rows):
                items.append(Packed(held.values, held.scale * gain, len(axes), len(held.values) / rate_hz))
            else:
                items.append(Gap((held.samples or 0) / rate_hz, held.reason))
        self._held = []
        return items

    def _tell(self, notice: Notice, now_s: float) -> list[Received]:
        if notice.event == "sensor_error":
            self.sensor_error = notice.reason
        shortest_s, longest_s = _NOTICE_INTERVALS_S
        then_s, rest_s = self._told.get(notice.event, (now_s, 0.0))
        if now_s - then_s < rest_s:
            return []
        self._told[notice.event] = now_s, min(max(4 * rest_s, shortest_s), longest_s)
        return [notice]
