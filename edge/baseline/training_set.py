"""Gathers healthy windows, and turns them into a reference, a prototype and a retrained head."""

from __future__ import annotations

import weakref
from collections import deque
from dataclasses import replace

import numpy as np

from edge.baseline import distance
from edge.baseline.bands import Band, Clip, Reference, Step, StepKind, latest
from edge.baseline.drift import Prototype
from edge.baseline.healthy import Healthy
from edge.baseline.healthy_spectrum import HealthySpectrum
from edge.baseline.retrain import Examples, objection, retrain
from edge.dsp.analysis import Analysis
from edge.dsp.arrays import Floats
from edge.dsp.windows import LEAST_TURNS
from edge.model.bundle import Model
from edge.model.head import Head

_MAX_WINDOWS = 400  # whose figures are kept; the lines of all are
_MAX_HEALTHY_ROWS = 48
_HIGH_END = 80  # percentile: above most windows, and still below one with a knock in it


class TrainingSet:
    """Healthy windows from one band of speed, at one bandwidth."""

    def __init__(self, model: Model, settled: Healthy | None = None) -> None:
        """With `settled`, the lines are known, and only the condition is learned."""
        self._model, self._settled, self._healthy = model, settled is not None, settled
        self.windows = 0
        self.no_head_fits = False  # after `step`: not even the bundle's own passes the tests
        self._spectrum: HealthySpectrum | None = None
        self.clips: tuple[Clip, ...] = ()
        self._figures: deque[tuple[float, float, float, float]] = deque(maxlen=_MAX_WINDOWS)
        self._levels_db: deque[Floats] = deque(maxlen=_MAX_WINDOWS)
        self._drift: deque[Floats] = deque(maxlen=_MAX_WINDOWS)
        self._embedded: deque[Floats] = deque(maxlen=_MAX_WINDOWS)

    def add(self, analysis: Analysis) -> None:
        own = None if self._settled else Healthy.of(analysis)
        # Read against the windows before it, as a fresh one will be. Against itself it would be spotless.
        reading = self._model.front_end.read(analysis, self._healthy or own)
        embedded = self._model.extract(reading.features)
        self.windows += 1
        if own:
            spectrum = HealthySpectrum.of(analysis)
            self._spectrum = self._spectrum.joined(spectrum) if self._spectrum else spectrum
            self._healthy = self._healthy.joined(own) if self._healthy else own
        self.top_hz = analysis.top_hz
        self.clips = latest((*self.clips, Clip.of(analysis)))
        self._figures.append(
            (
                analysis.shaft_hz,
                distance.overall_db(analysis),
                distance.shaft_db(analysis),
                analysis.impulsiveness,
            )
        )
        self._levels_db.append(analysis.spectrum.levels_db)
        self._drift.append(reading.drift(embedded))
        self._embedded.append(embedded)

    @property
    def shaft_hz(self) -> float:
        return float(np.median([figures[0] for figures in self._figures]))

    @property
    def drift_rows(self) -> Floats:
        return np.vstack(self._drift)

    @property
    def embedded_rows(self) -> Floats:
        return np.vstack(self._embedded)

    def resume(self, drift_rows: Floats, embedded_rows: Floats) -> None:
        """Takes over the rows of an earlier run, for the prototype and the head."""
        self._drift.append(drift_rows)
        self._embedded.append(embedded_rows)

    def reference(self, worn: bool = False) -> Reference:
        assert self._healthy is not None
        _, overall_db, shaft_db, impulsiveness = np.array(self._figures).T
        return Reference(
            self.top_hz,
            self.windows,
            self._healthy.known,
            np.percentile(self._levels_db, _HIGH_END, axis=0).astype(np.float32),
            float(np.percentile(overall_db, 100 - _HIGH_END)),
            float(np.percentile(shaft_db, _HIGH_END)),
            float(np.percentile(impulsiveness, _HIGH_END)),
            self.clips,
            worn,
            stored_spectrum=self._spectrum,
        )

    def step(
        self,
        kind: StepKind,
        number: int,
        reference: Reference,
        band: Band | None,
    ) -> tuple[Step, str | None]:
        """The step, and the objection to its retrained head, if any: the step then has another head."""
        rows = self.embedded_rows
        healthy = rows[np.unique(np.linspace(0, len(rows) - 1, _MAX_HEALTHY_ROWS).astype(np.intp))]
        head, refusal = self._head(
            Healthy.stored(reference, self.shaft_hz),
            [*(s.healthy for s in (band.steps if band else ())), healthy],
        )
        before = band.steps[-1].head if band else self._model.head
        return Step(kind, number, reference, self.prototype(), healthy, head or before), refusal

    def so_far(self) -> Band:
        """A yardstick for further windows, without the cost of a retrained head."""
        step = Step(
            "commissioned", 0, self.reference(), self.prototype(), self._embedded[0], self._model.head
        )
        return Band(self.shaft_hz, (step,))

    def prototype(self) -> Prototype:
        rows = self.drift_rows
        if len(rows) > 1:
            return Prototype.of(rows)
        analysis, halves = self.clips[0].analyse(self.top_hz), []
        for half in np.array_split(analysis.steady, 2, axis=1):
            reading = self._model.front_end.read(analysis.with_signal(half), None)
            halves.append(reading.drift(self._model.extract(reading.features)))
        return Prototype.of_one(rows, np.vstack(halves))

    def _head(self, healthy: Healthy, conditions: list[Floats]) -> tuple[Head | None, str | None]:
        model = self._model
        if self.clips[-1].revolutions < LEAST_TURNS * 0.75:  # one snapshot hides what a pool of them shows
            return None, None
        bank = model.front_end.synthetic((clip.analyse(self.top_hz) for clip in self.clips), healthy)
        if bank is None:
            return None, None
        training, held_out = Examples(model.extract(bank.features), bank.labels).split()
        if bank.may_be_buried:
            training = training.audible(model.head)
        head = retrain(model.head, np.vstack(conditions), training, model.front_end.stiffness)
        refusal = objection(head, model.head, conditions, held_out)
        self.no_head_fits = bool(refusal and objection(model.head, model.head, conditions, held_out))
        return None if self.no_head_fits else model.head if refusal else head, refusal


_narrowed: weakref.WeakKeyDictionary[Band, dict[float, Band]] = weakref.WeakKeyDictionary()


def narrowed(band: Band, model: Model, top_hz: float) -> Band:
    """The band as a slower sensor would have learned it, from the signal that was kept."""
    if band.reference.top_hz <= top_hz:
        return band
    known = _narrowed.setdefault(band, {})
    if top_hz not in known:
        training_set = TrainingSet(model)
        for clip in band.reference.clips:
            training_set.add(clip.analyse(top_hz))
        wide = band.reference
        reference = replace(training_set.reference(wide.worn), windows=wide.windows, doubt=wide.doubt)
        last = replace(band.steps[-1], reference=reference, prototype=training_set.prototype())
        known[top_hz] = replace(band, steps=(*band.steps[:-1], last))
    return known[top_hz]
