"""Entries as JSON, so that `export` can replay the recordings that `train` validated on."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from edge.machine.components import Machine
from edge.settings.declared import Settings
from export.data.manifest import Entry, read_entry
from firmware_bridge.errors import UserError

_READING = ("sample_rate", "unit", "channel", "tacho")


def described(entries: Sequence[Entry]) -> list[dict[str, Any]]:
    return [
        {
            "file": str(entry.path.absolute()),
            "label": entry.label,
            "digest": entry.digest,
            "machine": asdict(entry.machine),
            "reading": {key: getattr(entry.settings, key) for key in _READING},
        }
        for entry in entries
    ]


def found_again(descriptions: Sequence[Mapping[str, Any]]) -> list[Entry]:
    """None at all if one has moved or changed, as a figure on the rest would not compare."""
    entries = []
    for each in descriptions:
        reading: dict[str, Any] = {
            k: tuple(v) if isinstance(v, list) else v for k, v in each["reading"].items()
        }
        try:
            entry = read_entry(Path(each["file"]), {"label": each["label"]}, Settings(**reading))
        except UserError:
            return []
        if entry.digest != each["digest"]:
            return []
        entries.append(replace(entry, machine=Machine.from_dict(each["machine"])))
    return entries
