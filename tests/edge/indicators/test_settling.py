import numpy as np
import pytest
from machines import RPM, judge, sound

from edge.dsp.analysis import analyse
from edge.indicators.settling import settled
from edge.machine.catalogue import identify
from edge.machine.components import Machine
from edge.machine.drive_train import assembled


def machine_with(name):
    return assembled(Machine(RPM), [(each, "") for each in identify(name)])


def bearings_in(samples, machine):
    signal = np.ascontiguousarray(samples[:25_600].T)
    return settled(analyse(signal - signal.mean(), 12_000.0, machine)).machine.bearings


@pytest.mark.parametrize(
    ("seed", "name"), list(enumerate(["6209", "6313", "NU 314", "22216 E", "7310 B", "6307"]))
)
def test_any_bearing_of_the_range_is_settled_from_its_fault(seed, name):
    rng, machine = np.random.default_rng(seed), machine_with(name)
    (known,) = machine.estimated
    share = known.ball_share * (1 + known.spread * rng.uniform(-0.9, 0.9))
    true = known.with_geometry(int(rng.integers(known.fewest, known.most + 1)), share)
    race, order = ("outer", "bpfo") if seed % 2 else ("inner", "bpfi")
    samples = sound(2.2, seed, bearing=true, faults={race: 0})
    (bearing,) = bearings_in(samples, machine)
    assert getattr(bearing, order) == pytest.approx(getattr(true, order), rel=0.01)
    assert judge(samples, machine)[-1]["label"] == race


@pytest.mark.parametrize("seed", range(6))
def test_noise_and_the_shaft_settle_nothing(seed):
    assert bearings_in(sound(2.2, seed), machine_with("22216")) == ()
