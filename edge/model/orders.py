"""The `orders` recipe on the device: reads a window, and mixes the bundle's bank into healthy signal."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from edge.baseline.healthy import Healthy
from edge.dsp.analysis import Analysis
from edge.dsp.arrays import Doubles, Floats
from edge.dsp.envelope import DIRECT
from edge.indicators.families import BALL, ELEMENTS, FREE, INNER, OUTER, Families
from edge.indicators.foreign import on_the_shaft
from edge.machine.components import MAINS_HZ, Bearing
from edge.model import evidence
from edge.model.bundle import Bundle
from edge.model.front_end import Damage, Explanation, FrontEnd, Synthetic
from edge.model.order_features import describe
from edge.simulation.defects import Defect, add_defect
from edge.simulation.disturbances import Disturbance, disturbance_of

_SAME_FAMILY, _USUAL_SLIP, _LEAD_DB = 0.003, 0.012, 3.0
_LOWEST_BPFI = 4.1  # that of seven large balls: a slower race with sidebands is an outer one that is loose
_SECOND_FAULT = -1.5  # the logit from which a further element's lines are measured
# What chance reaches in several lines at given orders, in one line at a given order, and in any line.
_NOISE_DB, _NOISE_ALONE_DB, _NOISE_ANYWHERE_DB = 10.0, 12.0, 15.0
_LONG_COMB = 8  # harmonics
_OWN_EVIDENCE, _HUMP = 4.5, 1.2  # noise reads about 2, and 0.65
_SURE = 0.9
_WORTH_A_WORD_DB = 18.0  # noise reaches about 12
_STAND_INS = (Bearing.from_geometry(9, 0.203, 1), Bearing.from_geometry(8, 0.215, 1))  # where none is given


@dataclass(frozen=True)
class OrdersReading:
    features: Floats
    analysis: Analysis
    matches: list[Families]
    labels: tuple[str, ...]
    presence: Floats  # (embedding + 1, elements)
    has_baseline: bool

    def drift(self, embedded: Floats) -> Floats:
        """An embedding that was trained to classify is blind to drift, so this one is the band levels."""
        return self.analysis.spectrum.levels_db.reshape(1, -1)

    def pool(self, probabilities: Doubles) -> Doubles:
        pooled: Doubles = probabilities[self._row(probabilities)]
        return pooled

    def explain(self, label: str, embedded: Floats, probabilities: Doubles) -> Explanation:
        row = self._row(probabilities)
        analysis, families = self.analysis, self.matches[row]
        logits = embedded @ self.presence[:-1] + self.presence[-1]
        if label not in (*ELEMENTS, "unlocated"):
            return self._without_a_fault(label, row, (logits[row] > 0).tolist())
        # With no word on the speed, any order may be out by a factor.
        if not analysis.blind and (element := _element(label, analysis, families)) is not None:
            if probabilities[row, 0] > 1 - _SURE and not _has_lines_of_its_own(analysis, families, element):
                return self._without_a_fault("normal", row, [False] * len(ELEMENTS))
            others = [(r, e) for r, e in np.argwhere(logits > _SECOND_FAULT).tolist()]
            damage = evidence.of_elements(analysis, self.matches, [(row, element), *others])
            return Explanation(ELEMENTS[element], [each.evidence for each in damage], damage[0].db, damage)
        line = evidence.measure(analysis, families, FREE)
        sentence = evidence.unmatched(analysis, families, line)
        unlocated = Damage("bearing", None, sentence, line.hz, line.db, line.depth)
        return Explanation("unlocated", [sentence], line.db, (unlocated,))

    def _without_a_fault(self, label: str, row: int, seen: list[bool]) -> Explanation:
        """A high line is never passed over in silence."""
        analysis, families = self.analysis, self.matches[row]
        place, db = evidence.strongest(analysis, families)
        faint = any(seen[:3]) and not self.has_baseline and label == "normal"
        if db < _WORTH_A_WORD_DB and not faint:
            return Explanation(label, fault_db=db)
        place = seen.index(True) if faint and families.bearing else place
        line = evidence.measure(analysis, families, place)
        if faint:
            why = f"a modulation of {line.depth:.0%}, as in many sound bearings. A baseline shows any growth"
        else:
            why = "no new impacts of the bearing" if self.has_baseline else "not like a bearing's impacts"
        return Explanation(label, [f"{evidence.name_of(place)} {line}: {why}"], db, faint=faint)

    def _row(self, probabilities: Doubles) -> int:
        """Use the bearing whose orders match the lines: to any other, its fault is an unknown family."""
        if len(probabilities) == 1:
            return 0
        named = probabilities[:, [label in ELEMENTS for label in self.labels]].sum(1)
        return int(named.argmax() if named.max() > 0.5 else probabilities[:, 0].argmin())


def _element(label: str, analysis: Analysis, families: Families) -> int | None:
    """The element that the network names, unless the rate of the strongest family leaves no doubt."""
    free, named = families.orders[FREE], ELEMENTS.index(label) if label in ELEMENTS else None
    if families.bearing is None:
        return OUTER if named in (INNER, None) and free < _LOWEST_BPFI else named
    race = next(
        (each for each in (OUTER, INNER) if abs(free / families.orders[each] - 1) < _SAME_FAMILY), None
    )
    if race is None or named is None or race == named:
        return named if race is None else race
    # Both races' lines are multiples of the cage's rate, give or take shaft turns: the higher leads.
    lead_db = evidence.measure(analysis, families, race).db - evidence.measure(analysis, families, named).db
    return race if named != BALL and abs(families.slips[race]) < _USUAL_SLIP and lead_db > _LEAD_DB else named


def _has_lines_of_its_own(analysis: Analysis, families: Families, element: int) -> bool:
    """No part is blamed for noise alone, nor for the harmonics of a knock that has been explained."""
    if element == BALL and families.humps[BALL, :DIRECT, :3].max() > _HUMP:  # a ball's lines are smeared
        return True
    line = evidence.line_of(analysis, families, element)
    at_given_orders_db = _NOISE_DB if line.harmonics > 1 else _NOISE_ALONE_DB
    if line.db < (at_given_orders_db if families.bearing else _NOISE_ANYWHERE_DB):
        return False
    knocks = (each for each in analysis.envelopes.families if len(each.harmonics) >= _LONG_COMB)
    # An outer race can lock to the shaft, and is then one of its harmonics.
    explained = any(element != OUTER or not on_the_shaft(analysis, each) for each in knocks)
    return not explained or families.left[element if families.bearing else FREE] > _OWN_EVIDENCE


class OrdersFrontEnd:
    transfers = True
    stiffness = 0.05  # the shipped head has seen thousands of machines, and a site shows it a few windows

    def __init__(self, bundle: Bundle) -> None:
        self._labels, self._width = bundle.labels, bundle.check_input.shape[1]
        self._presence = bundle.arrays["presence"]
        self._defects = [Defect(**entry) for entry in bundle.settings["bank"]]
        self._disturbances = [Disturbance(**entry) for entry in bundle.settings.get("disturbances", ())]

    def read(self, analysis: Analysis, healthy: Healthy | None) -> OrdersReading:
        features, matches = describe(analysis, healthy)
        features = np.ascontiguousarray(features[:, : self._width])
        return OrdersReading(features, analysis, matches, self._labels, self._presence, healthy is not None)

    def synthetic(self, windows: Iterable[Analysis], healthy: Healthy) -> Synthetic | None:
        if not set(self._labels[1:]) <= {"unlocated", *(defect.element for defect in self._defects)}:
            return None
        mixers = [_Mixer(analysis, healthy) for analysis in windows]
        rows, labels = zip(*self._mixed(mixers), strict=True)
        return Synthetic(np.stack(rows)[:, : self._width].copy(), np.array(labels))

    def _mixed(self, mixers: list[_Mixer]) -> Iterator[tuple[Floats, int]]:
        for number, defect in enumerate(each for each in self._defects if each.element in self._labels):
            mixer = mixers[number % len(mixers)]
            label = "unlocated" if mixer.blind else defect.element
            yield mixer.with_defect(defect, number // len(ELEMENTS)), self._labels.index(label)
        for number, disturbance in enumerate(self._disturbances):
            yield mixers[number % len(mixers)].with_disturbance(disturbance), 0


class _Mixer:
    """Gives the features of one healthy window with something added. Its spectra are not kept."""

    def __init__(self, site: Analysis, healthy: Healthy) -> None:
        self._steady, self._healthy, self._given = site.steady, healthy, site.machine.bearings
        self._analysis_of: Callable[[Floats], Analysis] = site.at_this_speed()
        self._rate_hz, self._shaft_hz, self.blind = site.rate_hz, site.shaft_hz, site.blind
        self._heard = site.top_hz / (site.rate_hz / 2)

    def with_defect(self, defect: Defect, nth_bearing: int) -> Floats:
        bearings = self._given or _STAND_INS
        which = nth_bearing % len(bearings)
        mixed = add_defect(self._steady, self._turns(), bearings[which], defect, self._heard)
        return self._features(mixed, which if self._given else 0)

    def with_disturbance(self, disturbance: Disturbance) -> Floats:
        mains_hz = MAINS_HZ[disturbance.seed % len(MAINS_HZ)]
        added = disturbance_of(self._steady, self._turns(), self._rate_hz, disturbance, mains_hz, self._heard)
        return self._features(self._steady + added, 0)

    def _turns(self) -> Doubles:
        return np.arange(self._steady.shape[1]) * (self._shaft_hz / self._rate_hz)

    def _features(self, mixed: Floats, row: int) -> Floats:
        features: Floats = describe(self._analysis_of(mixed), self._healthy)[0][row]
        return features


def front_end(bundle: Bundle) -> FrontEnd:
    return OrdersFrontEnd(bundle)
