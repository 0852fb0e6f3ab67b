import doctest
from dataclasses import replace

import numpy as np
from machines import RPM, baseline, judge, model, sound
from support import ROOT

from edge.detectors import diagnosis
from edge.model.head import Head
from edge.monitor.pipeline import Monitor


def test_the_detector_in_the_architecture_page_raises_an_alarm_of_its_own_kind(monkeypatch):
    memory = baseline()
    monkeypatch.setattr(diagnosis, "DETECTORS", list(diagnosis.DETECTORS))
    page = (ROOT / "docs/architecture.md").read_text()
    exec("".join(each.source for each in doctest.DocTestParser().get_examples(page)), {})
    whirl = 0.012 * np.sin(2 * np.pi * 0.44 * RPM / 60 * np.arange(120_000) / 12_000)[:, None]
    verdict = judge(sound(10) + whirl, memory=memory)[-1]
    assert (verdict["state"], verdict["findings"][0]["kind"]) == ("alarm", "whirl")
    assert judge(sound(10), memory=memory)[-1]["findings"] == []


def test_a_users_model_that_is_deaf_to_a_plain_fault_does_not_pass_it_in_silence():
    weights = np.zeros_like(model().head.weights)
    weights[-1, 0] = 9
    deaf = replace(model(), head=Head(weights), identity="own").as_deployed()
    summary = judge(sound(faults={"outer": 5}), monitor=Monitor(deaf))[-1]
    assert (summary["label"], summary["state"]) == ("outer", "alarm")
    assert "Your own calls the signal healthy" in summary["findings"][0]["evidence"]
    assert judge(sound(), monitor=Monitor(deaf))[-1]["label"] == "normal"
