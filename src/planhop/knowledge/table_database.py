"""A brand's typed tables in a SQLite file of their own, so that a query can reach nothing else."""

import asyncio
import sqlite3
import uuid
from collections.abc import Sequence
from contextlib import closing, suppress
from pathlib import Path

from planhop.core.errors import StoreError
from planhop.core.scope import Scope
from planhop.knowledge.digests import digest_of
from planhop.knowledge.index import Index
from planhop.knowledge.privacy import private_collection
from planhop.knowledge.tables import StoredTable, TypedRow, unique_names
from planhop.knowledge.within import EVERYTHING, Within

_FORMAT = 1


async def named_tables(index: Index, scope: Scope) -> list[StoredTable]:
    """The brand's tables, each under a name of its own."""
    tables = await index.tables(scope)
    names = unique_names(table.name for table in tables)
    return [table.model_copy(update={"name": name}) for table, name in zip(tables, names, strict=True)]


async def in_reach(table: StoredTable, index: Index, scope: Scope, within: Within) -> bool:
    if within == EVERYTHING:
        return True
    own = {"collections": (table.collection,), "documents": (table.document,)}
    listed = all(
        not getattr(within, part) or value in getattr(within, part) for part, (value,) in own.items()
    )
    return listed and await index.has_passages(scope, within.model_copy(update=own))


async def table_database(index: Index, scope: Scope) -> Path:
    """The file is named after what it holds, and never changes once it has that name."""
    while True:
        tables = await named_tables(index, scope)
        path = _path(index, scope, tables)
        try:
            if path.exists():
                return path
            if await _build(path, tables, index, scope):
                await drop_stale_databases(index, scope)  # it may be another machine that changed the tables
                return path
        except (sqlite3.Error, OSError) as error:
            raise StoreError(
                f"can't write {path}: {error}; check the disk's space and permissions"
            ) from error


async def drop_stale_databases(index: Index, scope: Scope) -> None:
    """So that the rows of a removed file don't live on in a copy."""
    if index.cache_folder.exists():
        current = _path(index, scope, await named_tables(index, scope))
        shared, own = _shared_part(current), _own_mark(scope)
        for path in current.parent.glob("*"):
            is_replaced = own in path.name and not path.name.startswith(f"{current.stem}.")
            if is_replaced or _shared_part(path) != shared:
                with suppress(OSError):  # Windows refuses while a query has it open
                    path.unlink()


def _path(index: Index, scope: Scope, tables: Sequence[StoredTable]) -> Path:
    """A user who has private tables has a copy of their own, which goes when a shared table changes."""
    own = private_collection(scope)
    shared = [table.id for table in tables if table.collection != own]
    name = digest_of(_FORMAT, shared).hex()
    if len(shared) < len(tables):
        name += _own_mark(scope) + digest_of([(table.name, table.id) for table in tables]).hex()
    return index.cache_folder / f"tables-{digest_of(scope.brand).hex()}" / f"{name}.db"


def _shared_part(path: Path) -> str:
    return path.name.partition(".")[0].partition("-")[0]


def _own_mark(scope: Scope) -> str:
    return f"-{digest_of(scope.user).hex()}-"


async def _build(path: Path, tables: Sequence[StoredTable], index: Index, scope: Scope) -> bool:
    """False when one of the tables changed meanwhile."""
    path.parent.mkdir(0o700, parents=True, exist_ok=True)
    draft = path.with_suffix(f".{uuid.uuid4().hex}.draft")
    try:
        draft.touch(0o600)  # an empty file is a database with no tables
        for table in tables:
            rows = await index.table_rows(table.id, scope)
            if rows is None:
                return False
            await asyncio.to_thread(_write_table, draft, table, rows)
        draft.replace(path)
        return True
    finally:
        draft.unlink(missing_ok=True)


def _write_table(path: Path, table: StoredTable, rows: Sequence[TypedRow]) -> None:
    """A row's `rowid` is its number in the file, for citing it."""
    names = [f'"{column.name}"' for column in table.columns]
    typed = [f"{name} {column.type.upper()}" for name, column in zip(names, table.columns, strict=True)]
    with closing(sqlite3.connect(path)) as db, db:
        db.execute(f"PRAGMA user_version = {_FORMAT}")
        db.execute(f'CREATE TABLE "{table.name}" ({", ".join(typed)})')
        db.executemany(
            f'INSERT INTO "{table.name}" (rowid, {", ".join(names)}) VALUES (?{", ?" * len(names)})',
            ([number, *values] for number, values in rows),
        )
