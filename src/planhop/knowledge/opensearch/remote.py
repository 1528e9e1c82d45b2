"""The format of a store's index in OpenSearch, and every request that is made of it."""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from planhop.core.errors import StoreError
from planhop.knowledge.opensearch.cluster import Cluster
from planhop.knowledge.opensearch.rows import BLOCK, Stamps, Tally, label
from planhop.knowledge.settings import KeywordIndexSettings
from planhop.store.database import Store
from planhop.store.tokens import kept_token

FORMAT = 1
NO_INDEX = "index_not_found_exception"

_WRITE_SECONDS = 120
_MAPPINGS = {
    "_meta": {"format": FORMAT},
    "dynamic": "strict",
    "_source": {"excludes": ["words", "labels"]},  # the text is read from the store
    "properties": {
        "row": {"type": "long"},
        "stamp": {"type": "long", "index": False},
        "labels": {"type": "keyword", "doc_values": False},
        "words": {"type": "text", "analyzer": "stems", "index_options": "freqs"},
        "mark": {"type": "object", "enabled": False},
    },
}
# Terms arrive folded and spaced, so this only stems.
_ANALYSIS = {"analyzer": {"stems": {"tokenizer": "whitespace", "filter": ["porter_stem"]}}}

Clause = dict[str, Any]


class Remote:
    """Reached by an alias, so that a write can't bring a deleted index back without its mapping."""

    def __init__(self, store: Store, settings: KeywordIndexSettings) -> None:
        self.cluster = Cluster(settings, "knowledge.opensearch")
        self._store = store
        self._settings = settings
        self._alias = ""

    async def alias(self) -> str:
        if not self._alias:
            self._alias = f"{self._settings.index}-{(await kept_token(self._store, 'id'))[:12]}"
        return self._alias

    async def exists(self) -> bool:
        """An index of another format is refused."""
        alias = await self.alias()
        found = await self.cluster.call("GET", f"{alias}/_mapping", bearing=[NO_INDEX])
        for name, index in (found or {}).items():
            version = (
                index.get("mappings", {}).get("_meta", {}).get("format") if isinstance(index, dict) else 0
            )
            if not version:
                raise self.cluster.failure(f"has an index {name} that is not planhop's")
            if version != FORMAT:
                raise StoreError(
                    f"the OpenSearch index {name} has format {version}, and this planhop reads up to "
                    f"{FORMAT}; upgrade planhop to use it"
                )
        return bool(found)

    async def create(self) -> None:
        """Hidden, so that no pattern of the user's reads it. Another process may be making it too."""
        alias, settings = await self.alias(), self._settings
        sizes = {"number_of_shards": settings.shards, "number_of_replicas": settings.replicas}
        body = {
            "settings": sizes | {"hidden": True, "analysis": _ANALYSIS},
            "mappings": _MAPPINGS,
            "aliases": {alias: {"is_hidden": True}},
        }
        made = ["resource_already_exists_exception"]
        await self.cluster.call("PUT", f"{alias}-v{FORMAT}", body, bearing=made, seconds=_WRITE_SECONDS)

    async def refresh(self) -> None:
        await self.cluster.call("POST", f"{await self.alias()}/_refresh", seconds=_WRITE_SECONDS)

    async def tallies(self, brand: str) -> dict[int, Tally]:
        histogram = {"field": "row", "interval": BLOCK, "min_doc_count": 1}
        blocks = {"histogram": histogram, "aggs": {"stamps": {"sum": {"field": "stamp"}}}}
        body = {"size": 0, "query": {"bool": {"filter": _of(brand)}}, "aggs": {"blocks": blocks}}
        reply = await self.cluster.search(await self.alias(), body)
        return {
            int(each["key"]) // BLOCK: Tally(each["doc_count"], int(each["stamps"]["value"]))
            for each in reply["aggregations"]["blocks"]["buckets"]
        }

    async def stamps_in(self, brand: str, block: int) -> Stamps:
        rows = {"range": {"row": {"gte": block * BLOCK, "lt": (block + 1) * BLOCK}}}
        return await self._stamps({"size": BLOCK, "query": {"bool": {"filter": [_of(brand), rows]}}})

    async def best(self, terms: Sequence[str], brand: str, filters: Sequence[Clause], k: int) -> Stamps:
        """Best first. Words are weighed across all shards, so that their number does not change a rank."""
        query = {"bool": {"must": {"match": {"words": " ".join(terms)}}, "filter": [_of(brand), *filters]}}
        body = {"size": k, "query": query, "sort": ["_score", "row"]}
        return await self._stamps(body, search_type="dfs_query_then_fetch")

    async def put(self, brand: str, documents: Iterable[Mapping[str, Any]]) -> None:
        await self._bulk(
            line for each in documents for line in ({"index": {"_id": _id(brand, each["row"])}}, each)
        )

    async def delete(self, brand: str, rows: Iterable[int]) -> None:
        await self._bulk({"delete": {"_id": _id(brand, row)}} for row in rows)

    async def mark(self, brand: str) -> Any:
        """What `set_mark` was last given, or `None`."""
        body = {"ids": [_id(brand, "mark")]}
        [found] = (await self.cluster.call("POST", f"{await self.alias()}/_mget", body))["docs"]
        return found.get("_source", {}).get("mark")

    async def set_mark(self, brand: str, mark: Mapping[str, Any]) -> None:
        await self._bulk([{"index": {"_id": _id(brand, "mark")}}, {"mark": mark}])

    async def _stamps(self, body: Mapping[str, Any], **query: str) -> Stamps:
        reply = await self.cluster.search(await self.alias(), {**body, "track_total_hits": False}, **query)
        return {hit["_source"]["row"]: hit["_source"]["stamp"] for hit in reply["hits"]["hits"]}

    async def _bulk(self, lines: Iterable[Mapping[str, Any]]) -> None:
        if not (body := "".join(json.dumps(line) + "\n" for line in lines)):
            return
        path = f"{await self.alias()}/_bulk"
        reply = await self.cluster.call("POST", path, body, seconds=_WRITE_SECONDS, require_alias="true")
        for error in (done["error"] for item in reply["items"] for done in item.values() if "error" in done):
            raise self.cluster.failure(f"refused a write ({error.get('reason')})", kind=error.get("type"))


def _of(brand: str) -> Clause:
    return {"term": {"labels": label("brand", brand)}}


def _id(brand: str, row: int | str) -> str:
    return f"{label('brand', brand)}-{row}"
