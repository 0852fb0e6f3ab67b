import pytest
from support import records

from edge.cli.bench import Cost


def test_it_measures_a_real_run_and_leaves_no_state(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    (found,) = records("bench", "--sample-rate", 6400, "--axes", 2, "--rpm", 2950)
    assert (found["type"], found["sample_rate"], found["axes"], found["rpm"]) == ("bench", 6400, 2, 2950)
    assert 0 < found["load"] < 1 and found["learning_seconds"] > 0
    assert 40 < found["peak_mib"] < 200  # Python, NumPy and the runtime alone take over 40 MiB
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("load", "learning_s", "sensors"),
    [(0.04, 1.0, 12), (0.01, 8.0, 7), (0.6, 1.0, 0), (0.01, 61.0, 0)],
)
def test_sensors_fit_into_half_a_core_and_all_retrain_within_a_minute(load, learning_s, sensors):
    assert Cost(load, learning_s, peak_mib=80).sensors == sensors
