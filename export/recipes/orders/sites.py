"""Random sites: a sound machine, the plant around it, and the sensor on it."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from edge.dsp import fft
from edge.dsp.arrays import Doubles, Floats
from edge.indicators.families import ELEMENTS
from edge.machine.components import Bearing
from edge.simulation.defects import Defect, add_defect, impact_order, random_defect
from edge.simulation.disturbances import Disturbance, disturbance_of, random_disturbance
from edge.simulation.healthy import HealthyMachine, shaft_turns

FAINTEST_DB = -12.0  # of a defect, over the noise floor
_MARK_DB = -1.0  # sound bearings have marks too, up to about this
_SOURCE_CHANCES = {
    "shaft": 0.8,
    "imbalance": 0.15,
    "misalignment": 0.12,
    "looseness": 0.17,
    "rub": 0.35,
    "gear_mesh": 0.2,
    "blade_pass": 0.2,
    "waviness": 0.7,
    "mains": 0.4,
    "switching": 0.22,
    "neighbours": 0.3,
    "knock": 0.12,
}
_FAULT_CHANCES = {"outer": 0.37, "inner": 0.35, "ball": 0.24, "cage": 0.04}


def random_bearing(rng: np.random.Generator) -> Bearing:
    """Mostly deep-groove ball bearings, whose balls fill a little over half of the pitch circle."""
    count = int(
        rng.choice([rng.integers(7, 10), rng.integers(10, 14), rng.integers(14, 28)], p=[0.62, 0.19, 0.19])
    )
    fill = rng.uniform(0.47, 0.66) if count < 10 else rng.uniform(0.52, 0.88)
    if rng.random() < 0.2:  # the small motor bearings, with BPFO near 3 and BPFI near 5, are common and hard
        count, fill = 8, rng.uniform(0.58, 0.62)
    return Bearing.from_geometry(count, fill * np.pi / count, 1.0, rng.choice([0, 0, 0, 15, 30]))


@dataclass(frozen=True)
class Running:
    """One window of a sound machine, before the sensor."""

    machine: Floats
    plant: Floats  # the disturbances
    turns: Doubles
    shaft_hz: float


class Site:
    def __init__(self, rng: np.random.Generator, motor: bool = False) -> None:
        """A `motor` turns at a speed that can be found from nothing, and is heard for 2 s."""
        self.rng, self.bearing = rng, random_bearing(rng)
        on_mains = rng.choice([12.5, 50 / 3, 20, 25, 25, 30, 30, 50, 60]) * rng.uniform(0.96, 0.999)
        speeds = [self.spread(9, 62), rng.uniform(12, 30), on_mains, on_mains, self.spread(1.5, 12)]
        self.shaft_hz = float(rng.choice(speeds[:-1] if motor else speeds))
        if not motor and rng.random() < 0.03:
            self.shaft_hz = self.spread(62, 200)
        turns = max(64, 2 * self.shaft_hz) if rng.random() < 0.65 else self.spread(12, 64)
        turns = 2 * self.shaft_hz if motor else turns
        per_turn = self.spread(max(30, 5 * self.bearing.bpfi) * rng.choice([1, 2, 3]), 2600)
        wide = rng.random() < 0.25  # a fast sensor, on which even shallow lines stand high
        per_turn = self.spread(700, 2600) if wide else per_turn
        self.length = 2 * fft.prev_fast_len(int(min(turns * per_turn, 130_000 if wide else 32_000) / 2))
        self.rate_hz = self.length / turns * self.shaft_hz
        sources = {name: 1.0 for name, chance in _SOURCE_CHANCES.items() if rng.random() < chance}
        mains_hz = float(rng.choice([50, 60]) * (1 + rng.choice([0.0004] * 4 + [0.015]) * rng.normal()))
        axes, contrast_db = (
            int(rng.choice([1] * (25 if wide else 10) + [3])),
            rng.choice([0, rng.uniform(0, 9)]),
        )
        self.healthy = HealthyMachine(
            int(rng.integers(2**31)), self.bearing, sources, mains_hz, axes, contrast_db=contrast_db
        )
        chance = rng.choice([0.15, 0.15, 0.15, 0.8])  # a rough bearing shows all its lines at once
        self.marks = [(self.bearing, self.mark(each, _MARK_DB)) for each in ELEMENTS if rng.random() < chance]
        if rng.random() < 0.12:  # something else in the machine that ticks
            self.marks.append((random_bearing(rng), self.mark(str(rng.choice(ELEMENTS[:2])), _MARK_DB + 3)))
        self.disturbances = self._arrivals(0.3)
        self._wander, self._sensor_noise = self.spread(3e-5, 1.5e-3), self.spread(0.01, 0.7)
        self._step = self.spread(0.2, 2) * (rng.random() < 0.1)  # of a coarse sensor, in RMS

    def running(
        self, changed: bool, arrivals: tuple[Disturbance, ...] | None = None, faster: float = 1.0
    ) -> Running:
        """If `changed`, under another load and with other things going on than when it was commissioned."""
        rng, healthy, marks, shaft_hz, gain = self.rng, self.healthy, self.marks, faster * self.shaft_hz, 1.0
        disturbances = self.disturbances
        if changed:
            scatter = rng.choice([0.3, 0.3, 0.9])
            sources = {name: float(rng.lognormal(0, scatter)) for name in healthy.sources}
            sources |= {name: 1.0 for name, chance in _SOURCE_CHANCES.items() if rng.random() < 0.25 * chance}
            extra_db = 0.0
            if rng.random() < 0.25:  # a crooked or heavy rotor loads the bearing, which hums and rattles
                sources[str(rng.choice(["imbalance", "misalignment", "rub"]))] = self.spread(0.1, 2)
                sources["waviness"], extra_db = (
                    sources.get("waviness", 0.5) * self.spread(1, 8),
                    rng.uniform(0, 4),
                )
            healthy = replace(healthy, sources=sources, bearing_seed=int(rng.random() < 0.4))
            marks = [
                (b, replace(m, strength_db=min(m.strength_db + rng.uniform(-4, 2) + extra_db, _MARK_DB + 3)))
                for b, m in marks
            ]
            marks += [
                (self.bearing, self.mark(each, FAINTEST_DB)) for each in ELEMENTS if rng.random() < 0.06
            ]
            shaft_hz *= rng.uniform(0.98, 1.02)
            gain = float(rng.lognormal(-0.1, 0.5))
            disturbances = [each for each in disturbances if rng.random() < 0.85] + self._arrivals(0.55)
        gain *= faster ** rng.uniform(0.5, 2)
        ramp = rng.uniform(-0.08, 0.08) * (rng.random() < 0.03)
        turns = shaft_turns(self.length, self.rate_hz, shaft_hz, rng, self._wander, ramp) + rng.uniform(
            0, 1000
        )
        signal = healthy.vibration(turns, self.rate_hz, rng)
        for bearing, mark in marks:
            signal = add_defect(signal, turns, bearing, mark)
        if rng.random() < 0.12:  # a valve opens or a load comes on, at once or over some turns
            knots = (
                np.sort(rng.uniform(0, self.length, 2)).repeat(2) + [0, self.spread(2, self.length / 4)] * 2
            )
            steps = rng.lognormal(0, 0.4, 3)[[0, 1, 1, 2]]
            signal *= np.interp(np.arange(self.length), np.sort(knots), steps).astype(np.float32)
        if changed and rng.random() < 0.4:  # other resonances ring, as after a change of load or alignment
            knots = rng.normal(rng.uniform(-3, 5), rng.uniform(1, 6), rng.integers(3, 12))
            shape = np.interp(
                np.linspace(0, len(knots) - 1, self.length // 2 + 1), np.arange(len(knots)), knots
            )
            signal = fft.irfft(fft.rfft(signal) * (10 ** (shape / 20)).astype(np.float32), self.length)
        plant = np.zeros_like(signal)
        for each in disturbances if arrivals is None else (*self.disturbances, *arrivals):
            plant += disturbance_of(signal, turns, self.rate_hz, each, healthy.mains_hz)
        return Running(gain * signal, plant, turns, shaft_hz)

    def defects(self) -> list[Defect]:
        """A fault, from faint to gross, and sometimes a lesser one beside it."""
        rng = self.rng
        element = str(rng.choice(list(_FAULT_CHANCES), p=list(_FAULT_CHANCES.values())))
        strength_db = float(
            rng.choice([rng.uniform(FAINTEST_DB, 8), rng.uniform(-2, 20), rng.uniform(0, 40)])
        )
        defect = random_defect(rng, element, strength_db + 4 * (element == "ball"))  # its lines are smeared
        order = impact_order(self.bearing, element)
        if (
            element == "outer"
            and abs(round(order) / order - 1) < 0.022
            and strength_db > 10
            and rng.random() < 0.35
        ):
            # Impacts that come close to a whole number a turn can lock to the shaft.
            defect = replace(defect, slip=round(order) / order - 1 + rng.normal(0, 0.0007))
        elif strength_db > 10 and rng.random() < 0.2:  # a light load lets the balls skid, and makes differ
            defect = replace(defect, slip=rng.uniform(0.012, 0.034) * rng.choice([-1, -1, 1]))
        if element == "outer" and rng.random() < 0.2:  # a loose fit, or balls that differ a lot
            defect = replace(defect, load_zone=self.spread(0.7, 4), ball_spread=rng.uniform(0.2, 1.3))
        if strength_db > 0 and rng.random() < 0.15:
            other = str(rng.choice([each for each in ELEMENTS[:3] if each != element]))
            return [defect, random_defect(rng, other, strength_db - rng.uniform(3, 14))]
        return [defect]

    def damaged(self, running: Running, defects: list[Defect]) -> Running:
        sound, turns = running.machine, running.turns
        signal = sound + sum(add_defect(sound, turns, self.bearing, each) - sound for each in defects)
        if defects[0].element == "ball" and self.rng.random() < 0.6:  # a pitted ball marks the races
            for race in ("inner", "outer"):
                signal = add_defect(
                    signal, turns, self.bearing, self.mark(race, min(defects[0].strength_db - 6, -2))
                )
        return replace(running, machine=signal)

    def sensed(self, running: Running) -> Floats:
        signal = running.machine + running.plant
        signal += self._sensor_noise * self.rng.standard_normal(signal.shape, np.float32)
        if self._step:
            signal = np.rint(signal / self._step) * np.float32(self._step)
        centred: Floats = signal - signal.mean(1, keepdims=True)
        return centred

    def stated_rpm(self, wrong: bool = False) -> float:
        """Off a meter or off a nameplate; if `wrong`, for another motor, pulley or unit."""
        rng = self.rng
        if wrong:
            factor = rng.choice(
                [self.spread(1.12, 2.3)] * 3 + [2, 1.5, 1.2, self.spread(2.3, 5)]
            ) ** rng.choice([-1, 1])
        else:
            factor = 1 + np.clip(rng.choice([0.001, 0.004, 0.025, 0.035]) * rng.normal(), -0.07, 0.07)
        return float(60 * self.shaft_hz * factor)

    def own_marks(self) -> list[Defect]:
        return [mark for bearing, mark in self.marks if bearing is self.bearing]

    def mark(self, element: str, at_most_db: float) -> Defect:
        return random_defect(self.rng, element, at_most_db - self.rng.uniform(0, 12))

    def spread(self, low: float, high: float) -> float:
        return float(np.exp(self.rng.uniform(np.log(low), np.log(high))))

    def _arrivals(self, chance: float) -> list[Disturbance]:
        count = self.rng.choice([1, 1, 1, 2, 2, 3]) * (self.rng.random() < chance)
        return [random_disturbance(self.rng) for _ in range(count)]
