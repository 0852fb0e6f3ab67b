"""The vibration of a bearing defect, added to any healthy signal.

A defect is described without reference to a machine: its timing in the element's own period, and its
resonances and strength relative to the signal that it is added to.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from edge.dsp import fft
from edge.dsp.arrays import TINY, Doubles, Floats
from edge.dsp.spectrum import block_floor
from edge.machine.components import Bearing

TURN = np.float32(2 * np.pi)


@dataclass(frozen=True)
class Defect:
    element: str
    strength_db: float  # over the healthy noise floor, at the defect's strongest resonance
    slip: float  # of the impact rate
    wander: float  # random walk of the timing, in periods per impact
    jitter: float  # scatter of each impact about its place, in periods
    scatter: float  # of each impact's force, as the deviation of its logarithm
    ball_spread: float  # the same from ball to ball, which repeats with the cage
    load_zone: float  # how sharply the force rises as the defect turns through the load: 0 is not at all
    bursts: float  # for a ball, whose pit touches the races only at times: 0 is always
    rubbing: float  # the share of the power that is noise, not a clean knock
    duty: float  # how long the rubbing lasts, in periods
    exit_delay: float  # a wide spall strikes again on the way out, this many periods later; 0 if not
    modes: tuple[tuple[float, float, float], ...]  # frequency as a share of Nyquist, damping, gain
    pedestal: float  # the gain away from the modes
    seed: int
    corner: float = 0.05  # the share of Nyquist below which the pedestal falls away


def random_defect(rng: np.random.Generator, element: str, strength_db: float) -> Defect:
    def spread(low: float, high: float) -> float:
        return float(np.exp(rng.uniform(np.log(low), np.log(high))))

    ball = element == "ball"
    # A fixed outer race feels the load turn only with imbalance or looseness. A preload evens it out.
    turning = element in ("inner", "ball") or rng.random() < 0.55
    load_zone = spread(0.15, 4) if element in ("outer", "cage") else spread(0.25, 7)
    exact = rng.random() < 0.35 and not ball  # under a firm load the balls hardly slip
    defect = Defect(
        element=element,
        strength_db=strength_db,
        slip=float(np.clip(rng.normal(0, 0.008 if ball else 0.005), -0.018, 0.018)),
        wander=spread(1e-4, 1e-3) if exact else spread(1e-3, 0.04 if ball else 0.02),
        jitter=spread(2e-4, 3e-3) if exact else spread(2e-3, 0.04),
        scatter=spread(0.05, 0.8),
        ball_spread=spread(0.03, 1.3),
        load_zone=load_zone * turning * (rng.random() > 0.04),
        bursts=float(rng.uniform(0.5, 2.5)) if ball and rng.random() < 0.8 else 0.0,
        rubbing=spread(0.003, 0.1) if exact else min(spread(0.02, 2), 1),
        duty=spread(0.02, 0.9),
        exit_delay=float(rng.uniform(0.03, 0.45)) * (rng.random() < 0.3),
        modes=tuple(
            (
                float(rng.choice([rng.uniform(0.08, 1.05), spread(0.015, 1.05)])),
                spread(0.006, 0.3),
                1.0 if mode == 0 else spread(0.15, 1),
            )
            for mode in range(rng.integers(1, 5))
        ),
        pedestal=spread(0.005, 0.7),
        seed=int(rng.integers(2**31)),
        corner=spread(0.001, 0.1),
    )
    if exact and rng.random() < 0.2:  # so like each other that the spectrum is nothing but tones
        return replace(defect, wander=0.0, jitter=0.0, scatter=0.0, ball_spread=0.0, rubbing=0.0)
    return defect


def impact_order(bearing: Bearing, element: str) -> float:
    return {"outer": bearing.bpfo, "inner": bearing.bpfi, "ball": 2 * bearing.bsf, "cage": bearing.ftf}[
        element
    ]


def add_defect(
    healthy: Floats, turns: Doubles, bearing: Bearing, defect: Defect, heard: float = 1.0
) -> Floats:
    """`healthy` is (axes, samples); `turns` is the shaft's angle at each sample, in revolutions.

    `heard` is the share of the bandwidth within which the defect's resonances are to lie.
    """
    force = fft.rfft(excitation(turns, bearing, defect))
    power = np.square(np.abs(fft.rfft(healthy - healthy.mean(1, keepdims=True)))) + TINY
    bins = power.shape[1]
    width = max(bins // 48, 8)
    floors = block_floor(np.log(power), width)
    centres = (np.arange(floors.shape[1]) + 0.5) * width
    share = np.linspace(0, 1, 1025)
    centre, damping, mode_gain = np.array(defect.modes).T
    tuning = share / (heard * centre[:, None])
    resonances = 2j * damping[:, None] * tuning / (1 - tuning**2 + 2j * damping[:, None] * tuning)
    rng = np.random.default_rng(defect.seed)
    result = healthy.copy()
    for axis, floor in enumerate(floors):
        # Each direction hears the same force through its own mix of the modes.
        gains = rng.lognormal(0, 0.5, len(defect.modes)) if axis else np.ones(len(defect.modes))
        path = defect.pedestal * share / (share + defect.corner) + (gains * mode_gain) @ resonances
        loudest = np.convolve(np.abs(path) ** 2, np.full(128, 1 / 128)).max()
        level = 10 ** (defect.strength_db / 20) * (rng.uniform(0.3, 1) if axis else 1)
        path *= np.sqrt(np.interp(share * bins, centres, floor) / loudest * healthy.shape[1]) * level
        response = np.interp(np.arange(bins), share * (bins - 1), path).astype(np.complex64)
        result[axis] += fft.irfft(force * response, healthy.shape[1])
    return result


def excitation(turns: Doubles, bearing: Bearing, defect: Defect) -> Floats:
    """The force on the housing, with a mean square of 1."""
    rng = np.random.default_rng([defect.seed, int(turns[0])])
    fixed = np.random.default_rng(defect.seed)
    order = impact_order(bearing, defect.element) * (1 + defect.slip)
    number = np.arange(int(turns[0] * order) - 2, int(turns[-1] * order) + 3)
    count = len(number)
    drift = np.cumsum(rng.normal(0, defect.wander, count))
    gain = rng.lognormal(0, defect.scatter, count)
    if defect.bursts:
        # The ball's axis tumbles, and with each new contact its pit is at another angle.
        spell = np.cumsum(rng.random(count) < 1 / fixed.uniform(6, 40))
        gain *= rng.lognormal(0, defect.bursts * 0.6, spell[-1] + 1)[spell]
        drift += (rng.uniform(-0.5, 0.5, spell[-1] + 1) * min(1, defect.bursts / 1.5))[spell]
    at = (number + fixed.random() + drift + rng.normal(0, defect.jitter, count)) / order
    # A ball strikes the two races in turn, and one of them is nearer to the sensor.
    cycle = {"ball": 2, "cage": 1}.get(defect.element, max(round(bearing.bpfo + bearing.bpfi), 1))
    gain *= fixed.lognormal(0, defect.ball_spread, cycle)[number % cycle]
    carrier = bearing.ftf * (1 + defect.slip) if defect.element == "ball" else 1.0
    phase = 2 * np.pi * (at * carrier + fixed.random())
    twice = fixed.uniform(0, 0.8) ** 2  # a misaligned race is loaded twice a turn
    gain *= np.exp(defect.load_zone * ((1 - twice) * np.cos(phase) + twice * np.cos(2 * phase) - 1))

    place = np.interp(at, turns, np.arange(len(turns)), left=-1, right=-1)
    period = len(turns) / (turns[-1] - turns[0]) / order
    if defect.exit_delay:
        place = np.concatenate([place, np.where(place < 0, -1, place + defect.exit_delay * period)])
        gain = np.concatenate([gain, -fixed.uniform(0.3, 1.5) * gain])
    return strikes(rng, len(turns), place, gain, defect.rubbing, defect.duty * period)


def strikes(
    rng: np.random.Generator, length: int, place: Doubles, gain: Doubles, rubbing: float, decay: float
) -> Floats:
    """Knocks at fractional sample positions, each with a tail of noise that fades over `decay` samples."""
    inside = (place >= 4) & (place < length - 5)
    place, gain = place[inside], gain[inside]
    taps = place.astype(np.intp)[:, None] + np.arange(-3, 5)
    offset = taps - place[:, None]
    shape = np.sinc(offset) * np.cos(np.pi * offset / 8) ** 2
    knocks = np.bincount(taps.ravel(), (gain[:, None] * shape).ravel(), length).astype(np.float32)
    order = np.argsort(place)
    starts = np.concatenate([[0], place[order].astype(np.intp)])
    spans = np.diff(starts, append=length)
    since = (np.arange(length) - np.repeat(starts, spans)).astype(np.float32)
    rub = np.repeat(np.concatenate([[0], gain[order]]).astype(np.float32), spans)
    rub *= np.exp(np.maximum(since * np.float32(-1 / max(decay, 1)), -30)) * rng.standard_normal(
        length, np.float32
    )
    return unit_power(knocks) * np.float32(np.sqrt(1 - rubbing)) + unit_power(rub) * np.float32(
        np.sqrt(rubbing)
    )


def unit_power(signal: Floats) -> Floats:
    return signal * np.float32(1 / np.sqrt(float(signal @ signal) / len(signal) + 1e-20))
