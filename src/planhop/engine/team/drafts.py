"""What becomes of a draft when staff send or discard it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from planhop.core.errors import InputError
from planhop.core.events import Event, RunEnded
from planhop.core.plan import Plan, single_step
from planhop.core.scope import Scope
from planhop.core.statements import Statement
from planhop.core.tool import Outcome
from planhop.engine.guarding import storable
from planhop.guards.personal_data import FINDERS, masked
from planhop.memory.conversations import Turn
from planhop.memory.lessons import Lesson, ReplyDraft
from planhop.memory.store import Memory
from planhop.roles.team.agent import HUMAN_TRANSFER, Agent, Call, Task

_TURNS_SEARCHED = 100
_CHANGED = "draft {} has changed since it was read; read it again"
_OFFER = re.compile(r", or ask for a person(?=\.)|[^.]*[Pp]lease ask for a person\.")
"""As the tools' fixed lines word it, before they are put into the customer's language."""
PERSON_HERE = Outcome(
    value="staff", reply=(Statement("You are talking to one of our staff. How can I help?", (), "paragraph"),)
)


def in_place_of(transfer: Agent) -> Iterator[Agent]:
    """In Agent Assist nothing is transferred, but a request for a person is still to be understood."""

    async def person_here() -> Outcome:
        """Tells the customer that they have reached a person."""
        return PERSON_HERE

    async def steps(calls: Sequence[Call], task: Task) -> Plan:
        return single_step(person_here.__name__)

    if transfer.menu:
        yield Agent(
            name="staff",
            purpose=transfer.purpose,
            examples=transfer.examples,
            tools=[person_here],
            menu=replace(transfer.menu, steps=steps),
            listed=False,
        )


def without_a_person(line: Statement, agents: Sequence[Agent]) -> Iterator[Statement]:
    """A fixed line as staff can send it: they are the person that it would offer."""
    is_listed = any(each.name == HUMAN_TRANSFER and each.purpose == line.text for each in agents)
    if not is_listed and (text := _OFFER.sub("", line.text).strip()):
        yield replace(line, text=text)


async def unsent_draft(memory: Memory, scope: Scope, run_id: str) -> ReplyDraft:
    draft = await memory.drafts.get(scope, run_id)
    if draft is None:
        raise InputError(f"there is no draft {run_id!r}; `planhop drafts` lists them")
    if draft.sent is not None:
        raise InputError(f"draft {run_id} has been sent already")
    return draft


def require_unchanged(read: ReplyDraft, now: ReplyDraft) -> None:
    if read != now:
        raise InputError(_CHANGED.format(read.run_id))


def require_version(events: Sequence[Event], version: int | None) -> None:
    if version not in (None, max(each.sequence for each in events if isinstance(each, RunEnded))):
        raise InputError(_CHANGED.format(events[0].run_id))


def to_be_sent(draft: ReplyDraft, edited: str | None) -> str:
    if text := storable(draft.text if edited is None else edited).strip():
        return text
    raise InputError("the reply is empty; write one, or send the draft as it is")


async def record_sent(memory: Memory, customer: Scope, draft: ReplyDraft, text: str, *, learn: bool) -> None:
    """What staff send becomes the conversation's turn and, if they changed it, an example for the agent."""
    run_id = draft.run_id
    if not await memory.drafts.mark_sent(customer, run_id, text):
        raise InputError(f"draft {run_id} has been sent or discarded already")
    if draft.conversation:
        turns = await memory.conversations.recent(customer, draft.conversation, _TURNS_SEARCHED)
        # A message that the assistant declined has no turn yet.
        declined = Turn(run_id=run_id, question=draft.request, standalone_question=draft.request, answer="")
        turn = next((each for each in turns if each.run_id == run_id), declined)
        await memory.conversations.append(
            customer, draft.conversation, turn.model_copy(update={"answer": text})
        )
    if learn and text != draft.text.strip():
        request, reply = (masked(each, FINDERS) for each in (draft.request, text))
        await memory.lessons.save(
            customer, Lesson(run_id=run_id, agent=draft.agent, request=request, reply=reply)
        )
