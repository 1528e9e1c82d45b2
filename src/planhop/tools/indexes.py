"""The store's collections and their fields, as OpenSearch's agents list indexes and mappings."""

from collections import Counter

from planhop.core.errors import ToolError, did_you_mean
from planhop.core.scope import Scope
from planhop.core.tool import Tool
from planhop.knowledge.base import Knowledge
from planhop.knowledge.index import StoredDocument
from planhop.knowledge.within import Within
from planhop.tools.function import tool


def index_tools(knowledge: Knowledge, scope: Scope, within: Within) -> list[Tool]:
    async def documents() -> list[StoredDocument]:
        stored = await knowledge.documents(scope, None)
        return [each for each in stored if each.collection in (within.collections or [each.collection])]

    async def list_indexes() -> list[dict[str, str | int]]:
        """Lists the search indexes, with the count of documents in each index."""
        counts = Counter(each.collection for each in await documents())
        return [{"index": name, "documents": count} for name, count in sorted(counts.items())]

    async def index_mapping(index: str = "") -> dict[str, list[str]]:
        """Gives the mapping of a search index: its metadata fields."""
        fields: dict[str, set[str]] = {}
        for each in await documents():
            fields.setdefault(each.collection, {"text", "title"}).update(each.metadata)
        if index and index not in fields:
            raise ToolError(f"there is no index {index!r}; {did_you_mean(index, fields)}")
        return {name: sorted(found) for name, found in fields.items() if index in ("", name)}

    return [tool(list_indexes), tool(index_mapping)]
