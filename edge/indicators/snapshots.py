"""Pools the envelope spectra of snapshots that are each too short for a verdict.

The signals are never joined: between two snapshots the shaft's angle is lost, and a seam would pass for an
impact. Pooling brings a line out of the noise as a longer window would, but does not make it narrower.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import ceil

import numpy as np

from edge.baseline.bands import Clip
from edge.dsp import fft
from edge.dsp.analysis import Analysis, SpeedSource, candidates, covering, reach_orders, search_for
from edge.dsp.arrays import TINY, Floats
from edge.dsp.envelope import DIRECT, Envelopes
from edge.dsp.spectrum import LOG_MEAN_BIAS, Spectrum, local_floor
from edge.dsp.speed import CERTAIN, CLEAR, Search
from edge.dsp.windows import FULL_TURNS, RESOLVING_TURNS
from edge.machine.components import Machine

FINE = 8  # steps to a bin, in `fine_lines`
_SAME_SPEED, _SAME_RATE, _LONGER = 0.015, 0.003, 1.3
_MOST_BYTES = 1_000_000
_FLOOR_BINS = 24
# The mean cube root of noise in `Envelopes.lines`: in the envelopes' rows, and in the direct one.
_NOISE = np.array([1.1] * DIRECT + [0.89], np.float32)[:, None]


@dataclass(frozen=True, eq=False)
class Snapshot:
    clip: Clip
    envelopes: Envelopes
    levels_db: Floats  # as `Spectrum.levels_db`

    @cached_property
    def roots(self) -> Floats:
        """The cube root of a noise's power is nearly normal, whatever is averaged (Wilson and Hilferty)."""
        return np.cbrt(self.envelopes.lines)

    @cached_property
    def fine(self) -> Floats:
        return _fine_power(self.envelopes)


@dataclass(frozen=True)
class Pooled(Analysis):
    """Signal and levels are the latest snapshot's, so a sudden rise shows at once, and a knock only once."""

    snapshots: tuple[Snapshot, ...] = ()


def resolves_lines(analysis: Analysis) -> bool:
    """Whether a family's lines stand apart from their sidebands, as the network and most detectors need."""
    return analysis.revolutions >= RESOLVING_TURNS


def pooled_count(analysis: Analysis) -> int:
    return len(analysis.snapshots) if isinstance(analysis, Pooled) else 1


def pooled_levels_db(analysis: Analysis) -> Floats:
    if not isinstance(analysis, Pooled):
        return analysis.spectrum.levels_db
    levels_db: Floats = np.mean([each.levels_db for each in analysis.snapshots], axis=0)
    return levels_db


class Pool:
    """As many of the latest snapshots as make up one window, while their length and speed stay the same."""

    def __init__(self) -> None:
        self._snapshots: tuple[Snapshot, ...] = ()
        self._top_hz, self._length = 0.0, 0
        self.clips: tuple[Clip, ...] = ()  # all that has to be stored. They may be replaced from outside

    def analyse(
        self, centred: Floats, rate_hz: float, top_hz: float, machine: Machine, familiar_hz: Sequence[float]
    ) -> Analysis:
        earlier = self._alike(centred, rate_hz, top_hz, machine)
        # Lengths that vary a little are cut to one. A length that comes twice is the sensor's new one.
        repeated, self._length = centred.shape[1] == self._length, centred.shape[1]
        if earlier and _length(earlier[-1].clip) != self._length:
            earlier, centred = (
                ((), centred) if repeated else (earlier, centred[:, : _length(earlier[-1].clip)])
            )
        spectrum, search = Spectrum.of(centred, rate_hz, top_hz), search_for(machine, familiar_hz)
        own = covering(spectrum, search, reach_orders(machine))
        usual_hz = (hz for hz in familiar_hz if search.low_hz < hz < search.high_hz)
        assumed_hz = search.stated_hz or next(usual_hz, (search.low_hz * search.high_hz) ** 0.5)
        source: SpeedSource | None = "stated" if machine.rpm else None
        blind = not (machine.rpm or machine.rpm_range)
        alone = Analysis(centred, rate_hz, top_hz, machine, spectrum, own, assumed_hz, 0.0, source, blind)
        if machine.rpm_range and (alone := _measured(alone, search)).source:  # a drive may have moved on
            earlier = tuple(
                each for each in earlier if abs(each.clip.shaft_hz / alone.shaft_hz - 1) < _SAME_SPEED
            )
        latest = Snapshot(Clip.of(alone), own, spectrum.levels_db)
        count = min(ceil(FULL_TURNS / alone.revolutions), _MOST_BYTES // len(latest.clip.pcm) + 1)
        self._snapshots = snapshots = (*earlier, latest)[-count:]
        self.clips, self._top_hz = tuple(each.clip for each in snapshots), top_hz
        pooled = _measured(replace(alone, envelopes=_pooled(snapshots)), search)
        return Pooled(**vars(pooled), snapshots=snapshots)

    def _alike(
        self, centred: Floats, rate_hz: float, top_hz: float, machine: Machine
    ) -> tuple[Snapshot, ...]:
        def fits(clip: Clip) -> bool:
            return (
                clip.axes == len(centred)
                and 1 <= centred.shape[1] / _length(clip) < _LONGER
                and abs(clip.rate_hz / rate_hz - 1) < _SAME_RATE
                and abs((clip.machine.rpm or 1) / (machine.rpm or 1) - 1) < _SAME_SPEED
                and clip.machine.rpm_range == machine.rpm_range
            )

        def restored(clip: Clip) -> Snapshot:
            spectrum = Spectrum.of(clip.samples, clip.rate_hz, top_hz)
            envelopes = covering(spectrum, search_for(machine, ()), reach_orders(machine))
            return Snapshot(clip, envelopes, spectrum.levels_db)

        known = {each.clip: each for each in self._snapshots} if top_hz == self._top_hz else {}
        return tuple(known.get(clip) or restored(clip) for clip in self.clips if fits(clip))


def _measured(analysis: Analysis, search: Search) -> Analysis:
    """At the speed that the lines show, if they resolve one."""
    envelopes, machine = analysis.envelopes, analysis.machine
    if (search.stated_hz or search.high_hz) / envelopes.bin_hz < RESOLVING_TURNS:
        return analysis
    signal = analysis.steady, analysis.rate_hz, analysis.spectrum
    shaft_hz, clarity = candidates(*signal, envelopes, search, machine, settled=True).best(search)
    if shaft_hz / envelopes.bin_hz < RESOLVING_TURNS or clarity < (CERTAIN if search.wide else CLEAR):
        return analysis
    source: SpeedSource = "estimated" if analysis.blind else "measured"
    return replace(analysis, shaft_hz=shaft_hz, clarity=clarity, source=source)


def _length(clip: Clip) -> int:
    return len(clip.pcm) // 2 // clip.axes


def _pooled(snapshots: Sequence[Snapshot]) -> Envelopes:
    """Noise reads as in one spectrum, and a line as in one window of the snapshots' whole length."""
    latest, count = snapshots[-1].envelopes, len(snapshots)
    if count == 1:
        return latest
    mean = _robust_mean([each.roots for each in snapshots])
    mean *= _NOISE / _floor(mean, _FLOOR_BINS)
    roots = np.maximum(_NOISE + (mean - _NOISE) * np.float32(count**0.5), np.float32(0.1))
    lines = np.minimum(roots * roots * roots, count * mean * mean * mean)
    # A depth of modulation is a line times its floor, and must stay what it is.
    floor = _robust_mean([each.envelopes.floor for each in snapshots]) / np.float32(count)
    peakiness = np.sort([each.envelopes.peakiness for each in snapshots], axis=0)[(count - 1) // 2]
    return replace(latest, lines=lines, floor=floor, peakiness=peakiness)


def _robust_mean(tables: Sequence[Floats]) -> Floats:
    """Without the highest in each place, so that what one snapshot alone holds does not last."""
    columns = min(each.shape[1] for each in tables)
    stacked = np.array([each[:, :columns] for each in tables])
    total: Floats = stacked.sum(0)
    if trimmed := len(tables) > 2:
        np.maximum(total - stacked.max(0), TINY, out=total)
    total /= len(tables) - trimmed
    return total


def _floor(values: Floats, width: int) -> Floats:
    """The geometric mean nearby."""
    return local_floor(np.log(values) - LOG_MEAN_BIAS, width)


def fine_lines(analysis: Analysis) -> Floats:
    """(views, `FINE` steps to a bin): the mean power over its floor. A line is wide, but its peak exact."""
    snapshots = analysis.snapshots if isinstance(analysis, Pooled) else ()
    mean = _robust_mean([each.fine for each in snapshots] or [_fine_power(analysis.envelopes)])
    return mean / _floor(mean, FINE * _FLOOR_BINS // 3)


def _fine_power(envelopes: Envelopes) -> Floats:
    """Each snapshot weighs the same, however loud it is."""
    waveforms = envelopes.waveforms.reshape(-1, length := envelopes.waveforms.shape[2])
    padded = np.zeros((len(waveforms), FINE * length), np.float32)
    padded[:, :length] = waveforms - waveforms.mean(1, keepdims=True)
    power = np.square(np.abs(fft.rfft(padded)[:, : FINE * envelopes.lines.shape[1]]))
    power /= power.mean(1, keepdims=True) + TINY
    power += np.float32(1e-6)
    return power
