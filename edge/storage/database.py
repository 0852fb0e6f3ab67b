"""The tables of a state, and all the SQL.

The journal is SQLite's rollback journal and not a write-ahead log, because readers of a write-ahead
log create files beside it, and `replay` and `serve` must leave a state untouched.
"""

from __future__ import annotations

import json
import shutil
import sqlite3
import struct
import tempfile
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any

from edge.baseline.format_1 import upgraded_record
from edge.storage.events import LASTING, StoredEvent
from edge.storage.places import DATABASE, refuse_unreadable
from edge.storage.trend import ROWS_KEPT, TrendRow, packed, unpacked
from firmware_bridge.errors import UserError

FORMAT_VERSION = 2
BUSY_TIMEOUT_S = 5.0
EVENTS_KEPT = 10_000  # of lasting events, and as many again of routine ones
ARCHIVES_KEPT = 5
ARCHIVE_BYTES = 15_000_000  # the latest is kept whatever its size
_SLOTS = 100_000  # for each length of row, of which ROWS_KEPT are used

SCHEMA = (
    "CREATE TABLE facts (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID",
    "CREATE TABLE parts (name TEXT PRIMARY KEY, crc INTEGER NOT NULL, data BLOB NOT NULL)",
    "CREATE TABLE archive (generation INTEGER, name TEXT, crc INTEGER, data BLOB)",
    "CREATE TABLE events (seq INTEGER PRIMARY KEY, id TEXT, lasting INTEGER, unsent INTEGER, record TEXT)",
    # A ring of slots for each length of row: overwriting touches half the pages that adding and deleting do.
    "CREATE TABLE trend (slot INTEGER PRIMARY KEY, seq INTEGER, row BLOB)",
    "CREATE TABLE signal (id INTEGER PRIMARY KEY, data BLOB NOT NULL)",
    f"PRAGMA user_version = {FORMAT_VERSION}",
)


class DamagedState(UserError):
    def __init__(self, folder: Path, cause: object) -> None:
        self.cause = cause
        super().__init__(
            f"the state in {folder} is damaged ({cause}). `edge-diag run` or `edge-diag learn` "
            "sets the file aside, and goes on with what can be saved from it."
        )


class StorageError(UserError):
    """The state is sound, but cannot be reached or written now, as on a full disk."""


class ReadOnlyState(UserError):
    """The state may be read, but not written."""


class Database:
    """Use it within `transaction()`."""

    def __init__(self, folder: Path, *, writable: bool, absent: bool = False) -> None:
        """One that is `absent` reads as empty, and touches no file."""
        self.folder = folder
        mode = "memory" if absent else "rwc" if writable else "ro"
        address = f"{(folder / DATABASE).absolute().as_uri()}?mode={mode}"
        with self._explained():
            self._connection = sqlite3.connect(
                address, uri=True, timeout=BUSY_TIMEOUT_S, isolation_level=None, check_same_thread=False
            )
            self._sql = self._connection.execute
            self._sql("PRAGMA cache_size = -256")
            # Debian's SQLite overwrites all that is deleted, which doubles the wear.
            self._sql("PRAGMA secure_delete = FAST")
            # At FULL, truncating the journal is synced and deleting it is not: a commit outlasts a power cut.
            self._sql("PRAGMA synchronous = FULL")
            self._sql("PRAGMA journal_mode = TRUNCATE")
        self._blank = True

    def close(self) -> None:
        self._connection.close()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.OperationalError as error:
            raise StorageError(f"cannot use the state in {self.folder}: {error}.") from error
        except (sqlite3.DatabaseError, json.JSONDecodeError, struct.error) as error:
            raise DamagedState(self.folder, error) from error

    @contextmanager
    def transaction(self, *, write: bool = False) -> Iterator[None]:
        with self._explained(), self._connection:
            self._sql("BEGIN IMMEDIATE" if write else "BEGIN")
            (version,) = self._sql("PRAGMA user_version").fetchone()
            if version > FORMAT_VERSION:
                raise UserError(
                    f"the state in {self.folder} has format {version}, and this release reads up to "
                    f"{FORMAT_VERSION}. Update edge-diag."
                )
            if write and not version:
                for statement in SCHEMA:
                    self._sql(statement)
            self._blank = not (write or version)
            yield

    def _select(self, query: str, *values: object) -> list[Any]:
        return [] if self._blank else self._sql(query, values).fetchall()

    def check(self) -> None:
        (verdict,) = self._sql("PRAGMA quick_check(1)").fetchone()
        if verdict != "ok":
            raise DamagedState(self.folder, verdict.splitlines()[-1])

    def copy_to(self, folder: Path) -> None:
        with closing(sqlite3.connect(folder / DATABASE)) as copy:
            copy.execute("PRAGMA synchronous = OFF")
            self._connection.backup(copy)

    def fact(self, key: str) -> Any:
        rows = self._select("SELECT value FROM facts WHERE key = ?", key)
        return json.loads(rows[0][0]) if rows else None

    def set_facts(self, facts: Mapping[str, object]) -> None:
        for key, value in facts.items():
            self._sql("REPLACE INTO facts VALUES (?, ?)", (key, json.dumps(value)))

    def revision(self) -> int:
        """Counts the changes to what is learned, so that two processes notice each other's."""
        return int(self.fact("revision") or 0)

    def parts(self) -> dict[str, bytes]:
        return self._verified(self._select("SELECT name, crc, data FROM parts"))

    def _verified(self, rows: list[Any]) -> dict[str, bytes]:
        if any(not isinstance(data, bytes) or zlib.crc32(data) != crc for _, crc, data in rows):
            raise DamagedState(self.folder, "the baseline fails its checksum")
        return {name: data for name, _, data in rows}

    def set_parts(self, parts: Mapping[str, bytes]) -> int:
        """Writes those that differ, and returns their size in bytes."""
        stored, written = dict(self._select("SELECT name, crc FROM parts")), 0
        for name in stored.keys() - parts.keys():
            self._sql("DELETE FROM parts WHERE name = ?", (name,))
        for name, data in parts.items():
            if stored.get(name) != (crc := zlib.crc32(data)):
                self._sql("REPLACE INTO parts VALUES (?, ?, ?)", (name, crc, data))
                written += len(data)
        self.set_facts({"revision": self.revision() + 1})
        if self._sql("PRAGMA user_version").fetchone()[0] < FORMAT_VERSION:  # the tables are the same
            self._sql(f"PRAGMA user_version = {FORMAT_VERSION}")
        return written

    def _last_generation(self) -> int:
        rows = self._select("SELECT max(generation) FROM archive")
        return int(rows[0][0] or 0) if rows else 0

    def archive_parts(self) -> None:
        generation = self._last_generation() + 1
        self._sql("INSERT INTO archive SELECT ?, name, crc, data FROM parts", (generation,))
        room = ARCHIVE_BYTES
        sizes = "SELECT generation, sum(length(data)) FROM archive GROUP BY 1 ORDER BY 1 DESC"
        for position, (each, size) in enumerate(self._select(sizes)):
            room -= size
            if position >= ARCHIVES_KEPT or (position and room < 0):
                self._sql("DELETE FROM archive WHERE generation = ?", (each,))

    def archived_parts(self) -> dict[str, bytes]:
        query = "SELECT name, crc, data FROM archive WHERE generation = ?"
        return self._verified(self._select(query, self._last_generation()))

    def archive_parts_as_oldest(self) -> None:
        query = (
            "INSERT INTO archive SELECT (SELECT min(generation) - 1 FROM archive), name, crc, data FROM parts"
        )
        self._sql(query)

    def drop_last_archive(self) -> None:
        self._sql("DELETE FROM archive WHERE generation = ?", (self._last_generation(),))

    def events(self, limit: int, *, lasting_only: bool = False) -> list[StoredEvent]:
        """The newest, oldest first."""
        query = "SELECT record FROM events WHERE lasting >= ? ORDER BY seq DESC LIMIT ?"
        return [
            upgraded_record(json.loads(record))
            for (record,) in reversed(self._select(query, lasting_only, limit))
        ]

    def unsent_events(self) -> list[StoredEvent]:
        query = "SELECT record FROM events WHERE unsent ORDER BY seq"
        return [upgraded_record(json.loads(record)) for (record,) in self._select(query)]

    def add_events(self, events: Iterable[StoredEvent]) -> None:
        """Where the point publishes or notifies, they join its outbox."""
        unsent = bool(self.fact("publishes"))
        rows = [(each["id"], each["event"] in LASTING, unsent, json.dumps(each)) for each in events]
        self._connection.executemany("INSERT INTO events VALUES (NULL, ?, ?, ?, ?)", rows)
        for lasting in {row[1] for row in rows}:
            self._sql(
                "DELETE FROM events WHERE lasting = :lasting AND seq <= "
                "(SELECT seq FROM events WHERE lasting = :lasting ORDER BY seq DESC LIMIT 1 OFFSET :kept)",
                {"lasting": lasting, "kept": EVENTS_KEPT},
            )

    def mark_sent(self, ids: Iterable[str]) -> None:
        query = "UPDATE events SET unsent = 0 WHERE unsent AND id IN (SELECT value FROM json_each(?))"
        self._sql(query, (json.dumps(list(ids)),))

    def trend(self, step_s: int, limit: int) -> list[TrendRow]:
        """The newest rows, oldest first."""
        query = "SELECT row FROM trend WHERE slot >= ? AND slot < ? ORDER BY seq DESC LIMIT ?"
        rows = self._select(query, step_s * _SLOTS, (step_s + 1) * _SLOTS, limit)
        return [unpacked(row) for (row,) in reversed(rows)]

    def set_trend(self, rows: Iterable[TrendRow]) -> None:
        for row in rows:
            slot = row["seconds"] * _SLOTS + row["seq"] % ROWS_KEPT[row["seconds"]]
            self._sql("REPLACE INTO trend VALUES (?, ?, ?)", (slot, row["seq"], packed(row)))

    def prepare_for_imports(self) -> None:
        """Only a state that is imported to has the table, which an earlier release passes over."""
        self._sql("CREATE TABLE IF NOT EXISTS imported (key BLOB PRIMARY KEY, time REAL) WITHOUT ROWID")

    def is_imported(self, key: bytes) -> bool:
        return bool(self._select("SELECT 1 FROM imported WHERE key = ?", key))

    def newest_import(self, before: float = float("inf")) -> float:
        return float(self._select("SELECT max(time) FROM imported WHERE time < ?", before)[0][0] or 0)

    def add_imported(self, times: Mapping[bytes, float | None]) -> None:
        self._connection.executemany("REPLACE INTO imported VALUES (?, ?)", times.items())

    def signal(self) -> bytes | None:
        return next((data for (data,) in self._select("SELECT data FROM signal")), None)

    def set_signal(self, data: bytes) -> None:
        self._sql("DELETE FROM signal")
        self._sql("INSERT INTO signal VALUES (1, ?)", (data,))


@contextmanager
def reading(folder: Path) -> Iterator[Database]:
    """One consistent look at a state, which changes nothing in its folder."""
    refuse_unreadable(folder)
    with ExitStack() as stack:

        def enter(place: Path, writable: bool) -> Database:
            database = stack.enter_context(closing(Database(place, writable=writable)))
            stack.enter_context(database.transaction())
            return database

        try:
            database = enter(folder, False)
        except StorageError as error:
            if "readonly" not in str(error.__cause__):
                raise
            # A writer died during a commit. Undoing that takes a write, so it is done on a copy.
            copy = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            for name in (f"{DATABASE}-journal", DATABASE):
                shutil.copyfile(folder / name, copy / name)
            database = enter(copy, True)
        yield database
