"""What every recipe offers on the workstation, and a run as a model for the device's code."""

from __future__ import annotations

import hashlib
import importlib
from collections.abc import Sequence
from functools import partial
from typing import Protocol

import numpy as np
from torch import nn

from edge.model.bundle import RECIPES, Bundle, Model
from edge.model.head import Head
from export.data.manifest import Entry
from export.data.splits import Split
from export.training.plan import Plan
from export.training.run import Rows, Run
from export.training.weights import applied, linear_weights


class Recipe(Protocol):
    """The module `export.recipes.NAME.recipe`."""

    def train(self, split: Split, plan: Plan) -> Run: ...

    def extractor(self, run: Run) -> nn.Module: ...

    def rows(self, run: Run, entries: Sequence[Entry]) -> Rows:
        """The extractor's input for these recordings, with no baseline."""

    def bundle_arrays(self, run: Run, site: Sequence[Entry]) -> dict[str, np.ndarray]:
        """What the front end needs. `site` are healthy recordings from where it will run."""


def recipe_of(name: str) -> Recipe:
    return importlib.import_module(f"export.recipes.{name}.recipe")


def head_of(run: Run) -> Head:
    return Head(linear_weights(run.arrays, "head"))


def unexported(run: Run, site: Sequence[Entry] = ()) -> Bundle:
    """All of a bundle but its extractor."""
    check, arrays = run.held_out.thinned(4).features, recipe_of(run.recipe).bundle_arrays(run, site)
    return Bundle(
        run.recipe, run.labels, "", b"", head_of(run), check, check[:0], settings=run.settings, arrays=arrays
    )


def model_of(run: Run) -> Model:
    """With PyTorch in the place of the runtime, which a float export matches to 1e-4."""
    bundle = unexported(run)
    front_end = importlib.import_module(RECIPES[run.recipe]).front_end(bundle)
    extract = partial(applied, recipe_of(run.recipe).extractor(run))
    identity = hashlib.sha256(bundle.head.weights.tobytes()).hexdigest()
    return Model(run.labels, front_end, extract, bundle.head, identity)
