"""What the user knows about the machine. Any of it may be missing."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

RPM_LIMITS = (30.0, 30_000.0)
MAINS_HZ = (50.0, 60.0)
RATE_LIMITS_HZ = (1_600.0, 200_000.0)


@dataclass(frozen=True)
class Bearing:
    """A bearing's fault orders, in multiples of shaft speed."""

    bpfo: float
    bpfi: float
    bsf: float  # one ball spin; a pit strikes both races on each, so impacts come at twice this
    ftf: float
    name: str = ""

    @classmethod
    def from_geometry(
        cls, elements: int, ball: float, pitch: float, angle_deg: float = 0.0, name: str = ""
    ) -> Bearing:
        """Orders for a turning inner race. Both diameters are in the same unit."""
        ratio = ball / pitch * math.cos(math.radians(angle_deg))
        ftf = (1 - ratio) / 2
        return cls(elements * ftf, elements * (1 - ftf), pitch / ball / 2 * (1 - ratio**2), ftf, name)


@dataclass(frozen=True)
class EstimatedBearing:
    """A bearing of which only the range of its orders is known. The signal settles them."""

    name: str
    fewest: int  # rolling elements in a row
    most: int
    ball_share: float  # an element's diameter over the pitch diameter
    spread: float  # how far that share may be off, relative to itself
    angle_deg: float = 0.0

    def with_geometry(self, elements: int, ball_share: float) -> Bearing:
        return Bearing.from_geometry(elements, ball_share, 1.0, self.angle_deg, self.name)

    @property
    def extremes(self) -> tuple[Bearing, Bearing]:
        """The bearings of this range with the lowest BPFO and with the highest BPFI."""
        share = self.ball_share * (1 + self.spread)
        return self.with_geometry(self.fewest, share), self.with_geometry(self.most, share)

    @property
    def range_text(self) -> str:
        smallest = self.ball_share * (1 - self.spread)
        low, high = self.extremes
        bpfo, bpfi = (
            self.with_geometry(self.most, smallest).bpfo,
            self.with_geometry(self.fewest, smallest).bpfi,
        )
        return f"BPFO {low.bpfo:.2f} to {bpfo:.2f}, BPFI {bpfi:.2f} to {high.bpfi:.2f}"


@dataclass(frozen=True)
class GearStage:
    driving: int  # teeth
    driven: int
    name: str = ""


@dataclass(frozen=True)
class Belt:
    driving: float  # the pulleys' diameters and the belt's length, in one unit
    driven: float
    length: float
    name: str = ""

    @property
    def order(self) -> float:
        """Laps of the belt for each turn of the driving pulley."""
        return math.pi * self.driving / self.length


@dataclass(frozen=True)
class Shaft:
    """A shaft that turns at a fixed ratio to the one whose speed is given."""

    name: str
    ratio: float
    tolerance: float = 0.0  # of the ratio: a belt creeps, and rides at no exact diameter
    bearings: tuple[Bearing, ...] = ()
    estimated: tuple[EstimatedBearing, ...] = ()


@dataclass(frozen=True)
class Vanes:
    count: int
    name: str = ""
    ratio: float = 1.0  # of their shaft
    tolerance: float = 0.0


@dataclass(frozen=True)
class Machine:
    rpm: float | None = None  # may be some percent off
    rpm_range: tuple[float, float] | None = None  # of a variable-speed drive
    bearings: tuple[Bearing, ...] = ()
    tacho_pulses: int = 1  # per revolution
    zone_limits_mm_s: tuple[float, float, float] = (1.4, 2.8, 4.5)  # A/B, B/C and C/D
    estimated: tuple[EstimatedBearing, ...] = ()  # like `bearings`, on the shaft whose speed is given
    gears: tuple[GearStage, ...] = ()  # in order from that shaft
    belt: Belt | None = None
    vanes: tuple[Vanes, ...] = ()
    shafts: tuple[Shaft, ...] = ()  # the other shafts
    asset: str | None = None  # the name by which the points on this machine know each other

    @classmethod
    def from_dict(cls, fields: Mapping[str, Any]) -> Machine:
        """The inverse of `dataclasses.asdict`, also by way of JSON."""
        machine: Machine = _rebuilt(cls, fields)
        return machine


_PARTS = {
    "bearings": Bearing,
    "estimated": EstimatedBearing,
    "gears": GearStage,
    "belt": Belt,
    "vanes": Vanes,
    "shafts": Shaft,
}


def _rebuilt(kind: Any, value: Any) -> Any:
    if isinstance(value, list | tuple):
        return tuple(_rebuilt(kind, each) for each in value)
    if isinstance(value, Mapping):
        return kind(**{key: _rebuilt(_PARTS.get(key), each) for key, each in value.items()})
    return value
