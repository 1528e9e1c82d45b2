"""What a run may use: its roles and tools and, in a team, each agent's own."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Collection, Mapping
from dataclasses import dataclass, field

from planhop.core.evidence import Evidence
from planhop.core.outline import SECTION
from planhop.core.tool import Tool, ToolContext
from planhop.engine.telemetry import Telemetry
from planhop.guards.guardrails import Guardrail
from planhop.memory.facts import Facts
from planhop.roles.consent import Consent
from planhop.roles.context import ContextLoader
from planhop.roles.outliner import Outliner
from planhop.roles.planner import Planning
from planhop.roles.reviewer import Reviewing
from planhop.roles.solver import Solver
from planhop.roles.team.agent import CALLS, REQUEST, Agent, declared_tool
from planhop.roles.team.personal import PersonalGate, PersonalReader
from planhop.roles.team.rewording import Rewording
from planhop.roles.team.router import Router

_CALL = {"type": "object", "additionalProperties": {"type": "object"}}
_PARAMETERS = {
    "type": "object",
    "properties": {REQUEST: {"type": "string"}, CALLS: {"type": "array", "items": _CALL}},
    "required": [REQUEST],
}
SECTION_TOOL = declared_tool(
    SECTION,
    "A section of a report.",
    {"type": "object", "properties": {"heading": {"type": "string"}, "question": {"type": "string"}}},
)


@dataclass(frozen=True)
class Resources:
    """Everything that a run may use."""

    context: ContextLoader
    planner: Planning
    reviewer: Reviewing
    executor: Reviewing
    """Chooses the actions of a child run."""
    reader: Solver
    """Says what such a run has found."""
    solver: Solver
    outliner: Outliner
    tools: Mapping[str, Tool]
    guardrails: Guardrail
    still_current: Callable[[Collection[str]], Awaitable[set[str]]]
    """Which of these passage ids the index still holds."""
    preapproved: Collection[str] = ()
    telemetry: Telemetry = field(default_factory=Telemetry)
    team: Team | None = None
    """Set when `tools` are its agents."""
    dry_run: bool = False
    """Writes are approved and recorded as ever, and are not sent."""
    contained: Collection[object] = ()
    """The `call` of each write that reaches nothing outside a dry run's own store, and so is sent."""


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

    def drafts(self, given: Collection[str], *, taken: bool = False) -> bool:
        """Whether a run with these agents ends in a draft. A direct agent's channel keeps its own."""
        return (self.assist or taken) and not any(map(self.is_direct, given))

    def is_direct(self, name: str | None) -> bool:
        return any(each.name == name and each.direct for each in self.agents)


def as_tool(agent: Agent) -> Tool:
    """The loop runs the agent itself."""
    return declared_tool(agent.name, agent.purpose, _PARAMETERS)
