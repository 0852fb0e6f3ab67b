"""What the user could add or mend to get a better diagnosis."""

from __future__ import annotations

from edge.dsp.analysis import Analysis
from edge.indicators.snapshots import resolves_lines
from edge.machine.components import Machine
from edge.records import Event
from firmware_bridge.stream import Format

_SLOW_SENSOR_HZ = 6000.0


def advice(form: Format, machine: Machine, misfit: str | None) -> list[Event]:
    wants = []
    if not (machine.rpm or machine.rpm_range):
        wants.append(
            "--rpm (the nameplate's will do) would tell the faulty part, "
            "and a bearing's impacts from the shaft's"
        )
    if not (machine.bearings or machine.estimated):
        wants.append("--bearing, --geometry or --orders would find faults earlier and name them more surely")
    if form.unit is None:
        wants.append("--unit would add the velocity and its zone")
    events = [Event("advice", "; ".join(wants), topic="settings")] if wants else []
    for each in (*machine.estimated, *(each for shaft in machine.shafts for each in shaft.estimated)):
        reason = (
            f"the orders of bearing {each.name} are estimated ({each.range_text}), and a fault's own lines "
            "settle them. The maker's figures, as --orders, are surer"
        )
        events.append(Event("advice", reason, topic=f"estimate of {each.name}"))
    if form.rate_hz < _SLOW_SENSOR_HZ:
        reason = (
            f"at {form.rate_hz:.0f} Hz only developed faults can be heard; early ones ring at several kHz"
        )
        events.append(Event("advice", reason, topic="rate"))
    if misfit:
        reason = (
            f"the baseline is kept but not used, as it was learned {misfit}. "
            "Give the same settings again, or start anew with `edge-diag learn --reset`"
        )
        events.append(Event("baseline_unused", reason))
    return events


def other_speed(analysis: Analysis) -> list[Event]:
    """Says so where the stated speed is doubted."""
    stated, remedy = (
        analysis.machine.rpm,
        "mend --rpm, the speed topic or the sample rate, or give --rpm-range",
    )
    if analysis.misstated:
        reason = f"the shaft turns at {60 * analysis.shaft_hz:.0f} rpm, and not at {stated:.0f}: {remedy}"
        return [Event("advice", reason, topic="speed")]
    if analysis.unconfirmed and resolves_lines(analysis):
        reason = (
            f"the signal has strong impacts, but hardly a trace of a shaft at {stated:.0f} rpm. "
            f"If that speed is wrong, a fault may be missed or misnamed: {remedy}"
        )
        return [Event("advice", reason, topic="speed unconfirmed")]
    return []
