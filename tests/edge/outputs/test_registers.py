import math
import re
import struct

from sites import health_of, last_window
from support import ROOT

from edge.outputs.registers import KINDS, NEVER, SEVERITIES, STATES, registers


def health_after(window, age_s=0, **more):
    return health_of("p", window, age_s=age_s, **more)


def codes(health):
    state, severity, kind, judged, age_s = registers(health)[:5]
    return STATES[state], SEVERITIES[severity], KINDS[kind], judged, age_s


def test_only_a_fresh_verdict_reads_as_healthy():
    window = last_window()
    assert codes(health_after(window)) == ("ok", "none", "none", 1, 0)
    assert codes(health_of()) == (None, None, None, 0, NEVER)
    assert codes(health_after(window, 70)) == (None, None, None, 0, 70)
    assert codes(health_after(window, 10**6)) == (None, None, None, 0, NEVER)
    dead = window | {"state": "sensor_fault", "label": None}
    assert codes(health_after(dead)) == ("sensor_fault", None, None, 0, NEVER)


def test_a_snapshots_verdict_lasts_until_the_next_is_overdue():
    assert codes(health_after(last_window(), 3000, rest_s=3600))[0] == "ok"
    assert codes(health_after(last_window(), 4000, rest_s=3600))[0] is None


def test_the_gravest_finding_outlasts_a_stale_verdict_and_the_levels_do_not():
    gravest = {"kind": "gear", "part": "stage 1", "severity": "danger", "evidence": ""}
    findings = [gravest, gravest | {"kind": "belt", "severity": "watch"}]
    health = health_after(last_window(), 70, findings=findings)
    assert codes(health) == ("alarm", "danger", "gear", 0, 70)
    assert all(map(math.isnan, struct.unpack(">8f", struct.pack(">16H", *registers(health)[8:24]))))


def test_a_class_of_a_bundles_own_is_unexplained():
    findings = [{"kind": "dry run", "part": None, "severity": "warning", "evidence": ""}]
    assert codes(health_of(findings=findings))[:3] == (
        "alarm",
        "warning",
        "unexplained",
    )


def test_the_manual_gives_every_code():
    manual = (ROOT / "docs/plant.md").read_text()
    for row, names in (("State", STATES), ("Severity", SEVERITIES), ("Gravest finding", KINDS)):
        (line,) = re.findall(rf"^\| \d+ \| {row} \|.*", manual, re.MULTILINE)
        assert (
            re.findall(r"(\d+) `(\w+)`", line) == [(str(code), name) for code, name in enumerate(names)][1:]
        )
