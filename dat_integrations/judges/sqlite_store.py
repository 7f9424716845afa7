"""Cache entries in a SQLite file, shared between threads, processes and runs."""

import contextlib
import os
import sqlite3
import threading
import weakref
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from dat_integrations.core.display import one_line

APPLICATION_ID = int.from_bytes(b"DATg")
SCHEMA_VERSION = 1
_BUSY_SECONDS = 0.5
_SMALLEST_DATABASE = 512
_NOT_OURS = "the file is not a cache of grades, or is damaged, and has been left as it is"

# One lock for all files, so that a fork finds no connection in use.
_lock = threading.Lock()
_stores: "weakref.WeakSet[SQLiteStore]" = weakref.WeakSet()


class SQLiteStore:
    """Opens its file on first use, and again after any error. Writes only to a file of its own."""

    secret = None

    def __init__(self, path: Path) -> None:
        self._path = path
        self.name = one_line(str(path), 500)
        self._open: list[sqlite3.Connection] = []
        weakref.finalize(self, _close, self._open).atexit = False

    def __reduce__(self) -> tuple[Any, ...]:
        return SQLiteStore, (self._path,)

    def get(self, keys: Sequence[str]) -> list[object]:
        select = "SELECT CAST(entry AS BLOB) FROM grades WHERE key = ?"
        with self._connection() as database:
            rows = [database.execute(select, (key,)).fetchone() for key in keys]
        return [row and row[0] for row in rows]

    def put(self, entries: Mapping[str, str]) -> None:
        with self._connection() as database, database:
            database.execute("BEGIN IMMEDIATE")
            database.executemany("INSERT OR REPLACE INTO grades VALUES (?, ?)", entries.items())

    @contextlib.contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        with _lock:
            try:
                if not self._open:
                    _stores.add(self)
                    self._open.append(self._connect())
                    _prepare(self._open[0])
                yield self._open[0]
            except BaseException:
                _close(self._open)  # The user may put the file right, or delete it.
                raise

    def _connect(self) -> sqlite3.Connection:
        # SQLite would take a file of one byte for an empty one, and write over it.
        if self._path.is_file() and 0 < self._path.stat().st_size < _SMALLEST_DATABASE:
            raise sqlite3.DatabaseError(_NOT_OURS)
        self._path.parent.mkdir(parents=True, exist_ok=True)
        return sqlite3.connect(
            self._path, timeout=_BUSY_SECONDS, isolation_level=None, check_same_thread=False
        )


def _prepare(database: sqlite3.Connection) -> None:
    if _is_new(database):
        with database:
            database.execute("BEGIN IMMEDIATE")
            if _is_new(database):  # Another process may have come first.
                database.execute(f"PRAGMA application_id = {APPLICATION_ID}")
                database.execute(f"PRAGMA user_version = {SCHEMA_VERSION}")
                database.execute("CREATE TABLE grades (key TEXT PRIMARY KEY, entry) WITHOUT ROWID")
    # With a write-ahead log readers never wait, and a commit survives a kill without an fsync.
    # The switch fails at once if another process is reading; whoever opens the file next makes it.
    with contextlib.suppress(sqlite3.OperationalError):
        database.execute("PRAGMA journal_mode = WAL")
        database.execute("PRAGMA synchronous = NORMAL")


def _is_new(database: sqlite3.Connection) -> bool:
    """Whether the database is blank. Raises if it is neither that nor a cache that we can read."""
    owner, version, tables = database.execute(
        "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_master) "
        "FROM pragma_application_id, pragma_user_version"
    ).fetchone()
    if owner == version == tables == 0:
        return True
    if owner != APPLICATION_ID:
        raise sqlite3.DatabaseError(_NOT_OURS)
    if version != SCHEMA_VERSION:
        raise sqlite3.DatabaseError(
            f"the file has format {version} and this release reads format {SCHEMA_VERSION}; "
            "it has been left as it is"
        )
    return False


def _close(connections: list[sqlite3.Connection]) -> None:
    while connections:
        connections.pop().close()


def _before_fork() -> None:
    """A child that inherits a connection believes it holds the parent's locks, and can corrupt."""
    _lock.acquire()
    for store in list(_stores):
        _close(store._open)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_before_fork, after_in_parent=_lock.release, after_in_child=_lock.release
    )
