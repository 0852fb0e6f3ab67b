"""The head of a confirmed fault: how far a window is from its signal, and whether that is near enough.

Each damaged bearing rings the structure in a way of its own, which changes little with load and speed. The
head's inputs are the squared differences from the nearest confirmed window: in the band levels, in the
heights of the races' lines, and in the embedding. Its weights only ever count against, so it says nothing of
signal that is unlike the confirmed one.
"""

from __future__ import annotations

import weakref
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import log10

import numpy as np

from edge.baseline.bands import SAME_BANDWIDTH
from edge.baseline.confirmation import Confirmation
from edge.dsp.analysis import Analysis
from edge.dsp.arrays import Floats
from edge.dsp.envelope import DIRECT
from edge.dsp.spectrum import Spectrum
from edge.model.bundle import Model
from edge.model.head import Head

# RMS over the bands. One bearing at other loads and speeds is nearer, and another in its place is further.
_REACH_DB = 4.1
_SAME_DB = 2.5
_BEYOND_DB = 5.5  # from here on the untrained head's answer is under 1 in 500
_LOGIT_AT_ZERO, _STIFFNESS = 8.0, 0.002
_PARTS = 4
_BANDS, _GROUPS = 96, 5  # narrow enough to resolve a housing's resonances; the lowest is the shaft's
_GAIN_SHARE, _LINE_SHARE, _EMBEDDING_SHARE = 0.2, 0.3, 0.3  # of a dB in the bands' shape
_PER_DECADE_OF_SPEED_DB = 25.0
_NOISE_DB = 12.0  # the highest bin that noise makes
_SLIP = 0.02
_USUAL_RACES = ((2.2, 4.3),), ((4.3, 8.0),)  # in orders, where the bearing is not known
_MEASURED = _GROUPS + 3  # the inputs that need no model: the bands' shape, their gain, and two races

Spans = Sequence[tuple[float, float]]
_exemplars: weakref.WeakKeyDictionary[Confirmation, dict[tuple[str, float], _Exemplars]] = (
    weakref.WeakKeyDictionary()
)


@dataclass(frozen=True, eq=False)
class _Exemplars:
    """A row for each confirmed window."""

    levels: Floats  # (windows, the whole and its parts, bands)
    lines: Floats
    embedded: Floats

    def without(self, row: int) -> _Exemplars:
        return _Exemplars(*(np.delete(each, row, 0) for each in (self.levels, self.lines, self.embedded)))


@dataclass(frozen=True, eq=False)
class Heard:
    """One window. Its lines and embedding are measured only if its levels come near a confirmation's."""

    model: Model
    analysis: Analysis
    _levels: dict[float, Floats] = field(default_factory=dict)

    @cached_property
    def embedded(self) -> Floats:
        """Without a baseline and by the shipped model, so that it outlasts a reset and a user's bundle."""
        model = self.model.shipped or self.model
        rows = model.extract(model.front_end.read(self.analysis, None).features)
        embedded: Floats = _EMBEDDING_SHARE * rows[model.head.probabilities(rows)[:, 0].argmin()]
        return embedded

    def levels(self, top_hz: float) -> Floats:
        if top_hz not in self._levels:
            analysis = self.analysis
            same = top_hz == analysis.top_hz
            spectrum = analysis.spectrum if same else Spectrum.of(analysis.steady, analysis.rate_hz, top_hz)
            self._levels[top_hz] = _levels(spectrum, analysis.shaft_hz)
        return self._levels[top_hz]

    def lines(self, confirmation: Confirmation) -> Floats:
        heights_db = [_line_db(self.analysis, spans) for spans in _races(confirmation)]
        return np.float32(_LINE_SHARE) * np.array(heights_db, np.float32)

    def inputs(self, confirmation: Confirmation, leave_out: int | None = None) -> Floats | None:
        """For the confirmation's head. None where the window is beyond the reach of any."""
        if confirmation.clips[-1].axes != len(self.analysis.steady):
            return None
        top_hz = shared_top_hz(confirmation, self.analysis)
        exemplars = _exemplars_of(self.model, confirmation, top_hz)
        if leave_out is not None and len(confirmation.clips) > 1:
            exemplars = exemplars.without(leave_out)
        squares = np.square(exemplars.levels - self.levels(top_hz))
        nearest, part = np.unravel_index(squares.sum(2).argmin(), squares.shape[:2])
        if (apart := squares[nearest, part]).sum() > _BEYOND_DB**2:
            return None
        shape, gain = apart[:-1].reshape(_GROUPS, -1).sum(1), apart[-1:]
        # Lines come and go, but one that is higher than the confirmed signal ever had is another fault.
        higher = np.maximum(self.lines(confirmation) - exemplars.lines.max(0), 0)
        return np.concatenate([shape, gain, higher**2, (exemplars.embedded[nearest] - self.embedded) ** 2])

    def is_same_as(self, confirmation: Confirmation) -> bool:
        """So near that a head could tell the two apart only by chance."""
        inputs = self.inputs(confirmation)
        return inputs is not None and float(inputs[:_MEASURED].sum()) < _SAME_DB**2

    def likeness(self, confirmation: Confirmation) -> float:
        """From 0 to 1."""
        if (inputs := self.inputs(confirmation)) is None:
            return 0.0
        head = confirmation.head
        if head is None or len(head.weights) != len(inputs) + 1:  # it was trained with another embedding
            head = _untrained(len(inputs))
        return float(head.probabilities(inputs[None])[0, 1])


def shared_top_hz(confirmation: Confirmation, analysis: Analysis) -> float:
    own_hz = 0.48 * min(clip.rate_hz for clip in confirmation.clips)
    return analysis.top_hz if analysis.top_hz <= SAME_BANDWIDTH * own_hz else own_hz


def trained(own: Sequence[Floats], others: Sequence[Floats]) -> Head | None:
    """Narrows the untrained head until it leaves out the `others`: healthy signal, and other faults."""
    if not others:
        return None
    start, rows = _untrained(len(others[0])), np.array([np.zeros_like(others[0]), *own, *others], np.float32)
    labels = np.repeat([1, 0], [1 + len(own), len(others)])
    importance = np.where(labels, 1 / (1 + len(own)), 1.0)  # any one of the others matters
    weights = start.retrained(rows, labels, importance, _STIFFNESS).weights
    logits = np.minimum(weights[:, 1] - weights[:, 0], start.weights[:, 1])
    return Head(np.stack([np.zeros_like(logits), logits], 1))


def with_head(confirmation: Confirmation, head: Head | None, distinct: bool, trained_on: str) -> Confirmation:
    result = replace(confirmation, head=head, distinct=distinct, trained_on=trained_on)
    _exemplars[result] = _exemplars.get(confirmation, {})
    return result


def _untrained(inputs: int) -> Head:
    weights = np.zeros((inputs + 1, 2), np.float32)
    weights[:_MEASURED, 1], weights[-1, 1] = -_LOGIT_AT_ZERO / _REACH_DB**2, _LOGIT_AT_ZERO
    return Head(weights)


def _exemplars_of(model: Model, confirmation: Confirmation, top_hz: float) -> _Exemplars:
    known, key = _exemplars.setdefault(confirmation, {}), ((model.shipped or model).identity, top_hz)
    if key not in known:
        windows = (Heard(model, clip.analyse(top_hz)) for clip in confirmation.clips)
        rows = [(_with_parts(each, top_hz), each.lines(confirmation), each.embedded) for each in windows]
        known[key] = _Exemplars(*map(np.array, zip(*rows, strict=True)))
    return known[key]


def _levels(spectrum: Spectrum, shaft_hz: float) -> Floats:
    """The shape of the noise floor, and last its gain."""
    edges = np.linspace(0, spectrum.log_power.shape[1], _BANDS + 1).astype(np.intp)
    means = np.add.reduceat(spectrum.log_power, edges[:-1], axis=1) / np.maximum(np.diff(edges), 1)
    floor_db = 10 * np.log10(np.exp(means[:, 1:]).sum(0) * spectrum.mean_square / spectrum.bin_hz)
    gain_db = floor_db.mean() - _PER_DECADE_OF_SPEED_DB * log10(shaft_hz)
    shape_db = (floor_db - floor_db.mean()) / len(floor_db) ** 0.5
    return np.append(shape_db, _GAIN_SHARE * gain_db).astype(np.float32)


def _with_parts(heard: Heard, top_hz: float) -> list[Floats]:
    """A ball's pit strikes only at times, so a later window may be like only a part of a confirmed one."""
    analysis = heard.analysis
    parts = np.array_split(analysis.steady, _PARTS, axis=1)
    spectra = (Spectrum.of(part - part.mean(1, keepdims=True), analysis.rate_hz, top_hz) for part in parts)
    return [heard.levels(top_hz), *(_levels(each, analysis.shaft_hz) for each in spectra)]


def _races(confirmation: Confirmation) -> Sequence[Spans]:
    """For each race, the spans of orders in which its lines lie."""
    if not (bearings := confirmation.clips[-1].machine.bearings):
        return _USUAL_RACES
    return [
        [(k * order * (1 - _SLIP), k * order * (1 + _SLIP)) for order in orders for k in (1, 2, 3)]
        for orders in ([each.bpfo for each in bearings], [each.bpfi for each in bearings])
    ]


def _line_db(analysis: Analysis, spans: Spans) -> float:
    """The highest line that is not a harmonic of the shaft."""
    turns, lines = analysis.revolutions, analysis.envelopes.lines[:DIRECT]
    bins = np.concatenate([np.arange(int(low * turns), int(high * turns) + 2) for low, high in spans])
    bins = bins[(bins < lines.shape[1]) & (np.abs(bins - turns * np.rint(bins / turns)) > 1.5)]
    return max(10 * log10(lines[:, bins].max(initial=1)), _NOISE_DB)
