"""The shaft speed, measured from the lines of one window.

A healthy machine shows its speed as harmonics in the spectrum itself; a faulty one also in the envelope,
and through the fault's own lines. All three vote.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from edge.dsp.arrays import Doubles, Floats, Indexes, averager
from edge.dsp.envelope import DIRECT, PLAIN, PLAIN_SUM, WHITE, WHITE_SUM, Envelopes, evidence_of
from edge.machine.components import Bearing

STATED_TOLERANCE = 0.07  # nameplates and MEMS clocks are each a few percent off
CLEAR = 3.0  # the clarity from which a speed counts as measured; noise alone seldom reaches it
_STEP, _WIDE_STEP = 0.0005, 0.002  # a wide search only has to find the neighbourhood
_DIRECT_HARMONICS = np.arange(1, 21)
_ENVELOPE_HARMONICS = np.arange(1, 9)
_FAULT_HARMONICS = np.arange(1, 5)
_SLIPS = np.linspace(-0.016, 0.016, 17)
_SLIP_COST = (0.5 * (_SLIPS / 0.006) ** 2).astype(np.float32)[:, None]


@dataclass(frozen=True)
class Search:
    """Where to look. With `expected_hz`, speeds far from it need more evidence."""

    low_hz: float
    high_hz: float
    expected_hz: float | None = None

    @classmethod
    def near(cls, shaft_hz: float, tolerance: float = STATED_TOLERANCE) -> Search:
        return cls(shaft_hz / (1 + tolerance), shaft_hz * (1 + tolerance), shaft_hz)

    @property
    def wide(self) -> bool:
        """Whether half or twice the true speed may be taken for it."""
        return self.high_hz > 1.45 * self.low_hz


@dataclass(frozen=True)
class Measured:
    shaft_hz: float
    clarity: float  # how far the evidence for this speed stands above that for the others


def measure_speed(envelopes: Envelopes, search: Search, bearings: tuple[Bearing, ...]) -> Measured:
    lines = envelopes.lines
    grid = _grid(search, envelopes.bin_hz, lines.shape[1], bearings)
    direct, summed, plain, white = evidence_of(
        np.array(
            [
                lines[DIRECT],
                np.maximum(lines[PLAIN_SUM], lines[WHITE_SUM]),
                lines[PLAIN].max(0),
                lines[WHITE].max(0),
            ]
        )
    )
    shaft_lines = np.concatenate([direct * grid.off_mains, summed * grid.off_mains])
    shaft = grid.weights @ shaft_lines.take(grid.harmonics)
    shaft -= shaft @ averager(len(shaft))
    if search.wide:
        # At twice the true speed every tooth of the comb finds a line, but so do the gaps between them.
        gaps = grid.weights @ shaft_lines.take(grid.gaps)
        shaft -= np.maximum(gaps - gaps.mean(), 0)
    score = shaft
    if search.wide:
        # The shaft is the slowest thing in most machines: a strong line well below speaks against a speed.
        strongest = np.maximum(direct, summed)
        strongest[: grid.harmonics[0, 0]] = 0
        below = np.maximum.accumulate(strongest).take((0.9 * grid.harmonics[0]).astype(np.intp))
        score = shaft - 2 * np.maximum(below - 2.5, 0)
    if len(grid.faults):
        combs = (grid.fault_weights @ (0.35 * plain + 0.65 * white).take(grid.faults)).max(0)
        # Noise, and the weak lines of a healthy bearing, must not pull the speed towards a fault.
        combs = np.maximum(combs - (combs @ averager(len(combs)) + 1.5), 0)
        if combs.any():
            combs[1:] = np.maximum(combs[1:], combs[:-1])
            score = score + np.maximum((combs.take(grid.slipped) - _SLIP_COST).max(0), 0)
    best = int((score - grid.surprise).argmax())
    clarity = float(score[best])
    if clarity - grid.surprise[best] < CLEAR and search.expected_hz is not None:
        return Measured(search.expected_hz, 0.0)
    # The top is flat for as long as each tooth stays on its bin: take its middle.
    around = slice(max(best - 4, 0), best + 5)
    weights = np.maximum(score[around] - 0.85 * clarity, 0) + 1e-9
    return Measured(float(grid.speeds_hz[around] @ weights / weights.sum()), clarity)


def near_mains(hz: Doubles, within_hz: float) -> NDArray[np.bool_]:
    off_hz = np.minimum(*(np.abs(hz - np.rint(hz / mains) * mains) for mains in (50, 60)))
    near: NDArray[np.bool_] = off_hz < within_hz + 0.001 * hz
    return near


@dataclass(frozen=True)
class _Grid:
    speeds_hz: Doubles
    surprise: Doubles
    off_mains: Floats
    weights: Floats
    harmonics: Indexes  # (teeth, speeds), into the direct and the envelope spectrum laid end to end
    gaps: Indexes
    fault_weights: Floats
    faults: Indexes  # (faults, teeth, speeds and a margin for slip)
    slipped: Indexes  # (slips, speeds), into that last axis


@lru_cache(maxsize=24)
def _grid(search: Search, bin_hz: float, bins: int, bearings: tuple[Bearing, ...]) -> _Grid:
    step = _WIDE_STEP if search.wide else _STEP
    slips = np.rint(_SLIPS / step).astype(np.intp)
    margin = int(slips[-1])
    count = int(np.log(search.high_hz / search.low_hz) / step) + 1
    padded = search.low_hz * np.exp(step * np.arange(-margin, count + margin))
    speeds = padded[margin:-margin]

    def teeth(orders: Doubles, speeds_hz: Doubles) -> Indexes:
        return np.minimum(np.rint(orders[..., None] * speeds_hz / bin_hz), bins - 1).astype(np.intp)

    def comb(shift: float) -> Indexes:
        return np.vstack(
            [teeth(_DIRECT_HARMONICS - shift, speeds), teeth(_ENVELOPE_HARMONICS - shift, speeds) + bins]
        )

    if search.wide:  # a fault's family is a fine comb too, but it is seldom strong low in the spectrum itself
        weights = [1.8 * _DIRECT_HARMONICS**-0.8, 0.5 / _ENVELOPE_HARMONICS]
    else:
        weights = [_DIRECT_HARMONICS**-0.4, 0.55 * _ENVELOPE_HARMONICS**-0.5]
    # Impacts that come a whole number of times a turn would count the shaft's harmonics a second time.
    orders = np.array(
        [q for b in bearings for q in (b.bpfo, b.bpfi, 2 * b.bsf) if abs(round(q) / q - 1) > 0.007]
    )
    return _Grid(
        speeds,
        0.5 * (np.log(speeds / (search.expected_hz or speeds)) / 0.03) ** 2,
        _off_mains(bin_hz, -(-bins // 1024) * 1024)[:bins],
        np.concatenate(weights).astype(np.float32),
        comb(0),
        comb(0.5) if search.wide else np.empty(0, np.intp),
        (_FAULT_HARMONICS**-0.3).astype(np.float32),
        teeth(orders[:, None] * _FAULT_HARMONICS, padded),
        np.arange(count) + margin + slips[:, None],
    )


@lru_cache(maxsize=8)
def _off_mains(bin_hz: float, bins: int) -> Floats:
    """An induction motor turns just below a fraction of the mains, whose hum would pass for its harmonics."""
    return np.where(near_mains(np.arange(bins) * bin_hz, bin_hz), 0.5, 1).astype(np.float32)
