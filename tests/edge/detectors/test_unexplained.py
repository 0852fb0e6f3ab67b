import re

import numpy as np
import pytest
from machines import BEARING, RPM, baseline, judge, knocks, learn, sound

SHAFT_HZ = RPM / 60


@pytest.mark.parametrize("memory", [lambda: None, baseline])
@pytest.mark.parametrize(
    "hz", [11.2, SHAFT_HZ, *(BEARING.bpfo * SHAFT_HZ / k for k in (3, 7)), 2 * BEARING.bsf * SHAFT_HZ / 3]
)
def test_knocks_are_a_finding_of_their_own_at_their_true_rate_even_where_a_harmonic_is_a_fault_order(
    hz, memory
):
    summary = judge(sound() + knocks(hz, level=0.06), memory=memory())[-1]
    assert summary["state"] == "changed"
    assert summary["label"] in ("normal", "unlocated")
    (finding,) = summary["findings"]
    assert (finding["kind"], finding["severity"]) == ("unexplained", "watch")
    assert float(re.match(r"Impacts at ([\d.]+) Hz", finding["evidence"])[1]) == pytest.approx(hz, abs=0.15)


def test_a_buzz_at_twice_the_mains_is_said_to_be_so():
    swell = np.sin(2 * np.pi * 60 * np.arange(78_000) / 12_000)[:, None] ** 4
    summary = judge(
        sound() + 0.05 * swell * np.random.default_rng(0).normal(size=swell.shape), memory=baseline()
    )[-1]
    assert summary["state"] == "changed"
    assert "twice the mains" in summary["findings"][0]["evidence"]


def test_knocks_that_the_baseline_knows_are_no_finding():
    memory = learn(sound(13) + knocks(11.2, 13))
    summary = judge(sound() + knocks(11.2), memory=memory)[-1]
    assert (summary["state"], summary["findings"]) == ("ok", [])


@pytest.mark.parametrize("fault", ["outer", "inner"])
def test_a_fault_is_named_through_the_knocks(fault):
    assert judge(sound(faults={fault: 0}) + knocks(11.2), memory=baseline())[-1]["label"] == fault
