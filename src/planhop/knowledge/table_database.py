"""The tables that a scope may read, in a SQLite file of their own, so that a query can reach nothing else."""

import asyncio
import sqlite3
import uuid
from collections.abc import Sequence
from contextlib import closing, suppress
from pathlib import Path

from planhop.core.errors import StoreError
from planhop.core.scope import ALL, Scope, is_private
from planhop.knowledge.digests import digest_of
from planhop.knowledge.index import Index
from planhop.knowledge.tables import StoredTable, TypedRow, unique_names
from planhop.knowledge.within import EVERYTHING, Within

_FORMAT = 1


async def named_tables(index: Index, scope: Scope) -> list[StoredTable]:
    """The scope's tables, each under a name of its own."""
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
        path = await _path(index, scope, tables)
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
        current = await _path(index, scope, ())
        shared, user, private, _ = current.name.split("-")
        for path in current.parent.glob("*"):
            is_replaced = f"-{user}-" in path.name and f"-{user}-{private}-" not in path.name
            if is_replaced or not path.name.startswith(f"{shared}-"):
                with suppress(OSError):  # Windows refuses while a query has it open
                    path.unlink()


async def _path(index: Index, scope: Scope, tables: Sequence[StoredTable]) -> Path:
    """Those who may read the same tables share a copy.

    Its name starts with what makes it stale: all of the brand's shared tables, and the user's private ones.
    """
    whole = await index.tables(scope.model_copy(update={"granted": frozenset([ALL])}))
    shared = [table.id for table in whole if not is_private(table.collection)]
    private = [table.id for table in whole if is_private(table.collection)]
    is_shared = bool(tables) and not any(is_private(table.collection) for table in tables)
    owner = ("", "") if is_shared else (scope.user, private)
    held = digest_of(_FORMAT, [(table.name, table.id) for table in tables]).hex()
    name = "-".join([*(digest_of(part).hex()[:12] for part in (shared, *owner)), held])
    return index.cache_folder / f"tables-{digest_of(scope.brand).hex()}" / f"{name}.db"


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
