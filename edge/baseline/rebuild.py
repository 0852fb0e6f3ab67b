"""Keeps a baseline in use under another model or other bearings, from the clips of signal that it holds.

The healthy lines and levels depend on neither. The head does, and the prototype may.
"""

from __future__ import annotations

import weakref
from dataclasses import replace

from edge.baseline.bands import Band, Draft, Reference, Step
from edge.baseline.commissioning import doubtful_lines, head_refused
from edge.baseline.confirmed_heads import retrained
from edge.baseline.drift import DRIFT_LIMIT
from edge.baseline.healthy import Healthy
from edge.baseline.healthy_lines import KnownLines
from edge.baseline.memory import Memory, Setup
from edge.baseline.training_set import TrainingSet
from edge.detectors.diagnosis import diagnose
from edge.machine.components import Bearing
from edge.model.bundle import Model
from edge.records import Event

# Each recording of a `replay` starts from the same stored bands.
_rebuilt: weakref.WeakKeyDictionary[Band, tuple[Setup, Band]] = weakref.WeakKeyDictionary()


def fitted(memory: Memory, model: Model, bearings: tuple[Bearing, ...] = ()) -> tuple[Memory, list[Event]]:
    """The same memory where it fits already. Without `bearings`, the stored ones stay."""
    memory, events = _with_baseline_for(memory, model, bearings)
    return retrained(memory, model), events


def _with_baseline_for(
    memory: Memory, model: Model, bearings: tuple[Bearing, ...]
) -> tuple[Memory, list[Event]]:
    stored = memory.setup
    if stored is None or (stored.model == model.identity and bearings in ((), stored.bearings)):
        return memory, []
    setup = replace(stored, model=model.identity, bearings=bearings or stored.bearings)
    events: list[Event] = []
    for band in memory.bands:
        if band not in _rebuilt or _rebuilt[band][0] != setup:
            _rebuilt[band] = setup, _band(band, model, setup.bearings, events)
    bands = tuple(_rebuilt[band][1] for band in memory.bands)
    drafts = tuple(_draft(draft, model, setup.bearings) for draft in memory.drafts)
    what = "model" if stored.model != model.identity else "set of bearings"
    reason = f"the baseline was learned with another {what}. It stays in use, with a new head from its signal"
    return replace(memory, setup=setup, bands=bands, drafts=drafts), [
        Event("baseline_rebuilt", reason)
    ] * bool(bands) + events


def _draft(draft: Draft, model: Model, bearings: tuple[Bearing, ...]) -> Draft:
    reference = _with_bearings(draft.reference, bearings)
    training_set = TrainingSet(model, Healthy.stored(reference, draft.shaft_hz))
    for clip in reference.clips:
        training_set.add(clip.analyse(reference.top_hz))
    rows = training_set.drift_rows, training_set.embedded_rows
    return replace(draft, reference=reference, drift=rows[0], embedded=rows[1])


def _band(band: Band, model: Model, bearings: tuple[Bearing, ...], events: list[Event]) -> Band:
    steps: list[Step] = []
    earlier: Step | None = None
    for step in band.steps:
        if earlier is None or step.reference is not earlier.reference:
            so_far = replace(band, steps=tuple(steps)) if steps else None
            steps.append(rebuilt := _step(step, so_far, model, bearings, events))
            same_drift = rebuilt.prototype is step.prototype
            earlier = step
        elif same_drift:  # an adaptation keeps no signal, so otherwise its drift has to be learned again
            steps.append(replace(rebuilt, kind=step.kind, number=step.number, prototype=step.prototype))
    return replace(band, steps=tuple(steps))


def _step(
    step: Step, so_far: Band | None, model: Model, bearings: tuple[Bearing, ...], events: list[Event]
) -> Step:
    reference = _with_bearings(step.reference, bearings)
    training_set = TrainingSet(model, Healthy.stored(reference, reference.clips[-1].shaft_hz))
    lines = []
    for clip in reference.clips:
        training_set.add(analysis := clip.analyse(reference.top_hz))
        lines.append(doubtful_lines(diagnose(model.shipped or model, analysis)))
    # The earlier model may have learned as healthy what this one doubts.
    if not (reference.doubt or reference.worn) and 2 * lines.count(None) <= len(lines):
        reference = replace(reference, doubt=next(filter(None, lines)))
    rebuilt, refusal = training_set.step(step.kind, step.number, reference, so_far)
    events += head_refused(refusal)
    # The stored prototype rests on more windows, so it stays where this model measures drift alike.
    rows, stored = training_set.drift_rows, step.prototype
    alike = rows.shape[1] == len(stored.centre) and stored.score(rows) < DRIFT_LIMIT
    return replace(rebuilt, prototype=stored) if alike else rebuilt


def _with_bearings(reference: Reference, bearings: tuple[Bearing, ...]) -> Reference:
    """A bearing with higher orders takes the spectra further, to lines that were not looked at before."""
    if all(clip.machine.bearings == bearings for clip in reference.clips):
        return reference
    clips = tuple(replace(clip, machine=replace(clip.machine, bearings=bearings)) for clip in reference.clips)
    known = reference.known
    for clip in clips:
        known = known.joined(KnownLines.of(clip.analyse(reference.top_hz)), 0)
    return replace(reference, known=known, clips=clips)
