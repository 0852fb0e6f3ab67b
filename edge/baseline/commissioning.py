"""One call of `learn`: sorts the windows into lessons, and keeps faults out of them."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import replace

from edge.baseline import guard
from edge.baseline.bands import BAND_WIDTH, SAME_BANDWIDTH, Band
from edge.baseline.learner import COMMISSIONING_WINDOWS
from edge.baseline.memory import MAX_BANDS, Memory, Setup
from edge.baseline.rebuild import fitted
from edge.baseline.training_set import TrainingSet, narrowed
from edge.detectors.diagnosis import diagnose
from edge.dsp.analysis import Analysis
from edge.dsp.standstill import standstill
from edge.dsp.windows import Window
from edge.model.bundle import Model
from edge.monitor.advice import other_speed
from edge.monitor.intake import Intake
from edge.records import Event, Record, event
from firmware_bridge.errors import UserError
from firmware_bridge.stream import Gap, Item, Notice

_FAULTY_SHARE = 0.3
_FAULTY_WINDOWS, _FAULTY_OF = 3, 4
_DOUBTFUL_OF = 8


class Commissioning:
    def __init__(self, model: Model, memory: Memory, worn: bool) -> None:
        self._model, self._memory, self._worn = model, memory, worn
        self._setup = memory.setup if memory.bands else None
        self._training_sets: dict[float, TrainingSet] = {}
        self._starts: dict[float, Band] = {}  # each lesson's first windows, which the rest must resemble
        self._faulty: list[tuple[str, str]] = []  # source and evidence, for each window
        self._doubtful: list[tuple[str, str]] = []
        self._lately: deque[bool] = deque(maxlen=_FAULTY_OF)
        self._new_lines: deque[bool] = deque(maxlen=_DOUBTFUL_OF)
        self._heard = 0
        self._told: set[str] = set()
        self._source = ""
        self.records: list[Record] = []

    def take(self, intake: Intake, items: Iterable[Item]) -> None:
        self._source = source = intake.source
        heard, faulty, why_not = self._heard, len(self._faulty), None
        for window in self._windows(intake, items):
            why_not = self._observe(intake, window) or why_not
        heard, faults = self._heard - heard, self._faulty[faulty:]
        if not heard:
            raise UserError(f"nothing was learned. {source}: {why_not or intake.why_no_window()}.")
        if heard > 1 and len(faults) > _FAULTY_SHARE * heard:  # one window alone is judged with the rest
            raise self._refusal(faults)
        for key, training_set in self._training_sets.items():
            taken = self._starts[key].reference.windows if key in self._starts else 0
            if taken < training_set.windows < COMMISSIONING_WINDOWS:
                self._starts[key] = training_set.so_far()

    def finish(self) -> Memory:
        if len(self._faulty) > _FAULTY_SHARE * self._heard:
            raise self._refusal(self._faulty)
        for windows, what in ((self._faulty, "a fault"), (self._doubtful, "lines that those before do not")):
            if windows:
                source, evidence = windows[0]
                reason = f"{len(windows)} of {self._heard} windows are not learned, as they show {what}"
                self.records.append(event(source, 0, "left_out", f"{reason}. The first: {evidence}"))
        memory = replace(self._memory, setup=self._setup)
        for training_set in self._training_sets.values():
            stored = memory.band_at(training_set.shaft_hz)
            if stored is None and len(memory.bands) >= MAX_BANDS:
                raise UserError(f"nothing was learned: a state holds at most {MAX_BANDS} bands of speed.")
            reference = training_set.reference(self._worn)
            if stored:
                reference = narrowed(stored, self._model, training_set.top_hz).reference.joined(reference)
            step, _ = training_set.step("commissioned", memory.next_number, reference, stored)
            memory = memory.with_band(stored.after(step) if stored else Band(training_set.shaft_hz, (step,)))
            what = "a worn bearing" if self._worn else "healthy running"
            reason = (
                f"learned {what} at {60 * training_set.shaft_hz:.0f} rpm from {training_set.windows} "
                f"window{'s' * (training_set.windows > 1)} ({reference.windows} in all)"
            )
            self.records.append(event(self._source, 0, "commissioned", reason))
        return memory

    def _windows(self, intake: Intake, items: Iterable[Item]) -> Iterator[Window]:
        for item in items:
            if isinstance(item, Gap | Notice):
                name = "gap" if isinstance(item, Gap) else item.event
                self.records.append(event(intake.source, intake.now_s, name, item.reason))
            yield from intake.feed(item)
        yield from intake.finish()

    def _observe(self, intake: Intake, window: Window) -> str | None:
        """Why the window is of no use, if it is not."""
        assert intake.format is not None
        setup = Setup.of(self._model, intake.format, intake.machine)
        if misfit := (self._setup or setup).misfit(setup):
            raise UserError(
                f"nothing was learned: the baseline so far was learned {misfit}.\n"
                "Give the same settings as before, or start anew with --reset."
            )
        self._setup = (self._setup or setup).updated(setup)
        self._memory, _ = fitted(self._memory, self._model, setup.bearings)
        familiar_hz = [*self._training_sets, *(band.shaft_hz for band in self._memory.bands)]
        heard = intake.observe(window, familiar_hz=familiar_hz)
        analysis = heard.analysis
        if analysis is None or heard.dead_axes:
            return heard.reason or heard.dead_axes
        if reason := standstill(analysis, intake.format.unit):
            return reason
        self._heard += 1
        stored = self._memory.band_at(analysis.shaft_hz)
        near = [hz for hz in self._training_sets if abs(analysis.shaft_hz / hz - 1) <= BAND_WIDTH]
        key = stored.shaft_hz if stored else near[0] if near else analysis.shaft_hz
        self._tell(window, other_speed(analysis))
        if self._worn or self._sound(window, analysis, stored, self._starts.get(key)):
            self._add(analysis, key, stored)
        return None

    def _sound(self, window: Window, analysis: Analysis, stored: Band | None, start: Band | None) -> bool:
        diagnosis = diagnose(self._model.shipped or self._model, analysis)
        evidence = ". ".join(diagnosis.evidence)
        fault = f"{diagnosis.label}: {evidence}" if diagnosis.bearing.plain else None
        signs = [self._signs(analysis, band) for band in (stored, start) if band]
        fault = fault or next(filter(None, (each.beyond_load for each in signs)), None)
        self._lately.append(fault is not None)
        if fault:
            self._faulty.append((self._source, fault))
            if sum(self._lately) >= _FAULTY_WINDOWS:  # it lasts, so the windows before may hold its beginning
                raise self._refusal(self._faulty[-_FAULTY_WINDOWS:])
            return False
        lines = signs[-1].fault if start and start.reference.windows >= COMMISSIONING_WINDOWS else None
        self._new_lines.append(lines is not None)
        if lines or sum(self._new_lines) > 1:  # the quiet windows of a fault are not health
            self._doubtful.append((self._source, lines or ""))
            return False
        if evidence:
            self._tell(window, [Event("faint_lines", f"learned as healthy, with these lines: {evidence}")])
        return True

    def _signs(self, analysis: Analysis, band: Band) -> guard.Signs:
        top_hz = min(analysis.top_hz, band.reference.top_hz)
        analysis = analysis if analysis.top_hz == top_hz else analysis.within(top_hz)
        return guard.Signs.of(self._model, analysis, narrowed(band, self._model, top_hz), in_band=True)

    def _add(self, analysis: Analysis, key: float, stored: Band | None) -> None:
        training_set = self._training_sets.setdefault(key, TrainingSet(self._model))
        top_hz = (
            training_set.top_hz
            if training_set.windows
            else stored.reference.top_hz
            if stored
            else analysis.top_hz
        )
        if top_hz > analysis.top_hz * SAME_BANDWIDTH and training_set.windows:
            raise UserError(
                f"nothing was learned: {self._source} has a lower rate than the files before it.\n"
                "Learn it in a call of its own."
            )
        if top_hz != analysis.top_hz and top_hz <= analysis.top_hz * SAME_BANDWIDTH:
            analysis = analysis.within(top_hz)
        training_set.add(analysis)
        if training_set.windows == COMMISSIONING_WINDOWS:
            self._starts[key] = training_set.so_far()

    def _tell(self, window: Window, events: list[Event]) -> None:
        self.records += [
            each.record(self._source, window.t) for each in events if each.event not in self._told
        ]
        self._told.update(each.event for each in events)

    def _refusal(self, faults: list[tuple[str, str]]) -> UserError:
        source, evidence = faults[len(faults) // 2]
        since = f" Its first lines are in {self._doubtful[0][0]}." if self._doubtful else ""
        return UserError(
            f"nothing was learned: {source} shows a bearing fault ({evidence}).{since}\n"
            "Learn from a healthy machine, or store this bearing as it is with --worn."
        )
