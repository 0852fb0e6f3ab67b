"""Changes that are no bearing fault."""

import pytest
from machines import RPM, Life, column

from edge.baseline.condition import is_bearing_damage


@pytest.mark.parametrize("seed", [0, 1, 2])
@pytest.mark.parametrize("source", ["imbalance", "misalignment", "looseness"])
def test_other_defects_never_blame_the_bearing(source, seed):
    records = Life(seed=seed).run(12, sources={source: 1.5})
    assert set(column(records, "label")) <= {"normal", "unlocated"}
    assert not any(is_bearing_damage(each["kind"]) for found in column(records, "findings") for each in found)


@pytest.mark.parametrize("seed", [0, 1, 2])
@pytest.mark.parametrize(
    "condition",
    [
        *(
            {"sources": {name: 0.3 if name == "gear_mesh" else 1}}
            for name in ("gear_mesh", "blade_pass", "switching")
        ),
        {"gain": 2},
        {"rpm": 0.96 * RPM},
    ],
)
def test_harmless_changes_stay_normal(condition, seed):
    records = Life(seed=seed).run(26, **condition)
    assert set(zip(column(records, "label"), column(records, "state"), strict=True)) == {("normal", "ok")}


def test_a_knock_stays_normal():
    life = Life()
    records = [r for _ in range(10) for r in life.run(1, sources={"knock": 1}) + life.run(2)]
    assert set(zip(column(records, "label"), column(records, "state"), strict=True)) == {("normal", "ok")}
