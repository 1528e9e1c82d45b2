"""The part of the `Index` protocol that needs no search engine."""

import json
from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from typing import ClassVar

from planhop.core.errors import SettingsError
from planhop.core.scope import Scope
from planhop.knowledge.index import Entry, IndexState, NewDocument, Page, Source, StoredDocument, StoredFile
from planhop.knowledge.passage import Passage
from planhop.knowledge.sql import reads, writes
from planhop.knowledge.tables import StoredTable, TypedRow
from planhop.store.database import Connection, Database


class SqlIndex(ABC):
    _WIDTH: ClassVar[str]
    """How many numbers `vector` has."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._known_widths: set[tuple[str, str, int]] = set()

    async def state(self, scope: Scope) -> IndexState:
        return await self._database.read(lambda db: reads.state(db, scope.brand))

    async def missing_vectors(self, digests: Collection[bytes], embedder: str, scope: Scope) -> set[bytes]:
        return await self._database.read(
            lambda db: reads.missing_vectors(db, scope.brand, embedder, [*digests])
        )

    async def put(self, entries: Sequence[Entry], embedder: str, scope: Scope) -> None:
        await self._database.write(
            lambda db: writes.put(db, scope.brand, embedder, entries, self._add_passages), about=scope.brand
        )

    async def remove(
        self, scope: Scope, *, sources: Sequence[Source] = (), documents: Sequence[StoredDocument] = ()
    ) -> None:
        await self._database.write(
            lambda db: writes.remove(db, scope.brand, sources, documents), about=scope.brand
        )

    async def tidy(self, scope: Scope) -> None:
        """It looks first, so that a call that changed nothing never waits behind a long write."""
        sql = "SELECT 1 FROM released WHERE brand = ? LIMIT 1"
        if await self._database.read(lambda db: db.execute(sql, [scope.brand]).fetchone()):
            await self._database.write(lambda db: writes.tidy(db, scope.brand), about=scope.brand)

    async def scrub(self) -> None:
        await self._database.scrub()

    async def unembedded(
        self,
        embedder: str,
        scope: Scope,
        limit: int,
        *,
        collection: str | None = None,
        passage_ids: Collection[str] | None = None,
    ) -> tuple[dict[bytes, str], int]:
        def read(db: Connection) -> tuple[dict[bytes, str], int]:
            if passage_ids is None:
                return reads.unembedded(db, scope.brand, embedder, limit, collection)
            texts = reads.unembedded_among(db, scope.brand, embedder, [*passage_ids])
            return dict([*texts.items()][:limit]), len(texts)

        return await self._database.read(read)

    async def switch_embedder(self, embedder: str, scope: Scope) -> bool:
        return await self._database.write(
            lambda db: writes.switch_embedder(db, scope.brand, embedder), about=scope.brand
        )

    async def passages(self, document: str, scope: Scope) -> list[Passage]:
        return await self._database.read(lambda db: reads.passages_of(db, scope.brand, document))

    async def by_ids(self, passage_ids: Collection[str], scope: Scope) -> list[Passage]:
        return await self._database.read(lambda db: reads.by_public_ids(db, scope.brand, [*passage_ids]))

    async def sources(self, scope: Scope, collection: str | None = None) -> list[Source]:
        return await self._database.read(lambda db: reads.sources(db, scope.brand, collection))

    async def documents(self, scope: Scope, collection: str | None = None) -> list[StoredDocument]:
        return await self._database.read(lambda db: reads.documents(db, scope.brand, collection))

    async def collections(self, scope: Scope) -> list[str]:
        return await self._database.read(lambda db: reads.collections(db, scope.brand))

    async def page_of_files(
        self, scope: Scope, collections: Sequence[str], offset: int, limit: int
    ) -> Page[StoredFile]:
        return await self._database.read(
            lambda db: reads.page_of_files(db, scope.brand, collections, offset, limit)
        )

    async def page_of_documents(
        self, scope: Scope, collections: Sequence[str], offset: int, limit: int
    ) -> Page[StoredDocument]:
        return await self._database.read(
            lambda db: reads.page_of_documents(db, scope.brand, collections, offset, limit)
        )

    async def page_of_passages(
        self, document: str, scope: Scope, collections: Sequence[str], at: int | str, limit: int
    ) -> Page[Passage]:
        return await self._database.read(
            lambda db: reads.page_of_passages(db, scope.brand, document, collections, at, limit)
        )

    async def tables(self, scope: Scope) -> list[StoredTable]:
        sql = """SELECT t.description FROM typed_tables t JOIN documents d ON d.id = t.document
            WHERE t.brand = ? ORDER BY d.name, t.id"""
        return await self._database.read(
            lambda db: [StoredTable.model_validate_json(row[0]) for row in db.execute(sql, [scope.brand])]
        )

    async def table_rows(self, table_id: str, scope: Scope) -> list[TypedRow] | None:
        def rows(db: Connection) -> list[TypedRow] | None:
            sql = "SELECT rows FROM typed_tables WHERE brand = ? AND public_id = ?"
            stored = db.execute(sql, [scope.brand, table_id]).fetchone()
            return [(number, values) for number, values in json.loads(stored[0])] if stored else None

        return await self._database.read(rows)

    async def _require_width(self, width: int, embedder: str, scope: Scope) -> None:
        """A server can put another model behind the same name."""
        if (scope.brand, embedder, width) in self._known_widths:
            return
        sql = f"SELECT {self._WIDTH} FROM vectors WHERE brand = ? AND embedder = ? LIMIT 1"
        if row := await self._database.read(lambda db: db.execute(sql, [scope.brand, embedder]).fetchone()):
            if row[0] != width:
                raise SettingsError(
                    f"the embedder {embedder} now gives vectors of {width} numbers, and the store's have "
                    f"{row[0]}; give the new model a name of its own, and run `planhop add --rebuild`"
                )
            self._known_widths.add((scope.brand, embedder, width))

    @abstractmethod
    def _add_passages(
        self,
        db: Connection,
        brand: str,
        number: int,
        document: NewDocument,
        rows: Sequence[writes.PassageRow],
    ) -> None:
        """Stores a document's passages, with whatever its searches need."""
