import numpy as np
import pytest
from findings import PUMP, found
from machines import baseline, sound

from edge.baseline.condition import ZONED_KINDS
from edge.simulation.stream import ALL_FAULTS, simulated_stream


@pytest.mark.parametrize("kind", [*ZONED_KINDS, "gear"])
def test_each_simulated_fault_is_named_with_and_without_a_baseline(kind):
    samples = sound(2.2, faults={kind: 0})
    for memory in (None, baseline()):
        assert kind in [each["kind"] for each in found(samples, memory, PUMP)]


@pytest.mark.parametrize("kind", ALL_FAULTS)
def test_a_fault_sets_in_after_the_healthy_time(kind):
    def samples(fault):
        _, *blocks = simulated_stream(fault, rate_hz=4000, axes=2, seconds=5, healthy_s=4)
        return np.vstack([block.samples for block in blocks])

    healthy, faulty = samples(None), samples(kind)
    assert np.array_equal(faulty[:16_000], healthy[:16_000])
    assert (faulty[17_000:].std(0) > 1.02 * healthy[17_000:].std(0)).all()
