"""A CSV file or a sheet as a typed table, with notes on the cells that don't fit their column."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from decimal import Decimal
from typing import Literal

from planhop.core.quantities import parse_number
from planhop.core.record import Record
from planhop.core.text import words
from planhop.core.units import CURRENCIES
from planhop.knowledge.digests import digest_of
from planhop.knowledge.document import Table
from planhop.knowledge.readers.marks import SHARED_ACROSS, SHARED_DOWN, clipped, listed, unmarked
from planhop.knowledge.readers.notation import PLAIN_NUMBER, split_unit
from planhop.knowledge.readers.totals import OF_THE_FILE

ColumnType = Literal["integer", "real", "date", "text"]
Value = int | float | str | None

_BLANK = frozenset(["", "-", "–", "—"])
_MISSING = re.compile(r"n/?a|n\.a\.|nan|null|none|#[\w/]+[!?]?|#+|err:\d+|", re.IGNORECASE)
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_IDENTIFIER = re.compile(r"0\d+|\d{16,}")
_MOST_NAMED = 5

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


@dataclass
class Typed:
    type: ColumnType
    values: Sequence[Value]
    beside: dict[str, "Typed"] = field(default_factory=dict)
    """Further columns, for what the values leave out: "currency", "unit", "text" or "shared"."""
    notes: list[str] = field(default_factory=list)
    """With `{name}` for the column's name, and `{unit}` and so on for those beside it."""


def typed_column(cells: Sequence[str], rows: Sequence[int]) -> Typed:
    """The narrowest type that fits most cells. `rows` are their numbers in the file."""
    counts = Counter(cells)
    current = {cell: unmarked(cell) for cell in counts}
    filled = {cell: text for cell, text in current.items() if text not in _BLANK}
    worded = [cell for cell, text in filled.items() if not _MISSING.fullmatch(text)]

    def prevail(fitting: Sequence[str]) -> bool:
        fit, total = sum(counts[cell] for cell in fitting), sum(counts[cell] for cell in worded)
        return 2 * fit > total or (4 * len(fitting) > 3 * len(worded) and 4 * fit > total)

    dates: dict[str, Value] = {cell: filled[cell] for cell in worded if _is_date(filled[cell])}
    if prevail(list(dates)):
        return _with_odd_cells(Typed("date", [dates.get(cell) for cell in cells]), cells, rows)
    amounts = {cell: amount for cell in worded if (amount := _amount(filled[cell]))}
    if prevail(list(amounts)) and not any(_IDENTIFIER.fullmatch(filled[cell]) for cell in amounts):
        return _with_odd_cells(_numbers(cells, rows, amounts), cells, rows)
    if not worded and any(cell.startswith(("#", "[formula")) for cell in counts):
        return _with_odd_cells(Typed("real", [None] * len(cells)), cells, rows)
    typed = Typed("text", [current[cell] or cell or None for cell in cells])
    if len(worded) > 1 and all(filled[cell] in CURRENCIES for cell in worded):
        typed.notes.append("The rows are in several currencies: group by {name}, and never add across them.")
    elif 4 * len(amounts) > len(worded) > len(amounts):
        typed.notes.append("{name} mixes numbers with other text, so it can't be added up as it is.")
    return typed


def _amount(cell: str) -> tuple[Decimal, str] | None:
    if PLAIN_NUMBER.fullmatch(cell):
        return Decimal(cell), ""
    if cell[0].isalpha() and not cell[-1].isdigit():
        return None
    figure, unit = split_unit(cell)
    number = parse_number(figure)
    return None if number is None else (number, CURRENCIES[unit].symbol if unit in CURRENCIES else unit)


def _numbers(cells: Sequence[str], rows: Sequence[int], amounts: dict[str, tuple[Decimal, str]]) -> Typed:
    is_whole = all(abs(number) < 2**63 and number == int(number) for number, _ in amounts.values())
    values = {cell: int(number) if is_whole else float(number) for cell, (number, _) in amounts.items()}
    typed = Typed("integer" if is_whole else "real", [values.get(cell) for cell in cells])
    if shared := {cell for cell in amounts if cell.endswith((SHARED_DOWN, SHARED_ACROSS))}:
        typed.beside["shared"] = Typed(typed.type, typed.values)
        typed.values = [None if cell in shared else values.get(cell) for cell in cells]
        named = listed("row", [row for row, cell in zip(rows, cells, strict=True) if cell in shared])
        typed.notes.append(
            f"{{name}} counts a merged cell once, so it is NULL in {named}. "
            "{shared} repeats the value in each row, and must not be added up."
        )
    units = list(dict.fromkeys(unit for number, unit in amounts.values() if unit or number))
    is_money = all(unit in CURRENCIES for unit in units if unit)
    if is_money:  # Statements put the sign on their first row only.
        units = [unit for unit in units if unit]
    if len(units) > 1:
        kind, plural = ("currency", "currencies") if is_money else ("unit", "units")
        typed.beside[kind] = Typed("text", [amounts.get(cell, (0, ""))[1] or None for cell in cells])
        some = _literal(", ".join(unit or "none" for unit in units[:_MOST_NAMED]))
        more = " and others" * (len(units) > _MOST_NAMED)
        typed.notes.append(
            f"{{name}} is in several {plural} ({some}{more}): group by {{{kind}}}, and never add across them."
        )
    elif any(units):
        typed.notes.append(f"{{name}} is in {_literal(units[0])}.")
    return typed


def _with_odd_cells(typed: Typed, cells: Sequence[str], rows: Sequence[int]) -> Typed:
    values = typed.beside.get("shared", typed).values
    odd = {
        row: cell
        for row, cell, value in zip(rows, cells, values, strict=True)
        if value is None and cell not in _BLANK
    }
    if not odd:
        return typed
    held = ", ".join(f"row {row} ({_literal(cell[:60])})" for row, cell in list(odd.items())[:_MOST_NAMED])
    more = f" and {len(odd) - _MOST_NAMED:,} more rows" * (len(odd) > _MOST_NAMED)
    kind = "date" if typed.type == "date" else "number"
    note = f"{{name}} has no {kind} in {held}{more}, which any total or comparison leaves out."
    if not all(map(_MISSING.fullmatch, set(odd.values()))):
        typed.beside["text"] = Typed("text", [odd.get(row) for row in rows])
        note += " {text} has what stands there."
    typed.notes.append(note)
    return typed


def _literal(text: str) -> str:
    return text.replace("{", "{{").replace("}", "}}")


def _is_date(cell: str) -> bool:
    try:
        return bool(_ISO_DATE.match(cell) and datetime.fromisoformat(cell))
    except ValueError:
        return False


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
    of_its_file = f" of {clipped(document.rpartition('/')[2])} "
    notes = [*(note.replace(OF_THE_FILE, of_its_file) for note in table.notes), *notes]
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
