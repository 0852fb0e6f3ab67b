"""A family of lines in an engineer's terms, as it would be read off an analyser."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from math import log10, sqrt

from edge.dsp.analysis import Analysis
from edge.dsp.envelope import PLAIN_SUM, WHITE_SUM
from edge.indicators.families import BALL, CAGE, FREE, HARMONICS, INNER, SLIPS, Families

_NAMES = ("BPFO", "BPFI", "2 x BSF", "FTF")
_PARTS = ("outer race", "inner race", "rolling element", "cage")
_VISIBLE = 8.0  # times the floor
_LOCKED = 8.0
_IMPULSIVE = 40.0  # the harmonics together; noise reaches about 20
_HARMONICS, _MAX_SLIP = HARMONICS.tolist(), float(SLIPS[-1])
_SAME = 0.012  # two rates this close are within each other's slip


@dataclass(frozen=True)
class Line:
    order: float
    hz: float
    db: float  # of the highest harmonic, over the floor
    depth: float  # of the modulation of the whole signal, by all harmonics together
    height: float  # of the harmonics together, as a multiple of the floor
    harmonics: int  # visible ones, the fundamental among them
    impulsive: bool  # it shows with the tones taken out, so it is no beat among them
    sidebands: bool  # a shaft turn to either side, or a cage turn for a ball
    central: bool  # higher than its upper sidebands, so not itself a sideband of a faster family

    def __str__(self) -> str:
        more = self.harmonics - 1
        harmonics = f" and {more} harmonic{'s' * (more > 1)}" if more > 0 else ""
        return f"{self.hz:.1f} Hz{harmonics}, {self.db:.0f} dB above the floor"


def measure(analysis: Analysis, families: Families, place: int) -> Line:
    order, views = float(families.orders[place]), families.views[place].tolist()
    heights = _heights(analysis, views, order)
    if abs(round(order) / order - 1) < _MAX_SLIP:
        # Impacts that have locked to the shaft lie on its harmonics.
        locked = _heights(analysis, views, round(order))
        if sum(locked) > _LOCKED * sum(heights):
            order, heights = round(order), locked
    side = families.cage_order if place == BALL else 1.0
    below, above = _heights(analysis, views, order, -side), _heights(analysis, views, order, side)
    return Line(
        order,
        order * analysis.shaft_hz,
        10 * log10(max(1, *heights)),
        max(_depth(analysis, view, order) for view in (PLAIN_SUM, WHITE_SUM)),
        sum(heights),
        sum(height > _VISIBLE for height in heights),
        sum(_heights(analysis, [views[1]] * 2, order)) > _IMPULSIVE,
        sum(height > _VISIBLE for height in below + above) >= 2,
        sum(heights) > sum(above),
    )


def strongest_db(analysis: Analysis, families: Families) -> float:
    """The highest line of the races' and the balls' families, or of the free one without a bearing."""
    each = list(zip(families.views.tolist(), families.orders.tolist(), strict=True))
    chosen = each[:3] if families.bearing else each[FREE:]
    return 10 * log10(max(max(1, *_heights(analysis, views, order)) for views, order in chosen))


def of_elements(
    analysis: Analysis,
    matches: Sequence[Families],
    first: tuple[int, int, Line],
    others: Sequence[tuple[int, int]],
) -> list[str]:
    """A sentence for each (bearing, element). The others must have lines of their own."""
    sentences: list[str] = []
    told: list[Line] = []
    for row, element, line in (first, *((r, e, line_of(analysis, matches[r], e)) for r, e in others)):
        families = matches[row]
        if told and (line.harmonics < 2 or any(abs(line.order / other.order - 1) < _SAME for other in told)):
            continue
        told.append(line)
        flanks = f", with {'cage' if element == BALL else 'shaft'} sidebands" * (
            line.sidebands and element in (INNER, BALL)
        )
        if families.bearing is None:
            sentences.append(
                f"Impacts at {line}{flanks}: {line.order:.2f} x shaft speed, which without the bearing's "
                f"geometry is most like the {_PARTS[element]}"
            )
        else:
            sentences.append(f"{_NAMES[element]} {line}{flanks}{_whose(matches, row, element, line)}")
    return sentences


def of_tones(analysis: Analysis, race: int, order: float, db: float) -> str:
    return (
        f"{_NAMES[race]} {order * analysis.shaft_hz:.1f} Hz as a long series of tones, "
        f"{db:.0f} dB high on average, without plain impacts"
    )


def line_of(analysis: Analysis, families: Families, element: int) -> Line:
    """Without the geometry, the free family stands in for all but the cage."""
    return measure(analysis, families, element if families.bearing or element == CAGE else FREE)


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


def _depth(analysis: Analysis, view: int, order: float) -> float:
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


def _whose(matches: Sequence[Families], row: int, element: int, line: Line) -> str:
    if len(matches) == 1:
        return ""
    names = [m.bearing.name.removeprefix("bearing ") if m.bearing else "" for m in matches]
    misses = [abs(line.order * (1 + m.slips[element]) / m.orders[element] - 1) for m in matches]
    alike = [name for name, miss in zip(names, misses, strict=True) if miss < misses[row] + _SAME / 2]
    if len(alike) > 1:
        return f": bearing {' or '.join(alike)}, which cannot be told apart at this frequency"
    return f": bearing {names[row]}"
