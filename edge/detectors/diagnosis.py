"""What one window shows by itself, in the light of the baseline if there is one."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from math import exp

from edge.baseline.bands import BAND_WIDTH, Band
from edge.baseline.confirmation import Confirmation
from edge.baseline.distance import LIMIT_DB, Distance, distance
from edge.baseline.drift import DRIFT_LIMIT
from edge.baseline.excuses import excusing, may_excuse
from edge.detectors import bearing, belt, confirmed, electrical, gear, level, shaft, unexplained, vanes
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
    excused: bool = False  # it was judged against a confirmed false alarm too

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
    confirmations: Sequence[Confirmation] = (),
) -> Diagnosis:
    """`elsewhere` are the findings of bearings on other shafts, which may rest on earlier windows too."""
    found = _against(model, analysis, band, unit, elsewhere, confirmations)
    calm = found.label == "normal" and not found.findings and (found.bearing.score_ods or 0) <= DRIFT_LIMIT
    if calm or (widened := excusing(model, analysis, band, confirmations)) is None:
        return found
    excused = _against(model, analysis, widened, unit, elsewhere, confirmations, widened=True)
    if band is None:  # a false alarm is no baseline
        excused = replace(excused, distance=None, bearing=replace(excused.bearing, score_ods=None))
    if not _only_excuses(excused, found, confirmations):
        return found
    return replace(excused, band=band, in_band=found.in_band, excused=True)


def _only_excuses(excused: Diagnosis, found: Diagnosis, confirmations: Sequence[Confirmation]) -> bool:
    """Whether the false alarms explain something, while they neither hide other damage nor blame any anew."""
    if excused.bearing.damaged and found.label in ("normal", "unlocated"):
        return False
    gone = {each.kind for each in found.bearing.damage} - {each.kind for each in excused.bearing.damage}
    if not all(may_excuse(kind, found.analysis, confirmations) for kind in gone):
        return False
    less_drift = (excused.bearing.score_ods or 0) < (found.bearing.score_ods or 0)
    return less_drift or excused.label != found.label or len(excused.findings) < len(found.findings)


def _against(
    model: Model,
    analysis: Analysis,
    band: Band | None,
    unit: Unit | None,
    elsewhere: tuple[Finding, ...],
    confirmations: Sequence[Confirmation],
    widened: bool = False,
) -> Diagnosis:
    in_band = band is not None and band.distance(analysis.shaft_hz) <= BAND_WIDTH
    apart = distance(analysis, band, in_band) if band else None
    verdict = bearing.judge(model, analysis, band)
    if widened and band:
        verdict = confirmed.excused(verdict, analysis, band)
    seen = Observation(analysis, unit, band, in_band, apart, verdict, elsewhere)
    if match := confirmed.best_match(model, seen, confirmations):
        seen = replace(seen, bearing=(verdict := confirmed.named(verdict, match)))
    for detector in DETECTORS if resolves_lines(analysis) else (bearing.detect, level.detect):
        if findings := tuple(detector(seen)):
            seen = replace(seen, findings=seen.findings + findings)
    findings = gravest_first(confirmed.renamed(seen.findings, match) if match else seen.findings)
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
