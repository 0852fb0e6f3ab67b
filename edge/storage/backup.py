"""A point's state in one zip file: a description, the database and the signal around its alarms."""

from __future__ import annotations

import errno
import json
import os
import re
import shutil
import tempfile
import time
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

from edge.archives import check_size
from edge.files import whole_file
from edge.records import EventRecord, event
from edge.storage.database import DamagedState, Database, StorageError, reading
from edge.storage.editor import ask_run_to_save, make_folder, repair, stored_memory
from edge.storage.events import iso_time, stamped
from edge.storage.places import CAPTURES, DATABASE, is_state
from edge.storage.scratch import claim, is_running
from firmware_bridge.errors import UserError

FORMAT_VERSION = 1
MAX_UNPACKED_BYTES = 512 << 20
_DESCRIPTION = "edge-diag-backup.json"
_CAPTURE = re.compile(rf"{CAPTURES}/alarm-\d{{6}}\.wav")
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, LookupError, ValueError, TypeError, RuntimeError)


def is_backup(path: Path) -> bool:
    with suppress(OSError, *_DAMAGE), zipfile.ZipFile(path) as archive:
        return _DESCRIPTION in archive.namelist()
    return False


def write_backup(folder: Path, path: Path) -> None:
    """`run` waits only while the database is copied, not while the copy is checked and packed."""
    if is_running(folder) and os.access(folder / DATABASE, os.W_OK, effective_ids=True):
        ask_run_to_save(folder)
    _pack(folder, path)


def _pack(folder: Path, path: Path) -> None:
    with tempfile.TemporaryDirectory() as name:
        with reading(folder) as database:
            database.copy_to(copy := Path(name))
        try:
            _check(copy)
        except DamagedState as error:
            raise DamagedState(folder, error.cause) from error
        with (
            whole_file(path) as file,
            zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as out,
        ):
            out.writestr(_DESCRIPTION, json.dumps({"format": FORMAT_VERSION, "time": iso_time(time.time())}))
            out.writestr(DATABASE, (copy / DATABASE).read_bytes())
            for capture in _captures(folder):
                with suppress(FileNotFoundError):  # `run` has just made room
                    out.writestr(f"{CAPTURES}/{capture.name}", capture.read_bytes())


@contextmanager
def unpacked(path: Path) -> Iterator[Path]:
    """The backup as a state in a temporary folder, once all of it has been checked."""
    if not path.is_file():
        raise UserError(f"there is no file {path}. Give one that `edge-diag backup` wrote.")
    with tempfile.TemporaryDirectory() as name:
        try:
            _unpack(path, folder := Path(name))
            _check(folder)
        except (*_DAMAGE, DamagedState, StorageError, OSError) as error:
            if isinstance(error, OSError) and error.errno not in (None, errno.EINVAL):  # a damaged offset
                raise
            raise UserError(
                f"{path} is damaged, or is no backup of edge-diag, so nothing was changed.\n"
                "Copy it again, or give another file that `edge-diag backup` wrote."
            ) from error
        yield folder


def _unpack(path: Path, folder: Path) -> None:
    with zipfile.ZipFile(path) as archive:
        check_size(archive, MAX_UNPACKED_BYTES, "a backup")
        if json.loads(archive.open(_DESCRIPTION).read(1 << 16))["format"] > FORMAT_VERSION:
            raise UserError(f"{path} was made by a later release of edge-diag. Upgrade this one.")
        (folder / CAPTURES).mkdir()
        for name in {DATABASE, *archive.namelist()} - {_DESCRIPTION}:
            if name != DATABASE and not _CAPTURE.fullmatch(name):
                raise ValueError(f"it holds {name}")
            with archive.open(name) as member, (folder / name).open("wb") as file:
                shutil.copyfileobj(member, file)


def _check(folder: Path) -> None:
    with reading(folder) as database:
        database.check()
        stored_memory(database)
        if not (database.revision() or database.fact("point")):
            raise DamagedState(folder, "it is empty")


def _captures(folder: Path) -> list[Path]:
    found = sorted((folder / CAPTURES).glob("*.wav"))
    return [path for path in found if _CAPTURE.fullmatch(f"{CAPTURES}/{path.name}")]


def restore(path: Path, folder: Path, name: str | None, *, overwrite: bool) -> EventRecord:
    """One rename puts the database in place, so the state is always the old one or the restored one."""
    with unpacked(path) as source, ExitStack() as held:
        if is_state(folder) and not overwrite:
            raise UserError(
                f"{folder} holds a state already. Name another --state, or add --force to replace it: "
                "it is then kept as a backup in that folder."
            )
        make_folder(folder)
        if is_running(folder):
            raise UserError(f"`edge-diag run` is using the state in {folder}. Stop it, and then restore.")
        held.callback(os.close, claim(folder))
        reason = f"the state is as in the backup {path.name}"
        if kept := _set_aside(folder):
            reason += f". The one that it replaces is kept as {kept}"
        record = event(str(folder), 0, "restored", reason)
        _take_over(source, name, record)
        for capture in _captures(folder):  # the restored events would point to them
            capture.unlink()
        if not is_state(folder):  # it would be played back into the new database
            (folder / f"{DATABASE}-journal").unlink(missing_ok=True)
        for each in (source / DATABASE, *_captures(source)):
            with whole_file(folder / each.relative_to(source)) as file, each.open("rb") as content:
                shutil.copyfileobj(content, file)
    return record


def _set_aside(folder: Path) -> Path | None:
    """Opening the old database also finishes any commit that was cut short, and so empties its journal."""
    repair(folder)  # a damaged one stays in the folder under another name
    if is_state(folder):
        with suppress(DamagedState):  # an empty one
            _pack(folder, kept := folder / f"replaced-{os.urandom(3).hex()}.backup")
            return kept
    return None


def _take_over(source: Path, name: str | None, record: EventRecord) -> None:
    """What waited to be sent at the time of the backup has long been sent."""
    with closing(Database(source, writable=True)) as database, database.transaction(write=True):
        database.mark_sent(each["id"] for each in database.unsent_events())
        database.set_facts({"run": None, "notifications": None, "save_wanted": False})
        if name and (point := database.fact("point")):
            database.set_facts({"point": point | {"name": name}})
        database.add_events([stamped(record, time.time())])
