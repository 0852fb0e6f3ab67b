"""A machine with sound bearings, and everything in it that could be mistaken for a fault.

Every source is a force. They are added to white noise of unit power and then pass through the
structure's resonances, so a tone's height is stated in dB over the floor around it.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import numpy as np

from edge.dsp import fft
from edge.dsp.arrays import Doubles, Floats
from edge.machine.components import Bearing
from edge.simulation.defects import TURN, strikes

_REFERENCE_TURNS = 64  # heights are as they show in a window of this length


@dataclass(frozen=True)
class Scene:
    """What one source needs to know. `fixed` draws its make, the same at every call; `fresh` its noise."""

    turns: Doubles
    seconds: Doubles
    rate_hz: float
    shaft_hz: float
    bearing: Bearing
    mains_hz: float
    fixed: np.random.Generator
    fresh: np.random.Generator

    @property
    def top_order(self) -> float:
        return self.rate_hz / 2 / self.shaft_hz / 1.05

    def noise(self) -> Floats:
        return self.fresh.standard_normal(len(self.turns), np.float32)

    def tones(self, cycles: Doubles, top: float, harmonics: np.ndarray, heights_db: Doubles) -> Floats:
        """Harmonics of something that has gone through `cycles`. Those above `top` would alias."""
        phases = self.fixed.random(len(harmonics))
        amplitudes = 2 * 10 ** (heights_db / 20) / np.sqrt(_REFERENCE_TURNS * self.rate_hz / self.shaft_hz)
        keep = (harmonics < min(top, 2000)) & (harmonics > 0)
        if not keep.any():
            return np.zeros(len(cycles), np.float32)
        size = 1 << min(int(np.log2(harmonics[keep].max())) + 9, 16)
        spectrum = np.zeros(size // 2 + 1, np.complex64)
        spectrum[harmonics[keep]] = (amplitudes * np.exp(2j * np.pi * phases))[keep] / 2
        return fft.irfft(spectrum).take((cycles * size).astype(np.int64) & (size - 1))

    def swell(self, cycles: Doubles, sharpness: float) -> Floats:
        """A positive gain that peaks at 1 once a cycle."""
        phase = (cycles - np.floor(cycles)).astype(np.float32) + np.float32(self.fixed.random())
        gain: Floats = np.exp(np.float32(sharpness) * (np.cos(TURN * phase) - 1))
        return gain

    def level(self, low_db: float, high_db: float) -> np.float32:
        return np.float32(10 ** (self.fixed.uniform(low_db, high_db) / 20))


def shaft(scene: Scene) -> Floats:
    rng, harmonics = scene.fixed, np.arange(1, 120)
    heights = (
        rng.uniform(8, 42)
        - max(rng.uniform(-3, 22), 0) * np.log10(harmonics)
        + rng.normal(0, 6, len(harmonics))
    )
    return scene.tones(scene.turns, scene.top_order, harmonics, heights)


def imbalance(scene: Scene) -> Floats:
    return scene.tones(scene.turns, scene.top_order, np.array([1]), scene.fixed.uniform(45, 62, 1))


def misalignment(scene: Scene) -> Floats:
    heights = scene.fixed.uniform(38, 55) + np.array([0, 4, -4, -6, -14, -12]) + scene.fixed.normal(0, 3, 6)
    working = scene.swell(2 * scene.turns, 1.5) * scene.noise() * scene.level(-12, 3)
    return scene.tones(scene.turns, scene.top_order, np.arange(1, 7), heights) + working


def looseness(scene: Scene) -> Floats:
    """Parts that knock at the same few angles on every turn, or on every second one."""
    rng = scene.fixed
    every, count = rng.choice([1, 1, 1, 2]), rng.integers(1, 4)
    cycle = np.arange(int(scene.turns[0] / every), int(scene.turns[-1] / every) + 1)[:, None]
    at = (cycle + rng.random(count)) * every + scene.fresh.normal(
        0, 10 ** rng.uniform(-3.3, -1.8), (len(cycle), count)
    )
    gain = rng.uniform(0.3, 1, count) * scene.fresh.lognormal(0, rng.uniform(0.05, 0.5), at.shape)
    place = np.interp(at.ravel(), scene.turns, np.arange(len(scene.turns)), left=-1, right=-1)
    decay = rng.uniform(0.005, 0.1) * scene.rate_hz / scene.shaft_hz
    return strikes(scene.fresh, len(scene.turns), place, gain.ravel(), rng.random(), decay) * scene.level(
        -14, 6
    )


def rub(scene: Scene) -> Floats:
    """Seals and couplings, whose noise swells once or twice a turn."""
    cycles = scene.turns * scene.fixed.choice([1, 1, 2])
    return scene.swell(cycles, scene.fixed.uniform(0.3, 4)) * scene.noise() * scene.level(-10, 5)


def gear_mesh(scene: Scene) -> Floats:
    rng = scene.fixed
    teeth, ratio = int(rng.integers(13, 70)), rng.uniform(0.2, 0.9) ** rng.choice([1, 1, -0.6])
    harmonics = (teeth * np.arange(1, 5)[:, None] + np.arange(-4, 5)).ravel()
    heights = (
        rng.uniform(25, 50) - np.tile(np.abs(np.arange(-4, 5)), 4) * rng.uniform(4, 12) + rng.normal(0, 5, 36)
    )
    mesh = scene.tones(scene.turns, scene.top_order, harmonics, heights)
    return mesh * scene.swell(scene.turns * ratio, rng.uniform(0, 0.4))


def blade_pass(scene: Scene) -> Floats:
    rng = scene.fixed
    blades = int(rng.integers(2, 13))
    heights = rng.uniform(25, 50) - 6 * np.arange(5) + rng.normal(0, 4, 5)
    flow = scene.swell(blades * scene.turns, rng.uniform(0.2, 2)) * scene.noise() * scene.level(-12, 6)
    return scene.tones(scene.turns, scene.top_order, blades * np.arange(1, 6), heights) + flow


def waviness(scene: Scene) -> Floats:
    """No race is round: a sound bearing hums at its own orders, but it does not knock."""
    rng, bearing = scene.fixed, scene.bearing
    balls = max(round(bearing.bpfo + bearing.bpfi), 1)
    cage = bearing.bpfo / balls * (1 + rng.normal(0, 0.003))
    height, fall = rng.uniform(6, 42), rng.uniform(0, 20)
    multiples = np.arange(1, 41)

    def family(order: float) -> Floats:
        heights = height - fall * np.log10(multiples) + rng.normal(0, 7, len(multiples))
        heights += scene.fresh.normal(0, 2.5, len(multiples))  # the balls never keep their places for long
        return scene.tones(scene.turns * order, scene.top_order / order, multiples, heights)

    uneven = scene.tones(
        scene.turns * cage,
        scene.top_order / cage,
        np.arange(1, 201),
        height - 14 + rng.normal(0, 6, 200) - np.arange(200) / 20,
    )
    inner = family(balls * (1 - cage)) * 2 * scene.swell(scene.turns, rng.uniform(0.3, 2))
    return family(balls * cage) + inner + uneven


def mains(scene: Scene) -> Floats:
    """Hum, and the magnetic pull that swells twice in each cycle of the supply."""
    rng, cycles = scene.fixed, scene.seconds * scene.mains_hz
    harmonics = np.arange(1, 40)
    heights = (
        rng.uniform(10, 38) - rng.uniform(5, 20) * np.log10(harmonics) + rng.normal(0, 7, len(harmonics))
    )
    hum = scene.tones(cycles, scene.rate_hz / 2 / scene.mains_hz, harmonics, heights)
    slots = scene.tones(scene.turns, scene.top_order, rng.integers(20, 140, 3), rng.uniform(10, 42, 3))
    buzz = scene.noise() * scene.level(-16, 0)
    slots += buzz
    hum += slots * scene.swell(cycles * rng.choice([2, 2, 2, 2, 1, 6]), rng.uniform(0.3, 4))
    return hum


def switching(scene: Scene) -> Floats:
    """A drive's carrier, with sidebands at twice its output frequency, a little above the pole passing."""
    rng = scene.fixed
    output = scene.turns * rng.integers(1, 5) * rng.uniform(1.003, 1.06)
    carrier_hz = rng.uniform(0.15, 0.9) * scene.rate_hz / 2
    carrier = scene.tones(
        scene.seconds * carrier_hz,
        2.2 * scene.rate_hz / 4 / carrier_hz,
        np.array([1, 2]),
        rng.uniform(25, 50, 2),
    )
    return (carrier + scene.noise() * scene.level(-20, -4)) * scene.swell(2 * output, rng.uniform(0.5, 3))


def neighbours(scene: Scene) -> Floats:
    """Tones and faint swells from other shafts and machines."""
    rng = scene.fixed
    total = (
        scene.swell(scene.turns * rng.uniform(0.2, 9), rng.uniform(0.3, 2))
        * scene.noise()
        * scene.level(-20, -3)
    )
    for order in np.exp(rng.uniform(0, np.log(max(scene.top_order, 2)), rng.integers(1, 4))):
        cycles = scene.seconds * order * scene.shaft_hz
        total += scene.tones(cycles, scene.top_order / order, np.arange(1, 4), rng.uniform(5, 42, 3))
    return total


def knock(scene: Scene) -> Floats:
    """A dropped spanner, a valve, or a burst of cavitation."""
    rng, length = scene.fresh, len(scene.turns)
    count = int(rng.choice([1, 1, 2, 4, 30]))
    decay = rng.uniform(0.005, 0.3) * scene.rate_hz / scene.shaft_hz
    force = strikes(
        rng, length, rng.uniform(0, length, count), rng.lognormal(0, 0.6, count), rng.random(), decay
    )
    return force * np.float32(10 ** (rng.uniform(-12, 8) / 20))


SOURCES: dict[str, Callable[[Scene], Floats]] = {
    source.__name__: source
    for source in (
        *(shaft, imbalance, misalignment, looseness, rub, gear_mesh, blade_pass),
        *(waviness, mains, switching, neighbours, knock),
    )
}


@dataclass(frozen=True)
class HealthyMachine:
    """The seed fixes the structure and the make of every source; `sources` gives their gains."""

    seed: int
    bearing: Bearing
    sources: Mapping[str, float] = field(default_factory=lambda: {"shaft": 1.0})
    mains_hz: float = 50.0
    axes: int = 1
    bearing_seed: int = 0  # another sound bearing of the same type hums differently
    contrast_db: float = 0.0  # more difference between the loud and the quiet parts of the spectrum

    def vibration(
        self, turns: Doubles, rate_hz: float, rng: np.random.Generator, start_s: float = 0.0
    ) -> Floats:
        """(axes, samples), with a noise floor of about 1."""
        length = len(turns)
        seconds = start_s + np.arange(length) / rate_hz
        shaft_hz = float(turns[-1] - turns[0]) * rate_hz / length
        forces = rng.standard_normal((self.axes, length), np.float32)
        share = np.linspace(0, 1, length // 2 + 1, dtype=np.float32)
        spectra = fft.rfft(forces)
        for number, (name, source) in enumerate(SOURCES.items()):
            if gain := self.sources.get(name):
                fixed = np.random.default_rng([self.seed, number, self.bearing_seed * (source is waviness)])
                force = fft.rfft(
                    source(Scene(turns, seconds, rate_hz, shaft_hz, self.bearing, self.mains_hz, fixed, rng))
                )
                for axis in range(self.axes):
                    # Each source has its own path to the sensor, and is heard better in some bands.
                    path = _ripple(fixed, share, 7, 5.0) * np.float32(gain)
                    spectra[axis] += force * path
        structure = np.random.default_rng(self.seed)
        for axis in range(self.axes):
            response = _ripple(structure, share, 9, structure.uniform(2, 8)) * _ripple(
                structure, share, 40, 2.5
            )
            if self.contrast_db:
                response *= _ripple(structure, share, 6, self.contrast_db)
            spectra[axis] *= response / np.sqrt(np.mean(np.square(response)))
        return fft.irfft(spectra, length)


def _ripple(rng: np.random.Generator, share: Floats, knots: int, deviation_db: float) -> Floats:
    coarse = 10 ** (
        np.interp(np.linspace(0, 1, 256), np.linspace(0, 1, knots), rng.normal(0, deviation_db, knots)) / 20
    )
    return coarse.astype(np.float32).take((share * 255).astype(np.intp))


def shaft_turns(
    length: int,
    rate_hz: float,
    shaft_hz: float,
    rng: np.random.Generator,
    wander: float = 2e-4,
    ramp: float = 0.0,
) -> Doubles:
    """The shaft's angle at each sample. `wander` and `ramp` are shares of the speed, from end to end."""
    share = np.linspace(0, 1, length)
    speed = 1 + np.interp(share, np.linspace(0, 1, 6), rng.normal(0, wander, 6)) + ramp * (share - 0.5)
    return np.cumsum(speed) * (shaft_hz / rate_hz)
