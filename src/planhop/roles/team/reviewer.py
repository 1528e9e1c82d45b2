"""After each task: what does its result mean for the tasks that remain?"""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

from planhop.core.errors import BadReplyError, PlanError
from planhop.core.findings import Findings
from planhop.core.plan import Plan, Step, escape_references, format_step
from planhop.core.progress import UNRESOLVED, StepRecord
from planhop.core.tool import Tool
from planhop.core.usage import Meter
from planhop.core.values import as_text
from planhop.models.chat import ChatModel, Message, Prompt
from planhop.roles import prompts
from planhop.roles.proposal import ask_and_repair
from planhop.roles.reviewer import Verdict, read_verdict
from planhop.roles.revision import renamed, revised
from planhop.roles.team.agent import HUMAN_TRANSFER, REFUSAL, REQUEST, Agent
from planhop.roles.team.planner import next_name
from planhop.roles.team.router import Router

_RESULT_CHARACTERS = 600


class TeamReviewer:
    def __init__(self, model: ChatModel, router: Router, agents: Mapping[str, Agent]) -> None:
        self._model, self._router, self._agents = model, router, agents

    async def review(self, findings: Findings, tools: Mapping[str, Tool], meter: Meter) -> Verdict:
        latest = next(record for record in findings.steps if record.step.id == findings.latest)
        remaining = [record.step for record in findings.steps if not record.ended]
        stuck = latest.status in UNRESOLVED and not latest.outcome.reply
        if not remaining and not stuck:
            return Verdict("complete", "every task is done")
        if not remaining and self._agents[latest.step.use].direct:
            return Verdict("complete", "no other agent may do it")
        dependants = [step for step in remaining if latest.step.id in step.needs]
        # Typed calls say what they rest on, so the others need no second look.
        is_moot = self._agents[latest.step.use].menu and not (stuck or dependants)
        if self._model.capable and not is_moot:
            with suppress(PlanError, BadReplyError):
                return await self._judged(findings, tools, meter)
        if latest.outcome.instead and dependants:
            return await self._around(latest, dependants, findings, tools)
        untried = latest.arguments and not latest.outcome.handoff
        if stuck and untried and (verdict := await self._passed_on(latest, findings, tools)):
            return verdict
        if remaining:
            return Verdict("continue", "the remaining tasks still stand")
        return Verdict("complete", "no other agent can do it")

    async def _judged(self, findings: Findings, tools: Mapping[str, Tool], meter: Meter) -> Verdict:
        lines = [f"{format_step(record.step)} -> {_result(record)}" for record in findings.steps]
        request = "\n".join([f"Message: {escape_references(findings.question)}", *lines])
        roster = "\n".join(f"{name}: {tool.description}" for name, tool in tools.items())
        system = Message("system", f"{prompts.load('team_review')[0].text}\n\nThe agents:\n{roster}")
        prompt = Prompt((system, Message("user", request)), max_tokens=400, stable=1)
        verdict, _ = await ask_and_repair(
            self._model, prompt, lambda reply: read_verdict(reply, findings, tools), meter
        )
        return verdict

    async def _around(
        self, latest: StepRecord, dependants: list[Step], findings: Findings, tools: Mapping[str, Tool]
    ) -> Verdict:
        """What the later tasks were to build on has fallen through, so they build on its stand-in."""
        others = tools.keys() - {latest.step.use, HUMAN_TRANSFER}
        route = await self._router.best(latest.outcome.instead, others)
        if route.agent == REFUSAL:
            return Verdict("continue", "no agent can find a stand-in")
        name = next_name([record.step for record in findings.steps])
        stand_in = Step(name, route.agent, {REQUEST: latest.outcome.instead})
        changes = Plan((stand_in, *(renamed(step, {latest.step.id: name}) for step in dependants)))
        reason = f"the remaining tasks rest on {as_text(latest.outcome.value)}, which has fallen through"
        return Verdict("replan", reason, revised(findings.steps, changes, (), tools))

    async def _passed_on(
        self, latest: StepRecord, findings: Findings, tools: Mapping[str, Tool]
    ) -> Verdict | None:
        """A ticket is a write, so a task that merely found nothing does not go to a person unasked."""
        colleagues = (tools.keys() & self._agents[latest.step.use].handoffs) - {HUMAN_TRANSFER}
        request = as_text((latest.arguments or {})[REQUEST])
        route = await self._router.best(request, {*colleagues, REFUSAL}) if colleagues else None
        if not route or route.agent == REFUSAL or not route.sure:
            return None
        changes = Plan((replace(latest.step, use=route.agent, arguments={REQUEST: request}),))
        return Verdict(
            "replan", f"{latest.step.use} found nothing", revised(findings.steps, changes, (), tools)
        )


def _result(record: StepRecord) -> str:
    if not record.ended:
        return "to run"
    status = "" if record.status == "done" else f"{record.status.replace('_', ' ')}: "
    return status + escape_references(" ".join(record.outcome.note.split())[:_RESULT_CHARACTERS])
