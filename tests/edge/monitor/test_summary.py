"""The verdict on one source as a whole."""

import numpy as np
from machines import baseline, judge, model, sound

from edge.monitor.pipeline import Monitor


def summary(samples, *arguments, **options):
    return judge(samples, *arguments, **options)[-1]


def test_a_recording_that_ends_in_a_fault_or_stops_after_one_is_summed_up_as_an_alarm():
    faulty = sound(4.3, faults={"outer": 0})[:51_200]
    for parts in ((sound(22)[:256_000], faulty), (faulty, sound(rpm=0))):
        verdict = summary(np.vstack(parts))
        assert (verdict["label"], verdict["state"]) == ("outer", "alarm")


def test_a_plain_fault_at_the_start_of_a_recording_is_not_outvoted():
    verdict = summary(np.vstack([sound(4, faults={"outer": 0}), sound(20)]))
    assert (verdict["label"], verdict["state"], verdict["findings"][0]["kind"]) == ("outer", "alarm", "outer")


def test_one_faulty_window_or_a_far_score_gets_a_note():
    once = summary(np.vstack([sound(2.1, faults={"outer": 0}), sound(20)]))
    assert (once["label"], once["findings"]) == ("normal", []) and "plain fault" in once["reason"]
    assert "ScoreODS" in summary(sound(gain=1.4, noise_g=0.015), memory=baseline())["reason"]


def test_no_count_leaks_from_one_source_into_the_next():
    monitor = Monitor(model())
    judge(sound(20), monitor=monitor)
    assert summary(sound(2.2, faults={"outer": 0}), monitor=monitor)["state"] == "alarm"
