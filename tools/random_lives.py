"""Drives simulated points through random lives, and checks the invariants of `edge.monitor.life`.

A life has starts and stops, neighbours, new speeds, restarts, changes of settings and model, and in every
second one a fault that grows until it is plain.
"""

from __future__ import annotations

import argparse
from collections import Counter
from dataclasses import replace
from functools import cache

import numpy as np

from edge.baseline.memory import Memory
from edge.dsp.arrays import Floats
from edge.machine.components import Bearing, Machine
from edge.model.bundle import Model, load_model
from edge.model.head import Head
from edge.monitor.life import TRANSITIONS
from edge.monitor.pipeline import Monitor
from edge.records import WindowRecord
from edge.simulation.stream import BEARING, Condition, SimulatedMachine
from firmware_bridge.stream import Block

RPM = 1780.0
WINDOW_S = 2.14
PLAIN_DB = 0.0
_SPEEDS_RPM = (1300.0, 1520.0, RPM)
_SECOND_BEARING = Bearing.from_geometry(8, 6.75, 28.5, name="NDE")
_ZONE_LIMITS_MM_S = (7.1, 11.0, 18.0)  # so that every simulated machine is smooth when healthy
_MOVES = {(stage, transition.stage) for (stage, _), transition in TRANSITIONS.items()}


@cache
def models() -> tuple[Model, Model]:
    """The shipped one, and the same with its embedding in reverse, which no stored head fits."""
    shipped = load_model()
    weights = shipped.head.weights
    return shipped, replace(
        shipped,
        extract=lambda features: shipped.extract(features)[:, ::-1],
        head=Head(np.vstack([weights[-2::-1], weights[-1:]])),
        identity="reversed",
    )


class Life:
    def __init__(self, seed: int) -> None:
        self._rng = rng = np.random.default_rng(seed)
        self._own, self._neighbour = SimulatedMachine(seed), SimulatedMachine(seed + 10_000)
        self._fault = str(rng.choice(["outer", "inner"])) if seed % 2 else None
        self._on_drive = bool(rng.random() < 0.5)
        speed = Machine(rpm_range=(1200.0, 1850.0)) if self._on_drive else Machine(RPM)
        self._machine = replace(speed, bearings=(BEARING,), zone_limits_mm_s=_ZONE_LIMITS_MM_S)
        self._model = models()[0]
        self._monitor = Monitor(self._model, Memory())
        self._fault_db: float | None = None
        self.story: list[str] = []
        self.counts: Counter[str] = Counter()

    def live(self, episodes: int) -> None:
        """Raises AssertionError where an invariant is broken."""
        onset = int(self._rng.integers(episodes // 2))
        for episode in range(episodes):
            if self._fault and episode >= onset:
                self._fault_db = float(np.interp(episode, (onset, episodes - 3), (-30, PLAIN_DB)))
            self._meddle()
            if self._rng.random() < 0.3:
                self._stand_still()
            else:
                self._run()
        self._run()
        state = self._run()["state"]
        self._check(state == "alarm" or not self._fault, f"a plain fault ends as {state}")
        self.counts[f"ends {state}"] += 1

    def _meddle(self) -> None:
        rng, memory = self._rng, self._memory
        if rng.random() < 0.15:
            bearings = (BEARING,) if len(self._machine.bearings) > 1 else (BEARING, _SECOND_BEARING)
            self._machine = replace(self._machine, bearings=bearings)
            self.story.append(f"{len(bearings)} bearings")
        elif rng.random() < 0.15:
            self._model = models()[self._model is models()[0]]
            self.story.append("another model")
        elif rng.random() < 0.3:
            self.story.append("restart")
        else:
            return
        self._monitor = Monitor(self._model, Memory.from_parts(memory.to_parts()))

    def _run(self) -> WindowRecord:
        rng = self._rng
        rpm = float(rng.choice(_SPEEDS_RPM)) if self._on_drive else RPM
        faults = {self._fault: self._fault_db} if self._fault and self._fault_db is not None else {}
        condition = Condition(rpm, faults, gain=float(rng.uniform(0.85, 1.2) * (rpm / RPM) ** 1.5))
        windows = int(rng.choice([4, 12, 35]))
        self.story.append(f"{windows} windows at {rpm:.0f} rpm {faults or ''}")
        return [self._hear(self._own.run(WINDOW_S, condition)) for _ in range(windows)][-1]

    def _stand_still(self) -> None:
        """A twin that is the first thing heard cannot be told from the machine, so it comes only later."""
        rng = self._rng
        commissioned = any(band.stage == "commissioned" for band in self._memory.bands)
        twin = (commissioned or self._memory.alarm) and not self._on_drive and rng.random() < 0.3
        rpm = RPM if twin else float(rng.choice([0, 980, 2950]))
        heard = self._own if twin else self._neighbour
        usual, theirs = (each.run(0.5, Condition(at)).std() for each, at in ((self._own, RPM), (heard, rpm)))
        condition = Condition(rpm, gain=0.5 if twin else float(rng.uniform(0.03, 0.15) * usual / theirs))
        windows = 65 if twin else int(rng.choice([4, 35]))
        self.story.append(f"off for {windows} windows, beside {'its twin' if twin else f'{rpm:.0f} rpm'}")
        for _ in range(windows):
            self._hear(heard.run(WINDOW_S, condition))

    @property
    def _memory(self) -> Memory:
        assert self._monitor.memory is not None
        return self._monitor.memory

    def _hear(self, samples: Floats) -> WindowRecord:
        before, monitor = self._memory, self._monitor
        monitor.begin("life", self._machine)
        records = monitor.feed(self._own.format) + monitor.feed(Block(samples)) + monitor.end()
        window = next(each for each in records if each["type"] == "window")
        now = self._memory
        self.counts["windows"] += 1
        self._check(window["state"] != "ok" or not now.standing, "ok with a standing finding")
        # Nothing here mends the machine, and no person acts.
        self._check(bool(now.alarm or not before.alarm), "an alarm ended by itself")
        self._check(now.severity == "danger" or before.severity != "danger", "an alarm became milder")
        self._check(not now.alarm or self._fault_db is not None, f"a healthy machine alarms: {now.alarm}")
        if now.alarm and before.alarm:
            self._check(now.next_number <= before.next_number, "something was learned during an alarm")
        stages = {band.shaft_hz: band.stage for band in before.bands}
        for band in now.bands:
            stage = stages.get(band.shaft_hz, band.stage)
            self._check(stage == band.stage or (stage, band.stage) in _MOVES, f"{stage} became {band.stage}")
        return window

    def _check(self, holds: bool, otherwise: str) -> None:
        if not holds:
            raise AssertionError(f"{otherwise}, after: {'; '.join(self.story)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lives", type=int, default=200)
    parser.add_argument("--episodes", type=int, default=10)
    parser.add_argument("--first-seed", type=int, default=0)
    args = parser.parse_args()
    counts: Counter[str] = Counter()
    for seed in range(args.first_seed, args.first_seed + args.lives):
        life = Life(seed)
        try:
            life.live(args.episodes)
        except AssertionError as error:
            counts["broken"] += 1
            print(f"seed {seed}: {error}", flush=True)
        counts += life.counts
    print(f"{args.lives} lives: {dict(counts)}")
    raise SystemExit(bool(counts["broken"]))


if __name__ == "__main__":
    main()
