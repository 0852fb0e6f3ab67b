from findings import PUMP, found, healthy, named, shaking

from edge.machine.components import Machine, Vanes
from edge.machine.drive_train import assembled


def test_vane_pass_is_a_finding_only_where_the_vanes_are_given():
    samples = shaking((7, 3.5), (14, 0.8))
    assert named(samples, healthy()) == [("vanes", "warning")]
    assert named(samples, healthy(), Machine(PUMP.rpm)) == []


def test_blades_that_are_declared_after_learning_are_judged_on_their_own_shaft():
    fan = assembled(Machine(PUMP.rpm, belt=PUMP.belt), [], [(Vanes(9, "impeller"), "belt")])
    finding = found(shaking((9 * 0.625 * 0.985, 3.5)), healthy(), fan)[0]
    assert (finding["kind"], finding["part"]) == ("vanes", "impeller")
