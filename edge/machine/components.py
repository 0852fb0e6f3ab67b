"""What the user knows about the machine. Any of it may be missing."""

from __future__ import annotations

import math
from dataclasses import dataclass

RPM_LIMITS = (30.0, 30_000.0)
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
class Machine:
    rpm: float | None = None  # may be some percent off
    rpm_range: tuple[float, float] | None = None  # of a variable-speed drive
    bearings: tuple[Bearing, ...] = ()
    tacho_pulses: int = 1  # per revolution
    zone_limits_mm_s: tuple[float, float, float] = (1.4, 2.8, 4.5)  # A/B, B/C and C/D
