import math

import pytest

from edge.machine.attribution import attribute
from edge.machine.components import Bearing, Belt, GearStage, Machine, Vanes
from edge.machine.drive_train import assembled

SHAFT_HZ = 24.6
FAN = Bearing.from_geometry(10, 12.7, 70, name="fan")
MACHINE = assembled(
    Machine(gears=(GearStage(23, 67),), belt=Belt(125, 200, 1500)), [(FAN, "belt")], [(Vanes(7), "")]
)


@pytest.mark.parametrize(
    ("order", "kind", "part"),
    [
        (23, "gear", "gear 1"),
        (46, "gear", "gear 1"),
        (23 / 67, "gear", "gear 1"),
        (7, "vanes", None),
        (2.02 * math.pi * 125 / 1500, "belt", None),
        (0.617, "shaft", "driven shaft"),
        (0.62 * FAN.bpfo, "outer", "fan"),
        (100 / SHAFT_HZ, "electrical", None),
        (2, "shaft", None),
    ],
)
def test_a_declared_component_answers_for_its_lines(order, kind, part):
    found = attribute(MACHINE, SHAFT_HZ, order * SHAFT_HZ, 0.05)
    assert (found.kind, found.part, found.option) == (kind, part, None)


@pytest.mark.parametrize(
    ("order", "option"),
    [(7, "--vanes 7"), (23, "--gear 23:DRIVEN"), (0.34, "--belt or --gear"), (3.58, "--bearing")],
)
def test_an_undeclared_line_gets_the_option_that_would_settle_it(order, option):
    found = attribute(Machine(), SHAFT_HZ, order * SHAFT_HZ, 0.05)
    assert (found.kind, found.option) == (None, option)
    assert found.sentence.endswith(f"{option} would settle it")
