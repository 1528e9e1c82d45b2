"""A CSV file or a sheet as a typed table."""

from collections.abc import Iterable
from dataclasses import dataclass

from planhop.core.record import Record
from planhop.core.text import words
from planhop.knowledge.column_types import ColumnType, Typed, Value, typed_column
from planhop.knowledge.digests import digest_of
from planhop.knowledge.document import Table
from planhop.knowledge.readers.marks import clipped

__all__ = ["Column", "ColumnType", "StoredTable", "TypedRow", "TypedTable", "Value"]

TypedRow = tuple[int, list[Value]]
"""The row's number, as a person would look it up, and its values."""

_MOST_COLUMNS = 2000  # SQLite's own limit
_MOST_NOTES = 30
# SQLite's keywords that can't name a table or a column without quotes.
_RESERVED = frozenset(
    """add all alter and as autoincrement between case cast check collate commit constraint create cross
    current_date current_time current_timestamp default deferrable delete distinct drop else escape except
    exists false foreign from full group having if in index inner insert intersect into is isnull join left
    limit natural not nothing notnull null on or order outer primary raise references returning right rowid
    select set table then to transaction true union unique update using values when where with""".split()  # noqa: SIM905
)


class Column(Record):
    name: str
    """Safe in SQL without quotes."""
    type: ColumnType
    heading: str
    """As the file has it."""


class StoredTable(Record):
    id: str
    """Changes whenever the table does."""
    name: str
    """Safe in SQL without quotes."""
    columns: tuple[Column, ...]
    unit: str
    caption: str
    document: str
    collection: str
    place: str
    """Such as "sheet Sales"; empty for a file that is one table."""
    rows: int
    notes: tuple[str, ...] = ()
    """What a query's writer and its reader must know, such as which cells of a column are not numbers."""


@dataclass(frozen=True)
class TypedTable:
    about: StoredTable
    rows: list[TypedRow]


def fits_sql(table: Table) -> bool:
    return len(table.columns) <= _MOST_COLUMNS


def typed_table(table: Table, document: str, collection: str) -> TypedTable:
    rows = [row for row in table.rows if any(map(str.strip, row.cells))]
    numbers = [row.number for row in rows]
    own = [typed_column([row.cells[at].strip() for row in rows], numbers) for at in range(len(table.columns))]
    columns, typed, notes = _named([clipped(heading) for heading in table.columns], own)
    notes = [*table.notes, *notes]
    if len(notes) > _MOST_NOTES:  # A column's unit is the shortest note, and matters least.
        notes = [*sorted(notes, key=len, reverse=True)[:_MOST_NOTES], "Further notes are left out."]
    typed_rows = [(number, [column.values[at] for column in typed]) for at, number in enumerate(numbers)]
    about = StoredTable(
        id=digest_of(collection, document, table.name, columns, typed_rows, notes).hex(),
        name=sql_name(table.name, "table"),
        columns=tuple(columns),
        unit=clipped(table.unit),
        caption=clipped(table.caption),
        document=document,
        collection=collection,
        place=clipped(table.place.label),
        rows=len(rows),
        notes=tuple(notes),
    )
    return TypedTable(about, typed_rows)


def _named(headings: list[str], own: list[Typed]) -> tuple[list[Column], list[Typed], list[str]]:
    """The file's columns and then those that typing added, with the notes on them all."""
    wanted = [sql_name(heading, "column") for heading in headings]
    added = [(at, kind) for at, column in enumerate(own) for kind in column.beside]
    names = unique_names([*wanted, *(f"{wanted[at]}_{kind}" for at, kind in added)])
    added_names = dict(zip(added, names[len(own) :], strict=True))
    notes = [
        note.format(name=names[at], **{kind: added_names[at, kind] for kind in column.beside})
        for at, column in enumerate(own)
        for note in column.notes
    ]
    typed = [*own, *(own[at].beside[kind] for at, kind in added)][:_MOST_COLUMNS]
    headings = [*headings, *(f"{headings[at]} ({kind})" for at, kind in added)]
    columns = [
        Column(name=name, type=column.type, heading=heading)
        for name, column, heading in zip(names, typed, headings, strict=False)
    ]
    return columns, typed, notes


def sql_name(text: str, kind: str) -> str:
    """Makes net_sales_eur of "Net sales (EUR)". `kind` goes before a name that can't stand alone."""
    name = "_".join(words(text.replace("%", " percent ")))[:60].strip("_") or kind
    needs_prefix = name in _RESERVED or name[0].isdigit() or name.startswith("sqlite")
    return f"{kind}_{name}" if needs_prefix else name


def unique_names(names: Iterable[str]) -> list[str]:
    """A name's second use becomes name_2."""
    taken: dict[str, None] = {}
    counts: dict[str, int] = {}
    for name in names:
        candidate = name
        while candidate in taken:
            counts[name] = counts.get(name, 1) + 1
            candidate = f"{name}_{counts[name]}"
        taken[candidate] = None
    return list(taken)
