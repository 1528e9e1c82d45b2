"""The sources that the server refreshes. A caller names one by its id, never a path or a URL to read."""

from fastapi import Request
from pydantic import Field

from planhop.app.sources.refresher import Refresher, SourceStanding
from planhop.server.access import Admin, Staff
from planhop.server.api.bodies import Body, routes
from planhop.server.problems import Problem

router = routes("/api/sources", "sources")


class Refreshing(Body):
    id: str = Field(max_length=1000)


@router.get("")
async def list_sources(caller: Staff, request: Request) -> list[SourceStanding]:
    """Each with its last refresh, what last changed, and any failure."""
    return await _refresher(request).standings(caller.scope)


@router.post("/refresh", status_code=202)
async def refresh_source(body: Refreshing, caller: Admin, request: Request) -> list[SourceStanding]:
    """Its state is `refreshing` until one of the replicas has done it."""
    is_listed = any(each.id == body.id for each in await list_sources(caller, request))
    if not (is_listed and await _refresher(request).request(caller.scope.brand, body.id)):
        raise Problem(404, f"there is no source {body.id!r}; /api/sources lists them")
    return await list_sources(caller, request)


def _refresher(request: Request) -> Refresher:
    refresher: Refresher = request.app.state.refresher
    return refresher
