import doctest
import re
import subprocess
import sys

import numpy as np
import pytest
import soundfile
from machines import column, event_names, sound
from support import ROOT, records

from edge.api import Point, UserError

SETTINGS = {"rpm": 1780, "bearing": "6205", "unit": "g"}


@pytest.fixture(scope="module")
def faulty():
    return sound(axes=3, faults={"outer": 0})


def test_the_documented_examples_hold(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = doctest.testfile(str(ROOT / "docs/python.md"), False, optionflags=doctest.ELLIPSIS)
    assert result.attempted and not result.failed


def test_a_saved_baseline_gives_the_same_windows_here_and_in_replay(tmp_path, faulty):
    soundfile.write(path := tmp_path / "pump.wav", faulty, 12_000, "FLOAT")
    point = Point(12_000, **SETTINGS)
    point.learn(sound(axes=3))
    point.save(state := tmp_path / "state")
    replayed = records("replay", path, "--state", state, *(f"--{k}={v}" for k, v in SETTINGS.items()))
    for key in ("t", "label", "probabilities", "score_ods", "velocity_mm_s"):
        assert column(point.diagnose(faulty), key) == column(replayed, key) != []
    with pytest.raises(UserError, match="holds a state already"):
        Point(12_000).save(state)


def test_a_stream_from_one_reused_buffer_gives_the_records_of_the_whole(faulty):
    whole, streamed = Point(12_000, **SETTINGS), Point(12_000, **SETTINGS)
    buffer, found = np.empty((1000, 3), np.float32), []
    for block in faulty.reshape(-1, 1000, 3):
        buffer[:] = block
        found += streamed.feed(buffer) + streamed.feed([])
    assert found + streamed.end() == whole.feed(faulty) + whole.end()
    assert set(column(found, "label")) == {"outer"}


def test_no_window_spans_a_gap(faulty):
    point = Point(12_000, **SETTINGS)
    found = point.feed(faulty[:6000]) + point.gap(10) + point.feed(faulty[6000:])
    assert "gap" in event_names(found) and column(found, "t")[0] == 10.5


@pytest.mark.parametrize("convert", [lambda x: x[:, 0].tolist(), lambda x: (999 * x).astype(">i2")])
def test_lists_and_counts_are_samples_too(faulty, convert):
    point = Point(12_000, rpm=np.float32(1780), geometry=np.array([9, 7.94, 39.04]), unit=None)
    assert point.diagnose(convert(faulty))[-1]["label"] == "outer"


@pytest.mark.parametrize("samples", [[], np.full(30_000, np.nan), np.full(30_000, 1e300)])
def test_what_cannot_be_judged_gets_no_label_and_a_reason(samples):
    summary = Point(12_000).diagnose(samples)[-1]
    assert summary["label"] is None and summary["reason"]


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: Point(100), "sample_rate: 100 is outside"),
        (lambda: Point(None), "sample_rate"),
        (lambda: Point(12_000, speed=1480), "'speed' is not a setting"),
        (lambda: Point(12_000, orders=(3.6, 5.4)), "BPFO,BPFI,BSF,FTF"),
        (lambda: Point(12_000, bearing=["DE=6205", 96299]), "'96299' is not in the catalogue"),
        (lambda: Point(12_000, state="absent"), "no state in"),
        (lambda: Point(12_000).diagnose(np.zeros((3, 9000))), "Transpose"),
        (lambda: Point(12_000).feed([[1, 2], [3]]), "differ in length"),
        (lambda: Point(12_000).learn("pump.wav"), "real numbers"),
        (lambda: Point(12_000).gap(-1), "cannot last"),
        (lambda: Point(12_000).gap(None), "cannot last"),
    ],
)
def test_a_wrong_call_is_explained(call, words):
    with pytest.raises(UserError, match=words):
        call()


def test_importing_it_loads_no_runtime_and_no_input_or_output():
    script = "import sys, edge.api; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    assert not loaded & {"onnxruntime", "serial", "soundfile", "sqlite3", "rich"}


def test_a_streams_alarm_is_no_part_of_a_recordings_diagnosis(faulty):
    point = Point(12_000, **SETTINGS)
    assert column(point.feed(np.tile(faulty, (3, 1))), "state")[-1] == "alarm"
    assert point.diagnose(sound(axes=3))[-1]["state"] != "alarm"


def test_samples_in_mg_are_judged_in_g(faulty):
    in_mg = Point(12_000, **SETTINGS | {"unit": "mg"}).diagnose(1000 * faulty)
    assert column(in_mg, "rms") == pytest.approx(column(Point(12_000, **SETTINGS).diagnose(faulty), "rms"))


def test_the_documented_examples_import_only_the_public_module():
    text = (ROOT / "docs/python.md").read_text()
    assert set(re.findall(r"(?:from|import) ((?:edge|export|firmware_bridge)\S*)", text)) == {"edge.api"}
