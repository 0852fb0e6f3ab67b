"""Learning while monitoring: commissions new bands of speed, and adapts to drift, behind the guard.

Everything is counted in windows. A head that is retrained after one window judges the next.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from math import log10
from typing import cast

from edge.baseline import guard
from edge.baseline.bands import BAND_WIDTH, COMMISSIONING_WINDOWS, Band, Clip, Draft, StepKind
from edge.baseline.changes import Changes, settled_by_adaptation
from edge.baseline.commissioning import FAULTY_SHARE, Commissioning, head_refused
from edge.baseline.condition import is_bearing_damage
from edge.baseline.drift import DRIFT_LIMIT, FAR_SCORE
from edge.baseline.healthy import Healthy
from edge.baseline.memory import MAX_BANDS, Memory
from edge.baseline.training_set import TrainingSet
from edge.detectors.diagnosis import Diagnosis
from edge.dsp.standstill import NO_LOAD_DROP_DB, shows_stated_speed
from edge.model.bundle import Model
from edge.monitor.conditions import move_all
from edge.monitor.life import after
from edge.records import Event

_DRIFT_WINDOWS, _DRIFT_OF = 12, 15
_HELD_WINDOWS = 3
_SHOWN_WINDOWS, _SHOWN_OF = 24, 30
_ADAPTATION_WINDOWS = 12
_RETRY_WINDOWS = 60
_OPEN_SETS, _DRAFTS_KEPT = 6, 3
_SAME_SPEED = 0.8 * BAND_WIDTH
_SPEED_DB = 40.0  # for each decade
_RUN_IN_STEP = 500
_ROLLED_BACK = "the last adaptation or `accept` was rolled back"


@dataclass
class _History:
    """The recent past at one speed."""

    shaft_hz: float
    drifting: deque[bool] = field(default_factory=lambda: deque(maxlen=_DRIFT_OF))
    shown: deque[bool] = field(default_factory=lambda: deque(maxlen=_SHOWN_OF))  # the stated speed
    commissioning: Commissioning | None = None
    adaptation: TrainingSet | None = None
    signs: list[guard.Signs] = field(default_factory=list)
    wait: int = 0
    said: str | None = None  # the start of the last objection, which is not repeated


class Learner:
    def __init__(self, model: Model) -> None:
        self._model = model
        self._histories: list[_History] = []  # the latest last
        self._changes = Changes()
        self._run_in_counted = 0
        self._events: list[Event] = []
        self.progress: float | None = None  # of the commissioning that the last window belonged to

    def observe(
        self,
        memory: Memory,
        diagnosis: Diagnosis,
        alone: Callable[[], Diagnosis],
        velocity_mm_s: float | None,
        barred: str | None,
    ) -> tuple[Memory, list[Event]]:
        """`alone` diagnoses without a baseline. `barred` is why nothing may be learned now."""
        history = self._history(diagnosis)
        memory = self._count_run_in(memory)
        memory, self._events = self._changes.observe(memory, diagnosis, velocity_mm_s, bool(history.said))
        self.progress = None
        if diagnosis.excused and memory.bands:  # or the excuse would become part of the baseline
            return memory, self._events
        if diagnosis.band and diagnosis.in_band:
            if diagnosis.band.stage == "provisional" and not barred:
                memory = self._confirm_speed(memory, diagnosis, history)
            barred = barred or ("a finding stands" if memory.standing else None)
            memory = self._follow_drift(memory, diagnosis, diagnosis.band, history, barred)
        elif barred:
            memory = _without_draft(memory, history)
        elif len(memory.bands) < MAX_BANDS:
            memory = self._commission(memory, diagnosis, alone(), history)
        return memory, self._events

    def gathering_hz(self, memory: Memory) -> list[float]:
        if not self._histories:
            return [draft.shaft_hz for draft in memory.drafts[-1:]]
        return [each.shaft_hz for each in self._histories[-1:] if each.commissioning or each.adaptation]

    def _history(self, diagnosis: Diagnosis) -> _History:
        analysis = diagnosis.analysis
        shaft_hz = diagnosis.band.shaft_hz if diagnosis.band and diagnosis.in_band else analysis.shaft_hz
        reach = 1e-9 if diagnosis.in_band else _SAME_SPEED
        near = (each for each in reversed(self._histories) if abs(each.shaft_hz / shaft_hz - 1) <= reach)
        history = next(near, None) or _History(shaft_hz)
        self._histories = [*(h for h in self._histories[-2 * MAX_BANDS :] if h is not history), history]
        for stale in [h for h in self._histories if h.commissioning or h.adaptation][:-_OPEN_SETS]:
            stale.commissioning = stale.adaptation = None
        if history.commissioning and history.commissioning.top_hz not in (None, analysis.top_hz):
            history.commissioning = None
        if history.adaptation and history.adaptation.windows and history.adaptation.top_hz != analysis.top_hz:
            history.adaptation = None
        return history

    def _commission(
        self, memory: Memory, diagnosis: Diagnosis, alone: Diagnosis, history: _History
    ) -> Memory:
        analysis = diagnosis.analysis
        if history.commissioning is None:
            drafts = (each for each in memory.drafts if _is_of(each, history))
            draft = next((each for each in drafts if each.reference.top_hz == analysis.top_hz), None)
            history.commissioning, history.signs = Commissioning(self._model, draft=draft), []
        commissioning = history.commissioning
        anchor = memory.anchor(analysis.shaft_hz) if diagnosis.band else None
        signs = guard.Signs.against(self._model, analysis, anchor) if anchor else None
        if anchor and anchor.reference.worn:  # the wear was accepted, and `signs` show any growth
            alone = replace(alone, findings=tuple(f for f in alone.findings if not is_bearing_damage(f.kind)))
        fault = signs.fault or next((each.evidence for each in diagnosis.findings), None) if signs else None
        objection = commissioning.take(analysis, alone, fault)
        if signs and not objection:
            history.signs.append(signs)
        self.progress = commissioning.windows / COMMISSIONING_WINDOWS

        # A rise that lasts ends commissioning early, so that it is judged against what came before it.
        risen = objection and objection.cause == "rise" and commissioning.objection_lasts
        if objection and not risen and commissioning.faulty > FAULTY_SHARE * COMMISSIONING_WINDOWS:
            # The quiet windows of a fault are not health.
            clips = (Clip.of(analysis),) if anchor else ()
            reason = f"too many windows at this speed show a fault ({objection.evidence})"
            return self._refuse(_without_draft(memory, history), diagnosis, history, clips, reason)
        if commissioning.windows < COMMISSIONING_WINDOWS and not risen:
            return _with_draft(memory, history, commissioning.draft())
        memory = _without_draft(memory, history)
        if history.signs and (refusal := guard.objection(history.signs, bool(memory.run_in_windows))):
            draft = commissioning.draft()
            return self._refuse(memory, diagnosis, history, draft.reference.clips if draft else (), refusal)
        return self._finish(memory, commissioning, anchor)

    def _finish(self, memory: Memory, commissioning: Commissioning, anchor: Band | None) -> Memory:
        extends = anchor is not None and anchor.stage == "commissioned"
        draft = commissioning.draft()
        assert draft is not None
        own = commissioning.shows_speed and (extends or not _louder_heard(memory, draft))
        stage, name = after(
            "new speed" if extends else "provisional" if memory.bands else "no baseline",
            "gathered" if own else "gathered, perhaps of a neighbour",
        )
        there = memory.band_at(commissioning.shaft_hz)
        if there and (stage == "provisional" or there.stage != "provisional"):
            return memory
        if stage == "commissioned" and memory.bands:
            reason = "the signal now shows the stated speed, so its baseline replaces the provisional one"
            self._events.append(Event(str(name), reason))
            conditions, _ = move_all(memory.conditions, "stays away", reason)
            memory = replace(memory.without_provisional(), conditions=conditions, change=None)
        elif there:
            memory = replace(memory, bands=tuple(each for each in memory.bands if each is not there))
        worn = anchor is not None and anchor.reference.worn
        memory, events = commissioning.finish(memory, cast(StepKind, stage), worn)
        self._events += events
        return memory

    def _confirm_speed(self, memory: Memory, diagnosis: Diagnosis, history: _History) -> Memory:
        """The very signal of a provisional baseline has come to show the stated speed."""
        history.shown.append(shows_stated_speed(diagnosis.analysis) and not diagnosis.findings)
        band = memory.band_at(diagnosis.analysis.shaft_hz)
        if band is None or sum(history.shown) < _SHOWN_WINDOWS or _louder_heard(memory, band):
            return memory
        extends = any(each.stage == "commissioned" for each in memory.bands)
        stage, name = after("provisional", "shows its speed")
        self._events.append(Event(str(name), "the signal shows the stated speed: the baseline is its own"))
        first = replace(band.steps[0], kind="extended" if extends else cast(StepKind, stage))
        return memory.with_band(replace(band, steps=(first, *band.steps[1:])))

    def _follow_drift(
        self, memory: Memory, diagnosis: Diagnosis, band: Band, history: _History, barred: str | None
    ) -> Memory:
        score = diagnosis.bearing.score_ods or 0.0
        history.drifting.append(score > DRIFT_LIMIT)
        history.wait -= 1
        held = band.held and not (memory.change or memory.alarm)
        if held and (score > FAR_SCORE or sum(list(history.drifting)[-_HELD_WINDOWS:]) == _HELD_WINDOWS):
            return self._refuse(memory, diagnosis, history, (Clip.of(diagnosis.analysis),), _ROLLED_BACK)
        if history.adaptation is None:
            if sum(history.drifting) < _DRIFT_WINDOWS:
                history.said = history.said if any(history.drifting) else None
                return memory
            if history.wait > 0:
                return memory
            if history.said is None:
                reason = f"ScoreODS has stayed above {DRIFT_LIMIT}, and is now {score:.1f}"
                self._events.append(Event("drift", reason))
            # While a bearing runs in, its lines and levels are gathered anew, in case they have fallen.
            known = None if memory.run_in_windows else Healthy.stored(band.reference, band.shaft_hz)
            history.adaptation, history.signs = TrainingSet(self._model, known), []
        training_set = history.adaptation
        if barred:
            history.adaptation = None
            return self._refuse(memory, diagnosis, history, (), barred)
        history.signs.append(signs := guard.Signs.of(self._model, diagnosis.analysis, band, in_band=True))
        if not (signs.fault or diagnosis.findings) or not training_set.windows:
            training_set.add(diagnosis.analysis)
        if len(history.signs) < _ADAPTATION_WINDOWS:
            return memory
        history.adaptation = None
        if sum(history.drifting) < _DRIFT_OF // 2:  # it has passed
            return memory
        refusal = guard.objection(history.signs, bool(memory.run_in_windows))
        if refusal is None and band.reference.worn:
            return self._refuse(memory, diagnosis, history, (), "the bearing is stored as worn")
        if refusal is None and diagnosis.findings:
            return self._refuse(memory, diagnosis, history, (), "a finding may be about to stand")
        if refusal := refusal or (_ROLLED_BACK if band.held else None):
            return self._refuse(memory, diagnosis, history, training_set.clips, refusal)
        return self._adapt(memory, diagnosis, band, history, training_set)

    def _adapt(
        self, memory: Memory, diagnosis: Diagnosis, band: Band, history: _History, training_set: TrainingSet
    ) -> Memory:
        reference, how = band.reference, ""
        if memory.run_in_windows and training_set.reference().quiet_db < reference.quiet_db - 1:
            settled = training_set.reference()
            lower = settled.levels_db.clip(max=reference.levels_db)
            reference = replace(settled, levels_db=lower, known=reference.known, doubt=reference.doubt)
            how = "; the new bearing has grown quieter, and the limits follow it down"
        step, refusal = training_set.step("adapted", memory.next_number, reference, band)
        if refusal and training_set.no_head_fits:
            return self._refuse(memory, diagnosis, history, (), f"no head fits: retrained, {refusal}")
        self._events += head_refused(refusal)
        history.drifting.clear()
        history.said = None
        reason = f"learned the drift at {60 * band.shaft_hz:.0f} rpm, which shows no sign of a fault{how}"
        self._events.append(Event("adapted", reason))
        # `band` may be narrowed to this sensor's bandwidth; the steps that are stored stay as they were.
        memory = memory.with_band((memory.band_at(band.shaft_hz) or band).after(step))
        return settled_by_adaptation(memory, diagnosis)

    def _refuse(
        self, memory: Memory, diagnosis: Diagnosis, history: _History, clips: tuple[Clip, ...], reason: str
    ) -> Memory:
        """With `clips`, a person has to decide on them."""
        history.wait = _RETRY_WINDOWS
        if history.said != reason[:16]:
            history.said = reason[:16]
            self._events.append(Event("adaptation_refused", f"not learned, as {reason}"))
        if clips and not memory.change:
            memory, events = self._changes.opened(memory, diagnosis, clips, reason[0].upper() + reason[1:])
            self._events += events
        return memory

    def _count_run_in(self, memory: Memory) -> Memory:
        self._run_in_counted += bool(memory.run_in_windows)
        if self._run_in_counted < _RUN_IN_STEP:
            return memory
        self._run_in_counted = 0
        return replace(memory, run_in_windows=max(memory.run_in_windows - _RUN_IN_STEP, 0))


def _louder_heard(memory: Memory, heard: Draft | Band) -> bool:
    """Whether other signal was louder than load and speed explain, so that this may be a neighbour's."""
    others: list[Draft | Band] = [*memory.drafts, *memory.bands]
    return any(
        other.reference.quiet_db + _SPEED_DB * min(log10(heard.shaft_hz / other.shaft_hz), 0)
        > heard.reference.quiet_db + NO_LOAD_DROP_DB
        for other in others
    )


def _is_of(draft: Draft, history: _History) -> bool:
    return abs(draft.shaft_hz / history.shaft_hz - 1) <= _SAME_SPEED


def _with_draft(memory: Memory, history: _History, draft: Draft | None) -> Memory:
    others = [each for each in memory.drafts if not _is_of(each, history)]
    if draft and len(others) >= _DRAFTS_KEPT:  # the loudest stays, as it tells the machine from a neighbour
        loudest = max(others, key=lambda each: each.reference.quiet_db)
        others.remove(next(each for each in others if each is not loudest))
    drafts = (*others, draft) if draft else tuple(others)
    return memory if drafts == memory.drafts else replace(memory, drafts=drafts)


def _without_draft(memory: Memory, history: _History) -> Memory:
    history.commissioning = None
    return _with_draft(memory, history, None)
