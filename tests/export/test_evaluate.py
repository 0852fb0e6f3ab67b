import json
import math
import shutil

import numpy as np
import pytest
from sklearn.metrics import balanced_accuracy_score, f1_score

from export.data.manifest import read_entries
from export.evaluation import cross_machine
from export.evaluation.rigs import rigs_of
from export.evaluation.scores import scored
from export.evaluation.signals import Signal
from export.evaluation.tables import TABLES, where
from export.training.parallel import mapped


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    return tmp_path_factory.mktemp("results")


@pytest.fixture
def evaluate(command, briefly, out):
    def run(protocol, *more, repeats=1):
        done = command(
            "evaluate", protocol, *more, "--out", out, "--repeats", repeats, *briefly, "--epochs", 1
        )
        done.last("evaluated")
        return json.loads((out / "results.json").read_text())[protocol]["rows"]

    return run


def test_accuracy_and_f1_are_scikit_learns_with_classes_weighed_alike():
    true, said = np.random.default_rng(0).choice(["a", "b", "c"], (2, 200), p=[0.7, 0.2, 0.1])
    found, weights = scored(zip(true, said, strict=True)), [1 / sum(true == each) for each in true]
    assert found["accuracy"] == pytest.approx(100 * balanced_accuracy_score(true, said))
    assert found["f1"] == pytest.approx(100 * f1_score(true, said, average="macro", sample_weight=weights))


def test_a_target_is_never_tested_on_the_healthy_recordings_that_it_adapted_on(pump, fan):
    target = rigs_of(read_entries([pump, fan]))[1]
    for seed in range(3):
        trials = list(cross_machine.trials(target, seed, noisy=False))
        assert [sum(len(s.segments()) for s in trial.heard) for trial in trials] == [1, 5, 10, 50, 100]
        assert {s.entry.label for s in trials[-1].heard} == {"normal"}
        assert not {s.entry for s in trials[-1].heard} & {s.entry for s in trials[-1].test}


def test_the_noise_is_equation_13(pump):
    clean = Signal.of(read_entries([pump])[0], 12_000)
    noise = clean.noisy(0.5, np.random.default_rng(0)).samples - clean.samples
    assert np.std(noise - np.sin(2 * np.pi * 50 * np.arange(len(noise)) / 12_000)) == pytest.approx(0.5, 0.02)


def test_cross_machine_tries_every_direction_count_and_mode_and_resumes(evaluate, out, pump, fan):
    results = evaluate("cross-machine", pump, fan)
    assert len(results["spectrum"]) == 2 * 5 * 3
    assert {(r["source"], r["target"]) for r in results["spectrum"]} == {("pump", "fan"), ("fan", "pump")}
    assert all("too short" in r["refusal"] for r in where(results["orders"], mode="guard", count=1))
    assert all(r["adapted"] and r["accuracy"] > 90 for r in where(results["orders"], mode="guard", count=100))

    def written():
        return {path: path.stat().st_mtime_ns for path in out.glob("*/**/*.json")}

    before = written()
    (lost := next(out.glob("tasks/*.json"))).unlink()
    assert evaluate("cross-machine", pump, fan) == results
    assert [path for path, time in written().items() if before[path] != time] in ([], [lost])
    assert lost.exists()


def test_score_ods_rises_with_noise_and_more_on_another_machine(evaluate, pump, fan):
    rows = where(evaluate("score-ods", pump, fan)["orders"], source="pump")
    quiet, *_, noisy, foreign = (row["score_ods"] for row in rows)
    assert quiet < noisy < foreign


def test_the_noisy_stream_and_the_sweep_join_the_same_report(evaluate, out, pump, fan):
    assert {r["count"] for r in evaluate("noisy-stream", pump, fan, "--recipe", "spectrum")["spectrum"]} == {
        1, 5, 10, 20, 50, 100,
    }  # fmt: skip
    assert len({(r["alpha"], r["beta"]) for r in evaluate("sweep", pump, fan)["spectrum"]}) == 9
    page = (out / "report.html").read_text()
    assert "<h2>noisy-stream</h2>" in page
    assert "<h2>sweep</h2>" in page


def test_fault_size_gives_every_experiment_with_its_matrix_and_map(command, briefly, pump, tmp_path):
    arguments = "--out", tmp_path, "--repeats", 1, *briefly, "--epochs", 1, "--per-class", 8
    accuracy = command("evaluate", "fault-size", pump, *arguments).all("table")[0]
    assert [line[:2] for line in accuracy["cells"]] == [
        ["E1", "68.1"],
        ["E2", "85.3"],
        ["E3", "67.1"],
        ["E4", "83.1"],
    ]
    assert all(float(cell) > 90 for line in accuracy["cells"] for cell in line[3:])
    page = (tmp_path / "report.html").read_text()
    assert (page.count("<figcaption>"), page.count("t-SNE")) == (7, 4)


def test_the_t_test_compares_e3_with_e4():
    runs = {"E1": [0, 0, 0], "E2": [0, 0, 0], "E3": [60, 62, 64], "E4": [70, 72, 74]}
    rows = [
        {"experiment": name, "mode": "network", "seed": seed, "accuracy": value, "recall": {"normal": value}}
        for name, values in runs.items()
        for seed, value in enumerate(values)
    ]
    assert TABLES["fault-size"]({"spectrogram": rows})[-1].cells[-1][1:] == ["-10.0", "-6.12", "0.0036"]


def test_a_bundle_is_judged_on_a_users_recordings_whose_labels_stay_text(command, fan, tmp_path):
    shutil.copytree(fan.parent, data := tmp_path / "data")
    (data / "manifest.csv").write_text(fan.read_text().replace(",outer,", ",<script>$\\x$,"))
    totals, wrong, foreign = command("evaluate", "bundle", data, "--out", tmp_path / "out").all("table")
    assert totals["cells"][1][2:4] == ["recordings", "100.0"]
    assert "classes that the bundle knows" in totals["title"]
    assert not wrong["cells"]
    assert foreign["cells"] == [["shipped", "<script>$\\x$", "outer", "2"]]
    assert "<script>" not in (tmp_path / "out/report.html").read_text()


def test_a_bundle_is_scored_on_other_spellings_of_its_classes(command, fan, tmp_path):
    shutil.copytree(fan.parent, data := tmp_path / "data")
    (data / "manifest.csv").write_text(
        fan.read_text().replace(",outer,", ",BPFO,").replace(",inner,", ",IR,")
    )
    done = command("evaluate", "bundle", data, "--out", tmp_path / "out")
    assert done.last("labels")["renamed"] == {"BPFO": "outer", "IR": "inner"}
    assert done.all("table")[0]["cells"][1][3:] == ["100.0"] * 5


def test_a_bundle_that_knows_none_of_the_classes_gets_no_score(command, fan, tmp_path):
    (tmp_path / "own.csv").write_text(f"file,label\n{fan.parent / 'normal-0.wav'},good")
    done = command("evaluate", "bundle", tmp_path / "own.csv", "--out", tmp_path / "out")
    assert (done.status, done.out) == (1, "")
    assert "knows none of the classes good" in done.error


@pytest.mark.parametrize(
    ("protocol", "cause"), [("cross-machine", "two manifests"), ("fault-size", "three values")]
)
def test_a_protocol_says_what_data_it_lacks(command, fan, tmp_path, protocol, cause):
    assert cause in command("evaluate", protocol, fan, "--out", tmp_path).error


def test_several_processes_give_results_in_the_order_of_the_tasks():
    assert list(mapped(math.factorial, [5, 1, 3, 4], jobs=2)) == [120, 1, 6, 24]
