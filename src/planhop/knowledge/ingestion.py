"""Changing a brand's documents: adding, embedding and removing them."""

import asyncio
import os
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, nullcontext
from pathlib import Path

from planhop.core.errors import InputError
from planhop.core.scope import Access, Scope, is_private, private_collection
from planhop.knowledge import table_database
from planhop.knowledge.index import Index, Source, StoredDocument
from planhop.knowledge.indexing import embedding
from planhop.knowledge.indexing.adding import Adding, AddingByWorkers, Fetch
from planhop.knowledge.indexing.crawling import Crawler, Visit, sites_in
from planhop.knowledge.indexing.files import Listing, Supplied
from planhop.knowledge.indexing.jobs.job import Job, Workers
from planhop.knowledge.indexing.jobs.staged import Staged
from planhop.knowledge.indexing.removing import doomed
from planhop.knowledge.originals.files import Originals
from planhop.knowledge.report import AddReport, OnProgress
from planhop.knowledge.settings import KnowledgeSettings
from planhop.models.encoders import Embedder

Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]


class Ingestion:
    def __init__(
        self,
        index: Index,
        embedder: Embedder,
        settings: KnowledgeSettings,
        fetch: Fetch | None,
        staged: Staged | None,
        originals: Originals | None,
        access: Access,
        visit: Visit | None,
    ) -> None:
        self._index, self._embedder, self._settings, self._access = index, embedder, settings, access
        self._fetch, self._visit, self._staged, self._originals = fetch, visit, staged, originals
        self._writing: dict[str, asyncio.Lock] = {}
        self._embedded: dict[str, int] = {}
        """For each brand, the last version at which no passage was found to lack its vector."""

    async def add(
        self,
        sources: Paths | Sequence[Supplied | Listing],
        scope: Scope,
        *,
        collection: str = "default",
        metadata: Mapping[str, object] | None = None,
        on_progress: OnProgress | None = None,
        workers: Workers | None = None,
        remove_all: bool = False,
        wait: bool = True,
    ) -> AddReport:
        """Brings `collection` in line with these files, folders and URLs.

        `metadata` replaces the fields that they were added with before; `None` keeps those.
        Without `wait`, their vectors are left to `finish`, and to the searches that need them.
        """
        self.require_may_add(scope, collection)
        crawler, listed = Crawler(self._visit), _as_sources(sources)
        if not workers and (sites := sites_in(listed)):  # before the lock, as it may take minutes
            await crawler.crawl(sites, await self._index.sources(scope, collection), on_progress)
        given = None if metadata is None else {field.lower(): str(value) for field, value in metadata.items()}
        parts = self._index, self._embedder, self._settings, self._fetch
        known = await self._index.sources(scope) if self._access.has_table(scope.brand) else ()
        limited = {
            Path(place): each.collection
            for each in known
            if self._access.widens(scope.brand, each.collection, collection)
            for place in (each.key, each.root)
        }
        call = *parts, scope, collection, given, on_progress, self._staged, crawler, limited
        adding = AddingByWorkers(*call, workers) if workers else Adding(*call)
        async with nullcontext() if workers else self._lock(scope):  # no run is to wait behind the workers
            async with self._keeping(scope, listed, collection):
                report = await adding.run(listed, remove_all=remove_all)
            await table_database.drop_stale_databases(self._index, scope)
        if wait:
            await self.finish(scope, on_progress, workers, collection=collection)
        return report

    def require_may_add(self, scope: Scope, collection: str) -> None:
        """Adding tells what a collection holds, so it is for its readers."""
        if not collection.strip():
            raise InputError("the collection's name is empty; give it one, or leave it out")
        if not self._access.allows(scope, collection):
            why = "another user's" if is_private(collection) else "not one that [access] opens to you"
            raise InputError(f"the collection {collection!r} is {why}; choose another")

    async def finish(
        self,
        scope: Scope,
        on_progress: OnProgress | None = None,
        workers: Workers | None = None,
        *,
        collection: str | None = None,
        before_batch: Callable[[], Awaitable[None]] | None = None,
    ) -> int:
        """Embeds the passages that have no vector yet, and says how many. It holds up no other change."""
        state, done = await self._index.state(scope), 0
        state.require(self._embedder.name)
        if workers:
            job = Job(workers, self._embedder.name, self._settings, scope, on_progress)
            return await job.embed("vectors") if await self.unembedded(scope) else 0
        async for progress in embedding.embed_lacking(self._index, self._embedder, scope, collection):
            done = progress.done
            if on_progress:
                on_progress(progress)
            if before_batch and done < progress.total:
                await before_batch()
            (await self._index.state(scope)).require(self._embedder.name)  # it may have been rebuilt
        return done

    async def unembedded(self, scope: Scope) -> int:
        """How many passages have no vector yet."""
        state = await self._index.state(scope)
        if state.embedder is None or self._embedded.get(scope.brand) == state.version:
            return 0
        _, lacking = await self._index.unembedded(state.embedder, scope, limit=0)
        if not lacking:
            self._embedded[scope.brand] = state.version
        return lacking

    async def remove(self, documents: Paths, scope: Scope, collection: str | None = None) -> list[str]:
        """Takes names of documents, files or folders, and gives the names of the documents that went."""
        async with self._lock(scope), self._keeping(scope):
            chosen = await self._doomed(_as_names(documents), scope, collection)
            await self._index.remove(scope, documents=chosen)
            await self._index.tidy(scope)
            await table_database.drop_stale_databases(self._index, scope)
        return [document.name for document in chosen]

    async def erase(self, scope: Scope) -> None:
        """Removes the user's private documents, and what is left in the files of any that went earlier."""
        own = private_collection(scope)
        if self._originals:
            await self._originals.erase(scope)
        if sources := await self._index.sources(scope, own):
            await self.remove([source.name for source in sources], scope, own)
        if (await self._index.state(scope)).version:
            await self._index.scrub()

    async def rebuild(
        self, scope: Scope, on_progress: OnProgress | None = None, workers: Workers | None = None
    ) -> int:
        """Moves the stored text over to the present embedder, and says how many passages it embedded."""
        if workers:
            return await Job(workers, self._embedder.name, self._settings, scope, on_progress).embed(
                "rebuild"
            )
        async with self._lock(scope):
            return await embedding.rebuild(self._index, self._embedder, scope, on_progress)

    async def _doomed(self, names: list[str], scope: Scope, collection: str | None) -> list[StoredDocument]:
        """No worker will bring any of them back."""
        awaited = await self._staged.awaited(scope, collection) if self._staged else []
        awaited = [each for each in awaited if self._access.allows(scope, each.collection)]

        async def choose() -> tuple[list[StoredDocument], list[Source]]:
            sources = await self._index.sources(scope, collection)
            stored = await self._index.documents(scope, collection)
            return await asyncio.to_thread(doomed, names, sources, stored, awaited)

        chosen, unwanted = await choose()
        if self._staged and unwanted:
            await self._staged.call_off(unwanted, scope)
            chosen, _ = await choose()  # as a worker may have just stored one
        return chosen

    def _keeping(
        self, scope: Scope, sources: Iterable[object] = (), collection: str = ""
    ) -> AbstractAsyncContextManager[None]:
        return self._originals.following(scope, sources, collection) if self._originals else nullcontext()

    def _lock(self, scope: Scope) -> asyncio.Lock:
        return self._writing.setdefault(scope.brand, asyncio.Lock())


def _as_sources(sources: Paths | Sequence[Supplied | Listing]) -> list[str | Supplied | Listing]:
    listed = [sources] if isinstance(sources, str | os.PathLike) else sources
    return [each if isinstance(each, Supplied | Listing) else os.fspath(each) for each in listed]


def _as_names(paths: Paths) -> list[str]:
    return [os.fspath(path) for path in ([paths] if isinstance(paths, str | os.PathLike) else paths)]
