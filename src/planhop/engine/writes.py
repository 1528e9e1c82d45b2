"""Writes: approved with their exact arguments, recorded before they are sent, and never sent twice."""

from contextlib import nullcontext
from dataclasses import replace
from typing import Literal

from planhop.core.errors import NotAllowedError, OutcomeUnknownError, ToolError
from planhop.core.events import WriteEnded, WriteStarted
from planhop.core.plan import Step
from planhop.core.progress import describe_call
from planhop.core.tool import Arguments, Outcome, ReplyNeeded, Tool, ToolContext
from planhop.engine.decisions import (
    Declined,
    Waiting,
    approved_arguments,
    consent_to,
    request_approval,
    require_as_shown,
    write_key,
)
from planhop.engine.run import Run, to_its_end
from planhop.engine.tool_calls import explain, failure, for_journal, in_time
from planhop.guards.guardrails import Blocked

Result = tuple[Literal["done", "failed", "unknown"], Outcome]


async def write(
    run: Run, step: Step, tool: Tool, calls: list[Arguments], context: ToolContext
) -> list[Outcome]:
    """Nothing is sent until every call of the step is decided. In a `for each`, one may fail alone."""
    if any([await request_approval(run, step, tool, arguments, context) for arguments in calls]):
        raise Waiting
    outcomes = []
    for proposed in calls:
        try:
            arguments = await approved_arguments(run, step, tool, proposed, context)
            key = write_key(run, step, tool, arguments)
            keyed = replace(context, idempotency_key=key, consent=consent_to(run, step))
            # Were it cancelled in the air, a prompt resume could read back "not yet" and send it again.
            outcomes.append(await to_its_end(_once(run, tool, arguments, keyed)))
        except (Declined, Blocked, ToolError, OutcomeUnknownError) as problem:
            if not step.each:
                raise
            note = f"{describe_call(tool.name, proposed)}: {run.resources.guardrails.mask(str(problem))}"
            outcomes.append(failure(problem, str(problem)).model_copy(update={"note": note}))
    return outcomes


async def _once(run: Run, tool: Tool, arguments: Arguments, context: ToolContext) -> Outcome:
    """The same call twice in a run, as after a replan or a crash, is one write."""
    key = context.idempotency_key
    earlier = run.state.writes.get(key)
    if not (ended := earlier and earlier.ended):
        found = earlier and await _after_interruption(run, tool, arguments, context)
        result, outcome = found or await _send(run, tool, arguments, context)
        ended = WriteEnded(key=key, result=result, outcome=for_journal(run, tool, arguments, outcome))
        await run.record(ended)
    if ended.result == "done":
        return ended.outcome
    if ended.result == "unknown":
        raise OutcomeUnknownError(ended.outcome.note)
    raise (NotAllowedError if ended.outcome.reply else ToolError)(ended.outcome.note)


async def _after_interruption(
    run: Run, tool: Tool, arguments: Arguments, context: ToolContext
) -> Result | None:
    """`None` when it is safe to send the write again."""
    cause = "the run was interrupted"
    found = await _read_back(run, tool, arguments, context, cause)
    # A driver on another machine that was given up for dead may yet wake, and send what it had recorded.
    may_still_arrive = bool(run.log.hold and run.log.hold.token)
    if found or (may_still_arrive and not tool.idempotent):
        return found or _unknown(cause)
    approved = [
        request
        for request, decision in run.state.decisions.values()
        if decision.approved and (request.tool, decision.arguments) == (tool.name, arguments)
    ]
    try:
        await require_as_shown(run, tool, arguments, context, approved)  # a price may have moved meanwhile
    except NotAllowedError as error:
        return _unknown(cause) if may_still_arrive else ("failed", failure(error, str(error)))
    return None


async def _send(run: Run, tool: Tool, arguments: Arguments, context: ToolContext) -> Result:
    # One that timed out may still be running, and a replan may be its double in other words.
    for key, other in run.state.writes.items():
        if other.result == "unknown" and key != context.idempotency_key:
            raise ToolError(f"it was not sent, because the outcome of {other.started.tool} is unknown")
    await run.resources.guardrails.on_tool_call(tool, arguments, context.scope)
    with run.log.hold.sending() if run.log.hold else nullcontext():
        await run.record(WriteStarted(key=context.idempotency_key, tool=tool.name, arguments=arguments))
        return await _call(run, tool, arguments, context)


async def _call(run: Run, tool: Tool, arguments: Arguments, context: ToolContext) -> Result:
    if run.resources.dry_run and tool.call not in run.resources.contained:
        return "done", Outcome(value="not sent")
    try:
        outcome = await in_time(tool, tool.call(arguments, context))
        if isinstance(outcome, Outcome):
            return "done", outcome
        cause = f"{tool.name} returned no Outcome"
    except ToolError as error:
        return "failed", failure(error, explain(run, tool, error) or f"{tool.name} failed")
    except ReplyNeeded:
        cause = f"{tool.name} asked a question, which a write must leave to an earlier step"
    except Exception as error:
        cause = explain(run, tool, error)
    # Not seeing it yet proves nothing: the request that we gave up on may still be on its way.
    return await _read_back(run, tool, arguments, context, cause) or _unknown(cause)


async def _read_back(
    run: Run, tool: Tool, arguments: Arguments, context: ToolContext, cause: str
) -> Result | None:
    """`None` when the tool is sure that the write has not taken effect."""
    if tool.read_back is None:
        return _unknown(cause)
    try:
        outcome = await in_time(tool, tool.read_back(arguments, context))
    except Exception as error:
        return _unknown(f"{cause}, and on reading it back, {explain(run, tool, error)}")
    return None if outcome is None else ("done", outcome)


def _unknown(cause: str) -> Result:
    return "unknown", Outcome(found=False, note=f"{cause}, so it may or may not have taken effect")
