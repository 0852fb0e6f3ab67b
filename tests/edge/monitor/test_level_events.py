"""Events that the overall level is reason for."""

from dataclasses import replace

from machines import MACHINE, Life, event_names, judge, sound


def test_entering_a_zone_and_clipping_after_a_rise_are_events():
    life = Life(machine=replace(MACHINE, zone_limits_mm_s=(0.2, 0.5, 0.9)))
    records = life.run(3) + life.run(3, gain=2) + life.run(3, gain=3.2)
    zones = [r["reason"] for r in records if r["type"] == "event" and r["event"] == "zone"]
    assert ["zone C" in zones[0], "zone D" in zones[1], len(zones)] == [True, True, 2]
    assert "overload" in event_names(judge(sound(gain=8).clip(-0.6, 0.6), monitor=life.monitor))
    assert "overload" not in event_names(judge(sound().clip(-0.08, 0.08), monitor=life.monitor))
