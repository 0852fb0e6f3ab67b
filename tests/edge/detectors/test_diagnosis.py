import doctest

import numpy as np
from machines import RPM, baseline, judge, sound
from support import ROOT

from edge.detectors import diagnosis


def test_the_detector_in_the_architecture_page_raises_an_alarm_of_its_own_kind(monkeypatch):
    memory = baseline()
    monkeypatch.setattr(diagnosis, "DETECTORS", list(diagnosis.DETECTORS))
    page = (ROOT / "docs/architecture.md").read_text()
    exec("".join(each.source for each in doctest.DocTestParser().get_examples(page)), {})
    whirl = 0.012 * np.sin(2 * np.pi * 0.44 * RPM / 60 * np.arange(120_000) / 12_000)[:, None]
    verdict = judge(sound(10) + whirl, memory=memory)[-1]
    assert (verdict["state"], verdict["findings"][0]["kind"]) == ("alarm", "whirl")
    assert judge(sound(10), memory=memory)[-1]["findings"] == []
