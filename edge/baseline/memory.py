"""All that has been learned about one measuring point. A change makes a new object."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any

from edge.baseline import codec, format_1
from edge.baseline.bands import BAND_WIDTH, Band, Clip, Draft, Reference, Step
from edge.baseline.condition import Condition
from edge.baseline.confirmation import Confirmation
from edge.baseline.drift import Prototype
from edge.baseline.healthy_lines import KnownLines
from edge.baseline.healthy_spectrum import HealthySpectrum
from edge.baseline.sign_off import SignOff
from edge.detectors.finding import Indicator
from edge.machine.components import Bearing, Belt, EstimatedBearing, GearStage, Machine, Shaft, Vanes
from edge.model.bundle import Model
from edge.model.head import Head
from edge.records import Severity
from firmware_bridge.stream import Format, Unit

MAX_BANDS = 40
_VELOCITY_MARGIN = 1.25
Overview = dict[str, Any]


@dataclass(frozen=True)
class Setup:
    """What a baseline depends on, besides the machine itself."""

    model: str
    unit: Unit | None
    axes: int
    bearings: tuple[Bearing, ...]

    @classmethod
    def of(cls, model: Model, form: Format, machine: Machine) -> Setup:
        return cls(model.identity, form.unit, len(form.axes), machine.bearings)

    def misfit(self, now: Setup) -> str | None:
        """Why the baseline cannot apply. For another model or other bearings it is rebuilt instead."""
        if self.unit and now.unit and self.unit != now.unit:
            return f"in {self.unit}, and this signal is in {now.unit}"
        if self.axes != now.axes:
            return f"on {self.axes} {'axis' if self.axes == 1 else 'axes'}, and this signal has {now.axes}"
        return None

    def completing(self, machine: Machine) -> Machine:
        return machine if machine.bearings else replace(machine, bearings=self.bearings)

    def updated(self, now: Setup) -> Setup:
        return replace(now, unit=now.unit or self.unit, bearings=now.bearings or self.bearings)


@dataclass(frozen=True, eq=False)
class Change:
    """A state that waits for a person, with the signal that `accept` would learn."""

    reason: str
    shaft_hz: float
    level_db: float
    clips: tuple[Clip, ...]
    velocity_mm_s: float | None = None


@dataclass(frozen=True)
class AcceptedVelocity:
    """A velocity that a person has taken as the machine's own, with the findings that it caused."""

    number: int  # as of a step
    shaft_hz: float
    velocity_mm_s: float
    kinds: tuple[str, ...] = ()

    def covers(self, shaft_hz: float, velocity_mm_s: float) -> bool:
        """At a lower speed the same machine vibrates less."""
        return velocity_mm_s <= _VELOCITY_MARGIN * self.velocity_mm_s * min(shaft_hz / self.shaft_hz, 1)


@dataclass(frozen=True, eq=False)
class Memory:
    setup: Setup | None = None
    bands: tuple[Band, ...] = ()
    conditions: tuple[Condition, ...] = ()  # the gravest first, and those only suspected last
    change: Change | None = None
    run_in_windows: int = 0  # for so many more, a new bearing may still grow quieter
    drafts: tuple[Draft, ...] = ()
    accepted: tuple[AcceptedVelocity, ...] = ()
    confirmations: tuple[Confirmation, ...] = ()  # the oldest first
    pool: tuple[Clip, ...] = ()  # the latest short snapshots
    settled_db: tuple[tuple[float, float], ...] = ()  # their usual overall level, after each band's speed

    @property
    def standing(self) -> list[Condition]:
        return [each for each in self.conditions if each.severity]

    @property
    def alarm(self) -> Condition | None:
        """The gravest."""
        return self.conditions[0] if self.conditions and self.conditions[0].alarms else None

    @property
    def severity(self) -> Severity | None:
        """Of the alarm."""
        gravest = self.conditions[0].severity if self.conditions else None
        return None if gravest == "watch" else gravest

    @property
    def acknowledged(self) -> SignOff | None:
        """None again once any alarm is new or graver."""
        seen = [each.acknowledged for each in self.conditions if each.alarms]
        return seen[0] if seen and all(seen) else None

    def nearest(self, shaft_hz: float) -> Band | None:
        return min(self.bands, key=lambda band: band.distance(shaft_hz), default=None)

    def band_at(self, shaft_hz: float) -> Band | None:
        band = self.nearest(shaft_hz)
        return band if band and band.distance(shaft_hz) <= BAND_WIDTH else None

    @property
    def next_number(self) -> int:
        numbers = [band.steps[-1].number for band in self.bands] + [each.number for each in self.accepted]
        return 1 + max([*numbers, *(each.number for each in self.confirmations)], default=0)

    def anchor(self, shaft_hz: float) -> Band | None:
        """What a new speed must answer to: never a band that was itself learned from another."""
        commissioned = [band for band in self.bands if band.stage == "commissioned"]
        if not commissioned:
            return min(self.bands, key=lambda band: band.steps[0].number, default=None)
        return min(commissioned, key=lambda band: band.distance(shaft_hz))

    def without_provisional(self) -> Memory:
        return replace(self, bands=tuple(band for band in self.bands if band.stage != "provisional"))

    def accepting(self, velocity: AcceptedVelocity) -> Memory:
        return replace(self, accepted=(*self.accepted[1 - MAX_BANDS :], velocity))

    def with_band(self, band: Band) -> Memory:
        others = [each for each in self.bands if each.shaft_hz != band.shaft_hz]
        return replace(self, bands=tuple(sorted([*others, band], key=lambda each: each.shaft_hz)))

    def without_verdicts(self) -> Memory:
        """For a recording that is judged on its own: what was learned, without what is standing."""
        return replace(self, conditions=(), change=None, drafts=(), pool=())

    def to_parts(self) -> dict[str, bytes]:
        return _CODEC.pack(self)

    @classmethod
    def from_parts(cls, parts: Mapping[str, bytes]) -> Memory:
        memory: Memory = _CODEC.unpack(parts) if parts else cls()
        return memory

    def overview(self) -> Overview:
        alarm = self.alarm and {
            "label": self.alarm.label,
            "kind": self.alarm.kind,
            "part": self.alarm.part,
            "severity": self.alarm.severity,
            "rpm": self.alarm.shaft_hz and round(60 * self.alarm.shaft_hz, 1),
            "reason": self.alarm.evidence,
        }
        bands = [
            {
                "rpm": round(60 * band.shaft_hz, 1),
                "windows": band.reference.windows,
                "commissioned": True,
                "provisional": band.stage == "provisional",
                "doubt": band.reference.doubt,
                "worn": band.reference.worn,
                "adaptations": sum(step.kind == "adapted" for step in band.steps),
                "sample_rate": band.reference.clips[-1].rate_hz,
            }
            for band in self.bands
        ]
        findings = [each.overview() for each in self.standing]
        watched = next((each.evidence for each in self.standing if not each.alarms), None)
        changed = watched or (self.change and self.change.reason)
        learning = [
            {
                "rpm": round(60 * d.shaft_hz, 1),
                "windows": d.reference.windows,
                "progress": round(d.progress, 2),
            }
            for d in self.drafts
        ]
        accepted_mm_s = max((round(each.velocity_mm_s, 2) for each in self.accepted), default=None)
        return {
            "alarm": alarm,
            "changed": changed,
            "findings": findings,
            "bands": bands,
            "learning": learning,
            "accepted_mm_s": accepted_mm_s,
            "acknowledged": self.acknowledged and asdict(self.acknowledged),
            "confirmations": [each.overview() for each in self.confirmations],
        }


# These tags and their types' fields are the stored format: a field that is added needs a default.
_CODEC = codec.Codec(
    inline={
        "memory": Memory,
        "setup": Setup,
        "condition": Condition,
        "indicator": Indicator,
        "change": Change,
        "accepted velocity": AcceptedVelocity,
        "band": Band,
        "clip": Clip,
        "machine": Machine,
        "bearing": Bearing,
        "estimated bearing": EstimatedBearing,
        "gear stage": GearStage,
        "belt": Belt,
        "vanes": Vanes,
        "shaft": Shaft,
        "healthy lines": KnownLines,
        "healthy spectrum": HealthySpectrum,
        "prototype": Prototype,
        "head": Head,
        "sign-off": SignOff,
    },
    apart={"reference": Reference, "step": Step, "draft": Draft, "confirmation": Confirmation},
    upgraded=format_1.upgraded,
)
