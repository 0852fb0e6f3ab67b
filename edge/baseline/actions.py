"""What a person does to a site's memory. Each action returns a new one, or refuses with a `UserError`."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

from edge.baseline import guard
from edge.baseline.bands import Band
from edge.baseline.commissioning import Commissioning
from edge.baseline.memory import Memory
from edge.baseline.rebuild import fitted
from edge.baseline.training_set import TrainingSet, narrowed
from edge.machine.components import Machine
from edge.model.bundle import Model
from edge.monitor.conditions import move_all
from edge.monitor.intake import Intake
from edge.records import Record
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
    commissioning = Commissioning(model, memory, worn)
    for source, machine, items in sources:
        known = memory.setup.completing(machine) if memory.setup and memory.bands else machine
        commissioning.take(Intake(source, known), items)
    return commissioning.finish(), commissioning.records


def accept(model: Model, memory: Memory, *, force: bool = False) -> tuple[Memory, str]:
    """Makes the changed signal the reference. The one before stays, for `rollback`."""
    memory, _ = fitted(memory, model)
    change = memory.change
    if memory.alarm and not (force and change):
        raise UserError(
            f"an alarm stands ({memory.alarm.evidence}), and `accept` does not clear alarms.\n"
            "After a repair, run `edge-diag learn --reset`. To run on with this bearing, "
            "add --worn and a recording of it, or --port."
        )
    nearest = memory.nearest(change.shaft_hz) if change else None
    if change is None or nearest is None:
        raise UserError("there is nothing to accept: no change from the baseline is waiting.")
    stored = memory.band_at(change.shaft_hz)
    top_hz = min(nearest.reference.top_hz, 0.497 * change.clips[-1].rate_hz)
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
    if stored:
        reference = nearest.reference.joined(reference)
    step, _ = training_set.step("accepted", memory.next_number, reference, stored)
    band = stored.after(step) if stored else Band(change.shaft_hz, (step,))
    text = f"accepted as the new normal at {60 * change.shaft_hz:.0f} rpm. What had changed: {change.reason}"
    return replace(
        memory.with_band(band), change=None, conditions=move_all(memory.conditions, "accept", "")[0]
    ), text + ". The bearing is stored as worn" * reference.worn


def rollback(memory: Memory) -> tuple[Memory, str]:
    """Undoes the latest adaptation, `accept`, or `learn` that added to a band."""
    undoable = [band for band in memory.bands if len(band.steps) > 1 or band.steps[0].kind == "accepted"]
    if not undoable:
        raise UserError("there is nothing to roll back: the baseline is as it was commissioned.")
    band = max(undoable, key=lambda each: each.steps[-1].number)
    what = {"adapted": "adaptation", "accepted": "`accept`", "commissioned": "`learn`"}[band.steps[-1].kind]
    text = f"undid the last {what} at {60 * band.shaft_hz:.0f} rpm; drift there now waits for `accept`"
    if len(band.steps) == 1:
        return replace(memory, bands=tuple(each for each in memory.bands if each is not band)), text
    return memory.with_band(replace(band, steps=band.steps[:-1], held=True)), text


def reset(memory: Memory) -> tuple[Memory, str]:
    closed = "the alarm is closed and " * (memory.alarm is not None)
    return Memory(
        run_in_windows=RUN_IN_WINDOWS
    ), f"{closed}the baseline starts anew, allowing a new bearing to run in"
