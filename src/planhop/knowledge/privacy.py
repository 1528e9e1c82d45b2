"""Keeps each scope to the collections that `Access` allows it, under everything that reads the index."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Collection, Iterable, Sequence
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from planhop.core.errors import SettingsError
from planhop.core.scope import Access, Scope
from planhop.knowledge.index import Index, IndexState, Page, Source, StoredDocument, StoredFile
from planhop.knowledge.passage import Passage
from planhop.knowledge.tables import StoredTable
from planhop.knowledge.within import Within
from planhop.store.database import Store
from planhop.store.tokens import has_token, kept_token

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

_LIMITED = "limited"

_Kept = TypeVar("_Kept", Passage, Source, StoredDocument, StoredTable)


class PrivateIndex:
    """An `Index` that keeps the collections that a scope may not read out of all that it gives.

    A search is confined only once it has met one, so that a store without any pays nothing.
    """

    def __init__(self, whole: Index, access: Access, store: Store) -> None:
        self.whole, self._access, self._store = whole, access, store
        self._settled: set[str] = set()
        # These give nothing away.
        self.put, self.remove, self.tidy = whole.put, whole.remove, whole.tidy
        self.missing_vectors, self.keep_vectors = whole.missing_vectors, whole.keep_vectors
        self.unembedded, self.switch_embedder = whole.unembedded, whole.switch_embedder
        self.table_rows, self.damage, self.close = whole.table_rows, whole.damage, whole.close
        self.scrub = whole.scrub

    @property
    def cache_folder(self) -> Path:
        return self.whole.cache_folder

    async def state(self, scope: Scope) -> IndexState:
        await self._require_settings(scope)
        return await self.whole.state(scope)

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
        passages = [each for titled in found.values() for each in titled]
        if len(await self._visible(passages, scope)) == len(passages):
            return found
        confined = await self._confined(scope, within)
        return await self.whole.by_title(keys, scope, confined, k) if confined else {}

    async def has_passages(self, scope: Scope, within: Within) -> bool:
        confined = await self._confined(scope, within)
        return confined is not None and await self.whole.has_passages(scope, confined)

    async def passages(self, document: str, scope: Scope) -> list[Passage]:
        return await self._visible(await self.whole.passages(document, scope), scope)

    async def by_ids(self, passage_ids: Collection[str], scope: Scope) -> list[Passage]:
        return await self._visible(await self.whole.by_ids(passage_ids, scope), scope)

    async def sources(self, scope: Scope, collection: str | None = None) -> list[Source]:
        return await self._visible(await self.whole.sources(scope, collection), scope)

    async def documents(self, scope: Scope, collection: str | None = None) -> list[StoredDocument]:
        return await self._visible(await self.whole.documents(scope, collection), scope)

    async def tables(self, scope: Scope) -> list[StoredTable]:
        return await self._visible(await self.whole.tables(scope), scope)

    async def collections(self, scope: Scope) -> list[str]:
        return await self._among(await self.whole.collections(scope), scope)

    async def page_of_files(
        self, scope: Scope, collections: Sequence[str], offset: int, limit: int
    ) -> Page[StoredFile]:
        return await self.whole.page_of_files(scope, await self._among(collections, scope), offset, limit)

    async def page_of_documents(
        self, scope: Scope, collections: Sequence[str], offset: int, limit: int
    ) -> Page[StoredDocument]:
        return await self.whole.page_of_documents(scope, await self._among(collections, scope), offset, limit)

    async def page_of_passages(
        self, document: str, scope: Scope, collections: Sequence[str], at: int | str, limit: int
    ) -> Page[Passage]:
        return await self.whole.page_of_passages(
            document, scope, await self._among(collections, scope), at, limit
        )

    async def _search(
        self, search: Callable[[Within], Awaitable[list[Passage]]], scope: Scope, within: Within
    ) -> list[Passage]:
        found = await search(within)
        if len(await self._visible(found, scope)) == len(found):
            return found
        confined = await self._confined(scope, within)
        return await search(confined) if confined else []

    async def _confined(self, scope: Scope, within: Within) -> Within | None:
        """`None` when that leaves nothing."""
        visible = await self._among(within.collections or await self.whole.collections(scope), scope)
        return within.model_copy(update={"collections": tuple(visible)}) if visible else None

    async def _visible(self, kept: Iterable[_Kept], scope: Scope) -> list[_Kept]:
        await self._require_settings(scope)
        allows = cache(partial(self._access.allows, scope))
        return [each for each in kept if allows(each.collection)]

    async def _among(self, collections: Iterable[str], scope: Scope) -> list[str]:
        await self._require_settings(scope)
        return [each for each in collections if self._access.allows(scope, each)]

    async def _require_settings(self, scope: Scope) -> None:
        """The store remembers that it has had limits, so a process without the settings opens nothing."""
        if scope.brand in self._settled:
            return
        if self._access.has_table(scope.brand):
            await kept_token(self._store, _LIMITED)
        elif self._access.table_of(scope.brand) is None and await has_token(self._store, _LIMITED):
            raise SettingsError(
                "this store's collections are limited to groups, and these settings have no [access] table; "
                'name the right file with --config, or set access = "everyone" to lift the limits'
            )
        self._settled.add(scope.brand)
