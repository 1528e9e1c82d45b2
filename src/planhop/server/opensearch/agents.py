"""An agent as it is registered, where it is kept, and which of our tools its tool types stand for."""

import json
from collections.abc import Sequence
from typing import Annotated

from pydantic import AfterValidator, Field, JsonValue

from planhop.core.plan import LOOKUP, READ, SEARCH, TABLES
from planhop.core.record import Record
from planhop.knowledge.within import Within
from planhop.server.api.bodies import Body
from planhop.server.compatibility import Refusal, unsupported
from planhop.store.database import Connection, Store
from planhop.store.registrations import SCHEMA

PLANNING, CONVERSATIONAL = "plan_execute_and_reflect", "conversational"

_MOST_TOOLS = 100
_LONGEST_PARAMETERS = 200_000

Parameters = dict[str, JsonValue]
_Label = Annotated[str, Field(max_length=200)]
_Prose = Annotated[str, Field(max_length=8000)]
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


def _short(parameters: dict[str, JsonValue]) -> dict[str, JsonValue]:
    if len(json.dumps(parameters, ensure_ascii=False)) > _LONGEST_PARAMETERS:
        raise ValueError(f"it is over {_LONGEST_PARAMETERS:,} characters as JSON; shorten it")
    return parameters


FewParameters = Annotated[dict[_Label, JsonValue], Field(max_length=100), AfterValidator(_short)]
"""For a request. An agent that is stored already opens whatever it holds."""


class Llm(Record):
    model_id: _Label
    parameters: Parameters = {}


class AgentMemory(Record):
    type: _Label


class AgentTool(Record):
    type: _Label
    name: _Label | None = None
    description: _Prose | None = None
    parameters: Parameters = {}
    attributes: Parameters = {}


class Registration(Body):
    name: Annotated[_Label, Field(min_length=1)]
    type: _Label
    description: _Prose | None = None
    llm: Llm
    memory: AgentMemory | None = None
    parameters: Parameters = {}
    tools: tuple[AgentTool, ...] = ()
    app_type: _Label | None = None


class _NewLlm(Llm):
    parameters: FewParameters = {}


class _NewTool(AgentTool):
    parameters: FewParameters = {}
    attributes: FewParameters = {}


class NewRegistration(Registration):
    llm: _NewLlm
    parameters: FewParameters = {}
    tools: tuple[_NewTool, ...] = Field((), max_length=_MOST_TOOLS)


class Registered(Record):
    agent: Registration
    created_at: float


class Agents:
    """An agent is visible to every user of its brand, and to no other."""

    def __init__(self, store: Store) -> None:
        self._database = store.database(SCHEMA)

    async def save(self, brand: str, agent_id: str, registered: Registered) -> None:
        row = (brand, agent_id, registered.model_dump_json(exclude_unset=True))
        await self._database.write(lambda db: db.execute("INSERT INTO agents VALUES (?, ?, ?)", row))

    async def get(self, brand: str, agent_id: str) -> Registered | None:
        def load(db: Connection) -> Registered | None:
            row = db.execute(
                "SELECT body FROM agents WHERE brand = ? AND id = ?", (brand, agent_id)
            ).fetchone()
            return Registered.model_validate(json.loads(row[0])) if row else None

        return await self._database.read(load)

    async def delete(self, brand: str, agent_id: str) -> bool:
        delete = "DELETE FROM agents WHERE brand = ? AND id = ?"
        return await self._database.write(lambda db: db.execute(delete, (brand, agent_id)).rowcount) > 0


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
