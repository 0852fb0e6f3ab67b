"""Recordings in memory at the paper's rate, so that every recipe gets the same signal and the same noise."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from edge.cli.sources import Source
from edge.dsp import quality
from edge.dsp.arrays import Doubles, Floats
from edge.model.segments import cut, resampled
from export.data.manifest import Entry
from export.recipes.spectrum.recipe import SEGMENT
from firmware_bridge.errors import UserError
from firmware_bridge.stream import Block, Format, Gap, Unit

_LONGEST_S = 30.0
_TONE_HZ = 50.0


@dataclass(frozen=True)
class Signal:
    entry: Entry
    rate_hz: float
    samples: Floats  # with a mean of 0 and, before any noise, an RMS of 1
    rms: float  # as recorded: the monitor needs it to tell a quiet machine from one that stands
    unit: Unit | None

    @classmethod
    def of(cls, entry: Entry, rate_hz: float) -> Signal:
        """The start of the recording, up to its first gap."""
        blocks: list[Floats] = []
        held = 0
        for item in entry.source()[2]:
            if blocks and (isinstance(item, Gap | Format) or held >= _LONGEST_S * entry.rate_hz):
                break
            if isinstance(item, Format):
                form = item
            elif isinstance(item, Block):
                blocks.append(item.samples)
                held += len(item.samples)
        checked = quality.check(np.concatenate(blocks).T, form) if held > SEGMENT else None
        if checked is None or checked.fault:
            raise UserError(
                f"{entry.path} cannot be used: {checked.fault if checked else 'it is too short'}."
            )
        samples = resampled(checked.centred, entry.rate_hz, rate_hz)
        return cls(entry, rate_hz, samples / samples.std(), float(samples.std()), form.unit)

    def source(self) -> Source:
        items = Format(self.rate_hz, ("signal",), self.unit), Block(self.rms * self.samples[:, None])
        return self.entry.path.name, self.entry.machine, items

    def segments(self) -> Floats:
        """The paper's samples, one after the other."""
        return cut(self.samples, SEGMENT, len(self.samples) // SEGMENT)

    def noisy(self, sigma: float | Doubles, rng: np.random.Generator, tone: bool = True) -> Signal:
        """With the `tone`, this is equation 13."""
        noise = sigma * rng.standard_normal(len(self.samples), np.float32)
        if tone:
            noise = noise + np.sin(2 * np.pi * _TONE_HZ / self.rate_hz * np.arange(len(noise)))
        return replace(self, samples=(self.samples + noise).astype(np.float32))
