"""Reads manifests and folders of classes, and refuses what would spoil a training before it starts."""

from __future__ import annotations

import hashlib
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from edge.cli.sources import Source, file_source
from edge.indicators.families import ELEMENTS
from edge.machine.components import RATE_LIMITS_HZ, Machine
from edge.recordings import find_recordings, open_recording
from edge.recordings.table import read_rows
from edge.settings.declared import Settings
from edge.settings.layers import parse_setting
from export.data.labels import folded, label_among
from firmware_bridge.errors import UserError

HEALTHY = "normal"
MAX_CLASSES = 64
_HEALTHY_NAMES = (HEALTHY, "healthy")
_SPLITS = {"train": "train", "training": "train", "test": "test", "testing": "test", "": ""}
_SPLITS |= dict.fromkeys(("validation", "validate", "valid", "val"), "validation")
_ORDERS = ("bpfo", "bpfi", "bsf", "ftf")
_SETTINGS = ("rpm", "rpm_range", "sample_rate", "channel", "bearing", "orders", "unit")
_COMPONENTS = ("gear", "belt", "vanes")
_NO_UNIT = ("uncalibrated", "none", "unknown")


@dataclass(frozen=True, eq=False)
class Entry:
    """One labelled recording."""

    path: Path
    label: str
    settings: Settings = field(default_factory=Settings)  # how to read it
    machine: Machine = field(default_factory=Machine)
    columns: Mapping[str, str] = field(default_factory=dict)  # of its row, with `machine` and `split`
    rate_hz: float = 0.0
    seconds: float = 0.0
    digest: str = ""  # the same for a copy under another name

    def source(self) -> Source:
        return file_source(str(self.path), self.settings, self.machine, progress=False)


def read_entries(
    paths: Sequence[Path], settings: Settings | None = None, healthy: str | None = None
) -> list[Entry]:
    """`settings` apply where a row does not say. The class called `healthy` is renamed `normal`."""
    entries: list[Entry] = []
    for path, name in zip(paths, _names(paths), strict=True):
        for origin, file, row in _rows(path):
            try:
                entries.append(read_entry(file, row | {"machine": row.get("machine") or name}, settings))
            except UserError as error:
                raise UserError(f"{origin}: {error}") from error
    return _distinct(_relabelled(entries, healthy))


def named_as(entries: Sequence[Entry], labels: Sequence[str]) -> tuple[list[Entry], dict[str, str]]:
    """Gives each class the one of `labels` that means the same. Also returns the names that changed."""
    changed = {name: label for name in labels_of(entries) if (label := label_among(name, labels)) != name}
    return [replace(entry, label=changed.get(entry.label, entry.label)) for entry in entries], changed


def labels_of(entries: Iterable[Entry]) -> tuple[str, ...]:
    """The healthy class first."""
    return tuple(sorted({entry.label for entry in entries}, key=lambda label: (label != HEALTHY, label)))


def healthy_of(entries: Iterable[Entry]) -> list[Entry]:
    return [entry for entry in entries if entry.label == HEALTHY]


def require_classes(entries: Sequence[Entry]) -> None:
    labels = labels_of(entries)
    if len(labels) < 2:
        raise UserError(
            f"all the recordings are of one class, {labels[0]!r}, and training needs two or more.\n"
            "With healthy recordings alone, use `edge-diag learn` and the shipped model."
        )
    if HEALTHY not in labels:
        raise UserError(f"none of {', '.join(labels)} is known to be healthy. Name it with --healthy-label.")
    if len(labels) > MAX_CLASSES:
        raise UserError(f"there are {len(labels)} classes, and {MAX_CLASSES} is the limit. Check the labels.")


def _names(paths: Sequence[Path]) -> list[str]:
    """Each manifest is one machine, called after its file or its folder."""
    whole = [path.resolve() for path in paths]
    names = [path.parent.name if path.stem.lower() == "manifest" else path.stem for path in whole]
    return [name if names.count(name) == 1 else f"{name}-{n}" for n, name in enumerate(names, 1)]


def _rows(path: Path) -> list[tuple[str, Path, dict[str, str]]]:
    if (path / "manifest.csv").is_file():
        path = path / "manifest.csv"
    if path.is_dir():
        folders = _folders(path)
        splits = folders if all(folder.name.lower() in _SPLITS for folder in folders) else []
        return [
            (str(path), Path(file), {"label": folder.name, "split": part.name if splits else ""})
            for part in splits or [path]
            for folder in _classes(part)
            for file in find_recordings([str(folder)])
        ]
    rows = read_rows(path, expect=("file", "label"))
    if not rows:
        raise UserError(f"{path} lists no recordings.")
    return [
        (f"{path}, entry {number}", path.parent / row["file"].replace("\\", "/"), row)
        for number, row in enumerate(rows, 1)
    ]


def _folders(path: Path) -> list[Path]:
    return sorted(p for p in path.iterdir() if p.is_dir() and not p.name.startswith((".", "__")))


def _classes(path: Path) -> list[Path]:
    if not (folders := _folders(path)):
        raise UserError(f"{path} holds neither a manifest.csv nor a folder for each class.")
    nested = [
        inner for folder in folders for inner in _folders(folder) if folded(inner.name) in _HEALTHY_NAMES
    ]
    if nested and not any(folded(folder.name) in _HEALTHY_NAMES for folder in folders):
        raise UserError(
            f"the classes lie one folder deeper than {path}, as {nested[0]} does.\n"
            f"Give each folder that holds classes, such as {nested[0].parent}: each counts as one machine."
        )
    return folders


def read_entry(file: Path, row: dict[str, str], settings: Settings | None) -> Entry:
    if not file.is_file():
        raise UserError(f"there is no file {file}. Paths count from the manifest's own folder.")
    if not row["label"]:
        raise UserError(f"{file.name} has no label. Give it one, or remove the row.")
    if any(unicodedata.category(character) == "Cc" for character in row["label"]):
        raise UserError(f"the label {row['label']!r} holds a line break or a control character. Retype it.")
    if (split := _SPLITS.get(row.get("split", "").lower())) is None:
        raise UserError(f"the split {row['split']!r} is none of train, validation and test.")
    settings = _row_settings(row, settings or Settings())
    recording = open_recording(
        str(file), rate_hz=settings.sample_rate, channels=settings.channel, tacho=settings.tacho
    )
    rate_hz, (low_hz, high_hz) = recording.format.rate_hz, RATE_LIMITS_HZ
    if not low_hz <= rate_hz <= high_hz:
        raise UserError(f"{file.name} is sampled at {rate_hz:g} Hz, outside {low_hz:g} to {high_hz:g} Hz.")
    digest = hashlib.sha256(repr(recording.format.axes).encode())
    with file.open("rb") as content:
        while block := content.read(1 << 20):
            digest.update(block)
    machine = file_source(str(file), settings, settings.machine(), progress=False)[1]
    columns = row | {"split": split}
    return Entry(
        file, row["label"], settings, machine, columns, rate_hz, recording.seconds or 0, digest.hexdigest()
    )


def _row_settings(row: dict[str, str], settings: Settings) -> Settings:
    cells = {key: row.get(key, "") for key in _SETTINGS}
    if any(orders := [row.get(key, "") for key in _ORDERS]):
        if not all(orders):
            raise UserError(f"give all of {', '.join(_ORDERS)}, or none of them.")
        cells |= {"orders": ",".join(orders), "bearing": ""}
    if cells["unit"].lower() in _NO_UNIT:
        cells["unit"] = ""
    if cells["orders"] or cells["bearing"]:
        settings = replace(settings, bearing=(), geometry=(), orders=())
    if cells["rpm"] or cells["rpm_range"]:
        settings = replace(settings, rpm=None, rpm_range=None)
    given: dict[str, Any] = {key: parse_setting(key, [cell], key) for key, cell in cells.items() if cell}
    return replace(settings, **given | _components(row.get("options", "")))


def _components(options: str) -> dict[str, Any]:
    """From a cell such as `--gear 32:80 --gear 48:64`."""
    before, *parts = re.split(r"(?:^|\s)--(\w+)[ =]", options)
    texts: dict[str, list[str]] = {}
    for key, text in zip(parts[::2], parts[1::2], strict=True):
        texts.setdefault(key, []).append(text)
    if before.strip() or texts.keys() - set(_COMPONENTS):
        raise UserError(
            f"the options {options!r} may only be --gear, --belt and --vanes, each with its value."
        )
    return {key: parse_setting(key, each, f"--{key}") for key, each in texts.items()}


def _relabelled(entries: list[Entry], healthy: str | None) -> list[Entry]:
    """Labels that differ only in case, spacing or a stray full stop are one class."""
    spellings = {label: label for label in (HEALTHY, *ELEMENTS, "unlocated")}
    present = {folded(entry.label) for entry in entries}
    if healthy and folded(healthy) not in present:
        raise UserError(f"no recording is labelled {healthy!r}, only {', '.join(labels_of(entries))}.")
    if healthy and folded(healthy) != HEALTHY and HEALTHY in present:
        raise UserError(f"{HEALTHY!r} always means healthy, so {healthy!r} must be given that name too.")
    spellings[folded(healthy or "healthy")] = HEALTHY
    return [replace(e, label=spellings.setdefault(folded(e.label), e.label)) for e in entries]


def _distinct(entries: list[Entry]) -> list[Entry]:
    """A recording that is listed twice counts once, unless the rows contradict each other."""
    first: dict[str, Entry] = {}
    for entry in entries:
        earlier = first.setdefault(entry.digest, entry)
        for kind, said in (
            ("splits", Counter(e.columns["split"] or "train" for e in (earlier, entry))),
            ("classes", Counter(e.label for e in (earlier, entry))),
        ):
            if len(said) > 1:
                copy = "" if earlier.path == entry.path else f" (the same recording as {earlier.path})"
                raise UserError(f"{entry.path}{copy} is in two {kind}, {' and '.join(said)}. Keep one.")
    return list(first.values())
