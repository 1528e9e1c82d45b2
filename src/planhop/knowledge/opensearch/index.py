"""A store's `Index` whose keyword searches go to OpenSearch."""

import asyncio
import logging
import time
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from planhop.core.errors import StoreError
from planhop.core.scope import Scope
from planhop.knowledge.index import Index
from planhop.knowledge.opensearch import rows
from planhop.knowledge.opensearch.cluster import ClusterError
from planhop.knowledge.opensearch.mirror import Mirror
from planhop.knowledge.opensearch.remote import NO_INDEX, Clause, Remote
from planhop.knowledge.opensearch.rows import label
from planhop.knowledge.passage import Passage
from planhop.knowledge.within import Within, matcher
from planhop.store.database import Database

_TRUSTED_SECONDS = 60
"""How long OpenSearch is taken to be in step, while the store does not change."""
_PATIENCE_SECONDS = 2.0
"""How long searches wait for it to catch up."""
_REST_SECONDS = 30
"""How long searches leave it alone after a failure."""
_MOST_HITS = 10_000
_MEND = "run `planhop add --rebuild`"

_log = logging.getLogger(__name__)

_MOST_TERMS = 60_000
"""OpenSearch takes 65,536 in one clause."""


@dataclass
class _Brand:
    """What this process knows of one brand's passages in OpenSearch."""

    trusted_version: int = -1
    trusted_until: float = 0.0
    catching_up: asyncio.Task[None] | None = None
    waited_for_until: float = 0.0
    not_again_before: float = 0.0
    values: tuple[int, dict[str, set[str]]] = field(default_factory=lambda: (-1, {}))
    """A version, with the values of its metadata fields."""


class OpenSearchIndex:
    """The store stays the truth, and its own keyword index serves whenever OpenSearch is down or behind.

    Changes are sent by `tidy`, which ends each `add` and `remove`, or else by the next search.
    """

    def __init__(self, kept: Index, database: Database, remote: Remote) -> None:
        """`database` holds the tables of `kept`."""
        self._kept = kept
        self._database = database
        self._remote = remote
        self._mirror = Mirror(database, remote)
        self._brands: defaultdict[str, _Brand] = defaultdict(_Brand)
        self._down_until = 0.0
        # These are the store's alone.
        self.state, self.put, self.remove = kept.state, kept.put, kept.remove
        self.missing_vectors, self.keep_vectors = kept.missing_vectors, kept.keep_vectors
        self.unembedded, self.has_passages = kept.unembedded, kept.has_passages
        self.by_vector, self.by_title, self.by_ids = kept.by_vector, kept.by_title, kept.by_ids
        self.sources, self.documents, self.passages = kept.sources, kept.documents, kept.passages
        self.tables, self.table_rows, self.scrub = kept.tables, kept.table_rows, kept.scrub
        self.collections, self.page_of_files = kept.collections, kept.page_of_files
        self.page_of_documents, self.page_of_passages = kept.page_of_documents, kept.page_of_passages

    @property
    def cache_folder(self) -> Path:
        return self._kept.cache_folder

    async def tidy(self, scope: Scope) -> None:
        await self._kept.tidy(scope)
        await self._send_changes(scope.brand)

    async def switch_embedder(self, embedder: str, scope: Scope) -> bool:
        if switched := await self._kept.switch_embedder(embedder, scope):
            await self._send_changes(scope.brand)
        return switched

    async def by_keywords(self, terms: Sequence[str], scope: Scope, within: Within, k: int) -> list[Passage]:
        if terms and k <= _MOST_HITS and time.monotonic() >= self._down_until:
            try:
                if (found := await self._search(terms, scope, within, k)) is not None:
                    return found
            except ClusterError as error:
                self._brands[scope.brand].trusted_until = 0
                if error.kind != NO_INDEX:  # which the next search makes again
                    self._rest(error)
        return await self._kept.by_keywords(terms, scope, within, k)

    async def damage(self) -> list[str]:
        """A fault in OpenSearch is raised, with its own mend, since the store has lost nothing."""
        if damage := await self._kept.damage():
            return damage
        brands, alias = await self._database.read(rows.brands), await self._remote.alias()
        if not await self._remote.exists():
            if brands:
                raise StoreError(f"OpenSearch has no index {alias} for this store; {_MEND}")
            return []
        for brand in brands:
            lacking, stale = await self._mirror.differences(brand)
            if lacking or stale:
                option = "" if brand == Scope().brand else f" for the brand {brand}"
                raise StoreError(
                    f"the OpenSearch index {alias} is behind the store "
                    f"(passages lacking: {lacking:,}, outdated: {stale:,}); {_MEND}{option}"
                )
        return []

    async def close(self) -> None:
        tasks = [known.catching_up for known in self._brands.values() if known.catching_up]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        self._brands.clear()
        await self._remote.cluster.close()
        await self._kept.close()

    async def _search(
        self, terms: Sequence[str], scope: Scope, within: Within, k: int
    ) -> list[Passage] | None:
        """`None` when OpenSearch's word can't be taken."""
        brand, known = scope.brand, self._brands[scope.brand]
        version = (await self.state(scope)).version
        if not await self._is_in_step(brand, version) and not (
            await self._has_caught_up(brand) and await self._is_in_step(brand, version)
        ):
            return None
        if (within.where or within.about) and known.values[0] != version:
            known.values = version, await self._database.read(partial(rows.values_by_field, brand=brand))
        filters = await asyncio.to_thread(_filters_for, within, known.values[1])
        hits = await self._remote.best(terms, brand, filters, k)
        found = await self._database.read(partial(rows.passages_if_unchanged, brand=brand, hits=hits))
        if found is None:
            known.trusted_until = 0
        return found

    async def _is_in_step(self, brand: str, version: int) -> bool:
        known = self._brands[brand]
        if known.trusted_version != version or time.monotonic() >= known.trusted_until:
            if not await self._mirror.is_in_step(brand, version):
                return False
            known.trusted_version, known.trusted_until = version, time.monotonic() + _TRUSTED_SECONDS
        return True

    async def _has_caught_up(self, brand: str) -> bool:
        """What takes longer than a search can wait goes on in the background."""
        known, now = self._brands[brand], time.monotonic()
        if known.catching_up is None or known.catching_up.done():
            if now < known.not_again_before:
                return False
            known.catching_up = asyncio.create_task(self._catch_up(brand))
            known.waited_for_until = now + _PATIENCE_SECONDS
        done, _ = await asyncio.wait([known.catching_up], timeout=max(known.waited_for_until - now, 0))
        return bool(done)

    async def _catch_up(self, brand: str) -> None:
        started = time.monotonic()
        try:
            await self._mirror.catch_up(brand)
        except StoreError as error:
            self._rest(error)
        # A large store that keeps changing is not compared without a pause.
        if (taken := time.monotonic() - started) > _PATIENCE_SECONDS:
            self._brands[brand].not_again_before = time.monotonic() + 4 * taken

    async def _send_changes(self, brand: str) -> None:
        try:
            await self._mirror.catch_up(brand)
            self._down_until = 0
        except ClusterError as error:
            _log.warning("The change is stored, and reaches OpenSearch with a later add or search: %s", error)

    def _rest(self, error: StoreError) -> None:
        if time.monotonic() >= self._down_until:
            _log.warning("Searching by the store's own keywords for now: %s", error)
        self._down_until = time.monotonic() + _REST_SECONDS


def _filters_for(within: Within, values: Mapping[str, Collection[str]]) -> list[Clause]:
    """`values` are the store's, by field. They are matched here, just as they are in every other index."""

    def having(name: str, wanted: Sequence[str]) -> Clause:
        name = name.lower()
        matching = filter(matcher(name, tuple(wanted)), values.get(name, ()))
        return _any(label("value", name, value) for value in matching)

    filters = [having(name, wanted) for name, wanted in within.where.items()]
    for name, wanted in within.about.items():
        lacking = _not(_any([label("field", name.lower())]))
        filters.append({"bool": {"should": [having(name, wanted), lacking]}})
    if within.collections:
        filters.append(_any(label("collection", name) for name in within.collections))
    if within.documents:
        filters.append(_any(label("document", name) for name in within.documents))
    if within.without:
        filters.append(_not(_any(label("document", name) for name in within.without)))
    return filters


def _any(labels: Iterable[str]) -> Clause:
    listed = list(labels)
    parts = [listed[start : start + _MOST_TERMS] for start in range(0, len(listed), _MOST_TERMS)]
    return {"bool": {"should": [{"terms": {"labels": part}} for part in parts or [[]]]}}


def _not(clause: Clause) -> Clause:
    return {"bool": {"must_not": clause}}
