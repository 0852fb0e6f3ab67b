"""What confirmations make of a window: a confirmed fault gives its name, and a false alarm its excuse."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from edge.baseline.bands import Band
from edge.baseline.condition import is_bearing_damage, label_of
from edge.baseline.confirmation import Confirmation
from edge.baseline.distance import LIMIT_DB
from edge.baseline.healthy import Healthy
from edge.baseline.resemblance import Heard
from edge.detectors.bearing import BearingVerdict
from edge.detectors.finding import Finding
from edge.detectors.observation import Observation
from edge.dsp.analysis import Analysis
from edge.dsp.envelope import DIRECT
from edge.indicators.families import HARMONICS, NEIGHBOURS
from edge.model.bundle import Model
from edge.model.front_end import Damage

_GROWN_DB = 3.0
_NOISE, _HIGH = 14.0, 56.0  # times the floor


class Match(NamedTuple):
    confirmation: Confirmation
    likeness: float

    @property
    def evidence(self) -> str:
        kind, day = self.confirmation.kind, self.confirmation.sign_off.time[:10]
        return f"The bands and lines are like those of the fault that was confirmed as {kind} on {day}"


def best_match(model: Model, seen: Observation, confirmations: Sequence[Confirmation]) -> Match | None:
    """A fault that sounds much like the healthy machine only names what is abnormal already."""
    abnormal = seen.bearing.damaged or (seen.distance is not None and seen.distance.excess_db > LIMIT_DB)
    worn = seen.band is not None and seen.band.reference.worn  # the fault may have been accepted
    faults = [c for c in confirmations if c.kind != "normal" and (abnormal or (c.distinct and not worn))]
    heard = Heard(model, seen.analysis)
    best = max((Match(each, heard.likeness(each)) for each in faults), key=lambda m: m.likeness, default=None)
    return best if best and best.likeness > 0.5 else None


def named(verdict: BearingVerdict, match: Match) -> BearingVerdict:
    """The network's verdict, with the part that a person found for such a signal."""
    kind = match.confirmation.kind
    if not is_bearing_damage(kind) or (verdict.damaged and kind in ("bearing", verdict.label)):
        return verdict
    label, share = label_of(kind), match.likeness
    odds = {each: (1 - share) * p for each, p in verdict.probabilities.items()}
    odds[label] = odds.get(label, 0) + share
    own = next((each for each in verdict.damage if each.kind == kind), Damage(kind, None, match.evidence))
    evidence = [match.evidence, *verdict.evidence]
    return replace(
        verdict, label=label, probabilities=odds, evidence=evidence, belief=1 - odds["normal"], damage=(own,)
    )


def excused(verdict: BearingVerdict, analysis: Analysis, widened: Band) -> BearingVerdict:
    """The network is wary of very high lines, even known ones. A person has settled these, at this height."""
    healthy = Healthy.stored(widened.reference, widened.shaft_hz)
    if not verdict.damaged or healthy.rises_db(analysis)[1, 2:].max() > _GROWN_DB:
        return verdict
    heard, left = analysis.envelopes.lines[:DIRECT], healthy.discount(analysis)[:DIRECT]
    for each in verdict.damage:
        at = np.rint(each.hz * HARMONICS / analysis.envelopes.bin_hz).astype(np.intp) + NEIGHBOURS
        if left.take(at, 1, mode="clip").max() > _NOISE or heard.take(at, 1, mode="clip").max() < _HIGH:
            return verdict
    odds = dict.fromkeys(verdict.probabilities, 0.0) | {"normal": 1.0}
    evidence = [f"{verdict.damage[0].evidence}: no higher than in a confirmed false alarm"]
    return replace(verdict, label="normal", probabilities=odds, evidence=evidence, belief=0.0, damage=())


def renamed(findings: Sequence[Finding], match: Match) -> Iterator[Finding]:
    """A confirmed fault of another part than the bearing gives its name to what no detector explains."""
    kind = match.confirmation.kind
    is_news = not is_bearing_damage(kind) and all(each.kind != kind for each in findings)
    for each in findings:
        if is_news and each.kind == "unexplained":
            yield replace(each, kind=kind, evidence=f"{each.evidence}. {match.evidence}")
        else:
            yield each
