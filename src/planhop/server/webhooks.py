"""Where Instagram tells of comments. Its signature stands in for a key."""

import asyncio
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from typing import Annotated

from fastapi import Header, Query, Request
from fastapi.responses import PlainTextResponse

from planhop.app.api import Internals, Planhop
from planhop.channels.desk import Desk
from planhop.channels.instagram import comments_in, is_our_token, is_signed
from planhop.http.secrets import read_secret
from planhop.server.api.bodies import routes
from planhop.server.problems import Problem
from planhop.shop.public.settings import InstagramSettings

WEBHOOKS = "/webhooks/"

router = routes(f"{WEBHOOKS}instagram", "webhooks")


def desks_of(planhop: Planhop) -> dict[str, Desk]:
    """By brand. A missing secret stops the server now, and not each comment later."""
    internals = Internals.of(planhop)
    brands = {internals.scope.brand, *internals.components.settings.brands}
    desks = {brand: desk for brand in brands if (desk := Desk.of(planhop, brand))}
    for settings in filter(None, (desk.public.instagram for desk in desks.values())):
        read_secret(settings.app_secret_env)
        read_secret(settings.verify_token_env)
    return desks


@asynccontextmanager
async def staffed(desks: Mapping[str, Desk]) -> AsyncIterator[None]:
    tasks = [asyncio.create_task(desk.keep_going()) for desk in desks.values()]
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
    desk, settings = _instagram_of(brand, request)
    body = await request.body()
    if not is_signed(body, signature, settings):
        raise Problem(403, "the signature is missing or wrong; sign the body with the app's secret")
    await desk.take_in(await asyncio.to_thread(comments_in, body, settings.account))
    return "ok"


def _instagram_of(brand: str, request: Request) -> tuple[Desk, InstagramSettings]:
    desk: Desk | None = request.app.state.desks.get(brand)
    if desk is None or desk.public.instagram is None:
        raise Problem(404, "that brand takes no Instagram comments here; check its name")
    return desk, desk.public.instagram
