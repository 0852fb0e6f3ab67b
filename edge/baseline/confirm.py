"""`confirm`: learns what a person found, unless the point would then miss or misname other faults."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from statistics import median

from edge.baseline import confirmation_guard
from edge.baseline.bands import BAND_WIDTH, Clip
from edge.baseline.condition import is_bearing_damage, label_of
from edge.baseline.confirmation import (
    KINDS,
    MAX_BYTES_EACH,
    MAX_CLIPS_EACH,
    MAX_SNAPSHOTS_EACH,
    Confirmation,
    bounded,
    contradicts,
)
from edge.baseline.confirmation_guard import is_abnormal, judged
from edge.baseline.confirmed_heads import retrained
from edge.baseline.drift import DRIFT_LIMIT
from edge.baseline.memory import AcceptedVelocity, Memory
from edge.baseline.rebuild import fitted
from edge.baseline.sampling import Sample, Source, evenly, sampled
from edge.baseline.sign_off import SignOff
from edge.detectors.diagnosis import Diagnosis, diagnose
from edge.dsp.windows import LEAST_TURNS
from edge.indicators.snapshots import resolves_lines
from edge.model.bundle import Model
from edge.monitor.conditions import move_all
from edge.monitor.velocity import graded
from edge.records import Event
from firmware_bridge.errors import UsageError, UserError

_PLAIN_SHARE = 0.25
_UNMISTAKABLE_DB = 28.0  # a damaged ball marks the races, but their lines then stay lower


def confirm(
    model: Model,
    memory: Memory,
    kind: str,
    sources: Sequence[Source],
    sign_off: SignOff,
    *,
    force: bool = False,
    alarm_signal: Sequence[Source] | None = None,
) -> tuple[Memory, Event]:
    """Without `sources`, it is about `alarm_signal`: what was kept of the latest alarm."""
    if kind not in KINDS:
        raise UsageError(f"{kind!r} is no kind of finding. These are: {', '.join(KINDS)}.")
    if memory.change and not memory.alarm and (kind == "normal" or not alarm_signal):
        alarm_signal = _of_change(memory)
    if not (sources or alarm_signal):
        raise UserError("no signal of an alarm is kept here, so give a recording of what was found.")
    memory, _ = fitted(memory, model)
    samples = _telling(model, memory, sampled(model, memory, sources or alarm_signal or ()), kind)
    clips = tuple(Clip.of(each.analysis) for each, _ in samples)
    cold = [_alone(model, each) for each, _ in samples]
    judgements = [diagnosis for _, diagnosis in samples]
    plain = _plain_fault(kind, judgements, cold)
    if plain and not force:
        raise UserError(
            f"not confirmed, as the signal looks like a plain fault ({plain}).\n"
            "If you have looked at the machine and are sure, add --force."
        )
    shown = {finding.kind for each in (*judgements, *cold) for finding in each.findings}
    shown |= {"unexplained" for each in judgements if is_abnormal(each) or _is_far(each)}
    new = Confirmation(
        memory.next_number, kind, sign_off, clips, samples[0][0].unit, bool(plain), tuple(sorted(shown))
    )
    earlier = tuple(each for each in memory.confirmations if not _repeats(each, new))
    taught = retrained(replace(memory, confirmations=bounded((*earlier, new))), model)
    if objection := confirmation_guard.objection(model, memory, taught):
        raise UserError(f"not confirmed, as {objection}")
    notes = [f"{kind}, {sign_off}, from {len(clips)} window{'s' * (len(clips) > 1)}"]
    if kind == "normal":
        taught, velocity = _with_velocity(taught, [each for each, _ in samples])
        taught, note = _ending_alarm(model, taught, alarm_signal if sources else None)
        notes += [
            "Its lines are excused at this speed and height: growth, and any other fault, still alarm",
            velocity,
            note,
        ]
    else:
        notes.append("Signal like it now takes this name")
    notes += [
        f"The confirmation of {each.kind} of {each.sign_off.time[:10]} has made room for it"
        for each in earlier
        if each.number not in {kept.number for kept in taught.confirmations}
    ]
    label = label_of(kind) if kind != "normal" and is_bearing_damage(kind) else None
    return taught, Event(
        "confirmed", ". ".join(filter(None, notes)), label, kind=None if kind == "normal" else kind
    )


def _of_change(memory: Memory) -> list[Source]:
    """A change that waits for a person has no capture, but keeps clips."""
    unit = memory.setup.unit if memory.setup else None
    return [
        ("the changed signal", each.machine, each.items(unit))
        for each in (memory.change.clips if memory.change else ())
    ]


def _telling(
    model: Model, memory: Memory, samples: list[Sample], kind: str
) -> list[tuple[Sample, Diagnosis]]:
    """The windows to keep: of one speed and rate, and without the healthy signal from before an alarm."""
    unaided = replace(memory, confirmations=()) if kind == "normal" else memory
    found = [
        (each, graded(judged(model, unaided, each.analysis, each.unit), each.velocity_mm_s, memory)[0])
        for each in samples
    ]
    found = (
        [each for each in found if is_abnormal(each[1])]
        or [each for each in found if _is_far(each[1])]
        or found
    )
    if kind == "normal":  # lines are excused by their order, so at one speed
        middle_hz = sorted(sample.analysis.shaft_hz for sample, _ in found)[len(found) // 2]
        found = [each for each in found if abs(each[0].analysis.shaft_hz / middle_hz - 1) <= BAND_WIDTH]
    most = MAX_SNAPSHOTS_EACH if found[-1][0].analysis.revolutions < LEAST_TURNS else MAX_CLIPS_EACH
    window_bytes = 2 * max(sample.analysis.steady.size for sample, _ in found)
    return evenly(found, max(1, min(most, MAX_BYTES_EACH // window_bytes)))


def _is_far(diagnosis: Diagnosis) -> bool:
    """Snapshots that resolve no lines alarm on a rise in level that is no finding of one window alone."""
    return not resolves_lines(diagnosis.analysis) and (diagnosis.bearing.score_ods or 0) > DRIFT_LIMIT


def _alone(model: Model, sample: Sample) -> Diagnosis:
    alone = diagnose(model.shipped or model, sample.analysis, None, sample.unit)
    return graded(alone, sample.velocity_mm_s, Memory())[0]


def _plain_fault(kind: str, with_baseline: list[Diagnosis], without: list[Diagnosis]) -> str | None:
    """The evidence, if the signal plainly says otherwise than the person."""
    plain = []
    for diagnosis, alone in zip(with_baseline, without, strict=True):
        if kind == "normal":
            grave = [each for each in alone.findings if each.severity != "watch"]
            sure = [each for each in grave if not is_bearing_damage(each.kind) or alone.bearing.plain]
            plain += (sure or list(diagnosis.findings if diagnosis.bearing.plain else ()))[:1]
        elif alone.label in ("outer", "inner") and contradicts(kind, alone.label) and alone.bearing.plain:
            plain += alone.findings[:1] if (alone.bearing.fault_db or 0) > _UNMISTAKABLE_DB else ()
    return f"{plain[-1].kind}: {plain[-1].evidence}" if len(plain) > _PLAIN_SHARE * len(without) else None


def _repeats(earlier: Confirmation, new: Confirmation) -> bool:
    return (
        earlier.kind == new.kind
        and not earlier.ended
        and [c.pcm for c in earlier.clips] == [c.pcm for c in new.clips]
    )


def _with_velocity(memory: Memory, samples: list[Sample]) -> tuple[Memory, str]:
    """A velocity in zone C or D would otherwise raise the same finding again."""
    rough = [each.velocity_mm_s for each in samples if each.velocity_mm_s and each.is_rough]
    if not rough:
        return memory, ""
    new = memory.confirmations[-1]
    accepted = AcceptedVelocity(new.number, new.shaft_hz, median(rough))
    return memory.accepting(accepted), f"{accepted.velocity_mm_s:.1f} mm/s is now this machine's own velocity"


def _ending_alarm(model: Model, memory: Memory, other_signal: Sequence[Source] | None) -> tuple[Memory, str]:
    """`other_signal` is the alarm's, where the confirmation was of other recordings."""
    if memory.alarm and other_signal is not None:
        samples = sampled(model, memory, other_signal) if other_signal else []
        found = [
            graded(judged(model, memory, s.analysis, s.unit), s.velocity_mm_s, memory)[0] for s in samples
        ]
        alarming = sum(any(f.severity != "watch" for f in each.findings) for each in found)
        if alarming > 1 or alarming == len(found) > 0:
            return memory, "The alarm stands, as its own signal is not like this one"
    *earlier, new = memory.confirmations
    ended = tuple(each for each in memory.conditions if each.alarms)
    conditions, _ = move_all(memory.conditions, "confirm normal", "")
    confirmations = (*earlier, replace(new, ended=ended))
    closed = replace(memory, conditions=conditions, change=None, confirmations=confirmations)
    return closed, "The alarm is closed" * bool(ended)
