"""Gives each agent its own part of a message."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from planhop.core.errors import ModelError, PlanError
from planhop.core.findings import Findings
from planhop.core.plan import Expression, Plan, Step, single_step
from planhop.core.scope import Scope
from planhop.core.tool import Tool
from planhop.core.usage import Meter
from planhop.models.chat import ChatModel
from planhop.roles.proposal import Proposal
from planhop.roles.revision import renamed
from planhop.roles.team.agent import CALLS, HUMAN_TRANSFER, REFUSAL, REQUEST, Agent
from planhop.roles.team.reader import Reader, Reading
from planhop.roles.team.router import Router
from planhop.roles.team.tasks import Tasks

FEW_AGENTS = 2


@dataclass(frozen=True)
class TeamPlanner:
    model: ChatModel
    router: Router
    reader: Reader
    tasks: Tasks
    agents: Mapping[str, Agent]

    async def plan(
        self, findings: Findings, tools: Mapping[str, Tool], scope: Scope, meter: Meter
    ) -> Proposal:
        if direct := await self._direct(findings, tools):
            proposal = Proposal(single_step(direct[0], request=findings.question), "fixed", direct[1])
        else:
            proposal = await self._read(findings, tools, scope, meter)
        plan = _going_on(proposal.plan, findings, tools)
        return replace(proposal, plan=with_groundwork(plan, self.agents))

    async def _direct(self, findings: Findings, tools: Mapping[str, Tool]) -> tuple[str, str] | None:
        """The agent that gets the whole message with no model asked, and why."""
        message, previous = findings.question, findings.previous_agent
        for name, agent in self.agents.items():
            if name in tools and agent.claims and await agent.claims(message):
                return name, "the agent claims it"
        menus = {name: menu for name in tools.keys() - {REFUSAL} if (menu := self.agents[name].menu)}
        if menus:
            routed = [name for name, menu in menus.items() if menu.routed and not findings.history]
            plain = await self.router.beyond_doubt(message, tools) if routed else ""
            return (plain, "the router has no doubt") if plain in routed else None
        if findings.amends:  # after a confirmation, "the skirt" may be no search for skirts
            return None
        route = await self.router.best(message, tools, previous)
        if len(tools.keys() - {REFUSAL}) <= FEW_AGENTS:
            return route.agent, "the team is small"
        return (route.agent, "the router is sure") if route.sure else None

    async def _read(
        self, findings: Findings, tools: Mapping[str, Tool], scope: Scope, meter: Meter
    ) -> Proposal:
        task = await self.tasks.of(findings, scope, capable=self.model.capable)
        message, previous = findings.question, findings.previous_agent
        likely = None if self.model.capable else await self.router.shortlist(message, tools, previous)
        try:
            reading = await self.reader.read(self.model, findings, task, tools, meter, likely)
        except (ModelError, PlanError) as fault:
            route = await self.router.best(message, tools, previous)
            if not route.sure and (route.agent == REFUSAL or self.agents[route.agent].menu):
                raise
            return Proposal(single_step(route.agent, request=findings.question), "fallback", str(fault))
        plan = self._tasks(reading, findings.question)
        return Proposal(
            plan, "repaired" if reading.fault else "model", reading.fault, language=reading.language
        )

    def _tasks(self, reading: Reading, message: str) -> Plan:
        """An agent with a menu gets its calls as one task, so that its changes share one confirmation."""
        groups = self._grouped(reading.calls)
        needed = {name for call in reading.calls for name in call.needs}
        # One that others build on can't be put off, and nor can what it builds on.
        groups.sort(
            key=lambda group: (
                any(self.reader.actions[each.use].waits for each in group)
                and needed.isdisjoint(each.id for each in group)
            )
        )
        names = {call.id: f"E{number}" for number, group in enumerate(groups, 1) for call in group}
        steps = []
        for group in groups:
            agent = self.agents[self.reader.owners[group[0].use]]
            arguments: dict[str, Expression] = {REQUEST: message}
            if agent.menu:
                asked = [text for each in group if isinstance(text := each.arguments.get("question"), str)]
                arguments[REQUEST] = " ".join(asked) if asked and len(groups) > 1 else message
                arguments[CALLS] = [{each.use: {**each.arguments}} for each in group]
            elif len(groups) > 1 or self.model.capable:
                arguments = group[0].arguments
            steps.append(renamed(Step(group[0].id, agent.name, arguments), names))
        return Plan(tuple(steps))

    def _grouped(self, calls: Sequence[Step]) -> list[list[Step]]:
        groups: dict[object, list[Step]] = {}
        for call in calls:
            owner = self.reader.owners[call.use]
            joins = self.agents[owner].menu and not call.needs
            key = (owner, self.reader.actions[call.use].waits) if joins else call.id
            groups.setdefault(key, []).append(call)
        return [*groups.values()]


def _going_on(plan: Plan, findings: Findings, tools: Mapping[str, Tool]) -> Plan:
    """Someone who was being passed to a person, and asked something else meanwhile, still wants one."""
    was_waiting = findings.unfinished and findings.previous_agent == HUMAN_TRANSFER
    if not was_waiting or HUMAN_TRANSFER not in tools or any(s.use == HUMAN_TRANSFER for s in plan.steps):
        return plan
    return Plan((*plan.steps, Step(next_name(plan.steps), HUMAN_TRANSFER, {REQUEST: findings.unfinished})))


def with_groundwork(plan: Plan, agents: Mapping[str, Agent]) -> Plan:
    """Puts before each task those that its agent builds on, unless the plan has them there already."""
    steps: list[Step] = []

    def place(step: Step) -> None:
        for name in agents[step.use].builds_on:
            if not any(earlier.use == name for earlier in steps):
                place(Step(next_name([*plan.steps, *steps, step]), name, {REQUEST: step.arguments[REQUEST]}))
            groundwork = next(earlier.id for earlier in reversed(steps) if earlier.use == name)
            step = step if groundwork in step.needs else replace(step, after=(*step.after, groundwork))
        steps.append(step)

    for step in plan.steps:
        place(step)
    numbers = {step.id: f"E{number}" for number, step in enumerate(steps, 1)}
    return Plan(tuple(renamed(step, numbers) for step in steps))


def next_name(steps: Sequence[Step]) -> str:
    return f"E{max(int(step.id[1:]) for step in steps) + 1}"
