import pytest

from edge.machine.components import Bearing


def test_a_6205_has_its_published_orders():
    bearing = Bearing.from_geometry(9, 7.94, 39.04)
    assert [bearing.bpfo, bearing.bpfi, bearing.bsf, bearing.ftf] == pytest.approx(
        [3.5848, 5.4152, 2.3567, 0.3983], abs=2e-4
    )
