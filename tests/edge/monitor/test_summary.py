"""The verdict on one source as a whole."""

import numpy as np
from machines import judge, sound


def summary(samples, *arguments, **options):
    return judge(samples, *arguments, **options)[-1]


def test_a_recording_that_ends_in_a_fault_or_stops_after_one_is_summed_up_as_an_alarm():
    faulty = sound(4.3, faults={"outer": 0})[:51_200]
    for parts in ((sound(22)[:256_000], faulty), (faulty, sound(rpm=0))):
        verdict = summary(np.vstack(parts))
        assert (verdict["label"], verdict["state"]) == ("outer", "alarm")
