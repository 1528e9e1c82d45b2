"""A cited passage among its neighbours: as a quote to find on a page, or as a row of its table."""

from collections.abc import Sequence

from planhop.core.evidence import Span
from planhop.core.record import Record
from planhop.knowledge.originals.marking import Quote
from planhop.knowledge.passage import Cell, Passage

_ROWS_EACH_SIDE = 10

_Column = tuple[str, int]
"""A heading, and a number that tells it from its namesakes."""


class TableRow(Record):
    number: int
    """In a sheet, the sheet's own."""
    cells: tuple[str, ...]
    cited: bool


class CitedTable(Record):
    caption: str
    columns: tuple[str, ...]
    rows: tuple[TableRow, ...]
    quoted: tuple[int, ...]
    """The columns of the cited row that the quote touches."""


def quoted_in(passages: Sequence[Passage], page: int | None, location: str, quote: str) -> Passage | None:
    """A citation names no passage, so this finds the one that it was taken from."""
    holding = (each for each in passages if quote in each.text and page in (None, each.page))
    return next((each for each in holding if location in ("", each.location)), None)


def as_quote(passage: Passage, span: Span, neighbours: Sequence[Passage]) -> Quote:
    def said(each: Passage) -> list[str]:
        return [each.text[slice(*cell.span)] for cell in each.cells] or [each.text]

    before = neighbours[: neighbours.index(passage)]
    twins = sum(each.page == passage.page and said(each) == said(passage) for each in before)
    return Quote(passage.text, span, [cell.span for cell in passage.cells], twins)


def table_around(passage: Passage, span: Span, neighbours: Sequence[Passage]) -> CitedTable:
    """`passage` is a row. A row keeps only the cells that are filled, so the columns are pieced together."""
    at = neighbours.index(passage)
    above, below = (
        _rows_from(passage, neighbours[:at][::-1], -1),
        _rows_from(passage, neighbours[at + 1 :], 1),
    )
    rows = [*reversed(above), passage, *below]
    columns: list[_Column] = []
    cells = {row.id: _placed(row, columns) for row in sorted(rows, key=lambda row: -len(row.cells))}
    own = cells[passage.id]
    touched = {column for column, cell in own.items() if cell.span[0] < span[1] and span[0] < cell.span[1]}
    return CitedTable(
        caption=_table_of(passage)[1],
        columns=tuple(heading for heading, _ in columns),
        rows=tuple(
            TableRow(
                number=_number(row),
                cells=tuple(row.text[slice(*filled[c].span)] if c in filled else "" for c in columns),
                cited=row is passage,
            )
            for row, filled in ((row, cells[row.id]) for row in rows)
        ),
        quoted=tuple(place for place, column in enumerate(columns) if column in touched),
    )


def _rows_from(first: Passage, others: Sequence[Passage], direction: int) -> list[Passage]:
    """Up to the table's edge. Two under one heading differ only in that the numbers start again."""
    headings, rows = {cell.column for cell in first.cells}, [first]
    for other in others[:_ROWS_EACH_SIDE]:
        is_alike = any(cell.column in headings for cell in other.cells) and _table_of(other) == _table_of(
            first
        )
        if not is_alike or direction * (_number(other) - _number(rows[-1])) <= 0:
            break
        rows.append(other)
    return rows[1:]


def _placed(row: Passage, columns: list[_Column]) -> dict[_Column, Cell]:
    """Adds any column that is new. Of two with one heading, a cell takes the next after its neighbour's."""
    cells: dict[_Column, Cell] = {}
    place = 0
    for cell in row.cells:
        free = (c for c in columns[place:] + columns[:place] if c[0] == cell.column and c not in cells)
        if (column := next(free, None)) is None:
            columns.insert(place, column := (cell.column, len(columns)))
        cells[column], place = cell, columns.index(column) + 1
    return cells


def _table_of(row: Passage) -> tuple[str, str]:
    """Its place, and the caption that each of its rows begins with."""
    first = row.cells[0]
    caption = row.text[: first.span[0]].removesuffix(f"{first.column}: ").removesuffix(" - ")
    return row.location.rpartition("row ")[0], caption


def _number(row: Passage) -> int:
    return int(row.location.rpartition("row ")[2])
