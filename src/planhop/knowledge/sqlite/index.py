"""The `Index` protocol over one SQLite file."""

import json
from collections.abc import Sequence
from pathlib import Path
from sqlite3 import Connection

import numpy as np
from numpy.typing import NDArray

from planhop.core.scope import Scope
from planhop.knowledge.index import NewDocument
from planhop.knowledge.passage import Passage
from planhop.knowledge.sql import reads
from planhop.knowledge.sql.index import SqlIndex
from planhop.knowledge.sql.writes import PASSAGE_COLUMNS, PassageRow
from planhop.knowledge.sqlite import keywords
from planhop.knowledge.sqlite.schema import SCHEMA
from planhop.knowledge.sqlite.snapshot import Snapshot, quantize
from planhop.knowledge.within import Within
from planhop.store import database
from planhop.store.sqlite import SqliteDatabase


class SqliteIndex(SqlIndex):
    """Text, keywords and int8 vectors in the file at `path`, so that one transaction covers them all."""

    _WIDTH = "length(vector)"
    _database: SqliteDatabase

    def __init__(self, path: Path) -> None:
        super().__init__(SqliteDatabase(path, SCHEMA, long_writes=True))
        self._snapshots: dict[str, Snapshot] = {}

    @property
    def cache_folder(self) -> Path:
        return self._database.path.with_suffix(".cache")

    async def keep_vectors(
        self, digests: Sequence[bytes], vectors: NDArray[np.float32], embedder: str, scope: Scope
    ) -> None:
        await self._require_width(vectors.shape[1], embedder, scope)
        pairs = zip(digests, quantize(vectors), strict=True)
        whose = {"brand": scope.brand, "embedder": embedder}
        rows = [whose | {"digest": digest, "vector": vector.tobytes()} for digest, vector in pairs]
        sql = """INSERT OR IGNORE INTO vectors SELECT brand, :embedder, digest, :vector FROM passages
            WHERE brand = :brand AND digest = :digest LIMIT 1"""
        await self._database.write(lambda db: db.executemany(sql, rows).close())

    async def by_keywords(self, terms: Sequence[str], scope: Scope, within: Within, k: int) -> list[Passage]:
        def search(db: Connection) -> list[Passage]:
            snapshot = self._snapshot(db, scope)
            allowed = snapshot.ids[snapshot.allowed(within)]
            return reads.passages(db, keywords.best_matches(db, terms, allowed, k))

        return await self._database.read(search)

    async def by_vector(
        self, vector: NDArray[np.float32], embedder: str, scope: Scope, within: Within, k: int
    ) -> list[Passage]:
        def search(db: Connection) -> list[Passage]:
            snapshot = self._snapshot(db, scope)
            snapshot.state.require(embedder)
            return reads.passages(db, snapshot.nearest(vector, within, k))

        await self._require_width(len(vector), embedder, scope)
        return await self._database.read(search)

    async def by_title(
        self, keys: Sequence[str], scope: Scope, within: Within, k: int
    ) -> dict[str, list[Passage]]:
        def search(db: Connection) -> dict[str, list[Passage]]:
            snapshot = self._snapshot(db, scope)
            allowed = snapshot.allowed(within)
            rows = db.execute(
                """SELECT key, (SELECT min(id) FROM passages WHERE document = titles.document) FROM titles
                WHERE brand = ? AND key IN (SELECT value FROM json_each(?))""",
                [scope.brand, json.dumps(keys)],
            )
            titled = [
                (key, first) for key, first in rows if first and allowed[snapshot.ids.searchsorted(first)]
            ]
            return reads.openings(db, titled, k)

        return await self._database.read(search)

    async def has_passages(self, scope: Scope, within: Within) -> bool:
        return await self._database.read(lambda db: bool(self._snapshot(db, scope).allowed(within).any()))

    async def scrub(self) -> None:
        """The keyword index keeps a deleted passage's words until its parts are merged."""
        await self._database.write(
            lambda db: db.execute("INSERT INTO words (words) VALUES ('optimize')").close()
        )
        await super().scrub()

    async def damage(self) -> list[str]:
        def check(db: Connection) -> list[str]:
            found = [row[0] for row in db.execute("PRAGMA quick_check(3)") if row[0] != "ok"]
            if db.execute("PRAGMA foreign_key_check").fetchone():
                found.append("some rows belong to documents that are gone")
            unmatched = "SELECT (SELECT count(*) FROM words) - (SELECT count(*) FROM passages)"
            if db.execute(unmatched).fetchone()[0]:
                found.append("the keyword index does not match the passages")
            return found

        return await self._database.read(check)

    async def close(self) -> None:
        await self._database.close()
        self._snapshots.clear()

    def _add_passages(
        self,
        db: database.Connection,
        brand: str,
        number: int,
        document: NewDocument,
        rows: Sequence[PassageRow],
    ) -> None:
        sql = f"INSERT INTO passages ({PASSAGE_COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
        for values, *words in rows:
            db.execute(sql, values)
            db.execute("INSERT INTO words (rowid, heading, body) VALUES (last_insert_rowid(), ?, ?)", words)

    def _snapshot(self, db: Connection, scope: Scope) -> Snapshot:
        """The version is read in the search's own transaction, so it shows any process's changes."""
        state = reads.state(db, scope.brand)
        known = self._snapshots.get(scope.brand)
        if known is None or known.state != state:
            self._snapshots[scope.brand] = Snapshot(db, scope.brand, state)
        return self._snapshots[scope.brand]
