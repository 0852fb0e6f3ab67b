"""When the level of very short snapshots alarms."""

from functools import cache

import numpy as np
from machines import column, in_sequence, model, snapshots

from edge.baseline.memory import Memory
from edge.monitor.pipeline import Monitor


@cache
def commissioned():
    monitor = Monitor(model(), Memory())
    in_sequence(monitor, snapshots(32))
    assert monitor.memory.bands[0].stage == "commissioned"
    return monitor.memory


def after(blocks):
    return in_sequence(Monitor(model(), commissioned()), blocks)


def hissing(blocks, rise_db):
    """With so much more level, from noise that is strongest at the top of the spectrum."""
    rng = np.random.default_rng(0)
    hiss = (np.diff(rng.normal(size=(len(each) + 2, 1)), 2, axis=0) / 6**0.5 for each in blocks)
    return [
        each + each.std() * (10 ** (rise_db / 10) - 1) ** 0.5 * more
        for each, more in zip(blocks, hiss, strict=True)
    ]


def test_a_sudden_rise_alarms_at_the_third_snapshot_and_a_larger_one_is_a_danger():
    blocks = snapshots(3)
    assert column(after(hissing(blocks[:3], 8.5)), "severity") == [None, None, "warning"]
    assert column(after(hissing(blocks[:3], 15)), "severity") == [None, None, "danger"]


def test_single_knocks_alarm_neither_in_a_window_nor_in_a_summary():
    blocks = snapshots(24)
    for block in blocks[::4]:
        block[300:360, 0] += 60 * block.std() * np.exp(-np.arange(60) / 15) * np.sin(np.arange(60) * 1.7)
    assert "alarm" not in {record.get("state") for record in after(blocks)}


def test_a_return_from_a_long_light_load_to_a_heavy_one_is_no_alarm():
    blocks = snapshots(70)
    records = after([0.55 * each for each in blocks[:60]] + [1.5 * each for each in blocks[60:]])
    assert "alarm" not in column(records, "state")
