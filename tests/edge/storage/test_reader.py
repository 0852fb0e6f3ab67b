import shutil
import time
from contextlib import closing

import pytest
from sites import MACHINE, healthy_memory, last_window

from edge.storage.editor import Point
from edge.storage.reader import Site
from edge.storage.recorder import Clock, Recorder


@pytest.mark.parametrize("rest_s, state", [(0, None), (9000, "ok")])
def test_a_reader_knows_for_how_long_the_sensor_may_rest(rest_s, state, tmp_path):
    long_ago = Clock(steady=lambda: time.monotonic() - 3000)
    with closing(Recorder(tmp_path, Point("p", "port", MACHINE, rest_s=rest_s), clock=long_ago)) as recorder:
        recorder.record([last_window()], healthy_memory(), None)
        assert Site(tmp_path).snapshot().state == state


def test_after_a_power_cut_the_first_verdict_is_there_and_known_not_to_be_the_last(tmp_path):
    with closing(Recorder(tmp_path / "s", Point("p", "port", MACHINE))) as recorder:
        recorder.record([last_window()], recorder.memory, None)
        cut = Site(shutil.copytree(tmp_path / "s", tmp_path / "cut")).snapshot()
    assert cut.window["label"] == "normal" and cut.saved_only
    assert not Site(tmp_path / "s").snapshot().saved_only
