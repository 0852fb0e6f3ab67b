from pathlib import Path

import pytest

import edge.machine
from edge.machine.catalogue import identify
from edge.machine.components import Bearing, EstimatedBearing
from edge.recordings.table import read_rows
from firmware_bridge.errors import UsageError, UserError


def find_bearing(name, extra=None):
    return identify(name, extra)[0]


@pytest.mark.parametrize(
    "name", ["6205", "6205-2RS/C3", "skf 6205-2RS JEM", "62052RSH", "NSK6205DDUCM", "6205 ZZ"]
)
def test_makers_seals_and_clearances_do_not_change_the_bearing(name):
    found = find_bearing(name)
    assert (found.bpfo, found.bpfi, found.bsf, found.ftf) == pytest.approx(
        (3.5848, 5.4152, 2.3567, 0.3983), abs=1e-4
    )


@pytest.mark.parametrize("name", ["62051", "NU6205", "96205"])
def test_a_similar_name_is_another_bearing(name):
    with pytest.raises(UsageError, match=r"6205(.|\n)*--geometry.*--orders"):
        find_bearing(name)


@pytest.mark.parametrize("name", ["62205", "6205 ETN9"])
def test_a_variant_that_may_have_other_balls_is_estimated(name):
    assert [type(each) for each in identify(name)] == [EstimatedBearing]


def test_a_row_whose_makes_differ_also_gives_their_range():
    listed, others = identify("6307-2Z")
    assert others.extremes[0].bpfo < listed.bpfo < others.with_geometry(8, 13.494 / 57.5).bpfo
    assert abs(13.494 / 57.5 / others.ball_share - 1) < others.spread
    assert [type(each) for each in identify("307K")] == [Bearing]


def test_every_entry_has_a_source_and_obeys_the_kinematics():
    for row in read_rows(Path(edge.machine.__file__).with_name("catalogue.csv")):
        bearing = find_bearing(row["name"])
        elements, ratio = bearing.bpfo + bearing.bpfi, 1 - 2 * bearing.ftf
        assert row["source"]
        assert elements == pytest.approx(round(elements), abs=0.002), row
        assert bearing.ftf == pytest.approx(bearing.bpfo / elements, abs=0.001), row
        if not float(row["angle"] or 0):
            assert bearing.bsf == pytest.approx((1 - ratio**2) / ratio / 2, rel=0.01), row


def test_a_users_file_adds_bearings_and_overrides_the_shipped_ones(tmp_path):
    (own := tmp_path / "bearings.csv").write_text(
        "Name;Elements;Ball;Pitch;BPFO;BPFI;BSF;FTF\nNU 210;16;10;70;;;;\nFAG 6205;;;;3,6;5,4;2,4;0,4\n"
    )
    assert find_bearing("nu210/C3", own).bpfo == pytest.approx(8 * 6 / 7)
    assert find_bearing("FAG 6205-2Z", own).bpfo == 3.6
    assert find_bearing("SKF 6205", own) == find_bearing("6205")


@pytest.mark.parametrize("row", ["X,9,39,8", "X,9,8,", "X,9,8,nan", "X,9,8,39\nX,8,8,39"])
def test_impossible_figures_in_a_users_file_are_refused(tmp_path, row):
    (own := tmp_path / "bearings.csv").write_text(f"name,elements,ball,pitch\n{row}\n")
    with pytest.raises(UserError, match=r"bearings\.csv: .*'X'"):
        find_bearing("6205", own)
