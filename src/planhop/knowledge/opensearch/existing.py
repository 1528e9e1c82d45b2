"""The user's own indices as knowledge. They are read where they are, and nothing of them is kept."""

import asyncio
from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import chain
from typing import Any

from planhop.core.errors import PlanhopError
from planhop.core.scope import Access, Scope
from planhop.knowledge.chunking import cut
from planhop.knowledge.digests import digest_of
from planhop.knowledge.opensearch.cluster import Cluster
from planhop.knowledge.opensearch.hits import fields_in, matching, name_of, texts_in
from planhop.knowledge.passage import Passage
from planhop.knowledge.report import Finding
from planhop.knowledge.settings import ExistingIndexSettings, KnowledgeSettings
from planhop.knowledge.terms import matches
from planhop.knowledge.within import Within, date_in, has_wildcard, range_in, value_matches

_MOST_CHARACTERS = 200_000
"""Of one document."""
_MOST_HITS = 100
_FIRST_SIFTED, _MOST_SIFTED = 1000, 10_000
"""Hits whose name, title and date are held against a filter. OpenSearch gives no more than the second."""
_LONGEST_TITLE = 300
_FIELDS = ("path", "title", "date")
"""The metadata that such a document has."""


class ExistingIndices:
    """Every method sees only the indices that its `scope` may read. One that is down is a `StoreError`."""

    def __init__(self, settings: KnowledgeSettings, access: Access) -> None:
        self._access = access
        self._all = [_Index(name, each, settings.chunk_characters) for name, each in settings.indices.items()]

    def collections(self, scope: Scope) -> set[str]:
        return {index.collection for index in self._of(scope)}

    async def rankings(self, query: str, scope: Scope, within: Within, k: int) -> list[list[Passage]]:
        """For each index, up to `k` passages, best first."""
        return await asyncio.gather(*(index.search(query, within, k) for index in self._of(scope)))

    async def passages(self, documents: Collection[str], scope: Scope) -> list[Passage]:
        """Each document's in reading order."""
        return [*chain(*await asyncio.gather(*(index.read(documents) for index in self._of(scope))))]

    async def by_ids(self, passage_ids: Collection[str], scope: Scope) -> list[Passage]:
        """Those that have been neither changed nor removed."""
        documents = {name for name in map(_document_in, passage_ids) if name}
        return [passage for passage in await self.passages(documents, scope) if passage.id in passage_ids]

    async def check(self, scope: Scope) -> list[Finding]:
        return [finding for index in self._of(scope) if (finding := await index.check())]

    async def close(self) -> None:
        await asyncio.gather(*(index.cluster.close() for index in self._all))

    def _of(self, scope: Scope) -> list["_Index"]:
        of_brand = (index for index in self._all if index.settings.brand == scope.brand)
        return [index for index in of_brand if self._access.allows(scope, index.collection)]


class _Index:
    def __init__(self, name: str, settings: ExistingIndexSettings, chunk_characters: int) -> None:
        self.settings = settings
        self.collection = settings.collection or name
        self._table = f"knowledge.indices.{name}"
        self.cluster = Cluster(settings, self._table)
        self._chunk_characters = chunk_characters
        self._titles = [settings.title] if settings.title else []
        self._described = [*filter(None, (settings.title, settings.date))]

    async def search(self, query: str, within: Within, k: int) -> list[Passage]:
        if self.collection not in (within.collections or [self.collection]) or any(
            field.lower() not in _FIELDS for field in within.where
        ):
            return []
        wanted = {"must": matching(query, [*self.settings.text, *(f"{name}^2" for name in self._titles)])}
        if within.documents:
            if not (only := _named(within.documents)):
                return []
            wanted["filter"] = only
        if without := _named(within.without):
            wanted["must_not"] = without
        found, size = {"bool": wanted}, min(k, _MOST_HITS)
        if any(field.lower() in _FIELDS for field in (*within.where, *within.about)):
            if not (passing := _named(await self._sifted(found, within, size))):
                return []
            found = _filtered(found, [passing])
        documents = await self._documents(found, size)
        documents = [passages for passages in documents if _passes(passages[0].metadata, within)]
        return (await asyncio.to_thread(_best_first, query, documents))[:k]

    async def _sifted(self, query: Mapping[str, Any], within: Within, size: int) -> list[str]:
        """The names of the best hits that pass. OpenSearch can only narrow them: it matches in other ways."""
        names: dict[str, None] = {}
        narrowed = _filtered(query, self._narrowing(within))
        for each, most in ((query, _FIRST_SIFTED), (narrowed, _MOST_SIFTED)):
            hits = await self._hits(each, most, self._described)
            names |= dict.fromkeys(await asyncio.to_thread(self._passing, hits, within))
            if len(names) >= size or len(hits) < most:
                return [*names][:size]
        raise self.cluster.failure(
            f"has {_MOST_SIFTED:,} hits or more in {self.settings.index}, too many to filter in this way",
            "give whole paths or titles, or name the collections to search",
        )

    def _passing(self, hits: Iterable[Mapping[str, Any]], within: Within) -> list[str]:
        return [name_of(hit) for hit in hits if _passes(self._metadata(hit), within)]

    def _narrowing(self, within: Within) -> list[dict[str, Any]]:
        clauses = []
        for is_strict, filters in ((True, within.where), (False, within.about)):
            for field, wanted in filters.items():
                if field.lower() == "path" and not any(map(has_wildcard, wanted)):
                    clauses.append(_at_paths(wanted))
                elif field.lower() == "title" and (self._titles or is_strict):
                    each = [clause for name in self._titles for clause in _titled(name, wanted, is_strict)]
                    clauses.append({"bool": {"should": each}} if each else {"match_none": {}})
                elif field.lower() == "date" and is_strict:
                    clauses.append(_dated(self.settings.date, wanted))
        return clauses

    async def read(self, documents: Collection[str]) -> list[Passage]:
        names, passages = sorted(documents), []
        for start in range(0, len(names), _MOST_HITS):
            if query := _named(names[start : start + _MOST_HITS]):
                passages += [*chain(*await self._documents(query, _MOST_HITS))]
        # A query on `_index` also takes an alias, which is no document's name.
        return [passage for passage in passages if passage.document in documents]

    async def check(self) -> Finding | None:
        settings, mend = self.settings, f"correct [{self._table}]"
        try:
            await self.cluster.search(settings.index, {"size": 0})
            mappings = await self.cluster.call("GET", f"{settings.index}/_mapping")
        except PlanhopError as error:
            problem, _, mend = str(error).rpartition("; ")
            return Finding(problem=problem, mend=mend)
        if not mappings:
            return Finding(problem=f"OpenSearch has no index {settings.index}", mend=mend)
        known = fields_in(mappings)
        if lacking := [name for name in (*settings.text, *self._described) if name not in known]:
            return Finding(problem=f"the index {settings.index} has no field {lacking[0]}", mend=mend)
        return None

    async def _documents(self, query: Mapping[str, Any], size: int) -> list[list[Passage]]:
        hits = await self._hits(query, size, [*self.settings.text, *self._described])
        return await asyncio.to_thread(lambda: [*filter(None, map(self._passages, hits))])

    async def _hits(self, query: Mapping[str, Any], size: int, fields: list[str]) -> list[Mapping[str, Any]]:
        """Always by the name in the settings, so that an alias's filter holds."""
        body = {"size": size, "query": query, "_source": fields or False, "track_total_hits": False}
        reply = await self.cluster.search(self.settings.index, body, allow_no_indices="false")
        return list(reply["hits"]["hits"])

    def _metadata(self, hit: Mapping[str, Any]) -> dict[str, str]:
        texts = [*texts_in(hit.get("_source"))]
        title = " ".join(text for field, text in texts if field in self._titles)
        date = next((date_in(text) for field, text in texts if field == self.settings.date), "")
        metadata = {"path": name_of(hit), "title": title[:_LONGEST_TITLE], "date": date}
        return {field: value for field, value in metadata.items() if value}

    def _passages(self, hit: Mapping[str, Any]) -> list[Passage]:
        texts = defaultdict(list)
        for field, text in texts_in(hit.get("_source")):
            texts[field].append(text)
        whole = "\n\n".join(text for field in self.settings.text for text in texts[field])[:_MOST_CHARACTERS]
        metadata = self._metadata(hit)
        name, title = metadata["path"], metadata.get("title", "")
        pieces = dict.fromkeys(whole[start:end] for start, end in cut(whole, self._chunk_characters))
        return [
            Passage(
                id=_passage_id(name, self.collection, title, text),
                document=name,
                text=text,
                title=title,
                collection=self.collection,
                metadata=metadata,
            )
            for text in pieces
        ]


def _passage_id(document: str, *content: str) -> str:
    """It holds the document's name, so that any process can read the passage again from its id alone."""
    return f"{digest_of(*content).hex()[:16]}.{urlsafe_b64encode(document.encode()).decode()}"


def _document_in(passage_id: str) -> str:
    with suppress(ValueError):
        return urlsafe_b64decode(passage_id.partition(".")[2]).decode()
    return ""


def _named(documents: Iterable[str]) -> dict[str, Any]:
    """A query for these documents; empty if none of them can be in an index."""
    ids = defaultdict(list)
    for index, _, key in (name.partition("/") for name in documents):
        if index and key and not {"*", ":"} & set(index):  # either has a meaning in a query on `_index`
            ids[index].append(key)
    each = [
        {"bool": {"filter": [{"term": {"_index": index}}, {"ids": {"values": keys}}]}}
        for index, keys in ids.items()
    ]
    return {"bool": {"should": each}} if each else {}


def _filtered(query: Mapping[str, Any], filters: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    return {"bool": {"must": query, "filter": filters}}


def _at_paths(paths: Sequence[str]) -> dict[str, Any]:
    """A path may be a document's name, its id or its index."""
    paths = [path.removeprefix("./").strip("/") for path in paths]
    indices = [path.lower() for path in paths if not {"/", ":"} & set(path)]
    each = [_named(paths), {"ids": {"values": paths}}, {"terms": {"_index": indices}}]
    return {"bool": {"should": [*filter(None, each)]}}


def _titled(field: str, titles: Sequence[str], is_strict: bool) -> Iterator[dict[str, Any]]:
    """Whether the field is text or a keyword."""
    for title in map(str.strip, titles):
        yield {"match": {field: {"query": title, "operator": "and", "lenient": True}}}
        yield {"term": {field: {"value": title, "case_insensitive": True}}}
    if not is_strict:
        yield {"bool": {"must_not": {"exists": {"field": field}}}}


def _dated(field: str | None, wanted: Sequence[str]) -> dict[str, Any]:
    """By whole years and a day more, whatever the field's precision and time zone."""
    each = []
    for first, last in filter(None, (range_in(one) or range_in(f"{one}..{one}") for one in wanted)):
        bounds = {"gte": f"{int(first[:4]) - 1:04}-12-31"} if first else {}
        bounds |= {"lte": f"{int(last[:4]) + 1:04}-01-02"} if "" < last < "9999" else {}
        each.append({"range": {field: bounds | {"format": "uuuu-MM-dd"}}})
    return {"bool": {"should": each}} if field and each else {"match_none": {}}


def _passes(metadata: Mapping[str, str], within: Within) -> bool:
    def has(field: str, wanted: Sequence[str]) -> bool:
        return field in metadata and any(value_matches(field, one, metadata[field]) for one in wanted)

    return all(has(field.lower(), wanted) for field, wanted in within.where.items()) and all(
        has(field.lower(), wanted) or field.lower() not in metadata for field, wanted in within.about.items()
    )


def _best_first(query: str, documents: Sequence[Sequence[Passage]]) -> list[Passage]:
    """OpenSearch ranks documents. A good one's second passage comes before a poor one's first."""
    scores = iter(matches(query, [passage.text for passages in documents for passage in passages]))
    places = []
    for rank, passages in enumerate(documents, start=2):
        scored = sorted(((next(scores), passage) for passage in passages), key=lambda pair: -pair[0])
        worth_reading = [passage for score, passage in scored if score] or [passages[0]]
        places += [(rank * turn, passage) for turn, passage in enumerate(worth_reading, start=1)]
    return [passage for _, passage in sorted(places, key=lambda pair: pair[0])]
