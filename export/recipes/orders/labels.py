"""What a simulated defect is taught as: a fault, a sound bearing's mark, or nothing.

Sound bearings show lines too, so the label follows from the trace that the defect left. Close to each limit
either answer will do, and the window is left out.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from edge.dsp.analysis import Analysis
from edge.dsp.arrays import Floats
from edge.dsp.envelope import DIRECT, PLAIN_SUM, WHITE, WHITE_SUM, evidence_of
from edge.dsp.harmonics import Family
from edge.dsp.speed_evidence import RACE_ORDERS
from edge.indicators.families import FREE, OUTER, Families
from edge.indicators.foreign import on_the_mains
from edge.indicators.series import series_db
from edge.machine.components import Bearing
from edge.model.evidence import depth, measure
from edge.simulation.defects import Defect, impact_order
from export.recipes.orders.sites import Running

# The deepest that a sound machine's lines modulate the signal. Lines that match no given bearing, or are
# as slow as a cage, have more harmless causes.
_SOUND_DEPTHS = {"outer": 0.16, "inner": 0.16, "ball": 0.08, "cage": 0.3, "unlocated": 0.3}
_SOUND_DEPTH_OF_ANY = 0.24  # where no bearing or no speed is given
_ONE_BAND = 3.0  # times as deep, where other noise drowns all other bands
_LEAST_HEIGHT, _LEAST_HEIGHT_OF_ANY = 45.0, 130.0  # three harmonics together, times the floor
_LOCKED_DEPTH, _LOCKED_HEIGHT = 0.6, 1500.0  # gears and loose parts also knock a whole number of times a turn
_KNOCKS_A_TURN = 5.5  # but seldom more often than this
_STRANGER_DB = 16.0  # below this, a bearing that was not given is like any drive or press
_SHALLOW = 0.75  # of a limit
_ROUGHNESS_HZ = 5000.0  # a sound bearing's roughness rings up here, so a slow sensor is allowed less
# Against a baseline. Evidence is that of three harmonics; noise reaches about 4.
_SHOWN, _NEW, _NEW_OF_ANY, _NEW_TONES = 5.2, 6.2, 8.0, 7.0
_NEW_DEPTH = 0.14
_RAISES_NOISE_DB, _HINT, _SERIES_DB = 3.0, 4.5, 2.5
_UNDECIDABLE_DEPTH = 0.4
_LOST = 0.035  # a speed that is further out puts a fault's lines at no element's order


@dataclass(frozen=True)
class Trace:
    """What a defect has added at its own rate."""

    defect: Defect
    lost: bool  # the speed that was found is too far out to name it
    locked: bool  # it lies on a harmonic of the shaft
    depth: float  # of the modulation of the whole signal
    band_depth: float  # and of the whitened band in which it is deepest
    height: float
    evidence: float  # in any view
    white: float  # in the whitened ones
    tones: float  # in the spectrum itself
    series_db: float

    @classmethod
    def of(
        cls, faulty: Analysis, sound: Analysis, running: Running, bearing: Bearing, defect: Defect
    ) -> Trace:
        order = impact_order(bearing, defect.element) * (1 + defect.slip)
        rate_hz = order * running.shaft_hz

        def added(view: int) -> float:
            now, before = (depth(each, view, rate_hz / each.shaft_hz) for each in (faulty, sound))
            return float(max(now**2 - before**2 / 2, 0) ** 0.5)

        def near(analysis: Analysis) -> Floats:
            centres = np.rint(rate_hz / analysis.envelopes.bin_hz * np.arange(1, 4)).astype(np.intp)
            lines: Floats = analysis.envelopes.lines.take(centres[:, None] + np.arange(-5, 6), 1, mode="clip")
            return lines

        def as_lines_and_humps(analysis: Analysis) -> Floats:
            evidence = evidence_of(near(analysis))
            return np.stack([evidence[:, :, 4:7].max(2).sum(1), 2.6 * evidence[:, :2].mean(2).sum(1)])

        seen = as_lines_and_humps(faulty)
        seen = (seen * (seen - as_lines_and_humps(sound) > 1.2)).max(0)
        now_db, before_db = (series_db(each, (rate_hz / each.shaft_hz,))[0] for each in (faulty, sound))
        return cls(
            defect,
            abs(faulty.shaft_hz / running.shaft_hz - 1) > _LOST,
            abs(order - round(order)) * faulty.revolutions < 1,
            max(added(PLAIN_SUM), added(WHITE_SUM)),
            max(map(added, range(WHITE.start, WHITE_SUM))),
            float(near(faulty)[:DIRECT, :, 4:7].max(2).sum(1).max()),
            float(seen.max()),
            float(seen[WHITE].max()),
            float(seen[DIRECT]),
            now_db - before_db,
        )

    @property
    def shown(self) -> bool:
        return self.evidence > _SHOWN


class Teaching(NamedTuple):
    faulty: bool
    weight: int  # how often the row is repeated. Rare cases near a limit count for more; 0 leaves it out


_SOUND, _LEFT_OUT = Teaching(False, 1), Teaching(False, 0)


def of_defect(trace: Trace, label: str, read: Analysis, families: Families, baseline: bool) -> Teaching:
    """`label` is the most that could be said of it, and `read` has the bearing that its owner gives."""
    given = families.bearing is not None
    known = given and not read.blind
    if label == "inner" and not given and families.orders[FREE] < 4.1:
        return _LEFT_OUT  # the free family is one of its sidebands
    if trace.locked and not (known and label == "outer" and families.orders[OUTER] > _KNOCKS_A_TURN):
        share = min(trace.depth / _LOCKED_DEPTH, 9 if known else trace.height / _LOCKED_HEIGHT)
        if share < 1:
            return _SOUND if share < _SHALLOW and trace.shown and label != "ball" else _LEFT_OUT
    share, strength_db = _plainness(trace, label, read, given), trace.defect.strength_db
    stranger = label == "unlocated" and known
    if share >= 1 and trace.shown and not (stranger and strength_db <= _STRANGER_DB):
        return Teaching(True, 2 if label == "cage" or (share > 2.5 and label in ("outer", "inner")) else 1)
    shallow = trace.shown and share < _SHALLOW
    if baseline and (label != "unlocated" or read.blind):
        return _against_a_baseline(trace, label if known else None, read, shallow)
    return _SOUND if shallow or (trace.shown and stranger and strength_db < _STRANGER_DB - 4) else _LEFT_OUT


def of_sound_machine(read: Analysis, families: Families) -> Teaching:
    """Deep impacts at a race's very rate cannot be told from its damage, and to miss that is worse."""
    known = families.bearing is not None and not read.blind
    line = measure(read, families, OUTER if known else FREE)
    at_a_race = abs(families.slips[OUTER]) < 0.012 if known else line.order > RACE_ORDERS[0]
    harmless = on_the_mains(read, Family(line.hz, (1,), (1.0,))) or line.order == round(line.order)
    return _LEFT_OUT if at_a_race and line.depth > _UNDECIDABLE_DEPTH and not harmless else _SOUND


def _plainness(trace: Trace, label: str, read: Analysis, given: bool) -> float:
    """The trace, as a multiple of the most that sound machines show."""
    sound_depth = _SOUND_DEPTHS[label] * (_roughness(read) if label in ("outer", "inner", "ball") else 1)
    sound_depth = sound_depth if given and not read.blind else _SOUND_DEPTH_OF_ANY
    if given:
        least = _LEAST_HEIGHT * (0.6 if label == "ball" else 1)
    else:
        least = _LEAST_HEIGHT_OF_ANY * min(read.revolutions / 64, 1) ** 0.5
    return float(min(max(trace.depth, trace.band_depth / _ONE_BAND) / sound_depth, trace.height / least))


def _against_a_baseline(trace: Trace, element: str | None, read: Analysis, shallow: bool) -> Teaching:
    """Lines that are new count from less. `element` is None where the orders are not known."""
    raises_noise = trace.defect.strength_db > _RAISES_NOISE_DB
    if element is None:
        if trace.white > _NEW_OF_ANY and trace.band_depth > _NEW_DEPTH:
            return Teaching(True, 1)
        faint = trace.white < _NEW_OF_ANY - 1 or trace.band_depth < 0.8 * _NEW_DEPTH
        return _SOUND if shallow and faint else _LEFT_OUT
    if element == "inner":
        # A bent or heavy rotor makes a sound inner race's waviness beat, with sidebands and all.
        if trace.white > _SHOWN and trace.tones > _NEW_TONES:
            return Teaching(True, 8)
        deep = trace.white > _SHOWN and trace.band_depth > _NEW_DEPTH * _roughness(read)
        if deep or (raises_noise and trace.shown and read.top_hz < _ROUGHNESS_HZ / 2):
            return Teaching(True, 1)
        faint = trace.tones < _NEW_TONES - 1 and trace.band_depth < 0.85 * _NEW_DEPTH
        return Teaching(False, 8) if shallow and faint and read.top_hz > 0.8 * _ROUGHNESS_HZ else _LEFT_OUT
    hinted = trace.evidence > _HINT or (element == "outer" and trace.series_db > _SERIES_DB)
    if trace.white > _NEW or (raises_noise and hinted):
        return Teaching(True, 3 if element == "outer" else 1)
    return _SOUND if shallow and trace.white < _NEW - 1 and trace.defect.strength_db < 0 else _LEFT_OUT


def _roughness(read: Analysis) -> float:
    return min(max(read.top_hz / _ROUGHNESS_HZ, 0.4), 1)
