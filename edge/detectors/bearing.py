"""The bearing detector: the network's verdict on a window, against the baseline's lines if there is one."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

from edge.baseline.bands import Band
from edge.baseline.healthy import Healthy
from edge.detectors.finding import Finding, Indicator
from edge.detectors.impacts import plain_damage, unplaced_impacts
from edge.detectors.observation import Observation
from edge.dsp.analysis import Analysis
from edge.indicators.snapshots import resolves_lines
from edge.model.bundle import Model
from edge.model.front_end import Damage
from edge.model.head import Head

SURE = 0.9
_WORN_GROWTH_DB = 4.0


@dataclass(frozen=True)
class BearingVerdict:
    label: str
    probabilities: dict[str, float]
    evidence: list[str]
    fault_db: float | None
    belief: float  # in any bearing fault
    damage: tuple[Damage, ...]  # with a worn baseline, only if it has grown
    faint: bool  # there are fault lines, but no deeper than sound bearings show
    score_ods: float | None

    @property
    def damaged(self) -> bool:
        return bool(self.damage)

    @property
    def plain(self) -> bool:
        return self.damaged and self.belief > SURE


def judge(model: Model, analysis: Analysis, band: Band | None = None, drift: bool = True) -> BearingVerdict:
    verdict = _against(model, analysis, band, drift)
    if verdict.label != "normal" or not (model.second_opinion and model.shipped):
        return verdict
    second = judge_as_shipped(model, analysis, band)
    if not second.plain:
        return verdict
    note = "The shipped model finds this. Your own calls the signal healthy, and may not know this machine"
    damage = tuple(replace(each, evidence=f"{each.evidence}. {note}") for each in second.damage)
    return replace(second, evidence=[*second.evidence, note], damage=damage, score_ods=verdict.score_ods)


def judge_as_shipped(model: Model, analysis: Analysis, band: Band | None) -> BearingVerdict:
    """With the shipped model and its own head, which nothing learned on a site has changed."""
    model = model.shipped or model
    return _against(
        model, analysis, band and replace(band, steps=(replace(band.steps[-1], head=model.head),)), False
    )


def _against(model: Model, analysis: Analysis, band: Band | None, drift: bool) -> BearingVerdict:
    if band is None:
        return _verdict(model, analysis, None, model.head, None)
    healthy = Healthy.stored(band.reference, band.shaft_hz)
    verdict = _verdict(model, analysis, healthy, band.steps[-1].head, band if drift else None)
    if not band.reference.worn:
        return verdict
    # The wear is still there to be named. What alarms is growth, or lines that are new.
    worn = judge(model, analysis)
    rise_db = float(healthy.rises_db(analysis)[1, 2:].max())
    grown = verdict.plain or (worn.damaged and rise_db > _WORN_GROWTH_DB)
    named = replace(worn, score_ods=verdict.score_ods) if worn.damaged else verdict
    note = "It has grown since it was stored as worn" if grown else "Stored as worn, and no worse since"
    return replace(named, evidence=[*named.evidence, note], damage=named.damage if grown else ())


def _verdict(
    model: Model, analysis: Analysis, healthy: Healthy | None, head: Head, scored_against: Band | None
) -> BearingVerdict:
    reading = model.front_end.read(analysis, healthy)
    embedded = model.extract(reading.features)
    score = scored_against.score_ods(reading.drift(embedded)) if scored_against else None
    if not resolves_lines(analysis):
        return _of_impacts(model, analysis, healthy, score)
    rows = model.head.probabilities(embedded)
    # A few synthetic faults can show where health ends at this site, but must not unsay a fault that a
    # head trained on thousands of machines has found.
    if head is not model.head and not (model.front_end.transfers and reading.pool(rows)[0] < 0.5):
        rows = head.probabilities(embedded)
    odds = dict(zip(model.labels, reading.pool(rows).tolist(), strict=True))
    belief = 1 - odds["normal"]
    likeliest = "normal" if belief <= 0.5 else max(model.labels[1:], key=odds.__getitem__)
    said = reading.explain(likeliest, embedded, rows)
    if said.label != likeliest:  # the evidence does not uphold it
        odds |= {said.label: odds[said.label] + odds[likeliest], likeliest: 0.0}
        belief = 1 - odds["normal"]
    damage = said.damage
    if said.label != "normal" and not damage:  # a class of the user's own, or a recipe that measures no line
        sentence = ". ".join(said.evidence) or f"The model finds {said.label!r}"
        damage = (Damage("bearing" if said.label == "unlocated" else said.label, None, sentence),)
    return BearingVerdict(said.label, odds, said.evidence, said.fault_db, belief, damage, said.faint, score)


def _of_impacts(
    model: Model, analysis: Analysis, healthy: Healthy | None, score_ods: float | None
) -> BearingVerdict:
    odds = dict.fromkeys(model.labels, 0.0)
    if (damage := plain_damage(analysis, healthy)) is None:
        doubts = [] if healthy else unplaced_impacts(analysis)
        return BearingVerdict("normal", odds | {"normal": 1.0}, doubts, None, 0.0, (), False, score_ods)
    label = "unlocated" if damage.kind == "bearing" else damage.kind
    return BearingVerdict(
        label, odds | {label: 1.0}, [damage.evidence], damage.db, 1.0, (damage,), False, score_ods
    )


def detect(seen: Observation) -> Iterator[Finding]:
    rms = seen.analysis.spectrum.mean_square**0.5
    for each in seen.bearing.damage:
        indicators = (
            Indicator("impacts", each.depth * rms, seen.unit or ""),
            Indicator("fault line", each.db, "dB"),
        )
        lines_hz = tuple(each.hz * k for k in (1, 2, 3) if each.hz)
        yield Finding(
            each.kind,
            "warning",
            each.evidence,
            each.part,
            seen.bearing.belief,
            indicators * bool(each.hz),
            lines_hz,
        )
