from dataclasses import replace

from machines import baseline

from edge.baseline.confirmation import MAX_BYTES, MAX_CONFIRMATIONS, Confirmation, bounded
from edge.baseline.sign_off import SignOff


def test_many_false_alarms_stay_within_the_bounds_and_push_no_fault_out():
    clip = baseline().bands[0].reference.clips[0]
    for clips in ((clip,), (replace(clip, pcm=bytes(1_500_000)),)):
        kept = (Confirmation(0, "ball", SignOff("ana", "2030-01-01"), clips, "g"),)
        for number in range(1, 40):
            kept = bounded((*kept, replace(kept[0], number=number, kind="normal")))
        assert len(kept) <= MAX_CONFIRMATIONS and sum(each.size for each in kept) <= MAX_BYTES
        assert (kept[0].kind, kept[-1].number) == ("ball", 39)
