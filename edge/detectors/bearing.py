"""What one window shows by itself, in the light of the baseline if there is one."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from math import exp, inf, log

import numpy as np

from edge.baseline.bands import BAND_WIDTH, Band
from edge.baseline.distance import LIMIT_DB, Distance, distance, expected_lines
from edge.baseline.healthy_lines import KnownLines
from edge.detectors.finding import Finding, Indicator
from edge.detectors.observation import Observation
from edge.dsp.analysis import Analysis
from edge.dsp.arrays import Doubles, Floats
from edge.dsp.other_views import other_views
from edge.dsp.second_guess import has_shaft_line
from edge.model.bundle import Model
from edge.model.front_end import Explanation, Reading
from edge.model.head import Head

SURE = 0.9
_DEEP = 2.5  # lines this plain are a fault even where the model wavers, as between a race and looseness
_FAINT_BELIEF = 0.45  # the most, for lines that a sound bearing may show as well
_UNEXPLAINED = 0.06  # an element needs more belief than this to be blamed for a rise in level
_OVERRULED = 0.7  # of the belief in two elements, what goes to the one that the evidence prefers
SHAFT_RISE_DB = 8.0
_THIN, _FEW_WINDOWS = 1.8, 3
_WORN_GROWTH_DB = 4.0


@dataclass(frozen=True)
class _Draft:
    analysis: Analysis
    finding: Explanation
    probabilities: dict[str, float]
    fault_belief: float  # from the lines alone
    impacts: bool  # a bearing fault, as opposed to a machine that has only changed
    band: Band | None = None  # the nearest in speed
    in_band: bool = False
    distance: Distance | None = None
    score_ods: float | None = None

    @property
    def clearly_faulty(self) -> bool:
        """Beyond what a sound bearing shows. Only meaningful where no baseline was used."""
        return self.fault_belief > SURE or (self.impacts and _DEEP < self.finding.plainness < inf)

    def overruled(self, second: _Draft) -> _Draft:
        """With the fault that another view of the same window has shown, at that view's speed."""
        return replace(
            self,
            analysis=self.analysis if second.analysis.shaft_hz == self.analysis.shaft_hz else second.analysis,
            finding=second.finding,
            probabilities=second.probabilities,
            fault_belief=second.fault_belief,
            impacts=True,
        )

    @property
    def stands_out(self) -> bool:
        return self.distance is not None and self.distance.excess_db > LIMIT_DB


@dataclass(frozen=True)
class _Opinion:
    reading: Reading
    embedded: Floats
    rows: Doubles
    odds: Doubles

    @classmethod
    def of(cls, model: Model, analysis: Analysis, known: KnownLines | None, head: Head) -> _Opinion:
        reading = model.front_end.read(analysis, known)
        embedded = model.extract(reading.features)
        rows = head.probabilities(embedded)
        return cls(reading, embedded, rows, reading.pool(rows))


def _draft(model: Model, analysis: Analysis, band: Band | None = None, drift: bool = True) -> _Draft:
    result = _against(model, analysis, band, drift) if band else _cold(model, analysis)
    if result.impacts or result.in_band:
        return result
    # Before a window passes for healthy without a baseline: could a plain fault be hiding?
    for other in other_views(analysis):
        if (second := _cold(model, other)).clearly_faulty:
            return result.overruled(second)
    return result


def _cold(model: Model, analysis: Analysis) -> _Draft:
    return _cautious(_conclude(model, analysis, _Opinion.of(model, analysis, None, model.head), None))


def _against(model: Model, analysis: Analysis, band: Band, drift: bool) -> _Draft:
    in_band = band.distance(analysis.shaft_hz) <= BAND_WIDTH
    apart = distance(analysis, band, in_band)
    expected = expected_lines(analysis, band)
    opinion = _Opinion.of(model, analysis, expected, band.steps[-1].head)
    score = band.score_ods(opinion.reading.drift(opinion.embedded)) if drift else None
    if band.reference.worn:
        # The wear is still there to be named. What alarms is growth, or lines that are new.
        plain = _draft(model, analysis)
        grown = opinion.odds[0] < 1 - SURE or (plain.impacts and apart.rise_db > _WORN_GROWTH_DB)
        result = plain if plain.impacts else _conclude(model, analysis, opinion, apart)
        note = "It has grown since it was stored as worn" if grown else "Stored as worn, and no worse since"
        result = replace(
            result, impacts=grown, finding=replace(result.finding, evidence=[*result.finding.evidence, note])
        )
    else:
        if opinion.odds[0] < 0.5 and _may_mislead(analysis, band, expected, apart, opinion):
            cold = _cold(model, analysis).probabilities
            odds = np.array([cold[label] for label in model.labels])
            opinion = replace(opinion, odds=odds) if odds[0] > opinion.odds[0] else opinion
        elif not in_band and opinion.odds[0] < 0.5:
            # At another speed other healthy lines stand out, so a fault must also show without the baseline.
            plain_opinion = _Opinion.of(model, analysis, None, model.head)
            # Where it is sure, it has also seen the whole family of lines, and names it better.
            if not 1 - SURE < plain_opinion.odds[0] < opinion.odds[0]:
                opinion = plain_opinion
        result = _conclude(model, analysis, opinion, apart)
    return replace(result, band=band, in_band=in_band, distance=apart, score_ods=score)


def _may_mislead(
    analysis: Analysis, band: Band, expected: KnownLines, apart: Distance, opinion: _Opinion
) -> bool:
    """Whether lines that are new against this baseline may well be harmless."""
    # Lines grow with the length of the window, so a baseline of a few turns has not seen them all.
    if analysis.revolutions > _THIN * max(clip.revolutions for clip in band.reference.clips):
        return True
    if apart.noise_db > LIMIT_DB:
        return False
    # Faint lines come and go, so neither has one of a window or two.
    if band.reference.windows < _FEW_WINDOWS and opinion.odds[0] > (1 - SURE) / 2:
        return True
    return has_shaft_line(analysis) and expected.only_shaft_is_new(analysis)


def _conclude(model: Model, analysis: Analysis, opinion: _Opinion, apart: Distance | None) -> _Draft:
    odds = dict(zip(model.labels, opinion.odds.tolist(), strict=True))
    fault_belief = 1 - odds["normal"]
    odds = _with_levels(odds, analysis, apart) if apart else odds
    label = "normal" if odds["normal"] >= 0.5 else max(list(odds)[1:], key=odds.__getitem__)
    by_level = label == "unlocated" and fault_belief < 0.5
    finding = opinion.reading.explain("normal" if by_level else label, opinion.embedded, opinion.rows)
    if finding.label == "unlocated" and fault_belief < 0.5:
        by_level, finding = True, replace(finding, evidence=[])
    if apart and label != "normal" and (by_level or apart.excess_db > LIMIT_DB):
        finding = replace(
            finding,
            label="unlocated" if by_level else finding.label,
            evidence=[*finding.evidence, apart.cause],
        )
    if finding.label not in (label, "unlocated"):
        both = odds[label] + odds[finding.label]
        odds |= {finding.label: both * _OVERRULED, label: both * (1 - _OVERRULED)}
    elif finding.label != label:  # the belief in a fault stands, but not in its name
        odds = dict.fromkeys(odds, 0.0) | {"normal": odds["normal"], "unlocated": 1 - odds["normal"]}
    return _Draft(analysis, finding, odds, fault_belief, impacts=label != "normal" and not by_level)


def _cautious(result: _Draft) -> _Draft:
    """Sound bearings show faint lines too. Only a baseline can tell that such lines are new."""
    finding = result.finding
    if finding.plainness >= 1:
        return result
    share = _FAINT_BELIEF * finding.plainness**2
    odds = {label: share * p for label, p in result.probabilities.items()}
    odds["normal"] += 1 - share
    notes = [
        f"{each}: faint, as in many sound bearings. A baseline shows any growth"
        for each in finding.evidence[:1]
    ]
    return _Draft(
        result.analysis, Explanation("normal", notes, finding.fault_db), odds, 1 - odds["normal"], False
    )


def _with_levels(odds: dict[str, float], analysis: Analysis, apart: Distance) -> dict[str, float]:
    """What a higher level takes from `normal` goes to the faults that lines hint at, or to `unlocated`."""
    normal = odds["normal"]
    if not (doubt := _doubt(apart, normal)):
        return odds
    # Imbalance, misalignment and looseness raise the noise too, and then a hint is not enough.
    hinted = apart.shaft_db < SHAFT_RISE_DB and not analysis.knocks
    if not hinted and apart.excess_db <= LIMIT_DB:
        return odds
    kept = normal * exp(-doubt)
    left = kept / (kept + max(1 - normal, 0) + 1e-12)
    hints = {label: p * hinted for label, p in odds.items() if label != "normal"}
    hints["unlocated"] = hints.get("unlocated", 0) + _UNEXPLAINED
    share = (normal - left) / sum(hints.values())
    return {"normal": left} | {label: odds.get(label, 0) + share * hint for label, hint in hints.items()}


def _doubt(apart: Distance, normal: float) -> float:
    """How far the levels lower the log-odds of `normal`. Beyond the limit they always prevail."""
    if apart.excess_db > LIMIT_DB:
        log_odds = log((normal + 1e-12) / (max(1 - normal, 0) + 1e-12))
        return max(log_odds, 0) + 1 + 0.3 * min(apart.excess_db - LIMIT_DB, 40)
    # Below it, they only tip a balance that faint lines have all but tipped.
    return 0.5 * max(apart.noise_db - 1, 0) * (normal < 1 - 2 * _UNEXPLAINED)


@dataclass(frozen=True)
class BearingVerdict:
    label: str
    probabilities: dict[str, float]
    evidence: list[str]
    fault_db: float | None
    belief: float  # in any bearing fault
    damaged: bool  # the lines are a bearing fault's. With a worn baseline: they have grown
    plain: bool  # beyond doubt
    score_ods: float | None


def judge(model: Model, analysis: Analysis, band: Band | None = None, drift: bool = True) -> BearingVerdict:
    draft = _draft(model, analysis, band, drift)
    finding = draft.finding
    return BearingVerdict(
        finding.label,
        draft.probabilities,
        finding.evidence,
        finding.fault_db,
        draft.fault_belief,
        draft.impacts,
        draft.clearly_faulty,
        draft.score_ods,
    )


def detect(seen: Observation) -> Iterator[Finding]:
    verdict = seen.bearing
    if verdict.damaged:
        kind = "bearing" if verdict.label in ("unlocated", "normal") else verdict.label
        evidence = ". ".join(verdict.evidence) or f"the model finds {verdict.label!r}"
        line = Indicator("fault line", verdict.fault_db or 0.0, "dB")
        yield Finding(kind, "warning", evidence, belief=verdict.belief, indicators=(line,))
