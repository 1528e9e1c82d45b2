"""Health, metrics, and what the caller may do."""

from typing import Literal

from fastapi import Request, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from planhop.core.record import Record
from planhop.server.access import Admin, User, gate_of
from planhop.server.api.bodies import routes

router = routes("", "status")


class Health(Record):
    status: Literal["ok"] = "ok"


class Identity(Record):
    brand: str
    user: str
    role: str
    team: bool
    shop: bool
    assist: bool
    """Replies are drafts for staff."""
    shoppers: bool
    """The shopper routes are open for this brand."""
    sources: bool
    """It has sources that the server refreshes."""


@router.get("/health")
async def health() -> Health:
    """Needs no key, and touches no store or model."""
    return Health()


@router.get("/metrics", response_class=PlainTextResponse)
async def metrics(caller: Admin, request: Request) -> Response:
    return Response(generate_latest(request.app.state.metrics.registry), media_type=CONTENT_TYPE_LATEST)


@router.get("/api/me")
async def who_am_i(caller: User, request: Request) -> Identity:
    brand, settings = caller.scope.brand, caller.brand_settings
    return Identity(
        brand=brand,
        user=caller.scope.user,
        role=caller.role,
        team=caller.internals.teams.has_team(brand),
        shop=settings.shop is not None,
        assist=settings.team.assist,
        shoppers=gate_of(request).serves_shoppers(brand),
        sources=request.app.state.refresher.has_sources(brand),
    )
