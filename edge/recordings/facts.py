"""Finds the sample rate, shaft speed and fault orders among the named numbers that a file holds."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass

from edge.machine.components import RPM_LIMITS, Bearing
from firmware_bridge.lines.units import seconds_per, unit_in
from firmware_bridge.stream import Notice

RATE_TOLERANCE = 0.005  # rates closer than this agree

_RATE = re.compile(
    r"(fs|sr|odr|srate|sfreq|fsamp|fsample|sampledat|abtast(rate|frequenz)"
    r"|(\w*sampl(e|ing)|samp|data|outputdata|acquisition|scan)(rate|freq|frequency)|samplespersec(ond)?)"
    r"(in)?((?P<prefix>[km])?(hz|sps|sa?s)|(?P<kilo>k))?"
)
_INTERVAL = re.compile(
    r"(dt|deltat|deltax|(time|wf|x)?increment|[tx]incr?|(time|horiz|horizontal)?interval|timestep"
    r"|sampl(e|ing)(interval|period)|samplingtime)(in)?([mun]?s|sec|seconds)?"
)
_RPM = re.compile(r"(?!.*(max|min|range|limit)).*rpm|rpm(value|mean)")
_SHAFT_HZ = re.compile(r"(shaft|rotation|rotational|rotating|running)(rate|speed|freq|frequency)hz|shaftrate")
_FAULTS = (("bpfo", "outer"), ("bpfi", "inner"), ("bsf", "ball"), ("ftf", "cage"))


@dataclass(frozen=True)
class Facts:
    rate_hz: float | None = None
    rpm: float | None = None
    bearing: Bearing | None = None
    notices: tuple[Notice, ...] = ()


def is_fact(name: str) -> bool:
    """Whether a number of this name would be a rate or a speed."""
    return any(pattern.fullmatch(_plain(name)) for pattern in (_RATE, _INTERVAL, _RPM, _SHAFT_HZ))


def find_facts(numbers: Iterable[tuple[str, float]]) -> Facts:
    """Names carry their units, as in "Sample rate (kHz)". Numbers that contradict each other tell nothing."""
    rates, rpms, named = [], [], {}
    for name, value in numbers:
        if not (math.isfinite(value) and value > 0):
            continue
        key = _plain(name)
        named[key] = value
        if match := _RATE.fullmatch(key):
            rates.append(value * {"k": 1e3, "m": 1e6, None: 1}[match["prefix"] or match["kilo"]])
        elif _INTERVAL.fullmatch(key):
            # A bare interval of 0.01 or more could as well be in milliseconds.
            if scale := seconds_per(unit_in(name)) or (1.0 if value < 0.005 else None):
                # A logger's interval between recordings, or between slow readings, is no sample interval.
                rates += [1 / value / scale] if value * scale < 1 else []
        elif _RPM.fullmatch(key):
            rpms.append(value)
        elif _SHAFT_HZ.fullmatch(key):
            rpms.append(value * 60)
    # "rate" is the sample rate in some files and the shaft's in others. No shaft turns at a sample rate.
    if bare := named.get("rate") or named.get("ratehz"):
        if bare * 60 > RPM_LIMITS[1]:
            rates.append(bare)
        elif rates and not rpms and not math.isclose(bare, rates[0]):
            rpms.append(bare * 60)
    rpm = _agreed([rpm for rpm in rpms if RPM_LIMITS[0] <= rpm <= RPM_LIMITS[1]])
    faults = [named.get(short) or named.get(word) or 0.0 for short, word in _FAULTS]
    return Facts(_agreed(rates), rpm, *_bearing(faults, rpm))


def _plain(name: str) -> str:
    return re.sub(r"[^a-z0-9]", "", name.lower().replace("\u00b5", "u"))


def _agreed(values: list[float]) -> float | None:
    return values[0] if values and max(values) < (1 + RATE_TOLERANCE) * min(values) else None


def _bearing(faults: list[float], rpm: float | None) -> tuple[Bearing | None, tuple[Notice, ...]]:
    """Files give fault frequencies as orders or in hertz, and do not say which."""
    readings = [faults] + ([[value * 60 / rpm for value in faults]] if rpm else [])
    # A cage turns at about half the shaft's speed, and the two race orders add up to the number of elements.
    readings = [r for r in readings if all(r) and 0.25 < r[3] < 1.5 and 4 < r[0] + r[1] < 200]
    if not readings:
        return None, ()
    bpfo, bpfi, bsf, ftf = min(readings, key=lambda r: (r[3] > 0.7, abs(r[0] + r[1] - round(r[0] + r[1]))))
    if ftf < 0.5:
        return Bearing(bpfo, bpfi, bsf, ftf), ()
    implied = bpfo / (bpfo + bpfi)
    reason = (
        f"the file's cage order, {ftf:.3g}, is impossible with a turning inner race; "
        f"using {implied:.3g}, which follows from its BPFO and BPFI"
    )
    return Bearing(bpfo, bpfi, bsf, implied), (Notice("bearing", reason),)
