import csv
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from machines import MACHINE, column, judge, learn, model, sound

from edge.baseline import actions
from edge.baseline.memory import Memory
from edge.model.backends import BACKENDS
from edge.model.bundle import RECIPES, Bundle, load_model
from edge.monitor.pipeline import Monitor
from export.data.manifest import healthy_of, read_entries
from export.formats import tflite_file
from export.recipes.orders.recorded import recorded
from export.training import bundling
from export.training.recipes import model_of
from export.training.run import Run
from export.training.verdict import lines_of
from firmware_bridge.errors import UserError
from firmware_bridge.stream import Format

KNOWN = ("--rpm", 1780, "--bearing", 6205)


@pytest.mark.parametrize("int8", [False, True], ids=["float", "int8"])
@pytest.mark.parametrize("runtime", BACKENDS)
@pytest.mark.parametrize("recipe", RECIPES)
def test_a_brief_training_exports_and_replays(command, trained, pump, tmp_path, recipe, runtime, int8):
    run, bundle = trained(recipe)[0], tmp_path / "model.bundle"
    found = command("export", run, "--format", runtime, *["--int8"] * int8, "--out", bundle).last("exported")
    assert found["torch_accuracy"] - found["accuracy"] <= 1
    assert int8 or max(found["embedding_error"], found["probability_error"]) < 1e-4
    assert str(Path.cwd()).encode() not in Bundle.read(bundle).extractor

    entries = {entry.label: entry for entry in read_entries([pump])}
    in_torch = model_of(Run.load(run))
    for entry in entries.values():
        window = command("replay", entry.path, "--model", bundle, *KNOWN).all("window")[0]
        monitor = Monitor(in_torch)
        monitor.begin(*entry.source()[:2])
        expected = next(record for item in entry.source()[2] for record in monitor.feed(item))
        assert window["probabilities"] == pytest.approx(expected["probabilities"], abs=0.05 if int8 else 2e-4)


@pytest.mark.parametrize("recipe", ["orders", "spectrum"])
def test_training_learns_the_classes_and_says_what_it_was_validated_on(trained, recipe):
    record = trained(recipe)[1]
    assert record["validation"]["accuracy"] > 80
    assert "inner: validated on fault_size_mm 0.3" in record["notes"]


def test_the_same_seed_gives_the_same_weights(command, pump, briefly, tmp_path):
    heads = []
    for name, seed in zip("abc", (1, 1, 2), strict=True):
        arguments = "--recipe", "spectrum", "--epochs", 1, "--seed", seed, "--out", tmp_path / name
        notes = command("train", pump, *arguments, *briefly).last("trained")["notes"]
        heads.append(Run.load(tmp_path / name).arrays["head.weight"].tobytes())
    assert heads[0] == heads[1] != heads[2]
    assert any("worse than the shipped one" in note for note in notes)
    assert "already holds a run" in command("train", pump, *arguments).error


def test_a_class_of_the_users_own_passes_through_and_freezes_the_head(command, pump, briefly, tmp_path):
    shutil.copytree(pump.parent, data := tmp_path / "data")
    (data / "manifest.csv").write_text(
        pump.read_text().replace(",outer,", ",Dry run,").replace(",normal,", ",ok,")
    )
    done = command("train", data, "--healthy-label", "ok", "--out", tmp_path / "run", *briefly, "--epochs", 3)
    assert done.last("labels")["own"] == ["Dry run"]
    assert "% on normal, inner alone" in lines_of(done.last("trained"))[0]
    command("export", tmp_path / "run", "--format", "tflite", "--out", bundle := tmp_path / "b").last(
        "exported"
    )
    faulty = next(
        row["file"] for row in csv.DictReader(pump.read_text().splitlines()) if row["label"] == "outer"
    )
    assert command("replay", data / faulty, "--model", bundle, *KNOWN).last("summary")["label"] == "Dry run"
    own = load_model(str(bundle))
    memory = actions.learn(own, Memory(), [healthy_of(read_entries([pump]))[0].source()])[0]
    assert memory.bands[0].steps[-1].head is own.head


@pytest.mark.parametrize(
    ("recipe", "retrained"), [("orders", True), ("spectrum", True), ("spectrogram", False)]
)
def test_every_recipe_learns_a_baseline_and_those_with_a_bank_retrain_the_head(
    trained, pump, recipe, retrained
):
    own = replace(model_of(Run.load(trained(recipe)[0])), shipped=model())
    memory = actions.learn(own, Memory(), [e.source() for e in healthy_of(read_entries([pump]))])[0]
    assert (memory.bands[0].steps[-1].head is not own.head) == retrained
    records = judge(sound(), monitor=Monitor(own, memory))
    assert all(0 < score < 3 for score in column(records, "score_ods"))
    assert not retrained or set(column(records, "label")) == {"normal"}


def test_only_training_rows_of_ball_faults_get_marked_copies(pump):
    entry, labels = read_entries([pump])[3], model().labels
    counts = [
        len(recorded([replace(entry, label=label)], [], labels, 1, rng))
        for label, rng in (
            ("ball", np.random.default_rng(0)),
            ("ball", None),
            ("inner", np.random.default_rng(0)),
        )
    ]
    assert counts[0] > counts[1] == counts[2]


def test_the_bank_is_made_from_the_sites_recordings_unless_they_are_faulty(command, trained, fan, tmp_path):
    def export(*more):
        return command("export", trained("spectrum")[0], "--format", "tflite", "--out", tmp_path / "b", *more)

    def mean_of_bank(*more):
        export(*more).last("exported")
        return Bundle.read(tmp_path / "b").arrays["bank"].astype(float).mean(0)

    assert np.abs(mean_of_bank() - mean_of_bank("--healthy", fan.parent / "normal-0.wav", *KNOWN)).max() > 0.1
    assert "--healthy is refused" in export("--healthy", *fan.parent.glob("outer*"), *KNOWN).error


def test_the_shipped_model_as_tflite_gives_the_same_verdicts_and_keeps_its_baselines(command, pump, tmp_path):
    arguments = "--format", "tflite", "--compare", pump, "--out", tmp_path / "b"
    assert command("export", "--shipped", *arguments).last("exported")["accuracy"] > 90
    converted, signal, memory = load_model(str(tmp_path / "b")), sound(faults={"inner": 0}), learn(sound())
    assert converted.identity == model().identity
    records = judge(signal, MACHINE, monitor=Monitor(converted, memory))
    assert column(records, "label") == column(judge(signal, memory=memory), "label") == ["inner"] * 3


def test_a_model_from_simulated_machines_alone_can_be_built(command, tmp_path):
    arguments = "--machines", 12, "--epochs", 1, "--jobs", 1, "--out", tmp_path / "run"
    assert "simulated" in command("train", *arguments).last("trained")
    assert model_of(Run.load(tmp_path / "run")).labels == model().labels


@pytest.mark.parametrize(("int8", "factor"), [(False, 1.001), (True, -1)])
def test_an_export_that_disagrees_with_pytorch_is_refused(trained, monkeypatch, int8, factor):
    write = tflite_file.write

    def miswritten(extractor, example, int8):
        changed = type(extractor)(*extractor, last := type(extractor[-1])(64, 64))
        last.weight.data, last.bias.data = factor * last.weight.new_ones(64).diag(), 0 * last.bias
        return write(changed, example, int8)

    monkeypatch.setattr(tflite_file, "write", miswritten)
    with pytest.raises(UserError, match="off PyTorch"):
        bundling.exported(Run.load(trained("spectrum")[0]), "tflite", int8)


def test_an_export_overwrites_nothing_but_a_bundle(command, trained):
    run = trained("spectrum")[0]
    for name in ("run.json", "arrays.npz"):
        assert "is no bundle" in command("export", run, "--out", run / name).error


def test_a_damaged_run_is_told_so(command, trained, tmp_path):
    shutil.copytree(trained("spectrum")[0], run := tmp_path / "run")
    (run / "arrays.npz").write_bytes((run / "arrays.npz").read_bytes()[:999])
    assert "is damaged" in command("export", run, "--out", tmp_path / "b").error
    assert "holds no training run" in command("export", tmp_path, "--out", tmp_path / "b").error


def test_a_papers_model_refuses_a_signal_that_lacks_its_bandwidth(trained):
    with pytest.raises(UserError, match="needs a rate of 12000 Hz"):
        monitor = Monitor(model_of(Run.load(trained("spectrum")[0])))
        judge(sound(rate_hz=3200), form=Format(3200, ("x",), "g"), monitor=monitor)


@pytest.mark.parametrize("provider", ["cuda", "AzureExecutionProvider"])
def test_a_provider_that_is_missing_or_remote_is_refused(provider):
    with pytest.raises(UserError, match="has no provider"):
        load_model(provider=provider)


@pytest.mark.filterwarnings("ignore")
def test_a_provider_that_is_listed_but_does_not_start_is_refused_quietly(monkeypatch, capsys):
    import onnxruntime

    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: ["CUDAExecutionProvider"])
    with pytest.raises(UserError, match="could not start its cuda provider"):
        load_model(provider="cuda")
    assert capsys.readouterr().out == ""


def test_other_spellings_of_the_elements_are_trained_as_the_products_labels(command, pump, briefly, tmp_path):
    shutil.copytree(pump.parent, data := tmp_path / "data")
    (data / "manifest.csv").write_text(
        pump.read_text().replace(",inner,", ",Inner Race,").replace(",outer,", ",OR,", 1)
    )
    done = command("train", data, "--out", tmp_path / "run", *briefly, "--epochs", 1)
    assert done.last("labels")["renamed"] == {"Inner Race": "inner", "OR": "outer"}
    assert tuple(done.last("trained")["labels"]) == model().labels


def test_the_orders_recipe_asks_for_the_speed_and_bearing_that_it_lacks(command, pump, briefly, tmp_path):
    shutil.copytree(pump.parent, data := tmp_path / "data")
    (data / "manifest.csv").write_text(pump.read_text().replace("rpm,bearing,", "a,b,"))
    arguments = ("train", data, "--out", tmp_path / "run", *briefly, "--epochs", 1)
    done = command(*arguments)
    assert done.status == 1 and "--rpm" in done.error
    assert any("--bearing" in note for note in command(*arguments, "--rpm", 1780).last("trained")["notes"])


def test_train_and_export_give_the_figure_that_replay_gives(command, trained, tmp_path):
    (run, record), bundle, right = trained("spectrum"), tmp_path / "b", {}
    found = command("export", run, "--out", bundle).last("exported")
    for each in Run.load(run).validation:
        windows = command("replay", each["file"], "--model", bundle, *KNOWN).all("window")
        right.setdefault(each["label"], []).extend(window["label"] == each["label"] for window in windows)
    replayed = 100 * np.mean([np.mean(each) for each in right.values()])
    assert found["replayed"] and found["accuracy"] == record["validation"]["accuracy"] == pytest.approx(
        replayed
    )
