"""How `run` shows other processes what it has not saved yet: files in memory, which wear no SD card.

`run` also holds a lock on the state's folder. The kernel drops it however the process ends.
"""

from __future__ import annotations

import fcntl
import os
import shutil
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from edge.storage.places import refuse_unreadable
from firmware_bridge.errors import UserError

SHARED_MEMORY = Path("/dev/shm")
PREFIX = "edge-diag-"
LOCK_ATTEMPTS = 10  # `is_running` holds the lock for an instant


def _locked(folder: Path, kind: int) -> int | None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        os.close(descriptor)
        return None
    return descriptor


def claim(folder: Path) -> int:
    """Returns the descriptor that holds the lock."""
    for _ in range(LOCK_ATTEMPTS):
        if (descriptor := _locked(folder, fcntl.LOCK_EX)) is not None:
            return descriptor
        time.sleep(0.02)
    raise _taken(folder)


def refuse_second_run(folder: Path) -> None:
    refuse_unreadable(folder)
    if folder.is_dir() and is_running(folder):
        raise _taken(folder)


def _taken(folder: Path) -> UserError:
    return UserError(
        f"another `edge-diag run` is using the state in {folder}. "
        "Stop it, or give this sensor its own --name or --state."
    )


def is_running(folder: Path) -> bool:
    descriptor = _locked(folder, fcntl.LOCK_SH)
    if descriptor is not None:
        os.close(descriptor)
    return descriptor is None


def _root() -> Path:
    return SHARED_MEMORY if SHARED_MEMORY.is_dir() else Path(tempfile.gettempdir())


def _prefix(folder: Path) -> str:
    status = folder.stat()
    return f"{PREFIX}{status.st_dev}-{status.st_ino}-"


def _scratch_folders(folder: Path) -> list[Path]:
    """Only those of this user or the state's owner: anyone can make a folder of the right name."""
    owners, found = {os.getuid(), folder.stat().st_uid}, []
    for path in _root().glob(_prefix(folder) + "*"):
        with suppress(FileNotFoundError):
            if path.lstat().st_uid in owners:
                found.append(path)
    return found


def read(folder: Path, name: str) -> bytes | None:
    """None for users other than the one who runs the monitor, and root."""
    for path in _scratch_folders(folder):
        with suppress(OSError):
            return (path / name).read_bytes()
    return None


class Scratch:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._path: Path | None = None
        for left_by_a_crash in _scratch_folders(folder):
            shutil.rmtree(left_by_a_crash, ignore_errors=True)

    def write(self, name: str, data: bytes) -> None:
        # Without room here, readers still have the database, and see the age of what it holds.
        with suppress(OSError):
            # logind empties /dev/shm of a user's files when that user logs out.
            if self._path is None or not self._path.exists():
                self._path = Path(tempfile.mkdtemp(prefix=_prefix(self._folder), dir=_root()))
            draft = self._path / "draft"
            draft.write_bytes(data)
            draft.replace(self._path / name)

    def close(self) -> None:
        if self._path:
            shutil.rmtree(self._path, ignore_errors=True)
