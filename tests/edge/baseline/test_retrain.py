"""The tests that a retrained head must pass."""

import numpy as np

from edge.baseline.retrain import Faults, objection, retrain
from edge.model.head import Head


def test_a_head_that_forgets_health_or_faults_does_not_go_live():
    rng = np.random.default_rng(0)
    healthy, faulty = (rng.normal(centre, 0.1, (30, 1)).astype(np.float32) for centre in (0, 1))
    shipped, faults = Head(np.array([[0, 10], [0, -5]], np.float32)), Faults(faulty, np.ones(30, np.intp))
    assert objection(retrain(shipped, healthy, faults, 0.01), shipped, [healthy], faults) is None
    deaf, jumpy = (Head(np.array([[0, 10], [0, bias]], np.float32)) for bias in (-10, 1))
    assert "synthetic faults" in objection(deaf, shipped, [healthy], faults)
    assert "healthy condition" in objection(jumpy, shipped, [healthy], faults)
