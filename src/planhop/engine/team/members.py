"""A team as a run has it: each agent with the resources that works its tasks."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from planhop.core.evidence import Evidence
from planhop.core.tool import Tool, ToolContext
from planhop.memory.facts import Facts
from planhop.roles.consent import Consent
from planhop.roles.team.agent import CALLS, REQUEST, Agent, declared_tool
from planhop.roles.team.personal import PersonalGate, PersonalReader
from planhop.roles.team.rewording import Rewording
from planhop.roles.team.router import Router

if TYPE_CHECKING:
    from planhop.engine.run import Resources

_CALL = {"type": "object", "additionalProperties": {"type": "object"}}
_PARAMETERS = {
    "type": "object",
    "properties": {REQUEST: {"type": "string"}, CALLS: {"type": "array", "items": _CALL}},
    "required": [REQUEST],
}


@dataclass(frozen=True)
class Member:
    agent: Agent
    resources: Resources
    retrieve: Callable[[str], Awaitable[tuple[Evidence, ...]]] | None
    """`None` for an agent that declares no knowledge."""
    rewording: Rewording
    writes_replies: bool = False
    """Its model words what it found; otherwise code does."""


@dataclass(frozen=True)
class Noting:
    gate: PersonalGate
    reader: PersonalReader
    facts: Facts
    remember: Tool


@dataclass(frozen=True)
class Team:
    members: Mapping[str, Member]
    router: Router
    noting: Noting
    consent: Consent
    assist: bool = False

    @property
    def agents(self) -> list[Agent]:
        return [member.agent for member in self.members.values()]

    async def screened(self, message: str, context: ToolContext) -> str:
        for agent in self.agents:
            message = await agent.screen(message, context) if agent.screen else message
        return message

    def is_direct(self, name: str | None) -> bool:
        return any(each.name == name and each.direct for each in self.agents)


def as_tool(agent: Agent) -> Tool:
    """The loop runs the agent itself."""
    return declared_tool(agent.name, agent.purpose, _PARAMETERS)
