"""What a recipe supplies on the device, so that all recipes share one monitor."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Protocol

from edge.baseline.healthy import Healthy
from edge.dsp.analysis import Analysis
from edge.dsp.arrays import Doubles, Floats, Indexes


@dataclass(frozen=True)
class Damage:
    """A damaged part, and its family of lines if the recipe measures one."""

    kind: str
    part: str | None
    evidence: str
    hz: float = 0.0
    db: float = 0.0  # of its highest line, over the floor
    depth: float = 0.0  # of the modulation of the whole signal


@dataclass(frozen=True)
class Explanation:
    label: str
    evidence: list[str] = field(default_factory=list)
    fault_db: float | None = None
    damage: tuple[Damage, ...] = ()  # the label's own first
    faint: bool = False  # there are fault lines, but no deeper than sound bearings show


class Reading(Protocol):
    """One window, as a recipe sees it."""

    @property
    def features(self) -> Floats:
        """The extractor's input: one or more rows, such as one for each bearing or each short segment."""

    def drift(self, embedded: Floats) -> Floats:
        """The rows on which ScoreODS is measured."""

    def pool(self, probabilities: Doubles) -> Doubles:
        """The window's probabilities from those of its rows."""

    def explain(self, label: str, embedded: Floats, probabilities: Doubles) -> Explanation:
        """The evidence for the likeliest `label`, which gives way to another if it cannot be upheld."""


@dataclass(frozen=True)
class Synthetic:
    """Faults, and under the label of `normal` the disturbances that must not pass for one."""

    features: Floats
    labels: Indexes
    may_be_buried: bool = True  # they were mixed into the site's own noise


class FrontEnd(Protocol):
    @property
    def stiffness(self) -> float:
        """The pull of a retrained head towards the bundle's: more, the better that one transfers."""

    @property
    def transfers(self) -> bool:
        """Whether the bundle's own head can be believed on a machine that it has not heard."""

    def read(self, analysis: Analysis, healthy: Healthy | None) -> Reading: ...

    def synthetic(self, windows: Iterable[Analysis], healthy: Healthy) -> Synthetic | None:
        """The bundle's bank, combined with a site's healthy windows. None unless it covers every fault."""
