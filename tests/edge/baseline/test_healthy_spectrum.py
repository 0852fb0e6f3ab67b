from dataclasses import replace

import numpy as np
from findings import healthy, named, shaking

from edge.baseline.memory import Memory


def test_the_healthy_spectrum_is_stored_with_the_baseline():
    stored = Memory.from_parts(healthy().to_parts()).bands[0].reference.stored_spectrum
    assert stored.windows == healthy().bands[0].reference.windows
    assert np.array_equal(stored.mean, healthy().bands[0].reference.spectrum.mean)


def test_a_baseline_that_was_stored_without_one_judges_from_its_clips():
    (band,) = healthy().bands
    step = replace(band.steps[-1], reference=replace(band.reference, stored_spectrum=None))
    memory = replace(healthy(), bands=(replace(band, steps=(step,)),))
    assert named(shaking(), memory) == []
    assert named(shaking((1, 1.8)), memory) == [("unbalance", "watch")]
