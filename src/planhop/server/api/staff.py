"""What a shop's staff see to: drafts, tickets and, in Agent Assist mode, what customers' runs wait for."""

from dataclasses import replace

from fastapi import Request, Response

from planhop.core.errors import InputError
from planhop.memory.lessons import ReplyDraft
from planhop.server.access import Caller, Staff
from planhop.server.api.bodies import After, Body, Deciding, LastEventId, Limit, Text, routes
from planhop.server.api.runs import RunView, run_view, stream
from planhop.server.problems import Problem
from planhop.server.runs import Started, runs_of
from planhop.server.streams import EventStream
from planhop.shop.support.inbox import Ticket

router = routes("/api/staff", "staff")


class Sending(Body):
    text: Text | None = None
    """In place of the draft's own."""


@router.get("/drafts")
async def list_drafts(caller: Staff) -> list[ReplyDraft]:
    """Those not yet sent, oldest first."""
    return await caller.planhop.drafts()


@router.post("/drafts/{run_id}/send")
async def send_draft(run_id: str, body: Sending, caller: Staff) -> ReplyDraft:
    """The customer sees it from now on, and a public reply is posted. An edit becomes an example."""
    await _customer_of(run_id, caller)
    try:
        return await caller.planhop.send(run_id, body.text)
    except InputError as error:
        raise Problem(409, str(error)) from None


@router.delete("/drafts/{run_id}", status_code=204)
async def discard_draft(run_id: str, caller: Staff) -> None:
    await _customer_of(run_id, caller)
    try:
        await caller.planhop.discard(run_id)
    except InputError as error:
        raise Problem(409, str(error)) from None


@router.get("/drafts/{run_id}/conversation")
async def get_draft_conversation(
    run_id: str, caller: Staff, request: Request, limit: Limit = 20
) -> list[RunView]:
    """The latest runs of the draft's conversation, oldest first. One before it may still be waiting."""
    customer = await _customer_of(run_id, caller)
    own = await runs_of(request).summary(customer, run_id)
    runs = (
        await customer.planhop.runs(limit=limit, conversation=own.conversation) if own.conversation else [own]
    )
    return [run_view(run, await customer.planhop.events(run.run_id)) for run in reversed(runs)]


@router.post("/runs/{run_id}/decisions", status_code=202)
async def decide_for_customer(run_id: str, body: Deciding, caller: Staff, request: Request) -> Started:
    """What the run says next is a new draft."""
    return await runs_of(request).resume(await _customer_of(run_id, caller), run_id, body.decision())


@router.get("/runs/{run_id}/events", response_class=EventStream)
async def follow_customer_run(
    run_id: str, caller: Staff, request: Request, after: After = -1, last_event_id: LastEventId = None
) -> Response:
    customer = await _customer_of(run_id, caller)
    return await stream(runs_of(request), customer, run_id, after if last_event_id is None else last_event_id)


@router.get("/tickets")
async def list_tickets(caller: Staff) -> list[Ticket]:
    """The open ones with their transcripts, oldest first."""
    return await caller.planhop.shop.tickets() if caller.brand_settings.shop else []


@router.post("/tickets/{ticket_id}/close", status_code=204)
async def close_ticket(ticket_id: str, caller: Staff) -> None:
    try:
        await caller.planhop.shop.close_ticket(ticket_id)
    except InputError:
        raise Problem(404, f"there is no open ticket {ticket_id!r}; /api/staff/tickets lists them") from None


async def _customer_of(run_id: str, staff: Caller) -> Caller:
    """Staff reach another user's run only through its draft."""
    draft = await staff.components.memory.drafts.get(staff.scope, run_id)
    if draft is None:
        raise Problem(404, f"there is no draft {run_id!r}; /api/staff/drafts lists them")
    return replace(staff, scope=staff.scope.model_copy(update={"user": draft.user}))
