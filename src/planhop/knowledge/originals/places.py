"""A cited passage among its neighbours: as a quote to find on a page, or as a row of its table."""

from collections import Counter
from collections.abc import Sequence
from itertools import takewhile

from planhop.core.evidence import Span
from planhop.core.record import Record
from planhop.knowledge.originals.marking import Quote
from planhop.knowledge.passage import Cell, Passage

_ROWS_EACH_SIDE = 10

_Column = tuple[str, int]
"""A heading, and how often it has come before."""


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
    own = _cells(passage)

    def belongs(other: Passage) -> bool:
        return not own.keys().isdisjoint(_cells(other)) and _table_of(other) == _table_of(passage)

    at = neighbours.index(passage)
    above = [*takewhile(belongs, reversed(neighbours[:at]))][:_ROWS_EACH_SIDE]
    rows = sorted([*above, *[*takewhile(belongs, neighbours[at:])][: _ROWS_EACH_SIDE + 1]], key=_number)
    cells = [*map(_cells, rows)]
    columns: list[_Column] = []
    for row in sorted(cells, key=len, reverse=True):
        place = 0
        for column in row:
            if column not in columns:
                columns.insert(place, column)
            place = columns.index(column) + 1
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
            for row, filled in zip(rows, cells, strict=True)
        ),
        quoted=tuple(place for place, column in enumerate(columns) if column in touched),
    )


def _cells(row: Passage) -> dict[_Column, Cell]:
    seen: Counter[str] = Counter()
    cells = {}
    for cell in row.cells:
        cells[cell.column, seen[cell.column]] = cell
        seen[cell.column] += 1
    return cells


def _table_of(row: Passage) -> tuple[str, str]:
    """Its place, and the caption that each of its rows begins with."""
    first = row.cells[0]
    caption = row.text[: first.span[0]].removesuffix(f"{first.column}: ").removesuffix(" - ")
    return row.location.rpartition("row ")[0], caption


def _number(row: Passage) -> int:
    return int(row.location.rpartition("row ")[2])
