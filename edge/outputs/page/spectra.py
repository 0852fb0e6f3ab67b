"""One window's curves, from the monitor's own signal path, and those of the baseline."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from edge.baseline.memory import Memory, Setup
from edge.dsp.analysis import Analysis
from edge.dsp.arrays import Doubles, Floats
from edge.dsp.envelope import PLAIN_SUM, WHITE_SUM
from edge.dsp.windows import Window
from edge.indicators import velocity
from edge.indicators.families import ELEMENTS, FREE, Families
from edge.indicators.levels import M_S2_PER_UNIT
from edge.machine.components import RPM_LIMITS, Bearing, Machine
from edge.model.evidence import measure
from edge.model.order_features import describe
from edge.monitor.intake import Intake
from firmware_bridge.stream import Format, Item

_SUMS = [PLAIN_SUM, WHITE_SUM]
_FEWEST_SAMPLES = 64
_ORDER_NAMES = {"outer": "BPFO", "inner": "BPFI", "ball": "2\N{MULTIPLICATION SIGN}BSF", "cage": "FTF"}


@dataclass(frozen=True)
class Sample:
    """A window, with what is needed to analyse it again."""

    window: Window
    format: Format
    machine: Machine

    def analyse(self) -> Analysis | None:
        """None where the monitor would give no verdict either."""
        if self.window.samples.shape[1] < _FEWEST_SAMPLES:
            return None
        intake = Intake("", self.machine)
        intake.format = self.format
        return intake.observe(self.window).analysis

    def at_speed(self, rpm: float | None) -> Sample:
        """The monitor may have had a tachometer or a drive's word, which the samples do not hold."""
        if rpm is None or not RPM_LIMITS[0] <= rpm <= RPM_LIMITS[1]:
            return self
        return replace(self, machine=replace(self.machine, rpm=rpm, rpm_range=None))


@dataclass(frozen=True)
class Curve:
    step_hz: float
    values: Floats

    @property
    def hz(self) -> Doubles:
        return np.arange(len(self.values), dtype=np.float64) * self.step_hz


@dataclass(frozen=True)
class Mark:
    """A rate at which a fault would strike."""

    element: str  # one of ELEMENTS, or "unlocated" for impacts that were found without the geometry
    name: str
    hz: float
    bearing: str
    blamed: bool


@dataclass(frozen=True)
class Baseline:
    rpm: float
    worn: bool
    spectrum: Curve
    envelope: Curve
    velocity: Curve


@dataclass(frozen=True)
class Spectra:
    shaft_hz: float | None
    spectrum: Curve  # RMS in each bin, of all axes together
    envelope: Curve  # dB over the noise floor
    marks: list[Mark]
    baseline: Baseline | None
    velocity: Curve  # RMS of a line, on the axis where it is highest: in mm/s, if the unit is known


def samples_of(source: str, machine: Machine, items: Iterable[Item]) -> Iterator[Sample]:
    """The windows into which the monitor cuts these items."""
    intake = Intake(source, machine)
    for item in items:
        for window in intake.feed(item):
            assert intake.format is not None
            yield Sample(window, intake.format, intake.machine)
    for window in intake.finish():
        assert intake.format is not None
        yield Sample(window, intake.format, intake.machine)


def highest_line(sample: Sample) -> float:
    analysis = sample.analyse()
    return float(analysis.envelopes.lines[_SUMS].max()) if analysis else 0.0


def analyse(sample: Sample, label: str | None, rpm: float | None, memory: Memory | None) -> Spectra | None:
    """`label` and `rpm` are the monitor's, for this window."""
    analysis = sample.at_speed(rpm).analyse()
    if analysis is None:
        return None
    if rpm:
        analysis = replace(analysis, shaft_hz=rpm / 60)
    views, marks = _SUMS, _nominal_marks(analysis.machine.bearings, analysis.shaft_hz) if rpm else []
    if label not in (None, "normal"):
        views, marks = _blame(analysis, str(label), marks)
    envelope = _envelope(analysis, views)
    baseline = _baseline(memory, sample, analysis, views, stretch=bool(rpm))
    shaft_hz = analysis.shaft_hz if rpm else None
    return Spectra(
        shaft_hz, _spectrum(analysis), envelope, marks, baseline, _velocity(analysis, sample.format)
    )


def _nominal_marks(bearings: tuple[Bearing, ...], shaft_hz: float) -> list[Mark]:
    suffixes = [f"({number})" * (len(bearings) > 1) for number in range(1, len(bearings) + 1)]
    return [
        Mark(element, _ORDER_NAMES[element] + suffix, order * shaft_hz, bearing.name, blamed=False)
        for bearing, suffix in zip(bearings, suffixes, strict=True)
        for element, order in zip(
            ELEMENTS, (bearing.bpfo, bearing.bpfi, 2 * bearing.bsf, bearing.ftf), strict=True
        )
    ]


def _blame(analysis: Analysis, label: str, marks: list[Mark]) -> tuple[list[int], list[Mark]]:
    """The views in which the fault is clearest, as in the written evidence, and its mark set on its lines."""
    _, matches = describe(analysis, None)
    place = ELEMENTS.index(label) if label in ELEMENTS and (marks or label == "cage") else FREE

    def clearness(families: Families) -> float:
        return measure(analysis, families, place).db

    row = int(np.argmax([clearness(families) for families in matches]))
    line, views = measure(analysis, matches[row], place), matches[row].views[place].tolist()
    if place != FREE and marks:
        blamed = marks[row * len(ELEMENTS) + place]
        return views, [replace(each, hz=line.hz, blamed=True) if each is blamed else each for each in marks]
    if line.harmonics < 2 and label not in ELEMENTS:
        return _SUMS, marks
    return views, [*marks, Mark("unlocated", "Impacts", line.hz, "", blamed=True)]


def _baseline(
    memory: Memory | None, sample: Sample, analysis: Analysis, views: list[int], *, stretch: bool
) -> Baseline | None:
    band = memory and memory.nearest(analysis.shaft_hz)
    if not (memory and memory.setup and band):
        return None
    # The stored signal does not depend on the model, but it does on the unit and the axes.
    setup = Setup(memory.setup.model, sample.format.unit, len(sample.format.axes), sample.machine.bearings)
    if memory.setup.misfit(setup):
        return None
    clip = band.reference.clips[-1]
    healthy = clip.analyse(min(analysis.top_hz, band.reference.top_hz))
    envelope = _envelope(healthy, views)
    if stretch:  # so that equal orders lie on each other
        envelope = replace(envelope, step_hz=envelope.step_hz * analysis.shaft_hz / clip.shaft_hz)
    return Baseline(
        60 * clip.shaft_hz,
        band.reference.worn,
        _spectrum(healthy),
        envelope,
        _velocity(healthy, sample.format),
    )


def _spectrum(analysis: Analysis) -> Curve:
    spectrum = analysis.spectrum
    return Curve(spectrum.bin_hz, np.sqrt(spectrum.power.sum(0)) * np.float32(spectrum.mean_square**0.5))


def _velocity(analysis: Analysis, form: Format) -> Curve:
    bin_hz, machine = analysis.spectrum.bin_hz, analysis.machine
    values = np.sqrt(velocity.line_power(analysis.spectrum, analysis.top_hz).max(0))
    # Integration blows the lowest bins' noise up, but a belt's or a slow shaft's lines lie there.
    start_hz = velocity.band_start_hz(machine, analysis.shaft_hz, bin_hz) / 2
    values[: int((velocity.SLOW_LOW_HZ if machine.shafts else start_hz) / bin_hz)] = 0
    return Curve(bin_hz, values * np.float32(M_S2_PER_UNIT[form.unit] if form.unit else 1))


def _envelope(analysis: Analysis, views: list[int]) -> Curve:
    lines = np.maximum(analysis.envelopes.lines[views].max(0), 1)
    return Curve(analysis.envelopes.bin_hz, 10 * np.log10(lines))
