"""The rows behind a cited query."""

import asyncio
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from fastapi import Request
from pydantic import StringConstraints

from planhop.core.errors import ToolError
from planhop.core.record import Record
from planhop.core.values import as_text
from planhop.knowledge.tables import StoredTable
from planhop.server.access import User, gate_of
from planhop.server.api.bodies import Body, routes
from planhop.server.problems import Problem
from planhop.tools.settings import QueryLimits

router = routes("/api", "documents")

_LONGEST_QUERY = 20_000


class Cited(Body):
    """The fields of these names in a query's evidence."""

    document: Annotated[str, StringConstraints(min_length=1, max_length=4096)]
    text: Annotated[str, StringConstraints(min_length=1, max_length=500_000)]


class RowsRead(Record):
    changed: bool
    """The query no longer gives what the evidence shows. There are then no rows."""
    total: int = 0
    columns: tuple[str, ...] = ()
    """None, where the query is too involved to tell its rows."""
    rows: tuple[tuple[str, ...], ...] = ()


@router.post("/rows")
async def list_rows_read(body: Cited, caller: User, request: Request) -> RowsRead:
    """The rows of the document that pass the query's conditions, by their numbers in the file."""
    if len(body.text.partition("\n")[0]) > _LONGEST_QUERY:
        raise Problem(422, f"the query is over {_LONGEST_QUERY:,} characters; send one that a run has cited")
    knowledge = caller.components.knowledge
    async with gate_of(request).searches[caller.scope]:
        tables = await knowledge.tables(caller.scope)
        if all(table.document != body.document for table in tables):
            raise Problem(404, f"there is no table from {body.document!r}; /api/files lists the files")
        return await asyncio.to_thread(_rows_read, body, await knowledge.table_database(caller.scope), tables)


def _rows_read(cited: Cited, file: Path, tables: Sequence[StoredTable]) -> RowsRead:
    from planhop.tools.sql.check import checked, parse
    from planhop.tools.sql.database import Database
    from planhop.tools.sql.querying import Result
    from planhop.tools.sql.source_rows import rows_behind

    database = Database.from_file(file, QueryLimits(), [table.name for table in tables])
    schema = database.schema()
    try:
        query = parse(cited.text.partition("\n")[0], schema.dialect)
        text, read = checked(query, schema)
        outcome = Result(text, read, database.run(text)).outcome([(cited.document, "")])
    except ToolError:
        return RowsRead(changed=True)
    if _result_in((*outcome.evidence, *outcome.seen)[0].text) != _result_in(cited.text):
        return RowsRead(changed=True)
    listing = rows_behind(query, {table.name for table in tables if table.document == cited.document})
    if listing is None:
        return RowsRead(changed=False)
    try:
        found, total = database.run(listing), database.count(listing)
    except ToolError:  # such as a condition on a name that only the result has
        return RowsRead(changed=False)
    rows = tuple(tuple("" if cell is None else as_text(cell) for cell in row) for row in found.rows)
    return RowsRead(changed=False, total=total, columns=found.columns, rows=rows)


def _result_in(evidence: str) -> str:
    """Without the query before it, and the note in brackets that may follow."""
    return evidence.partition("\n")[2].partition("\n(")[0]
