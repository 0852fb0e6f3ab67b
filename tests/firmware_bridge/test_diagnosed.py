"""A troubled sensor's bytes, all the way to the verdict."""

import numpy as np
import pytest
from machines import MACHINE, column, event_names, model, sound
from wires import frame_chunks

from edge.monitor.pipeline import Monitor
from firmware_bridge.link import Link
from firmware_bridge.receiver import Packed, Receiver


def heard(samples, declared_hz=12_000, true_hz=12_000):
    receiver, monitor, records = Receiver(Link("port")), Monitor(model()), []
    monitor.begin("port", MACHINE)
    for number, chunk in enumerate(frame_chunks(samples, declared_hz, step=120)):
        for item in receiver.feed(chunk, 100 + number * 120 / true_hz):
            records += monitor.feed(item.unpack() if isinstance(item, Packed) else item)
    return records + monitor.end()


@pytest.mark.parametrize("clock", [0.95, 1.05])
@pytest.mark.parametrize("fault", ["normal", "outer", "inner"])
def test_a_clock_that_is_5_percent_off_gives_the_same_diagnosis(fault, clock):
    records = heard(sound(9, faults={} if fault == "normal" else {fault: 0}), declared_hz=12_000 / clock)
    assert (records[-1]["label"], records[-1]["sample_rate"]) == (fault, 12_000)
    assert "rate_measured" in event_names(records)


def test_clipped_healthy_signal_is_reported_as_clipping_and_not_as_a_fault():
    samples = sound()
    records = heard(samples.clip(*np.percentile(samples, [3, 97])))
    assert set(column(records, "label")) == {None}
    assert all("clipped" in reason for reason in column(records, "reason"))


@pytest.mark.parametrize("axes", [1, 3])
@pytest.mark.parametrize("value", [0, 15.99])
def test_an_axis_that_is_stuck_is_named_and_never_healthy(axes, value):
    samples = sound(axes=axes)
    samples[:, 0] = value
    records = heard(samples)
    assert set(column(records, "state")) in ({"sensor_fault"}, {"changed"})
    assert all("flat" in reason for reason in column(records, "reason"))
