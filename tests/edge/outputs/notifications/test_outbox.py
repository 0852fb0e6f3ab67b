import json

from edge.outputs.notifications.outbox import WAITING_KEPT, Outbox
from edge.records import event
from edge.storage.events import stamped


def tell(outbox, name, severity=None, standing=None):
    """`standing` are the severities of the findings that stand afterwards."""
    stored = stamped(event("port", 0, name, "why", "outer", severity), 0)
    findings = [{"severity": each} for each in (standing or severity or "").split()]
    outbox.take(*(offer := ({stored["id"]: stored}, findings)))
    return offer


def waiting(outbox, key="mail"):
    return [each["event"] for each in outbox.waiting(key)]


def restarted(outbox, keys=("mail",)):
    return Outbox("p", keys, json.loads(json.dumps(outbox.saved())))


def test_an_event_that_waits_for_a_broker_is_notified_once_and_routine_events_never():
    outbox = Outbox("p", ["mail", "chat"])
    tell(outbox, "gap")
    offer = tell(outbox, "alarm", "warning")
    outbox.delivered("mail", *offer[0])
    outbox = restarted(outbox, ["mail", "chat"])
    assert not outbox.take(*offer)
    assert (waiting(outbox), waiting(outbox, "chat")) == ([], ["alarm"])


def test_an_acknowledged_alarm_notifies_again_only_if_it_gets_worse_also_after_a_restart():
    outbox = Outbox("p", ["mail"])
    tell(outbox, "alarm", "warning")
    outbox = restarted(outbox)
    tell(outbox, "acknowledged", standing="warning")
    outbox = restarted(outbox)
    tell(outbox, "alarm", "warning")
    tell(outbox, "escalated", "danger")
    assert waiting(outbox) == ["alarm", "acknowledged", "escalated"]


def test_a_second_fault_makes_an_acknowledged_alarm_worse():
    outbox = Outbox("p", ["mail"])
    tell(outbox, "alarm", "danger")
    tell(outbox, "acknowledged", standing="danger")
    tell(outbox, "alarm", "warning", standing="danger warning")
    assert waiting(outbox) == ["alarm", "acknowledged", "alarm"]


def test_an_acknowledgement_ends_with_its_alarm_however_that_ends():
    outbox = Outbox("p", ["mail"])
    tell(outbox, "alarm", "danger")
    tell(outbox, "acknowledged", standing="danger")
    outbox.take({}, [])
    tell(outbox, "alarm", "warning")
    assert waiting(outbox) == ["alarm", "acknowledged", "alarm"]


def test_a_mended_address_gets_what_waited_for_the_wrong_one():
    outbox = Outbox("p", ["mial", "chat"])
    outbox.delivered("chat", *tell(outbox, "alarm", "warning")[0])
    outbox = restarted(outbox, ["mail", "chat"])
    assert (waiting(outbox), waiting(outbox, "chat")) == (["alarm"], [])


def test_a_long_outage_pushes_out_no_alarm():
    outbox = Outbox("p", ["mail"])
    tell(outbox, "alarm", "warning")
    for _ in range(2 * WAITING_KEPT):
        tell(outbox, "zone", standing="warning")
    assert waiting(outbox) == ["alarm"] + ["zone"] * (WAITING_KEPT - 1)
