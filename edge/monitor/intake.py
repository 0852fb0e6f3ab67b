"""From a stream's items to surveyed windows, or to the reason why a window allows no verdict."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

from edge.dsp import quality
from edge.dsp.analysis import Analysis, analyse, analysed_top_hz
from edge.dsp.arrays import Floats
from edge.dsp.order_tracking import read_tachometer
from edge.dsp.spectrum import Spectrum
from edge.dsp.speed import Candidate, follow
from edge.dsp.speed_evidence import Lines
from edge.dsp.windows import (
    FULL_S,
    LEAST_TURNS,
    SNAPSHOT_TURNS,
    Window,
    Windower,
    snapshot_seconds,
    window_seconds,
)
from edge.indicators.levels import M_S2_PER_UNIT, Levels, velocity_mm_s
from edge.indicators.settling import settled
from edge.indicators.snapshots import Pool, resolves_lines
from edge.indicators.velocity import SLOW_LOW_HZ, band_start_hz, misses_the_shaft
from edge.machine.components import RATE_LIMITS_HZ, RPM_LIMITS, Machine
from edge.records import Event, State
from firmware_bridge.errors import UserError
from firmware_bridge.lines.buffers import ROW_END
from firmware_bridge.pauses import BLOCK_END
from firmware_bridge.stream import SNAPSHOT_END, Block, Format, Gap, Item, Speed, Unit

_SEARCH_EVERY = 8  # windows
_PAUSES = (SNAPSHOT_END, BLOCK_END, ROW_END)  # told by their reason, as a recording keeps no more of a gap
_EQUAL, _WIDE = 0.002, 1.2
_USUAL_BPFI = 5.4
_NO_TILT_G = 8.0  # gravity and an amplifier's offset come to less
_RUNNING_M_S2 = 2.0  # RMS; no neighbour shakes a standing machine so
_LEAST_BANDWIDTH = 2.2  # times the fastest impacts: an envelope needs two of their harmonics in the band
_NOT_IN_G = Event(
    "advice",
    "the signal rests far beyond 1 g, so it is in m/s2 or counts: no velocity until --unit is right",
    topic="unit",
)
_BELOW_THE_BAND = Event(
    "advice",
    f"no velocity or zone is given: their band starts at {SLOW_LOW_HZ:.0f} Hz, "
    f"and misses a shaft that turns at under {60 * SLOW_LOW_HZ:.0f} rpm",
    topic="velocity band",
)
_RUNS_ANYWAY = Event(
    "advice",
    "the drive reports a standstill, but the machine vibrates as when it runs, and is judged so: "
    "check that the speed topic gives rpm",
    topic="drive",
)


@dataclass(frozen=True)
class Measurement:
    """`analysis` is None exactly where `state` and `reason` say why there can be no verdict.

    A `reason` beside an analysis says why snapshots allow no label yet, though their levels count.
    """

    analysis: Analysis | None = None
    state: State | None = None
    reason: str | None = None
    levels: Levels | None = None
    velocity_mm_s: float | None = None
    zoned_unit: Unit | None = None  # the signal's, where velocity zones apply
    clipped: bool = False
    dead_axes: str | None = None
    events: tuple[Event, ...] = ()


class Intake:
    """For one source."""

    def __init__(self, source: str, machine: Machine, before: Intake | None = None) -> None:
        """`before` is that of the same point's previous source, whose speed and snapshots still count."""
        self.source, self.machine = source, machine
        self.pool: Pool = before.pool if before else Pool()
        self.between_blocks = False  # whether the latest gap was a pause of the sensor's, and no loss
        self.format: Format | None = None
        self._windower: Windower | None = None
        self._stated, self._driven = machine, True
        self._longest_s = 0.0  # without a gap
        self._intact = True  # no loss has cut off the start of this stretch
        self._previous_s = 0.0  # the length of the last stretch between gaps
        # Those since the last full search.
        self._speeds: list[Candidate] = before._speeds if before and before._stated == machine else []

    @property
    def now_s(self) -> float:
        return self._windower.now_s if self._windower else 0.0

    def feed(self, item: Item) -> Iterator[Window]:
        if isinstance(item, Block) and self._windower:
            yield from self._windower.feed(item)
        elif isinstance(item, Gap) or (isinstance(item, Format) and item != self.format):
            pause = isinstance(item, Gap) and item.reason in _PAUSES
            yield from self._end_stretch(pause and self._intact)
            self.between_blocks |= pause
            self._intact = self.between_blocks or isinstance(item, Format)
            if isinstance(item, Format):
                self.format = self._checked(item)
            if self.format:
                start_s = self.now_s + (item.seconds if isinstance(item, Gap) else 0)
                self._windower = Windower(self.format.rate_hz, self.machine, start_s, len(self.format.axes))
        elif isinstance(item, Speed):
            self._driven = item.rpm is None or item.rpm >= RPM_LIMITS[0]
            if item.rpm is None or not self._driven:
                self.machine = self._stated
            else:
                self.machine = replace(self.machine, rpm=min(item.rpm, RPM_LIMITS[1]), rpm_range=None)
            if self._windower:
                self._windower.fit(self.machine)

    def finish(self) -> Iterator[Window]:
        """A source without any gap is one snapshot. After a gap, its end may cut a block short."""
        return self._end_stretch(not self._longest_s)

    def _end_stretch(self, whole: bool) -> Iterator[Window]:
        """A sketch with a clock shows its blocks only by their equal lengths."""
        if self._windower:
            seconds = self._windower.seconds
            equal = abs(seconds - self._previous_s) < _EQUAL * seconds
            self.between_blocks = whole or (equal and seconds < window_seconds(self.machine)[1])
            self._longest_s, self._previous_s = max(self._longest_s, seconds), seconds or self._previous_s
            yield from self._windower.finish(snapshot=self.between_blocks)

    def why_no_window(self) -> str:
        least_s, turns = snapshot_seconds(self.machine), SNAPSHOT_TURNS
        if self._longest_s >= least_s:  # pieces of a broken stream, and no snapshots
            least_s, turns = window_seconds(self.machine)[1], LEAST_TURNS
        what = (
            f"{turns} revolutions" if self.machine.rpm or self.machine.rpm_range else "without a known speed"
        )
        check = (
            ", or check that --rpm is in turns a minute" if window_seconds(self.machine)[1] > FULL_S else ""
        )
        return (
            f"too short to judge: {self._longest_s:.3g} s of signal without a gap, "
            f"and a verdict needs {least_s:.2g} s ({what}). Record for longer{check}"
        )

    def why_gaps_prevent(self) -> str:
        if self.between_blocks:
            return (
                f"the sensor's blocks last {self._previous_s:.2g} s, and must last "
                f"{snapshot_seconds(self.machine):.2g} s to be judged: make them longer, or lower the rate"
            )
        return (
            f"the signal has gaps so often that no stretch lasts the {window_seconds(self.machine)[1]:.2g} s "
            "that a verdict needs: mend the link, or make the sensor send longer blocks"
        )

    @property
    def top_hz(self) -> float:
        assert self.format is not None
        return analysed_top_hz(self.format.rate_hz, self.machine)

    def observe(
        self,
        window: Window,
        top_hz: float | None = None,
        familiar_hz: Sequence[float] = (),
        usual_rms: float | None = None,
    ) -> Measurement:
        """`usual_rms` is that of all axes together while the machine runs, if there is a baseline."""
        assert self.format is not None
        unit, checked = self.format.unit, quality.check(window.samples, self.format)
        if not len(checked.centred):
            return Measurement(state="sensor_fault", reason=checked.fault)
        levels, events = Levels.of(checked), _remarks(checked)
        if unit == "g" and checked.offset > _NO_TILT_G:
            unit, events = None, [*events, _NOT_IN_G]
        runs = self._driven or _vibrates(levels.rms, unit, usual_rms)
        if runs and not self._driven:
            events.append(_RUNS_ANYWAY)
        measurement = partial(
            Measurement, levels=levels, clipped=checked.clipped, dead_axes=checked.dead, events=tuple(events)
        )
        slowest_hz = (self.machine.rpm_range[0] if self.machine.rpm_range else self.machine.rpm or 0) / 60
        if reason := checked.fault or self._too_slow(slowest_hz):
            spectrum = Spectrum.of(checked.centred, window.rate_hz, self.top_hz)
            return measurement(
                state="sensor_fault",
                reason=reason,
                velocity_mm_s=unit and velocity_mm_s(spectrum, unit),
            )
        if not runs:
            return measurement(state="stopped", reason="the drive reports that the machine stands still")
        analysis = self._analyse(checked.centred, window, top_hz or self.top_hz, familiar_hz)
        known_hz = analysis.shaft_hz if analysis.source else slowest_hz or None
        if unit and misses_the_shaft(self.machine, known_hz):
            measurement = partial(measurement, events=(*events, _BELOW_THE_BAND))
        elif unit:
            start_hz = band_start_hz(self.machine, known_hz, analysis.spectrum.bin_hz)
            mm_s = velocity_mm_s(analysis.spectrum, unit, start_hz)
            measurement = partial(measurement, velocity_mm_s=mm_s, zoned_unit=unit)
        if analysis.unsteady:
            return measurement(state="speed_unstable", reason="the speed changes too unevenly to be followed")
        span = analysis.machine.rpm_range
        if span and span[1] > _WIDE * span[0] and not resolves_lines(analysis):
            reason = (
                "the snapshots are too short to show the speed, on which their level depends: "
                "give --rpm or the drive's speed, or make them longer"
            )
            return measurement(state="speed_unstable", reason=reason)
        if self.machine.rpm_range and analysis.source and (reason := self._too_slow(analysis.shaft_hz)):
            return measurement(state="sensor_fault", reason=reason)
        return measurement(analysis=settled(analysis) if resolves_lines(analysis) else analysis)

    def _analyse(
        self, centred: Floats, window: Window, top_hz: float, familiar_hz: Sequence[float]
    ) -> Analysis:
        machine = self.machine
        if window.short:
            pulses = window.tacho
            if pulses is not None and (
                counted := read_tachometer(pulses, machine.tacho_pulses, window.rate_hz)
            ):
                machine = replace(machine, rpm=60 * counted[0], rpm_range=None)
            return self.pool.analyse(centred, window.rate_hz, top_hz, machine, familiar_hz)
        self.pool.clips = ()
        analysis = analyse(
            centred,
            window.rate_hz,
            self.machine,
            top_hz=top_hz,
            tacho=window.tacho,
            familiar_hz=familiar_hz,
            last=self._speeds[0] if self._speeds else None,
        )
        clarity = analysis.clarity
        if not self._speeds and clarity:  # only the shaft's own lines can be followed, and not a fault's
            clarity = min(clarity, follow(Lines.of(analysis.envelopes, False), analysis.shaft_hz).clarity)
        self._speeds.append(Candidate(analysis.shaft_hz, clarity))
        if len(self._speeds) >= _SEARCH_EVERY or abs(analysis.shaft_hz / self._speeds[0].shaft_hz - 1) > 0.02:
            self._speeds.clear()
        return analysis

    def _too_slow(self, shaft_hz: float) -> str | None:
        impacts_hz = shaft_hz * max((bearing.bpfi for bearing in self.machine.bearings), default=_USUAL_BPFI)
        if self.top_hz >= _LEAST_BANDWIDTH * impacts_hz:
            return None
        return (
            f"the bandwidth is too low for a verdict: impacts would come at up to {impacts_hz:.0f} Hz, "
            f"so the sensor must sample at {_LEAST_BANDWIDTH * impacts_hz / 0.48:.0f} Hz or more"
        )

    def _checked(self, form: Format) -> Format:
        low_hz, high_hz = RATE_LIMITS_HZ
        if form.rate_hz < 0.95 * low_hz:  # a sensor's clock may run some percent slow
            raise UserError(
                f"{self.source} is sampled at {form.rate_hz:.5g} Hz, "
                "which is too slow to hear a bearing's impacts.\n"
                f"Sample at {low_hz:.0f} Hz at least, and at 12000 Hz or more to find faults early."
            )
        if not form.rate_hz <= 1.05 * high_hz:
            raise UserError(
                f"{self.source} is sampled at {form.rate_hz:.6g} Hz, above the limit of {high_hz:.0f} Hz.\n"
                "Check --sample-rate, or resample the recording."
            )
        return form


def _remarks(checked: quality.Quality) -> list[Event]:
    events = []
    if checked.dead:
        remedy = "The other axes go on, and nothing is learned meanwhile; --channel can leave it out"
        events.append(Event("dead_axis", f"{checked.dead}. {remedy}"))
    if checked.mended:
        events.append(
            Event("stray_values", "a few values far from all others are left out, as no vibration makes them")
        )
    return events


def _vibrates(rms: float, unit: Unit | None, usual_rms: float | None) -> bool:
    if usual_rms is not None:
        return rms > usual_rms / 2
    return unit is not None and rms * M_S2_PER_UNIT[unit] > _RUNNING_M_S2
