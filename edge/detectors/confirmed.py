"""Names a window after the confirmed fault that it resembles."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from edge.baseline.condition import is_bearing_damage, label_of
from edge.baseline.confirmation import Confirmation
from edge.baseline.distance import LIMIT_DB
from edge.baseline.resemblance import Heard
from edge.detectors.bearing import BearingVerdict
from edge.detectors.finding import Finding
from edge.detectors.observation import Observation
from edge.model.bundle import Model
from edge.model.front_end import Damage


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


def renamed(findings: Sequence[Finding], match: Match) -> Iterator[Finding]:
    """A confirmed fault of another part than the bearing gives its name to what no detector explains."""
    kind = match.confirmation.kind
    is_news = not is_bearing_damage(kind) and all(each.kind != kind for each in findings)
    for each in findings:
        if is_news and each.kind == "unexplained":
            yield replace(each, kind=kind, evidence=f"{each.evidence}. {match.evidence}")
        else:
            yield each
