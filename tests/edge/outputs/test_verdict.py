import json
from dataclasses import replace

import pytest
from peers import Mosquitto
from sites import MACHINE, eventually, health_of, last_window, standing

from edge.baseline.memory import Memory
from edge.machine.components import Machine
from edge.outputs import verdict
from edge.outputs.mqtt import Publisher
from edge.outputs.registers import SEVERITIES, STATES, registers
from edge.outputs.terminal import PanelView
from edge.outputs.views import View
from edge.settings.declared import Settings
from edge.settings.values import Broker
from edge.storage.reader import Snapshot

BAND = {"rpm": 1780.0, "worn": False, "provisional": False, "doubt": None}
ROUGH = {"zone": "D", "velocity_mm_s": 9.0}


def said(age_s=1.0, running=True, other_sensor=None, overview=(), machine=MACHINE, rest_s=0, **window):
    known, window = Memory().overview() | dict(overview), last_window() | window
    return verdict.of_point(
        Snapshot(
            "p", "port", machine, None, running, window, 0.0, age_s, age_s, known, "a", other_sensor, rest_s
        )
    )


def alarming(*findings):
    return {"alarm": findings[0], "findings": list(findings)}


@pytest.mark.parametrize(
    "trouble, headline",
    [
        ({"age_s": 300.0}, "No current verdict"),
        ({"age_s": -5.0}, "No current verdict"),
        ({"running": False}, "No current verdict"),
        ({"state": "sensor_fault", "label": None, "reason": "silent"}, "Sensor fault"),
        ({"state": "speed_unstable", "label": None}, "No verdict: unsteady speed"),
        ({"label": "ball"}, "Suspected rolling element fault"),
        (ROUGH, "Running rough"),
        ({"other_sensor": "b"}, "Another sensor is attached"),
        ({"overview": {"changed": "louder"}}, "The vibration has changed"),
        ({"overview": {"bands": [BAND | {"worn": True}]}}, "Worn bearing, no worse"),
    ],
)
def test_only_a_current_and_untroubled_verdict_reassures(trouble, headline):
    assert said().headline == "Healthy"
    assert said(**trouble).headline == headline
    assert not said(**trouble).reassuring


def test_a_snapshots_verdict_lasts_until_the_next_is_overdue():
    assert said(age_s=8000, rest_s=9000).headline == "Healthy"
    assert said(age_s=9100, rest_s=9000).headline == "No current verdict"


def test_an_accepted_velocity_is_healthy_as_the_state_says_and_is_still_named():
    found = said(overview={"accepted_mm_s": 9.0}, **ROUGH)
    assert (found.state, found.tone) == ("ok", "good")
    assert "zone D" in found.limits[0]


def test_a_watched_change_is_not_called_harmless_once_the_machine_is_in_zone_d():
    watched = {"changed": "FTF", "findings": [standing("unbalance", "watch")]}
    assert "accept" in said(overview=watched).action
    for severity in ("watch", "warning"):
        found = said(overview=watched, state="changed", findings=[standing("unexplained", severity)], **ROUGH)
        assert found.tone == "warning" and "accept" not in found.action


def test_a_healthy_verdict_says_what_it_was_not_told():
    assert not said().limits
    assert "`--rpm`) and the bearing" in said(machine=Machine()).limits[0]


def test_a_doubtful_or_provisional_baseline_is_named_while_it_is_in_use():
    notes = said(overview={"bands": [BAND | {"provisional": True, "doubt": "BPFO 107 Hz"}]}).notes
    assert "provisional" in notes[0] and "doubtful" in notes[1] and "BPFO 107 Hz" in notes[1]


def test_an_alarm_stands_when_monitoring_has_ended():
    found = said(running=False, overview=alarming(standing("cage", "danger")))
    assert (found.tone, found.headline) == ("danger", "Danger: cage fault")
    assert found.action.startswith("Stop the machine")
    assert "may have grown worse" in found.notes[0]


def test_the_gravest_finding_leads_wherever_it_is_heard_from_and_each_has_its_own_advice():
    heard, own = standing("outer", "danger", heard_from="motor"), standing("unbalance", "warning", part="fan")
    found = said(overview=alarming(heard, own))
    assert found.headline == "Danger: outer race fault, heard from motor"
    assert found.action.startswith("Heard from motor")
    assert found.others[0].title == "unbalance at fan" and "balanced" in found.others[0].advice


def test_the_panel_the_log_mqtt_and_modbus_agree_on_an_alarm_whose_signal_is_normal(tmp_path, capsys):
    window = last_window() | {"state": "alarm", "severity": "danger"}
    health, broker = health_of("p", window, [standing("gear", "danger")], rest_s=9000), Mosquitto(tmp_path)
    for view in (PanelView(), View()):
        with view:
            view.follow("p", health.snapshot)
            view.show("p", [window])
        text = capsys.readouterr().out
        assert "Danger: gear fault (state: ALARM)" in text and 'gives "normal"' in text
    assert registers(health)[:2] == [STATES.index("alarm"), SEVERITIES.index("danger")]
    broker.start()
    try:
        publisher = Publisher("p", Broker("127.0.0.1", broker.port, False, None), Settings())
        with broker.listening() as (_, heard):

            def published(count):
                publisher.publish(health)
                eventually(lambda: publisher.deliver({}) or len(heard.get("edge-diag/p/state", [])) >= count)
                state = json.loads(heard["edge-diag/p/state"][-1])
                return state["state"], state["severity"], state["verdict"]["headline"]

            assert published(1) == ("alarm", "danger", "Danger: gear fault")
            health.known = replace(health.known, overview=Memory().overview())  # a reset between snapshots
            assert published(2) == (None, None, "No verdict yet")
            assert registers(health)[:2] == [0, 0]
        publisher.close({})
    finally:
        broker.stop()


def test_a_window_of_the_first_release_shows_its_alarm_by_its_label():
    assert said(overview=alarming(standing("outer", "danger")), label="outer").present is None
