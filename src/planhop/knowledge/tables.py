"""A CSV file or a sheet as a typed table."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from planhop.core.quantities import parse_number
from planhop.core.record import Record
from planhop.core.text import words
from planhop.knowledge.digests import digest_of
from planhop.knowledge.document import Table

ColumnType = Literal["integer", "real", "date", "text"]
Value = int | float | str | None
TypedRow = tuple[int, list[Value]]
"""The row's number, as a person would look it up, and its values."""

_MOST_COLUMNS = 2000  # SQLite's own limit
_NO_VALUE = frozenset(["", "-", "–", "—", "n/a", "#n/a", "na", "n.a.", "nan", "null", "none"])
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_IDENTIFIER = re.compile(r"0\d+|\d{16,}")
_TOTAL = re.compile(r"(grand )?totals?:?", re.IGNORECASE)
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
    """A last row labelled "Total" is left out, or a sum would count everything twice."""
    rows = [row for row in table.rows if any(map(str.strip, row.cells))]
    if len(rows) > 2 and _TOTAL.fullmatch(next(filter(None, map(str.strip, rows[-1].cells)))):
        rows.pop()
    typed = [_typed([row.cells[at].strip() for row in rows]) for at in range(len(table.columns))]
    names = unique_names(sql_name(heading, "column") for heading in table.columns)
    columns = tuple(
        Column(name=name, type=kind, heading=heading)
        for name, (kind, _), heading in zip(names, typed, table.columns, strict=True)
    )
    typed_rows = [(row.number, [values[at] for _, values in typed]) for at, row in enumerate(rows)]
    about = StoredTable(
        id=digest_of(collection, document, table.name, columns, typed_rows).hex(),
        name=sql_name(table.name, "table"),
        columns=columns,
        unit=table.unit,
        caption=table.caption,
        document=document,
        collection=collection,
        place=table.place.label,
        rows=len(rows),
    )
    return TypedTable(about, typed_rows)


def _typed(cells: Sequence[str]) -> tuple[ColumnType, Sequence[Value]]:
    """The narrowest type that fits every cell with a value, and the cells as that type."""
    filled = {cell for cell in cells if cell.lower() not in _NO_VALUE}
    if filled and all(map(_is_date, filled)):
        return "date", [cell if cell in filled else None for cell in cells]
    numbers = {}
    for cell in filled:
        if _IDENTIFIER.fullmatch(cell) or (number := parse_number(cell)) is None:
            break
        numbers[cell] = number
    if not filled or len(numbers) < len(filled):
        return "text", [cell or None for cell in cells]
    if all(abs(number) < 2**63 and number == int(number) for number in numbers.values()):
        return "integer", [int(numbers[cell]) if cell in filled else None for cell in cells]
    return "real", [float(numbers[cell]) if cell in filled else None for cell in cells]


def _is_date(cell: str) -> bool:
    try:
        return bool(_ISO_DATE.match(cell) and datetime.fromisoformat(cell))
    except ValueError:
        return False


def sql_name(text: str, kind: str) -> str:
    """Makes net_sales_eur of "Net sales (EUR)". `kind` goes before a name that can't stand alone."""
    name = "_".join(words(text.replace("%", " percent ")))[:60].strip("_") or kind
    needs_prefix = name in _RESERVED or name[0].isdigit() or name.startswith("sqlite")
    return f"{kind}_{name}" if needs_prefix else name


def unique_names(names: Iterable[str]) -> list[str]:
    """A name's second use becomes name_2."""
    taken: dict[str, None] = {}
    for name in names:
        candidate, count = name, 1
        while candidate in taken:
            count += 1
            candidate = f"{name}_{count}"
        taken[candidate] = None
    return list(taken)
