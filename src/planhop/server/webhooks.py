"""Where Instagram tells of comments. Its signature stands in for a key."""

import asyncio
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from typing import Annotated

from fastapi import Header, Query, Request
from fastapi.responses import PlainTextResponse

from planhop.app.api import Internals, Planhop
from planhop.app.reviews import responder_of
from planhop.http.secrets import read_secret
from planhop.server.api.bodies import routes
from planhop.server.problems import Problem
from planhop.shop.connectors.instagram import comments_in, is_our_token, is_signed
from planhop.shop.reviews.responder import Responder
from planhop.shop.settings import InstagramSettings

WEBHOOKS = "/webhooks/"

router = routes(f"{WEBHOOKS}instagram", "webhooks")


def responders_of(planhop: Planhop) -> dict[str, Responder]:
    """By brand. A missing secret stops the server now, and not each comment later."""
    internals = Internals.of(planhop)
    brands = {internals.scope.brand, *internals.components.settings.brands}
    responders = {brand: responder for brand in brands if (responder := responder_of(planhop, brand))}
    for settings in filter(None, (responder.public.instagram for responder in responders.values())):
        read_secret(settings.app_secret_env)
        read_secret(settings.verify_token_env)
    return responders


@asynccontextmanager
async def running(responders: Mapping[str, Responder]) -> AsyncIterator[None]:
    tasks = [asyncio.create_task(responder.keep_going()) for responder in responders.values()]
    try:
        yield
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)


@router.get("/{brand}", response_class=PlainTextResponse)
async def verify_instagram_webhook(
    brand: str,
    request: Request,
    mode: Annotated[str, Query(alias="hub.mode")] = "",
    token: Annotated[str, Query(alias="hub.verify_token")] = "",
    challenge: Annotated[str, Query(alias="hub.challenge", max_length=200)] = "",
) -> str:
    _, settings = _instagram_of(brand, request)
    if mode != "subscribe" or not is_our_token(token, settings):
        raise Problem(403, "the verify token is missing or wrong; give Meta the one that the settings name")
    return challenge


@router.post("/{brand}", response_class=PlainTextResponse)
async def hear_instagram_comments(
    brand: str, request: Request, signature: Annotated[str, Header(alias="X-Hub-Signature-256")] = ""
) -> str:
    """Answers once the comments are stored. Their replies are drafted afterwards."""
    responder, settings = _instagram_of(brand, request)
    body = await request.body()
    if not is_signed(body, signature, settings):
        raise Problem(403, "the signature is missing or wrong; sign the body with the app's secret")
    await responder.take_in(await asyncio.to_thread(comments_in, body, settings.account))
    return "ok"


def _instagram_of(brand: str, request: Request) -> tuple[Responder, InstagramSettings]:
    responder: Responder | None = request.app.state.responders.get(brand)
    if responder is None or responder.public.instagram is None:
        raise Problem(404, "that brand takes no Instagram comments here; check its name")
    return responder, responder.public.instagram
