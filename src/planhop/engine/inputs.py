"""Checks what a caller asks for, before a run begins."""

from collections.abc import Mapping, Sequence
from contextlib import suppress

from planhop.core.errors import InputError, did_you_mean
from planhop.core.outline import parse_outline
from planhop.core.plan import Plan
from planhop.core.plan_check import check_plan
from planhop.core.plan_parse import parse_plan
from planhop.core.scope import Scope
from planhop.core.tool import Tool
from planhop.core.transcript import HistoryMessage, history_of
from planhop.engine.guarding import storable
from planhop.engine.strategies import Strategy
from planhop.guards.guardrails import Blocked, Guardrail

MESSAGES_HEARD, MESSAGE_CHARACTERS = 20, 20_000


def stated(question: str) -> str:
    if not question.strip():
        raise InputError("the question is empty; say what you want to know")
    return storable(question.strip())


async def heard(
    history: Sequence[Mapping[str, str]], guardrails: Guardrail, scope: Scope
) -> tuple[HistoryMessage, ...]:
    """The latest of a caller's own messages. One that the guardrails block is left out."""
    try:
        given = history_of(
            [dict(each) if isinstance(each, Mapping) else each for each in history[-MESSAGES_HEARD:]]
        )
    except (ValueError, TypeError) as fault:
        raise InputError(f"the call can't be used: {fault}") from None
    messages = []
    for each in given:
        message = HistoryMessage.model_validate(each | {"content": each["content"][:MESSAGE_CHARACTERS]})
        with suppress(Blocked):
            is_users = message.role == "user"
            text = (
                await guardrails.on_input(message.content, scope)
                if is_users
                else guardrails.mask(message.content)
            )
            messages.append(message.model_copy(update={"content": text}))
    return tuple(messages)


def written_plan(text: str, strategy: Strategy, tools: Mapping[str, Tool]) -> Plan:
    """A person's own. For a report, it is an outline."""
    return (
        parse_outline(storable(text))
        if strategy.opening == "outline"
        else check_plan(parse_plan(text), tools)
    )


def chosen(tools: Mapping[str, Tool], names: Sequence[str] | None) -> Mapping[str, Tool]:
    for name in names or ():
        if name not in tools:
            raise InputError(f"there is no tool {name!r}; {did_you_mean(name, tools)}")
    return tools if names is None else {name: tools[name] for name in names}
