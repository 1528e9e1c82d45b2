"""Keeps grids filling apart from the requests that start them, and lets any request follow one.

Followers read the store, so it does not matter which process fills a grid. If none does, the follower's own
takes it up.
"""

import asyncio
import time
from collections.abc import AsyncGenerator
from typing import Literal

from fastapi import Request

from planhop.app.grids import Grids
from planhop.core.errors import ConflictError
from planhop.core.grid import GridRow
from planhop.core.record import Record
from planhop.memory.grids import SavedGrid
from planhop.server.access import Caller
from planhop.server.problems import Problem, as_problem, too_many
from planhop.server.runs import Runs

MOST_A_USER = 3
_POLL_SECONDS = 0.5

_State = Literal["filling", "waiting", "done", "failed"]
_Fill = asyncio.Task[str]
"""Gives why it failed, or nothing."""


class GridNews(Record):
    type: Literal["grid"] = "grid"
    grid: SavedGrid
    total: int
    """How many rows it has."""
    rows: dict[int, GridRow]
    """Those that have changed since the last event, by their place."""
    state: _State
    """The stream ends after `done` or `failed`."""
    why: str
    """For `waiting` and `failed`."""


class Fills:
    def __init__(self, runs: Runs) -> None:
        self._runs = runs
        self._going: dict[tuple[str, str, str], _Fill] = {}

    def require_room(self, caller: Caller, grid_id: str) -> None:
        if (key := _key(caller, grid_id)) in self._going:
            return
        self._runs.require_room()
        if sum(each[:2] == key[:2] for each in self._going) >= MOST_A_USER:
            raise too_many(f"you have {MOST_A_USER} grids filling; wait for one to finish, or delete it", 5)

    def start(self, caller: Caller, grid_id: str) -> _Fill:
        self.require_room(caller, grid_id)
        if (key := _key(caller, grid_id)) not in self._going:
            self._going[key] = self._runs.spawn(_fill(grids_of(caller), grid_id))
            self._going[key].add_done_callback(lambda _: self._going.pop(key))
        return self._going[key]

    async def follow(self, caller: Caller, grid_id: str) -> AsyncGenerator[GridNews]:
        grids, fill, told = grids_of(caller), None, None
        rows: dict[int, GridRow] = {}
        while True:
            fill = self._going.get(_key(caller, grid_id), fill)
            saved = await found(caller, grid_id)
            # Asked before the cells are read, so that none can come between the reading and the end.
            is_filling = (fill is not None and not fill.done()) or await grids.is_filling(saved)
            began = time.monotonic()
            before, rows = rows, dict(enumerate((await grids.read(saved)).rows))
            pause = max(_POLL_SECONDS, 3 * (time.monotonic() - began))
            state: _State = "filling" if is_filling else "done"
            why = ""
            if not is_filling and fill and not fill.cancelled() and fill.result():
                state, why = "failed", fill.result()
            elif not is_filling and any(
                cell.status == "pending" for row in rows.values() for cell in row.cells
            ):
                try:
                    state, fill = "filling", self.start(caller, grid_id)
                except Problem as refusal:
                    if refusal.status_code != 429:
                        raise
                    state, why = "waiting", refusal.message
            changed = {at: row for at, row in rows.items() if before.get(at) != row}
            if changed or told != (saved, state, len(rows)):
                yield GridNews(grid=saved, total=len(rows), rows=changed, state=state, why=why)
                told = saved, state, len(rows)
            if state in ("done", "failed"):
                return
            await (asyncio.wait([fill], timeout=pause) if fill and not fill.done() else asyncio.sleep(pause))


async def _fill(grids: Grids, grid_id: str) -> str:
    """Starts again when the grid is changed, and stops when it is deleted, on whichever replica that was."""
    try:
        latest = await grids.find(grid_id)
        while saved := latest:
            filling = asyncio.create_task(grids.fill(saved))
            try:
                while latest == saved and not filling.done():
                    await asyncio.wait([filling], timeout=_POLL_SECONDS)
                    latest = await grids.find(grid_id)
            finally:
                filling.cancel()
                [ending] = await asyncio.gather(filling, return_exceptions=True)
            if latest is None:
                await grids.delete(saved)  # with the cells that came after its deletion
            elif latest == saved and not isinstance(ending, ConflictError):
                filling.result()
                break
    except Exception as error:
        return as_problem(error).message
    return ""


def _key(caller: Caller, grid_id: str) -> tuple[str, str, str]:
    return caller.scope.brand, caller.scope.user, grid_id


def grids_of(caller: Caller) -> Grids:
    return Grids(caller.components, caller.scope)


async def found(caller: Caller, grid_id: str) -> SavedGrid:
    if grid := await grids_of(caller).find(grid_id):
        return grid
    raise Problem(404, f"there is no grid {grid_id!r}; it may have been deleted")


def fills_of(request: Request) -> Fills:
    fills: Fills = request.app.state.fills
    return fills
