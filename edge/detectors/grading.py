"""Whether a family of low-frequency lines is a finding, and how grave: by its zone, or else by its rise."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from math import log10
from typing import NamedTuple

from edge.detectors.finding import Finding, Indicator
from edge.indicators.levels import zone
from edge.indicators.tones import LEAST_SHARE, Line, Tones, total
from edge.indicators.velocity import TOP_HZ
from edge.records import Grade

_MAIN_SHARE = 0.5  # of an axis's power: such a family answers for the zone of the whole
_QUIET_AXIS = 0.05  # of the strongest axis's power
_SLIGHT = 0.15  # of the limit of zone A: so little comes and goes with temperature and neighbours
_OVER_GAIN_DB = 6.0
_ROUGH_RISE = 2.0  # in zone C or D, half the usual rise is enough
_WARNING_DB, _DANGER_DB = 12.0, 20.0
_BY_ZONE: dict[str, Grade] = {"A": "watch", "B": "watch", "C": "warning", "D": "danger"}


class Demands(NamedTuple):
    """What a family must show. One that has grown by `marked_db` may have any share above the least."""

    share: float = 0.15  # of the velocity's power on its axis
    marked_db: float = 14.0
    zone_alone: str = "C"  # from which it is a finding without a baseline


USUAL = Demands()


@dataclass(frozen=True)
class Graded:
    severity: Grade
    figures: str
    mm_s: float | None
    rise_db: float | None

    def finding(
        self, kind: str, part: str | None, what: str, lines: Sequence[Line], remark: str = ""
    ) -> Finding:
        """`what` names the lines, and starts the sentence."""
        evidence = f"{what}: {self.figures}" + (f". {remark}" if remark else "")
        if self.mm_s is None:
            indicator = Indicator("rise", self.rise_db or 0.0, "dB", self.rise_db)
        else:
            indicator = Indicator("velocity", self.mm_s, "mm/s", self.rise_db)
        lines_hz = tuple(line.hz for line in lines)
        return Finding(kind, self.severity, evidence, part, indicators=(indicator,), lines_hz=lines_hz)


def grade(tones: Tones, lines: Sequence[Line], demands: Demands = USUAL) -> Graded | None:
    """On the axis where the family is strongest, of those on which it is a finding."""
    if not lines:
        return None
    family = total(lines)
    axes = sorted(range(len(family.power)), key=lambda axis: -family.power[axis])
    # A line outside the band of the overall velocity adds to the whole that it is a share of.
    outside = [line.power for line in lines if not tones.start_hz <= line.hz <= TOP_HZ]
    wholes = [tones.overall[axis] + sum(float(power[axis]) for power in outside) for axis in axes]
    graded = (_on_axis(tones, family, axis, whole, demands) for axis, whole in zip(axes, wholes, strict=True))
    return next(filter(None, graded), None)


def _on_axis(tones: Tones, family: Line, axis: int, overall: float, demands: Demands) -> Graded | None:
    power, limits = float(family.power[axis]), tones.analysis.machine.zone_limits_mm_s
    share = min(power / overall, 1.0)
    if overall < _QUIET_AXIS * max(tones.overall) or share < LEAST_SHARE:
        return None
    mm_s, whole_mm_s = tones.mm_s(power), tones.mm_s(overall)
    rough = mm_s is not None and share >= _MAIN_SHARE and zone(mm_s, limits) >= demands.zone_alone
    graded_mm_s = whole_mm_s if share >= _MAIN_SHARE else mm_s
    its_zone = None if graded_mm_s is None else zone(graded_mm_s, limits)
    amount = f"{share:.0%} of the velocity's power"
    if mm_s is not None:
        amount = f"{mm_s:.{1 if mm_s >= 1 else 2}f} mm/s, {amount}"
        amount += (
            f"; the whole is in zone {its_zone}"
            if share >= _MAIN_SHARE
            else f", by itself in zone {its_zone}"
        )
    if tones.healthy is None:
        return Graded("warning" if its_zone == "D" else "watch", amount, mm_s, None) if rough else None

    rise_db = 10 * log10(power / family.mean[axis])
    net_db = rise_db - tones.allowance_db
    # If all else has risen too, it is the load or the sensor's gain.
    healthy_rest = max(tones.healthy.overall[axis] - family.mean[axis], 0.05 * tones.healthy.overall[axis])
    rest_db = 10 * log10(max(overall - power, 1e-3 * overall) / healthy_rest)
    grown = (
        power > family.limit[axis]
        and rise_db > min(tones.gain_db, rest_db) + _OVER_GAIN_DB
        and _matters(tones, share, mm_s, net_db, demands)
    )
    if not grown and not (rough and power > _ROUGH_RISE * family.highest[axis]):
        return None
    severity: Grade
    if its_zone and (grown or not tones.allowance_db > _OVER_GAIN_DB):
        severity = _BY_ZONE[its_zone]
    elif its_zone:  # far from any learned speed, as without a baseline
        severity = "warning" if its_zone == "D" else "watch"
    elif share < _MAIN_SHARE or net_db < _WARNING_DB:
        severity = "watch"
    else:
        severity = "warning" if net_db < _DANGER_DB else "danger"
    return Graded(severity, f"{rise_db:.0f} dB above the baseline, {amount}", mm_s, rise_db)


def _matters(tones: Tones, share: float, mm_s: float | None, rise_db: float, demands: Demands) -> bool:
    in_zone_a = None if mm_s is None else mm_s / tones.analysis.machine.zone_limits_mm_s[0]
    # Impacts of a bearing or a tooth shake the shaft a little too.
    if share < _MAIN_SHARE and tones.knocking and (in_zone_a or 0) < 1:
        return False
    slight = in_zone_a is not None and in_zone_a < _SLIGHT
    return rise_db >= demands.marked_db or (share >= demands.share and not slight)
