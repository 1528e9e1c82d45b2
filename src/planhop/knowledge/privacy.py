"""A collection named `private:USER` is that user's alone."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Collection, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from planhop.core.scope import Scope
from planhop.knowledge.index import Index, Page, Source, StoredDocument, StoredFile
from planhop.knowledge.passage import Passage
from planhop.knowledge.tables import StoredTable
from planhop.knowledge.within import Within

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

_PRIVATE = "private:"

_Kept = TypeVar("_Kept", Passage, Source, StoredDocument, StoredTable)


def private_collection(scope: Scope) -> str:
    return _PRIVATE + scope.user


def is_private(collection: str) -> bool:
    """Whatever is cached for a whole brand must leave these out."""
    return collection.startswith(_PRIVATE)


def may_see(scope: Scope, collection: str) -> bool:
    return not is_private(collection) or collection == private_collection(scope)


class PrivateIndex:
    """An `Index` that keeps other users' private collections out of all that it reads.

    A search is confined only once it has met one, so that a store without any pays nothing.
    """

    def __init__(self, whole: Index) -> None:
        self.whole = whole
        # These give nothing away.
        self.state, self.put, self.remove, self.tidy = whole.state, whole.put, whole.remove, whole.tidy
        self.missing_vectors, self.keep_vectors = whole.missing_vectors, whole.keep_vectors
        self.unembedded, self.switch_embedder = whole.unembedded, whole.switch_embedder
        self.table_rows, self.damage, self.close = whole.table_rows, whole.damage, whole.close
        self.scrub = whole.scrub

    @property
    def cache_folder(self) -> Path:
        return self.whole.cache_folder

    async def by_keywords(self, terms: Sequence[str], scope: Scope, within: Within, k: int) -> list[Passage]:
        return await self._search(lambda reach: self.whole.by_keywords(terms, scope, reach, k), scope, within)

    async def by_vector(
        self, vector: NDArray[np.float32], embedder: str, scope: Scope, within: Within, k: int
    ) -> list[Passage]:
        return await self._search(
            lambda reach: self.whole.by_vector(vector, embedder, scope, reach, k), scope, within
        )

    async def by_title(
        self, keys: Sequence[str], scope: Scope, within: Within, k: int
    ) -> dict[str, list[Passage]]:
        found = await self.whole.by_title(keys, scope, within, k)
        if all(may_see(scope, each.collection) for passages in found.values() for each in passages):
            return found
        confined = await self._confined(scope, within)
        return await self.whole.by_title(keys, scope, confined, k) if confined else {}

    async def has_passages(self, scope: Scope, within: Within) -> bool:
        confined = await self._confined(scope, within)
        return confined is not None and await self.whole.has_passages(scope, confined)

    async def passages(self, document: str, scope: Scope) -> list[Passage]:
        return _visible(await self.whole.passages(document, scope), scope)

    async def by_ids(self, passage_ids: Collection[str], scope: Scope) -> list[Passage]:
        return _visible(await self.whole.by_ids(passage_ids, scope), scope)

    async def sources(self, scope: Scope, collection: str | None = None) -> list[Source]:
        return _visible(await self.whole.sources(scope, collection), scope)

    async def documents(self, scope: Scope, collection: str | None = None) -> list[StoredDocument]:
        return _visible(await self.whole.documents(scope, collection), scope)

    async def tables(self, scope: Scope) -> list[StoredTable]:
        return _visible(await self.whole.tables(scope), scope)

    async def collections(self, scope: Scope) -> list[str]:
        return _among(await self.whole.collections(scope), scope)

    async def page_of_files(
        self, scope: Scope, collections: Sequence[str], offset: int, limit: int
    ) -> Page[StoredFile]:
        return await self.whole.page_of_files(scope, _among(collections, scope), offset, limit)

    async def page_of_documents(
        self, scope: Scope, collections: Sequence[str], offset: int, limit: int
    ) -> Page[StoredDocument]:
        return await self.whole.page_of_documents(scope, _among(collections, scope), offset, limit)

    async def page_of_passages(
        self, document: str, scope: Scope, collections: Sequence[str], at: int | str, limit: int
    ) -> Page[Passage]:
        return await self.whole.page_of_passages(document, scope, _among(collections, scope), at, limit)

    async def _search(
        self, search: Callable[[Within], Awaitable[list[Passage]]], scope: Scope, within: Within
    ) -> list[Passage]:
        found = await search(within)
        if all(may_see(scope, each.collection) for each in found):
            return found
        confined = await self._confined(scope, within)
        return await search(confined) if confined else []

    async def _confined(self, scope: Scope, within: Within) -> Within | None:
        """`None` when that leaves nothing."""
        visible = _among(within.collections or await self.whole.collections(scope), scope)
        return within.model_copy(update={"collections": tuple(visible)}) if visible else None


def _visible(kept: Iterable[_Kept], scope: Scope) -> list[_Kept]:
    return [each for each in kept if may_see(scope, each.collection)]


def _among(collections: Iterable[str], scope: Scope) -> list[str]:
    return [each for each in collections if may_see(scope, each)]
