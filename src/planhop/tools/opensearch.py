"""Lists, describes and searches the OpenSearch indices that the settings allow. Nothing here writes."""

import asyncio
import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from pydantic import JsonValue

from planhop.core.errors import ToolError, did_you_mean
from planhop.core.evidence import Evidence
from planhop.core.tool import Outcome, Tool
from planhop.knowledge.chunking import cut
from planhop.knowledge.opensearch.cluster import Cluster, ClusterError
from planhop.knowledge.opensearch.hits import fields_in, matching, name_of, texts_in
from planhop.knowledge.terms import matches
from planhop.tools.function import tool
from planhop.tools.results import outcome_of
from planhop.tools.settings import OpenSearchSettings

_MOST_LISTED = 100
_MOST_FIELDS_SEARCHED = 24
_MOST_CONDITIONS = 100
_LONGEST_VALUE = 900
_MOST_READ = 200_000
_LONGEST_EVIDENCE = 3000
_WORDED = ("text", "match_only_text", "keyword")
_BOUNDS = frozenset({"gt", "gte", "lt", "lte"})
_WHERE = 'where takes fields and values, as in where={"status": "open", "price": {"lte": 20}}'


class IndexTools:
    """A model's words go into requests as values only. An index is always one that the cluster has listed."""

    def __init__(self, settings: OpenSearchSettings) -> None:
        self._settings = settings
        self._cluster = Cluster(settings, "tools.opensearch")

    async def tools(self) -> list[Tool]:
        await self._cluster.open()
        search = tool(self.opensearch_search, examples=("Search for entries that mention this",))
        hit = {"index": {"type": "string"}, "id": {"type": "string"}, "source": {"type": "object"}}
        return [
            tool(self.opensearch_indices, examples=("Which indices are there?",)),
            tool(self.opensearch_mapping, examples=("What fields does this index have?",)),
            replace(
                search,
                description=f"{search.description} {self._settings.description}".strip(),
                returns={"type": "array", "items": {"type": "object", "properties": hit}},
            ),
        ]

    async def close(self) -> None:
        await self._cluster.close()

    async def opensearch_indices(self) -> Outcome:
        """List the OpenSearch indices, with the count of documents in each."""
        with _as_tool_errors():
            names = await self._allowed()
            listed = names[:_MOST_LISTED]
            counting = json.dumps({"size": 0, "track_total_hits": True})
            body = "".join(f"{json.dumps({'index': name})}\n{counting}\n" for name in listed)
            replies = (await self._cluster.call("POST", "_msearch", body))["responses"]
        value: JsonValue = [
            {"index": name, "documents": reply["hits"]["total"]["value"] if "hits" in reply else None}
            for name, reply in zip(listed, replies, strict=True)
        ]
        note = f"only {len(listed)} of {len(names):,} indices are listed" if listed != names else ""
        return Outcome(value=value, note=note)

    async def opensearch_mapping(self, index: str) -> dict[str, str]:
        """Give the mapping of an OpenSearch index: its fields and their types."""
        with _as_tool_errors():
            return await self._fields(await self._target(index))

    async def opensearch_search(
        self, query: str, index: str = "", where: dict[str, JsonValue] | None = None
    ) -> Outcome:
        """Find the records in OpenSearch that hold some words.

        Args:
            query: Plain words. If it is empty, every document fits.
            index: By default, all.
            where: For each field: a value, a list of values, or bounds such as {"gte": 10, "lt": 20}.
        """
        with _as_tool_errors():
            target = await self._target(index)
            fields = await self._fields(target)
            wanted = {"must": _words(query, fields), "filter": _conditions(where or {}, fields)}
            body = {"size": self._settings.results, "query": {"bool": wanted}}
            found = (await self._cluster.search(target, body))["hits"]
        return await asyncio.to_thread(_outcome, found, query)

    async def _allowed(self) -> list[str]:
        found = await self._cluster.call("GET", f"_resolve/index/{','.join(self._settings.indices)}")
        names = sorted(
            each["name"]
            for kind in ("indices", "aliases", "data_streams")
            for each in found.get(kind, ())
            if not each["name"].startswith(".") and "closed" not in each.get("attributes", ())
        )
        if not names:
            raise ToolError("OpenSearch has none of the allowed indices; check tools.opensearch.indices")
        return names

    async def _target(self, index: str) -> str:
        """With no `index`, the settings' own patterns stand for their indices, which may be very many."""
        names = await self._allowed()
        if not index:
            present = [each for each in self._settings.indices if "*" in each or each in names]
            return ",".join([*present, "-.*"] if any(each[0] == "*" for each in present) else present)
        if index not in names:
            raise ToolError(f"there is no index {index[:100]!r} to read; {did_you_mean(index[:100], names)}")
        return index

    async def _fields(self, target: str) -> dict[str, str]:
        return fields_in(await self._cluster.call("GET", f"{target}/_mapping"))


@contextmanager
def _as_tool_errors() -> Iterator[None]:
    try:
        yield
    except ClusterError as error:
        raise ToolError(str(error)) from None


def _words(query: str, fields: Mapping[str, str]) -> dict[str, Any]:
    if not query.strip():
        return {"match_all": {}}
    worded = [name for kind in _WORDED for name in fields if fields[name] == kind]
    return matching(query, worded[:_MOST_FIELDS_SEARCHED]) if worded else {"match_none": {}}


def _conditions(where: Mapping[str, JsonValue], fields: Mapping[str, str]) -> list[dict[str, Any]]:
    conditions: list[dict[str, Any]] = []
    if sum(len(wanted) if isinstance(wanted, list) else 1 for wanted in where.values()) > _MOST_CONDITIONS:
        raise ToolError(f"where has over {_MOST_CONDITIONS} values; give fewer")
    for field, wanted in where.items():
        if field not in fields:
            raise ToolError(f"there is no field {field[:100]!r}; {did_you_mean(field[:100], fields)}")
        if isinstance(wanted, dict):
            if not wanted or not _BOUNDS.issuperset(wanted):
                raise ToolError(_WHERE)
            conditions.append({"range": {field: {bound: _plain(value) for bound, value in wanted.items()}}})
        else:
            values = wanted if isinstance(wanted, list) and wanted else [wanted]
            conditions.append({"bool": {"should": [{"match_phrase": {field: _plain(v)}} for v in values]}})
    return conditions


def _plain(value: JsonValue) -> JsonValue:
    if value is None or isinstance(value, dict | list) or len(str(value)) > _LONGEST_VALUE:
        raise ToolError(_WHERE)
    return value


def _outcome(found: Mapping[str, Any], query: str) -> Outcome:
    if not (hits := found["hits"]):
        return Outcome(found=False, note="no document in OpenSearch fits")
    sources = [_shortened(hit.get("_source", {}), query) for hit in hits]
    outcome = outcome_of(
        [
            {"index": hit["_index"], "id": hit["_id"], "source": s}
            for hit, s in zip(hits, sources, strict=True)
        ]
    )
    assert isinstance(outcome.value, list)
    given, total = len(outcome.value), found["total"]
    evidence = tuple(
        Evidence(
            document=name_of(hit),
            text="\n".join(f"{field}: {text}" for field, text in texts_in(source))[:_LONGEST_EVIDENCE],
        )
        for hit, source in zip(hits[:given], sources, strict=False)
    )
    least = "at least " if total["relation"] != "eq" else ""
    note = f"these are {given} of {least}{total['value']:,} that fit" if total["value"] > given else ""
    return outcome.model_copy(update={"evidence": evidence, "note": note or outcome.note})


def _shortened(value: Any, query: str) -> Any:
    """A long text gives way to the part of it that best fits `query`."""
    if isinstance(value, dict):
        return {key: _shortened(inner, query) for key, inner in value.items()}
    if isinstance(value, list):
        return [_shortened(inner, query) for inner in value]
    if not isinstance(value, str) or len(value) <= _LONGEST_VALUE:
        return value
    parts = [value[start:end] for start, end in cut(value[:_MOST_READ], _LONGEST_VALUE)] or [""]
    scores = matches(query, parts)
    return parts[scores.index(max(scores))]
