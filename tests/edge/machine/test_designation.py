from pathlib import Path

import numpy as np
import pytest

import edge.machine
from edge.machine.catalogue import identify
from edge.machine.designation import estimate
from edge.recordings.table import read_rows
from firmware_bridge.errors import UsageError

ROWS = [
    (identify(row["name"])[0], estimate(row["name"]))
    for row in read_rows(Path(edge.machine.__file__).with_name("catalogue.csv"))
    if estimate(row["name"])
]


@pytest.mark.parametrize(
    "name",
    ["6305", "6209", "6313", "22216 E", "NU 314", "7310 BECBP", "3309", "30210", "1210", "UCP208", "608ZZ",
     "62/22", "62092RS", "6209 2RS", "SKF NU 2210 ECP", "23140 CC/W33", "61908", "32008X", "230/500"],
)  # fmt: skip
def test_a_standard_designation_gives_a_range_of_bearings_that_can_be_built(name):
    (found,) = identify(name)
    assert 5 <= found.fewest <= found.most <= 30
    assert found.most * np.arcsin(found.ball_share) < np.pi


def test_bearings_of_one_size_and_design_share_their_range():
    assert estimate("UCP208").ball_share == estimate("6208").ball_share == pytest.approx(0.3 * 40 / 60)


@pytest.mark.parametrize("name", ["51110", "HK2020", "6", "6500", "NU", "6400", "62/2", "pump"])
def test_what_is_no_radial_bearings_designation_is_refused(name):
    with pytest.raises(UsageError, match=r"no standard designation(.|\n)*--geometry"):
        identify(name)


def test_the_range_holds_every_row_of_the_catalogue():
    assert len(ROWS) > 25
    for listed, found in ROWS:
        assert found.fewest <= round(listed.bpfo + listed.bpfi) <= found.most, listed
        assert abs((1 - 2 * listed.ftf) / found.ball_share - 1) <= found.spread, listed


def test_with_its_count_of_balls_a_row_left_out_of_the_fit_is_within_4_percent():
    sizes = np.array([(1 - 2 * listed.ftf) / found.ball_share for listed, found in ROWS])
    errors = []
    for row, (listed, found) in enumerate(ROWS):
        share = found.ball_share * np.delete(sizes, row).mean()
        errors.append(
            abs(found.with_geometry(round(listed.bpfo + listed.bpfi), share).bpfo / listed.bpfo - 1)
        )
    print(f"BPFO is off by {np.median(errors):.1%} in the median, and {max(errors):.1%} at most")
    assert np.median(errors) < 0.012
    assert max(errors) < 0.04
