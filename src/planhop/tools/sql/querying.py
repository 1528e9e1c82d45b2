"""From a question to a query, and from its rows to a value with evidence."""

import asyncio
import itertools
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from sqlglot import parse_one

from planhop.core.errors import ToolError
from planhop.core.evidence import Evidence
from planhop.core.tool import Outcome, Tool, ToolContext
from planhop.core.usage import Meter
from planhop.models.asking import ask_text, unfence
from planhop.models.chat import ChatModel, Message, Prompt
from planhop.tools.results import as_text, outcome_of
from planhop.tools.settings import DatabaseSettings
from planhop.tools.sql import sql_tool
from planhop.tools.sql.check import checked, parse
from planhop.tools.sql.database import Database, QueryError, Rows
from planhop.tools.sql.prompts import query_prompt
from planhop.tools.sql.schema import Schema
from planhop.tools.sql.totals import require_sound_totals

_SCHEMA_KEPT_SECONDS = 600
_LONGEST_QUESTION = 2000


@dataclass(frozen=True)
class Result:
    query: str
    tables: list[str]
    rows: Rows
    count: int | None = None
    """Of all the query's rows, if the database could tell."""

    def outcome(self, sources: Iterable[tuple[str, str]], notes: Iterable[str] = ()) -> Outcome:
        """`sources` holds the document and the location of each table that was read."""
        table = outcome_of([[_rounded(cell) for cell in row] for row in self.rows.rows])
        rows: Any = table.value
        columns = _distinct(self.rows.columns)
        cut = self.rows.more or table.cut
        of = f" of {self.count:,}" if self.count else ""
        note = "; ".join([*[f"only the first {len(rows)}{of} rows are given"] * cut, *notes])
        lines = [self.query, " | ".join(columns), *(" | ".join(map(as_text, row)) for row in rows)]
        text = "\n".join([*lines, f"({note})"] if note else lines)
        evidence = tuple(
            Evidence(kind="row", document=name, location=place, text=text) for name, place in sources
        )
        if all(cell is None for row in rows for cell in row):
            return Outcome(found=False, note=f"nothing was found by {self.query}", seen=evidence)
        value = [row[0] if len(columns) == 1 else dict(zip(columns, row, strict=False)) for row in rows]
        one_cell = len(rows) == len(columns) == 1 and not self.rows.more
        return Outcome(value=value[0] if one_cell else value, evidence=evidence, note=note, cut=cut)


async def answer(question: str, database: Database, schema: Schema, model: ChatModel, meter: Meter) -> Result:
    """A query that fails is shown to the model with its error, once."""

    def run(text: str) -> Result:
        query, tables = checked(parse(text, schema.dialect), schema)
        rows = database.run(query)  # first, so that a mistake in it gets the database's own words
        require_sound_totals(parse_one(query, schema.dialect), schema, database.run)
        return Result(query, tables, rows, _count(query, database) if rows.more else len(rows.rows))

    if not schema.tables:
        raise ToolError("the database has no tables; check its settings")
    written = await asyncio.to_thread(_is_a_query, question, schema)
    if not written and not 0 < len(question.strip()) <= _LONGEST_QUESTION:
        raise ToolError(f"ask the database a question of 1 to {_LONGEST_QUESTION:,} characters")
    text, prompt = question, None
    if not written:
        prompt = await asyncio.to_thread(query_prompt, question, schema, model)
        text = await _written(model, prompt, meter)
        if not model.capable:  # a capable one was shown every value at once
            first, prompt = prompt, await asyncio.to_thread(query_prompt, question, schema, model, text)
            text = text if prompt == first else await _written(model, prompt, meter)
    try:
        return await asyncio.to_thread(run, text)
    except QueryError as error:
        prompt = prompt or await asyncio.to_thread(query_prompt, text[:_LONGEST_QUESTION], schema, model)
        mend = (
            Message("assistant", text or "(nothing)"),
            Message("user", f"That failed: {error}. Write it again."),
        )
    text = await _written(model, replace(prompt, messages=(*prompt.messages, *mend)), meter)
    return await asyncio.to_thread(run, text)


async def database_tool(name: str, settings: DatabaseSettings, model: ChatModel) -> Tool:
    """A database that is down fails only the steps that need it."""
    database = await asyncio.to_thread(Database.from_settings, name, settings)
    schemas = _FreshSchema(database)

    async def ask(question: str, context: ToolContext) -> Outcome:
        result = await answer(question, database, await schemas.get(), model, context.meter)
        return result.outcome([(name, ", ".join(result.tables))])

    names = settings.tables
    if not names and not settings.description:
        with suppress(ToolError):
            names = tuple((await schemas.get()).tables)
    about = settings.description or f"It holds: {', '.join(names[:40]) or name}."
    return sql_tool(name, f"Answer a question from the {name} database. {about}", names, ask, settings)


class _FreshSchema:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._schema: Schema | None = None
        self._expires = 0.0
        self._reading = asyncio.Lock()

    async def get(self) -> Schema:
        async with self._reading:
            if not self._schema or time.monotonic() > self._expires:
                self._schema = await asyncio.to_thread(self._database.schema)
                self._expires = time.monotonic() + _SCHEMA_KEPT_SECONDS
            return self._schema


async def _written(model: ChatModel, prompt: Prompt, meter: Meter) -> str:
    reply = await ask_text(model, prompt, meter)
    if reply.truncated:  # what is left may well run, without its last conditions
        raise ToolError("the model's query was too long and was cut off; ask a simpler question")
    return unfence(reply.text)


def _count(query: str, database: Database) -> int | None:
    with suppress(QueryError):  # it may take too long, where the first rows did not
        return database.count(query)
    return None


def _is_a_query(question: str, schema: Schema) -> bool:
    """Plain words may parse too, so it must read real tables or be in capitals."""
    if question.lstrip().startswith(("SELECT ", "SELECT\n", "WITH ")):
        return True
    try:
        return bool(checked(parse(question, schema.dialect), schema)[1])
    except QueryError:
        return False


def _rounded(cell: object) -> object:
    """Without the noise that adding floats leaves in their last digits."""
    return float(f"{cell:.14g}") if isinstance(cell, float) else cell


def _distinct(columns: Iterable[str]) -> list[str]:
    names: list[str] = []
    for column in columns:
        numbered = (column if count == 1 else f"{column}_{count}" for count in itertools.count(1))
        names.append(next(name for name in numbered if name not in names))
    return names
