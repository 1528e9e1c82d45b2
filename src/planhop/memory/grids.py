"""A user's grids, and the cells that have been worked out for any of them."""

import time
from collections.abc import Collection, Sequence

from planhop.core.grid import Cell
from planhop.core.record import Record
from planhop.core.scope import Scope
from planhop.knowledge.within import Within
from planhop.store.database import Connection, Schema, Store

_VERSION_1 = (
    """CREATE TABLE grids (
        brand TEXT NOT NULL, user TEXT NOT NULL, id TEXT NOT NULL, used_at REAL NOT NULL, data TEXT NOT NULL,
        PRIMARY KEY (brand, user, id))""",
    # `place` stands for a document and a question, and `version` for that document's text and the model.
    """CREATE TABLE cells (
        brand TEXT NOT NULL, user TEXT NOT NULL, place TEXT NOT NULL, version TEXT NOT NULL,
        used_at REAL NOT NULL, data TEXT NOT NULL, PRIMARY KEY (brand, user, place))""",
)
SCHEMA = Schema("grids", (_VERSION_1,))
_MINE = "brand = ? AND user = ?"
_AT_ONCE = 500


class SavedGrid(Record):
    id: str
    questions: tuple[str, ...]
    within: Within


class GridStore:
    def __init__(self, store: Store) -> None:
        self._database = store.database(SCHEMA)

    async def save(self, scope: Scope, grid: SavedGrid) -> None:
        sql = """INSERT INTO grids VALUES (?, ?, ?, ?, ?)
            ON CONFLICT (brand, user, id) DO UPDATE SET used_at = excluded.used_at, data = excluded.data"""
        values = scope.brand, scope.user, grid.id, time.time(), grid.model_dump_json()
        await self._database.write(lambda db: db.execute(sql, values).rowcount)

    async def grids(self, scope: Scope, limit: int) -> list[SavedGrid]:
        """The latest first."""
        return await self._grids(f"{_MINE} ORDER BY used_at DESC LIMIT ?", scope.brand, scope.user, limit)

    async def grid(self, scope: Scope, grid_id: str) -> SavedGrid | None:
        return next(iter(await self._grids(f"{_MINE} AND id = ?", scope.brand, scope.user, grid_id)), None)

    async def delete(self, scope: Scope, grid_id: str, places: Collection[str]) -> None:
        def delete(db: Connection) -> None:
            db.execute(f"DELETE FROM grids WHERE {_MINE} AND id = ?", (scope.brand, scope.user, grid_id))
            each = [(scope.brand, scope.user, place) for place in places]
            db.executemany(f"DELETE FROM cells WHERE {_MINE} AND place = ?", each)

        await self._database.write(delete)

    async def keep(self, scope: Scope, place: str, version: str, cell: Cell) -> None:
        sql = """INSERT INTO cells VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT (brand, user, place)
            DO UPDATE SET version = excluded.version, used_at = excluded.used_at, data = excluded.data"""
        values = scope.brand, scope.user, place, version, time.time(), cell.model_dump_json()
        await self._database.write(lambda db: db.execute(sql, values).rowcount)

    async def cells(self, scope: Scope, places: Sequence[str]) -> dict[tuple[str, str], Cell]:
        """By place and version."""

        def read(db: Connection) -> dict[tuple[str, str], Cell]:
            found = {}
            for start in range(0, len(places), _AT_ONCE):
                some = places[start : start + _AT_ONCE]
                marks = ", ".join("?" * len(some))
                sql = f"SELECT place, version, data FROM cells WHERE {_MINE} AND place IN ({marks})"
                for place, version, data in db.execute(sql, (scope.brand, scope.user, *some)):
                    found[place, version] = Cell.model_validate_json(data)
            return found

        return await self._database.read(read)

    async def erase(self, scope: Scope) -> None:
        await self._delete_all(_MINE, scope.brand, scope.user)

    async def prune(self, brand: str, days: float) -> None:
        await self._delete_all("brand = ? AND used_at < ?", brand, time.time() - days * 24 * 3600)

    async def _grids(self, condition: str, *values: object) -> list[SavedGrid]:
        rows = await self._database.read(
            lambda db: db.execute(f"SELECT data FROM grids WHERE {condition}", values).fetchall()
        )
        return [SavedGrid.model_validate_json(data) for (data,) in rows]

    async def _delete_all(self, condition: str, *values: object) -> None:
        if self._database.exists:
            await self._database.write(
                lambda db: [
                    db.execute(f"DELETE FROM {each} WHERE {condition}", values).rowcount
                    for each in ("grids", "cells")
                ]
            )
            await self._database.scrub()
