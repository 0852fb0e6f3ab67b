"""One window's spectra and speed: all that can be measured before a model or a baseline is asked."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from edge.dsp import order_tracking
from edge.dsp.arrays import Floats
from edge.dsp.envelope import WHITE, WHITE_SUM, Envelopes
from edge.dsp.spectrum import Spectrum
from edge.dsp.speed import CLEAR, Measured, Search, measure_speed
from edge.machine.components import Machine

SpeedSource = Literal["stated", "measured", "estimated", "tachometer"]
BLIND_SEARCH = Search(8.0, 65.0)  # 480 to 3900 rpm: motors on the mains, and most drives
_DOUBTFUL = 7.0
_CERTAIN = 12.0
_STILL_CLEAR = 0.8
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
    source: SpeedSource | None  # None: `shaft_hz` is no better than a guess
    blind: (
        bool  # nothing was said of the speed, so it may be a multiple of the true one, or a fault's own rate
    )
    unsteady: bool = False  # the speed changed in a way that could not be followed

    @property
    def revolutions(self) -> float:
        return self.shaft_hz / self.envelopes.bin_hz

    @property
    def impulsiveness(self) -> float:
        """The variance of the peakiest whitened envelope: under 0.27 for noise, whatever tones there are."""
        return float(self.envelopes.peakiness[WHITE].max()) - 1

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
    clarity = 0.0 if source in ("stated", None) else _CERTAIN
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
    last: Measured | None = None,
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
    followed = straight.clarity > max(_CERTAIN, 1.5 * analysis.clarity)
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
    last: Measured | None = None,
) -> Analysis:
    spectrum = Spectrum.of(centred, rate_hz, top_hz)
    reach = reach_orders(machine)

    def look(search: Search) -> tuple[Envelopes, Measured]:
        middle_hz = (search.low_hz * search.high_hz) ** 0.5
        envelopes = Envelopes.of(
            spectrum, middle_hz, reach * (search.high_hz if search.wide else 1.04 * middle_hz)
        )
        return envelopes, measure_speed(envelopes, search, machine.bearings)

    if machine.rpm_range:
        search = Search(machine.rpm_range[0] / 60 / 1.04, machine.rpm_range[1] / 60 * 1.04)
    else:
        search = Search.near(machine.rpm / 60) if machine.rpm else BLIND_SEARCH
    blind = search is BLIND_SEARCH
    if last and last.clarity >= CLEAR and search.wide:
        envelopes, speed = look(_around(last.shaft_hz))
        if speed.clarity > max(_STILL_CLEAR * last.clarity, CLEAR):
            return Analysis(
                centred,
                rate_hz,
                top_hz,
                machine,
                spectrum,
                envelopes,
                speed.shaft_hz,
                speed.clarity,
                "measured",
                blind,
            )
    envelopes, speed = look(search)

    looked = last and search.low_hz <= last.shaft_hz <= search.high_hz
    if search.expected_hz and speed.clarity < _DOUBTFUL and not looked:
        # Little turns near the stated speed. Is the shaft plainly running at another?
        other = measure_speed(envelopes, Search(search.expected_hz / 3, search.expected_hz * 1.5), ())
        if other.clarity > _CERTAIN + speed.clarity:
            search, speed = Search(other.shaft_hz / 2, other.shaft_hz * 2), other
    if search.wide:
        # The wide search finds the neighbourhood; the narrow one, which trusts the envelope, the exact speed.
        wide, speed = speed, measure_speed(envelopes, _around(speed.shaft_hz), machine.bearings)
        for known_hz in familiar_hz if blind else ():
            again = measure_speed(envelopes, Search.near(known_hz, 0.05), machine.bearings)
            if abs(np.log(speed.shaft_hz / known_hz)) < 0.05:
                break
            if again.clarity > 0.5 * speed.clarity or wide.clarity < _DOUBTFUL:
                speed = again
                break
        if wide.clarity < _DOUBTFUL and speed.clarity < _CERTAIN:  # among so many speeds, noise finds one
            speed = Measured(speed.shaft_hz, 0.0)
        envelopes = Envelopes.of(spectrum, speed.shaft_hz, reach * speed.shaft_hz)

    source: Literal["stated", "measured"] | None = "stated" if search.expected_hz else None
    if speed.clarity >= CLEAR:
        source = "measured"
    return Analysis(
        centred, rate_hz, top_hz, machine, spectrum, envelopes, speed.shaft_hz, speed.clarity, source, blind
    )


def _around(shaft_hz: float) -> Search:
    """A narrow search, on a coarse raster so that its tables are used again."""
    centre = float(np.exp(round(np.log(shaft_hz) / 0.02) * 0.02))
    return Search(centre / 1.04, centre * 1.04)
