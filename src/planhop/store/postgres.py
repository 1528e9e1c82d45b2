"""A store in one PostgreSQL database, with a schema for each kind of data; and copying from SQLite."""

import asyncio
import hashlib
from collections.abc import Callable, Iterable
from sqlite3 import Connection
from typing import TypeVar

from planhop.store.connections import Connections, PostgresConnection
from planhop.store.database import Schema
from planhop.store.dialect import escaped, with_types
from planhop.store.location import DatabaseUrl

T = TypeVar("T")

FROZEN_SECONDS = 5
"""A write that is silent for this long is rolled back, as its locks would stop every other process."""

_WRITING = f"""
    BEGIN; SET LOCAL lock_timeout = '30s';
    SET LOCAL idle_in_transaction_session_timeout = '{FROZEN_SECONDS}s'"""
_READING = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"


class PostgresDatabase:
    exists = True

    def __init__(self, connections: Connections, schema: Schema, url: DatabaseUrl) -> None:
        self.name = f"planhop_{schema.name}"
        self._connections, self._schema, self._url = connections, schema, url
        self._enter = f"SET LOCAL search_path = {self.name}, public"
        self._opening, self._is_open = asyncio.Lock(), False

    async def read(self, work: Callable[[PostgresConnection], T]) -> T:
        await self._open()
        return await self._connections.transact(f"{_READING}; {self._enter}", work)

    async def write(
        self, work: Callable[[PostgresConnection], T], *, durable: bool = False, about: str = ""
    ) -> T:
        """Every commit is durable."""
        await self._open()
        return await self._connections.transact(f"{_WRITING}; {self._enter}; {self._turn(about)}", work)

    async def scrub(self) -> None:
        """The server's own vacuum does this, in its own time."""

    def migrate(self, db: PostgresConnection) -> None:
        """Brings the schema up to date, and leaves `db` in it."""
        db.execute(self._enter)
        if self._version(db) == self._schema.version:
            return
        db.execute(self._turn())
        version = self._version(db)  # again, as another process may have just done this
        statements = self._schema.statements_from(version, f"{self.name} in {self._url}")
        if not version:
            db.execute(f"CREATE SCHEMA IF NOT EXISTS {self.name}")
            db.execute("CREATE TABLE format AS SELECT 0 AS version")
        for statement in statements:
            db.execute(with_types(statement))
        db.execute("UPDATE format SET version = ?", [self._schema.version])

    async def _open(self) -> None:
        if not self._is_open:
            async with self._opening:
                if not self._is_open:
                    await self._connections.transact(_WRITING, self.migrate)
                    self._is_open = True

    def _version(self, db: PostgresConnection) -> int:
        made = "SELECT 1 FROM pg_tables WHERE schemaname = ? AND tablename = 'format'"
        if not db.execute(made, [self.name]).fetchone():
            return 0
        return int(db.execute(f"SELECT version FROM {self.name}.format").fetchone()[0])

    def _turn(self, about: str = "") -> str:
        whole = _lock_number(self.name)
        if not about:
            return f"SELECT pg_advisory_xact_lock({whole})"
        part = _lock_number(f"{self.name}/{about}")
        return f"SELECT pg_advisory_xact_lock_shared({whole}), pg_advisory_xact_lock({part})"


def _lock_number(name: str) -> int:
    return int.from_bytes(hashlib.blake2b(name.encode(errors="replace"), digest_size=7).digest())


class PostgresStore:
    shared = True

    def __init__(self, url: DatabaseUrl) -> None:
        self.location = url
        self.connections = Connections(url)
        self._databases: dict[str, PostgresDatabase] = {}

    def database(self, schema: Schema) -> PostgresDatabase:
        if schema.name not in self._databases:
            self._databases[schema.name] = PostgresDatabase(self.connections, schema, self.location)
        return self._databases[schema.name]

    async def close(self) -> None:
        await self.connections.close()


def tables_of(source: Connection) -> list[str]:
    """In the order in which they were made, so each follows those that it refers to."""
    sql = "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite%' ORDER BY rowid"
    return [name for (name,) in source.execute(sql)]


def copy_table(source: Connection, target: PostgresConnection, table: str) -> int:
    rows = source.execute(f'SELECT * FROM "{table}"')
    copied = copy_rows(target, table, rows, [column[0] for column in rows.description])
    go_on_numbering(target, table)
    return copied


def copy_rows(
    target: PostgresConnection, table: str, rows: Iterable[Iterable[object]], columns: Iterable[str] = ()
) -> int:
    named = ", ".join(f'"{column}"' for column in columns)
    cursor = target.raw.cursor()
    with cursor.copy(f'COPY "{table}" {f"({named})" if named else ""} FROM STDIN') as copy:
        for row in rows:
            copy.write_row([*map(escaped, row)])
    return cursor.rowcount


def go_on_numbering(target: PostgresConnection, table: str) -> None:
    """So that new rows are numbered after those that were copied."""
    numbered = "SELECT attname FROM pg_attribute WHERE attrelid = ?::regclass AND attidentity != ''"
    for (column,) in target.execute(numbered, [table]).fetchall():
        sql = f'SELECT setval(pg_get_serial_sequence(?, ?), max("{column}")) FROM "{table}"'
        target.execute(sql, (table, column))
