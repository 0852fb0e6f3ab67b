"""Changes that are no bearing fault."""

import pytest
from machines import RPM, Life, column


@pytest.mark.parametrize("seed", [0, 1, 2])
@pytest.mark.parametrize("source", ["imbalance", "misalignment", "looseness"])
def test_other_defects_never_name_an_element_or_alarm(source, seed):
    records = Life(seed=seed).run(12, sources={source: 1.5})
    assert set(column(records, "label")) <= {"normal", "unlocated"}
    assert set(column(records, "state")) <= {"ok", "changed"}


@pytest.mark.parametrize("seed", [0, 1, 2])
@pytest.mark.parametrize(
    "condition",
    [
        *({"sources": {name: 1}} for name in ("gear_mesh", "blade_pass", "switching")),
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
