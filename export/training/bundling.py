"""Turns a run into a bundle, and refuses one that disagrees with PyTorch."""

from __future__ import annotations

import importlib
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from importlib.metadata import version
from pathlib import Path

import numpy as np

from edge.dsp.arrays import Floats
from edge.model.backends import BACKENDS
from edge.model.bundle import Bundle, Model
from edge.model.head import Head
from export.data.manifest import Entry
from export.training.recipes import recipe_of, unexported
from export.training.run import Run
from export.training.weights import applied
from firmware_bridge.errors import UserError

FLOAT_TOLERANCE = 1e-4
INT8_LOSS_POINTS = 1.0
_INT8_TOLERANCE = 0.1  # of the largest output: rounding stays well below it, a wrong kernel far above
_BATCH = 64


@dataclass(frozen=True)
class Agreement:
    """An export against PyTorch, on the run's held-out rows."""

    rows: int
    embedding_error: float  # the largest, as a share of the largest output
    probability_error: float
    torch_accuracy: float  # in percent
    accuracy: float


def exported(
    run: Run, runtime: str, int8: bool = False, site: Sequence[Entry] = ()
) -> tuple[Bundle, Agreement]:
    """`site` are healthy recordings from where the bundle will run."""
    try:
        writer = importlib.import_module(f"export.formats.{runtime}_file")
    except ModuleNotFoundError as error:
        raise UserError(
            f"--format {runtime} needs {error.name}, which is not installed.\n"
            'In a clone of edge-diag, run: pip install ".[train,tflite]"'
        ) from error
    bundle, extractor, rows = unexported(run, site), recipe_of(run.recipe).extractor(run), run.held_out
    content = writer.write(extractor, rows.features, int8)
    extract = BACKENDS[runtime](content, None)
    got = np.concatenate([extract(rows.features[at : at + _BATCH]) for at in range(0, len(rows), _BATCH)])
    agreement = _compared(run, bundle.head, applied(extractor, rows.features), got)
    _judge(agreement, int8)
    bundle = replace(
        bundle,
        runtime=runtime,
        extractor=content,
        check_output=extract(bundle.check_input),
        check_tolerance=_INT8_TOLERANCE if int8 else bundle.check_tolerance,
        provenance={**run.provenance, "int8": int8, "release": version("edge-diag")},
    )
    Model.of(bundle)  # as the device will
    return bundle, agreement


def is_bundle(path: Path) -> bool:
    return zipfile.is_zipfile(path) and zipfile.Path(path, "head.npy").exists()


def _compared(run: Run, head: Head, expected: Floats, got: Floats) -> Agreement:
    before, after = head.probabilities(expected), head.probabilities(got)
    return Agreement(
        len(got),
        float(np.abs(got - expected).max() / np.abs(expected).max()),
        float(np.abs(after - before).max()),
        100 * float(np.mean(before.argmax(1) == run.held_out.labels)),
        100 * float(np.mean(after.argmax(1) == run.held_out.labels)),
    )


def _judge(found: Agreement, int8: bool) -> None:
    error = found.embedding_error if int8 else np.maximum(found.embedding_error, found.probability_error)
    allowed = _INT8_TOLERANCE if int8 else FLOAT_TOLERANCE
    remedy = "Nothing was written. " + ("Leave --int8 out." if int8 else "Try the other --format.")
    if not error <= allowed:
        raise UserError(f"the export is {error:.1e} off PyTorch, and {allowed:.0e} is allowed.\n{remedy}")
    if found.torch_accuracy - found.accuracy > INT8_LOSS_POINTS:
        raise UserError(
            f"the export gets {found.accuracy:.1f} % of the compared rows right, and PyTorch "
            f"{found.torch_accuracy:.1f} %: a loss of more than {INT8_LOSS_POINTS:g} point.\n{remedy}"
        )
