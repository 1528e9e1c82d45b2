"""OpenSearch's tool types as our tools. An index is a collection, or one of `[tools.opensearch]`."""

from collections.abc import Sequence

from planhop.core.plan import LOOKUP, READ, SEARCH, TABLES
from planhop.knowledge.within import Within
from planhop.server.openai_models import Refusal, unsupported
from planhop.server.opensearch.agents import AgentTool

SEARCH_INDEX, LIST_INDEX, INDEX_MAPPING = "SearchIndexTool", "ListIndexTool", "IndexMappingTool"
TOOLS_OF = {
    SEARCH_INDEX: (LOOKUP, READ, SEARCH, TABLES, "open", "find", "documents"),
    LIST_INDEX: ("list_indexes",),
    INDEX_MAPPING: ("index_mapping",),
}
_IN_A_CLUSTER = {
    SEARCH_INDEX: "opensearch_search",
    LIST_INDEX: "opensearch_indices",
    INDEX_MAPPING: "opensearch_mapping",
}
"""These reach all that the settings allow, so an agent that is held to some collections has none of them."""
_MOST_INDEXES, _LONGEST_NAME = 1000, 200
ARITHMETIC = ("compare", "calculate", "filter", "best")


def reach_of(tools: Sequence[AgentTool]) -> tuple[frozenset[str], Within]:
    """The names of the tools that an agent may use, none of which writes, and what they may read."""
    indexes: list[list[str]] = []
    for place, each in enumerate(tools):
        if each.type not in TOOLS_OF:
            raise unsupported(f"tools[{place}].type {each.type}", f"choose from {', '.join(TOOLS_OF)}")
        for name in each.parameters:
            if (each.type, name) != (SEARCH_INDEX, "index"):
                raise unsupported(f"tools[{place}].parameters.{name[:100]}")
        if each.type == SEARCH_INDEX:
            indexes.append(_indexes(each, f"tools[{place}].parameters.index"))
    collections = sorted({name for names in indexes for name in names}) if all(indexes) else []
    names = [name for each in tools for name in TOOLS_OF[each.type]]
    if not collections:
        names += [_IN_A_CLUSTER[each.type] for each in tools]
    return frozenset([*names, *ARITHMETIC]), Within(collections=tuple(collections))


def _indexes(search: AgentTool, field: str) -> list[str]:
    if "index" not in search.parameters:
        return []
    index = search.parameters["index"]
    names = [name.strip() for name in index.split(",")] if isinstance(index, str) else [""]
    if not all(names) or any(sign in name for name in names for sign in "*$"):
        raise Refusal(field, f"{field} is wrong: it should be the names of collections, with commas between")
    if len(names) > _MOST_INDEXES or any(len(name) > _LONGEST_NAME for name in names):
        raise Refusal(field, f"{field} takes at most {_MOST_INDEXES:,} names of {_LONGEST_NAME} characters")
    return names


def type_of(use: str) -> str:
    return next((kind for kind, uses in TOOLS_OF.items() if use in (*uses, _IN_A_CLUSTER[kind])), use)
