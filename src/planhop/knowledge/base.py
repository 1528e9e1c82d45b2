"""A brand's documents, and finding passages in them."""

import asyncio
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from typing import Any

from planhop.core.errors import InputError, did_you_mean
from planhop.core.evidence import Evidence
from planhop.core.scope import NO_LIMITS, Access, Scope, is_private, private_collection
from planhop.core.text import fold, printable
from planhop.knowledge import table_database
from planhop.knowledge.embedded_text import PassageVectors
from planhop.knowledge.fusion import (
    distinct,
    fuse,
    in_turns,
    rank_labels,
    rank_scored,
    rank_titles,
    without_copies,
)
from planhop.knowledge.index import Index, IndexState, Source, StoredDocument
from planhop.knowledge.indexing import embedding, health
from planhop.knowledge.indexing.adding import Fetch
from planhop.knowledge.indexing.crawling import Visit
from planhop.knowledge.indexing.jobs.staged import Staged
from planhop.knowledge.ingestion import Ingestion
from planhop.knowledge.opensearch.existing import ExistingIndices
from planhop.knowledge.originals.files import NoOriginalError, Originals
from planhop.knowledge.passage import Passage
from planhop.knowledge.queries import Glossary, Vocabulary, narrowed
from planhop.knowledge.report import Finding
from planhop.knowledge.settings import KnowledgeSettings
from planhop.knowledge.tables import StoredTable
from planhop.knowledge.terms import phrases, query_terms
from planhop.knowledge.within import EVERYTHING, Within, matcher
from planhop.models.encoders import Embedder, Reranker

_Readers = tuple[str, frozenset[str]]
"""A brand and some grants. What is cached for them leaves out the private collections."""

_RANKING_LENGTH = 30
_DOCUMENTS_A_TITLE = 4
_SAMPLE_VALUES = 12
_ROUNDS_PAST_COPIES = 3
_SCANNED_FOR_TEXT = 500
_READERS_CACHED = 256


class _Listing:
    """The shared documents at one version. A search asks about a few of them, among perhaps a million."""

    def __init__(self, version: int, documents: list[StoredDocument]) -> None:
        self.version, self.documents = version, documents
        self._places: dict[str, list[int]] = {}
        for place, each in enumerate(documents):
            self._places.setdefault(each.name, []).append(place)

    def named(self, names: Iterable[str]) -> list[StoredDocument]:
        places = {place for name in names for place in self._places.get(name, ())}
        return [self.documents[place] for place in sorted(places)]


class Knowledge(Ingestion):
    """Every method sees only the collections that its `scope` may read."""

    def __init__(
        self,
        index: Index,
        embedder: Embedder,
        reranker: Reranker,
        settings: KnowledgeSettings,
        fetch: Fetch | None = None,
        staged: Staged | None = None,
        originals: Originals | None = None,
        access: Access = NO_LIMITS,
        visit: Visit | None = None,
    ) -> None:
        super().__init__(index, embedder, settings, fetch, staged, originals, access, visit)
        self.glossary = Glossary(settings.glossary)
        self._existing = ExistingIndices(settings, access)
        self._reranker = reranker
        self._vocabularies: dict[_Readers, tuple[int, Vocabulary]] = {}
        self._listings: dict[_Readers, _Listing] = {}

    async def search(
        self, query: str, scope: Scope, *, k: int = 5, within: Within = EVERYTHING, depth: int | None = None
    ) -> list[Passage]:
        """The `k` best passages, out of `depth` candidates."""
        if k < 1:
            raise InputError(f"can't give {k} results; ask for 1 or more")
        depth = max(k, depth or self._settings.rerank_depth)
        return (await self.rerank(query, await self.candidates(query, scope, within=within, depth=depth)))[:k]

    async def candidates(
        self, query: str, scope: Scope, *, within: Within = EVERYTHING, depth: int | None = None
    ) -> list[Passage]:
        """Up to `depth` passages by keywords, vector and title together, not yet reranked or scored."""
        if not query.strip():
            raise InputError("the query is empty; say what to search for")
        state = await self._index.state(scope)
        if self._has_nothing(state, scope):
            raise InputError("the store is empty; run `planhop add PATH` first")
        depth = depth or self._settings.rerank_depth
        expanded = self.glossary.expand(printable(query))
        stored, existing = await asyncio.gather(
            self._past_copies(state, expanded, scope, within, depth),
            self._existing.rankings(expanded, scope, within, depth),
        )
        found = in_turns([stored, *existing])
        if not found and within.collections:
            await self._require_collections(within.collections, scope)
        return found[:depth]

    async def _past_copies(
        self, state: IndexState, expanded: str, scope: Scope, within: Within, depth: int
    ) -> list[Passage]:
        """Copies of one file can fill every ranking, so the search goes on without them."""
        for _ in range(_ROUNDS_PAST_COPIES):
            ranked = await self._stored_candidates(
                state, expanded, scope, within, max(depth, _RANKING_LENGTH)
            )
            found, copies = without_copies(ranked)
            if len(found) >= depth or not copies:
                break
            within = within.model_copy(update={"without": (*within.without, *copies)})
        return found

    async def _stored_candidates(
        self, state: IndexState, expanded: str, scope: Scope, within: Within, length: int
    ) -> list[Passage]:
        if state.embedder is None:
            return []
        state.require(self._embedder.name)
        vectors, by_keywords, openings = await asyncio.gather(
            self._embedder.embed([expanded], "query"),
            self._index.by_keywords(query_terms(expanded), scope, within, length),
            self._index.by_title(phrases(expanded), scope, within, _DOCUMENTS_A_TITLE),
        )
        if self._embedded.get(scope.brand) != state.version:
            await self._embed_now(by_keywords, scope)
        by_vector = await self._index.by_vector(vectors[0], self._embedder.name, scope, within, length)
        by_label = rank_labels(expanded, [*by_keywords, *by_vector])
        return fuse(by_keywords, by_vector, rank_titles(expanded, openings), by_label)

    async def _embed_now(self, passages: Sequence[Passage], scope: Scope) -> None:
        """What keywords find must stand in the ranking by vector too, or embedded text would outvote it."""
        ids = [passage.id for passage in passages]
        texts, _ = await self._index.unembedded(self._embedder.name, scope, len(ids), passage_ids=ids)
        await embedding.keep(texts, self._index, PassageVectors(self._embedder), scope)

    async def containing(self, text: str, scope: Scope, within: Within = EVERYTHING) -> list[Passage]:
        """Those that hold `text`, whatever its case and spacing, among the best by its keywords."""
        wanted = "".join(fold(text).split())
        found = await self._index.by_keywords(query_terms(printable(text)), scope, within, _SCANNED_FOR_TEXT)
        found += in_turns(await self._existing.rankings(printable(text), scope, within, _RANKING_LENGTH))
        return [each for each in distinct(found) if wanted in "".join(fold(each.in_context).split())]

    async def rerank(self, query: str, passages: Sequence[Passage]) -> list[Passage]:
        """`passages` with their scores, best first."""
        scored = zip(passages, await self.score(query, [each.in_context for each in passages]), strict=True)
        return rank_scored(query, [each.model_copy(update={"score": float(score)}) for each, score in scored])

    async def score(self, query: str, texts: Sequence[str]) -> list[float]:
        """The reranker's logit for each text."""
        return await self._reranker.score(self.glossary.expand(printable(query)), texts) if texts else []

    async def narrow(self, question: str, scope: Scope, within: Within = EVERYTHING) -> Within:
        """`within`, less the documents whose fields differ from the values that `question` names."""
        named = (await self._vocabulary(scope)).named_in(self.glossary.expand(question))
        return await narrowed(named, self._index, scope, within)

    async def fields(self, scope: Scope, within: Within = EVERYTHING) -> dict[str, list[str]]:
        """The user's own metadata fields, each with some of its values."""
        fields = (await self._vocabulary(scope)).fields
        if within != EVERYTHING:
            held = {pair for each in await self.in_reach(scope, within) for pair in each.metadata.items()}
            fields = {field: [v for v in values if (field, v) in held] for field, values in fields.items()}
        return {field: values[:_SAMPLE_VALUES] for field, values in fields.items() if values}

    async def mistyped_field(self, scope: Scope, within: Within) -> str:
        """Words about a field of `where` that no document in reach has, if there is one."""
        outside = self._existing.collections(scope)  # whose fields are not known here
        if not within.where or outside.intersection(within.collections or outside):
            return ""
        documents = await self.in_reach(scope, within.model_copy(update={"where": {}}))
        known = {field for each in documents for field in each.metadata}
        for field in map(str.lower, within.where):
            if known and field not in known:
                mend = did_you_mean(field[:100], known)
                return f"No document has the field {field[:100]!r}; {mend}"
        return ""

    async def passages(self, document: str, scope: Scope) -> list[Passage]:
        """A whole document in reading order; none if there is no such document."""
        stored = await self._index.passages(document, scope)
        return distinct(stored or await self._existing.passages([document], scope))

    async def around(self, document: str, scope: Scope, passage_id: str, limit: int) -> list[Passage]:
        """Up to `limit` passages with that one among them, or else the document's first."""
        among = await self._index.collections(scope)
        page = await self._index.page_of_passages(document, scope, among, passage_id, limit)
        return page.items or await self._existing.passages([document], scope)

    async def original(self, passage: Passage, scope: Scope) -> bytes:
        """The file that it was read from, or a `NoOriginalError` that says why not."""
        for source in await self._index.sources(scope, passage.collection):
            if self._originals and source.name == passage.metadata["path"]:
                return await self._originals.read(source, scope, self._settings.limits)
        raise NoOriginalError("the document lies on another server; open it there")

    async def collections(self, scope: Scope) -> list[str]:
        return sorted({*await self._index.collections(scope), *self._existing.collections(scope)})

    async def documents(self, scope: Scope, collection: str | None = None) -> list[StoredDocument]:
        return await self._index.documents(scope, collection)

    async def sources(self, scope: Scope) -> list[Source]:
        return await self._index.sources(scope)

    async def in_reach(self, scope: Scope, within: Within) -> list[StoredDocument]:
        """The stored documents that `within` lets a run read."""
        version = (await self._index.state(scope)).version
        known = self._listings.get((scope.brand, scope.granted))
        if known is None or known.version != version:
            shared = [each for each in await self._index.documents(scope) if not is_private(each.collection)]
            known = self._listings[scope.brand, scope.granted] = _Listing(version, shared)
            _trim(self._listings)
        visible = known.named(within.documents) if within.documents else known.documents
        visible = visible + await self._index.documents(scope, private_collection(scope))
        return visible if within == EVERYTHING else await asyncio.to_thread(_passing, visible, within)

    async def is_empty(self, scope: Scope) -> bool:
        return self._has_nothing(await self._index.state(scope), scope)

    async def current(self, passage_ids: Iterable[str], scope: Scope) -> set[str]:
        """Those of `passage_ids` that have been neither changed nor removed."""
        return {passage.id for passage in await self._by_ids(set(passage_ids), scope)}

    async def recall(self, found: Sequence[Evidence], scope: Scope) -> list[Passage]:
        """The passages that an earlier search gave, as it scored them, less any that have since changed."""
        scores = {source.passage_id: source.score for source in found if source.passage_id}
        current = {passage.id: passage for passage in await self._by_ids(scores, scope)}
        return [
            current[id].model_copy(update={"score": score}) for id, score in scores.items() if id in current
        ]

    async def tables(self, scope: Scope, within: Within = EVERYTHING) -> list[StoredTable]:
        tables = await table_database.named_tables(self._index, scope)
        return [table for table in tables if await table_database.in_reach(table, self._index, scope, within)]

    async def table_database(self, scope: Scope) -> Path:
        """A SQLite file with `tables` and nothing else, to open read-only. Ask again for each query."""
        return await table_database.table_database(self._index, scope)

    async def check(self, scope: Scope) -> list[Finding]:
        findings = await health.check(self._index, self._embedder.name, self._settings, scope)
        if self._existing.collections(scope):
            findings = [finding for finding in findings if finding != health.EMPTY]
        return findings + await self._existing.check(scope)

    async def close(self) -> None:
        await self._existing.close()
        await self._index.close()

    def _has_nothing(self, state: IndexState, scope: Scope) -> bool:
        return state.embedder is None and not self._existing.collections(scope)

    async def _by_ids(self, passage_ids: Collection[str], scope: Scope) -> list[Passage]:
        return await self._index.by_ids(passage_ids, scope) + await self._existing.by_ids(passage_ids, scope)

    async def _vocabulary(self, scope: Scope) -> Vocabulary:
        version = (await self._index.state(scope)).version
        known = self._vocabularies.get((scope.brand, scope.granted))
        if known is None or known[0] != version:
            shared = [each for each in await self._index.sources(scope) if not is_private(each.collection)]
            vocabulary = await asyncio.to_thread(Vocabulary, shared)
            known = self._vocabularies[scope.brand, scope.granted] = version, vocabulary
            _trim(self._vocabularies)
        return known[1]

    async def _require_collections(self, names: Sequence[str], scope: Scope) -> None:
        known = {source.collection for source in await self._index.sources(scope)}
        known |= self._existing.collections(scope)
        if known.isdisjoint(names):
            raise InputError(f"there is no collection {names[0]!r}; {did_you_mean(names[0], known)}")


def _trim(cache: dict[_Readers, Any]) -> None:
    """A company's people may be in very many combinations of groups."""
    if len(cache) > _READERS_CACHED:
        del cache[next(iter(cache))]


def _passing(documents: Sequence[StoredDocument], within: Within) -> list[StoredDocument]:
    collections, named, without = map(set, (within.collections, within.documents, within.without))
    tests = [
        (field.lower(), matcher(field.lower(), values), may_lack)
        for part, may_lack in ((within.where, False), (within.about, True))
        for field, values in part.items()
    ]
    return [
        each
        for each in documents
        if (not collections or each.collection in collections)
        and (not named or each.name in named)
        and each.name not in without
        and all(fits(each.metadata[field]) if field in each.metadata else may for field, fits, may in tests)
    ]
