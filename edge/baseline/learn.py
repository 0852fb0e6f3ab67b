"""One call of `learn`: sorts the windows of its sources by speed, and learns all of them or none."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace
from statistics import median

from edge.baseline.bands import BAND_WIDTH, SAME_BANDWIDTH
from edge.baseline.commissioning import FAULTY_SHARE, Commissioning
from edge.baseline.memory import MAX_BANDS, AcceptedVelocity, Memory, Setup
from edge.baseline.rebuild import fitted
from edge.detectors.diagnosis import diagnose
from edge.dsp.analysis import Analysis
from edge.dsp.standstill import standstill
from edge.dsp.windows import Window
from edge.model.bundle import Model
from edge.monitor.advice import other_speed
from edge.monitor.intake import Intake, Measurement
from edge.monitor.remarks import Remarks
from edge.monitor.snapshots import why_too_few
from edge.monitor.velocity import graded
from edge.records import Record, event
from firmware_bridge.errors import UserError
from firmware_bridge.stream import Gap, Item, Notice

LeftOut = list[tuple[str, str]]  # the source and the evidence of each window


class LearnCall:
    """A person vouches that the machine runs, so no band is provisional, and zone C counts as accepted."""

    def __init__(self, model: Model, memory: Memory, worn: bool) -> None:
        self._model, self._worn = model, worn
        self._memory = replace(memory.without_provisional(), drafts=())
        self._setup = memory.setup if self._memory.bands else None
        self._commissionings: dict[float, Commissioning] = {}
        self._rough: dict[float, list[float]] = {}  # velocities in zone C or D
        self._faulty: LeftOut = []
        self._new_lines: LeftOut = []
        self._heard = 0
        self._too_few: str | None = None
        self._remarks, self._source = Remarks(), ""
        self.records: list[Record] = []

    def take(self, intake: Intake, items: Iterable[Item]) -> None:
        self._source = source = intake.source
        heard, faulty, why_not = self._heard, len(self._faulty), None
        for window in self._windows(intake, items):
            why_not = self._observe(intake, window) or why_not
        heard, faults = self._heard - heard, self._faulty[faulty:]
        if not heard and why_not and why_not is self._too_few:  # the next snapshots may make up for it
            return
        if not heard:
            raise UserError(f"nothing was learned. {source}: {why_not or intake.why_no_window()}.")
        if heard > 1 and len(faults) > FAULTY_SHARE * heard:  # one window alone is judged with the rest
            raise self._refusal(faults)
        for commissioning in self._commissionings.values():
            commissioning.fix_yardstick()

    def finish(self) -> Memory:
        if self._too_few and not self._heard:
            raise UserError(f"nothing was learned. {self._source}: {self._too_few}.")
        if len(self._faulty) > FAULTY_SHARE * self._heard:
            raise self._refusal(self._faulty)
        for windows, what in ((self._faulty, "a fault"), (self._new_lines, "lines that those before do not")):
            if windows:
                source, evidence = windows[0]
                reason = f"{len(windows)} of {self._heard} windows are not learned, as they show {what}"
                self.records.append(event(source, 0, "left_out", f"{reason}. The first: {evidence}"))
        memory = replace(self._memory, setup=self._setup)
        for key, commissioning in self._commissionings.items():
            if not commissioning.windows:
                continue
            if memory.band_at(key) is None and len(memory.bands) >= MAX_BANDS:
                raise UserError(f"nothing was learned: a state holds at most {MAX_BANDS} bands of speed.")
            number = memory.next_number
            memory, events = commissioning.finish(memory, "commissioned")
            if key in self._rough:
                memory = memory.accepting(AcceptedVelocity(number, key, median(self._rough[key])))
            self.records += [each.record(self._source, 0) for each in events]
        return fitted(memory, self._model)[0]

    def _windows(self, intake: Intake, items: Iterable[Item]) -> Iterator[Window]:
        for item in items:
            yield from intake.feed(item)
            if isinstance(item, Notice) or (isinstance(item, Gap) and not intake.between_blocks):
                name = "gap" if isinstance(item, Gap) else item.event
                self.records.append(event(intake.source, intake.now_s, name, item.reason))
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
        self._memory, remarks = fitted(self._memory, self._model, setup.bearings)
        familiar_hz = [*self._commissionings, *(band.shaft_hz for band in self._memory.bands)]
        measurement = intake.observe(window, familiar_hz=familiar_hz)
        analysis = measurement.analysis
        if analysis is None or measurement.dead_axes:
            return measurement.reason or measurement.dead_axes
        if window.short and (reason := why_too_few(analysis)):  # a fault could not have been seen yet
            self._too_few = reason
            return reason
        if reason := standstill(analysis, intake.format.unit):
            return reason
        news = self._remarks.news([*remarks, *other_speed(analysis)])
        self.records += [each.record(self._source, window.t) for each in news]
        return self._offer(measurement, analysis)

    def _offer(self, measurement: Measurement, analysis: Analysis) -> str | None:
        stored = self._memory.band_at(analysis.shaft_hz)
        near = [hz for hz in self._commissionings if abs(analysis.shaft_hz / hz - 1) <= BAND_WIDTH]
        key = stored.shaft_hz if stored else near[0] if near else analysis.shaft_hz
        if key not in self._commissionings:
            self._commissionings[key] = Commissioning(self._model, stored=stored, worn=self._worn)
        commissioning = self._commissionings[key]
        alone = diagnose(
            self._model.shipped or self._model,
            analysis,
            None,
            measurement.zoned_unit,
            confirmations=self._memory.confirmations,
        )
        alone, rough = graded(alone, measurement.velocity_mm_s, self._memory)
        objection = commissioning.take(self._narrowed(analysis, commissioning), alone)
        if objection and objection.cause == "standstill":
            return objection.evidence
        self._heard += 1
        if objection:
            left_out = self._new_lines if objection.cause == "new lines" else self._faulty
            left_out.append((self._source, objection.evidence))
            if commissioning.objection_lasts:
                raise self._refusal(self._faulty[-1:])
        elif rough and measurement.velocity_mm_s:
            self._rough.setdefault(key, []).append(measurement.velocity_mm_s)
        return None

    def _narrowed(self, analysis: Analysis, commissioning: Commissioning) -> Analysis:
        top_hz = commissioning.top_hz or analysis.top_hz
        if top_hz <= analysis.top_hz * SAME_BANDWIDTH:
            return analysis if top_hz == analysis.top_hz else analysis.within(top_hz)
        if commissioning.windows:
            raise UserError(
                f"nothing was learned: {self._source} has a lower rate than the files before it.\n"
                "Learn it in a call of its own."
            )
        return analysis

    def _refusal(self, faults: LeftOut) -> UserError:
        source, evidence = faults[len(faults) // 2]
        since = f" Its first lines are in {self._new_lines[0][0]}." if self._new_lines else ""
        return UserError(
            f"nothing was learned: {source} shows a fault ({evidence}).{since}\n"
            "Learn from a healthy machine, or store this one as it is with --worn."
        )
