"""The charts of a table. Every number is one that code found in a source, and each axis has one unit."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError

from planhop.core.answer import Answer, Citation
from planhop.core.blocks import TableBlock
from planhop.core.grid import Grid
from planhop.core.quantities import parse_number
from planhop.core.record import Record
from planhop.core.units import CURRENCIES
from planhop.export.figures import Point, point_of, query_result

_MARK = re.compile(r" ?\[(\d+)\]")


class Series(Record):
    name: str
    values: tuple[float | None, ...]
    """One for each of the chart's labels."""


class LeftOut(Record):
    label: str
    column: str
    text: str
    why: str


class Chart(Record):
    title: str
    unit: str
    labels: tuple[str, ...]
    series: tuple[Series, ...]
    left_out: tuple[LeftOut, ...]
    """The other cells of its columns."""


class Charts(Record):
    """Those of one table, the fullest first."""

    charts: tuple[Chart, ...]
    left_out: tuple[LeftOut, ...] = ()
    """The cells of the columns that are in no chart."""
    note: str = ""
    table: TableBlock | None = None
    source: int | None = None
    """In place of `table`, the number of the citation whose query gave the rows."""


@dataclass(frozen=True)
class _Column:
    name: str
    cells: Sequence[tuple[str, Point | str]]
    """Each one's text, with its number or why it has none."""


def charts_of_answer(answer: Answer) -> list[Charts]:
    tables = [_of_table(each, answer.citations) for each in answer.blocks if isinstance(each, TableBlock)]
    return tables + [
        _of_query(each.quote.partition("\n")[0], result, each.number)
        for each in answer.citations
        if (result := query_result(each.quote))
    ]


def charts_of_column(grid: Grid, column: int) -> Charts:
    cells = [row.cells[column] for row in grid.rows]
    read = [
        (
            str(cell),
            point_of(cell.value, cell.citations) if cell.status == "answered" else _unsettled(cell.value),
        )
        for cell in cells
    ]
    return _charts(_short([row.document for row in grid.rows]), [_Column(grid.questions[column], read)])


def _unsettled(value: str) -> str:
    return "it is only part of an answer" if value else "it has no figure"


def _short(documents: Sequence[str]) -> Sequence[str]:
    names = [each.rpartition("/")[2] for each in documents]
    return names if len(set(names)) == len(names) else documents


def _of_table(table: TableBlock, citations: Sequence[Citation]) -> Charts:
    def read(cell: str, row: Sequence[str]) -> tuple[str, Point | str]:
        numbers = _MARK.findall(cell) or _MARK.findall(" ".join(row))
        text = _MARK.sub("", cell)
        return text, point_of(text, [each for each in citations if str(each.number) in numbers])

    columns = [
        _Column(name, [read(row[at], row) for row in table.rows])
        for at, name in enumerate(table.columns)
        if at
    ]
    labels = [_MARK.sub("", row[0]) for row in table.rows]
    return _charts(labels, columns).model_copy(update={"table": table})


def _of_query(query: str, result: str, source: int) -> Charts:
    """Columns that are grouped by or have no number name the rows. So does the first, if another is left."""
    lines = result.split("\n")
    note = lines.pop()[1:-1] if lines[-1].startswith("(") and lines[-1].endswith(")") else ""
    names, *rows = (line.split(" | ") for line in lines or [""])
    if any(len(row) != len(names) for row in rows):  # a value holds the separator, so no column is sure
        return Charts(charts=(), source=source)
    numeric = [at for at in range(len(names)) if any(parse_number(row[at]) is not None for row in rows)]
    grouped = _grouped(query, names)
    numeric = [at for at in numeric if at not in grouped]
    numeric = [at for at in numeric if at] or numeric
    naming = [[cell for at, cell in enumerate(row) if at not in numeric] for row in rows]

    def read(cell: str, label: Sequence[str]) -> Point | str:
        if (amount := parse_number(cell)) is None:
            return "it has no figure"
        signs = re.findall(r"[A-Z]*[^\d\s.,()+-]+", cell)
        unit = next((CURRENCIES[each] for each in (*signs, *label) if each in CURRENCIES), None)
        return Point(amount, unit, words="%" * ("%" in cell))

    columns = [
        _Column(names[at], [(row[at], read(row[at], label)) for row, label in zip(rows, naming, strict=True)])
        for at in numeric
    ]
    charts = _charts([", ".join(label) for label in naming], columns)
    return charts.model_copy(update={"source": source, "note": note})


def _grouped(query: str, names: Sequence[str]) -> set[int]:
    """The places of the result's columns that the query, or one inside it, groups by."""
    try:
        tree = sqlglot.parse_one(query)
    except SqlglotError:
        return set()

    def spellings(node: exp.Expr) -> set[str]:
        return {node.output_name.casefold(), node.unalias().sql().casefold()} - {""}

    keys: set[str] = set()
    for group in tree.find_all(exp.Group):
        written = {each for key in group.find_all(exp.Column) for each in spellings(key)}
        written |= {each for key in group.expressions for each in spellings(key)}
        for place, column in enumerate(group.parent.expressions if group.parent else (), 1):
            is_named = written & {str(place), *spellings(column), *spellings(column.unalias())}
            if (is_named or group.args.get("all")) and not column.find(exp.AggFunc):
                keys |= spellings(column)
    own = tree.selects if isinstance(tree, exp.Query) and not tree.is_star else []
    if len(own) != len(names):
        return {at for at, name in enumerate(names) if name.casefold() in keys}
    return {at for at, column in enumerate(own) if spellings(column) & keys and not column.find(exp.AggFunc)}


def _charts(labels: Sequence[str], columns: Sequence[_Column]) -> Charts:
    # Columns without a unit share an axis only if they are named alike, as "Q1" and "Q2" are.
    axes: defaultdict[tuple[str, str, str], dict[tuple[int, int], Point]] = defaultdict(dict)
    for at, column in enumerate(columns):
        for row, (_, point) in enumerate(column.cells):
            if isinstance(point, Point):
                kind = "" if point.unit else re.sub(r"\d+", "", column.name)
                axes[_unit_of(point), point.words, kind][at, row] = point
    fullest = sorted(axes.values(), key=len, reverse=True)
    drawn = [points for points in fullest if len(points) > 1] or fullest[:1]
    charted = {at for points in drawn for at, _ in points}
    others = [
        each
        for at in range(len(columns))
        if at not in charted
        for each in _left_out(labels, columns, at, {})
        if not charted or re.search(r"\d", each.text)
    ]
    return Charts(charts=tuple(_chart(labels, columns, each) for each in drawn), left_out=tuple(others))


def _chart(labels: Sequence[str], columns: Sequence[_Column], points: dict[tuple[int, int], Point]) -> Chart:
    shown, rows = sorted({at for at, _ in points}), range(len(labels))
    first = next(iter(points.values()))
    series = [
        Series(
            name=columns[at].name,
            values=tuple(float(points[at, row].amount) if (at, row) in points else None for row in rows),
        )
        for at in shown
    ]
    kind = " · ".join(filter(None, [_unit_of(first), first.words]))
    return Chart(
        title=_title([each.name for each in series]) + (f" ({kind})" if kind else ""),
        unit=_unit_of(first),
        labels=tuple(labels),
        series=tuple(series),
        left_out=tuple(each for at in shown for each in _left_out(labels, columns, at, points)),
    )


def _title(names: Sequence[str]) -> str:
    """The legend names each of several columns, so this is only what they are of."""
    if len(names) <= 2:
        return " and ".join(names)
    stems = dict.fromkeys(" ".join(re.sub(r",.*|\S*\d\S*", "", name).split()) for name in names)
    return " and ".join(stems) if len(stems) <= 2 and all(stems) else f"{names[0]} and {len(names) - 1} more"


def _left_out(
    labels: Sequence[str], columns: Sequence[_Column], at: int, points: dict[tuple[int, int], Point]
) -> list[LeftOut]:
    units = {_unit_of(each) for each in points.values()}

    def why(point: Point) -> str:
        if not points:
            return "no other figure is like it"
        if _unit_of(point) in units:
            return "it is worded differently, so it may mean something else"
        return f"it is in another unit, {_unit_of(point)}" if point.unit else "it has no unit"

    return [
        LeftOut(
            label=label, column=columns[at].name, text=text, why=read if isinstance(read, str) else why(read)
        )
        for row, (label, (text, read)) in enumerate(zip(labels, columns[at].cells, strict=True))
        if (at, row) not in points
    ]


def _unit_of(point: Point) -> str:
    return " per ".join(filter(None, [point.unit.symbol if point.unit else "", point.per]))
