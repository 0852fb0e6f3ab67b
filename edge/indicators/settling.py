"""Settles the orders of a bearing that is known only by its designation, from the lines of one window."""

from __future__ import annotations

from dataclasses import replace
from functools import lru_cache

import numpy as np

from edge.dsp.analysis import Analysis
from edge.dsp.arrays import Doubles, Floats
from edge.dsp.envelope import PLAIN_SUM, WHITE, evidence_of
from edge.machine.components import Bearing, EstimatedBearing

_HARMONICS = np.arange(1, 5)
_STEP = 0.003  # of the ball's share of the pitch diameter, which moves the orders by about as much
_SLIP = 0.008  # in the same terms
_LINE = 14.0  # over the floor; without one so high, nothing is looked for
_SETTLED = 6.0  # the evidence of four harmonics together: noise has about 3.5, and 5.5 at its best
_FUNDAMENTAL = 1.4  # the evidence of the first alone, or a family at twice the rate would do


def settled(analysis: Analysis) -> Analysis:
    """With an ordinary bearing for each estimated one whose races show lines. The others stay unknown."""
    machine = analysis.machine
    if not machine.estimated or analysis.blind:
        return analysis
    lines = analysis.envelopes.lines
    row = np.maximum(lines[WHITE].max(0), lines[PLAIN_SUM])
    # The shaft's own harmonics are no race's, and a comb beyond the spectrum's end finds nothing.
    on_shaft = np.rint(np.arange(len(row) / analysis.revolutions) * analysis.revolutions).astype(np.intp)
    row.put(on_shaft[:, None] + np.arange(-1, 2), 1.0, mode="clip")
    row[-1] = 1.0
    if row.max() < _LINE:
        return analysis
    evidence = evidence_of(row)
    found = [
        bearing for each in machine.estimated if (bearing := _best(each, evidence, analysis.revolutions))
    ]
    if not found:
        return analysis
    listed = [each for each in machine.bearings if each.name not in {bearing.name for bearing in found}]
    return replace(analysis, machine=replace(machine, bearings=(*listed, *found)))


def _best(estimated: EstimatedBearing, evidence: Floats, revolutions: float) -> Bearing | None:
    bearings, combs = _candidates(estimated)
    teeth = evidence.take(np.rint(combs * revolutions).astype(np.intp), mode="clip")
    scores = teeth.sum(2) * (teeth[..., 0] > _FUNDAMENTAL)
    best = int(scores.max(1).argmax())
    return bearings[best] if scores[best].max() > _SETTLED else None


@lru_cache(maxsize=32)
def _candidates(estimated: EstimatedBearing) -> tuple[list[Bearing], Doubles]:
    """The bearings of the range, and the orders of their lines as (bearings, races, harmonics)."""
    reach = estimated.ball_share * estimated.spread + _SLIP
    bearings = [
        estimated.with_geometry(elements, share)
        for elements in range(estimated.fewest, estimated.most + 1)
        for share in (estimated.ball_share + np.arange(-reach, reach, _STEP / 2)).tolist()
    ]
    return bearings, np.array([(each.bpfo, each.bpfi) for each in bearings])[..., None] * _HARMONICS
