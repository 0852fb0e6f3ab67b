"""All that has been learned about one measuring point. A change makes a new object."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from edge.baseline import codec
from edge.baseline.bands import BAND_WIDTH, Band, Clip, Reference, Step
from edge.baseline.drift import Prototype
from edge.baseline.healthy_lines import KnownLines
from edge.machine.components import Bearing, Machine
from edge.model.bundle import Model
from edge.model.head import Head
from edge.records import Severity
from firmware_bridge.stream import Format

MAX_BANDS = 40
Overview = dict[str, Any]


@dataclass(frozen=True)
class Setup:
    """What a baseline depends on, besides the machine itself."""

    model: str
    unit: str | None
    axes: int
    bearings: tuple[Bearing, ...]

    @classmethod
    def of(cls, model: Model, form: Format, machine: Machine) -> Setup:
        return cls(model.identity, form.unit, len(form.axes), machine.bearings)

    def misfit(self, now: Setup) -> str | None:
        """What was left unsaid on either side is no misfit."""
        if self == now:
            return None
        if self.model != now.model:
            return "with another model"
        if self.unit and now.unit and self.unit != now.unit:
            return f"in {self.unit}, and this signal is in {now.unit}"
        if self.axes != now.axes:
            return f"on {self.axes} {'axis' if self.axes == 1 else 'axes'}, and this signal has {now.axes}"
        then, given = (sorted((b.bpfo, b.bpfi) for b in each.bearings) for each in (self, now))
        if then and given and (len(then) != len(given) or not np.allclose(then, given, rtol=0.005)):
            names = (b.name or f"BPFO {b.bpfo:.3f} and BPFI {b.bpfi:.3f}" for b in self.bearings)
            return f"for another bearing ({', '.join(names)})"
        return None

    def completing(self, machine: Machine) -> Machine:
        return machine if machine.bearings else replace(machine, bearings=self.bearings)

    def updated(self, now: Setup) -> Setup:
        return replace(now, unit=now.unit or self.unit, bearings=now.bearings or self.bearings)


@dataclass(frozen=True)
class Alarm:
    label: str
    severity: Severity
    shaft_hz: float | None  # None where the speed was not known
    reason: str
    level_db: float  # overall, when it arose


@dataclass(frozen=True, eq=False)
class Change:
    """A state that waits for a person, with the signal that `accept` would learn."""

    reason: str
    shaft_hz: float
    level_db: float
    clips: tuple[Clip, ...]


@dataclass(frozen=True, eq=False)
class Memory:
    setup: Setup | None = None
    bands: tuple[Band, ...] = ()
    alarm: Alarm | None = None
    change: Change | None = None
    run_in_windows: int = 0  # for so many more, a new bearing may still grow quieter

    def nearest(self, shaft_hz: float) -> Band | None:
        return min(self.bands, key=lambda band: band.distance(shaft_hz), default=None)

    def band_at(self, shaft_hz: float) -> Band | None:
        band = self.nearest(shaft_hz)
        return band if band and band.distance(shaft_hz) <= BAND_WIDTH else None

    @property
    def next_number(self) -> int:
        return 1 + max((band.steps[-1].number for band in self.bands), default=0)

    def with_band(self, band: Band) -> Memory:
        others = [each for each in self.bands if each.shaft_hz != band.shaft_hz]
        return replace(self, bands=tuple(sorted([*others, band], key=lambda each: each.shaft_hz)))

    def without_verdicts(self) -> Memory:
        """For a recording that is judged on its own: what was learned, without what is standing."""
        return replace(self, alarm=None, change=None)

    def to_parts(self) -> dict[str, bytes]:
        return _CODEC.pack(self)

    @classmethod
    def from_parts(cls, parts: Mapping[str, bytes]) -> Memory:
        memory: Memory = _CODEC.unpack(parts) if parts else cls()
        return memory

    def overview(self) -> Overview:
        alarm = self.alarm and {
            "label": self.alarm.label,
            "severity": self.alarm.severity,
            "rpm": self.alarm.shaft_hz and round(60 * self.alarm.shaft_hz, 1),
            "reason": self.alarm.reason,
        }
        bands = [
            {
                "rpm": round(60 * band.shaft_hz, 1),
                "windows": band.reference.windows,
                "commissioned": True,
                "worn": band.reference.worn,
                "adaptations": sum(step.kind == "adapted" for step in band.steps),
                "sample_rate": band.reference.clips[-1].rate_hz,
            }
            for band in self.bands
        ]
        return {"alarm": alarm, "changed": self.change and self.change.reason, "bands": bands}


# These names and their fields are the stored format: a field that is added needs a default.
_CODEC = codec.Codec(
    inline=(Memory, Setup, Alarm, Change, Band, Clip, Machine, Bearing, KnownLines, Prototype, Head),
    apart=(Reference, Step),
)
