"""The `orders` recipe on the device: reads a window, and mixes the fault bank into healthy signal."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from edge.baseline.healthy_lines import KnownLines
from edge.dsp.analysis import Analysis
from edge.dsp.arrays import Doubles, Floats
from edge.dsp.envelope import WHITE_SUM
from edge.indicators.families import ELEMENTS, FREE, Families, OrderSpectra
from edge.machine.components import Bearing
from edge.model import evidence
from edge.model.bundle import Bundle
from edge.model.front_end import Explanation, FrontEnd, SyntheticFaults
from edge.model.mimics import race_at, true_element
from edge.model.order_features import describe
from edge.simulation.defects import Defect, add_defect

_TOLD_APART = 0.55  # an element is named once it has this share of the belief in a fault
_SURE = 0.88
_STRONG = 200.0  # a family's harmonics together, times the floor
_TOWERING = 5.0  # on the scale of `evidence_of`: 25 dB
_PRESENT = 1.0  # the logit from which an element's lines count as seen, whatever else is there
# Lines that match no given bearing, or that are as slow as a cage, have more harmless causes.
_SOUND_DEPTHS = {"outer": 0.19, "inner": 0.19, "ball": 0.08, "cage": 0.3, "unlocated": 0.33}
_ROUGHNESS_HZ = 5000.0
_STAND_INS = (Bearing.from_geometry(9, 0.203, 1), Bearing.from_geometry(8, 0.215, 1))  # where none is given


@dataclass(frozen=True)
class OrdersReading:
    features: Floats
    analysis: Analysis
    spectra: OrderSpectra
    matches: list[Families]
    labels: tuple[str, ...]
    presence: Floats  # (embedding + 1, elements)

    def drift(self, embedded: Floats) -> Floats:
        """An embedding that was trained to classify is blind to drift, so this one is the band levels."""
        return self.analysis.spectrum.levels_db.reshape(1, -1)

    def pool(self, probabilities: Doubles) -> Doubles:
        row = self._row(probabilities)
        pooled: Doubles = probabilities[row]
        analysis, belief = self.analysis, 1 - float(pooled[0])
        if belief > _SURE:
            return pooled
        # At a doubtful speed the model doubts any family of lines. A deep one is still a fault.
        towering = self.spectra.off_shaft[WHITE_SUM].max() > _TOWERING and not analysis.knocks
        if towering or (analysis.blind and belief > 1 - _SURE):
            line = evidence.measure(analysis, self.matches[row], FREE)
            if line.harmonics > 1 and line.depth > _sound_depth(analysis, "unlocated"):
                return _believing(pooled, (1 + _SURE) / 2)
        likeliest = self.labels[1 + int(pooled[1:].argmax())]
        if belief < 1 - _SURE or analysis.blind or likeliest not in ELEMENTS or not analysis.knocks:
            return pooled
        # Looseness fills the envelope with weak lines, some of which fall on a bearing's orders.
        line = evidence.line_of(analysis, self.matches[row], ELEMENTS.index(likeliest))
        return _believing(pooled, belief / 2) if line.height < _STRONG else pooled

    def explain(self, label: str, embedded: Floats, probabilities: Doubles) -> Explanation:
        row = self._row(probabilities)
        analysis, families = self.analysis, self.matches[row]
        if label not in (*ELEMENTS, "unlocated"):
            return Explanation(label, fault_db=evidence.strongest_db(analysis, families))
        seen = (embedded @ self.presence[:-1] + self.presence[-1] > _PRESENT).tolist()
        if label in ELEMENTS:
            odds = probabilities[row]
            sure = (
                odds[self.labels.index(label)] >= _TOLD_APART * odds[1:].sum()
                or seen[row][ELEMENTS.index(label)]
            )
            # Without any word on the speed, every order may be out by a factor of two.
            label = label if sure and not analysis.blind else "unlocated"
        if label == "unlocated":
            line = evidence.measure(analysis, families, FREE)
            plainness = line.depth / _sound_depth(analysis, label)
            race = None if analysis.blind or plainness < 1 else race_at(families, line)
            if race is None:
                sentences = [evidence.unmatched(analysis, families, line)] if line.harmonics else []
                return Explanation(label, sentences, line.db, plainness)
            label = ELEMENTS[race]
        likeliest = ELEMENTS.index(label)
        line = evidence.line_of(analysis, families, likeliest)
        element, more = true_element(analysis, families, likeliest, line)
        if element != likeliest:
            label, line = ELEMENTS[element], evidence.line_of(analysis, families, element)
        others = [
            (r, e)
            for r, each in enumerate(seen)
            for e, present in enumerate(each)
            if present and (r != row or e not in (element, likeliest))
        ]
        sentences = evidence.of_elements(analysis, self.matches, (row, element, line), others)
        if more and not line.harmonics:
            del sentences[0]
        return Explanation(label, sentences + more, line.db, line.depth / _sound_depth(analysis, label))

    def _row(self, probabilities: Doubles) -> int:
        """One bearing's fault is a stranger to the other: the bearing that explains the lines speaks."""
        if len(probabilities) == 1:
            return 0
        named = probabilities[:, [label in ELEMENTS for label in self.labels]].sum(1)
        return int(named.argmax() if named.max() > 0.5 else probabilities[:, 0].argmin())


def _believing(odds: Doubles, belief: float) -> Doubles:
    """The same odds among the faults, with another belief in any fault."""
    scaled: Doubles = odds * (belief / odds[1:].sum())
    scaled[0] = 1 - belief
    return scaled


def _sound_depth(analysis: Analysis, label: str) -> float:
    """How deeply the lines of a sound machine may modulate its envelope."""
    if not analysis.machine.bearings or analysis.blind:
        return _SOUND_DEPTHS["cage" if label == "cage" else "outer"] * 1.1
    # A sound bearing's roughness rings at several kHz. A slow sensor hardly hears it, so less is allowed.
    heard = min(max(analysis.top_hz / _ROUGHNESS_HZ, 0.3), 1) if label in ELEMENTS[:3] else 1
    return _SOUND_DEPTHS[label] * heard


class OrdersFrontEnd:
    stiffness = 0.3  # the shipped head has seen thousands of machines, and a site shows it a few windows

    def __init__(self, bundle: Bundle) -> None:
        self._labels = bundle.labels
        self._presence = bundle.arrays["presence"]
        self._bank = [Defect(**entry) for entry in bundle.settings["bank"]]

    def read(self, analysis: Analysis, known: KnownLines | None) -> OrdersReading:
        features, spectra, matches = describe(analysis, known)
        return OrdersReading(features, analysis, spectra, matches, self._labels, self._presence)

    def synthetic_faults(
        self, healthy: Iterable[Analysis], known: KnownLines | None
    ) -> SyntheticFaults | None:
        if not set(self._labels[1:]) <= {"unlocated", *(defect.element for defect in self._bank)}:
            return None
        mixers, rows, labels = list(map(_mixer, healthy)), [], []
        for number, defect in enumerate(d for d in self._bank if d.element in self._labels):
            rows.append(mixers[number % len(mixers)](defect, number // len(ELEMENTS), known))
            labels.append(self._labels.index(defect.element))
        return SyntheticFaults(np.stack(rows), np.array(labels))


def _mixer(site: Analysis) -> Callable[[Defect, int, KnownLines | None], Floats]:
    """Gives the features of this window with a defect in the n-th bearing. Its spectra are not kept."""
    steady, analysis_of, given = site.steady, site.at_this_speed(), site.machine.bearings
    turns_per_sample, heard = site.shaft_hz / site.rate_hz, site.top_hz / (site.rate_hz / 2)
    bearings = given or _STAND_INS

    def features(defect: Defect, nth: int, known: KnownLines | None) -> Floats:
        which = nth % len(bearings)
        mixed = add_defect(
            steady, np.arange(steady.shape[1]) * turns_per_sample, bearings[which], defect, heard
        )
        row: Floats = describe(analysis_of(mixed), known)[0][which if given else 0]
        return row

    return features


def front_end(bundle: Bundle) -> FrontEnd:
    return OrdersFrontEnd(bundle)
