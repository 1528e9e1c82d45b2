"""Getting a plan that can run out of a model: one try, one repair, and then a plain search."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from planhop.core.errors import BadReplyError, PlanError
from planhop.core.events import PlanSource
from planhop.core.plan import LOOKUP, Plan, single_step
from planhop.core.tool import Tool
from planhop.core.usage import Meter
from planhop.models.asking import ask_text, unfence
from planhop.models.chat import ChatModel, Message, Prompt, Reply, ToolCall
from planhop.roles.answer_stream import MARK, OPENER, STEP
from planhop.roles.completion import Completion
from planhop.roles.sources import Sources

T = TypeVar("T")
_NO_ANSWER = re.compile(rf"{STEP.pattern}|\W*skip E\d|\W*(?:continue|complete|replan)\W*(?::|$)", re.I)


@dataclass(frozen=True)
class Proposal:
    plan: Plan
    source: PlanSource = "model"
    note: str = ""
    completion: Completion | None = None
    """With an empty plan: the answer, which the planner has begun."""
    language: str = ""
    """In a team: that of the message."""


def step_lines(reply: str) -> str:
    """The lines of a reply that are meant as steps, without the chatter and bullets around them."""
    found = (
        re.match(r"[\s>*`-]*(?:\d+\.\s+)?(#?E\d+\s*=.*?)`?\s*$", line) for line in unfence(reply).splitlines()
    )
    return "\n".join(line[1] for line in found if line)


async def ask_and_repair(
    model: ChatModel, prompt: Prompt, read: Callable[[str], T], meter: Meter
) -> tuple[T, str]:
    """What `read` makes of the reply, and the fault that had to be repaired, if any. Raises `PlanError`."""
    reply = await ask_text(model, prompt, meter)
    try:
        return read(_whole(reply)), ""
    except PlanError as fault:
        if prompt.grammar and not model.capable:
            raise  # a small model only writes the same again
        reply = await ask_text(model, _to_mend(prompt, reply, fault), meter)
        return read(reply.text), str(fault)


async def plan_or_answer(
    model: ChatModel,
    prompt: Prompt,
    sources: Sources,
    read: Callable[[str], T],
    meter: Meter,
    read_calls: Callable[[Sequence[ToolCall]], T] | None = None,
) -> tuple[T | Completion, str]:
    """As `ask_and_repair`. But a reply that turns out to be the answer is given while it still streams."""

    def has_steps(text: str) -> bool:
        return any(map(_NO_ANSWER.match, text.splitlines()))

    def is_answer(text: str) -> bool:
        # Beside tools, even a cited sentence may be only the remark before a call.
        return not prompt.tools and bool(MARK.search(text) or OPENER.match(text)) and not has_steps(text)

    fault = ""
    while True:
        completion = Completion(model, prompt, sources, meter)
        reply = await completion.until(is_answer)
        if reply is None or (reply.text.strip() and not (reply.calls or has_steps(reply.text))):
            return completion, fault
        try:
            return read_calls(reply.calls) if reply.calls and read_calls else read(_whole(reply)), fault
        except PlanError as error:
            if fault:
                raise
            prompt, fault = _to_mend(prompt, reply, error), str(error)


def _whole(reply: Reply) -> str:
    if reply.truncated:
        raise PlanError("the reply was too long and was cut off")
    return reply.text


def _to_mend(prompt: Prompt, reply: Reply, fault: PlanError) -> Prompt:
    calls = (f"{call.name}({call.arguments})" for call in reply.calls)
    said = Message("assistant", "\n".join([reply.text, *calls]).strip() or "(nothing)")
    again = Message("user", f"That can't run: {fault}. Reply again in full, mended.")
    return replace(prompt, messages=(*prompt.messages, said, again))


def plain_search(question: str, tools: Mapping[str, Tool], fault: PlanError) -> Proposal:
    if LOOKUP not in tools:
        raise BadReplyError(
            f"the model wrote no plan that can run ({fault}); reword it, or try a larger model"
        )
    return Proposal(single_step(LOOKUP, question=question), "fallback", str(fault))
