"""SQL over the spreadsheets and CSV files that a brand has added."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from planhop.core.errors import ToolError
from planhop.core.plan import TABLES
from planhop.core.scope import Scope
from planhop.core.tool import Outcome, Tool, ToolContext
from planhop.knowledge.tables import StoredTable
from planhop.knowledge.within import Within
from planhop.models.chat import ChatModel
from planhop.tools.settings import QueryLimits
from planhop.tools.sql import sql_tool

if TYPE_CHECKING:
    from planhop.tools.sql.database import Database
    from planhop.tools.sql.schema import Schema


class StoredTables:
    def __init__(
        self,
        tables: Callable[[Scope, Within], Awaitable[Sequence[StoredTable]]],
        table_database: Callable[[Scope], Awaitable[Path]],
        limits: QueryLimits,
        model: ChatModel,
    ) -> None:
        self._tables = tables
        self._table_database = table_database
        self._limits = limits
        self._model = model
        self._opened = lru_cache(maxsize=8)(self._open)

    def tool(self, tables: Sequence[StoredTable], within: Within) -> Tool:
        description = "Query the tables, by one SQLite SELECT or by a question."

        async def ask(question: str, context: ToolContext) -> Outcome:
            return await self._ask(question, within, context)

        return sql_tool(TABLES, description, [table.name for table in tables], ask, self._limits)

    async def _ask(self, question: str, within: Within, context: ToolContext) -> Outcome:
        tables = tuple(await self._tables(context.scope, within))
        if not tables:
            raise ToolError("the tables have been removed; add their files again")
        database, schema = await asyncio.to_thread(
            self._opened, await self._table_database(context.scope), tables
        )
        from planhop.tools.sql.querying import answer  # `_open` has loaded its heavy parts, off the loop

        result = await answer(question, database, schema, self._model, context.meter)
        read = [each for each in tables if each.name in result.tables]
        notes = (note.rstrip(".") for each in read for note in each.notes)
        return result.outcome(dict.fromkeys((each.document, each.place) for each in read), notes)

    async def described(self, scope: Scope, within: Within, tokens: int) -> str:
        """As many of the tables as fit, for a model that writes its own queries."""
        from planhop.tools.sql.prompts import described

        tables = tuple(await self._tables(scope, within))
        _, schema = await asyncio.to_thread(self._opened, await self._table_database(scope), tables)
        return described(schema, tokens)

    def _open(self, file: Path, tables: tuple[StoredTable, ...]) -> tuple[Database, Schema]:
        """The file is one brand's, and gets a new name whenever its tables change."""
        from planhop.tools.sql.database import Database

        database = Database.from_file(file, self._limits, [table.name for table in tables])
        schema = database.schema()
        notes = {table.name: " ".join([table.caption, table.unit, *table.notes]).strip() for table in tables}
        noted = {name: replace(table, note=notes.get(name, "")) for name, table in schema.tables.items()}
        return database, replace(schema, tables=noted)
