"""Decides whether windows that differ from the baseline are safe to learn as normal."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import exp
from statistics import median

from edge.baseline.bands import BAND_WIDTH, Band
from edge.baseline.distance import LIMIT_DB, SHAFT_RISE_DB, Distance, distance
from edge.baseline.training_set import narrowed
from edge.detectors.bearing import SURE, judge_as_shipped
from edge.dsp.analysis import Analysis
from edge.model.bundle import Model

_FAULTY_SHARE = 0.25
_MARGIN_DB = 0.5  # learning ends a little short of the limit, so that the state does not flap there
_QUIETER_DB = 14.0
NO_LOAD_DB = 9.0  # of distance from the baseline, which has already allowed for load


@dataclass(frozen=True)
class Signs:
    """What speaks against one window. All is measured against what a person approved, never an adaptation."""

    fault: str | None
    belief: float  # in any fault
    impulsiveness: float  # as a multiple of what is allowed
    distance: Distance

    @classmethod
    def of(cls, model: Model, analysis: Analysis, band: Band, in_band: bool) -> Signs:
        verdict = judge_as_shipped(model, analysis, band)
        fault = next(iter(verdict.evidence), "faint lines of a bearing fault") if verdict.damaged else None
        allowed = (1.5 if in_band else 2.0) * band.reference.impulsiveness + 0.1
        return cls(fault, verdict.belief, analysis.impulsiveness / allowed, distance(analysis, band, in_band))

    @classmethod
    def against(cls, model: Model, analysis: Analysis, band: Band) -> Signs:
        """For a band of any speed and bandwidth."""
        top_hz = min(analysis.top_hz, band.reference.top_hz)
        analysis = analysis if analysis.top_hz == top_hz else analysis.within(top_hz)
        in_band = band.distance(analysis.shaft_hz) <= BAND_WIDTH
        signs = cls.of(model, analysis, narrowed(band, model, top_hz), in_band)
        # The further the speed, the less the baseline says of how impulsive the healthy machine is.
        return replace(signs, impulsiveness=signs.impulsiveness * exp(-band.distance(analysis.shaft_hz) / 2))

    @property
    def beyond_load(self) -> str | None:
        """The evidence, if the signal has risen as no other load would make it."""
        apart = self.distance
        if apart.excess_db <= LIMIT_DB or apart.shaft_db > SHAFT_RISE_DB:
            return None
        if self.belief > SURE:
            return f"{self.fault}. {apart.cause}"
        return apart.cause if apart.noise_db > NO_LOAD_DB else None


def fault_signs(signs: Sequence[Signs]) -> str | None:
    """What not even a person should accept lightly."""
    faults = [each.fault for each in signs if each.fault]
    if len(faults) > _FAULTY_SHARE * len(signs):
        return f"there is evidence of a fault ({faults[-1]})"
    if median(each.impulsiveness for each in signs) > 1:
        return "the signal has become impulsive, as when parts knock"
    return None


def objection(signs: Sequence[Signs], running_in: bool = False) -> str | None:
    """Why these windows must not be learned without a person, if they must not."""
    if reason := fault_signs(signs):
        return reason
    middle = sorted((each.distance for each in signs), key=lambda apart: apart.excess_db)[len(signs) // 2]
    if middle.excess_db > LIMIT_DB - _MARGIN_DB:
        return f"it is too far from the commissioning baseline ({middle.cause})"
    if middle.drop_db > _QUIETER_DB and not running_in:
        return f"the level is {middle.drop_db:.0f} dB below the baseline: the sensor may have come loose"
    return None
