"""Copies a store from its folder into PostgreSQL: all of it, in one transaction, or else nothing."""

import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

import psycopg

from planhop.app.formats import SCHEMAS
from planhop.core.errors import InputError, StoreError
from planhop.knowledge.postgres import schema as shared_index
from planhop.knowledge.postgres.copying import copy_index
from planhop.knowledge.sqlite import schema as local_index
from planhop.store.connections import PostgresConnection
from planhop.store.postgres import PostgresDatabase, PostgresStore, copy_table, tables_of
from planhop.store.sqlite import SqliteStore

_INDEX = local_index.SCHEMA.name
_MADE_UNASKED = ("tokens", "routing")
"""A replica or worker that has only been started may have filled these. The folder's replace them."""


async def migrate(folder: Path, target: PostgresStore) -> dict[str, dict[str, int]]:
    """Gives the rows copied, by format and table. The folder stays as it is."""
    files = await _brought_up_to_date(folder)

    def copy(db: PostgresConnection) -> dict[str, dict[str, int]]:
        copied = {}
        with _frozen(files) as sources:
            for schema in (*SCHEMAS, shared_index.SCHEMA):
                database = target.database(schema)
                database.migrate(db)
                _require_empty(db, database, schema.name, target)
                if source := sources.get(schema.name):
                    copied[schema.name] = _copy(source, db, schema.name)
        return copied

    return await target.connections.transact("BEGIN", copy)


async def _brought_up_to_date(folder: Path) -> dict[str, Path]:
    store, files = SqliteStore(folder), {}
    try:
        for schema in (*SCHEMAS, local_index.SCHEMA):
            if (database := store.database(schema)).exists:
                await database.read(lambda _: None)
                files[schema.name] = database.path
    finally:
        await store.close()
    if not files:
        raise InputError(f"there is no store in {folder}; name its folder with --store")
    for file in folder.glob("*.db"):
        if file not in files.values():
            raise StoreError(f"{file} is of no format that this planhop knows; upgrade, or move it away")
    return files


@contextmanager
def _frozen(files: Mapping[str, Path]) -> Iterator[dict[str, sqlite3.Connection]]:
    """No process can write to any of them meanwhile, so the copy is of one moment."""
    try:
        with ExitStack() as stack:
            sources = {}
            for name, file in files.items():
                sources[name] = stack.enter_context(closing(sqlite3.connect(file, timeout=30)))
                sources[name].execute("BEGIN IMMEDIATE")
            yield sources
    except sqlite3.Error as error:
        raise StoreError(
            f"can't read the store: {error}; stop whatever uses it, and run `planhop doctor`"
        ) from error


def _require_empty(
    db: PostgresConnection, database: PostgresDatabase, name: str, target: PostgresStore
) -> None:
    sql = "SELECT tablename FROM pg_tables WHERE schemaname = ? AND tablename != 'format'"
    for (table,) in db.execute(sql, [database.name]).fetchall():
        db.execute(f'LOCK TABLE "{table}"')
        if name in _MADE_UNASKED:
            db.execute(f'DELETE FROM "{table}"')
        elif db.execute(f'SELECT 1 FROM "{table}" LIMIT 1').fetchone():
            raise InputError(f"{target.location} holds a store already ({name}); migrate into a new database")


def _copy(source: sqlite3.Connection, db: PostgresConnection, name: str) -> dict[str, int]:
    try:
        if name == _INDEX:
            counts = copy_index(source, db)
        else:
            counts = {table: copy_table(source, db, table) for table in tables_of(source)}
    except (ValueError, psycopg.DataError, psycopg.IntegrityError) as error:
        cause = str(error).partition("\n")[0]
        raise _damaged(name, cause) from error
    for table, copied in counts.items():
        if copied != source.execute(f'SELECT count(*) FROM "{table}"').fetchone()[0]:
            raise _damaged(name, f"rows of {table} are missing")
        db.execute(f'ANALYZE "{table}"')
    return counts


def _damaged(name: str, cause: str) -> StoreError:
    return StoreError(f"{name}.db is damaged ({cause}); run `planhop doctor`, or restore it from a backup")
