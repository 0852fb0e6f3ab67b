"""One window's spectra and speed: all that can be measured before a model or a baseline is asked."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from edge.dsp import fft, order_tracking
from edge.dsp.arrays import Floats
from edge.dsp.envelope import DIRECT, PLAIN_SUM, WHITE_SUM, Envelopes
from edge.dsp.spectrum import Spectrum
from edge.dsp.speed import CERTAIN, CLEAR, STATED_TOLERANCE, Candidate, Candidates, Search, follow
from edge.dsp.speed_evidence import CLARITY, FIRST, RACE, RACE_SHARE, UNEXPLAINED, Lines
from edge.machine.components import Machine

SpeedSource = Literal["stated", "measured", "estimated", "tachometer"]
MOTORS_HZ = 8.0, 65.0  # 480 to 3900 rpm: motors on the mains, and most drives
_DOUBTFUL = 9.0  # clarity
_STILL_CLEAR = 0.7
_MISSTATED = 2.3
_IMPULSIVE = 0.33
_GLANCE_S = 4.0
_SHAFT_LINE = 12.0
_KNOCK = 80.0  # three harmonics together, times the floor


@dataclass(frozen=True)
class Analysis:
    steady: Floats  # (axes, samples), less the mean, and straightened where the speed changed
    rate_hz: float
    top_hz: float
    machine: Machine
    spectrum: Spectrum
    envelopes: Envelopes
    shaft_hz: float
    clarity: float
    source: SpeedSource | None  # `stated`: no line confirms it. None: `shaft_hz` is no better than a guess
    blind: bool  # nothing was said of the speed, so it may be a multiple of the true one
    unsteady: bool = False  # the speed changed in a way that could not be followed

    @property
    def revolutions(self) -> float:
        return self.shaft_hz / self.envelopes.bin_hz

    @property
    def misstated(self) -> bool:
        """Whether the lines show another speed than the one that was stated."""
        stated = self.machine.rpm
        return bool(stated and self.source and abs(60 * self.shaft_hz / stated - 1) > STATED_TOLERANCE + 0.01)

    @property
    def unconfirmed(self) -> bool:
        """Whether a stated speed has too few lines of its own to vouch for the orders of strong impacts."""
        if not self.machine.rpm or self.source == "tachometer" or self.envelopes.white.max() < _KNOCK:
            return False
        first = max(self.envelopes.lines[[PLAIN_SUM, WHITE_SUM, DIRECT], round(self.revolutions)].tolist())
        return self.source == "stated" or first < _SHAFT_LINE

    @property
    def impulsiveness(self) -> float:
        return self.envelopes.impulsiveness

    @property
    def knocks(self) -> bool:
        """Whether something strikes or rubs in step with the shaft."""
        lines = self.envelopes.lines
        return sum(lines.item(WHITE_SUM, round(order * self.revolutions)) for order in (1, 2, 3)) > _KNOCK

    def with_signal(self, steady: Floats) -> Analysis:
        """Another signal, at the speed that was found for this one."""
        return self.at_this_speed()(steady)

    def at_this_speed(self) -> Callable[[Floats], Analysis]:
        """`with_signal`, without a hold on this survey's arrays."""
        rate_hz, top_hz, machine, shaft_hz = self.rate_hz, self.top_hz, self.machine, self.shaft_hz
        speed = shaft_hz, self.clarity, self.source, self.blind, self.unsteady

        def with_signal(steady: Floats) -> Analysis:
            spectrum = Spectrum.of(steady, rate_hz, top_hz)
            envelopes = Envelopes.of(spectrum, shaft_hz, reach_orders(machine) * shaft_hz)
            return Analysis(steady, rate_hz, top_hz, machine, spectrum, envelopes, *speed)

        return with_signal

    def within(self, top_hz: float) -> Analysis:
        return replace(self, top_hz=top_hz).with_signal(self.steady)


def analysed_top_hz(rate_hz: float, machine: Machine) -> float:
    """Above 20 kHz an accelerometer mostly hears itself, but a fast shaft needs its hundred orders."""
    fastest_rpm = machine.rpm_range[1] if machine.rpm_range else machine.rpm or 0
    return min(0.48 * rate_hz, max(20_000.0, 100 * fastest_rpm / 60))


def reach_orders(machine: Machine) -> float:
    """How far the envelope spectra go: three harmonics of the fastest impacts, with their sidebands."""
    bearings = (*machine.bearings, *(each.extremes[1] for each in machine.estimated))
    return min(max([23.0, *(3.1 * max(b.bpfi, 2 * b.bsf) + 2 for b in bearings)]), 96.0)


def at_known_speed(
    steady: Floats,
    rate_hz: float,
    top_hz: float,
    machine: Machine,
    shaft_hz: float,
    source: SpeedSource | None,
) -> Analysis:
    """For stored signal, whose speed was settled when it was heard."""
    spectrum = Spectrum.of(steady, rate_hz, top_hz)
    envelopes = Envelopes.of(spectrum, shaft_hz, reach_orders(machine) * shaft_hz)
    clarity = 0.0 if source in ("stated", None) else CERTAIN
    blind = source != "tachometer" and not (machine.rpm or machine.rpm_range)
    return Analysis(steady, rate_hz, top_hz, machine, spectrum, envelopes, shaft_hz, clarity, source, blind)


def analyse(
    centred: Floats,
    rate_hz: float,
    machine: Machine,
    *,
    top_hz: float | None = None,
    tacho: Floats | None = None,
    familiar_hz: Sequence[float] = (),
    last: Candidate | None = None,
) -> Analysis:
    """`familiar_hz` are speeds at which this machine has run; they settle what a blind search cannot.

    `last` is what a full search found a moment ago. While that speed holds, no other is looked for.
    """
    top_hz = top_hz or analysed_top_hz(rate_hz, machine)
    counted = None if tacho is None else order_tracking.read_tachometer(tacho, machine.tacho_pulses, rate_hz)
    if counted:
        shaft_hz, profile = counted
        steady = (
            order_tracking.straighten(centred, profile)
            if np.ptp(profile) > order_tracking.STEADY / 2
            else centred
        )
        spectrum = Spectrum.of(steady, rate_hz, top_hz)
        envelopes = Envelopes.of(spectrum, shaft_hz, reach_orders(machine) * shaft_hz)
        return Analysis(
            steady, rate_hz, top_hz, machine, spectrum, envelopes, shaft_hz, 40.0, "tachometer", False
        )

    analysis = _at_steady_speed(centred, rate_hz, top_hz, machine, familiar_hz, last)
    # A ramp smears strong lines, and wipes out weak ones; but a machine of one speed may just have none.
    held = last and analysis.source and abs(analysis.shaft_hz / last.shaft_hz - 1) < order_tracking.STEADY
    wiped_out = analysis.clarity < _DOUBTFUL and not held and (machine.rpm_range or not machine.rpm)
    if not wiped_out and not order_tracking.smeared(analysis.envelopes, analysis.shaft_hz):
        return analysis
    tracked = order_tracking.track(analysis.spectrum, analysis.envelopes)
    if tracked is None:
        return analysis
    straight = _at_steady_speed(
        order_tracking.straighten(centred, tracked), rate_hz, top_hz, machine, familiar_hz
    )
    best = straight if straight.clarity > analysis.clarity else analysis
    # Slip smears a fault's lines too. If the shaft has come out much clearer, the speed was followed.
    followed = straight.clarity > max(CERTAIN, 1.5 * analysis.clarity)
    lost = best.clarity < CLEAR + 1 or (
        not followed and order_tracking.smeared(best.envelopes, best.shaft_hz)
    )
    return replace(best, unsteady=lost and float(np.ptp(tracked)) > 0.03)


def _at_steady_speed(
    centred: Floats,
    rate_hz: float,
    top_hz: float,
    machine: Machine,
    familiar_hz: Sequence[float],
    last: Candidate | None = None,
) -> Analysis:
    spectrum, reach = Spectrum.of(centred, rate_hz, top_hz), reach_orders(machine)
    blind = not (machine.rpm or machine.rpm_range)

    def at(speed: Candidate, source: SpeedSource | None, envelopes: Envelopes | None = None) -> Analysis:
        envelopes = envelopes or Envelopes.of(spectrum, speed.shaft_hz, reach * speed.shaft_hz)
        source = "estimated" if blind and source else source
        figures = speed.shaft_hz, speed.clarity, source, blind
        return Analysis(centred, rate_hz, top_hz, machine, spectrum, envelopes, *figures)

    search, envelopes = search_for(machine, familiar_hz), None
    if last and last.clarity >= _DOUBTFUL:
        held = Envelopes.of(spectrum, last.shaft_hz, reach * last.shaft_hz)
        speed = follow(Lines.of(held, with_families=False), last.shaft_hz)
        if speed.clarity > _STILL_CLEAR * last.clarity:
            return at(speed, "measured", held)
        envelopes = held if search.low_hz < last.shaft_hz < search.high_hz and not search.wide else None

    envelopes = envelopes or covering(spectrum, search, reach)
    settled = last is not None and search.low_hz < last.shaft_hz < search.high_hz
    best = candidates(centred, rate_hz, spectrum, envelopes, search, machine, settled).best(search)
    if not search.stated_hz:
        familiar = any(abs(best.shaft_hz / hz - 1) < STATED_TOLERANCE / 2 for hz in familiar_hz)
        clear = best.clarity >= (CLEAR if familiar or not search.wide else _DOUBTFUL)
        return at(best, "measured" if clear else None, None if search.wide else envelopes)
    near = search.low_hz < best.shaft_hz < search.high_hz
    if best.clarity < CLEAR:
        return at(Candidate(search.stated_hz, 0.0), "stated", envelopes)
    return at(best, "measured", envelopes if near else None)


def search_for(machine: Machine, familiar_hz: Sequence[float]) -> Search:
    if machine.rpm_range:
        return Search(machine.rpm_range[0] / 60 / 1.04, machine.rpm_range[1] / 60 * 1.04)
    return (
        replace(Search.near(machine.rpm / 60), familiar_hz=familiar_hz)
        if machine.rpm
        else Search(*MOTORS_HZ, familiar_hz=familiar_hz)
    )


def covering(spectrum: Spectrum, search: Search, reach: float) -> Envelopes:
    middle_hz = (search.low_hz * search.high_hz) ** 0.5
    return Envelopes.of(spectrum, middle_hz, reach * (search.high_hz if search.wide else 1.04 * middle_hz))


def candidates(
    centred: Floats,
    rate_hz: float,
    spectrum: Spectrum,
    envelopes: Envelopes,
    search: Search,
    machine: Machine,
    settled: bool = False,
) -> Candidates:
    """Those within the search, and far from a stated speed unless that explains the lines or is `settled`."""
    lines = Lines.of(envelopes)
    near = Candidates.proposed(lines, search, machine.bearings)
    if settled or not search.stated_hz:
        return near
    clearest = near.evidence[at := near.evidence[:, CLARITY].argmax()].tolist()
    if machine.shafts and clearest[CLARITY] > CLEAR:  # the other shafts' lines would pass for another speed
        return near
    orders = (family.hz / near.speeds_hz[at] for family in envelopes.families if family.height > _KNOCK)
    impacts = envelopes.impulsiveness > _IMPULSIVE or any(
        abs(order - round(order)) > 0.02 for order in orders
    )
    unexplained = (impacts or clearest[UNEXPLAINED] > _KNOCK / 10) and not (
        machine.bearings and clearest[RACE] > CLEAR and clearest[RACE_SHARE] > 0.9
    )
    if clearest[CLARITY] > CERTAIN and clearest[FIRST] > 2.5 and not unexplained:
        return near
    low_hz, high_hz = search.stated_hz / _MISSTATED, search.stated_hz * _MISSTATED
    if unexplained:  # the speed may have been stated in another unit, or for the far side of a gearbox
        if high_hz < MOTORS_HZ[1] / 2:  # and the impacts be beyond the envelopes' reach
            start = centred[:, : fft.prev_fast_len(min(centred.shape[1], int(_GLANCE_S * rate_hz)))]
            glance = Spectrum.of(start, rate_hz, spectrum.power.shape[1] * spectrum.bin_hz)
            lines = Lines.of(covering(glance, Search(*MOTORS_HZ), reach_orders(machine) / 2))
        low_hz, high_hz = min(low_hz, MOTORS_HZ[0]), max(high_hz, MOTORS_HZ[1])
    return near.joined(
        Candidates.proposed(lines, Search(low_hz, high_hz, search.stated_hz), machine.bearings)
    )
