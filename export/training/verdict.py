"""How well a run is likely to generalise: its results on the recordings that it was not trained on."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from edge.indicators.families import ELEMENTS
from edge.model.bundle import Model, load_model
from export.data.manifest import Entry
from export.data.splits import Split
from export.evaluation.scores import replayed, scored, window_labels
from export.recipes.orders.recipe import rehearsal
from export.recipes.orders.simulated import rows_of
from export.training.plan import Plan
from export.training.recipes import model_of
from export.training.run import Rows, Run

_NOTICEABLE_POINTS = 2.0  # on the few hundred simulated rows, less is chance


def results_of(run: Run, split: Split | None, plan: Plan) -> dict[str, Any]:
    model = model_of(run).as_deployed()
    if split is None:
        return {"simulated": _on_rows(model, run.held_out), "notes": []}
    results: dict[str, Any] = {"notes": list(split.notes)}
    shipped = load_model()
    for name, entries in (("validation", split.validation), ("test", split.test)):
        if not entries:
            continue
        results[name] = on_recordings(model, entries)
        if known := [entry for entry in entries if entry.label in shipped.labels]:
            before = results[name]["shipped"] = on_recordings(shipped, known)
            now = float(np.mean([results[name]["recall"][label] for label in before["recall"]]))
            if now < before["accuracy"]:
                results["notes"].append(
                    f"This model is worse than the shipped one on the {name} recordings: {now:.1f} % against "
                    f"{before['accuracy']:.1f} % on the classes that both know"
                )
    if run.recipe == "orders":
        if any(entry.label in ELEMENTS and not entry.machine.bearings for entry in split.training):
            results["notes"].append(
                "Faults are harder to tell apart without the bearing: give --bearing or --orders"
            )
        rows = rows_of(rehearsal(plan)[1])
        results["simulated"] = _on_rows(model, rows) | {"shipped": _on_rows(shipped, rows)}
        if (
            results["simulated"]["accuracy"]
            < results["simulated"]["shipped"]["accuracy"] - _NOTICEABLE_POINTS
        ):
            results["notes"].append(
                "This model is worse than the shipped one on simulated machines: keep it to your own"
            )
    return results


def lines_of(results: dict[str, Any]) -> list[str]:
    lines = []
    for name, what in (("validation", "Validation"), ("test", "Test"), ("simulated", "Simulated machines")):
        if found := results.get(name):
            shipped = _beside_shipped(found) if "shipped" in found else ""
            unit = "windows" if name == "simulated" else "replayed windows"
            lines.append(f"{what}: {found['accuracy']:.1f} % of {unit} right, classes weighed alike{shipped}")
            lines.append(recall_line(found))
    return [*lines, *(f"{note}." for note in results["notes"])]


def recall_line(found: Mapping[str, Any]) -> str:
    return "  " + ", ".join(f"{label} {value:.0f} %" for label, value in found["recall"].items())


def _beside_shipped(found: dict[str, Any]) -> str:
    known = list(found["shipped"]["recall"])
    only = f" on {', '.join(known)} alone, as it knows no other" if len(known) < len(found["recall"]) else ""
    return f" (the shipped model: {found['shipped']['accuracy']:.1f} %{only})"


def on_recordings(model: Model, entries: Sequence[Entry]) -> dict[str, Any]:
    """By the labels that `replay` gives their windows."""
    return scored((e.label, said) for e in entries for said in window_labels(replayed(model, e.source())))


def _on_rows(model: Model, rows: Rows) -> dict[str, Any]:
    said = model.head.probabilities(model.extract(rows.features)).argmax(1)
    return scored((model.labels[a], model.labels[b]) for a, b in zip(rows.labels, said, strict=True))
