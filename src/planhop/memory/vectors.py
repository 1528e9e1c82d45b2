"""The vectors of declared examples, kept so that a new process need not embed them again."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Protocol

from planhop.store.database import Connection, Schema, Store

_VERSION_1 = (
    """CREATE TABLE vectors (
            brand TEXT NOT NULL, embedder TEXT NOT NULL, text TEXT NOT NULL, vector BLOB NOT NULL)""",
    "CREATE INDEX vectors_of_brand ON vectors (brand, embedder)",
)
SCHEMA = Schema("routing", (_VERSION_1,))


class KeptVectors(Protocol):
    """One brand's, by text. Nothing that a user wrote belongs here, since erasure does not reach it."""

    async def load(self, embedder: str) -> dict[str, bytes]: ...

    async def replace(self, embedder: str, vectors: Mapping[str, bytes]) -> None: ...


class SqlVectors:
    def __init__(self, store: Store, brand: str) -> None:
        self._database, self._brand = store.database(SCHEMA), brand

    async def load(self, embedder: str) -> dict[str, bytes]:
        sql = "SELECT text, vector FROM vectors WHERE brand = ? AND embedder = ?"
        return await self._database.read(lambda db: dict(db.execute(sql, (self._brand, embedder)).fetchall()))

    async def replace(self, embedder: str, vectors: Mapping[str, bytes]) -> None:
        def write(db: Connection) -> None:
            db.execute("DELETE FROM vectors WHERE brand = ?", (self._brand,))
            rows = ((self._brand, embedder, text, vector) for text, vector in vectors.items())
            db.executemany("INSERT INTO vectors VALUES (?, ?, ?, ?)", rows)

        await self._database.write(write)
