"""One user's grids: which cells they have, which are still good, and filling in the others."""

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, aclosing, suppress
from dataclasses import dataclass
from functools import cache, partial
from pathlib import PurePath

from planhop.app.components import Components
from planhop.core.errors import ConflictError, InputError
from planhop.core.grid import Cell, Grid, GridRow
from planhop.core.plan import TABLES
from planhop.core.scope import Scope
from planhop.core.tool import ToolContext
from planhop.core.usage import Meter
from planhop.engine.grids import RowReader
from planhop.engine.inputs import stated
from planhop.knowledge.index import StoredDocument
from planhop.knowledge.within import Within
from planhop.memory.grids import GridStore, SavedGrid
from planhop.models.cache import digest
from planhop.roles.cells import search_words
from planhop.tools.documents import ReadableDocuments

MOST_ROWS, MOST_COLUMNS, LONGEST_QUESTION = 1000, 30, 1000
_ROWS_AT_ONCE, _NAMED = 16, 8

OnCell = Callable[[str, str, Cell], None]
"""Takes a document's name, a question and their cell."""


@dataclass(frozen=True)
class _Row:
    document: StoredDocument
    version: str

    def place(self, question: str) -> str:
        return digest(self.document.collection, self.document.name, question)


def require_columns(questions: Sequence[str]) -> None:
    lengths = [len(stated(each)) for each in questions]
    if not 0 < len(lengths) <= MOST_COLUMNS or max(lengths) > LONGEST_QUESTION:
        raise InputError(
            f"a grid takes 1 to {MOST_COLUMNS} questions of up to {LONGEST_QUESTION:,} characters"
        )


class Grids:
    def __init__(self, components: Components, scope: Scope) -> None:
        self._components, self._scope = components, scope
        self._store = GridStore(components.store)

    async def save(self, questions: Sequence[str], within: Within, grid_id: str | None = None) -> SavedGrid:
        """Without `grid_id`, the same questions over the same documents are the same grid."""
        require_columns(questions)
        screen = self._components.guardrails.on_input
        asked = [await screen(" ".join(stated(each).split()), self._scope) for each in questions]
        grid_id = grid_id or digest(*asked, within.model_dump_json())[:16]
        grid = SavedGrid(id=grid_id, questions=tuple(dict.fromkeys(asked)), within=within)
        if not await self._rows(grid):
            raise InputError("no document is in the grid's scope; add some, or widen the scope")
        await self._store.save(self._scope, grid)
        return grid

    async def saved(self, limit: int) -> list[SavedGrid]:
        return await self._store.grids(self._scope, limit)

    async def find(self, grid_id: str) -> SavedGrid | None:
        return await self._store.grid(self._scope, grid_id)

    async def delete(self, grid: SavedGrid) -> None:
        """Its cells go too, so another grid that shares one works it out again."""
        documents = await self._components.knowledge.in_reach(self._scope, grid.within)
        places = [_Row(each, "").place(question) for each in documents for question in grid.questions]
        await self._store.delete(self._scope, grid.id, places)

    async def read(self, grid: SavedGrid) -> Grid:
        """As it stands. A cell whose document has changed is pending again."""
        return await self._with_cells(grid, await self._rows(grid))

    async def fill(self, grid: SavedGrid, on_cell: OnCell | None = None) -> Grid:
        """Works out the cells that are pending or failed. Raises `ConflictError` if another is at it."""
        async with self._holding(grid):
            rows, meter, model = await self._rows(grid), Meter(), self._components.chat("solver")
            # A small model takes one call at a time, and each has a time limit.
            slots = asyncio.Semaphore(_ROWS_AT_ONCE if model.capable else 1)
            errors: list[Exception] = []
            names = [PurePath(row.document.name).name for row in rows[:_NAMED]]
            worded = partial(search_words, model, names, grid.questions, meter)
            queries = cache(lambda: asyncio.ensure_future(worded()))

            async def fill_row(row: _Row, cells: Sequence[Cell]) -> None:
                paired = zip(grid.questions, cells, strict=True)
                wanted = [question for question, cell in paired if cell.status in ("pending", "failed")]
                async with slots:
                    try:
                        if wanted and not errors:
                            await self._fill_row(row, wanted, meter, on_cell, queries)
                    except Exception as error:  # the rows under way still finish, as they are paid for
                        errors.append(error)

            before = await self._with_cells(grid, rows)
            await asyncio.gather(*map(fill_row, rows, (each.cells for each in before.rows)))
            if errors:
                raise errors[0]
            return (await self._with_cells(grid, rows)).model_copy(update={"usage": meter.usage})

    async def is_filling(self, grid: SavedGrid) -> bool:
        """In any process."""
        with suppress(ConflictError):
            async with self._holding(grid):
                return False
        return True

    def _holding(self, grid: SavedGrid) -> AbstractAsyncContextManager[object]:
        return self._components.journal.holding(digest(self._scope.brand, self._scope.user, grid.id))

    async def _fill_row(
        self,
        row: _Row,
        questions: list[str],
        meter: Meter,
        on_cell: OnCell | None,
        queries: Callable[[], Awaitable[Mapping[str, str]]],
    ) -> None:
        components, scope, document = self._components, self._scope, row.document
        within = Within(collections=(document.collection,), documents=(document.name,))
        tools = {
            each.name: each for each in await components.readers(scope, within, components.chat("executor"))
        }
        reader = RowReader(
            document,
            ReadableDocuments(components.knowledge, within),
            tools.get(TABLES),
            components.resources_with({}, scope, within).solver,
            components.guardrails,
            ToolContext(scope, meter=meter),
            queries,
        )
        async with aclosing(reader.cells(questions)) as cells:
            async for question, cell in cells:
                await self._store.keep(scope, row.place(question), row.version, cell)
                if on_cell:
                    on_cell(document.name, question, cell)

    async def _with_cells(self, grid: SavedGrid, rows: Sequence[_Row]) -> Grid:
        places = [[row.place(question) for question in grid.questions] for row in rows]
        known = await self._store.cells(self._scope, [place for own in places for place in own])
        filled = (
            GridRow(
                document=row.document.name,
                collection=row.document.collection,
                cells=tuple(known.get((place, row.version), Cell()) for place in own),
            )
            for row, own in zip(rows, places, strict=True)
        )
        return Grid(id=grid.id, questions=grid.questions, rows=tuple(filled))

    async def _rows(self, grid: SavedGrid) -> list[_Row]:
        knowledge, scope = self._components.knowledge, self._scope
        documents = sorted(await knowledge.in_reach(scope, grid.within), key=lambda each: each.name)
        if len(documents) > MOST_ROWS:
            raise InputError(
                f"{len(documents):,} documents are over the {MOST_ROWS:,} rows of a grid; narrow its scope"
            )
        files = {(each.collection, each.name): each for each in await knowledge.sources(scope)}
        counts = Counter(
            (each.collection, each.metadata["path"]) for each in await knowledge.in_reach(scope, Within())
        )
        model, rows = self._components.chat("solver").name, []
        for document in documents:
            key = document.collection, document.metadata["path"]
            if counts[key] == 1 and key in files and files[key].digest:
                text = [files[key].digest, files[key].recipe]
            else:  # one of a file's many records, which may be the same though the file is not
                text = [each.id for each in await knowledge.passages(document.name, scope)]
            rows.append(_Row(document, digest(model, *text)))
        return rows
