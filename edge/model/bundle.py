"""The model bundle: one zip file with a JSON manifest, the extractor, and plain arrays. No pickle."""

from __future__ import annotations

import hashlib
import importlib
import io
import json
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from edge.archives import check_size
from edge.dsp.arrays import Floats
from edge.model.backends import BACKENDS, Extractor
from edge.model.front_end import FrontEnd
from edge.model.head import Head
from firmware_bridge.errors import UserError

FORMAT_VERSION = 2  # 1 has the same layout, and an `orders` extractor that reads fewer features
SHIPPED = Path(__file__).with_name("default.bundle")
MAX_UNPACKED_BYTES = 256 << 20
# Each module has `front_end(bundle) -> FrontEnd`.
RECIPES = {name: f"edge.model.{name}" for name in ("orders", "spectrum", "spectrogram")}


@dataclass(frozen=True, eq=False)
class Bundle:
    recipe: str
    labels: tuple[str, ...]  # the first is the healthy class, and is called `normal`
    runtime: str  # a key of BACKENDS
    extractor: bytes
    head: Head
    check_input: Floats  # the extractor must give `check_output` for this, wherever it runs
    check_output: Floats
    check_tolerance: float = 1e-3  # as a share of the largest output
    # These two hold the front end's settings and its fault bank.
    settings: Mapping[str, Any] = field(default_factory=dict)
    arrays: Mapping[str, np.ndarray] = field(default_factory=dict)
    provenance: Mapping[str, Any] = field(default_factory=dict)

    def to_bytes(self) -> bytes:
        manifest = {
            "format": FORMAT_VERSION,
            **{
                key: getattr(self, key)
                for key in ("recipe", "labels", "runtime", "check_tolerance", "settings", "provenance")
            },
        }
        arrays = {
            "head": self.head.weights,
            "check_input": self.check_input,
            "check_output": self.check_output,
            **self.arrays,
        }
        packed = io.BytesIO()
        with zipfile.ZipFile(packed, "w") as archive:
            members = {
                "manifest.json": json.dumps(manifest).encode(),
                f"extractor.{self.runtime}": self.extractor,
            }
            for name, array in arrays.items():
                np.save(member := io.BytesIO(), array, allow_pickle=False)
                members[f"{name}.npy"] = member.getvalue()
            # A ZipInfo has a fixed date, so equal models give equal files.
            for name, content in members.items():
                archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
        return packed.getvalue()

    @classmethod
    def read(cls, path: Path) -> Bundle:
        members = _unpack(path)
        manifest = json.loads(members["manifest.json"])
        if manifest.pop("format") > FORMAT_VERSION or manifest["recipe"] not in RECIPES:
            raise UserError(f"{path} was made by a later release of edge-diag. Upgrade this one.")
        arrays = {
            name.removesuffix(".npy"): np.load(io.BytesIO(content), allow_pickle=False)
            for name, content in members.items()
            if name.endswith(".npy")
        }
        return cls(
            **manifest | {"labels": tuple(manifest["labels"])},
            extractor=members[f"extractor.{manifest['runtime']}"],
            head=Head(arrays.pop("head")),
            check_input=arrays.pop("check_input"),
            check_output=arrays.pop("check_output"),
            arrays=arrays,
        )


def _unpack(path: Path) -> dict[str, bytes]:
    with zipfile.ZipFile(path) as archive:
        check_size(archive, MAX_UNPACKED_BYTES, "a model")
        return {member.filename: archive.open(member).read(member.file_size) for member in archive.infolist()}


@dataclass(frozen=True, eq=False)
class Model:
    """A bundle that is ready to run."""

    labels: tuple[str, ...]
    front_end: FrontEnd
    extract: Extractor
    head: Head
    identity: str  # the same for every export of one training run
    # The shipped model, where this is another: it alone says what is safe to learn.
    shipped: Model | None = None
    second_opinion: bool = False  # the shipped model also judges what this one calls healthy

    def as_deployed(self) -> Model:
        """A user's model knows the machines that it was trained on, and may be deaf to another's faults."""
        shipped = load_model()
        return (
            self if shipped.identity == self.identity else replace(self, shipped=shipped, second_opinion=True)
        )

    @classmethod
    def of(cls, bundle: Bundle, provider: str | None = None) -> Model:
        extract = BACKENDS[bundle.runtime](bundle.extractor, provider)
        embedded = extract(bundle.check_input)
        if (
            not np.abs(embedded - bundle.check_output).max()
            <= bundle.check_tolerance * np.abs(bundle.check_output).max()
        ):
            raise ValueError("its extractor does not give the output recorded at export")
        if bundle.head.probabilities(embedded).shape[1] != len(bundle.labels):
            raise ValueError("its head does not match its labels")
        front_end = importlib.import_module(RECIPES[bundle.recipe]).front_end(bundle)
        identity = f"{bundle.recipe}-{hashlib.sha256(bundle.head.weights.tobytes()).hexdigest()[:12]}"
        return cls(bundle.labels, front_end, extract, bundle.head, identity)


def load_model(path: str | None = None, provider: str | None = None) -> Model:
    file = Path(path) if path else SHIPPED
    if not file.is_file():
        raise UserError(
            f"there is no model bundle at {file}.\n"
            "Give a file that `edge-diag export` wrote, or leave --model out."
        )
    try:
        model = Model.of(Bundle.read(file), provider)
    except (UserError, OSError, MemoryError):
        raise
    except Exception as error:  # zip, JSON, NumPy and each runtime have errors of their own
        remedy = "Copy or export it again, or leave --model out." if path else "Install edge-diag again."
        raise UserError(f"{file} is damaged, or is not a model bundle: {error}\n{remedy}") from error
    return model.as_deployed() if path else model
