"""A brand's conversations and its inbox, for staff."""

import math
from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import Annotated, Literal

from fastapi import Path, Query, Request, Response

from planhop.app.desk import Desk
from planhop.conversations.listing import Filters, Page
from planhop.conversations.records import Conversation, Result
from planhop.conversations.store import Thread
from planhop.core.record import Record
from planhop.memory.conversations import messages_of
from planhop.roles.team.opening import opening
from planhop.server.access import Caller, Staff, gate_of
from planhop.server.api.bodies import Body, Limit, Name, Text, routes
from planhop.server.api.runs import RunView, run_view
from planhop.server.api.threads import RUNS_SHOWN, ThreadView, thread_view
from planhop.server.inbox import changed_frame, watcher_of
from planhop.server.problems import Problem
from planhop.server.runs import runs_of
from planhop.server.streams import EventStream

router = routes("/api/staff", "staff")

Id = Annotated[Name, Path()]
Place = Annotated[str | None, Query(max_length=100, description="The `next` of the page before.")]
PageSize = Annotated[int, Query(ge=1, le=200)]
Moment = Annotated[float | None, Query(allow_inf_nan=False, description="Seconds since the epoch.")]
_TURNS_READ = 10


class Overview(Record):
    open: int
    mine: int
    """Both are counted up to 1,000."""
    colleagues: tuple[str, ...]
    agents: tuple[str, ...]


class DraftSeen(Body):
    run_id: Name
    version: int


class Writing(Body):
    text: Text
    key: Name
    """Any text of yours that names this message. Sending it again changes nothing."""
    draft: DraftSeen | None = None
    """The one that the text began as."""


class Action(Body):
    type: Literal["take_over", "hand_back", "assign", "close", "resolve", "reopen"]
    to: Name | None = None
    """For `assign`: a key's name, or null for nobody."""
    asked: float | None = None
    """For `close` and `resolve`: the conversation's `asked` as you read it. A newer message keeps it open."""


class Suggestion(Record):
    text: str


@router.get("/conversations")
async def search_conversations(
    caller: Staff,
    words: Annotated[str, Query(max_length=200)] = "",
    outcome: Result | None = None,
    rating: Literal["good", "bad", "none"] | None = None,
    agent: Name | None = None,
    since: Moment = None,
    before: Moment = None,
    run: Name | None = None,
    after: Place = None,
    limit: PageSize = 50,
) -> Page:
    """The newest first. `since` and `before` go by their start. With `run`, only the one that holds it."""
    store, brand = caller.components.conversations, caller.scope.brand
    if run:
        return Page([found] if (found := await store.of_run(brand, run)) else [], None)
    filters = Filters(words, outcome, rating, agent, since or 0.0, math.inf if before is None else before)
    return await store.matching(brand, filters, after, limit)


@router.get("/inbox")
async def list_inbox(
    caller: Staff, view: Literal["open", "mine", "closed"] = "open", after: Place = None, limit: PageSize = 50
) -> Page:
    """Those that have waited longest come first, and of the closed ones the latest."""
    queue, assignee = ("open", caller.scope.user) if view == "mine" else (view, None)
    return await caller.components.conversations.queued(caller.scope.brand, queue, assignee, after, limit)


@router.get("/inbox/overview")
async def get_overview(caller: Staff, request: Request) -> Overview:
    store, teams, scope = caller.components.conversations, caller.internals.teams, caller.scope
    return Overview(
        open=await store.count_open(scope.brand),
        mine=await store.count_open(scope.brand, scope.user),
        colleagues=_colleagues(caller, request),
        agents=tuple(await teams.checked(scope)) if teams.has_team(scope.brand) else (),
    )


@router.get("/inbox/events", response_class=EventStream)
async def follow_inbox(caller: Staff, request: Request) -> Response:
    """A `changed` event at once, and whenever one of the brand's conversations has changed."""

    async def frames() -> AsyncGenerator[str]:
        async with aclosing(watcher_of(request).changes(caller.scope.brand)) as versions:
            async for version in versions:
                yield changed_frame(version)

    return EventStream(frames())


@router.get("/conversations/{conversation}")
async def get_conversation(conversation: Id, caller: Staff, replies: Limit = RUNS_SHOWN) -> ThreadView:
    """With its latest `replies`."""
    return await thread_view(await _thread(conversation, caller), caller, replies)


@router.get("/runs/{run_id}")
async def get_conversation_run(run_id: Id, caller: Staff) -> RunView:
    """The plan, steps and sources of a reply in one of the brand's conversations."""
    journal = caller.components.journal
    found = await caller.components.conversations.of_run(caller.scope.brand, run_id)
    if not (found and (summary := await journal.run(found.scope, run_id))):
        raise Problem(404, "that reply is in no conversation; it may have been deleted")
    return run_view(summary, await journal.events(found.scope, run_id))


@router.post("/conversations/{conversation}/messages")
async def write_to_customer(conversation: Id, body: Writing, caller: Staff) -> ThreadView:
    """A draft that has changed is refused. A message that is no draft takes the conversation over."""
    thread, desk = await _thread(conversation, caller), Desk(caller.internals, caller.scope)
    if body.draft is None:
        await desk.write(thread, body.text, body.key)
    elif any(each.run_id == body.draft.run_id for each in thread.replies):
        await desk.send(thread, body.draft.run_id, body.draft.version, body.text)
    else:
        raise Problem(404, "that draft is not in this conversation, or has been deleted")
    return await get_conversation(conversation, caller)


@router.post("/conversations/{conversation}/actions")
async def act_on_conversation(conversation: Id, body: Action, caller: Staff, request: Request) -> ThreadView:
    """Handing back and closing also close the ticket and discard the drafts. No write may be waiting."""
    thread, desk = await _thread(conversation, caller), Desk(caller.internals, caller.scope)
    match body.type:
        case "take_over":
            await desk.take_over(thread)
        case "hand_back":
            await desk.hand_back(thread)
        case "close" | "resolve":
            await desk.close(thread, resolved=body.type == "resolve", asked=body.asked)
        case "reopen":
            await desk.reopen(thread)
        case "assign":
            if body.to not in (None, *(colleagues := _colleagues(caller, request))):
                raise Problem(422, f"{body.to} is not on the staff; choose from {', '.join(colleagues)}")
            await desk.assign(thread, body.to or "")
    return await get_conversation(conversation, caller)


@router.post("/conversations/{conversation}/suggestion")
async def suggest_opening(conversation: Id, caller: Staff, request: Request) -> Suggestion:
    """A first message for a customer who has asked for a person. Nothing is stored or sent."""
    found = (await _thread(conversation, caller)).conversation
    return Suggestion(text=await runs_of(request).spawn(_opening(found, caller)))


async def _opening(found: Conversation, staff: Caller) -> str:
    components = staff.components
    turns = await components.memory.conversations.recent(found.scope, found.name, _TURNS_READ)
    name = "" if found.customer == found.contact else found.customer
    return await opening(components.chat("solver"), messages_of(turns), name, staff.brand_settings.team.voice)


async def _thread(id_: str, staff: Caller) -> Thread:
    if thread := await staff.components.conversations.thread(staff.scope.brand, id_):
        return thread
    raise Problem(404, "there is no such conversation; it may have been erased")


def _colleagues(staff: Caller, request: Request) -> tuple[str, ...]:
    keys = gate_of(request).settings.keys.items()
    names = (name for name, key in keys if key.brand == staff.scope.brand and key.role != "user")
    return tuple(sorted({staff.scope.user, *names}))
