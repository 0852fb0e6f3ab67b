"""One element's lines can pass for another's. These checks have the last word on the name."""

from __future__ import annotations

from edge.dsp.analysis import Analysis
from edge.indicators.families import CAGE, FREE, INNER, OUTER, Families
from edge.indicators.series import series_db
from edge.model.evidence import Line, line_of, of_tones

_LOWEST_BPFI = 4.1  # that of seven large balls
_SAME, _USUAL_SLIP = 0.003, 0.012
_OUTWEIGHS = 2.0
_SERIES_APART_DB = 2.5
_OFF_SHAFT = 0.15  # orders


def race_at(families: Families, line: Line) -> int | None:
    """The race whose family is the free one, if either's is: whatever else is heard, that one is given."""
    for race in (OUTER, INNER) if families.bearing and line.impulsive else ():
        if abs(line.order / families.orders[race] - 1) < _SAME and abs(families.slips[race]) < _USUAL_SLIP:
            return race
    return None


def true_element(analysis: Analysis, families: Families, element: int, line: Line) -> tuple[int, list[str]]:
    """The element behind `line`, which the model takes for `element`'s, and any further evidence."""
    bearing = families.bearing
    if element == CAGE:
        # Some balls strike an outer race's pit harder than others, which repeats with the cage.
        race = line_of(analysis, families, OUTER)
        if race.height > _OUTWEIGHS * line.height and (bearing or race.order < _LOWEST_BPFI):
            return OUTER, []
    elif bearing is None:
        # With imbalance or looseness an outer race has shaft sidebands too, but no inner race is this slow.
        if element == INNER and line.order < _LOWEST_BPFI and line.central:
            return OUTER, []
    elif element in (OUTER, INNER) and line.impulsive:
        # Both races' lines are multiples of the cage's rate, give or take shaft turns: the stronger leads.
        other = OUTER + INNER - element
        if abs(families.orders[FREE] / families.orders[other] - 1) < _SAME:
            return other if line_of(
                analysis, families, other
            ).height > _OUTWEIGHS * line.height else element, []
    elif element in (OUTER, INNER) and _OFF_SHAFT < bearing.bpfo % 1 < 1 - _OFF_SHAFT:
        # BPFO and BPFI add up to a whole number. So the tones of one race, beating with the shaft's
        # harmonics, put lines at the other's rate into the envelope. The tones themselves tell which it is.
        orders = bearing.bpfo, bearing.bpfi
        heights_db = series_db(analysis, orders)
        if abs(heights_db[OUTER] - heights_db[INNER]) > _SERIES_APART_DB:
            element = INNER if heights_db[INNER] > heights_db[OUTER] else OUTER
            return element, [of_tones(analysis, element, orders[element], heights_db[element])]
    return element, []
