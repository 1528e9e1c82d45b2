"""What a shop's staff see to: drafts, tickets and, in Agent Assist mode, what customers' runs wait for."""

from dataclasses import replace

from fastapi import Request, Response

from planhop.app.recording import UnreadMessageError
from planhop.conversations.runs import is_for_staff
from planhop.core.errors import ConflictError, InputError
from planhop.core.events import Decided
from planhop.core.forms import Field, plain_fields
from planhop.core.tool import ToolContext
from planhop.engine.state import SUPERSEDED, RunState
from planhop.memory.lessons import ReplyDraft
from planhop.server.access import Caller, Staff
from planhop.server.api.bodies import After, Body, Deciding, LastEventId, Limit, Name, Text, routes
from planhop.server.api.runs import RunView, run_view, stream
from planhop.server.problems import Problem
from planhop.server.runs import Started, runs_of
from planhop.server.streams import EventStream
from planhop.shop.orders.forms import fields_of
from planhop.shop.orders.writing import MAKE_CHANGES
from planhop.shop.support.inbox import Ticket

router = routes("/api/staff", "staff")


class Sending(Body):
    text: Text | None = None
    """In place of the draft's own."""
    version: int | None = None
    """The `sequence` of the `run_ended` event that you read. A newer draft is then refused."""


@router.get("/drafts")
async def list_drafts(caller: Staff) -> list[ReplyDraft]:
    """Those not yet sent, oldest first."""
    return await caller.planhop.drafts()


@router.post("/drafts/{run_id}/send")
async def send_draft(run_id: str, body: Sending, caller: Staff) -> ReplyDraft:
    """The customer sees it from now on, and a public reply is posted. An edit becomes an example."""
    await _customer_of(run_id, caller)
    try:
        return await caller.planhop.send(run_id, body.text, version=body.version, by=caller.scope.user)
    except InputError as error:
        raise Problem(409, str(error)) from None


@router.delete("/drafts/{run_id}", status_code=204)
async def discard_draft(run_id: str, caller: Staff) -> None:
    """A write that it proposes still waits."""
    await _customer_of(run_id, caller)
    try:
        await caller.planhop.discard(run_id, by=caller.scope.user)
    except InputError:
        raise Problem(409, "this draft has been sent, discarded or withdrawn already") from None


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
    customer = await _customer_of(run_id, caller)
    try:
        deciding = customer.planhop.resume(run_id, body.decision(), by=caller.scope.user)
        return await runs_of(request).start(customer, deciding)
    except UnreadMessageError:
        raise
    except (InputError, ConflictError) as error:
        events = await customer.planhop.events(run_id)
        state, decided = RunState.of(events), [each for each in events if isinstance(each, Decided)]
        if decided and (body.request in state.decisions or not state.requests):
            _, decision = state.decisions.get(body.request or "", (None, decided[-1]))
            raise Problem(409, _overtaken(decision)) from None
        if isinstance(error, ConflictError):
            raise Problem(409, "a colleague is seeing to this just now; look again in a moment") from None
        raise


@router.get("/runs/{run_id}/form")
async def get_write_form(run_id: str, caller: Staff, request: Name | None = None) -> list[Field]:
    """The arguments of a write that waits, in the shop's words. Send what differs as an `edit`."""
    customer = await _customer_of(run_id, caller)
    state = RunState.of(await customer.planhop.events(run_id))
    if (write := state.requests.get(request or next(iter(state.requests), ""))) is None:
        raise Problem(409, "that change no longer waits, so it can't be edited")
    if not (write.tool == MAKE_CHANGES and caller.brand_settings.shop):
        return plain_fields(write.arguments)
    shop = caller.internals.teams.shop(caller.scope.brand)
    here = ToolContext(customer.scope, run_id, conversation=state.root.started.conversation)
    if (owner := await shop.customers.of(here)) is None:
        raise Problem(409, "the customer's sign-in has run out; decline this, and have them ask again")
    return await fields_of(write.arguments, shop.commerce, owner)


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


def _overtaken(decision: Decided) -> str:
    if decision.text == SUPERSEDED and not decision.approved:
        return "this was withdrawn when the customer wrote again, so nothing was changed"
    return (
        f"{decision.by or 'A colleague'} has {'approved' if decision.approved else 'declined'} this already"
    )


async def _customer_of(run_id: str, staff: Caller) -> Caller:
    """Staff act on another user's run only if it is a draft, which it stays when its text is discarded."""
    components, brand = staff.components, staff.scope.brand
    if draft := await components.memory.drafts.get(staff.scope, run_id):
        return replace(staff, scope=staff.scope.model_copy(update={"user": draft.user}))
    conversation = await components.conversations.of_run(brand, run_id)
    if conversation and is_for_staff(
        RunState.of(await components.journal.events(conversation.scope, run_id))
    ):
        return replace(staff, scope=staff.scope.model_copy(update={"user": conversation.user}))
    raise Problem(404, f"there is no draft {run_id!r}; /api/staff/drafts lists them")
