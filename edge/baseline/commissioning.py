"""Turns windows at one speed into a baseline, and keeps faults out of it. `run` and `learn` both use it."""

from __future__ import annotations

from collections import deque
from dataclasses import replace
from typing import Literal, NamedTuple

from edge.baseline import guard
from edge.baseline.bands import COMMISSIONING_WINDOWS, Band, Draft, Reference, StepKind
from edge.baseline.condition import is_bearing_damage
from edge.baseline.distance import overall_db
from edge.baseline.memory import Memory
from edge.baseline.training_set import TrainingSet, narrowed
from edge.detectors.diagnosis import Diagnosis
from edge.dsp.analysis import Analysis
from edge.dsp.standstill import NEIGHBOUR_DB, shows_stated_speed
from edge.model.bundle import Model
from edge.records import Event

FAULTY_SHARE = 0.3
_LASTING_WINDOWS, _LASTING_OF = 3, 4
_NEW_LINES_OF = 8
_YARDSTICK_EVERY = 5  # windows
_DOUBTFUL_SHARE = 0.25
_SHOWN_SHARE = 1 / 3


class Objection(NamedTuple):
    """Why a window is left out."""

    cause: Literal["fault", "rise", "new lines", "standstill"]
    evidence: str


class Commissioning:
    def __init__(
        self, model: Model, *, stored: Band | None = None, draft: Draft | None = None, worn: bool = False
    ) -> None:
        """`stored` is the band that is added to, and `draft` what an earlier run had gathered."""
        self._model, self._stored, self._worn = model, stored, worn
        self._lately: deque[bool] = deque(maxlen=_LASTING_OF)
        self._new_lines: deque[bool] = deque(maxlen=_NEW_LINES_OF)
        self._start(draft)

    def _start(self, draft: Draft | None) -> None:
        self._training_set, self._draft = TrainingSet(self._model), draft
        self._yardstick: Band | None = None  # the first windows, which the rest must resemble
        self._shown, self._doubtful, self.faulty = (
            (draft.shown, draft.doubtful, draft.faulty) if draft else (0, 0, 0)
        )
        self.lines = draft.lines if draft else None  # the latest evidence that made a window doubtful
        self._level_db = draft.reference.quiet_db if draft else 0.0
        if draft:
            self._training_set.resume(draft.drift, draft.embedded)

    @property
    def windows(self) -> int:
        return self._training_set.windows + (self._draft.reference.windows if self._draft else 0)

    @property
    def top_hz(self) -> float | None:
        if self._training_set.windows:
            return self._training_set.top_hz
        earlier = self._draft or self._stored
        return earlier.reference.top_hz if earlier else None

    @property
    def shaft_hz(self) -> float:
        return self._draft.shaft_hz if self._draft else self._training_set.shaft_hz

    @property
    def shows_speed(self) -> bool:
        return self._shown >= _SHOWN_SHARE * self.windows

    @property
    def objection_lasts(self) -> bool:
        """Then the windows before may hold a fault's beginning."""
        return sum(self._lately) >= _LASTING_WINDOWS

    def take(self, analysis: Analysis, alone: Diagnosis, fault: str | None = None) -> Objection | None:
        """`alone` is the window's diagnosis without a baseline, and `fault` what else speaks against it."""
        shown, rise_db = shows_stated_speed(analysis), overall_db(analysis) - self._level_db
        if self.windows and shown != self.shows_speed:
            if shown and rise_db > NEIGHBOUR_DB and not self._shown:
                self._start(None)  # the machine has only now started
            elif not shown and rise_db < -NEIGHBOUR_DB:
                return Objection("standstill", "the machine has stopped, and a neighbour is heard")
        objection = None if self._worn else self._objection(analysis, alone, fault)
        lasts = objection is not None and objection.cause != "new lines"
        self._lately.append(lasts)
        self.faulty += lasts
        if objection and objection.cause != "fault":
            return objection
        if lines := None if self._worn else doubtful_lines(alone):
            self._doubtful, self.lines = self._doubtful + 1, lines
        if objection is None:
            self._training_set.add(analysis)
            self._shown, self._level_db = self._shown + shown, overall_db(analysis)
            if self.windows % _YARDSTICK_EVERY == 0 or (self._draft and self._yardstick is None):
                self.fix_yardstick()
        return objection

    def fix_yardstick(self) -> None:
        """Holds the coming windows against those so far, until there are enough for a baseline."""
        taken = self._yardstick.reference.windows if self._yardstick else 0
        if self._training_set.windows and taken < min(self.windows, COMMISSIONING_WINDOWS):
            band = self._training_set.so_far()
            self._yardstick = replace(band, steps=(replace(band.steps[0], reference=self._reference()),))

    def draft(self) -> Draft | None:
        """What a later run needs to go on."""
        if not self._training_set.windows:
            return self._draft
        rows = self._training_set.drift_rows, self._training_set.embedded_rows
        counts = self._shown, self._doubtful, self.faulty
        return Draft(self.shaft_hz, self._reference(), *rows, *counts, self.lines)

    def finish(self, memory: Memory, kind: StepKind, worn: bool = False) -> tuple[Memory, list[Event]]:
        stored, worn = self._stored, worn or self._worn
        doubtful = self._doubtful >= _DOUBTFUL_SHARE * (self.windows + self.faulty) and not worn
        reference = replace(self._reference(), worn=worn, doubt=self.lines if doubtful else None)
        events = []
        if reference.doubt:
            events.append(Event("faint_lines", f"learned as healthy, with these lines: {reference.doubt}"))
        if stored:
            reference = narrowed(stored, self._model, reference.top_hz).reference.joined(reference)
        step, refusal = self._training_set.step(kind, memory.next_number, reference, stored)
        events += head_refused(refusal)
        reason = (
            f"learned {'a worn bearing' if worn else 'healthy running'} at {60 * self.shaft_hz:.0f} rpm "
            f"from {self.windows} window{'s' * (self.windows > 1)}"
        )
        if stored:
            reason += f" ({reference.windows} in all)"
        if kind == "provisional":
            why = (
                "is far quieter than what else was heard"
                if self.shows_speed
                else "does not show the stated speed"
            )
            reason += f". It is provisional, as the signal {why}"
        band = stored.after(step) if stored else Band(self.shaft_hz, (step,))
        return memory.with_band(band), [*events, Event("commissioned", reason)]

    def _reference(self) -> Reference:
        reference = self._training_set.reference()
        return self._draft.reference.joined(reference) if self._draft else reference

    def _objection(self, analysis: Analysis, alone: Diagnosis, fault: str | None) -> Objection | None:
        if grave := [each for each in alone.findings if each.severity != "watch"]:
            return Objection("fault", f"{grave[0].kind}: {grave[0].evidence}")
        if fault:
            return Objection("fault", fault)
        signs = [
            guard.Signs.against(self._model, analysis, band)
            for band in (self._stored, self._yardstick)
            if band
        ]
        if rise := next(filter(None, (each.beyond_load for each in signs)), None):
            return Objection("rise", rise)
        lines = signs[-1].fault if self._yardstick and self.windows >= COMMISSIONING_WINDOWS else None
        self._new_lines.append(lines is not None)
        # The quiet windows of a fault are not health.
        return Objection("new lines", lines or "") if lines or sum(self._new_lines) > 1 else None


def doubtful_lines(alone: Diagnosis) -> str | None:
    """A bearing's lines in a diagnosis without a baseline, be they a fault or too faint for one."""
    damage = (
        each.evidence for each in alone.findings if is_bearing_damage(each.kind) or each.may_be_a_bearing
    )
    return next(damage, None) or (alone.bearing.evidence[0] if alone.bearing.faint else None)


def head_refused(refusal: str | None) -> list[Event]:
    return [Event("head_refused", f"the retrained head is not used, as {refusal}")] if refusal else []
