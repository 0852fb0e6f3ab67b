"""A simulated machine as an endless stream of samples in g."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import count

import numpy as np

from edge.dsp.arrays import Floats
from edge.machine.components import Bearing
from edge.simulation.defects import Defect, add_defect
from edge.simulation.healthy import HealthyMachine
from edge.simulation.machine_faults import MACHINE_FAULTS, Running
from firmware_bridge.stream import Block, Format, Item

FAULTS = ("inner", "outer", "ball", "cage")  # of a bearing
ALL_FAULTS = (*FAULTS, *MACHINE_FAULTS)
BEARING = Bearing.from_geometry(9, 7.94, 39.04, name="6205")
_RINGS_HZ = 20_000.0  # a housing's resonances lie below this, however fast the sensor
_FLOOR_G = 0.04
_SENSOR_NOISE_G = 0.002
_CLEAR_FAULT_DB = 14.0
_AXIS_SHARES = (1.0, 0.7, 0.4)
_PIECE_S, _OVERLAP_S = 4.0, 0.05
SPALL = Defect(
    element="outer", strength_db=0, slip=0.002, wander=0.003, jitter=0.005, scatter=0.2, ball_spread=0.15,
    load_zone=0, bursts=0, rubbing=0.2, duty=0.08, exit_delay=0, modes=((0.55, 0.08, 1), (0.3, 0.1, 0.4)),
    pedestal=0.1, seed=1,
)  # fmt: skip


@dataclass(frozen=True)
class Condition:
    """How the machine is running just now."""

    rpm: float = 1780.0
    faults: Mapping[str, float] = field(default_factory=dict)  # kind: dB, where 0 is a clear fault
    sources: Mapping[str, float] = field(default_factory=dict)  # more of `healthy.SOURCES`, with their gains
    gain: float = 1.0  # as with load
    noise_g: float = 0.0  # white, as from flow or a long cable


class SimulatedMachine:
    """The same seed is the same machine. Successive stretches join without a click."""

    def __init__(
        self, seed: int = 0, rate_hz: float = 12_000.0, axes: int = 1, bearing: Bearing = BEARING
    ) -> None:
        self.format = Format(rate_hz, ("x", "y", "z")[:axes], "g")
        self._healthy = HealthyMachine(seed, bearing, axes=axes)
        self._rng = np.random.default_rng([seed, 1])
        self._turns = self._seconds = 0.0
        self._tail: Floats | None = None

    def run(self, seconds: float, condition: Condition) -> Floats:
        """(samples, axes)."""
        rate_hz, healthy = self.format.rate_hz, self._healthy
        length, margin = round(seconds * rate_hz), int(_OVERLAP_S * rate_hz)
        turns = self._turns + np.arange(length + 3 * margin) * (condition.rpm / 60 / rate_hz)
        signal = np.zeros((healthy.axes, len(turns)), np.float32)
        if condition.rpm:
            sources = {"shaft": 1.0, "mains": 0.3, **condition.sources}
            sound = replace(healthy, sources=sources).vibration(turns, rate_hz, self._rng, self._seconds)
            signal += sound
            for element, db in condition.faults.items():
                if element in MACHINE_FAULTS:
                    continue
                load_zone = 2.0 * (element in ("inner", "ball"))
                defect = replace(
                    SPALL, element=element, strength_db=_CLEAR_FAULT_DB + db, load_zone=load_zone
                )
                signal += (
                    add_defect(sound, turns, healthy.bearing, defect, min(1, 2 * _RINGS_HZ / rate_hz)) - sound
                )
            signal *= np.float32(_FLOOR_G * condition.gain)
            clock_s = self._seconds + np.arange(len(turns)) / rate_hz
            running = Running(turns, clock_s, rate_hz, condition.rpm / 60, healthy.mains_hz, self._rng)
            for kind in filter(MACHINE_FAULTS.__contains__, condition.faults):
                added = MACHINE_FAULTS[kind](running) * 10 ** (condition.faults[kind] / 20)
                signal += np.outer(_AXIS_SHARES[: healthy.axes], added).astype(np.float32)
        signal += np.float32(np.hypot(_SENSOR_NOISE_G, condition.noise_g)) * self._rng.standard_normal(
            signal.shape, np.float32
        )
        signal = signal[:, margin:-margin]  # the filters wrap around at both ends
        if self._tail is not None:
            rise = np.linspace(0, 1, margin, dtype=np.float32)
            signal[:, :margin] = rise * signal[:, :margin] + (1 - rise) * self._tail
        self._tail = signal[:, length:]
        self._turns, self._seconds = float(turns[length]), self._seconds + length / rate_hz
        return np.ascontiguousarray(signal[:, :length].T)


def simulated_stream(
    fault: str | None = None,
    *,
    rpm: float = 1780.0,
    rate_hz: float = 12_000.0,
    axes: int = 1,
    seconds: float | None = None,
    seed: int = 0,
    strength_db: float = 0.0,
    healthy_s: float = 0.0,
) -> Iterator[Item]:
    """The fault sets in with the first stretch of signal after `healthy_s`."""
    machine = SimulatedMachine(seed, rate_hz, axes)
    condition = Condition(rpm, {fault: strength_db} if fault else {})
    yield machine.format
    left = None if seconds is None else round(seconds * rate_hz)
    for piece in count():
        if left is not None and left <= 0:
            return
        samples = machine.run(_PIECE_S, condition if piece * _PIECE_S >= healthy_s else Condition(rpm))[:left]
        left = None if left is None else left - len(samples)
        yield Block(samples)
