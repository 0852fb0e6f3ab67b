"""Items in, records out. With no I/O and no clock, the same samples always give the same records."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

from edge.baseline.bands import SAME_BANDWIDTH, Band
from edge.baseline.condition import is_bearing_damage
from edge.baseline.confirmation import Confirmation
from edge.baseline.excuses import excusing
from edge.baseline.learner import Learner
from edge.baseline.memory import Memory, Setup
from edge.baseline.rebuild import fitted
from edge.baseline.training_set import narrowed
from edge.detectors.diagnosis import Diagnosis, diagnose
from edge.detectors.finding import Finding, gravest_first
from edge.detectors.other_shafts import OtherShafts
from edge.dsp.analysis import Analysis
from edge.dsp.windows import Window
from edge.indicators.levels import zone
from edge.machine.components import Machine
from edge.model.bundle import Model
from edge.monitor import conditions, settled_level
from edge.monitor.advice import advice, other_speed
from edge.monitor.baseline_choice import StartWatch, why_stopped
from edge.monitor.intake import Intake, Measurement
from edge.monitor.level_events import LevelEvents
from edge.monitor.remarks import Remarks
from edge.monitor.snapshots import snapshot_advice, why_undecided
from edge.monitor.summary import Tally
from edge.monitor.velocity import graded
from edge.records import DatedBy, Event, Record, State, WindowRecord, event
from firmware_bridge.stream import Format, Gap, Item, Notice, Samples, Silence, Unit

SILENT_S = 5.0
_MUCH_WIDER = 1.5
_SECOND_LOOK_EVERY = 4  # windows


class Monitor:
    """One measuring point. With a `Memory` it commissions and adapts; without, it learns nothing."""

    def __init__(self, model: Model, memory: Memory | None = None) -> None:
        self.memory = memory
        self.frozen: str | None = None  # why nothing may be learned for now
        self.now: float | None = None  # Unix time, if the caller knows it: it only dates findings
        self.last_signal: tuple[Format, Samples] | None = None
        self._model = model
        self._passing = Memory()  # holds the conditions where there is no memory
        self._left = memory  # to notice one that was put in from outside
        self._learner, self._levels, self._remarks = Learner(model), LevelEvents(), Remarks()
        self._start_watch = StartWatch()
        self._misfit: str | None = None  # why the stored baseline is out of use
        self._last_hz: float | None = None
        self._intake = Intake("", Machine())
        self.begin("", Machine())

    def begin(self, source: str, machine: Machine, time: float | None = None) -> None:
        """State carries over from the source before, but no window spans the two.

        `time` is the Unix time at which a recording starts, and dates its records.
        """
        self._began = time
        if self._current.setup and self._current.bands:
            machine = self._current.setup.completing(machine)
        self._intake, self._tally = (
            Intake(source, machine, self._intake),
            Tally(continues=bool(self._current.pool)),
        )
        self._other_shafts = OtherShafts(self._model)
        self._silent_s = self._recorded_s = 0.0
        self._second_look_in = 0

    def feed(self, item: Item) -> list[Record]:
        records: list[Record] = []
        before_s = self._intake.now_s
        for window in self._intake.feed(item):
            self._silent_s, self._recorded_s = 0.0, self._intake.now_s
            records += self._judge(window)
        if isinstance(item, Gap):
            if not self._intake.between_blocks:
                records.append(event(self._intake.source, before_s, "gap", item.reason))
            if before_s >= self._recorded_s + SILENT_S:
                self._recorded_s = before_s
                broken = Measurement(state="sensor_fault", reason=self._intake.why_gaps_prevent())
                records.append(self._record(before_s, 0.0, broken, None))
        elif isinstance(item, Notice):
            records.append(event(self._intake.source, before_s, item.event, item.reason))
        elif isinstance(item, Silence):
            self._silent_s = min(self._silent_s, item.seconds)
            if item.seconds >= self._silent_s + SILENT_S:
                self._silent_s = item.seconds
                records.append(
                    self._record(before_s, 0.0, Measurement(state="sensor_fault", reason=item.reason), None)
                )
        return self._dated(records)

    def end(self, dated_by: DatedBy | None = None) -> list[Record]:
        intake = self._intake
        records = [record for window in intake.finish() for record in self._judge(window)]
        summary = self._tally.record(
            intake.source,
            intake.format,
            intake.why_no_window(),
            self._current.standing,
            self._began is not None,
        )
        if dated_by:
            summary["dated_by"] = dated_by
        return self._dated([*records, summary])

    def _dated(self, records: list[Record]) -> list[Record]:
        if self._began is not None:
            for record in records:
                record["time"] = self._began + (0 if record["type"] == "summary" else record["t"])
        return records

    @property
    def _current(self) -> Memory:
        return self.memory or self._passing

    @property
    def _confirmations(self) -> tuple[Confirmation, ...]:
        return () if self._misfit else self._current.confirmations

    def _with_excuses(self, analysis: Analysis, band: Band | None) -> Band | None:
        """For the bearings of other shafts."""
        if not analysis.machine.shafts or (band and band.reference.top_hz != analysis.top_hz):
            return band
        return excusing(self._model, analysis, band, self._confirmations) or band

    def _keep(self, memory: Memory) -> None:
        if self.memory is None:
            self._passing = memory
        else:
            self.memory = self._left = memory

    def _judge(self, window: Window) -> list[Record]:
        form = self._intake.format
        assert form is not None
        self.last_signal = form, window.samples.T
        if self._began is not None:
            self.now = self._began + window.t
        if self.memory is not self._left:  # a person has reset, accepted or rolled back
            self._left, self._learner = self.memory, Learner(self._model)
        memory, machine = self._current, self._intake.machine
        setup = Setup.of(self._model, form, machine)
        self._misfit = memory.setup.misfit(setup) if memory.setup and memory.bands else None
        remarks = advice(form, machine, self._misfit)
        if memory.drafts and memory.setup and memory.setup.misfit(setup) and not memory.bands:
            memory, self._learner = replace(memory, drafts=()), Learner(self._model)
        if not self._misfit:
            memory, rebuilt = fitted(memory, self._model, machine.bearings)
            self._keep(memory)
            remarks += rebuilt

        self._intake.pool.clips = memory.pool
        measurement, diagnosis = self._examine(window, use_baseline=not self._misfit, events=remarks)
        # Without a baseline, only pooled snapshots may show that a quiet machine runs.
        if (diagnosis or not memory.bands) and self._intake.pool.clips != memory.pool:
            self._keep(replace(self._current, pool=self._intake.pool.clips))
        settled_db = None
        if diagnosis and window.short:
            remarks += snapshot_advice(diagnosis.analysis)
            if (settled_db := settled_level.settled_db(diagnosis, self._current)) is not None:
                diagnosis = settled_level.with_rise(diagnosis, self._current, settled_db)
                self._keep(settled_level.followed(diagnosis, self._current, settled_db))
            measurement = replace(measurement, reason=why_undecided(diagnosis))
        events = self._remarks.news(remarks)
        in_zone_d = False
        if diagnosis:
            diagnosis, rough = graded(diagnosis, measurement.velocity_mm_s, memory)
            in_zone_d = rough == "D"
            events += self._follow(
                measurement, diagnosis, in_zone_d, settled_db, None if self._misfit else setup
            )
        elif measurement.clipped and measurement.levels:
            events += self._follow_clipping(measurement.levels.rms)
        record = self._record(window.t, window.seconds, measurement, diagnosis, in_zone_d)
        return [*(each.record(self._intake.source, window.t) for each in events), record]

    def _follow_clipping(self, rms: float) -> list[Event]:
        if (overload := self._levels.clipped(rms)) is None:
            return []
        following, events = conditions.move_all(self._current.conditions, "clips the sensor", overload.reason)
        self._keep(replace(self._current, conditions=following))
        return [overload, *events]

    def _examine(
        self, window: Window, use_baseline: bool, events: list[Event]
    ) -> tuple[Measurement, Diagnosis | None]:
        intake, memory = self._intake, self._current if use_baseline else Memory()
        assert intake.format is not None
        usual = memory.nearest(self._last_hz or (intake.machine.rpm or 1500) / 60)
        familiar_hz = [*self._learner.gathering_hz(memory), *(band.shaft_hz for band in memory.bands)]
        usual_rms = 10 ** (usual.reference.quiet_db / 20) if usual else None
        measurement = intake.observe(window, self._shared_top_hz(usual), familiar_hz, usual_rms)
        events += measurement.events
        analysis = measurement.analysis
        if analysis is None:
            return measurement, None
        band = memory.nearest(analysis.shaft_hz)
        widened = self._with_excuses(analysis, band)
        elsewhere = () if window.short else self._other_shafts.findings(analysis, widened, window.t)
        diagnosis = self._against(analysis, band, measurement.zoned_unit, elsewhere, events)
        provisional = diagnosis.band is not None and diagnosis.band.stage == "provisional"
        if provisional and self._start_watch.has_started(diagnosis, memory):
            band = memory.without_provisional().nearest(analysis.shaft_hz)
            diagnosis = self._against(analysis, band, measurement.zoned_unit, elsewhere, events)
        if still := why_stopped(self._model, diagnosis, memory, intake.format.unit):
            return replace(measurement, analysis=None, state="stopped", reason=still), None
        if diagnosis.rattles:
            reason = (
                "there are impacts at no steady rate, and no trace of the shaft: the speed changes too "
                "unevenly to be followed. If the machine always sounds so, run `edge-diag learn`"
            )
            return replace(measurement, analysis=None, state="speed_unstable", reason=reason), None
        self._last_hz = analysis.shaft_hz
        events += other_speed(diagnosis.analysis)
        return measurement, self._with_plain_fault(diagnosis)

    def _against(
        self,
        analysis: Analysis,
        band: Band | None,
        unit: Unit | None,
        elsewhere: tuple[Finding, ...],
        events: list[Event],
    ) -> Diagnosis:
        if (top_hz := self._shared_top_hz(band)) != analysis.top_hz:
            analysis = analysis.within(top_hz)
        if band and abs((learned_hz := band.reference.clips[-1].rate_hz) / analysis.rate_hz - 1) > 0.01:
            reason = (
                f"the baseline was learned at {learned_hz:.0f} Hz, "
                f"and applies up to {top_hz:.0f} Hz, which both rates carry"
            )
            events.append(Event("baseline_bandwidth", reason))
        band = band and narrowed(band, self._model, top_hz)
        return diagnose(self._model, analysis, band, unit, elsewhere, self._confirmations)

    def _with_plain_fault(self, diagnosis: Diagnosis) -> Diagnosis:
        """A fault that is plain without a baseline is a fault with one, where that could be hiding it."""
        analysis, band = diagnosis.analysis, diagnosis.band
        if band is None or diagnosis.bearing.damaged or band.reference.worn:
            return diagnosis
        wider = self._intake.top_hz > _MUCH_WIDER * analysis.top_hz  # it knows nothing of the upper bands
        if not (wider or band.reference.doubt or not diagnosis.in_band):
            return diagnosis
        if self._second_look_in:  # it costs as much as the first, so it is spaced out while it finds nothing
            self._second_look_in -= 1
            return diagnosis
        alone = diagnose(
            self._model,
            analysis.within(self._intake.top_hz) if wider else analysis,
            confirmations=self._confirmations,
        )
        if not (alone.bearing.damaged and alone.bearing.plain):
            self._second_look_in = 0 if alone.bearing.damaged else _SECOND_LOOK_EVERY - 1
            return diagnosis
        damage = [each for each in alone.findings if is_bearing_damage(each.kind)]
        return replace(
            diagnosis,
            label=alone.label,
            probabilities=alone.probabilities,
            evidence=alone.evidence,
            findings=gravest_first([*damage, *diagnosis.findings]),
            bearing=replace(alone.bearing, score_ods=diagnosis.bearing.score_ods),
        )

    def _alone(self, measurement: Measurement, diagnosis: Diagnosis) -> Diagnosis:
        """What `replay` would say without a baseline. Only the shipped model says what is safe to learn."""
        if diagnosis.band is None and self._model.shipped is None:
            return diagnosis
        alone = diagnose(
            self._model.shipped or self._model,
            diagnosis.analysis,
            None,
            measurement.zoned_unit,
            confirmations=self._confirmations,
        )
        return graded(alone, measurement.velocity_mm_s, self._current)[0]

    def _shared_top_hz(self, band: Band | None) -> float:
        own_hz = self._intake.top_hz
        return band.reference.top_hz if band and band.reference.top_hz <= SAME_BANDWIDTH * own_hz else own_hz

    def _follow(
        self,
        measurement: Measurement,
        diagnosis: Diagnosis,
        in_zone_d: bool,
        settled_db: float | None,
        setup: Setup | None,
    ) -> list[Event]:
        """Alarm, levels and learning. `setup` is None where the stored baseline does not fit."""
        assert measurement.levels is not None
        memory, learning = self._current, self.memory is not None and setup is not None
        following, events = conditions.observe(
            memory.conditions, diagnosis, in_zone_d, self.now, measurement.velocity_mm_s, settled_db
        )
        if following is not memory.conditions:
            memory = replace(memory, conditions=following)
        events += self._levels.observe(
            measurement.levels.rms, measurement.velocity_mm_s, self._intake.machine.zone_limits_mm_s
        )
        if learning:
            barred = (
                "an alarm stands"
                if memory.alarm
                else "an axis is dead"
                if measurement.dead_axes
                else self.frozen
            )
            alone = partial(self._alone, measurement, diagnosis)
            learned, more = self._learner.observe(memory, diagnosis, alone, measurement.velocity_mm_s, barred)
            first = not memory.bands and (learned.bands or learned.drafts)
            memory = replace(learned, setup=setup) if first else learned
            said = {each.event for each in events}
            events += [
                each for each in more if each.event != "settled" or not (memory.standing or "settled" in said)
            ]
        self._keep(memory)
        return events

    def _zone(self, measurement: Measurement) -> str | None:
        limits = self._intake.machine.zone_limits_mm_s
        return None if measurement.velocity_mm_s is None else zone(measurement.velocity_mm_s, limits)

    def _record(
        self,
        t: float,
        seconds: float,
        measurement: Measurement,
        diagnosis: Diagnosis | None,
        in_zone_d: bool = False,
    ) -> WindowRecord:
        memory, levels, form = self._current, measurement.levels, self._intake.format
        progress = self._learner.progress if diagnosis else None
        undecided = diagnosis is not None and measurement.reason is not None
        state: State = "learning" if progress is not None or (undecided and not memory.bands) else "ok"
        if memory.alarm:
            state = "alarm"
        elif measurement.state:
            state = measurement.state
        elif (
            in_zone_d or memory.standing or memory.change or self._misfit or measurement.dead_axes
        ):  # the other axes may be deaf to what a dead one would hear
            state = "changed"
        analysis = diagnosis.analysis if diagnosis and diagnosis.analysis.source else None
        record = WindowRecord(
            type="window",
            source=self._intake.source,
            t=round(t, 3),
            seconds=round(seconds, 4),
            label=diagnosis.label if diagnosis and not undecided else None,
            probabilities={label: round(p, 4) for label, p in diagnosis.probabilities.items()}
            if diagnosis and not undecided
            else {},
            state=state,
            severity=memory.severity,
            reason=measurement.reason or measurement.dead_axes or _why(memory, diagnosis, self._misfit),
            evidence=diagnosis.evidence if diagnosis else [],
            findings=[each.record() for each in diagnosis.findings] if diagnosis else [],
            fault_db=_short(diagnosis.bearing.fault_db) if diagnosis else None,
            score_ods=_short(diagnosis.bearing.score_ods) if diagnosis else None,
            rpm=round(60 * analysis.shaft_hz, 1) if analysis else None,
            rpm_source=analysis.source if analysis else None,
            progress=_short(progress),
            worn=any(band.reference.worn for band in memory.bands),
            unit=form.unit if form else None,
            rms=_short(levels.rms) if levels else None,
            peak=_short(levels.peak) if levels else None,
            crest_factor=_short(levels.crest_factor) if levels else None,
            kurtosis=_short(levels.kurtosis) if levels else None,
            velocity_mm_s=_short(measurement.velocity_mm_s),
            zone=self._zone(measurement),
        )
        self._tally.add(
            record, plain=diagnosis is not None and diagnosis.bearing.damaged and diagnosis.bearing.plain
        )
        return record


def _why(memory: Memory, diagnosis: Diagnosis | None, misfit: str | None) -> str | None:
    """The reason for a state that the window's own evidence does not give."""
    if diagnosis is None or diagnosis.label != "normal":
        return None
    if diagnosis.findings:
        return diagnosis.findings[0].evidence
    if memory.alarm:
        like = f", or until {conditions.CLEAR_WINDOWS} windows in a row at its speed are like the baseline"
        return "the alarm stands until `learn --reset`" + like * bool(diagnosis.band)
    if misfit:
        return (
            f"the baseline is out of use, as it was learned {misfit}: mend the settings, or `learn --reset`"
        )
    if standing := memory.standing:
        return standing[0].evidence
    return memory.change.reason if memory.change else None


def _short(value: float | None) -> float | None:
    return None if value is None else float(f"{value:.4g}")
