"""Many turns of a slow shaft in little memory: only the highest peak of each small angle is kept."""

from __future__ import annotations

import numpy as np

from edge.dsp import fft
from edge.dsp.analysis import Analysis
from edge.dsp.arrays import Floats

MOST_TURNS = 64
_STEPS_PER_TURN = 384  # as many as a sensor of 12 kHz takes at 1900 rpm
_EDGE_SHARE = 0.01  # of a window, at either end: its taper would dip at the windows' own rate
_PEDESTAL = 5  # percentile


class PeakPool:
    """Impacts ring at some kHz however slow the shaft is, so a low-pass filter would lose them."""

    def __init__(self) -> None:
        self.steps_per_turn = 0
        self._peaks: Floats = np.empty(0, np.float32)
        self._steps = 0.0  # since the start

    @property
    def turns(self) -> float:
        """Since the start, also those that have been dropped."""
        return self._steps / self.steps_per_turn if self.steps_per_turn else 0.0

    def add(self, magnitudes: Floats, turns: float) -> None:
        """`magnitudes` span so many turns, and follow those before without a gap."""
        self.steps_per_turn = self.steps_per_turn or min(_STEPS_PER_TURN, int(0.9 * len(magnitudes) / turns))
        begin, self._steps = self._steps, self._steps + turns * self.steps_per_turn
        edges = np.arange(np.ceil(begin), self._steps) - begin
        starts = (edges * (len(magnitudes) / (self._steps - begin))).astype(np.intp)
        if len(starts):
            # The last step runs on into the next window, so it is cut short: the one before stands in.
            peaks = np.maximum.reduceat(magnitudes, np.minimum(starts, len(magnitudes) - 1))
            peaks[-1] = peaks[-2:].max()
            self._peaks = np.concatenate([self._peaks, peaks])[-MOST_TURNS * self.steps_per_turn :]

    def signal(self) -> Floats:
        """(1, steps): white noise that has the peaks for its envelope, as a faster shaft's signal would."""
        peaks = self._peaks[-fft.prev_fast_len(len(self._peaks)) :]
        signs = np.random.default_rng(0).integers(0, 2, len(peaks)) * 2 - 1
        signal = (np.maximum(peaks - np.percentile(peaks, _PEDESTAL), 0) * signs).astype(np.float32)
        centred: Floats = signal[None] - signal.mean()
        return centred


def magnitudes(analysis: Analysis) -> Floats:
    """Of the whitened signal on all axes together, as multiples of their median."""
    white = fft.irfft(analysis.spectrum.whitened(), analysis.steady.shape[1])
    sizes: Floats = np.sqrt(np.square(white).sum(0))
    edge = int(_EDGE_SHARE * len(sizes)) + 1
    sizes[:edge], sizes[-edge:] = sizes[edge : 2 * edge], sizes[-2 * edge : -edge]
    sizes /= np.median(sizes[::4])
    return sizes
