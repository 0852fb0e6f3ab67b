"""Retrains the heads of confirmed faults from healthy signal, synthetic faults and other confirmations."""

from __future__ import annotations

import weakref
from dataclasses import replace
from functools import cached_property

from edge.baseline import resemblance
from edge.baseline.bands import SAME_BANDWIDTH, Band
from edge.baseline.confirmation import Confirmation, contradicts
from edge.baseline.memory import Memory
from edge.baseline.resemblance import Heard
from edge.baseline.trial_faults import trial_faults
from edge.dsp.analysis import Analysis, analysed_top_hz
from edge.model.bundle import Model

_NEAREST_BANDS = 6

# Each recording of a `replay` starts from the same stored confirmations.
_retrained: weakref.WeakKeyDictionary[Confirmation, Confirmation] = weakref.WeakKeyDictionary()


def retrained(memory: Memory, model: Model) -> Memory:
    """The same memory where every head has been trained with its baseline and confirmations."""
    if not memory.confirmations:
        return memory
    references = [(round(band.shaft_hz, 2), band.reference.windows) for band in memory.bands]
    key = f"{(model.shipped or model).identity} {references} {[each.number for each in memory.confirmations]}"
    stale = [each for each in memory.confirmations if each.kind != "normal" and each.trained_on != key]
    if not stale:
        return memory
    signal = SiteSignal(model, memory)
    for each in stale:
        if each not in _retrained or _retrained[each].trained_on != key:
            _retrained[each] = _trained(each, signal, key)
    return replace(
        memory, confirmations=tuple(_retrained[c] if c in stale else c for c in memory.confirmations)
    )


class SiteSignal:
    """The windows that a memory keeps. Each is analysed once, when it is first needed."""

    def __init__(self, model: Model, memory: Memory) -> None:
        self.model, self.memory = model, memory
        self._windows: dict[Band | Confirmation, list[Heard]] = {}
        self._faults: dict[Band, list[tuple[str, Heard]]] = {}

    @cached_property
    def _sound_bands(self) -> list[Band]:
        return [band for band in self.memory.bands if not band.reference.worn]

    def bands_near(self, shaft_hz: float) -> list[Band]:
        """The nearest first."""
        return sorted(self._sound_bands, key=lambda band: band.distance(shaft_hz))[:_NEAREST_BANDS]

    def of(self, kept: Band | Confirmation) -> list[Heard]:
        if kept not in self._windows:
            if isinstance(kept, Band):
                analyses = [clip.analyse(kept.reference.top_hz) for clip in kept.reference.clips]
            else:
                analyses = windows_of(kept, self.memory)
            self._windows[kept] = [Heard(self.model, each) for each in analyses]
        return self._windows[kept]

    def faults_in(self, band: Band) -> list[tuple[str, Heard]]:
        if band not in self._faults:
            faults = trial_faults([each.analysis for each in self.of(band)], held_out=False)
            self._faults[band] = [(each.kind, Heard(self.model, each.analysis)) for each in faults]
        return self._faults[band]


def windows_of(confirmation: Confirmation, memory: Memory) -> list[Analysis]:
    """At the bandwidth that they share with the baseline, as the monitor would take them."""
    clips, band = confirmation.clips, memory.nearest(confirmation.shaft_hz)
    top_hz = min(analysed_top_hz(clip.rate_hz, clip.machine) for clip in clips)
    if band and band.reference.top_hz <= SAME_BANDWIDTH * top_hz:
        top_hz = band.reference.top_hz
    return [clip.analyse(top_hz) for clip in clips]


def _trained(confirmation: Confirmation, signal: SiteSignal, key: str) -> Confirmation:
    bands, kind = signal.bands_near(confirmation.shaft_hz), confirmation.kind
    healthy = [each.inputs(confirmation) for band in bands for each in signal.of(band)]
    others = [
        heard for band in bands[:1] for other, heard in signal.faults_in(band) if contradicts(kind, other)
    ]
    for earlier in signal.memory.confirmations:
        others += signal.of(earlier) if contradicts(kind, earlier.kind) else []
    # Each confirmed window is held against the others, as a fresh one will be.
    own = [each.inputs(confirmation, leave_out=at) for at, each in enumerate(signal.of(confirmation))]
    unlike = [*healthy, *(each.inputs(confirmation) for each in others)]
    head = resemblance.trained(*([row for row in rows if row is not None] for rows in (own, unlike)))
    # After a reset there is no healthy signal, and what the last baseline showed still holds.
    distinct = all(row is None for row in healthy) if bands else confirmation.distinct
    return resemblance.with_head(confirmation, head, distinct, key)
