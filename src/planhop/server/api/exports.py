"""Answers and grids as files and as charts."""

import asyncio
from typing import Annotated

from fastapi import Query, Request, Response

from planhop.core.answer import Answer
from planhop.core.grid import Grid
from planhop.export.charts import Charts, charts_of_answer, charts_of_column
from planhop.export.files import AnswerFormat, GridFormat, as_bytes
from planhop.server.access import Caller, User, gate_of
from planhop.server.api.bodies import Name, routes
from planhop.server.api.runs import run_view
from planhop.server.fills import found, grids_of
from planhop.server.problems import Problem
from planhop.server.runs import runs_of

router = routes("/api", "exports")

_OFFICE = "application/vnd.openxmlformats-officedocument"
_TYPES = {
    "csv": "text/csv",
    "md": "text/markdown",
    "xlsx": f"{_OFFICE}.spreadsheetml.sheet",
    "docx": f"{_OFFICE}.wordprocessingml.document",
}


@router.get("/runs/{run_id}/file", response_class=Response)
async def download_answer(
    run_id: str, caller: User, request: Request, format: AnswerFormat = "md"
) -> Response:
    """With its sources and their quotes."""
    question, answer = await _answered(run_id, caller, request)
    async with gate_of(request).searches[caller.scope]:
        return _attached(await asyncio.to_thread(as_bytes, answer, format, question), "answer", format)


@router.get("/runs/{run_id}/charts")
async def chart_answer(run_id: str, caller: User, request: Request) -> list[Charts]:
    """For each of its tables, and each query that it cites."""
    _, answer = await _answered(run_id, caller, request)
    async with gate_of(request).searches[caller.scope]:
        return await asyncio.to_thread(charts_of_answer, answer)


@router.get("/grids/{grid_id}/file", response_class=Response)
async def download_grid(
    grid_id: Name, caller: User, request: Request, format: GridFormat = "csv"
) -> Response:
    """As it stands: a cell that is pending is empty."""
    async with gate_of(request).searches[caller.scope]:
        data = await asyncio.to_thread(as_bytes, await _grid(grid_id, caller), format)
    return _attached(data, "grid", format)


@router.get("/grids/{grid_id}/charts")
async def chart_column(
    grid_id: Name, column: Annotated[int, Query(ge=0, description="From 0.")], caller: User, request: Request
) -> Charts:
    async with gate_of(request).searches[caller.scope]:
        if column >= len((grid := await _grid(grid_id, caller)).questions):
            raise Problem(404, f"the grid's last column is {len(grid.questions) - 1}; they count from 0")
        return await asyncio.to_thread(charts_of_column, grid, column)


async def _answered(run_id: str, caller: Caller, request: Request) -> tuple[str, Answer]:
    run = run_view(await runs_of(request).summary(caller, run_id), await caller.planhop.events(run_id))
    if run.answer is None:
        raise Problem(409, f"run {run_id} has no answer yet; let it finish")
    return run.question, run.answer


async def _grid(grid_id: str, caller: Caller) -> Grid:
    return await grids_of(caller).read(await found(caller, grid_id))


def _attached(data: bytes, name: str, extension: str) -> Response:
    headers = {"content-disposition": f'attachment; filename="{name}.{extension}"'}
    return Response(data, headers=headers, media_type=_TYPES[extension])
