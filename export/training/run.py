"""A training run on disk: `run.json` and plain arrays in `arrays.npz`. No pickle."""

from __future__ import annotations

import io
import json
import zipfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from edge.dsp.arrays import Floats, Indexes
from edge.files import write_whole
from edge.model.bundle import RECIPES
from firmware_bridge.errors import UserError

FORMAT_VERSION = 1
DESCRIPTION, _ARRAYS = "run.json", "arrays.npz"
_KEPT_ROWS = 1024


@dataclass(frozen=True)
class Rows:
    """Inputs of an extractor, each with its class."""

    features: Floats
    labels: Indexes

    def __len__(self) -> int:
        return len(self.labels)

    def where(self, chosen: np.ndarray) -> Rows:
        return Rows(self.features[chosen], self.labels[chosen])

    def thinned(self, most: int = _KEPT_ROWS) -> Rows:
        return self.where(np.linspace(0, len(self) - 1, min(most, len(self))).astype(np.intp))

    @classmethod
    def joined(cls, *parts: Rows) -> Rows:
        return cls(np.concatenate([p.features for p in parts]), np.concatenate([p.labels for p in parts]))


@dataclass(frozen=True, eq=False)
class Run:
    recipe: str
    labels: tuple[str, ...]
    arrays: Mapping[str, np.ndarray]  # the networks' weights, and what else the recipe keeps
    held_out: Rows  # from validation: every export is compared with PyTorch on these
    settings: Mapping[str, Any] = field(default_factory=dict)  # passed on to the bundle
    provenance: Mapping[str, Any] = field(default_factory=dict)  # likewise, so it names no file
    results: Mapping[str, Any] = field(default_factory=dict)
    validation: Sequence[Mapping[str, Any]] = ()  # its recordings, as `export.data.kept` describes them

    def save(self, folder: Path) -> None:
        arrays: dict[str, Any] = {"features": self.held_out.features, "labels": self.held_out.labels}
        arrays.update(self.arrays)
        np.savez(packed := io.BytesIO(), **arrays)
        write_whole(folder / _ARRAYS, packed.getvalue())
        keys = ("recipe", "labels", "settings", "provenance", "results", "validation")
        description = {"format": FORMAT_VERSION} | {key: getattr(self, key) for key in keys}
        write_whole(folder / DESCRIPTION, json.dumps(description, indent=1).encode())

    @classmethod
    def load(cls, folder: Path) -> Run:
        if not (folder / DESCRIPTION).is_file():
            raise UserError(f"{folder} holds no training run. Give the --out folder of `edge-diag train`.")
        try:
            description = json.loads((folder / DESCRIPTION).read_bytes())
            if description.pop("format") > FORMAT_VERSION or description["recipe"] not in RECIPES:
                raise UserError(f"{folder} was made by a later release of edge-diag. Upgrade this one.")
            with (folder / _ARRAYS).open("rb") as file:
                arrays = dict(np.load(file, allow_pickle=False))
            held_out = Rows(arrays.pop("features"), arrays.pop("labels"))
            description["labels"] = tuple(description["labels"])
            return cls(**description, arrays=arrays, held_out=held_out)
        except (OSError, EOFError, ValueError, LookupError, TypeError, zipfile.BadZipFile) as error:
            raise UserError(f"the run in {folder} is damaged: {error}\nCopy or train it again.") from error
