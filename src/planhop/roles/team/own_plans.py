"""How one agent plans its own task."""

from collections.abc import Mapping

from planhop.core.errors import PlanhopError, ToolError
from planhop.core.findings import Findings
from planhop.core.plan import LOOKUP, READ, Plan, single_step
from planhop.core.plan_check import check_plan
from planhop.core.scope import Scope
from planhop.core.tool import Tool
from planhop.core.usage import Meter
from planhop.memory.store import Memory
from planhop.roles.listener import TURNS_RECALLED
from planhop.roles.planner import Planning
from planhop.roles.proposal import Proposal
from planhop.roles.team.agent import Agent, Task
from planhop.roles.tool_menu import added_tools


class AgentPlanner:
    def __init__(self, agent: Agent, general: Planning, memory: Memory, *, capable: bool) -> None:
        self._agent, self._general, self._memory, self._capable = agent, general, memory, capable

    async def plan(
        self, findings: Findings, tools: Mapping[str, Tool], scope: Scope, meter: Meter
    ) -> Proposal:
        if plan := await self._in_code(findings, scope):
            return Proposal(check_plan(plan, tools), "fixed")
        if READ in tools and LOOKUP not in tools and not added_tools(tools):  # it has only others' findings
            return Proposal(single_step(READ, topic=findings.question), "fixed")
        return await self._general.plan(findings, tools, scope, meter)

    async def _in_code(self, findings: Findings, scope: Scope) -> Plan | None:
        try:
            return await self._agent.plan(await self._task(findings, scope)) if self._agent.plan else None
        except PlanhopError:
            raise
        except Exception as error:
            raise ToolError(f"the planner of {self._agent.name} raised {type(error).__name__}") from error

    async def _task(self, findings: Findings, scope: Scope) -> Task:
        conversation, conversations = findings.conversation, self._memory.conversations
        return Task(
            findings.question,
            scope,
            conversation,
            turns=await conversations.recent(scope, conversation, TURNS_RECALLED) if conversation else (),
            facts=[fact.text for fact in await self._memory.facts.list(scope)],
            amends=findings.amends,
            handed_by=findings.handed_by,
            reason=findings.reason,
            capable=self._capable,
        )
