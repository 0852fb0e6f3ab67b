"""Opens a state for writing, and changes what is learned, also while `run` is going."""

from __future__ import annotations

import errno
import os
import time
from collections.abc import Callable, Mapping
from contextlib import closing, suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Literal

from edge.baseline.memory import Memory
from edge.machine.components import Machine
from edge.records import EventRecord, event
from edge.storage.database import DamagedState, Database, ReadOnlyState, StorageError, reading
from edge.storage.events import stamped
from edge.storage.places import DATABASE, refuse_folder_of_states, refuse_unreadable
from edge.storage.scratch import is_running
from firmware_bridge.errors import UserError

ATTEMPTS = 5
AWAIT_RUN_S = 5.0


@dataclass(frozen=True)
class Point:
    """What a state says of itself to a report."""

    name: str | None
    port: str | None
    machine: Machine
    model: Path | None = None
    rest_s: float = 0.0  # for how long a sound sensor may send nothing, as between snapshots

    def as_fact(self) -> dict[str, object]:
        return asdict(self) | {"model": self.model and str(self.model.absolute())}


@dataclass(frozen=True)
class Change:
    memory: Memory
    event: EventRecord
    facts: Mapping[str, object] = field(default_factory=dict)
    archive: Literal["add", "exchange"] | None = None  # archives the baseline; "exchange" also restores one


def stored_memory(database: Database) -> Memory:
    try:
        return Memory.from_parts(database.parts())
    except ValueError as error:
        raise DamagedState(database.folder, error) from error


def store_memory(database: Database, memory: Memory) -> int:
    """Returns the bytes written. The overview lets `status` answer without loading the baseline."""
    database.set_facts({"overview": memory.overview()})
    return database.set_parts(memory.to_parts())


def worth_archiving(memory: Memory) -> bool:
    return bool(memory.bands or memory.alarm)


def make_folder(folder: Path) -> None:
    refuse_unreadable(folder)
    refuse_folder_of_states(folder)
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        refusal = ReadOnlyState if error.errno == errno.EROFS else UserError
        raise refusal(f"cannot keep a state in {folder}: {error.strerror}. Give another --state.") from None
    except UnicodeEncodeError:
        raise UserError(f"this locale has no file name for {folder}: set LANG=C.UTF-8.") from None
    if not all(os.access(path, os.W_OK, effective_ids=True) for path in (folder, *folder.glob(DATABASE))):
        if os.statvfs(folder).f_flag & os.ST_RDONLY:
            raise ReadOnlyState(f"the state in {folder} is on a read-only file system. Check the card.")
        raise ReadOnlyState(
            f"this user may not write to the state in {folder}. Run the command as its owner."
        )


def repair(folder: Path) -> str | None:
    """Sets a damaged database aside, keeps its baseline if that is whole, and says what happened."""
    path = folder / DATABASE
    if not path.exists():
        return None
    if path.stat().st_size == 0:
        return f"{path} was empty: whatever it held is lost, and learning starts anew."
    try:
        with closing(Database(folder, writable=True)) as database, database.transaction():
            database.check()
            stored_memory(database)
        return None
    except DamagedState:
        pass
    memory, facts = None, {}
    with suppress(DamagedState, StorageError), reading(folder) as database:
        memory = stored_memory(database)
        facts["sensor"] = database.fact("sensor")
    aside = path.rename(folder / f"{DATABASE}.damaged-{os.urandom(3).hex()}")
    if memory is None:
        return f"the state was damaged, and is set aside as {aside}. Learning starts anew."
    with closing(Database(folder, writable=True)) as database, database.transaction(write=True):
        store_memory(database, memory)
        database.set_facts(facts)
    return f"the state was damaged, and is set aside as {aside}. Its baseline was saved, but not its history."


def prepare(folder: Path) -> list[EventRecord]:
    """Makes sure that a command may write here. Returns an event if the state needed repair."""
    make_folder(folder)
    damage = None if is_running(folder) else repair(folder)
    if damage is None:
        return []
    record = event(str(folder), 0, "state_damaged", damage)
    with closing(Database(folder, writable=True)) as database, database.transaction(write=True):
        database.add_events([stamped(record, time.time())])
    return [record]


def ask_run_to_save(folder: Path) -> None:
    """`run` holds lesser changes back to spare the SD card, but a person must act on the present."""
    with closing(Database(folder, writable=True)) as database:
        with database.transaction(write=True):
            database.set_facts({"save_wanted": True})
        deadline = time.monotonic() + AWAIT_RUN_S
        while time.monotonic() < deadline:
            time.sleep(0.05)
            with database.transaction():
                if not database.fact("save_wanted"):
                    return


def edit(folder: Path, decide: Callable[[Memory], Change]) -> Change:
    """Commits what `decide` makes of the stored memory.

    No lock is held while it works, so `run` never waits. If `run` saved something meanwhile, such as an
    alarm, `decide` is asked again.
    """
    if os.path.isdir(folder):  # noqa: PTH112 (`Path.is_dir` raises in a folder that is closed)
        make_folder(folder)
        if is_running(folder):
            ask_run_to_save(folder)
    for _ in range(ATTEMPTS):
        revision, memory = 0, Memory()
        if (folder / DATABASE).exists():
            with reading(folder) as database:
                revision, memory = database.revision(), stored_memory(database)
        change = decide(memory)
        make_folder(folder)
        with closing(Database(folder, writable=True)) as database, database.transaction(write=True):
            if database.revision() != revision:
                continue
            if change.archive == "add" and worth_archiving(memory):
                database.archive_parts()
            if change.archive == "exchange":
                if worth_archiving(memory):
                    database.archive_parts_as_oldest()
                database.drop_last_archive()
            store_memory(database, change.memory)
            database.set_facts(change.facts)
            database.add_events([stamped(change.event, time.time())])
            return change
    raise UserError(f"the state in {folder} kept changing meanwhile, so nothing was done. Try again.")
