"""Works out the shafts from the gears and the belt, and puts each component on its own."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from edge.machine.components import RPM_LIMITS, Bearing, EstimatedBearing, Machine, Shaft, Vanes
from firmware_bridge.errors import UsageError

MAX_BEARINGS = 4  # on one shaft
MAX_STAGES = 6
SLOWEST_RPM = 10.0  # of a shaft whose bearings are judged
BELT_TOLERANCE = 0.03  # creep, and the pitch diameter against the outside one that people measure
BELT_SHAFT = "driven shaft"
_STATED_TOLERANCE = 0.01


class Mesh(NamedTuple):
    """A gear stage in orders of the shaft whose speed is given."""

    name: str
    order: float
    wheels: tuple[tuple[str, float], tuple[str, float]]  # what each is called, and its order


def meshes(machine: Machine) -> list[Mesh]:
    found, ratio = [], 1.0
    for number, stage in enumerate(machine.gears, 1):
        driven = ratio * stage.driving / stage.driven
        wheels = (
            (f"driving wheel ({stage.driving} teeth)", ratio),
            (f"driven wheel ({stage.driven} teeth)", driven),
        )
        found.append(Mesh(stage.name or f"gear {number}", ratio * stage.driving, wheels))
        ratio = driven
    return found


def assembled(
    bare: Machine,
    bearings: Sequence[tuple[Bearing | EstimatedBearing, str]],
    vanes: Sequence[tuple[Vanes, str]] = (),
) -> Machine:
    """`bare` has its speed, gears and belt. Each component comes with its shaft as the user wrote it."""
    if len(bare.gears) > MAX_STAGES:
        raise UsageError(f"{len(bare.gears)} gear stages are given, and the limit is {MAX_STAGES}.")
    known = _driven_shafts(bare)
    main = known[""] = Shaft("", 1.0)
    carried: dict[Shaft, list[Bearing | EstimatedBearing]] = {shaft: [] for shaft in known.values()}
    for number, (bearing, where) in enumerate(bearings, 1):
        name = bearing.name or (f"bearing {number}" if len(bearings) > 1 else "")
        carried.setdefault(_shaft(where, known), []).append(replace(bearing, name=name))
    shafts = {shaft: _carrying(shaft, parts, bare) for shaft, parts in carried.items()}
    own = shafts.pop(main)
    rotors = [(each, _shaft(where, known)) for each, where in vanes]
    return replace(
        bare,
        bearings=own.bearings,
        estimated=own.estimated,
        shafts=tuple(shafts.values()),
        vanes=tuple(replace(each, ratio=shaft.ratio, tolerance=shaft.tolerance) for each, shaft in rotors),
    )


def _driven_shafts(machine: Machine) -> dict[str, Shaft]:
    """By the names that may follow an @."""
    shafts: dict[str, Shaft] = {}
    if belt := machine.belt:
        shaft = Shaft(BELT_SHAFT, belt.driving / belt.driven, BELT_TOLERANCE)
        shafts |= dict.fromkeys(("belt", belt.name.lower()), shaft)
    for number, mesh in enumerate(meshes(machine), 1):
        shaft = Shaft(f"shaft after {mesh.name}", mesh.wheels[1][1])
        shafts |= dict.fromkeys((f"gear{number}", machine.gears[number - 1].name.lower()), shaft)
    return shafts


def _shaft(where: str, known: dict[str, Shaft]) -> Shaft:
    if where.lower() in known:
        return known[where.lower()]
    try:
        above, slash, below = where.partition("/")
        ratio = float(above) / float(below if slash else 1)
    except (ValueError, ZeroDivisionError):
        names = "".join(f"@{name}, " for name in known if name)
        raise UsageError(
            f"there is no shaft @{where}. Give {names}{'or ' * bool(names)}its speed over that of --rpm, "
            "such as @0.25 or @1/40. --belt adds the shaft @belt, and --gear adds @gear1, @gear2 and so on."
        ) from None
    if not 1e-4 <= ratio <= 100:
        raise UsageError(
            f"@{where} is no ratio of speeds: give the shaft's speed over that of --rpm, from 0.0001 to 100."
        )
    same = (shaft for shaft in known.values() if abs(shaft.ratio / ratio - 1) < 0.002)
    return next(same, Shaft(f"shaft at {ratio:.4g} x", ratio, _STATED_TOLERANCE))


def _carrying(shaft: Shaft, parts: list[Bearing | EstimatedBearing], machine: Machine) -> Shaft:
    bearings = tuple(each for each in parts if isinstance(each, Bearing))
    estimated = tuple(each for each in parts if isinstance(each, EstimatedBearing))
    count = len(bearings) + sum(each.name not in {b.name for b in bearings} for each in estimated)
    if count > MAX_BEARINGS:
        raise UsageError(f"{count} bearings are given on one shaft: name the {MAX_BEARINGS} nearest at most.")
    if parts and shaft.name:
        given_rpm = machine.rpm_range[1] if machine.rpm_range else machine.rpm
        if given_rpm and not 0.99 * SLOWEST_RPM <= given_rpm * shaft.ratio <= RPM_LIMITS[1]:
            raise UsageError(
                f"the {shaft.name} would turn at {given_rpm * shaft.ratio:.3g} rpm, and bearings are judged "
                f"from {SLOWEST_RPM:.0f} to {RPM_LIMITS[1]:.0f} rpm. Check the ratio, or leave them out."
            )
    return replace(shaft, bearings=bearings, estimated=estimated)
