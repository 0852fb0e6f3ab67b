import os
from dataclasses import replace

import pytest
from sites import OPTIONS, commissioned, signal
from support import events, extra, of_type, records

from edge.model.backends import RUNTIME_VARIABLE, SHIPPED_TFLITE
from edge.model.bundle import SHIPPED, Bundle, load_model
from edge.recordings.writer import write_wav
from firmware_bridge.errors import UserError


def test_both_shipped_bundles_hold_one_model(monkeypatch):
    """After a new model is shipped, `make tflite` makes this true again."""
    extra("tflite", "ai_edge_litert")
    assert Bundle.read(SHIPPED_TFLITE).runtime == "tflite"
    monkeypatch.setenv(RUNTIME_VARIABLE, "tflite")
    assert load_model(str(SHIPPED_TFLITE)).identity == load_model().identity


def test_a_board_on_which_onnxruntime_aborts_gives_the_same_verdicts_from_the_same_baseline(
    tmp_path, monkeypatch
):
    extra("tflite", "ai_edge_litert")
    write_wav(tmp_path / "fault.wav", signal("outer"))
    replay = ("replay", tmp_path / "fault.wav", "--state", commissioned(tmp_path / "state"), *OPTIONS)
    expected = of_type(records(*replay), "window")
    (tmp_path / "onnxruntime.py").write_text("import os; os.abort()")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    monkeypatch.setenv(RUNTIME_VARIABLE, "tflite")
    found = records(*replay)
    assert expected and not events(found, "baseline_unused")
    for window, wanted in zip(of_type(found, "window"), expected, strict=True):
        assert window["label"] == wanted["label"]
        assert window["probabilities"] == pytest.approx(wanted["probabilities"], abs=1e-3)


def test_an_unknown_runtime_and_an_onnx_bundle_of_ones_own_are_refused(tmp_path, monkeypatch):
    (own := tmp_path / "own.bundle").write_bytes(replace(Bundle.read(SHIPPED), extractor=b"other").to_bytes())
    monkeypatch.setenv(RUNTIME_VARIABLE, "tflite")
    with pytest.raises(UserError, match="--format tflite"):
        load_model(str(own))
    monkeypatch.setenv(RUNTIME_VARIABLE, "lite")
    with pytest.raises(UserError, match="onnx or tflite"):
        load_model()
