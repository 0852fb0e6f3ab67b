"""Expands folders into the recordings that they hold."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from edge.recordings.dates import readings
from edge.recordings.formats import read_contents
from firmware_bridge.errors import UserError

_SUFFIX = re.compile(
    r"wav|rf64|w64|flac|aiff?|caf|mat|h5|hdf5|[ct]sv|txt|dat|asc|prn|lvm|tdms|uff|unv|np[yz]"
    r"|xls[xmb]?|ods|parquet|json|jsonl|ndjson|zip"
)
_MANY_USES = re.compile(r"\.(xls[xmb]?|ods|json|zip)$", re.IGNORECASE)
_FEWEST_SAMPLES = 1024
_COMPRESSED = ("gz", "bz2", "xz")
_PAPERWORK = re.compile(r"(readme|licen[cs]e|copying|manifest|notes|changelog|makefile)\b", re.IGNORECASE)


def find_recordings(paths: Iterable[str], *, order_matters: bool = False) -> list[str]:
    """Files stay as given, even missing ones; a folder becomes its recordings, subfolders included."""
    found: list[str] = []
    for path in paths:
        if not Path(path).is_dir():
            found.append(path)
            continue
        inside: list[str] = []
        for folder, subfolders, names in os.walk(path, onerror=_refuse):
            subfolders[:] = [name for name in subfolders if not name.startswith((".", "__"))]
            inside += [str(Path(folder, name)) for name in names if is_recording(name)]
        if not inside:
            raise UserError(f"{path}: the folder holds no recordings, such as WAV, MAT or CSV files.")
        first, *others = _orders(_without_notes(inside))
        if order_matters and any(other != first for other in others):
            raise UserError(
                f"{path}: the dates in the files' names can be read in more than one way, so their order is "
                "not known. Name the files as in 2026-01-31, or list them in their order."
            )
        found += first
    return found


def against_their_dates(paths: Sequence[str]) -> bool:
    """Whether paths are sorted as text, as by a shell, although their dates give another order."""
    return list(paths) == sorted(paths, key=_natural) and list(paths) not in _orders(paths)


def _orders(paths: Sequence[str]) -> list[list[str]]:
    return [
        [path for _, path in sorted(zip(map(_natural, spelled), paths, strict=True))]
        for spelled in readings(paths)
    ]


def _refuse(error: OSError) -> None:
    raise UserError(f"{error.filename}: cannot be read: {error.strerror}.")


def _without_notes(paths: list[str]) -> list[str]:
    """Beside recordings of other formats, a workbook, JSON or zip file is one only if it holds a signal."""
    if all(map(_MANY_USES.search, paths)):
        return paths
    return [path for path in paths if not _MANY_USES.search(path) or _holds_signal(path)]


def _holds_signal(path: str) -> bool:
    try:
        return any(channel.samples >= _FEWEST_SAMPLES for channel in read_contents(path).channels)
    except UserError:
        return False


def is_recording(name: str) -> bool:
    if name.startswith((".", "~$")) or _PAPERWORK.match(name):
        return False
    suffix = Path(name).suffix[1:].lower()
    if suffix in _COMPRESSED:
        return is_recording(Path(name).stem)
    # Loggers name files by the time, as in 2004.02.18.22.42.39.
    return bool(_SUFFIX.fullmatch(suffix)) or not suffix or suffix[0].isdigit()


def _natural(path: str) -> tuple[list[int | str], str]:
    """Sorts run2 before run10."""
    parts = re.split(r"([0-9]+)", path.casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], path
