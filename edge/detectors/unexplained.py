"""Impacts at a steady rate that no other detector has explained: a press, a drive, a loose guard."""

from __future__ import annotations

from collections.abc import Iterator

from edge.baseline.healthy import Healthy
from edge.detectors.finding import BEARING_KINDS, Finding, Indicator
from edge.detectors.observation import Observation
from edge.dsp.envelope import WHITE, WHITE_SUM
from edge.dsp.harmonics import STRONG, Family
from edge.dsp.speed_evidence import RACE_ORDERS
from edge.indicators.foreign import is_foreign, may_be_a_bearing, on_the_mains, on_the_shaft
from edge.machine.attribution import attribute
from edge.model.evidence import depth, heights_text

# Of modulation, in the band where it is deepest. Without a baseline, many sound machines knock a little.
_DEPTH, _DEPTH_WITHOUT_BASELINE = 0.2, 0.35
_NEW = 60.0  # the first harmonics together, as a multiple of the floor or of the baseline's
_SHARP = 4  # harmonics
_SAME = 0.01


def detect(seen: Observation) -> Iterator[Finding]:
    """Reports the strongest such family, so that its condition does not flit between several."""
    analysis, envelopes = seen.analysis, seen.analysis.envelopes
    if envelopes.white.max() < STRONG:
        return
    lines = None
    for family in sorted(envelopes.families, key=lambda each: -each.height):
        order = family.hz / analysis.shaft_hz
        deep = max(depth(analysis, view, order) for view in range(WHITE.start, WHITE_SUM + 1))
        if deep < (_DEPTH if seen.band else _DEPTH_WITHOUT_BASELINE) or _explained(seen, family):
            continue
        if len(family.harmonics) < _SHARP and on_the_shaft(analysis, family):
            continue  # the smooth swell of vanes or of a seal
        if seen.band:
            if lines is None:
                lines = (
                    Healthy.stored(seen.band.reference, seen.band.shaft_hz).discount(analysis)[WHITE].max(0)
                )
            columns = [round(k * family.hz / envelopes.bin_hz) for k in family.harmonics[:4]]
            if lines.take(columns, mode="clip").sum() < _NEW:
                continue
        text = f"Impacts at {heights_text(family.hz, len(family.heights), max(family.heights))}"
        if not analysis.blind:
            cause = attribute(analysis.machine, analysis.shaft_hz, family.hz, 0.3 * envelopes.bin_hz)
            text += f": {order:.2f} x shaft speed. {cause.sentence}"
        level = Indicator("impacts", deep * analysis.spectrum.mean_square**0.5, seen.unit or "")
        lines_hz = tuple(k * family.hz for k in family.harmonics[:4])
        stranger = (
            order > RACE_ORDERS[0] and is_foreign(analysis, family) and may_be_a_bearing(analysis, family)
        )
        yield Finding("unexplained", "watch", text, None, 1.0, (level,), lines_hz, stranger)
        return


def _explained(seen: Observation, family: Family) -> bool:
    analysis = seen.analysis
    within_hz = _SAME * family.hz + analysis.envelopes.bin_hz
    if any(abs(hz - family.hz) < within_hz for hz in seen.explained_hz):
        return True
    if seen.bearing.label != "normal" or any(each.kind in BEARING_KINDS for each in seen.findings):
        # A damaged bearing also makes lines at every sum of its own rates and the shaft's.
        return not (on_the_mains(analysis, family) and is_foreign(analysis, family))
    return seen.bearing.faint and not is_foreign(analysis, family)
