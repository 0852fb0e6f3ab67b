"""What the two papers' recipes share: a window is cut into short segments, each judged alone."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from edge.baseline.healthy import Healthy
from edge.dsp import fft
from edge.dsp.analysis import Analysis
from edge.dsp.arrays import Doubles, Floats
from edge.model.bundle import Bundle
from edge.model.front_end import Explanation, Synthetic
from firmware_bridge.errors import UserError

_MOST_SEGMENTS = 24  # 2 s at 12 kHz; a slow shaft's long window is sampled evenly
_CLOCK_TOLERANCE = 0.1  # a MEMS sensor's clock may be this slow


def resampled(centred: Floats, from_hz: float, to_hz: float) -> Floats:
    """The axis that vibrates most, at another rate."""
    axis: Floats = centred[np.einsum("ij,ij->i", centred, centred).argmax()]
    length = round(len(axis) * to_hz / from_hz)
    if length == len(axis):
        return axis
    return fft.irfft(fft.rfft(axis), length)


def cut(signal: Floats, length: int, count: int) -> Floats:
    """`count` segments, evenly spread, each less its mean. A signal shorter than one is repeated."""
    if len(signal) < length:
        signal = np.resize(signal, length)
    starts = np.linspace(0, len(signal) - length, max(count, 1)).astype(np.intp)
    segments: Floats = np.lib.stride_tricks.sliding_window_view(signal, length)[starts]
    segments -= segments.mean(1, keepdims=True)
    return segments


def unit_range(rows: Floats) -> Floats:
    """Scales each row, in place, to run from 0 to 1."""
    within = tuple(range(1, rows.ndim))
    rows -= rows.min(within, keepdims=True)
    rows /= np.maximum(rows.max(within, keepdims=True), np.float32(1e-30))
    return rows


@dataclass(frozen=True)
class SegmentReading:
    features: Floats
    labels: tuple[str, ...]

    def drift(self, embedded: Floats) -> Floats:
        return embedded

    def pool(self, probabilities: Doubles) -> Doubles:
        pooled: Doubles = probabilities.mean(0)
        return pooled

    def explain(self, label: str, embedded: Floats, probabilities: Doubles) -> Explanation:
        if label == self.labels[0] or label not in self.labels:
            return Explanation(label)
        votes = np.count_nonzero(probabilities.argmax(1) == self.labels.index(label))
        return Explanation(
            label, [f"{votes} of {len(probabilities)} segments look like the model's {label!r}"]
        )


class SegmentFrontEnd:
    transfers = False
    stiffness = 0.5

    def __init__(self, bundle: Bundle, features: Callable[[Floats], Floats]) -> None:
        self._features, self._labels = features, bundle.labels
        self._rate_hz, self._length = float(bundle.settings["rate_hz"]), int(bundle.settings["segment"])
        self._bank = None
        if set(bundle.arrays.get("bank_labels", ())) == set(range(1, len(bundle.labels))):
            rows, labels = bundle.arrays["bank"], bundle.arrays["bank_labels"]
            self._bank = Synthetic(rows.astype(np.float32), labels.astype(np.intp), may_be_buried=False)

    def read(self, analysis: Analysis, healthy: Healthy | None) -> SegmentReading:
        if analysis.rate_hz < (1 - _CLOCK_TOLERANCE) * self._rate_hz:
            raise UserError(
                f"this model needs a rate of {self._rate_hz:g} Hz, "
                f"and the signal has {analysis.rate_hz:g} Hz.\n"
                "Train it on recordings at this rate, or leave --model out."
            )
        signal = resampled(analysis.steady, analysis.rate_hz, self._rate_hz)
        segments = cut(signal, self._length, min(len(signal) // self._length, _MOST_SEGMENTS))
        return SegmentReading(self._features(segments), self._labels)

    def synthetic(self, windows: Iterable[Analysis], healthy: Healthy) -> Synthetic | None:
        """The generator stays on the workstation, so the bank is as it was at export."""
        return self._bank
