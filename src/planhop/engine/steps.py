"""Runs one step: tests its condition, fills its references, and calls its tool once or for each item."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from contextlib import aclosing, suppress
from dataclasses import replace
from typing import cast

from planhop.core.errors import OutOfBudgetError, PlanhopError, ToolError
from planhop.core.events import PlanMade, RunStarted, StepEnded, StepStarted, StepWaiting
from planhop.core.plan import (
    ITEM,
    LOOKUP,
    REMEMBER,
    Expression,
    Step,
    format_condition,
    references_in,
    single_step,
)
from planhop.core.progress import Ending, StepRecord
from planhop.core.tool import Arguments, Outcome, ReplyNeeded, Tool, ToolContext
from planhop.core.usage import Meter
from planhop.core.values import NoValueError, fill, holds
from planhop.engine.decisions import Declined, Replies, Waiting, ask_user, request_approval
from planhop.engine.guarding import storable
from planhop.engine.reports import research_section
from planhop.engine.run import Run
from planhop.engine.team.tasks import run_task
from planhop.engine.telemetry import status_attributes
from planhop.engine.tool_calls import arguments_for, call_read, context_for, failure, stops_the_run
from planhop.engine.writes import write
from planhop.guards.guardrails import Blocked
from planhop.roles.draft import Conclusion, Draft

Research = Callable[[Run], Awaitable[None]]

MAX_ITEMS = 100
ITEMS_AT_ONCE = 8
_NEAREST = 3


class _NotRun(Exception):
    def __init__(self, status: Ending, reason: str) -> None:
        super().__init__(reason)
        self.status = status


async def run_step(run: Run, step: Step, research: Research) -> None:
    attributes = {"gen_ai.tool.name": step.use, "planhop.step": run.address(step.id)}
    with run.resources.telemetry.span("execute_tool", step.use, attributes) as note:
        await _run_step(run, step, research)
        note(status_attributes(run.task.steps[step.id].status))


async def _run_step(run: Run, step: Step, research: Research) -> None:
    meter = run.meter.child()
    status: Ending
    try:
        try:
            outcome = await _perform(run, step, meter, research)
        except ReplyNeeded as question:
            await ask_user(run, step, str(question), question.choices)
            raise Waiting from None
        status = "done" if outcome.found else "failed" if run.writes(step) else "not_found"
    except Waiting:
        await run.record(StepWaiting(step=step.id, usage=meter.usage, seconds=meter.seconds))
        return
    except (_NotRun, Declined, PlanhopError) as error:
        if stops_the_run(error):
            raise
        status = error.status if isinstance(error, _NotRun | Declined) else "failed"
        outcome = failure(error, run.resources.guardrails.mask(str(error)))
    await run.record(
        StepEnded(step=step.id, status=status, outcome=outcome, usage=meter.usage, seconds=meter.seconds)
    )


async def ask_ahead(run: Run, step: Step) -> None:
    """Asks for approval of a write that is not yet due, so that a person sees all that is open at once."""
    with suppress(_NotRun, PlanhopError):
        tool, calls = _calls(run, step)
        for arguments in calls:
            await request_approval(run, step, tool, arguments, _context(run, step, run.meter))


def _calls(run: Run, step: Step) -> tuple[Tool, list[Arguments]]:
    steps = run.task.steps
    if step.use not in run.resources.tools:
        raise ToolError(f"{step.use} is no longer among the tools; add it back, and ask again")
    alternatives = {r.step for ref in step.references() if ref.otherwise for r in (ref, ref.otherwise)}
    for name in step.needs:
        # An error is not a "no": even `if not #E1` must not act on it.
        optional = name in alternatives and name not in step.after
        if _in_error(steps, name) or (steps[name].status == "blocked" and not optional):
            raise _NotRun("blocked", f"it needs {name}, which has no result")
    tool = run.resources.tools[step.use]
    values = {name: steps[name].outcome.value for name in step.needs if steps[name].status == "done"}
    try:
        if step.each is None:
            if step.when and not holds(step.when, values):
                raise _NotRun("skipped", f"its condition is false: {format_condition(step.when)}")
            return tool, [arguments_for(step, tool, values)]
        items = fill(step.each, values)
        each = [{**values, ITEM: item} for item in (items if isinstance(items, list) else [items])]
        calls = [arguments_for(step, tool, one) for one in each if not step.when or holds(step.when, one)]
    except NoValueError as missing:
        name = str(missing)
        status: Ending = "skipped" if name in steps and steps[name].status == "skipped" else "blocked"
        if name in values or name == ITEM:
            raise ToolError(f"the part of #{name} that it needs is empty") from None
        raise _NotRun(status, f"it needs {name}, which has no result") from None
    if len(calls) > MAX_ITEMS:
        raise ToolError(
            f"`for each` takes at most {MAX_ITEMS} items, and this has {len(calls)}; filter them first"
        )
    return tool, calls


def _in_error(steps: Mapping[str, StepRecord], name: str) -> bool:
    """Whether it failed or was declined, or is blocked by one that was, as against finding nothing."""
    if steps[name].status != "blocked":
        return steps[name].status in ("failed", "declined")
    causes = {name}
    for record in reversed(list(steps.values())):
        if record.step.id in causes and record.status == "blocked":
            causes.update(record.step.needs)
    return any(steps[cause].status in ("failed", "declined") for cause in causes)


async def _perform(run: Run, step: Step, meter: Meter, research: Research) -> Outcome:
    tool, calls = _calls(run, step)
    await run.record(StepStarted(step=step.id, arguments={"each": [*calls]} if step.each else calls[0]))
    context = _context(run, step, meter)
    if team := run.resources.team:
        if step.each:
            raise ToolError("an agent takes one request at a time; give each its own step")
        outcomes = [await run_task(run, team, step, calls[0], research)]
    elif run.task.is_report:
        outcomes = [await research_section(run, step, calls[0], research)]
    elif tool.writes:
        outcomes = await write(run, step, tool, calls, context)
    elif step.each:
        outcomes = await _read_each(run, tool, calls, context)
    elif run.task.strategy.delegate and tool.name == LOOKUP:
        outcomes = [await _delegate(run, step, calls[0], research)]
    else:
        outcomes = [await call_read(run, tool, calls[0], context)]
    return _gathered(outcomes) if step.each else outcomes[0]


def _context(run: Run, step: Step, meter: Meter) -> ToolContext:
    steps = run.task.steps
    inputs = {
        name: tuple(steps[ref.step].outcome for ref in references_in(expression) if ref.step != ITEM)
        for name, expression in step.arguments.items()
    }
    later = (record.step for record in steps.values() if step.id in record.step.needs)
    feeds = tuple(each.use for each in later if step.id not in each.after)
    if run.task.strategy.opening == "action" and not run.task.findings().written_by_hand:
        feeds = feeds or (LOOKUP,)  # its next action may yet need the value
    context = replace(context_for(run, meter), step=step.id, inputs=inputs, replies=Replies(run, step))
    return replace(context, feeds=feeds, for_each=bool(step.each))


async def _read_each(run: Run, tool: Tool, calls: list[Arguments], context: ToolContext) -> list[Outcome]:
    slots = asyncio.Semaphore(ITEMS_AT_ONCE)
    errors: list[Exception] = []

    async def read(arguments: Arguments) -> Outcome:
        async with slots:
            try:
                return await call_read(run, tool, arguments, context)
            except (ToolError, Blocked) as error:
                errors.append(error)
                return Outcome(found=False, note=run.resources.guardrails.mask(str(error)))

    results = await asyncio.gather(*map(read, calls), return_exceptions=True)
    for result in results:
        if isinstance(result, BaseException):
            raise result
    if calls and len(errors) == len(calls):
        raise errors[0]  # or `if not` would take it for a "no"
    return [result for result in results if isinstance(result, Outcome)]


def _gathered(outcomes: list[Outcome]) -> Outcome:
    found = [outcome for outcome in outcomes if outcome.found]
    missed = [outcome.note or "nothing found" for outcome in outcomes if not outcome.found]
    notes = dict.fromkeys(outcome.note for outcome in found if outcome.cut)
    return Outcome(
        value=[outcome.value for outcome in found],
        found=bool(found) or not outcomes,
        confidence=min((outcome.confidence for outcome in found), default=1.0),
        evidence=tuple(source for outcome in found for source in outcome.evidence),
        seen=tuple(source for outcome in outcomes for source in outcome.seen[:2]),
        missed=tuple(missed),
        cut=any(outcome.cut for outcome in found),
        reply=tuple(statement for outcome in outcomes for statement in outcome.reply),
        blocks=tuple(block for outcome in outcomes for block in outcome.blocks),
        note=f"{len(missed)} of {len(outcomes)} items gave no result" if missed else "; ".join(notes),
    )


async def _delegate(run: Run, step: Step, lookup: Arguments, research: Research) -> Outcome:
    """A child run of the same loop, which shares the journal, the budget and the approvals."""
    # Its question is a model's wording, so none of it may be remembered as the user's.
    reads = {name: tool for name, tool in run.resources.tools.items() if not tool.writes and name != REMEMBER}
    resources = replace(
        run.resources, reviewer=run.resources.executor, solver=run.resources.reader, tools=reads
    )
    child = replace(run, resources=resources, path=(*run.path, step.id))
    if child.path not in run.state.tasks:
        started = RunStarted(question=str(lookup["question"]), strategy="react", tools=tuple(reads))
        first = PlanMade(plan=single_step(LOOKUP, **cast(dict[str, Expression], lookup)), source="fixed")
        await run.log.append(started, first, path=child.path)
    await research(child)
    findings = child.task.findings()
    if any(record.status == "waiting" for record in findings.steps):
        raise Waiting
    draft, conclusion = Draft(), Conclusion("not_found")
    async with aclosing(child.solve(findings)) as pieces:
        async for piece in pieces:
            if isinstance(piece, Conclusion):
                conclusion = piece
            else:
                draft.add(piece)
    if conclusion.cut_short:
        raise OutOfBudgetError(conclusion.cut_short)
    if conclusion.status == "not_found" or not draft.cited:
        return Outcome(found=False, evidence=findings.best_first()[:_NEAREST])
    value = run.resources.guardrails.mask(storable(conclusion.short_answer or draft.text))
    return Outcome(value=value, evidence=tuple(draft.cited))
