"""Finds the tables, titles and notes on a sheet or in a CSV file."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby

from planhop.knowledge.document import Table
from planhop.knowledge.readers.marks import STRUCK, listed, unmarked
from planhop.knowledge.readers.notation import is_date
from planhop.knowledge.readers.outline import Outline
from planhop.knowledge.readers.tables import build_table, is_value, own_cells, unit_in
from planhop.knowledge.readers.totals import find_totals

Rows = list[tuple[int, list[str]]]
"""The rows that are not empty, each with its number on the sheet."""

_MAX_ABREAST = 30
_MISSING = {"n/a", "#n/a", "na", "nan", "null", "none", "tbd", "unknown", "-", "–", "—"}
_NOTE = re.compile(
    r"[#*(]|.*:( |$)|(\S+ ){3}|.*\.$|(end of|page|generated|exported)\b|\d+ (rows|records)", re.I
)


@dataclass
class _Section:
    above: list[str] = field(default_factory=list)
    rows: Rows = field(default_factory=list)
    below: list[str] = field(default_factory=list)


def write_sheet(
    outline: Outline,
    rows: Rows,
    name: str,
    *,
    comma_is_likely: bool = False,
    notes: Sequence[str] = (),
    caveat: str = "",
) -> None:
    """`caveat` goes before the caption of each table, and so with each of its rows."""
    count = 0
    for section in (section for part in _side_by_side(rows) for section in _sections(part)):
        for line in section.above:
            outline.paragraph(line)
        table, warnings = build_table(
            [cells for _, cells in section.rows],
            numbers=[number for number, _ in section.rows],
            name=f"{name} {count + 1}" if count else name,
            comma_is_likely=comma_is_likely,
        )
        if table.rows:
            count += 1
            unit = table.unit or next(filter(None, map(unit_in, section.above)), "")
            table = replace(
                table, caption=" ".join([caveat, *section.above[-3:], table.caption]).strip(), unit=unit
            )
            outline.warnings += warnings
            _add(outline, replace(table, notes=(*notes, *table.notes)))
        for line in section.below if table.rows else [*map(_line, section.rows), *section.below]:
            outline.paragraph(line)


def _add(outline: Outline, table: Table) -> None:
    """Totals and rows that are struck out can be searched, but stay out of the table that SQL queries."""
    struck = {row.number for row in table.rows if _is_struck(row.cells)}
    current = [row for row in table.rows if row.number not in struck]
    totals, notes = find_totals(current) if current else (set(), [])
    if struck:
        notes.append(f"Left out of this table as struck out: {listed('row', sorted(struck))}.")
    kept = tuple(row for row in current if row.number not in totals)
    outline.add_table(replace(table, rows=kept, notes=(*table.notes, *notes)))
    if apart := tuple(row for row in table.rows if row.number in totals or row.number in struck):
        outline.add_table(replace(table, rows=apart, name="", notes=()))


def _is_struck(cells: Sequence[str]) -> bool:
    return next(filter(None, cells), "").startswith(STRUCK) and not any(map(unmarked, cells))


def _line(row: tuple[int, list[str]]) -> str:
    return " ".join(own_cells(row[1]))


def _side_by_side(rows: Rows) -> Iterator[Rows]:
    """Split at an empty column, unless it only spaces out one table."""
    width = max((len(cells) for _, cells in rows), default=0)
    if any(len(own_cells(cells)) == width for _, cells in rows[:20]):
        yield rows
        return
    used = sorted(
        {at for _, cells in rows if len(own_cells(cells)) > 1 for at, cell in enumerate(cells) if cell}
    )
    start = 0
    groups = [
        [at for _, at in group] for _, group in groupby(enumerate(used), lambda pair: pair[1] - pair[0])
    ]
    for group in groups[1:_MAX_ABREAST]:
        left, right = _slice(rows, start, group[0]), _slice(rows, group[0], group[-1] + 1)
        if _are_apart(left, right):
            yield left
            start = group[0]
    yield _slice(rows, start, None) if start else rows


def _slice(rows: Rows, start: int, end: int | None) -> Rows:
    return [(number, cells[start:end]) for number, cells in rows if any(cells[start:end])]


def _are_apart(left: Rows, right: Rows) -> bool:
    left, right = ([row for row in side if len(own_cells(row[1])) > 1] for side in (left, right))
    if len(left) < 2 or len(right) < 2:
        return False
    has_labels = not any(_is_datum(cells[0]) for _, cells in right)
    if has_labels and all(any(map(is_value, side[-1][1])) for side in (left, right)):
        return True
    starts_elsewhere = abs(left[0][0] - right[0][0]) > 1
    repeats_header = own_cells(left[0][1])[0] == right[0][1][0]
    return starts_elsewhere or (left[-1][0] != right[-1][0] and (has_labels or repeats_header))


def _sections(rows: Rows) -> Iterator[_Section]:
    if all(len(own_cells(cells)) == 1 for _, cells in rows):
        is_list = len(rows) > 2 and all(len(_line(row)) < 60 for row in rows[1:])
        yield _Section(rows=rows) if is_list else _Section(above=list(map(_line, rows)))
        return
    section = _Section()
    loose: Rows = []  # Lines whose place depends on what follows: a table's title, or a part of this one.
    for at, row in enumerate(rows):
        if len(own_cells(row[1])) == 1 or (not section.rows and _is_preamble(rows, at)):
            loose.append(row)
            continue
        if section.rows and row[1] == section.rows[0][1] and not loose:
            continue  # The header again, as at the top of each printed page.
        follows_gap = section.rows and row[0] - section.rows[-1][0] > len(loose) + 1
        if follows_gap and _starts_table(section.rows, row[1], rows[at + 1 : at + 3], bool(loose)):
            attached = [line for n, line in enumerate(loose, 1) if line[0] == section.rows[-1][0] + n]
            yield _closed(section, attached)
            section, loose = _Section(), loose[len(attached) :]
        if not section.rows:
            # A line that starts right of the first column, just above the header, is a part of the header.
            is_header = bool(loose) and loose[-1][0] == row[0] - 1 and _indent(loose[-1][1]) > _indent(row[1])
            section.above = list(map(_line, loose[:-1] if is_header else loose))
            loose = loose[-1:] if is_header else []
        section.rows += [*loose, row]
        loose = []
    yield _closed(section, loose)


def _closed(section: _Section, rest: Rows) -> _Section:
    """A last row with one cell is data if it follows at once and does not read like a note."""
    for row in rest:
        follows = section.rows and not section.below and row[0] == section.rows[-1][0] + 1
        if follows and not _NOTE.match(_line(row)) and not unit_in(_line(row)):
            section.rows.append(row)
        else:
            section.below.append(_line(row))
    return section


def _is_preamble(rows: Rows, at: int) -> bool:
    """Is it a line such as "Exported:, 2024-05-01", above a header that is wider?"""
    cells = rows[at][1]
    if at > 20 or not cells[0] or (width := _width(cells)) > 3:
        return False
    for _, below in rows[at + 1 : at + 8]:
        if _width(below) > width:
            return all(below[: _width(below)]) and not any(map(_is_datum, below)) and _is_label(cells)
    return False


def _is_label(cells: list[str]) -> bool:
    return _width(cells) == 2 or cells[0].startswith("#") or cells[0].endswith(":")


def _starts_table(table: Rows, row: list[str], below: Rows, has_title: bool) -> bool:
    """After an empty row: is this a new header, or does the table go on?"""
    if len(table) < 2 or not below or any(map(_is_datum, row)):
        return False
    if _width(row) > max(_width(cells) for _, cells in table[:5]):
        return True
    if not all(row[_indent(row) : _width(row)]) or any(cell.lower() in _MISSING for cell in row):
        return False
    # Words in a column of figures are a heading or a stray value. One such column proves little.
    among_figures = {
        at
        for _, other in (table[-1], below[0])
        for at, cell in enumerate(other[: len(row)])
        if row[at] and _is_datum(cell)
    }
    return has_title or len(among_figures) > (len(table) < 3)


def _is_datum(cell: str) -> bool:
    return is_value(cell) or is_date(cell)


def _indent(cells: list[str]) -> int:
    return next(at for at, cell in enumerate(cells) if cell)


def _width(cells: list[str]) -> int:
    return len(cells) - _indent(cells[::-1])
