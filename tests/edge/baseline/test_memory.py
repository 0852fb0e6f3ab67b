"""The memory, stored and read back."""

import re
import zlib

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from machines import FORMAT, MACHINE, baseline, event_names, model, sound

from edge.baseline.memory import Memory
from edge.monitor.pipeline import Monitor
from firmware_bridge.stream import Block

DRIFT = {"gain": 1.4, "noise_g": 0.015}


def eventful():
    return np.concatenate([sound(56, **DRIFT), sound(10, faults={"outer": 0})])


def fed(memory, parts):
    monitor = Monitor(model(), memory)
    monitor.begin("port", MACHINE)
    return [
        r for item in (FORMAT, *map(Block, parts)) for r in monitor.feed(item)
    ] + monitor.end(), monitor.memory


@settings(max_examples=4)
@given(st.lists(st.integers(0, 790_000), min_size=1, max_size=60))
def test_the_same_samples_give_the_same_records_however_they_are_cut(cuts):
    whole, _ = fed(baseline(), [eventful()])
    assert {"adapted", "alarm"} <= set(event_names(whole))
    assert fed(baseline(), np.split(eventful(), sorted(cuts)))[0] == whole


def test_a_stored_memory_judges_as_the_original_and_an_adaptation_rewrites_little():
    memory = fed(baseline(), [eventful()])[1]
    parts, before = memory.to_parts(), baseline().to_parts()
    assert (
        fed(Memory.from_parts(parts), [sound(faults={"inner": 0})])[0]
        == fed(memory, [sound(faults={"inner": 0})])[0]
    )
    assert Memory.from_parts(parts).to_parts() == parts
    assert sum(len(blob) for name, blob in parts.items() if before.get(name) != blob) < 10_000
    with pytest.raises(ValueError, match="damaged"):
        Memory.from_parts({"memory": parts["memory"]})


def test_no_name_of_a_class_is_stored():
    parts = fed(baseline(), [eventful()])[1].to_parts()
    text = b"".join(zlib.decompress(blob) for name, blob in parts.items() if not name.startswith("signal/"))
    tags = set(re.findall(rb'"is": "([^"]+)"', text))
    assert {b"memory", b"condition", b"reference"} <= tags and all(tag.islower() for tag in tags)
