"""One call of a tool: its arguments, its time limit, and its result made fit for the journal."""

import asyncio
import math
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

from planhop.core.arguments import conform_all
from planhop.core.errors import (
    BadReplyError,
    ModelError,
    NotAllowedError,
    OutOfBudgetError,
    PlanhopError,
    StoreError,
    ToolError,
)
from planhop.core.evidence import Evidence
from planhop.core.plan import Ref, Step, Template
from planhop.core.progress import describe_call
from planhop.core.statements import Statement
from planhop.core.tool import Arguments, Outcome, Tool, ToolContext
from planhop.core.usage import Meter
from planhop.core.values import Values, as_text, fill
from planhop.engine.guarding import GuardrailError, storable, without_secrets
from planhop.engine.run import Run

T = TypeVar("T")
_FREE_TEXT = {"value", "subject", "note", "missed", "text", "title", "location"}
_LONGEST_ERROR = 500


def arguments_for(step: Step, tool: Tool, values: Values) -> Arguments:
    """Raises `NoValueError` for a missing input, and `ToolError` for one that the tool can't take."""
    arguments: Arguments = {}
    for name, expression in step.arguments.items():
        # A tool that parses its text asks for the parts, so that a value can never pass as syntax.
        if tool.parameters.get("properties", {}).get(name, {}).get("x-parts"):
            if isinstance(expression, Template):
                expression = list(expression.parts)
            elif isinstance(expression, Ref):
                expression = ["", expression, ""]
        arguments[name] = fill(expression, values)
    return conform_all(tool, arguments)


def context_for(run: Run, meter: Meter) -> ToolContext:
    started = run.task.started
    return ToolContext(
        run.log.scope,
        run.log.run_id,
        question=run.task.question,
        meter=meter,
        conversation=started.conversation,
        retrieved=tuple(each for each in started.retrieved if each.passage_id not in run.task.outdated),
        given=started.given,
    )


async def call_read(run: Run, tool: Tool, arguments: Arguments, context: ToolContext) -> Outcome:
    await run.resources.guardrails.on_tool_call(tool, arguments, context.scope)
    async with run.within_time():
        outcome = await contained(run, tool, tool.call(arguments, context))
    return for_journal(run, tool, arguments, outcome)


async def contained(run: Run, tool: Tool, call: Awaitable[T]) -> T:
    """For a call that changes nothing: whatever the tool raises becomes a `ToolError`."""
    try:
        return await in_time(tool, call)
    except Exception as error:
        if stops_the_run(error):
            raise
        kind = NotAllowedError if isinstance(error, NotAllowedError) else ToolError
        raise kind(explain(run, tool, error)) from error


def failure(error: Exception, note: str) -> Outcome:
    told = isinstance(error, NotAllowedError)
    return Outcome(found=False, note=note, reply=(Statement(note),) if told else ())


def stops_the_run(error: Exception) -> bool:
    """Not the step's own fault: it stays open, and a resumed run tries it again."""
    outside = isinstance(error, ModelError | StoreError | OutOfBudgetError | GuardrailError)
    return outside and not isinstance(error, BadReplyError)


class _NoAnswerError(PlanhopError):
    """Not a `ToolError`, which would say that nothing has changed."""


async def in_time(tool: Tool, call: Awaitable[T]) -> T:
    deadline = asyncio.timeout(tool.timeout)
    try:
        async with deadline:
            return await call
    except TimeoutError:
        if not deadline.expired():
            raise
        raise _NoAnswerError(f"{tool.name} did not answer within {tool.timeout:g} s") from None
    except (asyncio.CancelledError, SystemExit) as error:
        if (task := asyncio.current_task()) and task.cancelling():
            raise
        raise _NoAnswerError(f"{tool.name} raised {type(error).__name__}") from error


def explain(run: Run, tool: Tool, error: Exception) -> str:
    """Masked before it is cut, since half a card number would pass the mask."""
    cause = "" if isinstance(error, PlanhopError) else f"{tool.name} raised {type(error).__name__}: "
    message = run.resources.guardrails.mask(without_secrets(storable(str(error)[: 20 * _LONGEST_ERROR])))
    return " ".join(f"{cause}{message}".split())[:_LONGEST_ERROR]


def for_journal(run: Run, tool: Tool, arguments: Arguments, outcome: Outcome) -> Outcome:
    """Gives the value a source if the tool named none, and masks what must not be stored."""
    if not isinstance(outcome, Outcome):
        raise ToolError(f"{tool.name} returned {type(outcome).__name__}; return an Outcome, or use @tool")
    if outcome.found and not outcome.evidence:
        title = describe_call(tool.name, arguments)
        source = Evidence(kind="tool", document=tool.name, title=title, text=as_text(outcome.value))
        outcome = outcome.model_copy(update={"evidence": (source,)})
    plain = outcome.model_dump(exclude_defaults=True)
    masked = _masked(plain, run.resources.guardrails.mask)
    return outcome if masked == plain else Outcome.model_validate(masked)


def _masked(data: Any, mask: Callable[[str], str], free: bool = False) -> Any:
    if not data:
        return data
    if isinstance(data, dict):
        return {
            _masked(key, mask, free) if free else key: _masked(item, mask, free or key in _FREE_TEXT)
            for key, item in data.items()
        }
    if isinstance(data, list | tuple):
        return type(data)(_masked(item, mask, free) for item in data)
    if isinstance(data, float) and not math.isfinite(data):
        return None if free else 0.0  # JSON has no such number
    if isinstance(data, str):
        return mask(storable(data)) if free else storable(data)
    if free and isinstance(data, int | float) and (hidden := mask(str(data))) != str(data):
        return hidden
    return data
