"""Labelled feature rows from simulated machines, through the device's own front end."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from edge.baseline.healthy_lines import KnownLines
from edge.dsp import fft
from edge.dsp.analysis import Analysis, analyse
from edge.dsp.arrays import Doubles, Floats
from edge.dsp.envelope import WHITE, evidence_of
from edge.indicators.families import ELEMENTS
from edge.machine.components import Bearing, Machine
from edge.model.order_features import describe
from edge.simulation.defects import Defect, add_defect, impact_order, random_defect
from edge.simulation.healthy import HealthyMachine, shaft_turns

LABELS = ("normal", *ELEMENTS, "unlocated")
# Sound bearings show lines too, but they are this weak. Only a baseline tells a fault of that size from them.
HEALTHY_LINES_DB = -4.0
PLAIN_FAULT_DB = -2.0
FAINTEST_FAULT_DB = -12.0
_STRANGE_LINES_DB = 0.0  # the same for lines that match no given bearing, which have more harmless causes
_SOURCE_CHANCES = {
    "shaft": 0.9,
    "imbalance": 0.15,
    "misalignment": 0.12,
    "looseness": 0.17,
    "rub": 0.35,
    "gear_mesh": 0.2,
    "blade_pass": 0.2,
    "waviness": 0.75,
    "mains": 0.4,
    "switching": 0.25,
    "neighbours": 0.35,
    "knock": 0.12,
}
_FAULT_CHANCES = {"outer": 0.35, "inner": 0.33, "ball": 0.27, "cage": 0.05}


@dataclass(frozen=True)
class Example:
    features: Floats
    label: int
    present: tuple[bool, ...]  # for each of ELEMENTS: there may be two


def random_bearing(rng: np.random.Generator) -> Bearing:
    """Mostly deep-groove ball bearings, whose balls fill a little over half of the pitch circle."""
    count = int(
        rng.choice([rng.integers(7, 10), rng.integers(10, 14), rng.integers(14, 23)], p=[0.66, 0.19, 0.15])
    )
    fill = rng.uniform(0.47, 0.66) if count < 10 else rng.uniform(0.52, 0.85)
    if rng.random() < 0.1:  # the small motor bearings, with BPFO near 3 and BPFI near 5, are common and hard
        count, fill = 8, rng.uniform(0.58, 0.62)
    return Bearing.from_geometry(count, fill * np.pi / count, 1.0, rng.choice([0, 0, 0, 15, 30]))


def examples_of_machine(seed: tuple[int, int]) -> list[Example]:
    return list(_Rig(np.random.default_rng(seed)).examples())


class _Rig:
    """One machine with its sensor and its owner's knowledge, heard healthy and with several faults."""

    def __init__(self, rng: np.random.Generator) -> None:
        self.rng = rng
        self.bearing = random_bearing(rng)
        blind = rng.random() < 0.12
        self.shaft_hz = float(
            rng.choice(
                [
                    self._spread(9, 62),
                    rng.uniform(12, 30),
                    rng.choice([25, 30, 50, 60]) * rng.uniform(0.96, 0.999),
                ]
            )
        )
        turns = max(64, 2 * self.shaft_hz) if rng.random() < 0.65 else self._spread(16, 64)
        if blind:
            turns = 2 * self.shaft_hz
        per_turn = self._spread(max(30, 5 * self.bearing.bpfi) * rng.choice([1, 2, 3]), 2200)
        self.length = fft.prev_fast_len(int(min(turns * per_turn, rng.choice([32_000] * 6 + [110_000]))))
        self.rate_hz = self.length / turns * self.shaft_hz
        self.machine = Machine(
            rpm=None
            if blind
            else 60 * self.shaft_hz * (1 + rng.choice([0.005, 0.025]) * rng.uniform(-1.7, 1.7)),
            bearings=(self.bearing,) if rng.random() < (0.3 if blind else 0.7) else (),
        )
        sources = {name: 1.0 for name, chance in _SOURCE_CHANCES.items() if rng.random() < chance}
        mains_hz = float(rng.choice([50, 60]) * (1 + rng.choice([0.0005, 0.0005, 0.015]) * rng.normal()))
        self.healthy = HealthyMachine(
            int(rng.integers(2**31)), self.bearing, sources, mains_hz, int(rng.choice([1] * 11 + [3]))
        )
        chance = rng.choice([0.15, 0.15, 0.15, 0.85])  # a rough bearing shows all its lines at once
        self.marks = [
            (self.bearing, self._mark(each, HEALTHY_LINES_DB + 3 * (each == "cage")))
            for each in ELEMENTS
            if rng.random() < chance
        ]
        if rng.random() < 0.12:  # something else in the machine that ticks
            self.marks.append(
                (random_bearing(rng), self._mark(str(rng.choice(ELEMENTS[:2])), _STRANGE_LINES_DB))
            )
        self.wander = self._spread(3e-5, 1.5e-3)
        self.sensor_noise = self._spread(0.02, 0.7)

    def examples(self) -> Iterator[Example]:
        rng = self.rng
        reference = [
            self._analyse(self._background(changed=False)[0], ()) for _ in range(rng.choice([1, 1, 2]))
        ]
        known = reduce(lambda a, b: a.joined(b, 0.5), map(KnownLines.of, reference))
        familiar = (reference[0].shaft_hz,) if rng.random() < 0.6 else ()
        for _ in range(3):
            background, turns = self._background(changed=rng.random() < 0.6)
            sound = self._analyse(background, familiar)
            yield from self._rows(sound, (), known)
            for _ in range(rng.choice([2, 2, 3])):
                yield from self._faulty(background, turns, sound, known, familiar)

    def _faulty(
        self,
        background: Floats,
        turns: Doubles,
        sound: Analysis,
        known: KnownLines,
        familiar: tuple[float, ...],
    ) -> Iterator[Example]:
        rng, bearing = self.rng, self.bearing
        element = str(rng.choice(list(_FAULT_CHANCES), p=list(_FAULT_CHANCES.values())))
        strength_db = float(rng.choice([rng.uniform(FAINTEST_FAULT_DB, 6), rng.uniform(-2, 32)]))
        strength_db += 4 * (element == "ball")  # its lines are smeared, so it takes more to show
        defects = [random_defect(rng, element, strength_db)]
        order = impact_order(bearing, element)
        if abs(round(order) / order - 1) < 0.02 and strength_db > 6 and rng.random() < 0.25:
            # Impacts that come close to a whole number a turn can lock to the shaft.
            defects = [replace(defects[0], slip=round(order) / order - 1 + rng.normal(0, 0.001))]
        if strength_db > 0 and rng.random() < 0.2:
            other = str(rng.choice([each for each in ELEMENTS[:3] if each != element]))
            defects.append(random_defect(rng, other, strength_db - rng.uniform(1, 14)))
        signal = background + sum(
            add_defect(background, turns, bearing, each) - background for each in defects
        )
        if element == "ball" and rng.random() < 0.7:  # a pitted ball marks the races that it runs on
            for race in ("inner", "outer"):
                signal = add_defect(signal, turns, bearing, self._mark(race, min(strength_db - 4, 0), 9))
        analysis = self._analyse(signal, familiar)
        shaft_hz = float(turns[-1] - turns[0]) * self.rate_hz / self.length
        shows = [_shows(analysis, sound, shaft_hz * impact_order(bearing, d.element), d) for d in defects]
        if not shows[0]:
            return
        seen = tuple(defect for defect, shown in zip(defects, shows, strict=True) if shown)
        yield from self._rows(analysis, seen, known)

    def _rows(self, analysis: Analysis, defects: tuple[Defect, ...], known: KnownLines) -> Iterator[Example]:
        """The window as it is read by an owner who knows the bearing, or none, or only a neighbouring one."""
        rng, first = self.rng, defects[0] if defects else None
        givens: list[Bearing | None] = [self.bearing] if self.machine.rpm or self.machine.bearings else []
        givens += [None] if not self.machine.bearings or rng.random() < 0.7 else []
        givens += [random_bearing(rng)] if self.machine.rpm and rng.random() < 0.2 else []
        for given in givens:
            label, stranger = first.element if first else "normal", given not in (self.bearing, None)
            if given and stranger and first:
                if first.element == "cage" or any(
                    _coincides(self.bearing, d.element, given) for d in defects
                ):
                    continue
                label = "unlocated"
            present = tuple(not stranger and any(d.element == each for d in defects) for each in ELEMENTS)
            least_db = _STRANGE_LINES_DB + 2 if label in ("unlocated", "cage") else PLAIN_FAULT_DB
            plain = first is None or first.strength_db > least_db
            read = replace(analysis, machine=replace(self.machine, bearings=(given,) if given else ()))
            for baseline in (None, known) if plain else (known,):
                yield Example(describe(read, baseline, mute=False)[0][0], LABELS.index(label), present)

    def _background(self, changed: bool) -> tuple[Floats, Doubles]:
        """A healthy window; if `changed`, under another load and with other things going on than at first."""
        rng, healthy, marks, shaft_hz, gain = self.rng, self.healthy, self.marks, self.shaft_hz, 1.0
        if changed:
            sources = {name: float(rng.lognormal(0, 0.4)) for name in healthy.sources}
            sources |= {name: 1.0 for name, chance in _SOURCE_CHANCES.items() if rng.random() < 0.25 * chance}
            healthy = replace(healthy, sources=sources, bearing_seed=int(rng.random() < 0.4))
            marks = [(b, replace(m, strength_db=m.strength_db + rng.uniform(-3, 2))) for b, m in marks]
            marks += [
                (self.bearing, self._mark(each, FAINTEST_FAULT_DB - 2))
                for each in ELEMENTS
                if rng.random() < 0.05
            ]
            shaft_hz, gain = shaft_hz * rng.uniform(0.98, 1.02), float(rng.lognormal(0, 0.4))
        ramp = rng.uniform(-0.08, 0.08) * (rng.random() < 0.04)
        turns = shaft_turns(self.length, self.rate_hz, shaft_hz, rng, self.wander, ramp) + rng.uniform(
            0, 1000
        )
        signal = healthy.vibration(turns, self.rate_hz, rng)
        for bearing, mark in marks:
            signal = add_defect(signal, turns, bearing, mark)
        if rng.random() < 0.15:  # a valve opens or a load comes on, at once or over some turns
            knots = (
                np.sort(rng.uniform(0, self.length, 2)).repeat(2) + [0, self._spread(2, self.length / 4)] * 2
            )
            steps = rng.lognormal(0, 0.4, 3)[[0, 1, 1, 2]]
            signal *= np.interp(np.arange(self.length), np.sort(knots), steps).astype(np.float32)
        return gain * signal + self.sensor_noise * rng.standard_normal(signal.shape, np.float32), turns

    def _analyse(self, signal: Floats, familiar: tuple[float, ...]) -> Analysis:
        return analyse(
            signal - signal.mean(1, keepdims=True), self.rate_hz, self.machine, familiar_hz=familiar
        )

    def _mark(self, element: str, at_most_db: float, span_db: float = 12) -> Defect:
        return random_defect(self.rng, element, at_most_db - self.rng.uniform(0, span_db))

    def _spread(self, low: float, high: float) -> float:
        return float(np.exp(self.rng.uniform(np.log(low), np.log(high))))


def _coincides(bearing: Bearing, element: str, other: Bearing) -> bool:
    orders = np.array([impact_order(other, each) for each in ELEMENTS[:3]])
    return bool(np.abs(np.log(impact_order(bearing, element) / orders)).min() < 0.035)


def _shows(faulty: Analysis, sound: Analysis, nominal_hz: float, defect: Defect) -> bool:
    """Whether the defect left a trace at its own rate. To teach one that left none is to teach guessing."""

    def traces(analysis: Analysis) -> Floats:
        centres = np.rint(
            nominal_hz * (1 + defect.slip) / analysis.envelopes.bin_hz * np.arange(1, 4)
        ).astype(np.intp)
        near = evidence_of(
            analysis.envelopes.lines.take(centres[:, None] + np.arange(-5, 6), axis=1, mode="clip")
        )
        return np.stack([near[:, :, 4:7].max(2).sum(1), 2.6 * near[:, :2].mean(2).sum(1)])

    seen = traces(faulty)
    shown = (seen > 5.2) & (seen - traces(sound) > 1.2)
    # Faint tones without impacts are what the waviness of any sound bearing makes.
    return bool(shown[:, slice(None) if defect.strength_db > 0 else WHITE].any())
