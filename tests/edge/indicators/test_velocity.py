import numpy as np
import pytest
from findings import running
from machines import column, judge

from edge.dsp.spectrum import Spectrum
from edge.indicators.velocity import line_power
from edge.machine.components import Machine


def shaken(rpm, mm_s, seconds):
    run = running(seconds, shaft_hz=rpm / 60)
    samples = run.tones([(1, mm_s)]) + 0.01 * run.rng.normal(size=len(run.turns))
    return judge(samples[:, None], Machine(rpm))


@pytest.mark.parametrize("seed", range(8))
def test_a_line_reads_its_velocity_wherever_it_lies_between_bins(seed):
    rng = np.random.default_rng(seed)
    order, mm_s = rng.uniform(0.5, 30), rng.uniform(0.1, 20)
    signal = 9.80665 * running(2).tones([(order, mm_s)])
    power = line_power(Spectrum.of(signal[None].astype(np.float32), 12_000.0, 5000.0), 1000.0)
    assert power.max() ** 0.5 == pytest.approx(mm_s, rel=0.04)


@pytest.mark.parametrize("rpm", [420, 595, 605])
def test_a_slow_shafts_own_line_is_within_the_band(rpm):
    records = shaken(rpm, 20, 9.2)
    assert column(records, "velocity_mm_s")[0] == pytest.approx(20, rel=0.03)
    assert column(records, "zone")[0] == "D"


def test_under_120_rpm_there_is_no_zone_and_an_event_says_why():
    records = shaken(100, 20, 11)
    assert column(records, "zone") == [None]
    assert any("under 120 rpm" in each["reason"] for each in records if each["type"] == "event")
