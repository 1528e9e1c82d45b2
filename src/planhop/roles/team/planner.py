"""Gives each agent its own part of a message."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from planhop.core.errors import BadReplyError, PlanError
from planhop.core.findings import Findings
from planhop.core.plan import Expression, Plan, Ref, Step, Template
from planhop.core.plan_check import check_plan
from planhop.core.plan_format import escape_references
from planhop.core.plan_parse import parse_plan
from planhop.core.scope import Scope
from planhop.core.tool import Tool
from planhop.core.usage import Meter
from planhop.models.chat import ChatModel, Message, Prompt
from planhop.roles import prompts
from planhop.roles.briefing import conversation
from planhop.roles.proposal import Proposal, ask_and_repair, step_lines
from planhop.roles.team.agent import REFUSAL, Agent
from planhop.roles.team.router import Route, Router

REQUEST = "request"
"""The one argument of an agent's step."""
FEW_AGENTS = 2


class TeamPlanner:
    def __init__(self, model: ChatModel, router: Router, agents: Mapping[str, Agent]) -> None:
        self._model, self._router, self._agents = model, router, agents

    async def plan(
        self, findings: Findings, tools: Mapping[str, Tool], scope: Scope, meter: Meter
    ) -> Proposal:
        message, previous = findings.question, findings.previous_agent
        if findings.amends and previous in tools and await self._router.is_amendment(message, tools):
            return self._routed([Route(previous, message, sure=True)], "it amends a confirmation")
        for name, agent in self._agents.items():
            if name in tools and agent.claims and await agent.claims(message):
                return self._routed([Route(name, message, sure=True)], "the agent claims it")
        if len(tools.keys() - {REFUSAL}) <= FEW_AGENTS:
            return self._routed([await self._router.best(message, tools, previous)], "the team is small")
        routes = await self._router.route(message, tools, previous)
        if len(routes) == 1 and routes[0].sure:
            return self._routed(routes, "the router is sure")
        if self._model.capable:
            with suppress(PlanError, BadReplyError):
                return await self._written(findings, tools, meter)
        return self._routed(routes, "split by the router")

    def _routed(self, routes: Sequence[Route], note: str) -> Proposal:
        steps = [Step(f"E{n}", each.agent, {REQUEST: _request(each, n)}) for n, each in enumerate(routes, 1)]
        return Proposal(with_groundwork(Plan(tuple(steps)), self._agents), "fixed", note)

    async def _written(self, findings: Findings, tools: Mapping[str, Tool], meter: Meter) -> Proposal:
        def read(reply: str) -> Plan:
            return check_plan(parse_plan(step_lines(reply)), tools)

        earlier = conversation(findings.history, 6, 400)
        asked = f"{earlier}\n\nMessage: {escape_references(findings.question)}".lstrip()
        prompt = team_prompt("team_plan", tools, asked)
        plan, fault = await ask_and_repair(self._model, prompt, read, meter)
        return Proposal(with_groundwork(plan, self._agents), "repaired" if fault else "model", fault)


def team_prompt(job: str, tools: Mapping[str, Tool], request: str) -> Prompt:
    roster = "\n".join(f"{name}: {tool.description}" for name, tool in tools.items())
    system = Message("system", f"{prompts.load(job)[0].text}\n\nThe agents:\n{roster}")
    return Prompt((system, Message("user", request)), max_tokens=400, stable=1)


def _request(route: Route, number: int) -> Expression:
    if route.refers is None or number == 1:
        return route.request
    start, end = route.refers
    return Template((route.request[:start], Ref(f"E{number - 1}"), route.request[end:]))


def with_groundwork(plan: Plan, agents: Mapping[str, Agent]) -> Plan:
    """Puts before each task those that its agent builds on, unless the plan has them there already."""
    steps: list[Step] = []

    def place(step: Step) -> None:
        for name in agents[step.use].builds_on:
            if not any(earlier.use == name for earlier in steps):
                place(Step(next_name([*plan.steps, *steps, step]), name, step.arguments))
            groundwork = next(earlier.id for earlier in reversed(steps) if earlier.use == name)
            step = step if groundwork in step.needs else replace(step, after=(*step.after, groundwork))
        steps.append(step)

    for step in plan.steps:
        place(step)
    numbers = {step.id: f"E{number}" for number, step in enumerate(steps, 1)}
    return Plan(tuple(renamed(step, numbers) for step in steps))


def renamed(step: Step, names: Mapping[str, str]) -> Step:
    """The step, with these new names for itself and for those that it refers to."""

    def moved(ref: Ref) -> Ref:
        return replace(ref, step=names.get(ref.step, ref.step))

    request = step.arguments[REQUEST]
    if isinstance(request, Template):
        request = Template(tuple(moved(part) if isinstance(part, Ref) else part for part in request.parts))
    return replace(
        step,
        id=names.get(step.id, step.id),
        arguments={REQUEST: moved(request) if isinstance(request, Ref) else request},
        when=step.when and replace(step.when, left=moved(step.when.left)),
        after=tuple(names.get(name, name) for name in step.after),
    )


def next_name(steps: Sequence[Step]) -> str:
    return f"E{max(int(step.id[1:]) for step in steps) + 1}"
