"""Reads what had to be unpacked or converted first, through a temporary file."""

from __future__ import annotations

import shutil
import tempfile
import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from edge.recordings.contents import Contents, Piece
from firmware_bridge.errors import UserError
from firmware_bridge.stream import Notice

MAX_UNPACKED_BYTES = 512 << 20


class _Folder:
    contents: Contents

    def __init__(self) -> None:
        self.path = tempfile.mkdtemp(prefix="edge-diag-")

    def read(self, indexes: Sequence[int]) -> Iterator[Piece]:
        yield from self.contents.read(indexes)


def check_unpacked(size: int) -> None:
    if size > MAX_UNPACKED_BYTES:
        raise UserError(
            f"it unpacks to over {MAX_UNPACKED_BYTES >> 20} MiB, the limit. Unpack it yourself, and give "
            "the file inside."
        )


def through_file(
    parts: Iterable[bytes], reader: Callable[[Path], Contents], remark: str = "", suffix: str = ""
) -> Contents:
    """The file lasts as long as the contents can be read."""
    folder = _Folder()
    remove = weakref.finalize(folder, shutil.rmtree, folder.path, ignore_errors=True)
    try:
        with (path := Path(folder.path, f"recording{suffix}")).open("wb") as file:
            for part in parts:
                check_unpacked(file.tell() + len(part))
                file.write(part)
        folder.contents = contents = reader(path)
    except BaseException:
        remove()
        raise
    return replace(
        contents, read=folder.read, notices=[*contents.notices, *[Notice("file", remark)] * bool(remark)]
    )
