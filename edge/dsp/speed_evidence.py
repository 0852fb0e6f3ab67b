"""How well each of several speeds explains the lines of a window, as a log-likelihood ratio.

Each line counts once, for its likeliest cause: a harmonic of the shaft, a line of a race with its sidebands,
mains hum, or a harmonic of a family that is there at any speed. So twenty harmonics of one fault weigh little
more than one, and cannot pull the speed to where they would be the shaft's.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from edge.dsp.arrays import Doubles, Floats, Indexes
from edge.dsp.envelope import DIRECT, PLAIN_SUM, Envelopes
from edge.dsp.peaks import Peaks
from edge.machine.components import Bearing

RACE_ORDERS = 2.3, 16.0  # of any bearing
_MOST_PEAKS = 40  # in each of the two spectra
_HARMONICS = np.arange(26.0)
# The chance that a harmonic shows, in the spectrum itself and then in the envelope. None does beyond.
_SHAFT_CHANCES = np.concatenate(
    [
        (_HARMONICS > 0) * (_HARMONICS < 25) * top * np.maximum(_HARMONICS, 1) ** -fall
        for top, fall in ((1, 0.6), (0.5, 1))
    ]
).astype(np.float32)
# By the number of shaft turns from a harmonic of the race: for an outer race, an inner one, and either.
_SIDEBAND_CHANCES = np.array(
    [[1, 0.1, 0.03, 0, 0, 0], [1, 0.6, 0.35, 0.15, 0.05, 0], [1, 0.3, 0.15, 0.05, 0, 0]], np.float32
)
_CAGE_CHANCES = np.array([0.15, 0, 0.1], np.float32)
_OUTER, _INNER, _EITHER = range(3)
_RACE_COST = 2.5  # most machines have no fault
_STRONG_RACE = 25.0  # times the floor


def _groups() -> Floats:
    """Sums the harmonics of both spectra: 1 to 3 apart, then odd, even, every third, and high ones."""
    k = _HARMONICS
    low = (k > 3) & (k <= 10)
    sets = [k == 1, k == 2, k == 3, low & (k % 2 == 1), low & (k % 2 == 0), (k > 3) & (k % 3 == 0), k > 10]
    return np.kron(np.transpose(sets)[None], np.eye(2)[:, None]).reshape(2 * len(k), -1).astype(np.float32)


_GROUPS = _groups()
# Columns of the evidence. From FIRST on come the groups of harmonics, in the spectrum and in the envelope.
CLARITY, RACE, RACE_SHARE, _RACE_MISFIT, _RACE_HEIGHT, UNEXPLAINED, GIVEN, _SLOWER, _TONE, FIRST = range(10)
_FIGURES = FIRST + _GROUPS.shape[1]


def near_mains(hz: Doubles, within_hz: float) -> NDArray[np.bool_]:
    off_hz = np.minimum(*(np.abs(hz - np.rint(hz / mains) * mains) for mains in (50, 60)))
    near: NDArray[np.bool_] = (off_hz < within_hz + 0.001 * hz) & (hz > 25)
    return near


@dataclass(frozen=True)
class Lines:
    """The peaks of the spectrum itself, then those of the envelope. Speeds are in bins too."""

    bins: Floats
    heights: Floats
    bin_hz: float
    direct: int  # how many are of the spectrum itself
    precision: Floats  # one over the standard deviation of a line's place
    odds: Floats  # for a cause that is sure to make a line just here, against chance
    anyway: Floats  # one plus the odds of the causes that do not depend on the speed

    @classmethod
    def of(cls, envelopes: Envelopes, with_families: bool = True) -> Lines:
        rows = envelopes.lines[DIRECT], np.maximum(envelopes.impacts, envelopes.lines[PLAIN_SUM])
        direct, envelope = Peaks.of(rows[0], 5.0, _MOST_PEAKS), Peaks.of(rows[1], 9.0, _MOST_PEAKS)
        bins, count = np.concatenate([direct.bins, envelope.bins]), len(direct.bins)
        heights = np.concatenate([direct.heights, envelope.heights])
        precision = np.reciprocal(np.float32(0.3) + np.float32(0.0009) * bins)
        # Low peaks are mostly noise, and where there are many lines any speed meets some.
        over_noise = heights - 7
        over_noise[count:] -= 4
        odds = precision * np.sqrt(heights) / (1 + np.exp(-over_noise))
        odds[:count] *= 0.06 * len(rows[0]) / (count + 12)
        odds[count:] *= 0.06 * len(rows[1]) / (len(envelope.bins) + 12)
        chance = near_mains(bins * envelopes.bin_hz, 0.5 * envelopes.bin_hz) * np.float32(0.15)
        for family in envelopes.families if with_families else ():
            spacing = family.hz / envelopes.bin_hz
            harmonic = np.rint(bins / spacing)
            member = (np.abs(bins - harmonic * spacing) * precision < 3) & (
                harmonic <= family.harmonics[-1] + 2
            )
            # Impacts make tones as well, but so does a shaft that knocks.
            member[:count] &= family.height > 4 * _STRONG_RACE
            np.maximum(chance, member * np.where(harmonic > 1, np.float32(0.5), np.float32(0.02)), out=chance)
        return cls(bins, heights, envelopes.bin_hz, count, precision, odds, 1 + chance * odds)

    def evidence(self, speeds: Floats, bearings: tuple[Bearing, ...]) -> tuple[Floats, Floats]:
        """The speeds, refined, and for each the figures by which it is ranked. None is negative."""
        shaft, harmonic = self.as_shaft(speeds)
        count, direct = len(speeds), self.direct
        figures = np.zeros((count, _FIGURES), np.float32)
        figures[:, CLARITY] = self.gains(shaft).sum(1)
        if len(self.strongest_impacts(1)):
            chances, costs = self.as_race(speeds, bearings)
            net = self.gains(np.maximum(chances, shaft[:, None])).sum(2) - costs - figures[:, CLARITY, None]
            best = np.arange(count), net.argmax(1)
            damaged = net[best] > 0
            chances = chances[best] * damaged[:, None]
            # An inner race's strongest line is often the shaft's own, with which its load swells.
            others = np.where((shaft > 0.1) & (harmonic < 3), 0, self.heights)[:, direct:]
            race = (others * (chances[:, direct:] > 0.5)).max(1)
            figures[:, RACE], figures[:, RACE_SHARE] = net[best] * damaged, race / (others.max(1) + 1)
            figures[:, _RACE_MISFIT], figures[:, _RACE_HEIGHT] = costs[best] * damaged, race / 10
            figures[:, UNEXPLAINED] = (others * (np.maximum(chances, shaft)[:, direct:] < 0.01)).max(1) / 10
            figures[:, CLARITY] += figures[:, RACE]
            shaft *= chances <= shaft
        figures[:, GIVEN] = bool(bearings)
        tones = self.heights[:direct] / 10
        slower = (self.bins[:direct] < 0.9 * speeds[:, None]) & (self.bins[:direct] > 0.3 * speeds[:, None])
        figures[:, _SLOWER] = (slower * tones).max(1, initial=0)
        figures[:, _TONE] = ((harmonic[:, :direct] == 1) * shaft[:, :direct] * tones).max(1, initial=0)
        groups = _GROUPS.take(self._teeth(harmonic), axis=0)
        figures[:, FIRST:] = (self.gains(shaft)[:, None] @ groups)[:, 0]
        return self.refined(speeds, shaft, harmonic), figures

    def _teeth(self, harmonic: Floats) -> Indexes:
        index = np.minimum(harmonic, len(_HARMONICS) - 1).astype(np.intp)
        index[:, self.direct :] += len(_HARMONICS)
        return index

    def as_shaft(self, speeds: Floats) -> tuple[Floats, Floats]:
        """(speeds, lines): the chance that the shaft makes each line, and which harmonic it would be."""
        harmonic = np.rint(self.bins / speeds[:, None])
        return _SHAFT_CHANCES.take(self._teeth(harmonic)) * self._fit(harmonic * speeds[:, None]), harmonic

    def gains(self, chances: Floats) -> Floats:
        gains: Floats = np.log1p(chances * (self.odds / self.anyway))
        return gains

    def refined(self, speeds: Floats, chances: Floats, harmonic: Floats) -> Floats:
        """The speeds that fit those harmonics best. One that has none stays."""
        weighted = np.square(self.gains(chances) * self.precision) * harmonic
        fitted: Floats = (weighted @ self.bins + speeds) / ((weighted * harmonic).sum(1) + 1)
        return fitted

    def strongest_impacts(self, count: int) -> Floats:
        heights = self.heights[self.direct :]
        strongest = heights.argsort()[: -count - 1 : -1]
        return self.bins[self.direct :][strongest[heights[strongest] > _STRONG_RACE]]

    def as_race(self, speeds: Floats, bearings: tuple[Bearing, ...]) -> tuple[Floats, Floats]:
        """(speeds, races, lines): the chance that a damaged race makes each line; and what each race costs.

        A race is at the likeliest line near its order. Without a bearing, it is at one of the strongest.
        """
        bins, heights = self.bins[self.direct :], self.heights[self.direct :]
        if bearings:
            orders = np.array([order for each in bearings for order in (each.bpfo, each.bpfi)], np.float32)
            cage_orders = np.repeat([each.ftf for each in bearings], 2).astype(np.float32)[:, None]
            slips = np.square(bins / (speeds[:, None] * orders)[:, :, None] - 1)
            # Slip is mostly well under 1 %, but impacts can lock to the shaft from twice as far.
            misfits = np.minimum(slips * (0.5 / 0.005**2), 1.5 + slips * (0.5 / 0.012**2))
            chosen = (np.log(heights) - misfits).argmax(2)
            rates, kinds = bins[chosen], np.tile([_OUTER, _INNER], len(bearings))
            costs = np.take_along_axis(misfits, chosen[:, :, None], 2)[:, :, 0] + _RACE_COST
        else:
            rates = np.tile(bins[heights.argsort()[-4:]], (len(speeds), 1))
            cage_orders = np.full((rates.shape[1], 1), 0.4, np.float32)
            kinds, orders = np.full(rates.shape[1], _EITHER), rates / speeds[:, None]
            costs = np.where((orders > RACE_ORDERS[0]) & (orders < RACE_ORDERS[1]), _RACE_COST + 2.5, 1e3)
        rates, turn = rates[:, :, None], speeds[:, None, None]
        harmonic = np.maximum(np.rint(self.bins / rates), 1)
        turns = np.rint((self.bins - harmonic * rates) / turn)
        sideband = np.minimum(np.abs(turns), _SIDEBAND_CHANCES.shape[1] - 1).astype(np.intp)
        chances = _SIDEBAND_CHANCES[kinds[:, None], sideband] * self._fit(harmonic * rates + turns * turn)
        chances /= np.sqrt(harmonic)
        # The balls differ, so the impacts on an outer race also repeat with the cage.
        cage = rates / np.maximum(np.rint(rates / (turn * cage_orders)), 1)
        np.maximum(
            chances, self._fit(np.rint(self.bins / cage) * cage) * _CAGE_CHANCES[kinds, None], out=chances
        )
        chances[:, :, : self.direct] *= 0.5
        return chances, costs.astype(np.float32)

    def _fit(self, expected: Floats) -> Floats:
        misses = np.square((self.bins - expected) * self.precision)
        fit: Floats = np.exp(np.minimum(misses, 60, out=misses) * np.float32(-0.5))
        return fit
