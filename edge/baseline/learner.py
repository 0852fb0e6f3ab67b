"""Learning while monitoring: commissions new bands of speed, and adapts to drift, behind the guard.

Everything is counted in windows. A head that is retrained after one window judges the next.
"""

from __future__ import annotations

from collections import deque
from dataclasses import dataclass, field, replace

from edge.baseline import guard
from edge.baseline.bands import BAND_WIDTH, Band, Clip, latest
from edge.baseline.distance import overall_db
from edge.baseline.drift import DRIFT_LIMIT
from edge.baseline.memory import MAX_BANDS, Change, Memory
from edge.baseline.training_set import TrainingSet
from edge.detectors.diagnosis import Diagnosis, diagnose
from edge.dsp.analysis import Analysis
from edge.model.bundle import Model
from edge.records import Event

COMMISSIONING_WINDOWS = 30
_DRIFT_WINDOWS, _DRIFT_OF = 12, 15
_ADAPTATION_WINDOWS = 12
_YARDSTICK_WINDOWS, _RISEN_WINDOWS = 5, 3
_RETRY_WINDOWS = 60
_ODD_WINDOWS, _ODD_OF = 4, 5
_CALM_WINDOWS = 12
_OPEN_SETS = 6
_RUN_IN_STEP = 500
_REFRESH_WINDOWS, _REFRESH_DB = 5000, 3.0


@dataclass
class _Watch:
    """The recent past at one speed."""

    shaft_hz: float
    drifting: deque[bool] = field(default_factory=lambda: deque(maxlen=_DRIFT_OF))
    training_set: TrainingSet | None = None
    signs: list[guard.Signs] = field(default_factory=list)
    skipped: int = 0
    risen: int = 0
    wait: int = 0
    said: str | None = None  # the last objection, which is not repeated


class Learner:
    def __init__(self, model: Model) -> None:
        self._model = model
        self._watches: list[_Watch] = []  # the latest last
        self._odd: deque[bool] = deque(maxlen=_ODD_OF)
        self._odd_clips: tuple[Clip, ...] = ()
        self._calm = self._since_change = self._counted = 0
        self.progress: float | None = None  # of the commissioning that the last window belonged to

    def observe(self, memory: Memory, diagnosis: Diagnosis, barred: str | None) -> tuple[Memory, list[Event]]:
        """`barred` is why nothing may be learned now, such as an alarm."""
        events: list[Event] = []
        watch = self._watch(diagnosis)
        memory = self._count_run_in(memory)
        memory = self._follow_change(memory, diagnosis, events)
        self.progress = None
        if diagnosis.band and diagnosis.in_band:
            memory = self._follow_drift(memory, diagnosis, diagnosis.band, watch, barred, events)
        elif barred:
            watch.training_set = None
        elif len(memory.bands) < MAX_BANDS:
            memory = self._commission(memory, diagnosis, watch, events)
        return memory, events

    def _watch(self, diagnosis: Diagnosis) -> _Watch:
        analysis = diagnosis.analysis
        shaft_hz = diagnosis.band.shaft_hz if diagnosis.band and diagnosis.in_band else analysis.shaft_hz
        reach = 1e-9 if diagnosis.in_band else 0.8 * BAND_WIDTH
        watch = next(
            (w for w in reversed(self._watches) if abs(w.shaft_hz / shaft_hz - 1) <= reach), _Watch(shaft_hz)
        )
        self._watches = [*(w for w in self._watches[-2 * MAX_BANDS :] if w is not watch), watch]
        for stale in [w for w in self._watches if w.training_set][:-_OPEN_SETS]:
            stale.training_set = None
        if watch.training_set and watch.training_set.windows and watch.training_set.top_hz != analysis.top_hz:
            watch.training_set = None
        return watch

    @property
    def gathering_hz(self) -> list[float]:
        return [watch.shaft_hz for watch in self._watches[-1:] if watch.training_set]

    def _commission(self, memory: Memory, diagnosis: Diagnosis, watch: _Watch, events: list[Event]) -> Memory:
        analysis, nearest = diagnosis.analysis, diagnosis.band
        if watch.training_set is None:
            watch.training_set, watch.signs, watch.skipped, watch.risen = TrainingSet(self._model), [], 0, 0
        training_set = watch.training_set
        signs = nearest and guard.Signs.of(self._model, analysis, nearest, in_band=False)
        if signs:
            unfit = bool(signs.fault) or diagnosis.stands_out
        else:
            unfit = (
                diagnose(self._model.shipped, analysis) if self._model.shipped else diagnosis
            ).bearing.plain
        if unfit:
            watch.skipped += 1
        elif not signs and self._has_risen(analysis, training_set):
            watch.risen += 1
        else:
            training_set.add(analysis)
            watch.signs += [signs] if signs else []
        self.progress = training_set.windows / COMMISSIONING_WINDOWS
        if watch.skipped > COMMISSIONING_WINDOWS // 5:  # the quiet windows of a fault are not health
            watch.training_set = None
            return memory
        # A rise that lasts ends the lesson early, so that it is judged against what came before it.
        if training_set.windows < COMMISSIONING_WINDOWS and watch.risen < _RISEN_WINDOWS:
            return memory
        watch.training_set = None
        if watch.signs and (reason := guard.objection(watch.signs, running_in=True)):
            return self._refuse(memory, diagnosis, watch, training_set, reason, events)
        if memory.band_at(training_set.shaft_hz) is None:
            worn = bool(nearest and nearest.reference.worn)
            step, _ = training_set.step(
                "commissioned", memory.next_number, training_set.reference(worn), None
            )
            memory = memory.with_band(Band(training_set.shaft_hz, (step,)))
            events.append(
                Event(
                    "commissioned",
                    f"learned the healthy running at {60 * training_set.shaft_hz:.0f} "
                    f"rpm from {training_set.windows} windows",
                )
            )
        return memory

    def _has_risen(self, analysis: Analysis, training_set: TrainingSet) -> bool:
        if training_set.windows < _YARDSTICK_WINDOWS:
            return False
        return (
            guard.Signs.of(self._model, analysis, training_set.so_far(), in_band=True).beyond_load is not None
        )

    def _follow_drift(
        self,
        memory: Memory,
        diagnosis: Diagnosis,
        band: Band,
        watch: _Watch,
        barred: str | None,
        events: list[Event],
    ) -> Memory:
        score = diagnosis.bearing.score_ods or 0.0
        watch.drifting.append(score > DRIFT_LIMIT)
        watch.wait -= 1
        if watch.training_set is None:
            if sum(watch.drifting) < _DRIFT_WINDOWS:
                watch.said = watch.said if any(watch.drifting) else None
                return memory
            if watch.wait > 0:
                return memory
            if watch.said is None:
                events.append(
                    Event("drift", f"ScoreODS has stayed above {DRIFT_LIMIT}, and is now {score:.1f}")
                )
            # While a bearing runs in, its lines and levels are gathered anew, in case they have fallen.
            watch.training_set = TrainingSet(
                self._model, None if memory.run_in_windows else band.reference.known
            )
            watch.signs = []
        training_set = watch.training_set
        if barred:
            watch.training_set = None
            return self._refuse(memory, diagnosis, watch, None, barred, events)
        watch.signs.append(signs := guard.Signs.of(self._model, diagnosis.analysis, band, in_band=True))
        if not signs.fault or not training_set.windows:
            training_set.add(diagnosis.analysis)
        if len(watch.signs) < _ADAPTATION_WINDOWS:
            return memory
        watch.training_set = None
        if sum(watch.drifting) < _DRIFT_OF // 2:  # it has passed
            return memory
        reason = guard.objection(watch.signs, bool(memory.run_in_windows))
        if reason is None and band.reference.worn:
            return self._refuse(memory, diagnosis, watch, None, "the bearing is stored as worn", events)
        if reason := reason or ("the last adaptation was rolled back" if band.held else None):
            return self._refuse(memory, diagnosis, watch, training_set, reason, events)
        return self._adapt(memory, diagnosis, band, watch, training_set, events)

    def _adapt(
        self,
        memory: Memory,
        diagnosis: Diagnosis,
        band: Band,
        watch: _Watch,
        training_set: TrainingSet,
        events: list[Event],
    ) -> Memory:
        reference, how = band.reference, ""
        if memory.run_in_windows and training_set.reference().quiet_db < reference.quiet_db - 1:
            settled = training_set.reference()
            lower = settled.levels_db.clip(max=reference.levels_db)
            reference = replace(settled, levels_db=lower, known=reference.known)
            how = "; the new bearing has grown quieter, and the limits follow it down"
        step, refusal = training_set.step("adapted", memory.next_number, reference, band)
        if refusal:
            return self._refuse(memory, diagnosis, watch, None, refusal, events)
        watch.drifting.clear()
        watch.said = None
        events.append(
            Event(
                "adapted",
                f"learned the drift at {60 * band.shaft_hz:.0f} rpm, which shows no sign of a fault{how}",
            )
        )
        # `band` may be narrowed to this sensor's bandwidth; the steps that are stored stay as they were.
        memory = memory.with_band((memory.band_at(band.shaft_hz) or band).after(step))
        return (
            replace(memory, change=None) if memory.change and _concerns(memory.change, diagnosis) else memory
        )

    def _refuse(
        self,
        memory: Memory,
        diagnosis: Diagnosis,
        watch: _Watch,
        training_set: TrainingSet | None,
        reason: str,
        events: list[Event],
    ) -> Memory:
        """With a `training_set`, a person has to decide."""
        watch.wait = _RETRY_WINDOWS
        kind = reason[:16]
        if watch.said != kind:
            watch.said = kind
            events.append(Event("adaptation_refused", f"not learned, as {reason}"))
        if training_set is None or memory.change:
            return memory
        return self._changed(memory, diagnosis, training_set.clips, reason[0].upper() + reason[1:], events)

    def _follow_change(self, memory: Memory, diagnosis: Diagnosis, events: list[Event]) -> Memory:
        odd = diagnosis.stands_out
        change = memory.change
        self._odd.append(odd and not change)
        if change is None:
            if not odd or memory.alarm or diagnosis.bearing.damaged or diagnosis.distance is None:
                self._odd_clips = self._odd_clips if any(self._odd) else ()
                return memory
            clips = self._odd_clips = latest((*self._odd_clips, Clip.of(diagnosis.analysis)))
            if sum(self._odd) < _ODD_WINDOWS:
                return memory
            self._odd_clips = ()
            return self._changed(memory, diagnosis, clips, diagnosis.distance.cause, events)
        if not _concerns(change, diagnosis):
            return memory
        drifting = diagnosis.in_band and (diagnosis.bearing.score_ods or 0) > DRIFT_LIMIT
        self._calm = 0 if odd or drifting or diagnosis.label != "normal" else self._calm + 1
        if self._calm >= _CALM_WINDOWS and (diagnosis.in_band or self._watches[-1].said is None):
            events.append(Event("settled", "the signal is like the baseline again"))
            return replace(memory, change=None)
        # `accept` must learn the machine as it is now, and see a fault that has come since.
        self._since_change += 1
        moved = (
            abs(overall_db(diagnosis.analysis) - change.level_db) > _REFRESH_DB or diagnosis.bearing.damaged
        )
        if not memory.alarm and self._since_change >= (_REFRESH_WINDOWS // 20 if moved else _REFRESH_WINDOWS):
            self._since_change = 0
            clips = (Clip.of(diagnosis.analysis),)
            return replace(
                memory, change=replace(change, level_db=overall_db(diagnosis.analysis), clips=clips)
            )
        return memory

    def _changed(
        self, memory: Memory, diagnosis: Diagnosis, clips: tuple[Clip, ...], reason: str, events: list[Event]
    ) -> Memory:
        self._calm = self._since_change = 0
        if not memory.standing:  # or it has been announced already
            advice = "Look at the machine; if all is well, run `edge-diag accept`"
            events.append(Event("changed", f"{reason}. {advice}"))
        return replace(
            memory, change=Change(reason, diagnosis.analysis.shaft_hz, overall_db(diagnosis.analysis), clips)
        )

    def _count_run_in(self, memory: Memory) -> Memory:
        self._counted += bool(memory.run_in_windows)
        if self._counted < _RUN_IN_STEP:
            return memory
        self._counted = 0
        return replace(memory, run_in_windows=max(memory.run_in_windows - _RUN_IN_STEP, 0))


def _concerns(change: Change, diagnosis: Diagnosis) -> bool:
    return abs(diagnosis.analysis.shaft_hz / change.shaft_hz - 1) <= BAND_WIDTH
