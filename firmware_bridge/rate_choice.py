"""Which sample rate is used: the user's, else the measured one, else the one that the sensor declares."""

from __future__ import annotations

from firmware_bridge.protocols.messages import Layout
from firmware_bridge.rate import Estimate, RateMeter
from firmware_bridge.stream import Notice

_TOLERANCE = 0.005
_STATED_TOLERANCE = 0.01
_FIRST_ESTIMATE_S = 3.0  # by then any estimate is better than none
_CORRECTION_S = 2.0  # a rate in use is not changed on less


class RateChoice:
    def __init__(self, layout: Layout, stated_hz: float | None, measure_first: bool) -> None:
        self._stated_hz = stated_hz
        self._declared_hz = layout.rate_hz
        self.declared_mismatch: Notice | None = None
        if stated_hz and layout.rate_hz and abs(layout.rate_hz / stated_hz - 1) > _STATED_TOLERANCE:
            reason = f"the sensor declares {layout.rate_hz:g} Hz; the stated {stated_hz:g} Hz is used"
            self.declared_mismatch = Notice("rate_mismatch", reason)
        self._final = layout.playback or self.declared_mismatch is not None
        self.rate_hz = stated_hz or (None if measure_first and not layout.playback else layout.rate_hz)
        self._meter = RateMeter()
        self._next_estimate_s = 0.0

    def interrupt(self) -> None:
        """An unknown number of samples is missing, so those before say nothing of those after."""
        self.rate_hz = self.rate_hz or self._declared_hz
        if self.rate_hz:
            self._meter = RateMeter()

    def stop_measuring(self) -> None:
        """The samples do not come at the pace at which they were taken."""
        self._final = True

    def count(self, samples: int, now_s: float) -> Notice | None:
        """Take note of samples, received or lost. `rate_hz` may change."""
        if self._final or not self._meter.add(samples, now_s) or now_s < self._next_estimate_s:
            return None
        estimate = self._meter.estimate()
        if estimate is None:
            return None
        if self.rate_hz is None:
            return self._first(estimate)
        if estimate.seconds < _CORRECTION_S:
            return None
        self._next_estimate_s = now_s + min(estimate.seconds / 5, 5.0)
        if not estimate.differs_from(self.rate_hz, _STATED_TOLERANCE if self._stated_hz else _TOLERANCE):
            return None
        if not self._stated_hz:
            return self._use(estimate)
        self._final = True
        reason = f"{estimate.rounded_hz():g} Hz was measured; the stated {self._stated_hz:g} Hz is used"
        return Notice("rate_mismatch", reason)

    def _first(self, estimate: Estimate) -> Notice | None:
        if estimate.error > _TOLERANCE and estimate.seconds < _FIRST_ESTIMATE_S:
            return None
        if self._declared_hz and not estimate.differs_from(self._declared_hz, _TOLERANCE):
            self.rate_hz = self._declared_hz
            return None
        return self._use(estimate)

    def _use(self, estimate: Estimate) -> Notice:
        self.rate_hz = estimate.rounded_hz()
        reason = f"the sample rate was measured as {self.rate_hz:g} Hz, which is used"
        if self._declared_hz:
            reason += f"; the sensor declares {self._declared_hz:g} Hz"
            if self.rate_hz < 0.9 * self._declared_hz:
                cause = "No clock is that far off: the board probably cannot read the sensor fast enough"
                return Notice("rate_mismatch", f"{reason}. {cause}")
        return Notice("rate_measured", reason)
