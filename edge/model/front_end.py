"""What a recipe supplies on the device, so that all recipes share one monitor."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Protocol

from edge.baseline.healthy_lines import KnownLines
from edge.dsp.analysis import Analysis
from edge.dsp.arrays import Doubles, Floats, Indexes


@dataclass(frozen=True)
class Explanation:
    """What one window shows, before it is compared with the baseline's levels."""

    label: str
    evidence: list[str] = field(default_factory=list)
    fault_db: float | None = None
    plainness: float = math.inf  # the fault's lines, as a multiple of the most that sound bearings show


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
class SyntheticFaults:
    features: Floats
    labels: Indexes
    may_be_buried: bool = True  # they were mixed into the site's own noise


class FrontEnd(Protocol):
    @property
    def stiffness(self) -> float:
        """The pull of a retrained head towards the bundle's: more, the better that one transfers."""

    def read(self, analysis: Analysis, known: KnownLines | None) -> Reading: ...

    def synthetic_faults(
        self, healthy: Iterable[Analysis], known: KnownLines | None
    ) -> SyntheticFaults | None:
        """The fault bank, combined with a site's healthy windows. None unless it covers every fault."""
