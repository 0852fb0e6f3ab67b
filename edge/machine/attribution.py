"""Says which component makes a family of lines, or else what the family is most like."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from edge.machine.components import MAINS_HZ, Bearing, Machine
from edge.machine.drive_train import BELT_TOLERANCE, meshes

MAINS_TOLERANCE = 0.004  # the grid's own wander, and a sensor's clock
_SLIP = 0.015  # of rolling elements
_SPEED_ERROR = 0.002
_MOST_VANES = 16


@dataclass(frozen=True)
class Attribution:
    kind: str | None  # shaft, gear, belt, vanes, electrical, or a bearing's element. None: nothing declared
    part: str | None  # the component's name
    text: str  # follows "It is", as in "It is the mesh of gear 1"
    option: str | None = None  # the option that would settle a guess

    @property
    def sentence(self) -> str:
        return f"It is {self.text}" + (f": {self.option} would settle it" if self.option else "")


class _Source(NamedTuple):
    order: float
    tolerance: float
    harmonics: int  # how many of its multiples can pass for a family's fundamental
    attribution: Attribution


def attribute(machine: Machine, shaft_hz: float, hz: float, within_hz: float = 0.0) -> Attribution:
    """For the family whose fundamental is `hz`, which is known to `within_hz`.

    The machine's other shafts answer for their bearings too. Those of `machine.bearings` are left out,
    as they are the bearing detector's to name.
    """
    candidates = [(each.order * shaft_hz, each) for each in _sources(machine)]
    for mains_hz in MAINS_HZ:
        hum = Attribution("electrical", None, f"twice the mains frequency of {mains_hz:.0f} Hz")
        candidates.append((2 * mains_hz, _Source(0, MAINS_TOLERANCE, 1, hum)))
    matches = []
    for source_hz, source in candidates:
        multiple = round(hz / source_hz)
        off_hz, allowed_hz = abs(hz - multiple * source_hz), within_hz + source.tolerance * hz
        if 1 <= multiple <= source.harmonics and off_hz <= allowed_hz:
            matches.append((multiple, source.tolerance > _SPEED_ERROR, off_hz, source.attribution))
    if not matches:
        return _likeness(machine, shaft_hz, hz, within_hz + _SPEED_ERROR * hz)
    # A fundamental goes before a harmonic, and an exact ratio before one that slips.
    multiple, _, _, best = min(matches, key=lambda match: match[:3])
    return best if multiple == 1 else Attribution(best.kind, best.part, f"{multiple} x {best.text}")


@lru_cache(maxsize=16)
def _sources(machine: Machine) -> tuple[_Source, ...]:
    return tuple(_declared(machine))


def _declared(machine: Machine) -> Iterator[_Source]:
    for mesh in meshes(machine):
        yield _Source(mesh.order, _SPEED_ERROR, 3, Attribution("gear", mesh.name, f"the mesh of {mesh.name}"))
        for wheel, order in mesh.wheels:
            turn = Attribution("gear", mesh.name, f"the speed of the {wheel} of {mesh.name}")
            yield _Source(order, _SPEED_ERROR, 1 if order == 1 else 4, turn)
    for vanes in machine.vanes:
        passing = Attribution("vanes", vanes.name or None, f"the passing of {vanes.count} vanes")
        yield _Source(vanes.count * vanes.ratio, vanes.tolerance + _SPEED_ERROR, 3, passing)
    if belt := machine.belt:
        yield _Source(
            belt.order, BELT_TOLERANCE, 4, Attribution("belt", belt.name or None, "the belt's rate")
        )
    yield _Source(1.0, _SPEED_ERROR, 3, Attribution("shaft", None, "the shaft's speed"))
    for shaft in machine.shafts:
        turn = Attribution("shaft", shaft.name, f"the speed of the {shaft.name}")
        yield _Source(shaft.ratio, shaft.tolerance + _SPEED_ERROR, 3, turn)
        ranges = [(bearing, _SLIP) for bearing in shaft.bearings]
        for each in shaft.estimated:
            counts = range(each.fewest, each.most + 1)
            ranges += [
                (each.with_geometry(n, each.ball_share), _SLIP + each.ball_share * each.spread)
                for n in counts
            ]
        for bearing, tolerance in ranges:
            for element, order in fault_orders(bearing).items():
                text = f"the rate of {element} faults in {bearing.name or 'the bearing'} on the {shaft.name}"
                fault = Attribution(element, bearing.name or shaft.name, text)
                yield _Source(order * shaft.ratio, shaft.tolerance + tolerance, 1, fault)


def fault_orders(bearing: Bearing) -> dict[str, float]:
    """Impacts for each turn of the bearing's own shaft."""
    return {"outer": bearing.bpfo, "inner": bearing.bpfi, "ball": 2 * bearing.bsf, "cage": bearing.ftf}


def _likeness(machine: Machine, shaft_hz: float, hz: float, within_hz: float) -> Attribution:
    order = hz / shaft_hz
    whole = round(order)
    if whole and abs(hz - whole * shaft_hz) <= within_hz:
        if whole <= _MOST_VANES:
            return Attribution(None, None, f"most like the passing of {whole} vanes", f"--vanes {whole}")
        return Attribution(
            None, None, f"most like the mesh of a gear of {whole} teeth", f"--gear {whole}:DRIVEN"
        )
    for mains_hz in MAINS_HZ:
        multiple = round(hz / mains_hz)
        if multiple in (1, 4, 6) and abs(hz - multiple * mains_hz) <= within_hz:
            return Attribution(None, None, f"most like hum from the {mains_hz:.0f} Hz mains, or from a drive")
    if abs(hz - shaft_hz / 2) <= within_hz:
        return Attribution("shaft", None, "half the shaft's speed, as with a rub or a loose fit")
    if order < 1:
        options = [name for name, given in (("--belt", machine.belt), ("--gear", machine.gears)) if not given]
        text = "most like a belt, a slower shaft or a machine nearby"
        return Attribution(None, None, text, " or ".join(options) or None)
    if order > _MOST_VANES:
        return Attribution(
            None, None, "most like the mesh of a later gear stage, or a drive's whine", "--gear"
        )
    if order < 1.8:
        return Attribution(None, None, "most like another shaft or a machine nearby", "--belt or --gear")
    if machine.bearings or machine.estimated:
        text = "most like a bearing on another shaft, or a machine nearby"
        return Attribution(None, None, text, "--bearing TYPE@SHAFT")
    return Attribution(None, None, "most like a bearing's impacts", "--bearing")
