"""The first call: a plan, or the answer itself where the first search has found enough."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Protocol

from planhop.core.errors import PlanError
from planhop.core.findings import Findings
from planhop.core.plan import LOOKUP, Plan, Ref, Step, Template
from planhop.core.plan_check import check_plan
from planhop.core.plan_parse import parse_plan
from planhop.core.scope import Scope
from planhop.core.tool import Tool
from planhop.core.usage import Meter
from planhop.knowledge.terms import terms
from planhop.models.chat import ChatModel
from planhop.roles.briefing import Briefing, Job
from planhop.roles.completion import Completion
from planhop.roles.proposal import Proposal, ask_and_repair, plain_search, plan_or_answer, step_lines

_LEFT_OUT = 0.2


class Planning(Protocol):
    async def plan(
        self, findings: Findings, tools: Mapping[str, Tool], scope: Scope, meter: Meter
    ) -> Proposal: ...


@dataclass(frozen=True)
class Planner:
    model: ChatModel
    briefing: Briefing
    answers: bool = False
    """Its model is the solver's too."""

    async def plan(
        self, findings: Findings, tools: Mapping[str, Tool], scope: Scope, meter: Meter
    ) -> Proposal:
        """An empty plan means that nothing has to be fetched."""

        def read(reply: str) -> Plan:
            if reply.strip(" .\n").lower() in ("none", "complete") and not findings.must_plan:
                return Plan()
            return check_plan(parse_plan(step_lines(reply)), tools)

        try:
            if not self.model.capable:
                prompt = await self.briefing.for_small_plan(findings, tools)
                plan, fault = await ask_and_repair(self.model, prompt, read, meter)
                plan = _seen_through(plan, findings)
            elif findings.must_plan or not self.answers:
                job: Job = "plan" if findings.must_plan else "review"
                prompt, _ = await self.briefing.for_job(job, self.model, findings, tools)
                plan, fault = await ask_and_repair(self.model, prompt, read, meter)
            else:
                asking = await self.briefing.for_job("either", self.model, findings, tools)
                made, fault = await plan_or_answer(self.model, *asking, read, meter)
                if isinstance(made, Completion):
                    return Proposal(Plan(), completion=made)
                plan = made
        except PlanError as error:
            return plain_search(findings.question, tools, error)
        return Proposal(plan, "repaired" if fault else "model", fault)


def _seen_through(plan: Plan, findings: Findings) -> Plan:
    """A small model often asks only for the first hop. The request is then searched with what that names."""
    if findings.history or [step.use for step in plan.steps] != [LOOKUP]:
        return plan
    asked, planned = set(terms(findings.question)), set(terms(str(plan)))
    if len(asked - planned) <= _LEFT_OUT * len(asked):
        return plan
    onward = Template(("", Ref(plan.steps[0].id), f": {findings.question}"))
    return Plan((*plan.steps, Step(f"E{int(plan.steps[0].id[1:]) + 1}", LOOKUP, {"question": onward})))
