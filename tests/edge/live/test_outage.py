from sites import last_window

from edge.live.outage import Outage


def test_a_sensor_that_stays_silent_is_told_once_also_during_an_alarm_and_a_short_break_never():
    sound = last_window("outer")
    silent = sound | {"seconds": 0, "label": None, "reason": "unplugged"}
    story = [(0, None), (1, silent), (50, sound), (55, silent), (110, silent), (116, silent), (900, silent)]
    outage = Outage()
    told = [(at_s, outage.follow(window, at_s)) for at_s, window in [*story, (901, sound), (902, sound)]]
    assert [(at_s, each.event) for at_s, each in told if each] == [
        (116, "sensor_lost"),
        (901, "sensor_restored"),
    ]
