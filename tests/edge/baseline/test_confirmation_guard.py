from dataclasses import replace

import numpy as np
from machines import FORMAT, MACHINE, baseline, model, sound

from edge.baseline.bands import Clip
from edge.baseline.confirmation import Confirmation
from edge.baseline.confirmation_guard import objection
from edge.baseline.confirmed_heads import retrained
from edge.baseline.resemblance import Heard
from edge.baseline.sampling import sampled
from edge.baseline.sign_off import SignOff
from edge.model.head import Head
from firmware_bridge.stream import Block


def confirmation(kind, samples):
    windows = sampled(model(), baseline(), [("test", MACHINE, [FORMAT, Block(samples)])])
    return Confirmation(
        2, kind, SignOff("ana", "2030-01-01"), tuple(Clip.of(w.analysis) for w in windows), "g"
    )


def test_a_head_that_would_misname_held_out_faults_is_refused_and_the_retrained_one_is_not():
    faint = confirmation("ball", sound(faults={"ball": 0}))
    inputs = Heard(model(), faint.clips[0].analyse(5760)).inputs(faint)
    takes_all = Head(np.vstack([np.zeros((len(inputs), 2)), [0, 9]]).astype(np.float32))
    greedy = replace(baseline(), confirmations=(replace(faint, head=takes_all),))
    assert "synthetic faults would take the wrong name" in objection(model(), baseline(), greedy)
    assert objection(model(), baseline(), retrained(greedy, model())) is None
