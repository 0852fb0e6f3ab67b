"""A user's bundle on a user's recordings, through the monitor."""

from __future__ import annotations

from collections.abc import Sequence

from edge.model.bundle import Model
from export.data.manifest import Entry, labels_of
from export.evaluation.scores import NO_VERDICT, replayed, window_labels
from export.evaluation.study import Row
from export.training.plan import Progress
from firmware_bridge.errors import UserError


def evaluate(model: Model, entries: Sequence[Entry], progress: Progress) -> list[Row]:
    """A row for each recording. Each is judged alone and without a baseline, as by `replay`."""
    if not any(entry.label in model.labels for entry in entries):
        raise UserError(
            f"the bundle knows none of the classes {', '.join(labels_of(entries))}, so it cannot be scored: "
            f"its own are {', '.join(model.labels)}.\n"
            "Call the classes so, name the healthy one with --healthy-label, or give the --model that was "
            "trained on them."
        )
    rows = []
    for done, entry in enumerate(entries, 1):
        records = replayed(model, entry.source())
        summary = records[-1]
        assert summary["type"] == "summary"
        rows.append(
            {
                "file": str(entry.path),
                "machine": entry.columns["machine"],
                "label": entry.label,
                "foreign": entry.label not in model.labels,
                "said": summary["label"] or NO_VERDICT,
                "why": summary["reason"] or ". ".join(summary["evidence"]),
                "windows": window_labels(records),
            }
        )
        progress("replaying", done, len(entries))
    return rows
