"""A team as a run has it: each agent with the crew that works its tasks."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from planhop.core.errors import ToolError
from planhop.core.evidence import Evidence
from planhop.core.tool import Arguments, Outcome, Tool, ToolContext
from planhop.memory.facts import Facts
from planhop.roles.team.agent import Agent
from planhop.roles.team.personal import PersonalGate, PersonalReader
from planhop.roles.team.planner import REQUEST
from planhop.roles.team.router import Router

if TYPE_CHECKING:
    from planhop.engine.run import Crew

_PARAMETERS = {"type": "object", "properties": {REQUEST: {"type": "string"}}, "required": [REQUEST]}


@dataclass(frozen=True)
class Member:
    agent: Agent
    crew: Crew
    retrieve: Callable[[str], Awaitable[tuple[Evidence, ...]]] | None
    """`None` for an agent that declares no knowledge."""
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
    """So that a team's plan is parsed and checked as any other. The loop runs the agent itself."""

    async def call(arguments: Arguments, context: ToolContext) -> Outcome:
        raise ToolError(f"{agent.name} is an agent, and runs only in its team")

    return Tool(agent.name, agent.purpose, _PARAMETERS, call)
