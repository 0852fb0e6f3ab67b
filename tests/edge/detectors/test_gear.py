import pytest
from findings import SHAFT_HZ, found, healthy, running, shaking

WHEELS = [(1, "driving wheel (23 teeth)"), (23 / 67, "driven wheel (67 teeth)")]


def gear_findings(samples, memory):
    return [each for each in found(samples, memory) if each["kind"] == "gear"]


@pytest.mark.parametrize("learned", [True, False])
@pytest.mark.parametrize(("order", "wheel"), WHEELS)
def test_an_impact_in_each_turn_names_its_wheel(order, wheel, learned):
    run = running()
    samples = shaking() + run.knocks(order * run.turns, order * SHAFT_HZ)[:, None]
    (finding,) = gear_findings(samples, healthy() if learned else None)
    assert (finding["part"], finding["severity"]) == ("gear 1", "warning")
    assert wheel in finding["evidence"]


@pytest.mark.parametrize(("order", "wheel"), WHEELS)
def test_the_spacing_of_new_sidebands_names_the_wheel(order, wheel):
    samples = shaking(*((23 + side * order, 0.06) for side in (-3, -2, -1, 1, 2, 3)))
    (finding,) = gear_findings(samples, healthy())
    assert "sidebands" in finding["evidence"]
    assert wheel in finding["evidence"]
    assert gear_findings(samples, None) == []


def test_a_mesh_may_triple_with_the_load_but_not_grow_tenfold():
    assert gear_findings(shaking((23, 0.2)), healthy()) == []
    assert "The mesh of gear 1" in gear_findings(shaking((23, 1.0)), healthy())[0]["evidence"]


@pytest.mark.parametrize("fault", ["inner", "outer", "ball"])
def test_a_bearings_impacts_are_no_tooth(fault):
    assert gear_findings(shaking(faults={fault: 6}), healthy()) == []
