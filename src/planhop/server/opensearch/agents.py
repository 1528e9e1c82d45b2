"""An agent as it is registered, and where it is kept."""

import json
from typing import Annotated

from pydantic import AfterValidator, Field, JsonValue

from planhop.core.record import Record
from planhop.server.api.bodies import Body
from planhop.store.database import Connection, Store
from planhop.store.registrations import SCHEMA

PLANNING, CONVERSATIONAL = "plan_execute_and_reflect", "conversational"

_MOST_TOOLS = 100
_LONGEST_PARAMETERS = 200_000


def _short(parameters: dict[str, JsonValue]) -> dict[str, JsonValue]:
    if len(json.dumps(parameters, ensure_ascii=False)) > _LONGEST_PARAMETERS:
        raise ValueError(f"it is over {_LONGEST_PARAMETERS:,} characters as JSON; shorten it")
    return parameters


Parameters = dict[str, JsonValue]
_Label = Annotated[str, Field(max_length=200)]
FewParameters = Annotated[dict[_Label, JsonValue], Field(max_length=100), AfterValidator(_short)]
"""For a request. An agent that is stored already opens whatever it holds."""
_Prose = Annotated[str, Field(max_length=8000)]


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
