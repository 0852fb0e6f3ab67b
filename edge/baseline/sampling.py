"""A few windows from recordings of any length, for a confirmation."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from typing import NamedTuple, TypeVar

from edge.baseline.memory import Memory, Setup
from edge.dsp.analysis import Analysis
from edge.dsp.standstill import standstill
from edge.dsp.windows import Window
from edge.indicators.levels import zone
from edge.machine.components import Machine
from edge.model.bundle import Model
from edge.monitor.intake import Intake
from firmware_bridge.errors import UserError
from firmware_bridge.stream import Item, Unit

Source = tuple[str, Machine, Iterable[Item]]
Value = TypeVar("Value")
_MOST_WINDOWS = 24


class Sample(NamedTuple):
    analysis: Analysis
    unit: Unit | None
    velocity_mm_s: float | None

    @property
    def is_rough(self) -> bool:
        return zone(self.velocity_mm_s or 0, self.analysis.machine.zone_limits_mm_s) in "CD"


def evenly(values: Sequence[Value], most: int) -> list[Value]:
    """The last is always among them."""
    count = min(most, len(values))
    return [values[(number + 1) * len(values) // count - 1] for number in range(count)]


def sampled(model: Model, memory: Memory, sources: Sequence[Source]) -> list[Sample]:
    """Evenly spread, and only those of a running machine that allow a verdict."""
    kept: list[tuple[Intake, Window]] = []
    stride, known = 1, memory.setup if memory.bands else None
    intakes: list[Intake] = []
    for name, machine, _ in sources:  # short snapshots are pooled from one to the next
        intakes.append(Intake(name, known.completing(machine) if known else machine, *intakes[-1:]))
    windows = (
        each for intake, source in zip(intakes, sources, strict=True) for each in _windows(intake, source[2])
    )
    for number, each in enumerate(windows):
        if number % stride == 0:
            kept.append(each)
        if len(kept) > _MOST_WINDOWS:
            kept, stride = kept[::2], 2 * stride
    samples, why_not = [], f"{intakes[-1].source}: {intakes[-1].why_no_window()}"
    for intake, window in kept:
        assert intake.format is not None
        own = Setup.of(model, intake.format, intake.machine)
        if misfit := (known := known or own).misfit(own):
            raise UserError(
                f"not confirmed, as this point's signal so far was learned {misfit}.\n"
                f"Check --unit and --channel for {intake.source}."
            )
        measurement = intake.observe(window, familiar_hz=[band.shaft_hz for band in memory.bands])
        analysis = measurement.analysis
        reason = (
            measurement.reason
            or measurement.dead_axes
            or (analysis and standstill(analysis, intake.format.unit))
        )
        if analysis and not reason:
            samples.append(Sample(analysis, measurement.zoned_unit, measurement.velocity_mm_s))
        why_not = f"{intake.source}: {reason}"
    if not samples:
        raise UserError(f"not confirmed, as no window allows a verdict. {why_not}.")
    return samples


def _windows(intake: Intake, items: Iterable[Item]) -> Iterator[tuple[Intake, Window]]:
    """Each with the intake as it then was, since the speed and the format may change."""
    for item in items:
        yield from ((copy(intake), window) for window in intake.feed(item))
    yield from ((copy(intake), window) for window in intake.finish())
