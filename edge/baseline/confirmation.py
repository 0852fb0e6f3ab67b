"""What a person found in the machine, with the signal in which it was heard."""

from __future__ import annotations

from collections import Counter
from dataclasses import asdict, dataclass
from statistics import median
from typing import Any

from edge.baseline.bands import Clip
from edge.baseline.condition import OTHER_KINDS, Condition
from edge.baseline.sign_off import SignOff
from edge.detectors.finding import BEARING_KINDS
from edge.model.head import Head
from firmware_bridge.stream import Unit

KINDS = ("normal", *BEARING_KINDS, *OTHER_KINDS)
MAX_CONFIRMATIONS, MAX_BYTES = 16, 8_000_000
MAX_CLIPS_EACH, MAX_SNAPSHOTS_EACH, MAX_BYTES_EACH = 6, 24, 1_600_000


@dataclass(frozen=True, eq=False)
class Confirmation:
    number: int  # as of a step
    kind: str
    sign_off: SignOff
    clips: tuple[Clip, ...]
    unit: Unit | None
    forced: bool = False  # the signal plainly showed another fault
    shown: tuple[str, ...] = ()  # the kinds of finding that the signal gave, with the baseline or without
    ended: tuple[Condition, ...] = ()  # the alarms that `rollback` brings back
    # The rest is of a fault, and is made anew from the clips for each baseline and model.
    head: Head | None = None  # see `edge.baseline.resemblance`
    distinct: bool = False  # it is so unlike the healthy signal that resembling it is a finding by itself
    trained_on: str = ""

    @property
    def shaft_hz(self) -> float:
        return median(clip.shaft_hz for clip in self.clips)

    @property
    def size(self) -> int:
        return sum(len(clip.pcm) for clip in self.clips)

    def overview(self) -> dict[str, Any]:
        rpm = round(60 * self.shaft_hz, 1) if self.clips[-1].source else None
        return {"kind": self.kind, **asdict(self.sign_off), "rpm": rpm, "windows": len(self.clips)}


def contradicts(kind: str, other: str) -> bool:
    """`bearing` leaves the part open."""
    return kind != other and not ("bearing" in (kind, other) and {kind, other} <= set(BEARING_KINDS))


def bounded(confirmations: tuple[Confirmation, ...]) -> tuple[Confirmation, ...]:
    """The oldest of the commonest kind makes room, so that a rare fault outlasts many false alarms."""
    kept = list(confirmations)
    while len(kept) > MAX_CONFIRMATIONS or (len(kept) > 1 and sum(each.size for each in kept) > MAX_BYTES):
        counts = Counter(each.kind for each in kept)
        kept.remove(max(kept[:-1], key=lambda each: counts[each.kind]))
    return tuple(kept)
