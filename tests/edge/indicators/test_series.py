import numpy as np
from machines import FORMAT, MACHINE, RPM, sound

from edge.dsp.analysis import analyse
from edge.indicators.series import series_db
from edge.simulation.stream import BEARING


def test_a_series_of_tones_is_measured_at_its_own_race():
    seconds = np.arange(25_600) / FORMAT.rate_hz
    phases = np.random.default_rng(0).uniform(0, 2 * np.pi, (32, 1))
    tones = np.sin(2 * np.pi * np.arange(1, 33)[:, None] * BEARING.bpfo * RPM / 60 * seconds + phases).sum(0)
    found = analyse((sound()[:25_600].T + 0.004 * tones).astype(np.float32), FORMAT.rate_hz, MACHINE)
    outer_db, inner_db = series_db(found, (BEARING.bpfo, BEARING.bpfi))
    assert outer_db > inner_db + 5
