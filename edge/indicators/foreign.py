"""Tells the families of lines that no given bearing can make: a press, a belt, a drive, the mains."""

from __future__ import annotations

from edge.dsp.analysis import Analysis
from edge.dsp.harmonics import Family
from edge.dsp.speed_evidence import RACE_ORDERS
from edge.machine.attribution import MAINS_TOLERANCE, attribute
from edge.machine.components import MAINS_HZ

MOST_SLIP = 0.034  # balls skid under a light load, and makes differ
_BESIDE_THE_SHAFT = 0.015
_CAGE_SLIP = 0.012
_UNEVEN = 0.3  # bins
_CAGE_ORDERS = 0.34, 0.48
_PARENT_SHARE = 0.25  # of a sideband's height, which the line that it flanks must have


def on_the_shaft(analysis: Analysis, family: Family) -> bool:
    order = family.hz / analysis.shaft_hz
    return order > 0.9 and abs(order - round(order)) * analysis.revolutions < 0.6 + 0.05 * order


def on_the_mains(analysis: Analysis, family: Family) -> bool:
    within_hz = 0.3 * analysis.envelopes.bin_hz + MAINS_TOLERANCE * family.hz
    return any(abs(family.hz - 2 * mains_hz) < within_hz for mains_hz in MAINS_HZ)


def is_declared(analysis: Analysis, family: Family) -> bool:
    """Whether a gear, a belt or another shaft that the user has given turns or passes at this rate."""
    machine, within_hz = analysis.machine, 0.3 * analysis.envelopes.bin_hz
    if not (machine.gears or machine.belt or machine.shafts):
        return False
    return attribute(machine, analysis.shaft_hz, family.hz, within_hz).kind not in (None, "electrical")


def is_foreign(analysis: Analysis, family: Family) -> bool:
    """Whether the fundamental is neither a multiple of the shaft's speed nor a line of a race or ball."""
    order, per_order = family.hz / analysis.shaft_hz, analysis.revolutions
    # The sidebands of a race that is near a whole order make an uneven comb beside the shaft's.
    beside = _BESIDE_THE_SHAFT if family.misfit < _UNEVEN else 3 * _BESIDE_THE_SHAFT
    if on_the_shaft(analysis, family) or abs(order - 1) < beside:
        return False
    if not analysis.machine.bearings:
        return (
            (order < RACE_ORDERS[0] and not analysis.blind)
            or on_the_mains(analysis, family)
            or is_declared(analysis, family)
        )

    def is_at(order: float, nominal: float) -> bool:
        return abs(order - nominal) < MOST_SLIP * nominal + 0.2 / per_order

    row = analysis.envelopes.impacts
    for each in analysis.machine.bearings:
        if any(is_at(order, nominal) for nominal in (each.bsf, each.bpfo, each.bpfi, 2 * each.bsf)):
            return False
        for nominal, side, count in ((each.bpfi, 1.0, 3), (each.bpfo, 1.0, 1), (2 * each.bsf, each.ftf, 1)):
            steps = round((nominal - order) / side)
            parent = order + steps * side
            flanks = abs(steps) <= count and is_at(parent, nominal) and not on_the_mains(analysis, family)
            if (
                flanks
                and row.take(round(parent * per_order), mode="clip") > _PARENT_SHARE * family.heights[0]
            ):
                return False
    return True


def may_be_a_bearing(analysis: Analysis, family: Family) -> bool:
    """Whether a foreign family could be a cage's, or from another bearing than those given."""
    order = family.hz / analysis.shaft_hz
    if is_declared(analysis, family):
        return False
    if order > RACE_ORDERS[0]:
        return not on_the_mains(analysis, family)
    # An inner race meets the cage at the rest of the shaft's speed, and with their sidebands the gaps halve.
    return any(_CAGE_ORDERS[0] < cage < _CAGE_ORDERS[1] for cage in (order, 1 - order, 2 * order))


def ball_counts(analysis: Analysis, family: Family) -> set[int]:
    """If the family is at a given cage's rate or half of it, which of its harmonics the outer race is."""
    order = family.hz / analysis.shaft_hz
    return {
        round(parts * each.bpfo / each.ftf)
        for each in analysis.machine.bearings
        for parts in (1, 2)
        if abs(parts * order / each.ftf - 1) < _CAGE_SLIP and not is_declared(analysis, family)
    }
