"""What a person does to a site's memory. Each action returns a new one, or refuses with a `UserError`."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from statistics import median

from edge.baseline import guard
from edge.baseline.bands import Band
from edge.baseline.commissioning import head_refused
from edge.baseline.condition import ZONED_KINDS, Condition
from edge.baseline.confirmation import Confirmation, bounded
from edge.baseline.learn import LearnCall
from edge.baseline.memory import AcceptedVelocity, Change, Memory
from edge.baseline.rebuild import fitted
from edge.baseline.sign_off import SignOff
from edge.baseline.training_set import TrainingSet, narrowed
from edge.indicators.levels import zone
from edge.machine.components import Machine
from edge.model.bundle import Model
from edge.monitor.conditions import joined, move, move_all
from edge.monitor.intake import Intake
from edge.records import Event, Record
from firmware_bridge.errors import UserError
from firmware_bridge.stream import Item

RUN_IN_WINDOWS = 40_000  # about a day of running


def learn(
    model: Model,
    memory: Memory,
    sources: Iterable[tuple[str, Machine, Iterable[Item]]],
    *,
    worn: bool = False,
) -> tuple[Memory, list[Record]]:
    """Adds the sources to the baseline: all of them, or none."""
    call = LearnCall(model, memory, worn)
    intake = None
    for source, machine, items in sources:
        known = memory.setup.completing(machine) if memory.setup and memory.bands else machine
        call.take(intake := Intake(source, known, intake), items)
    return call.finish(), call.records


def acknowledge(memory: Memory, sign_off: SignOff) -> tuple[Memory, Event]:
    """Of every alarm that stands."""
    if (alarm := memory.alarm) is None:
        hint = " A change that is harmless takes `edge-diag accept`." * bool(memory.standing or memory.change)
        raise UserError(f"no alarm stands, so there is nothing to acknowledge.{hint}")
    conditions = tuple(replace(c, acknowledged=sign_off) if c.alarms else c for c in memory.conditions)
    reason = f"seen {sign_off}. The alarm stands, and notifies again only if it gets worse"
    seen = Event("acknowledged", reason, alarm.label, memory.severity, alarm.kind, alarm.part)
    return replace(memory, conditions=conditions), seen


def accept(model: Model, memory: Memory, *, force: bool = False) -> tuple[Memory, str]:
    """Makes the changed signal the reference. The one before stays, for `rollback`."""
    memory, _ = fitted(memory, model)
    change = memory.change
    _refuse_during_alarm(model, memory, force)
    if change is None:
        return _accept_without_signal(memory)
    number, notes = memory.next_number, list[str]()
    if memory.bands:
        memory, notes = _with_accepted_step(model, memory, change, force)
    kinds = tuple(sorted({each.kind for each in memory.standing if each.kind in ZONED_KINDS}))
    if change.velocity_mm_s and (kinds or _is_rough(change)):
        memory = memory.accepting(AcceptedVelocity(number, change.shaft_hz, change.velocity_mm_s, kinds))
        notes.append(f"{change.velocity_mm_s:.1f} mm/s is now this machine's own velocity")
    notes += ["The alarm is closed"] * bool(memory.alarm)
    left = [
        move(each, "accept the velocity" if each.alarms else "accept", None, []) for each in memory.conditions
    ]
    text = f"accepted as the new normal at {60 * change.shaft_hz:.0f} rpm. What had changed: {change.reason}"
    return replace(memory, change=None, conditions=tuple(filter(None, left))), ". ".join([text, *notes])


def _refuse_during_alarm(model: Model, memory: Memory, force: bool) -> None:
    alarms = [each for each in memory.conditions if each.alarms]
    if other := next((each for each in alarms if not _rests_on_velocity(model, memory, each)), None):
        raise UserError(
            f"an alarm stands ({other.evidence}), and `accept` does not clear alarms of this kind.\n"
            "After a repair, run `edge-diag learn --reset`. To run on as it is, "
            "add --worn and a recording of the machine, or --port."
        )
    if alarms and not force:
        raise UserError(
            f"an alarm stands ({alarms[0].evidence}).\n"
            "Look at the machine. To take this velocity as its own and end the alarm, add --force."
        )


def _rests_on_velocity(model: Model, memory: Memory, alarm: Condition) -> bool:
    change = memory.change
    if change is None or alarm.kind != "unexplained":
        return change is not None and alarm.kind in ZONED_KINDS
    if (band := memory.nearest(change.shaft_hz)) is None:
        return _is_rough(change)
    # A noise floor that has risen too is no matter of balance or alignment.
    signs = [guard.Signs.against(model, clip.analyse(_top_hz(band, change)), band) for clip in change.clips]
    return _is_rough(change) and median(each.distance.noise_db for each in signs) < guard.NO_LOAD_DB


def _is_rough(change: Change) -> bool:
    return zone(change.velocity_mm_s or 0, change.clips[-1].machine.zone_limits_mm_s) in "CD"


def _top_hz(band: Band, change: Change) -> float:
    return min(band.reference.top_hz, 0.497 * change.clips[-1].rate_hz)


def _with_accepted_step(
    model: Model, memory: Memory, change: Change, force: bool
) -> tuple[Memory, list[str]]:
    nearest, stored = memory.nearest(change.shaft_hz), memory.band_at(change.shaft_hz)
    assert nearest is not None
    top_hz = _top_hz(nearest, change)
    nearest = narrowed(nearest, model, top_hz)
    training_set, signs = TrainingSet(model), []
    for clip in change.clips:
        training_set.add(analysis := clip.analyse(top_hz))
        signs.append(guard.Signs.of(model, analysis, nearest, in_band=stored is not None))
    if (danger := guard.fault_signs(signs)) and not force:
        raise UserError(
            f"not accepted, as {danger}.\nLook at the machine. To accept it all the same, add --force."
        )
    reference = training_set.reference(worn=any(each.fault for each in signs) and danger is not None)
    reference = (
        nearest.reference.joined(reference) if stored else replace(reference, doubt=nearest.reference.doubt)
    )
    step, refusal = training_set.step("accepted", memory.next_number, reference, stored)
    notes = ["The bearing is stored as worn"] * reference.worn
    notes += [each.reason.capitalize() for each in head_refused(refusal)]
    return memory.with_band(stored.after(step) if stored else Band(change.shaft_hz, (step,))), notes


def _accept_without_signal(memory: Memory) -> tuple[Memory, str]:
    if standing := memory.standing:
        conditions, _ = move_all(memory.conditions, "accept", "")
        return replace(
            memory, conditions=conditions
        ), f"closed, until it is seen again: {standing[0].evidence}"
    provisional = [band for band in memory.bands if band.stage == "provisional"]
    if not provisional:
        raise UserError("there is nothing to accept: no change from the baseline is waiting.")
    for band in provisional:
        memory = memory.with_band(
            band.after(replace(band.steps[-1], kind="accepted", number=memory.next_number))
        )
    return memory, "the provisional baseline is taken as this machine's own"


def rollback(memory: Memory) -> tuple[Memory, str]:
    """Undoes the latest adaptation, `accept`, `confirm`, or `learn` that added to a band."""
    undoable = [band for band in memory.bands if len(band.steps) > 1 or band.steps[0].kind == "accepted"]
    band = max(undoable, key=lambda each: each.steps[-1].number, default=None)
    number = band.steps[-1].number if band else 0
    commissioned = {each.steps[0].number for each in memory.bands}
    velocities = [
        each for each in memory.accepted if each.number > number and each.number not in commissioned
    ]
    if memory.confirmations and memory.confirmations[-1].number >= max(
        [number, *(v.number for v in velocities)]
    ):
        return _without_last_confirmation(memory)
    if velocities:
        text = f"undid the `accept` of {velocities[-1].velocity_mm_s:.1f} mm/s"
        return replace(memory, accepted=tuple(v for v in memory.accepted if v is not velocities[-1])), text
    if band is None:
        raise UserError("there is nothing to roll back: the baseline is as it was commissioned.")
    memory = replace(memory, accepted=tuple(each for each in memory.accepted if each.number != number))
    what = {"adapted": "adaptation", "accepted": "`accept`"}.get(band.steps[-1].kind, "`learn`")
    text = f"undid the last {what} at {60 * band.shaft_hz:.0f} rpm; drift there now waits for `accept`"
    if len(band.steps) == 1:
        return replace(memory, bands=tuple(each for each in memory.bands if each is not band)), text
    return memory.with_band(replace(band, steps=band.steps[:-1], held=True)), text


def _without_last_confirmation(memory: Memory) -> tuple[Memory, str]:
    *earlier, last = memory.confirmations
    text = f"undid the confirmation of {last.kind} of {last.sign_off.time}"
    return replace(
        memory,
        confirmations=tuple(earlier),
        accepted=tuple(each for each in memory.accepted if each.number != last.number),
        conditions=joined(memory.conditions, last.ended),
    ), text + ". The alarm that it ended stands again" * bool(last.ended)


def reset(memory: Memory) -> tuple[Memory, str]:
    closed = "the alarm is closed and " * (memory.alarm is not None)
    text = f"{closed}the baseline starts anew, allowing a new bearing to run in"
    text += ". The confirmations are kept" * bool(memory.confirmations)
    return Memory(run_in_windows=RUN_IN_WINDOWS, confirmations=_without_alarms(memory)), text


def twin(original: Memory, own: Memory) -> tuple[Memory, str]:
    """`own`, with the baseline and confirmations of a machine of the same build. Its alarms stay its own."""
    bands = tuple(b for b in original.bands if not b.reference.worn and b.stage != "provisional")
    if not (bands or original.confirmations):
        why = "its baseline is provisional, or of a worn bearing" if original.bands else "it has no baseline"
        raise UserError(f"the original has nothing to give to a twin: {why}. Use `edge-diag learn` instead.")
    copied = Memory(original.setup, bands, own.conditions, confirmations=_without_alarms(original))
    if not bands:
        copied = replace(own, confirmations=copied.confirmations)
    known = {each.clips[0].pcm for each in copied.confirmations}
    others = (each for each in own.confirmations if each.clips[0].pcm not in known)
    renumbered = (replace(each, number=number) for number, each in enumerate(others, copied.next_number))
    text = f"took over from a twin: bands of speed {len(bands)}, confirmations {len(known)}"
    if len(bands) < len(original.bands):
        text += ". Bands that are provisional or of a worn bearing are left out"
    return replace(copied, confirmations=bounded((*copied.confirmations, *renumbered))), text


def _without_alarms(memory: Memory) -> tuple[Confirmation, ...]:
    return tuple(replace(each, ended=()) for each in memory.confirmations)
