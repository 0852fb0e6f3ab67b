"""The noises of a plant that are no fault of the bearing, added to any signal.

Each reaches the sensor by a path of its own, and is as loud as a stated share of the signal that it joins.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from edge.dsp import fft
from edge.dsp.arrays import Complexes, Doubles, Floats
from edge.machine.components import Bearing
from edge.simulation.defects import strikes, unit_power
from edge.simulation.healthy import HealthyMachine, Scene

_ANY_BEARING = Bearing.from_geometry(9, 0.2, 1)


@dataclass(frozen=True)
class Disturbance:
    kind: str
    level_db: float  # over the RMS of the signal that it is added to
    seed: int  # fixes its rate and its path


def _spread(rng: np.random.Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def _knocks(scene: Scene, hz: float, places: int = 1) -> Floats:
    """From exactly periodic to loosely so, at one or several places in each cycle."""
    rng, fresh = scene.fixed, scene.fresh
    cycles = np.arange(int(scene.seconds[0] * hz) - 1, int(scene.seconds[-1] * hz) + 1)[:, None]
    shape = len(cycles), places
    at = cycles + rng.random(places) + fresh.normal(0, _spread(rng, 1e-4, 0.02), shape)
    at += np.cumsum(fresh.normal(0, _spread(rng, 1e-5, 0.006), cycles.shape), 0)
    gains = rng.uniform(0.3, 1, places) * fresh.lognormal(0, _spread(rng, 0.02, 0.5), shape)
    place = (at.ravel() / hz - scene.seconds[0]) * scene.rate_hz
    decay = _spread(rng, 0.003, 0.15) * scene.rate_hz / hz
    return strikes(fresh, len(scene.turns), place, gains.ravel(), rng.choice([0, rng.random()]), decay)


def _crackle(scene: Scene) -> Floats:
    """Noise, or sparse spikes, as from switching transistors."""
    noise = scene.noise()
    if scene.fixed.random() < 0.5:
        noise *= scene.fresh.random(len(noise), np.float32) < _spread(scene.fixed, 0.02, 0.4)
    return noise


def inverter(scene: Scene) -> Floats:
    """Bursts at a rate of the drive's own, which may beat with the ripple of its rectifier."""
    rng = scene.fixed
    bursts = scene.swell(scene.seconds * _spread(rng, 18, 100), _spread(rng, 1, 25))
    if rng.random() < 0.4:
        ripple = scene.swell(scene.seconds * 2 * scene.mains_hz, _spread(rng, 0.5, 10))
        bursts = bursts * (ripple + scene.level(-12, 0)) + ripple * scene.level(-20, 0)
    return bursts * _crackle(scene)


def buzz(scene: Scene) -> Floats:
    """Laminations, thyristors and transformers: noise that swells with the mains."""
    cycles = scene.seconds * scene.mains_hz * scene.fixed.choice([2] * 8 + [1, 6])
    return scene.swell(cycles, _spread(scene.fixed, 0.5, 15)) * _crackle(scene)


def press(scene: Scene) -> Floats:
    return _knocks(scene, _spread(scene.fixed, 2.5, 30), scene.fixed.choice([1, 1, 1, 2]))


def belt(scene: Scene) -> Floats:
    """A joint or a worn spot, which strikes one pulley or both."""
    return _knocks(scene, scene.shaft_hz * scene.fixed.uniform(0.12, 0.85), scene.fixed.choice([1, 1, 2]))


def tooth(scene: Scene) -> Floats:
    """A damaged gear on this shaft, or on another."""
    return _knocks(scene, scene.shaft_hz * scene.fixed.choice([1, 1, _spread(scene.fixed, 0.15, 2.2)]))


def gearbox(scene: Scene) -> Floats:
    """Teeth that rattle a few times a turn, harder at some angles of each other shaft."""
    rng = scene.fixed
    rattle = scene.swell(scene.turns * rng.integers(1, 6), _spread(rng, 0.3, 8)) * scene.noise()
    for ratio in np.cumprod(rng.uniform(0.25, 0.9, rng.integers(1, 4))):
        rattle *= scene.swell(scene.turns * ratio, _spread(rng, 0.5, 20)) + scene.level(-10, 3)
    return rattle


def neighbour(scene: Scene) -> Floats:
    """A sound machine on the same frame, at another speed."""
    rng = scene.fixed
    hz = rng.choice([_spread(rng, 10, 60), scene.shaft_hz * _spread(rng, 0.3, 3)])
    chances = {
        "shaft": 0.9,
        "waviness": 0.7,
        "rub": 0.4,
        "imbalance": 0.3,
        "gear_mesh": 0.2,
        "blade_pass": 0.2,
    }
    sources = {name: 1.0 for name, chance in chances.items() if rng.random() < chance}
    machine = HealthyMachine(int(rng.integers(2**31)), _ANY_BEARING, sources, contrast_db=rng.uniform(0, 8))
    heard: Floats = machine.vibration(scene.seconds * hz, scene.rate_hz, scene.fresh)[0]
    return heard


def flow(scene: Scene) -> Floats:
    """The hiss of a valve or of cavitation, steady or in surges."""
    knots = scene.fresh.lognormal(0, _spread(scene.fixed, 0.02, 0.8), int(_spread(scene.fixed, 3, 200)))
    surges = np.interp(np.linspace(0, len(knots) - 1, len(scene.turns)), np.arange(len(knots)), knots)
    return scene.noise() * surges.astype(np.float32)


def chain(scene: Scene) -> Floats:
    """Rollers that seat on a sprocket, harder where the chain has stretched."""
    teeth, links = scene.fixed.integers(11, 26), scene.fixed.integers(50, 130)
    return _knocks(scene, scene.shaft_hz * teeth) * scene.swell(scene.turns * teeth / links, 0.7)


def compressor(scene: Scene) -> Floats:
    """A piston machine nearby: its valves slam, and gas rushes for a part of each stroke."""
    hz = _spread(scene.fixed, 4, 25)
    rush = unit_power(scene.swell(scene.seconds * hz, 4) * scene.noise())
    return _knocks(scene, hz, 4) + rush * scene.level(-10, 5)


def steam_trap(scene: Scene) -> Floats:
    """A disc that chatters at no steady rate while it blows down."""
    length, gap = len(scene.turns), scene.rate_hz / _spread(scene.fixed, 20, 150)
    place = np.cumsum(scene.fresh.gamma(8, gap / 8, int(length / gap * 1.2) + 4))
    chatter = strikes(scene.fresh, length, place, np.ones(len(place)), 0.5, gap / 10)
    return chatter * scene.swell(scene.seconds * scene.fixed.uniform(0.3, 1.5), 1.5)


_Source = Callable[[Scene], Floats]
TRAINED: dict[str, _Source] = {
    each.__name__: each for each in (inverter, buzz, press, belt, tooth, gearbox, neighbour, flow)
}
# No model is trained on these, so that they show how it takes a noise that it has never heard.
HELD_OUT: dict[str, _Source] = {each.__name__: each for each in (chain, compressor, steam_trap)}


def random_disturbance(rng: np.random.Generator, kind: str | None = None) -> Disturbance:
    return Disturbance(kind or str(rng.choice(list(TRAINED))), rng.uniform(-20, 5), int(rng.integers(2**31)))


def disturbance_of(
    signal: Floats,
    turns: Doubles,
    rate_hz: float,
    disturbance: Disturbance,
    mains_hz: float,
    heard: float = 1.0,
) -> Floats:
    """What to add to `signal`, which is (axes, samples). `heard` is as for `add_defect`."""
    axes, length = signal.shape
    shaft_hz = float(turns[-1] - turns[0]) * rate_hz / length
    fixed, fresh = (
        np.random.default_rng(disturbance.seed),
        np.random.default_rng([disturbance.seed, int(turns[0])]),
    )
    seconds = turns[0] / shaft_hz + np.arange(length) / rate_hz
    scene = Scene(turns, seconds, rate_hz, shaft_hz, _ANY_BEARING, mains_hz, fixed, fresh)
    noise = (TRAINED | HELD_OUT)[disturbance.kind](scene)
    fixed = np.random.default_rng([disturbance.seed, 0, 1])
    if fixed.random() > {"inverter": 0.6, "neighbour": 1.0}.get(disturbance.kind, 0.1):
        noise = fft.irfft(fft.rfft(noise) * _path(fixed, length // 2 + 1, heard), length)
    gains = signal.std(1) * 10 ** (disturbance.level_db / 20) * np.append(1, fixed.uniform(0.3, 1, axes - 1))
    return np.outer(gains.astype(np.float32), unit_power(noise))


def _path(rng: np.random.Generator, bins: int, heard: float) -> Complexes:
    share = np.linspace(0, 1 / heard, bins, dtype=np.float32)
    path = np.full(bins, _spread(rng, 0.002, 0.2), np.complex64)
    for _ in range(rng.integers(1, 3)):
        tuning, damping = share / np.float32(rng.uniform(0.04, 0.9)), np.float32(_spread(rng, 0.01, 0.7))
        path += 2j * damping * tuning / (1 - tuning**2 + 2j * damping * tuning)
    return path
