"""How one agent plans its own task."""

from collections.abc import Awaitable, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

from planhop.core.errors import ModelError, PlanError, PlanhopError, ToolError
from planhop.core.findings import Findings
from planhop.core.plan import HAND_OFF, LOOKUP, READ, SAY, Plan, as_written, single_step
from planhop.core.plan_check import check_plan
from planhop.core.scope import Scope
from planhop.core.tool import Tool
from planhop.core.usage import Meter
from planhop.models.chat import ChatModel
from planhop.roles.planner import Planning
from planhop.roles.proposal import Proposal
from planhop.roles.revision import renumbered
from planhop.roles.team.agent import REFUSAL, Agent, Call, Menu, Task
from planhop.roles.team.reader import Reader
from planhop.roles.team.tasks import Tasks
from planhop.roles.tool_menu import added_tools

T = TypeVar("T")


@dataclass(frozen=True)
class AgentPlanner:
    agent: Agent
    model: ChatModel
    general: Planning
    reader: Reader
    tasks: Tasks

    async def plan(
        self, findings: Findings, tools: Mapping[str, Tool], scope: Scope, meter: Meter
    ) -> Proposal:
        agent = self.agent
        if agent.plan or agent.menu:
            task = await self.tasks.of(findings, scope, capable=self.model.capable)
            if agent.plan and (plan := await self._contained(agent.plan(task))):
                return Proposal(check_plan(plan, tools), "fixed")
            if agent.menu:
                return await self._from_calls(agent.menu, findings, task, tools, meter)
        if READ in tools and LOOKUP not in tools and not added_tools(tools):  # it has only others' findings
            return Proposal(single_step(READ, topic=findings.question), "fixed")
        return await self.general.plan(findings, tools, scope, meter)

    async def _from_calls(
        self, menu: Menu, findings: Findings, task: Task, tools: Mapping[str, Tool], meter: Meter
    ) -> Proposal:
        """A task that was sent by name, or handed over, has not been read for this agent yet."""
        name, language = self.agent.name, findings.language
        calls = [Call(use, arguments) for each in findings.calls for use, arguments in each.items()]
        if not calls and menu.shortcut and task.handed_by != name and (call := await menu.shortcut(task)):
            calls = [call]
        if not calls:
            language, calls = await self._read(findings, task, meter)
        own = [each for each in calls if self.reader.owners.get(each.name) == name]
        if own:
            plan = await self._contained(menu.steps(own, task))
            for remark in [each for each in calls if each.name == SAY and each not in own][:1]:
                plan = Plan(
                    (*single_step(SAY, text=str(remark.arguments["text"])).steps, *renumbered(plan, 1).steps)
                )
        else:
            to = self.reader.owners.get(calls[0].name, REFUSAL)
            theirs: list[Any] = [{e.name: e.arguments} for e in calls if self.reader.owners.get(e.name) == to]
            plan = single_step(HAND_OFF, agent=to, reason=f"it is for {to}", calls=theirs)
        return Proposal(check_plan(plan, tools), "fixed", language=language)

    async def _read(self, findings: Findings, task: Task, meter: Meter) -> tuple[str, list[Call]]:
        name = self.agent.name
        among = {name, REFUSAL, *(self.agent.handoffs if task.handed_by in ("", name) else ())}
        try:
            reading = await self.reader.read(self.model, findings, task, among, meter)
        except (ModelError, PlanError):
            if name != REFUSAL:
                raise
            return findings.language, [Call("decline")]
        calls = [Call(s.use, {k: as_written(v) for k, v in s.arguments.items()}) for s in reading.calls]
        return reading.language or findings.language, calls

    async def _contained(self, planning: Awaitable[T]) -> T:
        try:
            return await planning
        except PlanhopError:
            raise
        except Exception as error:
            raise ToolError(f"the planner of {self.agent.name} raised {type(error).__name__}") from error
