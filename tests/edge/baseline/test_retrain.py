"""The tests that a retrained head must pass."""

import numpy as np

from edge.baseline.retrain import Examples, objection, retrain
from edge.model.head import Head


def test_a_head_that_forgets_health_or_faults_does_not_go_live():
    rng = np.random.default_rng(0)
    healthy, faulty = (rng.normal(centre, 0.1, (30, 1)).astype(np.float32) for centre in (0, 1))
    shipped, faults = Head(np.array([[0, 10], [0, -5]], np.float32)), Examples(faulty, np.ones(30, np.intp))
    assert objection(retrain(shipped, healthy, faults, 0.01), shipped, [healthy], faults) is None
    deaf, jumpy = (Head(np.array([[0, 10], [0, bias]], np.float32)) for bias in (-10, 1))
    assert "synthetic faults" in objection(deaf, shipped, [healthy], faults)
    assert "healthy condition" in objection(jumpy, shipped, [healthy], faults)


def test_a_head_that_is_worse_than_the_shipped_one_on_held_out_rows_does_not_go_live():
    rows, labels = (
        np.array([[0.2], [0.45], [0.55], [0.9], [1], [1]], np.float32),
        np.array([0, 0, 1, 1, 1, 1]),
    )
    healthy, held_out = [np.zeros((9, 1), np.float32)], Examples(rows, labels)
    shipped, duller, keener = (Head(np.array([[0, 10], [0, bias]], np.float32)) for bias in (-5, -6, -4))
    assert objection(shipped, shipped, healthy, held_out) is None
    assert "synthetic faults" in objection(duller, shipped, healthy, held_out)
    assert "disturbances" in objection(keener, shipped, healthy, held_out)
