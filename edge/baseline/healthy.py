"""What the network is told of the baseline: the healthy lines and levels, as they apply to one window."""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache
from math import log, log10

import numpy as np

from edge.baseline.bands import Reference
from edge.baseline.healthy_lines import KnownLines
from edge.dsp.analysis import Analysis
from edge.dsp.arrays import Floats

_PER_DECADE_OF_SPEED_DB = 40.0
_SLIP_BY_SPEED, _MOST_SLIP = 0.06, 0.04  # balls skid more at a higher speed, which moves their lines
_at_other_speed = lru_cache(maxsize=8)(KnownLines.at_other_speed)


def faster_db(shaft_hz: float, usual_hz: float) -> float:
    """How much louder a sound machine may be for its speed alone."""
    return _PER_DECADE_OF_SPEED_DB * log10(shaft_hz / usual_hz)


@dataclass(frozen=True, eq=False)
class Healthy:
    known: KnownLines
    levels_db: Floats  # as `Spectrum.levels_db`
    shaft_hz: float
    revolutions: float  # of the longest window
    windows: int
    impulsiveness: float

    @classmethod
    def of(cls, analysis: Analysis) -> Healthy:
        figures = analysis.shaft_hz, analysis.revolutions, 1, analysis.impulsiveness
        return cls(KnownLines.of(analysis), analysis.spectrum.levels_db, *figures)

    @classmethod
    def stored(cls, reference: Reference, shaft_hz: float) -> Healthy:
        revolutions = max(clip.revolutions for clip in reference.clips)
        figures = shaft_hz, revolutions, reference.windows, reference.impulsiveness
        return cls(reference.known, reference.levels_db, *figures)

    def joined(self, other: Healthy) -> Healthy:
        windows = self.windows + other.windows
        return Healthy(
            self.known.joined(other.known, other.windows / windows),
            np.maximum(self.levels_db, other.levels_db),
            self.shaft_hz,
            max(self.revolutions, other.revolutions),
            windows,
            max(self.impulsiveness, other.impulsiveness),
        )

    def rises_db(self, analysis: Analysis) -> Floats:
        """Of each band, without and with its tones, beyond what a higher speed explains."""
        rises: Floats = analysis.spectrum.levels_db - self.levels_db
        rises -= max(faster_db(analysis.shaft_hz, self.shaft_hz), 0)
        return rises

    def discount(self, analysis: Analysis) -> Floats:
        """The window's lines, each as a multiple of the floor or of what it would be on a sound machine."""
        slip = round(min(_SLIP_BY_SPEED * abs(log(analysis.shaft_hz / self.shaft_hz)), _MOST_SLIP), 2)
        known = _at_other_speed(self.known, slip) if slip else self.known
        # Lines count as higher where the noise under them has risen, but not for speed or a gear's tones.
        rise = 10 ** (max(0, *self.rises_db(analysis)[0].tolist()) / 10)
        power = np.maximum(known.band_power, analysis.envelopes.band_power / np.float32(rise))
        # A line stands higher over the floor in a longer window.
        return KnownLines(known.heights, power).discount(
            analysis, max(analysis.revolutions / self.revolutions, 1)
        )
