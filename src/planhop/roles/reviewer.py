"""A later call: it sees all the evidence, and extends the plan or gives the answer."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal, Protocol

from planhop.core.errors import PlanError
from planhop.core.findings import Findings
from planhop.core.plan import ASK_USER, LOOKUP, Plan, Step
from planhop.core.plan_parse import parse_plan
from planhop.core.progress import StepRecord
from planhop.core.tool import Tool
from planhop.core.usage import Meter
from planhop.knowledge.terms import terms
from planhop.models.asking import unfence
from planhop.models.chat import ChatModel, ToolCall, estimate_prompt
from planhop.models.thinking import without_thinking
from planhop.roles.briefing import Briefing, Job
from planhop.roles.completion import Completion
from planhop.roles.proposal import Proposal, ask_and_repair, plain_search, plan_or_answer, step_lines
from planhop.roles.revision import renumbered, revised

Kind = Literal["continue", "complete", "replan"]
_KINDS: tuple[Kind, ...] = ("continue", "complete", "replan")
_DECLINES = "From nothing"
_SMALL_REPLANS = 2
_FRUITLESS = 3
"""Actions in a row that brought nothing new, after which no more are taken."""


@dataclass(frozen=True)
class Verdict:
    kind: Kind
    reason: str = ""
    plan: Plan | None = None
    completion: Completion | None = None
    """With `complete`: the answer, which the reviewer has begun."""


class Reviewing(Protocol):
    async def review(self, findings: Findings, tools: Mapping[str, Tool], meter: Meter) -> Verdict: ...


async def first_action(
    reviewer: Reviewing, findings: Findings, tools: Mapping[str, Tool], meter: Meter
) -> Proposal:
    verdict = await reviewer.review(findings, tools, meter)
    if verdict.plan or verdict.kind == "complete":
        return Proposal(verdict.plan or Plan(), completion=verdict.completion)
    return plain_search(findings.question, tools, PlanError(verdict.reason or "the model chose no action"))


@dataclass(frozen=True)
class Reviewer:
    model: ChatModel
    briefing: Briefing
    answers: bool = False
    """Its model is the solver's too, so a review that finds enough is the answer."""

    async def review(self, findings: Findings, tools: Mapping[str, Tool], meter: Meter) -> Verdict:
        """A reply that stays unusable after a repair counts as `continue`."""
        if findings.exploring and _is_fruitless(findings):
            return Verdict("complete", f"the last {_FRUITLESS} actions brought nothing new")
        try:
            if not self.model.capable:
                return await self._narrowly(findings, tools, meter)
            if findings.exploring:
                asking = await self.briefing.for_action(self.model, findings, tools, answers=self.answers)
            else:
                job: Job = "either" if self.answers else "review"
                asking = await self.briefing.for_job(job, self.model, findings, tools)
            if estimate_prompt(asking[0]) + asking[0].max_tokens > self.model.window:
                return Verdict("continue", "the run is too long for the reviewer to read")
            made, _ = await plan_or_answer(
                self.model,
                *asking,
                lambda reply: read_verdict(reply, findings, tools),
                meter,
                lambda calls: _acting(calls, findings, tools),
            )
        except PlanError as fault:
            return Verdict("continue", f"the reviewer's reply could not be used: {fault}")
        if not isinstance(made, Completion):
            return made
        if self.answers:
            return Verdict("complete", completion=made)
        await made.close()
        return Verdict("complete")

    async def _narrowly(self, findings: Findings, tools: Mapping[str, Tool], meter: Meter) -> Verdict:
        """A small model judges a plan poorly. It writes one afresh when the user has replied.

        When it is to act step by step, it takes the next step of the plan that it would write.
        """
        has_replied = any(each.step.use == ASK_USER and each.status == "done" for each in findings.ends[-1:])
        looked_up = all(each.ended and each.step.use == LOOKUP for each in findings.steps)
        if self.answers and looked_up and not (findings.exploring or findings.written_by_hand):
            return await self._answer_or_look_again(findings, tools, meter)
        if not (has_replied or (findings.exploring and not findings.written_by_hand)):
            return Verdict("continue" if any(not each.ended for each in findings.steps) else "complete")
        usable = {name: tool for name, tool in tools.items() if name != ASK_USER or not has_replied}
        prompt = await self.briefing.for_small_plan(findings, usable)
        plan, _ = await ask_and_repair(self.model, prompt, lambda reply: parse_plan(step_lines(reply)), meter)
        if has_replied:
            steps = renumbered(plan, len(findings.steps)).steps
        else:
            steps = plan.steps[len(findings.steps) :][:1]
        if not steps:
            return Verdict("complete")
        return Verdict("replan", plan=revised(findings.steps, Plan(steps), (), tools))

    async def _answer_or_look_again(
        self, findings: Findings, tools: Mapping[str, Tool], meter: Meter
    ) -> Verdict:
        """When it says what it lacks, it names whom the evidence has led to. That is the next search."""
        completion = Completion(self.model, *await self.briefing.for_answer(self.model, findings), meter)
        reply = await completion.until(
            lambda text: len(text) > len(_DECLINES) and not text.startswith(_DECLINES)
        )
        if reply and reply.text.startswith(_DECLINES) and findings.replans < _SMALL_REPLANS:
            asked = set(terms(" ".join([findings.question, *(each.task for each in findings.steps)])))
            shown = set(re.findall(r"\w+", " ".join(each.quote for each in completion.sources.pieces)))
            said = re.findall(r"\w+", reply.text.partition(":")[2])[1:]
            names = [w for w in said if w[0].isupper() and w in shown and asked.isdisjoint(terms(w))]
            if names:
                step = Step(
                    findings.next_step, LOOKUP, {"question": f"{' '.join(names)}: {findings.question}"}
                )
                return Verdict("replan", plan=revised(findings.steps, Plan((step,)), (), tools))
        return Verdict("complete", completion=completion)


def _is_fruitless(findings: Findings) -> bool:
    earlier, last = findings.steps[:-_FRUITLESS], findings.steps[-_FRUITLESS:]
    return bool(earlier) and _read_by(last) <= _read_by(earlier)


def _read_by(records: Sequence[StepRecord]) -> set[tuple[str, str]]:
    """A tool's result has its call for a title, so the same "ok" to another call is new."""
    return {(source.title, source.text) for record in records for source in record.outcome.evidence}


def _acting(calls: Sequence[ToolCall], findings: Findings, tools: Mapping[str, Tool]) -> Verdict:
    first = int(findings.next_step[1:])
    steps = [
        Step(
            f"E{number}", call.name, {name: each for name, each in call.arguments.items() if each is not None}
        )
        for number, call in enumerate(calls, first)
    ]
    return Verdict("replan", plan=revised(findings.steps, Plan(tuple(steps)), (), tools))


def read_verdict(reply: str, findings: Findings, tools: Mapping[str, Tool]) -> Verdict:
    reply = without_thinking(reply)
    said = re.search(
        rf"^\W*({'|'.join(_KINDS)})\b[^\w\n]?(.*)", f"{reply}\n{unfence(reply)}", re.IGNORECASE | re.MULTILINE
    )
    reason = said[2].strip(" *:")[:300] if said else ""
    changes = parse_plan(step_lines(reply))
    skips = re.findall(r"(?im)^\W*(?:replan\W+)?skip\b((?:[ ,#]|and\b|E\d+)+)", reply)
    skipped = re.findall(r"E\d+", " ".join(skips).upper())
    if findings.exploring and changes.steps:
        changes = Plan((replace(changes.steps[0], id=findings.next_step),))
    elif said and (kind := next(kind for kind in _KINDS if kind == said[1].lower())) != "replan":
        return Verdict(kind, reason)
    elif not (said or changes.steps or skipped):
        raise PlanError("it has no step, and begins with none of continue, complete and replan")
    return Verdict("replan", reason, revised(findings.steps, changes, skipped, tools))
