import json

import pytest
from jinja2 import Template

from edge.outputs.home_assistant import announcements

BELT = {"kind": "belt", "part": "{{ 1 + 1 }}", "severity": "watch"}


@pytest.mark.parametrize(
    ("standing", "label", "shown"), [([BELT], "normal", "belt"), ([], "normal", "clear"), ([], None, "None")]
)
def test_the_finding_entity_shows_the_gravest_and_is_unknown_without_a_verdict(standing, label, shown):
    (config,) = (c for c in map(json.loads, announcements("fan", "base").values()) if c["name"] == "Finding")
    state = {"standing": standing, "label": label, "state": "ok" if label else "sensor_fault"}
    assert Template(config["value_template"]).render(value_json=state) == shown
    attributes = Template(config["json_attributes_template"]).render(value_json=state)
    assert json.loads(attributes) == {"findings": standing}
    assert config["json_attributes_topic"] == config["state_topic"]


def test_entities_expire_only_once_a_sensors_next_snapshot_is_overdue():
    for rest_s, expected_s in ((0, 300), (9000, 9300)):
        configs = map(json.loads, announcements("fan", "base", rest_s).values())
        assert {each["expire_after"] for each in configs} == {expected_s}
