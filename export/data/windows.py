"""A recording's windows, cut, checked and surveyed by the device's own code."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from edge.cli.sources import Source
from edge.dsp.analysis import Analysis
from edge.dsp.arrays import Floats
from edge.dsp.windows import Window, window_seconds
from edge.model.segments import cut, resampled
from edge.monitor.intake import Intake
from export.data.manifest import Entry
from export.training.run import Rows
from firmware_bridge.errors import UserError

PAPERS_RATE_HZ = 12_000.0
_TEST_ROWS = 200
_MOST_OVERLAP = 4  # segments that share more than three quarters teach nothing new


def analyses(entry: Entry, most: int | None = None) -> Iterator[Analysis]:
    """The windows that would get a verdict; of a long recording, about `most`, evenly spread."""
    step = int(entry.seconds / window_seconds(entry.machine)[0] / most) if most else 1
    return surveys_of(entry.source(), max(step, 1))


def surveys_of(source: Source, step: int = 1) -> Iterator[Analysis]:
    name, machine, items = source
    intake, usable, why_not = Intake(name, machine), 0, None

    def windows() -> Iterator[Window]:
        for item in items:
            yield from intake.feed(item)
        yield from intake.finish()

    for number, window in enumerate(windows()):
        if number // step >= usable and not window.short:
            measurement = intake.observe(window)
            why_not = measurement.reason
            if measurement.analysis:
                usable += 1
                yield measurement.analysis
    if not usable:
        raise UserError(f"{name} cannot be used: {why_not or intake.why_no_window()}.")


def common_rate(entries: Sequence[Entry]) -> float:
    """The papers' rate, unless a recording is slower: its empty upper band would give its class away."""
    return min(PAPERS_RATE_HZ, *(entry.rate_hz for entry in entries))


@dataclass(frozen=True)
class Segmenter:
    """Makes the rows of one of the papers' recipes."""

    features: Callable[[Floats], Floats]
    rate_hz: float
    segment: int  # in samples

    @property
    def settings(self) -> dict[str, float]:
        return {"rate_hz": self.rate_hz, "segment": self.segment}

    def rows(self, entries: Sequence[Entry], labels: Sequence[str], per_class: int = _TEST_ROWS) -> Rows:
        """At most `per_class` rows of each class, to which its recordings contribute alike."""
        parts = []
        for number, label in enumerate(labels):
            if members := [entry for entry in entries if entry.label == label]:
                rows = np.concatenate([self._of(entry, -(-per_class // len(members))) for entry in members])
                parts.append(Rows(rows, np.full(len(rows), number)).thinned(per_class))
        return Rows.joined(*parts)

    def _of(self, entry: Entry, count: int) -> Floats:
        signals = [
            resampled(analysis.steady, analysis.rate_hz, self.rate_hz) for analysis in analyses(entry, count)
        ]
        each = -(-count // len(signals))
        segments = np.concatenate(
            [cut(s, self.segment, min(each, _MOST_OVERLAP * (len(s) // self.segment))) for s in signals]
        )
        kept = np.linspace(0, len(segments) - 1, min(count, len(segments))).astype(np.intp)
        return self.features(segments[kept])
