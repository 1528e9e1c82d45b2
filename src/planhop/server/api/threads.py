"""A conversation as staff read it."""

from collections.abc import Iterator, Sequence
from typing import Literal

from planhop.conversations.records import Conversation, Deed, Delivery, Entry, Rating, Reply
from planhop.conversations.runs import writes_waiting
from planhop.conversations.store import Thread
from planhop.core import events as e
from planhop.core.answer import Request
from planhop.core.errors import InputError
from planhop.core.record import Record
from planhop.engine.state import RunState
from planhop.server.access import Caller
from planhop.server.api.chat import Chat, Ended, Heard, Part, Source, Told

RUNS_SHOWN = 50


class Line(Record):
    """A message, or a note of what staff did."""

    id: str
    at: float
    kind: Literal["customer", "assistant"] | Deed
    by: str = ""
    text: str = ""
    parts: tuple[Part, ...] = ()
    citations: tuple[Source, ...] = ()
    run_id: str = ""
    agents: tuple[str, ...] = ()
    rating: Rating = ""
    unanswered: bool = False
    delivery: Delivery = ""


class Draft(Record):
    run_id: str
    version: int
    """Send it back with the text."""
    at: float
    agents: tuple[str, ...]
    request: str
    text: str


class Approval(Record):
    """A write that waits for staff. Decide it at `/api/staff/runs/RUN_ID/decisions`."""

    run_id: str
    request: Request
    agreed: str = ""
    """What the customer has written since, if it was read as a yes."""


class ThreadView(Record):
    conversation: Conversation
    lines: tuple[Line, ...]
    """Oldest first."""
    earlier: int
    """How many replies lie before these."""
    working: bool
    drafts: tuple[Draft, ...]
    approvals: tuple[Approval, ...]
    summary: str
    """That of the open ticket."""


async def thread_view(thread: Thread, staff: Caller, most: int = RUNS_SHOWN) -> ThreadView:
    conversation, earlier = thread.conversation, max(len(thread.replies) - most, 0)
    shown = [each for place, each in enumerate(thread.replies) if place >= earlier or each.waits_for]
    lines: list[Line] = []
    sent: dict[str, Told] = {}
    drafts, approvals, agreed = [], [], {}
    for reply in shown:
        try:
            events = await staff.components.journal.events(conversation.scope, reply.run_id)
        except InputError:  # it has just been pruned
            continue
        state, seen = RunState.of(events), [*Chat(assist=reply.for_staff).see(events)]
        lines += _lines(reply, seen, public=conversation.channel == "public")
        sent |= {f"{reply.run_id}:{each.sequence}": each for each in seen if isinstance(each, Told)}
        agreed[state.root.started.agrees_to] = reply.request
        if reply.for_staff:
            approvals += [Approval(run_id=reply.run_id, request=each) for each in writes_waiting(state)]
        draft = (
            await staff.components.memory.drafts.get(staff.scope, reply.run_id) if reply.waits_for else None
        )
        if draft and draft.sent is None and state.answer:
            ended = [each for each in events if isinstance(each, e.RunEnded)][-1]
            drafts.append(
                Draft(
                    run_id=reply.run_id,
                    version=ended.sequence,
                    at=ended.at,
                    agents=reply.agents,
                    request=draft.request,
                    text=draft.text,
                )
            )
    first, replies = thread.replies[earlier].at if earlier else 0, {each.run_id: each for each in shown}
    lines += [
        _noted(each, sent.get(each.key), replies.get(each.run_id))
        for each in thread.entries
        if each.at >= first
    ]
    return ThreadView(
        conversation=conversation,
        lines=tuple(sorted(lines, key=lambda line: line.at)),
        earlier=earlier,
        working=any(each.status == "running" for each in thread.replies[-1:]),
        drafts=tuple(drafts),
        approvals=tuple(
            each.model_copy(update={"agreed": agreed.get(each.run_id, "")}) for each in approvals
        ),
        summary=await _summary(conversation, staff),
    )


def _lines(reply: Reply, seen: Sequence[object], *, public: bool) -> Iterator[Line]:
    """What the customer wrote and was shown. What staff sent has its entry."""
    told: list[Told] = []
    for event in seen:
        if isinstance(event, Heard):
            yield Line(id=f"{reply.run_id}:{event.sequence}", at=event.at, kind="customer", text=event.text)
        elif isinstance(event, Told) and event.speaker == "assistant":
            told.append(event)
        elif isinstance(event, Ended):
            parts = [Part(text=each.text, block=each.block) for each in told]
            parts += [Part(text=f"\n\n{text}") for text in (event.text, *map(str, event.requests)) if text]
            if parts and not public:
                yield Line(
                    id=f"{reply.run_id}:{event.sequence}",
                    at=told[0].at if told else event.at,
                    kind="assistant",
                    parts=tuple(parts),
                    citations=tuple(source for each in told for source in each.citations),
                    run_id=reply.run_id,
                    agents=reply.agents,
                    rating=reply.rating if event is [x for x in seen if isinstance(x, Ended)][-1] else "",
                    unanswered=reply.unanswered,
                )
            told = []


def _noted(entry: Entry, told: Told | None, reply: Reply | None) -> Line:
    return Line(
        id=entry.key,
        at=entry.at,
        kind=entry.kind,
        by=entry.by,
        text=entry.text,
        parts=told.parts if told else (),
        citations=told.citations if told else (),
        run_id=entry.run_id,
        agents=reply.agents if reply else (),
        rating=reply.rating if reply and told else "",
        delivery=entry.delivery,
    )


async def _summary(conversation: Conversation, staff: Caller) -> str:
    if not (conversation.ticket and staff.brand_settings.shop):
        return ""
    inbox = staff.internals.teams.shop(conversation.brand).inbox
    ticket = await inbox.open_for(conversation.scope, conversation.name)
    return ticket.summary if ticket else ""
