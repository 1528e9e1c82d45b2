"""The routes that the public reaches. A token stands for one conversation, so none of them names it."""

import hashlib
import secrets
import time
from collections.abc import AsyncGenerator
from contextlib import aclosing
from functools import partial
from typing import Annotated, Literal

from fastapi import Query, Request, Response
from pydantic import StringConstraints

from planhop.app.recording import Recorder
from planhop.conversations.records import Delivery, Entry, id_of
from planhop.core.blocks import Card
from planhop.core.decision import Approve, Decision, Reject, Reply
from planhop.core.errors import InputError, SettingsError
from planhop.core.record import Record
from planhop.core.scope import Scope
from planhop.engine.state import RunState
from planhop.server.access import TOKEN_LIFETIME, Caller, Shopper, gate_of
from planhop.server.api.bodies import After, Body, LastEventId, Name, Rating, routes
from planhop.server.api.chat import Chat, ChatEvent, public_id, told_by_staff
from planhop.server.api.runs import rate
from planhop.server.api.selling import Page, viewed
from planhop.server.inbox import changed_frame, watcher_of
from planhop.server.problems import Problem
from planhop.server.runs import Started, runs_of
from planhop.server.streams import EventStream, frame, problem_frame
from planhop.server.tokens import Visit, token_for
from planhop.shop.settings import PHOTO_GIVEN, VIRTUAL_TRY_ON

router = routes("/api/shop", "shoppers")

Words = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=2000)]
_RUNS_SHOWN = 100
_UNSEEN: tuple[Delivery, ...] = ("pending", "unseen", "failed")
_A_PICTURE = {"schema": {"type": "string", "format": "binary"}}


class Arrival(Body):
    brand: Name | None = None
    customer_token: Words | None = None
    """Signed by the shop's site, for a customer who has signed in there."""


class Renewal(Body):
    customer_token: Words


class Session(Record):
    token: str
    expires: int
    """Seconds since the epoch."""
    shop: str
    signed_in: bool


class Message(Body):
    text: Words
    page: Page | None = None


class Choice(Body):
    request: Name
    type: Literal["confirm", "decline", "amend", "reply"]
    text: Words | None = None
    """The change, or the reply."""


class Exchange(Record):
    run_id: str
    """For what staff wrote or did outside any run, a name of its own."""
    running: bool
    """Follow it from its last event."""
    events: tuple[ChatEvent, ...]


class Storefront(Record):
    shop: str
    products: tuple[Card, ...]


class PhotoTerms(Record):
    terms: str | None
    """What a shopper agrees to by giving a photo. Null where the shop takes none."""


@router.post("/sessions", status_code=201)
async def start_session(body: Arrival, request: Request) -> Session:
    """A new conversation. An anonymous one stores nothing until its first message."""
    gate, conversation = gate_of(request), secrets.token_hex(12)
    guest = _guest(body.brand, f"visitor:{conversation}", request)
    user = (
        await _signed_in(guest, conversation, body.customer_token)
        if body.customer_token
        else guest.scope.user
    )
    visit = Visit(
        brand=guest.scope.brand,
        user=user,
        conversation=conversation,
        expires=int(time.time()) + TOKEN_LIFETIME,
    )
    return Session(
        token=token_for(visit, await gate.secret()),
        expires=visit.expires,
        shop=_shop_name(guest),
        signed_in=bool(body.customer_token),
    )


@router.post("/sessions/renewal", status_code=204)
async def renew_sign_in(body: Renewal, caller: Shopper) -> None:
    """A customer's session outlasts their sign-in, which each fresh token from the site extends."""
    await _signed_in(caller, caller.conversation or "", body.customer_token, only_as=caller.scope.user)


@router.post("/messages", status_code=202)
async def send_message(body: Message, caller: Shopper, request: Request) -> Started:
    """One that answers what the last run waits for makes that run go on."""
    viewing = await viewed(body.page, caller)
    asking = caller.planhop.ask(
        body.text, conversation=caller.conversation, approve_plan=False, viewing=viewing
    )
    return await runs_of(request).start(caller, asking)


@router.get("/runs/{run_id}/events", response_class=EventStream)
async def follow_reply(
    run_id: str, caller: Shopper, request: Request, after: After = -1, last_event_id: LastEventId = None
) -> Response:
    """Until the reply has ended. 204 when there is nothing more."""
    runs, after = runs_of(request), after if last_event_id is None else last_event_id
    if not await runs.has_more(caller, run_id, after):
        return Response(status_code=204)

    async def frames() -> AsyncGenerator[str]:
        chat = Chat(assist=caller.brand_settings.team.assist)
        async with aclosing(runs.follow(caller, run_id)) as batches:  # from the first, to number citations
            async for batch in batches:
                if new := [each for each in chat.see(batch) if each.sequence > after]:
                    yield "".join(frame(each.model_dump_json(), each.type, each.sequence) for each in new)

    return EventStream(frames(), partial(problem_frame, public=True))


@router.post("/runs/{run_id}/decisions", status_code=202)
async def choose(run_id: str, body: Choice, caller: Shopper, request: Request) -> Started:
    """An amendment calls the waiting run off, and starts another with the change."""
    runs = runs_of(request)
    await runs.summary(caller, run_id)
    if await _is_with_staff(caller):
        raise Problem(403, "our staff will see to this; please write a message instead")
    state = RunState.of(await caller.planhop.events(run_id))
    asked = next((each for each in state.requests.values() if public_id(each) == body.request), None)
    if asked is None or state.answer is None or state.answer.draft:
        raise Problem(409, "that is no longer open; reload the conversation")
    fitting = ("reply", "decline") if asked.kind == "question" else ("confirm", "amend", "decline")
    if body.type not in fitting or (body.type in ("amend", "reply")) != bool(body.text):
        raise Problem(422, f"this takes {' or '.join(fitting)}, with a text only to amend or to reply")
    if body.type == "amend":
        return await send_message(Message(text=body.text or ""), caller, request)
    decisions: dict[str, Decision] = {
        "confirm": Approve(asked.id),
        "decline": Reject(request=asked.id),
        "reply": Reply(body.text or "", asked.id),
    }
    return await runs.resume(caller, run_id, decisions[body.type])


@router.post("/runs/{run_id}/rating", status_code=204)
async def rate_reply(run_id: str, body: Rating, caller: Shopper, request: Request) -> None:
    await rate(runs_of(request), caller, run_id, body)


@router.get("/conversation")
async def get_transcript(caller: Shopper) -> list[Exchange]:
    """The latest hundred, oldest first, with the events that their streams gave, and what staff wrote.

    What has been read here is not e-mailed.
    """
    planhop, assist = caller.planhop, caller.brand_settings.team.assist
    entries = await _entries(
        caller
    )  # first, so that nothing counts as seen that came after the runs were read
    exchanges = [
        Exchange(
            run_id=run.run_id,
            running=run.status in ("running", "interrupted"),
            events=tuple(Chat(assist=assist).see(await planhop.events(run.run_id))),
        )
        for run in reversed(await planhop.runs(limit=_RUNS_SHOWN, conversation=caller.conversation))
    ]
    exchanges += [
        Exchange(
            run_id=f"staff-{hashlib.sha256(each.key.encode()).hexdigest()[:16]}",
            running=False,
            events=(told,),
        )
        for each in entries
        if (told := told_by_staff(each))
    ]
    if unseen := [each.key for each in entries if each.delivery in _UNSEEN]:
        await caller.components.conversations.deliver(
            caller.scope.brand, _id(caller), _UNSEEN, "seen", unseen
        )
    return sorted(exchanges, key=lambda exchange: exchange.events[0].at)


@router.get("/conversation/events", response_class=EventStream)
async def follow_conversation(caller: Shopper, request: Request) -> Response:
    """A `changed` event whenever staff have done something, even earlier. Get the conversation then."""

    async def frames() -> AsyncGenerator[str]:
        known: set[str] = set()
        async with aclosing(watcher_of(request).changes(caller.scope.brand, _id(caller))) as versions:
            async for _ in versions:
                if known != (known := {each.key for each in await _entries(caller)}):
                    yield changed_frame(len(known))

    return EventStream(frames(), partial(problem_frame, public=True))


@router.get("/photos/terms")
async def get_photo_terms(caller: Shopper) -> PhotoTerms:
    return PhotoTerms(terms=_photo_terms(caller))


@router.post(
    "/photos",
    status_code=202,
    openapi_extra={"requestBody": {"required": True, "content": {"application/octet-stream": _A_PICTURE}}},
)
async def give_photo(caller: Shopper, request: Request, consent: bool = False) -> Started:
    """The body is a JPEG, PNG or WebP. It starts a try-on of the product that was last spoken of."""
    if not (caller.conversation and _photo_terms(caller)):
        raise Problem(404, "this shop takes no photos; write a message instead")
    if await _is_with_staff(caller):
        raise Problem(409, "you are talking to our staff, who can't be sent a photo; write a message instead")
    planhop, conversation = caller.planhop, caller.conversation
    try:  # not a form, whose parser would put a large file on the disk
        await planhop.shop.give_photo(conversation, await request.body(), consent=consent)
    except InputError as error:
        raise Problem(422, str(error)) from None
    asking = planhop.ask(PHOTO_GIVEN, conversation=conversation, agent=VIRTUAL_TRY_ON, approve_plan=False)
    return await runs_of(request).start(caller, asking)


@router.get(
    "/pictures/{name}", response_class=Response, responses={200: {"content": {"image/jpeg": _A_PICTURE}}}
)
async def get_picture(name: str, caller: Shopper) -> Response:
    """A try-on's result, for as long as it is held."""
    conversation = caller.conversation if caller.brand_settings.shop else None
    if not (picture := conversation and await caller.planhop.shop.picture(conversation, name)):
        raise Problem(404, "that picture has expired; add your photo again for a new one")
    return Response(picture, media_type="image/jpeg")


@router.get("/products")
async def list_products(
    request: Request, brand: Name | None = None, limit: Annotated[int, Query(ge=1, le=100)] = 24
) -> Storefront:
    """For the demo storefront. It needs no token."""
    guest = _guest(brand, "visitor:", request)
    cards = await guest.planhop.shop.products(limit=limit) if guest.brand_settings.shop else []
    return Storefront(shop=_shop_name(guest), products=tuple(cards))


def _id(caller: Caller) -> str:
    return id_of(caller.scope, caller.conversation or "")


async def _entries(caller: Caller) -> list[Entry]:
    """Those that show in the chat."""
    entries = await caller.components.conversations.entries(_id(caller))
    return [each for each in entries if each.kind == "sent" or told_by_staff(each)]


async def _is_with_staff(caller: Caller) -> bool:
    recorder = Recorder(caller.components, caller.internals.teams)
    return caller.brand_settings.team.assist or await recorder.is_taken(caller.scope, caller.conversation)


def _guest(brand: str | None, user: str, request: Request) -> Caller:
    gate = gate_of(request)
    return Caller(Scope(brand=gate.admit_to(brand, request), user=user), "shopper", gate.internals)


def _shop_name(caller: Caller) -> str:
    shop = caller.brand_settings.shop
    return shop.name if shop else ""


def _photo_terms(caller: Caller) -> str | None:
    """In Agent Assist a shopper gets only the words that staff send, and so could not be shown a picture."""
    settings = caller.brand_settings
    return caller.planhop.shop.photo_terms if settings.shop and not settings.team.assist else None


async def _signed_in(guest: Caller, conversation: str, token: str, only_as: str = "") -> str:
    """A customer is one user in all their conversations, so what they prefer is remembered."""
    try:
        user = f"customer:{await guest.planhop.shop.customer_in(token)}"
        if only_as not in ("", user):
            raise Problem(409, "this session is not that customer's; start a new one with the token")
        await guest.planhop.for_user(user, brand=guest.scope.brand).shop.sign_in(conversation, token)
    except SettingsError:
        raise
    except InputError:
        raise Problem(401, "the customer token is not valid or has run out; sign in again") from None
    return user
