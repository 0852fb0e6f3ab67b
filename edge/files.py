"""Writes a file so that an interruption leaves the old one or the new one, never half of either."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from firmware_bridge.errors import UsageError, UserError


def write_whole(path: Path, content: bytes) -> None:
    with whole_file(path) as file:
        file.write(content)


@contextmanager
def whole_file(path: Path) -> Iterator[BinaryIO]:
    partial = path.parent / f".{path.name}.{os.getpid()}.part"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with partial.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())  # or a power cut could leave the name without the content
        partial.replace(path)
    except OSError as error:
        raise UserError(f"{path} cannot be written: {error.strerror}.") from error
    finally:
        if partial.exists():
            partial.unlink()


def check_suffix(path: Path, *suffixes: str) -> None:
    """A name must not promise another format. The first suffix is the usual one; a date has none."""
    if path.suffix[1:2].isalpha() and path.suffix.lower() not in suffixes:
        kind, better = suffixes[0][1:].upper(), path.with_suffix(suffixes[0])
        raise UsageError(f"this command writes {kind}, not {path.suffix}: name the file {better}.")


def claim_folder(path: Path) -> None:
    """Finds out before a long job, not after it, whether its result can be kept."""
    write_whole(path / ".probe", b"")
    (path / ".probe").unlink()
