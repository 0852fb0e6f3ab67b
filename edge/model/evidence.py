"""A family of lines in an engineer's terms, as it would be read off an analyser."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import log10, sqrt

import numpy as np

from edge.dsp.analysis import Analysis
from edge.dsp.envelope import PLAIN_SUM, WHITE_SUM
from edge.indicators.families import BALL, CAGE, ELEMENTS, FREE, HARMONICS, INNER, Families
from edge.indicators.foreign import on_the_shaft
from edge.model.front_end import Damage

_NAMES = ("BPFO", "BPFI", "2 x BSF", "FTF", "Lines at")
_PARTS = ("outer race", "inner race", "rolling element", "cage")
_VISIBLE = 8.0  # times the floor
_LOCKED = 8.0
_HARMONICS, _MAX_SLIP = HARMONICS.tolist(), 0.022
_SAME = 0.012  # two rates this close are within each other's slip


@dataclass(frozen=True)
class Line:
    order: float
    hz: float
    db: float  # of the highest harmonic, over the floor
    depth: float  # of the modulation of the whole signal, by all harmonics together
    harmonics: int  # visible ones, the fundamental among them
    sidebands: bool  # a shaft turn to either side, or a cage turn for a ball

    def __str__(self) -> str:
        return heights_text(self.hz, self.harmonics, 10 ** (self.db / 10))


def heights_text(hz: float, harmonics: int, highest: float) -> str:
    more = f" and {harmonics - 1} harmonic{'s' * (harmonics > 2)}" if harmonics > 1 else ""
    return f"{hz:.1f} Hz{more}, {10 * log10(highest):.0f} dB above the floor"


def name_of(place: int) -> str:
    return _NAMES[place]


def measure(analysis: Analysis, families: Families, place: int) -> Line:
    order, views = float(families.orders[place]), families.views[place].tolist()
    heights = _heights(analysis, views, order)
    if abs(round(order) / order - 1) < _MAX_SLIP:
        # Impacts that have locked to the shaft lie on its harmonics.
        locked = _heights(analysis, views, round(order))
        if sum(locked) > _LOCKED * sum(heights):
            order, heights = round(order), locked
    side = families.cage_order if place == BALL else 1.0
    flanks = _heights(analysis, views, order, -side) + _heights(analysis, views, order, side)
    return Line(
        order,
        order * analysis.shaft_hz,
        10 * log10(max(1, *heights)),
        max(depth(analysis, view, order) for view in (PLAIN_SUM, WHITE_SUM)),
        sum(height > _VISIBLE for height in heights),
        sum(height > _VISIBLE for height in flanks) >= 2,
    )


def strongest(analysis: Analysis, families: Families) -> tuple[int, float]:
    """Which family has the highest line, and its dB: a race or ball, or with no bearing the free one."""
    views, orders = families.views.tolist(), families.orders.tolist()
    places = range(CAGE) if families.bearing else (FREE,)
    height, place = max((max(1, *_heights(analysis, views[at], orders[at])), at) for at in places)
    return place, 10 * log10(height)


def of_elements(
    analysis: Analysis, matches: Sequence[Families], blamed: Sequence[tuple[int, int]]
) -> tuple[Damage, ...]:
    """For each (bearing, element). All but the first must have lines of their own, half as deep."""
    damage: list[Damage] = []
    for row, element in blamed:
        families = matches[row]
        line = line_of(analysis, families, element)
        if damage and (
            line.harmonics < 2
            or line.depth < damage[0].depth / 2
            or any(abs(line.hz / other.hz - 1) < _SAME for other in damage)
        ):
            continue
        flanks = f", with {'cage' if element == BALL else 'shaft'} sidebands" * (
            line.sidebands and element in (INNER, BALL)
        )
        names = _whose(matches, row, element, line)
        if families.bearing is None:
            sentence = (
                f"Impacts at {line}{flanks}: {line.order:.2f} x shaft speed, which without the bearing's "
                f"geometry is most like the {_PARTS[element]}"
            )
        else:
            whose = f": bearing {' or '.join(names)}" * (len(matches) > 1)
            whose += ", which cannot be told apart at this frequency" * (len(names) > 1)
            sentence = f"{_NAMES[element]} {line}{flanks}{whose}"
        damage.append(
            Damage(ELEMENTS[element], " or ".join(names) or None, sentence, line.hz, line.db, line.depth)
        )
    return tuple(damage)


def line_of(analysis: Analysis, families: Families, element: int) -> Line:
    """Without the geometry, the free family stands in for all but the cage."""
    if families.bearing or element == CAGE:
        return measure(analysis, families, element)
    line = measure(analysis, families, FREE)
    # A race that has locked to the shaft is left out of the free family, but is far higher than that.
    for family in analysis.envelopes.families:
        order = family.hz / analysis.shaft_hz
        if (
            order > 2.5
            and on_the_shaft(analysis, family)
            and family.heights[0] > _LOCKED * 10 ** (line.db / 10)
        ):
            return measure(analysis, replace(families, orders=np.full(FREE + 1, order)), FREE)
    return line


def unmatched(analysis: Analysis, families: Families, line: Line) -> str:
    if analysis.blind:
        return f"Impacts at {line}; to tell the part, give --rpm"
    why = "which matches no given bearing clearly" if families.bearing else "which does not tell the part"
    return f"Impacts at {line}: {line.order:.2f} x shaft speed, {why}"


def _heights(analysis: Analysis, views: list[int], order: float, offset: float = 0.0) -> list[float]:
    """Of the harmonics within reach, in the clearer of two views. So few are quicker without NumPy."""
    lines, (plain, white) = analysis.envelopes.lines, views
    return [
        max(lines.item(plain, at), lines.item(white, at)) for at in _columns(analysis, order, offset)
    ] or [0]


def depth(analysis: Analysis, view: int, order: float) -> float:
    """Of the modulation in one view, by the first harmonics of a family together."""
    envelopes = analysis.envelopes
    blocks = envelopes.bin_hz / envelopes.block_hz
    powers = (
        max(envelopes.lines.item(view, at) - 2, 0) * envelopes.floor.item(view, int(at * blocks))
        for at in _columns(analysis, order)
    )
    return sqrt(sum(powers))


def _columns(analysis: Analysis, order: float, offset: float = 0.0) -> list[int]:
    per_order, bins = analysis.revolutions, analysis.envelopes.lines.shape[1]
    return [at for k in _HARMONICS if (at := int(abs(k * order + offset) * per_order + 0.5)) < bins]


def _whose(matches: Sequence[Families], row: int, element: int, line: Line) -> list[str]:
    """The names of the bearings that have this frequency."""
    names = [m.bearing.name.removeprefix("bearing ") if m.bearing else "" for m in matches]
    misses = [abs(line.order * (1 + m.slips[element]) / m.orders[element] - 1) for m in matches]
    return [name for name, miss in zip(names, misses, strict=True) if miss < misses[row] + _SAME / 2]
