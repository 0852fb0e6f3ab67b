from edge.outputs.notifications.message import in_words, notification
from edge.records import Event
from edge.storage.events import stamped


def test_an_alarm_names_its_part_and_every_finding_and_a_name_cannot_start_a_line():
    findings = [
        {"kind": "outer", "part": "DE", "severity": "danger", "evidence": "Lines at BPFO"},
        {"kind": "unbalance", "part": None, "severity": "watch", "evidence": "1x rose by 8 dB"},
    ]
    alarm = stamped(Event("escalated", "it has grown", "outer", "danger", "outer", "DE").record("port", 0), 0)
    assert in_words(notification("pump\nBcc: x", alarm, findings)) == {
        "title": "pump\\nBcc: x: ALARM (danger), outer race fault at DE",
        "body": "it has grown\nFinding (danger): outer race fault at DE: Lines at BPFO\n"
        "Finding (watch): unbalance: 1x rose by 8 dB\nTime: 1970-01-01T00:00:00+00:00",
        "notify_type": "failure",
    }
