"""All that a detector is given."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from edge.baseline.bands import Band
from edge.baseline.distance import Distance
from edge.detectors.finding import Finding
from edge.dsp.analysis import Analysis
from edge.indicators.tones import Tones
from firmware_bridge.stream import Unit

if TYPE_CHECKING:
    from edge.detectors.bearing import BearingVerdict


@dataclass(frozen=True)
class Observation:
    analysis: Analysis
    unit: Unit | None
    band: Band | None  # of the baseline, the nearest in speed
    in_band: bool  # the speed is within that band
    distance: Distance | None  # of the levels from that band's
    bearing: BearingVerdict  # what the network makes of the window
    findings: tuple[Finding, ...] = ()  # of the detectors before this one, so that no line is explained twice

    @cached_property
    def tones(self) -> Tones:
        return Tones(self.analysis, self.unit, self.band)

    @property
    def explained_hz(self) -> list[float]:
        return [hz for finding in self.findings for hz in finding.lines_hz]
