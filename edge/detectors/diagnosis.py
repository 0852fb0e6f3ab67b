"""What one window shows by itself, in the light of the baseline if there is one."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from math import exp

from edge.baseline.bands import BAND_WIDTH, Band
from edge.baseline.distance import LIMIT_DB, Distance, distance
from edge.detectors import bearing, belt, electrical, gear, level, shaft, unexplained, vanes
from edge.detectors.finding import Finding, gravest_first
from edge.detectors.observation import Observation
from edge.dsp.analysis import Analysis
from edge.indicators.snapshots import resolves_lines
from edge.model.bundle import Model
from firmware_bridge.stream import Unit

Detector = Callable[[Observation], Iterable[Finding]]
# Those that name a cause come first. The last ones report what is left over.
DETECTORS: list[Detector] = [
    bearing.detect,
    gear.detect,
    electrical.detect,
    vanes.detect,
    belt.detect,
    shaft.detect,
    unexplained.detect,
    level.detect,
]
_RATTLE, _KNOCK_DB = 0.6, 2.0


@dataclass(frozen=True)
class Diagnosis:
    analysis: Analysis
    label: str
    probabilities: dict[str, float]
    evidence: list[str]
    findings: tuple[Finding, ...]  # the gravest first
    bearing: bearing.BearingVerdict
    band: Band | None = None  # the nearest in speed
    in_band: bool = False
    distance: Distance | None = None

    @property
    def stands_out(self) -> bool:
        """Whether the levels are further from the baseline's than load and speed explain."""
        return self.distance is not None and self.distance.excess_db > LIMIT_DB

    @property
    def rattles(self) -> bool:
        """Whether `normal` may only mean that a changing speed has wiped the lines out."""
        analysis = self.analysis
        if self.label != "normal" or analysis.source in ("measured", "estimated", "tachometer"):
            return False
        if analysis.envelopes.families or not resolves_lines(analysis):
            return False
        usual = self.band.reference.impulsiveness if self.band else 0.0
        return (
            analysis.impulsiveness > max(_RATTLE, 2 * usual)
            and analysis.envelopes.passing_db(0.5) < _KNOCK_DB
        )


def diagnose(
    model: Model,
    analysis: Analysis,
    band: Band | None = None,
    unit: Unit | None = None,
    elsewhere: tuple[Finding, ...] = (),
) -> Diagnosis:
    """`elsewhere` are the findings of bearings on other shafts, which may rest on earlier windows too."""
    in_band = band is not None and band.distance(analysis.shaft_hz) <= BAND_WIDTH
    apart = distance(analysis, band, in_band) if band else None
    verdict = bearing.judge(model, analysis, band)
    seen = Observation(analysis, unit, band, in_band, apart, verdict, elsewhere)
    for detector in DETECTORS if resolves_lines(analysis) else (bearing.detect, level.detect):
        if findings := tuple(detector(seen)):
            seen = replace(seen, findings=seen.findings + findings)
    findings = gravest_first(seen.findings)
    label, odds = verdict.label, verdict.probabilities
    evidence = verdict.evidence if label != "normal" else []
    evidence = [*evidence, *(each.evidence for each in findings if each.evidence not in evidence)]
    risen = any(each.kind in ("unexplained", "lubrication") and each.severity != "watch" for each in findings)
    if label == "normal" and apart and (apart.excess_db > LIMIT_DB or risen):
        # Plainly abnormal, with no element of the bearing to explain it.
        left = odds["normal"] / (1 + exp(1 + 0.3 * min(max(apart.excess_db - LIMIT_DB, 0), 40)))
        label, odds = (
            "unlocated",
            odds | {"normal": left, "unlocated": odds.get("unlocated", 0) + odds["normal"] - left},
        )
    evidence += [each for each in verdict.evidence if each not in evidence]
    return Diagnosis(analysis, label, odds, evidence, findings, verdict, band, in_band, apart)
