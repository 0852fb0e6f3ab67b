import json
from dataclasses import asdict

import pytest

from edge.machine.components import Machine
from edge.machine.drive_train import meshes
from edge.settings.layers import parse_setting, resolve
from firmware_bridge.errors import UsageError


def machine_of(**texts):
    given = {key: parse_setting(key, text.split(" "), key) for key, text in texts.items()}
    return resolve(given, None)[0][0].machine()


def test_each_stage_is_driven_by_the_one_before():
    first, second = meshes(machine_of(gear="32:80 low=48:64"))
    assert (first.name, first.order, second.name, second.order) == ("gear 1", 32, "low", pytest.approx(19.2))
    assert [order for _, order in second.wheels] == pytest.approx([0.4, 0.3])


def test_components_go_to_the_shaft_that_follows_their_at_sign():
    machine = machine_of(
        rpm="1480",
        gear="20:80",
        belt="125,250,1400",
        bearing="6205 fan=22216@belt 6210@gear1 6211@1/4 6212@0.01",
        vanes="5 12@belt",
    )
    assert [each.name for each in machine.bearings] == ["6205"]
    carried = {s.ratio: [each.name for each in (*s.bearings, *s.estimated)] for s in machine.shafts}
    assert carried == {0.5: ["fan"], 0.25: ["6210", "6211"], 0.01: ["6212"]}
    assert [each.count * each.ratio for each in machine.vanes] == [5, 6]
    assert Machine.from_dict(json.loads(json.dumps(asdict(machine)))) == machine


def test_a_config_file_gives_the_same_machine(tmp_path):
    (config := tmp_path / "plant.toml").write_text(
        'gear = ["32:80", "48:64"]\nbelt = [125, 200, 1400]\nvanes = 7'
    )
    assert resolve({}, config)[0][0].machine() == machine_of(
        gear="32:80 48:64", belt="125,200,1400", vanes="7"
    )


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        ({"gear": "23"}, "DRIVING:DRIVEN"),
        ({"gear": "1:2.9"}, "not their ratio"),
        ({"gear": "1:3"}, "not their ratio"),
        ({"gear": "0:40"}, "outside the limits"),
        ({"belt": "125,200"}, "DRIVING,DRIVEN,LENGTH"),
        ({"belt": "125,200,1.4"}, "in the unit of the diameters"),
        ({"belt": "125,200,500"}, "does not fit"),
        ({"belt": "5,200,1400"}, "one unit"),
        ({"vanes": "1"}, "outside the limits"),
        ({"vanes": "7@"}, "names no shaft"),
        ({"bearing": "6205@belt"}, "no shaft @belt"),
        ({"bearing": "6205@gear2", "gear": "20:80"}, "Give @gear1, or"),
        ({"bearing": "6205@-1"}, "no ratio"),
        ({"bearing": "6205@nan"}, "no ratio"),
        ({"bearing": "6205@1/0"}, "no shaft"),
        ({"bearing": "6205@0.001", "rpm": "1480"}, "1.48 rpm"),
    ],
)
def test_an_impossible_component_is_refused_with_the_reason(texts, message):
    with pytest.raises(UsageError, match=message):
        machine_of(**texts)
