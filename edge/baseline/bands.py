"""What is kept of a machine's healthy running in one band of speed. All of it is immutable."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from math import log
from typing import Literal

import numpy as np

from edge.baseline.drift import Prototype
from edge.baseline.healthy_lines import KnownLines
from edge.baseline.healthy_spectrum import HealthySpectrum
from edge.dsp.analysis import Analysis, SpeedSource, at_known_speed
from edge.dsp.arrays import Floats
from edge.machine.components import Machine
from edge.model.head import Head
from firmware_bridge.stream import Block, Format, Item, Unit

BAND_WIDTH = 0.06  # a band reaches this far to either side of its speed
SAME_BANDWIDTH = 1.035  # the analysis stops 4 % short of Nyquist, which leaves room for a clock's error
COMMISSIONING_WINDOWS = 30
MAX_CLIPS, MAX_CLIP_BYTES = 4, 500_000
_MAX_STEPS_OF_A_KIND = 8
StepKind = Literal["commissioned", "extended", "provisional", "adapted", "accepted"]


@dataclass(frozen=True, eq=False)
class Clip:
    """A window of healthy signal, kept for faults to be mixed into."""

    pcm: bytes  # int16, axis after axis
    axes: int
    scale: float
    rate_hz: float
    machine: Machine
    shaft_hz: float
    source: SpeedSource | None
    clarity: float = 0.0

    @classmethod
    def of(cls, analysis: Analysis) -> Clip:
        scale = float(np.abs(analysis.steady).max()) / 32767
        pcm = np.rint(analysis.steady / scale).astype("<i2").tobytes()
        speed = analysis.shaft_hz, analysis.source, analysis.clarity
        return cls(pcm, len(analysis.steady), scale, analysis.rate_hz, analysis.machine, *speed)

    @property
    def samples(self) -> Floats:
        samples: Floats = np.frombuffer(self.pcm, "<i2").reshape(self.axes, -1) * np.float32(self.scale)
        return samples

    @property
    def revolutions(self) -> float:
        return len(self.pcm) / 2 / self.axes / self.rate_hz * self.shaft_hz

    def items(self, unit: Unit | None) -> list[Item]:
        """As a stream of its own."""
        return [Format(self.rate_hz, ("x", "y", "z")[: self.axes], unit), Block(self.samples.T)]

    def analyse(self, top_hz: float) -> Analysis:
        return at_known_speed(self.samples, self.rate_hz, top_hz, self.machine, self.shaft_hz, self.source)


def latest(clips: tuple[Clip, ...]) -> tuple[Clip, ...]:
    """As many of the newest as the budget allows, and at least one."""
    return clips[-max(1, min(MAX_CLIPS, MAX_CLIP_BYTES // len(clips[-1].pcm))) :]


@dataclass(frozen=True, eq=False)
class Reference:
    """The yardstick for faults. Only a person changes it; adaptation never does."""

    top_hz: float
    windows: int
    known: KnownLines
    levels_db: Floats  # (2, bands), as `Spectrum.levels_db`: the high end of what was heard
    quiet_db: float  # the low end of the overall level
    shaft_db: float  # the first three shaft harmonics
    impulsiveness: float
    clips: tuple[Clip, ...]
    worn: bool = False
    doubt: str | None = None  # the evidence, where it holds lines that may be an early fault
    stored_spectrum: HealthySpectrum | None = None

    @cached_property
    def spectrum(self) -> HealthySpectrum:
        """A baseline that was stored without one still has its clips."""
        return self.stored_spectrum or HealthySpectrum.of_all(
            clip.analyse(self.top_hz) for clip in self.clips
        )

    def joined(self, other: Reference) -> Reference:
        windows = self.windows + other.windows
        return Reference(
            self.top_hz,
            windows,
            self.known.joined(other.known, other.windows / windows),
            np.maximum(self.levels_db, other.levels_db),
            min(self.quiet_db, other.quiet_db),
            max(self.shaft_db, other.shaft_db),
            max(self.impulsiveness, other.impulsiveness),
            latest(self.clips + other.clips),
            self.worn or other.worn,
            doubt=self.doubt or other.doubt,
            stored_spectrum=self.spectrum.joined(other.spectrum),
        )


@dataclass(frozen=True, eq=False)
class Draft:
    """A commissioning that is not finished, as a later run takes it up."""

    shaft_hz: float
    reference: Reference
    drift: Floats
    embedded: Floats
    shown: int  # windows that showed the stated speed
    doubtful: int  # windows with lines of a bearing
    faulty: int  # windows that were left out
    lines: str | None

    @property
    def progress(self) -> float:
        return self.reference.windows / COMMISSIONING_WINDOWS


@dataclass(frozen=True, eq=False)
class Step:
    """One healthy condition that was learned, with the reference and the head that applied from then on."""

    kind: StepKind
    number: int  # counts up across all bands
    reference: Reference
    prototype: Prototype
    healthy: Floats  # embeddings, which every later head must keep normal
    head: Head


@dataclass(frozen=True, eq=False)
class Band:
    shaft_hz: float
    steps: tuple[Step, ...]
    held: bool = False  # after a rollback, or the same drift would be learned again at once

    @property
    def reference(self) -> Reference:
        return self.steps[-1].reference

    @property
    def stage(self) -> Literal["commissioned", "extended", "provisional"]:
        """See `edge.monitor.life`."""
        first = self.steps[0].kind
        if first in ("extended", "provisional") and all(each.kind == "adapted" for each in self.steps[1:]):
            return first
        return "commissioned"

    def distance(self, shaft_hz: float) -> float:
        return abs(log(shaft_hz / self.shaft_hz))

    def score_ods(self, rows: Floats) -> float:
        """Against the nearest of the conditions learned, so that a return to an earlier load is no drift."""
        top_hz = self.reference.top_hz
        return min(step.prototype.score(rows) for step in self.steps if step.reference.top_hz == top_hz)

    def after(self, step: Step) -> Band:
        """The oldest step of the same kind makes room, but never the very first."""
        alike = [each for each in self.steps[1:] if each.kind == step.kind]
        dropped = alike[0] if len(alike) >= _MAX_STEPS_OF_A_KIND else None
        return replace(self, steps=(*(each for each in self.steps if each is not dropped), step), held=False)
