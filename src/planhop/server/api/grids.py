"""Grids: the same questions, put to each of many documents."""

import secrets
from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import Annotated

from fastapi import Request, Response
from pydantic import Field, StringConstraints

from planhop.app.grids import LONGEST_QUESTION, MOST_COLUMNS
from planhop.knowledge.within import EVERYTHING
from planhop.memory.grids import SavedGrid
from planhop.server.access import User
from planhop.server.api.bodies import Body, Limit, Name, Reach, routes
from planhop.server.fills import fills_of, found, grids_of
from planhop.server.streams import EventStream, frame

router = routes("/api", "grids")

_Question = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=LONGEST_QUESTION)
]


class Columns(Body):
    questions: list[_Question] = Field(min_length=1, max_length=MOST_COLUMNS)
    within: Reach = EVERYTHING


@router.get("/grids")
async def list_grids(caller: User, limit: Limit = 100) -> list[SavedGrid]:
    """The most recently changed comes first."""
    return await grids_of(caller).saved(limit)


@router.post("/grids", status_code=202)
async def make_grid(body: Columns, caller: User, request: Request) -> SavedGrid:
    """It fills whether or not anyone follows it."""
    return await _saved(secrets.token_hex(8), body, caller, request)


@router.get("/grids/{grid_id}")
async def get_grid(grid_id: Name, caller: User) -> SavedGrid:
    """Its questions and scope. Its events have the cells."""
    return await found(caller, grid_id)


@router.post("/grids/{grid_id}", status_code=202)
async def change_grid(grid_id: Name, body: Columns, caller: User, request: Request) -> SavedGrid:
    """Only the cells that are new or have failed are worked out."""
    await found(caller, grid_id)
    return await _saved(grid_id, body, caller, request)


@router.post("/grids/{grid_id}/fill", status_code=202)
async def fill_grid(grid_id: Name, caller: User, request: Request) -> SavedGrid:
    """Tries again after a failure."""
    grid = await found(caller, grid_id)
    fills_of(request).start(caller, grid_id)
    return grid


@router.get("/grids/{grid_id}/events", response_class=EventStream)
async def follow_grid(grid_id: Name, caller: User, request: Request) -> Response:
    """Its rows, then each that changes, until it is `done` or `failed`. One left unfinished goes on."""

    async def frames() -> AsyncGenerator[str]:
        async with aclosing(fills_of(request).follow(caller, grid_id)) as news:
            async for each in news:
                yield frame(each.model_dump_json(), each.type)

    await grids_of(caller).read(await found(caller, grid_id))  # while a refusal can still have a status
    return EventStream(frames())


@router.delete("/grids/{grid_id}", status_code=204)
async def delete_grid(grid_id: Name, caller: User) -> None:
    """With its cells. If it is filling, that stops."""
    await grids_of(caller).delete(await found(caller, grid_id))


async def _saved(grid_id: str, columns: Columns, caller: User, request: Request) -> SavedGrid:
    fills = fills_of(request)
    fills.require_room(caller, grid_id)
    grid = await grids_of(caller).save(columns.questions, columns.within, grid_id)
    fills.start(caller, grid_id)
    return grid
