"""The `Index` protocol over PostgreSQL."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from planhop.core.scope import Scope
from planhop.knowledge.index import Entry, NewDocument
from planhop.knowledge.passage import Passage
from planhop.knowledge.postgres import hnsw, keywords
from planhop.knowledge.postgres.filters import BrandCache, Filter
from planhop.knowledge.postgres.schema import SCHEMA
from planhop.knowledge.sql import reads, writes
from planhop.knowledge.sql.index import SqlIndex
from planhop.knowledge.sql.writes import PASSAGE_COLUMNS, PassageRow
from planhop.knowledge.within import Within
from planhop.store.database import Connection, Store
from planhop.store.postgres import FROZEN_SECONDS

_CHARACTERS_A_SECOND = 200_000
"""On a slow and busy machine."""


class PostgresIndex(SqlIndex):
    _WIDTH = "vector_dims(vector)"

    def __init__(self, store: Store) -> None:
        super().__init__(store.database(SCHEMA))
        self._known: dict[str, BrandCache] = {}
        self._widths: set[int] = set()
        self._cache: tempfile.TemporaryDirectory[str] | None = None

    @property
    def cache_folder(self) -> Path:
        self._cache = self._cache or tempfile.TemporaryDirectory(
            prefix="planhop-", ignore_cleanup_errors=True
        )
        return Path(self._cache.name)

    async def keep_vectors(
        self, digests: Sequence[bytes], vectors: NDArray[np.float32], embedder: str, scope: Scope
    ) -> None:
        if not digests:
            return
        await self._require_width(vectors.shape[1], embedder, scope)
        await self._require_graph(vectors.shape[1])

        def keep(db: Connection) -> None:
            # In one order, so that two workers with the same texts can't each wait for the other.
            pairs = sorted(zip(digests, map(hnsw.as_text, vectors.tolist()), strict=True))
            # The lock holds a removal back until the vector is there for it to tidy away.
            sql = """INSERT INTO vectors SELECT brand, ?, digest, ?::halfvec FROM (
                    SELECT brand, digest FROM passages WHERE brand = ? AND digest = ?
                    LIMIT 1 FOR KEY SHARE SKIP LOCKED
                ) AS stored ON CONFLICT DO NOTHING"""
            db.executemany(sql, [(embedder, vector, scope.brand, digest) for digest, vector in pairs])

        await self._database.write(keep, about=digests[0].hex())

    async def put(self, entries: Sequence[Entry], embedder: str, scope: Scope) -> None:
        size = sum(len(p.chunk.text) for entry in entries for d in entry.documents for p in d.passages)

        def put(db: Connection) -> None:
            # A long document's terms take a while to find, and we must not be taken for frozen meanwhile.
            seconds = FROZEN_SECONDS + size // _CHARACTERS_A_SECOND
            db.execute(f"SET LOCAL idle_in_transaction_session_timeout = '{seconds}s'")
            writes.put(db, scope.brand, embedder, entries, self._add_passages)

        await self._database.write(put, about=scope.brand)

    async def by_keywords(self, terms: Sequence[str], scope: Scope, within: Within, k: int) -> list[Passage]:
        def search(db: Connection) -> list[Passage]:
            known = self._known_of(db, scope)
            return reads.passages(db, keywords.best_matches(db, terms, known, Filter(db, known, within), k))

        return await self._database.read(search)

    async def by_vector(
        self, vector: NDArray[np.float32], embedder: str, scope: Scope, within: Within, k: int
    ) -> list[Passage]:
        def search(db: Connection) -> list[Passage]:
            reads.state(db, scope.brand).require(embedder)
            where = Filter(db, self._known_of(db, scope), within)
            return reads.passages(db, hnsw.nearest(db, vector.tolist(), embedder, where, k))

        await self._require_width(len(vector), embedder, scope)
        return await self._database.read(search)

    async def by_title(
        self, keys: Sequence[str], scope: Scope, within: Within, k: int
    ) -> dict[str, list[Passage]]:
        def search(db: Connection) -> dict[str, list[Passage]]:
            where = Filter(db, self._known_of(db, scope), within)
            sql = f"""
                SELECT t.key, p.id FROM titles t, LATERAL (
                    SELECT id, brand, document FROM passages WHERE document = t.document ORDER BY id LIMIT 1
                ) AS p WHERE t.key = ANY(:keys) AND {where.condition}
                ORDER BY t.key COLLATE "C", p.id"""
            return reads.openings(db, db.execute(sql, where.values | {"keys": list(keys)}).fetchall(), k)

        return await self._database.read(search)

    async def has_passages(self, scope: Scope, within: Within) -> bool:
        def look(db: Connection) -> bool:
            where = Filter(db, self._known_of(db, scope), within)
            sql = f"SELECT 1 FROM passages p WHERE {where.condition} LIMIT 1"
            return bool(db.execute(sql, where.values).fetchone())

        return await self._database.read(look)

    async def damage(self) -> list[str]:
        """The server holds the tables to their constraints, so there is only its own word to go by."""
        sql = """SELECT indexrelid::regclass::text FROM pg_index JOIN pg_class ON oid = indexrelid
            WHERE relnamespace = current_schema()::regnamespace AND NOT indisvalid"""
        return await self._database.read(
            lambda db: [f"the index {row[0]} is invalid" for row in db.execute(sql)]
        )

    async def close(self) -> None:
        if self._cache:
            self._cache.cleanup()
        self._cache, self._known = None, {}

    def _add_passages(
        self, db: Connection, brand: str, number: int, document: NewDocument, rows: Sequence[PassageRow]
    ) -> None:
        fields = [(number, brand, *pair) for pair in document.metadata.items()]
        db.executemany("INSERT INTO fields VALUES (?, ?, ?, ?)", fields)
        db.executemany(
            f"""INSERT INTO passages ({PASSAGE_COLUMNS}, words, length)
            VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, to_tsvector('terms', ?), ?)""",
            [(*row.values, *keywords.words_of(row.heading, row.body)) for row in rows],
        )

    async def _require_graph(self, width: int) -> None:
        if width not in self._widths:
            if not await self._database.read(lambda db: hnsw.has_graph(db, width)):
                await self._database.write(lambda db: hnsw.make_graph(db, width))
            self._widths.add(width)

    def _known_of(self, db: Connection, scope: Scope) -> BrandCache:
        """The version is read in the search's own transaction, so it shows any process's changes."""
        version, known = reads.state(db, scope.brand).version, self._known.get(scope.brand)
        if known is None or known.version != version:
            known = self._known[scope.brand] = BrandCache(
                scope.brand, version, sizes=known.sizes if known else None
            )
        return known
