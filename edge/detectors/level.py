"""A rise over the baseline that no line explains."""

from __future__ import annotations

from collections.abc import Iterator

from edge.baseline.distance import LIMIT_DB
from edge.detectors.finding import Finding, Indicator
from edge.detectors.observation import Observation

ALARM_DB = 12.0


def detect(seen: Observation) -> Iterator[Finding]:
    apart = seen.distance
    if apart and apart.excess_db > LIMIT_DB and not seen.findings:
        rise = Indicator("level", apart.excess_db, "dB", apart.excess_db)
        yield Finding(
            "unexplained",
            "warning" if apart.noise_db > ALARM_DB else "watch",
            apart.cause,
            indicators=(rise,),
        )
