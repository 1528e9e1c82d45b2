"""A store in a folder, with a SQLite file for each kind of data."""

import asyncio
import sqlite3
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

from planhop.core.errors import StoreError
from planhop.store.database import Schema

T = TypeVar("T")

_BUSY_SECONDS = 30
_MAKING = threading.Lock()
"""Closing a file drops the locks that this process has on it, so none may be taken while it is made."""


class _Line:
    """A connection, with the one thread that may use it."""

    def __init__(self, name: str) -> None:
        self.connection: sqlite3.Connection | None = None
        self._thread = ThreadPoolExecutor(1, thread_name_prefix=f"planhop-{name}")

    async def run(self, work: Callable[[], T]) -> T:
        return await asyncio.wrap_future(self._thread.submit(work))

    def close(self) -> None:
        if self.connection:
            self.connection.close()
            self.connection = None


class SqliteDatabase:
    """A `Database` in one file. With `long_writes`, reads have a connection of their own and never wait."""

    def __init__(self, path: Path, schema: Schema, *, long_writes: bool = False) -> None:
        self.path = path
        self._schema = schema
        self._writer = _Line(path.stem)
        self._reader = _Line(path.stem) if long_writes else self._writer

    @property
    def exists(self) -> bool:
        return self.path.exists()

    async def read(self, work: Callable[[sqlite3.Connection], T]) -> T:
        return await self._reader.run(lambda: self._transact(self._reader, "BEGIN", work))

    async def write(
        self, work: Callable[[sqlite3.Connection], T], *, durable: bool = False, about: str = ""
    ) -> T:
        return await self._writer.run(lambda: self._transact(self._writer, "BEGIN IMMEDIATE", work, durable))

    async def scrub(self) -> None:
        """Old copies of a deleted row outlive it, in the slack of pages that it left and in the log."""

        def checkpoint(connection: sqlite3.Connection) -> bool:
            connection.execute("VACUUM")
            return bool(connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0])

        if await self._writer.run(lambda: self._transact(self._writer, "", checkpoint)):
            raise StoreError(
                f"the rows are deleted, but another process is reading {self.path}, so its log still holds "
                "their text; try again when that has finished"
            )

    async def close(self) -> None:
        for line in dict.fromkeys((self._reader, self._writer)):
            await line.run(line.close)

    def _transact(
        self, line: _Line, begin: str, work: Callable[[sqlite3.Connection], T], durable: bool = False
    ) -> T:
        try:
            connection = line.connection = line.connection or self._open()
            if durable:
                connection.execute("PRAGMA synchronous = FULL")
            try:
                connection.execute(begin)
                with connection:
                    return work(connection)
            finally:
                if durable:
                    connection.execute("PRAGMA synchronous = NORMAL")
        except (sqlite3.Error, OSError) as error:
            raise StoreError(f"can't use {self.path}: {error}; {_mend_for(error)}") from error

    def _open(self) -> sqlite3.Connection:
        self.path.parent.mkdir(0o700, parents=True, exist_ok=True)
        with _MAKING:
            if not self.exists:
                self.path.touch(0o600)  # SQLite gives its log the same mode
        connection = sqlite3.connect(self.path, timeout=_BUSY_SECONDS, isolation_level=None)
        try:
            connection.row_factory = sqlite3.Row
            _use_log(connection)
            for pragma in ("synchronous = NORMAL", "foreign_keys = ON", "secure_delete = ON"):
                connection.execute(f"PRAGMA {pragma}")
            if _version_of(connection) != self._schema.version:
                self._migrate(connection)
        except BaseException:
            connection.close()
            raise
        return connection

    def _migrate(self, connection: sqlite3.Connection) -> None:
        connection.execute("BEGIN IMMEDIATE")
        with connection:
            # Read again under the lock: another process may have just done this.
            for statement in self._schema.statements_from(_version_of(connection), self.path):
                connection.execute(statement)
            connection.execute(f"PRAGMA user_version = {self._schema.version}")


class SqliteStore:
    shared = False

    def __init__(self, folder: Path) -> None:
        self.location = folder
        self._databases: dict[str, SqliteDatabase] = {}

    def database(self, schema: Schema) -> SqliteDatabase:
        if schema.name not in self._databases:
            self._databases[schema.name] = SqliteDatabase(self.location / f"{schema.name}.db", schema)
        return self._databases[schema.name]

    async def close(self) -> None:
        await asyncio.gather(*(database.close() for database in self._databases.values()))


def _version_of(connection: sqlite3.Connection) -> int:
    return int(connection.execute("PRAGMA user_version").fetchone()[0])


def _use_log(connection: sqlite3.Connection) -> None:
    """SQLite does not wait for the lock that this takes, when two processes make the file at once."""
    deadline = time.monotonic() + _BUSY_SECONDS
    while True:
        try:
            connection.execute("PRAGMA journal_mode = WAL")
            return
        except sqlite3.OperationalError as error:
            if not error.sqlite_errorname.startswith("SQLITE_BUSY") or time.monotonic() > deadline:
                raise
            time.sleep(0.01)


def _mend_for(error: Exception) -> str:
    name = getattr(error, "sqlite_errorname", "")
    if name.startswith(("SQLITE_FULL", "SQLITE_IOERR")):
        return "free some disk space and try again"
    if name.startswith(("SQLITE_BUSY", "SQLITE_LOCKED")):
        return "another process is writing to it, so try again when that has finished"
    if name.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
        return "restore it from a backup, or choose another folder with --store"
    return "check that the store is a folder that you can write to, or choose another with --store"
