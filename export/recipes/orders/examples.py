"""Labelled feature rows from simulated sites, through the device's own front end."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from edge.baseline.healthy import Healthy
from edge.dsp import fft
from edge.dsp.analysis import Analysis, analyse
from edge.dsp.arrays import Floats
from edge.indicators.families import ELEMENTS
from edge.machine.components import Bearing, Machine
from edge.model.order_features import describe
from edge.simulation.defects import impact_order
from export.recipes.orders import labels
from export.recipes.orders.sites import Running, Site, random_bearing

LABELS = ("normal", *ELEMENTS, "unlocated")
_TRACELESS_DB = 4.0  # a stronger defect raises the noise, even where it shows no line


@dataclass(frozen=True)
class Example:
    features: Floats
    label: int
    present: tuple[bool, ...]  # for each of ELEMENTS, however faintly: there may be two


def examples_of_machine(seed: tuple[int, int]) -> list[Example]:
    return list(_Owner(np.random.default_rng(seed)).examples())


class _Owner:
    """What one site's owner has said of the machine, and the baseline that was learned there."""

    def __init__(self, rng: np.random.Generator) -> None:
        blind = rng.random() < 0.1
        site = self.site = Site(rng, motor=blind)
        self.rng, self.rpm = rng, None if blind else site.stated_rpm(wrong=rng.random() < 0.03)
        self.bearings = (site.bearing,) if rng.random() < (0.3 if blind else 0.72) else ()
        faster = site.spread(0.55, 1.8) if rng.random() < 0.12 and not blind else 1.0
        short = rng.uniform(0.3, 0.6) if rng.random() < 0.06 else 1.0
        self.familiar_hz: tuple[float, ...] = ()
        windows = [
            self._analyse(site.running(False, faster=faster), short) for _ in range(rng.choice([1, 1, 2, 3]))
        ]
        self.healthy = reduce(Healthy.joined, map(Healthy.of, windows))
        if rng.random() < 0.2:  # it was learned under a heavier load, or on a noisier bearing
            louder_db, known = rng.uniform(2, 14), self.healthy.known
            known = replace(known, band_power=known.band_power * np.float32(10 ** (louder_db / 10)))
            self.healthy = replace(
                self.healthy, known=known, levels_db=self.healthy.levels_db + np.float32(louder_db)
            )
        self.familiar_hz = (windows[0].shaft_hz,) * (rng.random() < 0.7)

    def examples(self) -> Iterator[Example]:
        site, rng = self.site, self.rng
        for number in range(5):
            running = site.running(changed=number > 0)
            sound = self._analyse(running)
            yield from self._rows(sound)
            for _ in range((3, 2, 2, 0, 0)[number]):
                defects = site.defects()
                if not number and (marks := site.own_marks()) and rng.random() < 0.4:
                    mark = marks[rng.integers(len(marks))]  # a mark that the baseline knows has grown
                    defects = [replace(mark, strength_db=mark.strength_db + rng.uniform(0, 10))]
                faulty = self._analyse(site.damaged(running, defects))
                traces = [labels.Trace.of(faulty, sound, running, site.bearing, each) for each in defects]
                if traces[0].shown or traces[0].defect.strength_db > _TRACELESS_DB:
                    yield from self._rows(faulty, [traces[0], *(each for each in traces[1:] if each.shown)])

    def _rows(self, analysis: Analysis, traces: Sequence[labels.Trace] = ()) -> Iterator[Example]:
        """The window as it is read by an owner who knows the bearing, or none, or only a neighbouring one."""
        rng, own, elements = self.rng, self.site.bearing, [each.defect.element for each in traces]
        givens: list[Bearing | None] = [own] if self.rpm or self.bearings else []
        givens += [None] if not self.bearings or rng.random() < 0.6 else []
        givens += [random_bearing(rng)] if self.rpm and rng.random() < 0.2 else []
        for given in givens:
            stranger = given not in (own, None)
            if given and stranger and any(_coincides(own, each, given) for each in elements):
                continue
            named = not (stranger or analysis.blind or (traces and traces[0].lost))
            if elements[:1] == ["cage"] and not (named and given):
                continue  # it is told from a belt by its order alone
            label = "normal" if not traces else elements[0] if named else "unlocated"
            present = tuple(named and each in elements for each in ELEMENTS)
            read = replace(analysis, machine=replace(analysis.machine, bearings=(given,) if given else ()))
            for healthy in (None, self.healthy):
                if traces and not traces[0].shown and healthy is None:
                    continue
                features, (families,) = describe(read, healthy)
                if traces:
                    faulty, weight = labels.of_defect(traces[0], label, read, families, healthy is not None)
                else:
                    faulty, weight = labels.of_sound_machine(read, families)
                yield from [Example(features[0], LABELS.index(label) * faulty, present)] * weight

    def _analyse(self, running: Running, share: float = 1.0) -> Analysis:
        site = self.site
        machine = Machine(self.rpm and self.rpm * running.shaft_hz / site.shaft_hz, bearings=self.bearings)
        length = fft.prev_fast_len(
            int(site.length * max(share, min(16 * site.rate_hz / site.shaft_hz / site.length, 1)))
        )
        return analyse(site.sensed(running)[:, :length], site.rate_hz, machine, familiar_hz=self.familiar_hz)


def _coincides(bearing: Bearing, element: str, other: Bearing) -> bool:
    orders = np.array([impact_order(other, each) for each in ELEMENTS[:3]])
    return bool(np.abs(np.log(impact_order(bearing, element) / orders)).min() < 0.035)
