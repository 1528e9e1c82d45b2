"""Finds tables by how their cells line up, so that it does not matter whether they are ruled."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import pairwise

from planhop.knowledge.document import Row
from planhop.knowledge.readers.notation import is_number
from planhop.knowledge.readers.pdf.group_headings import spread_headings
from planhop.knowledge.readers.pdf.lines import BREAK, TIGHT, Fragment, Line, Rule
from planhop.knowledge.readers.tables import Spanned, is_value, own_cells, unit_in
from planhop.knowledge.readers.totals import find_totals

_LEADER = re.compile(r"( ?[.…]){3,} ?$")
_NOTE_MARK = re.compile(r"\(\d\)")
_MAX_HEADER_LINES = 10

Span = list[float]


def find_grids(
    lines: list[Line], rules: Callable[[], list[Rule]]
) -> Iterator[tuple[int, int, list[list[str]], int | None]]:
    """For each table: its first line, the line after it, its cells, and how many rows its header has."""
    at = floor = 0
    while at < len(lines):
        if len(lines[at]) == 1:
            at += 1
            continue
        end = _end(lines, at)
        run = lines[at:end]
        first_figures = next((n for n, line in enumerate(run) if _has_figures(line)), 0)
        columns = _columns(run[first_figures:], run[:first_figures])
        if _is_table(run, columns):
            while at > floor and _heads(lines[at - 1], lines[at], columns):
                at -= 1
            yield at, end, *_grid(lines[at:end], columns, rules)
            floor = end
        at = end


def _has_figures(line: Line) -> bool:
    return any(is_value(cell.text) for cell in line[1:]) and not _is_footnoted_header(line)


def _is_footnoted_header(line: Line) -> bool:
    """A heading's "(1)" may wrap to a line of its own, among other headings."""
    rest = [cell.text for cell in line if not _NOTE_MARK.fullmatch(cell.text)]
    return len(line) - 1 == len(rest) > 2 and all(len(text) > 3 and not is_value(text) for text in rest)


def _end(lines: list[Line], start: int) -> int:
    """Lines of one cell belong to a table if they keep to one column and more rows follow."""
    end, row = start + 1, lines[start]
    seen_figures = _has_figures(row)
    for at in range(start + 1, len(lines)):
        line, cell = lines[at], lines[at][0]
        size = row[0].size
        following = next((later for later in lines[at : at + 6] if len(later) > 1), [])
        if not seen_figures and cell.size > size and _has_figures(following):
            size = max(size, following[0].size)  # A header is often set smaller than its figures.
        pitch = (cell.y - lines[at - 1][0].y) / size
        if pitch > 3.6 and not (pitch < 6 and seen_figures and _lines_up(following, row)):
            break
        is_apart = at == start + 1 and len(row) == 2 and len(line) == 1 and pitch > 2.4
        if is_apart and cell.left > row[0].right:
            break  # That was a title in two parts, and the header starts here.
        if at - end > 5 or cell.size > 1.15 * size:
            break
        if len(line) > 1:
            may_start = at > end or pitch > 2.4 or _tops_header(lines[at : at + 3], row)
            if seen_figures and may_start and _is_header(line):
                break
            seen_figures = seen_figures or _has_figures(line)
            end, row = at + 1, line
        elif (cell.left < row[-2].right and cell.right > row[-1].left and seen_figures) or (
            cell.left < row[0].right and cell.right > row[1].left and cell.right > row[-1].left
        ):
            break
        elif at == end and pitch < TIGHT and (cell.left > row[0].right or cell.text[0].islower()):
            end = at + 1  # The rest of a wrapped cell.
    return end


def _lines_up(line: Line, row: Line) -> bool:
    """Are its figures right under those of the row, so that the table goes on after a gap?"""
    offsets = (min(abs(cell.right - upper.right) for upper in row) for cell in line[-2:])
    return len(line) > 2 and _has_figures(line) and max(offsets) < 1.3 * line[0].size


def _tops_header(lines: list[Line], row: Line) -> bool:
    """Has the first line no label, and a fuller line of headings under it?"""
    below = next((line for line in lines[1:] if len(line) > 1), [])
    return lines[0][0].left > row[0].right and len(below) > len(lines[0]) + 1 and _is_header(below)


def _is_header(line: Line) -> bool:
    return not _has_figures(line) and all(len(cell.text) > 3 for cell in line[1:])


def _columns(body: list[Line], header: list[Line]) -> list[Span]:
    """The fullest rows set the columns. A cell that lies over several of them spans them."""
    columns: list[Span] = []
    for line in sorted(body, key=len, reverse=True):
        if len(line) > 1 and not (len(line) == len(columns) and _stretch(columns, line)):
            _widen(columns, line)
    for line in header[::-1]:
        if len(line) > len(columns):
            _widen(columns, line)
        elif len(line) == len(columns):
            _stretch(columns, line)
        elif len(line) == len(columns) - 1 > 1 and line[0].left > columns[0][1]:
            _stretch(columns, [replace(line[0], left=columns[0][0], right=columns[0][1]), *line])
    return columns


def _stretch(columns: list[Span], line: Line) -> bool:
    """Fit each column to its own cell of a full row, unless that would make two of them meet."""
    spans = [[min(left, c.left), max(right, c.right)] for c, (left, right) in zip(line, columns, strict=True)]
    if any(before[1] > after[0] for before, after in pairwise(spans)):
        return False
    columns[:] = spans
    return True


def _widen(columns: list[Span], line: Line) -> None:
    is_full = len(line) >= len(columns)
    for cell in line:
        under = [columns[at] for at in _under(cell, columns)]
        if not under and (is_full or is_value(cell.text) or cell.right < columns[0][0]):
            columns.append([cell.left, cell.right])
            columns.sort()
        elif len(under) == 1:
            under[0][:] = min(under[0][0], cell.left), max(under[0][1], cell.right)


def _under(cell: Fragment, columns: list[Span]) -> list[int]:
    return [at for at, (left, right) in enumerate(columns) if cell.left < right and left < cell.right]


def _is_table(run: list[Line], columns: list[Span]) -> bool:
    """Loosely justified prose has gaps too, but they are narrow and don't line up."""
    rows = [line for line in run if len(line) > 1]
    if (
        len(rows) < 2
        or len(columns) < 2
        or any(a[1] > b[0] + 3 * run[0][0].size for a, b in pairwise(columns))
    ):
        return False
    if sum(map(_has_figures, rows[:6])) >= 2:
        return True
    wide = sum(any(b.left - a.right > 1.6 * a.size for a, b in pairwise(line)) for line in rows)
    return wide * 2 > len(rows)


def _heads(line: Line, below: Line, columns: list[Span]) -> bool:
    """Is it a line of the header that stands alone, over the figures?"""
    cell = line[0]
    is_near = below[0].y - cell.y < 2.2 * cell.size and cell.size <= 1.05 * below[0].size
    is_centred = abs(cell.middle - (columns[0][0] + columns[-1][1]) / 2) < cell.size
    is_title = cell.text.startswith("Table") or (is_centred and cell.left < columns[1][0])
    is_unit = cell.text[0] == "(" and unit_in(cell.text)  # Above the header, it holds for all columns.
    return len(line) == 1 and is_near and cell.left > columns[0][1] and not (is_title or is_unit)


def _grid(
    lines: list[Line], columns: list[Span], rules: Callable[[], list[Rule]]
) -> tuple[list[list[str]], int | None]:
    rows = [_cells(line, columns) for line in lines]
    header = _header_lines(lines, rows)
    # Only a row with gaps makes the rules worth fetching.
    drawn = rules() if any(any(row[1:]) and not all(row[1:]) for row in rows) else []
    spread_headings(lines[: header + 1], rows[:header], columns, drawn)
    _merge_unruled(lines, rows, columns, drawn)
    body = _unwrapped(lines[header:], rows[header:])
    _label_totals(body)
    return rows[:header] + body, header or None


def _label_totals(rows: list[list[str]]) -> None:
    """On the page a rule shows that a row without a label is a total. Here its sums must."""
    if any(not row[0] for row in rows):
        for at in find_totals([Row(tuple(row), at) for at, row in enumerate(rows)])[0]:
            rows[at][0] = rows[at][0] or "[total]"


def _cells(line: Line, columns: list[Span]) -> list[str]:
    if len(line) == len(columns):
        row = [cell.text for cell in line]
    else:
        row = [""] * len(columns)
        for cell in line:
            is_banner = (
                len(line) == 1 and cell.right < columns[1][0] - 2 * cell.size and not is_number(cell.text)
            )
            under = _under(cell, columns) or [0 if is_banner else _nearest(cell, columns)]
            row[under[0]] = f"{row[under[0]]} {cell.text}".lstrip()
            for at in under[1:] if under[0] and not is_value(cell.text) else ():
                row[at] = Spanned(cell.text)
    if row[0].endswith((".", "…")):
        row[0] = _LEADER.sub("", row[0])
    return row


def _nearest(cell: Fragment, columns: list[Span]) -> int:
    return min(range(len(columns)), key=lambda at: abs(sum(columns[at]) - cell.left - cell.right))


def _header_lines(lines: list[Line], rows: list[list[str]]) -> int:
    """The lines above the first figures, up to the first that is a row itself. 0 if that can't be told."""
    with_values = (at for at, row in enumerate(rows) if any(map(is_value, row[1:])))
    figures = next((at for at in with_values if not _is_footnoted_header(lines[at])), 0)
    # The header goes on at least to the first line that names the most columns.
    counts = [len(own_cells(row[1:])) for row in rows[: min(figures, _MAX_HEADER_LINES)]]
    for at in range(counts.index(max(counts)) + 1 if counts else 1, min(figures, _MAX_HEADER_LINES + 1)):
        above, row = rows[at - 1], rows[at]
        named = [any(column) for column in zip(*rows[:at], strict=True)]
        is_tight = lines[at][0].y - lines[at - 1][0].y < TIGHT * lines[at][0].size
        is_wrapped = is_tight and not (all(above) and row[0])
        is_complete = named[0] or len(own_cells(above)) == len(above) - 1 > 1
        is_row = (row[0] and not unit_in(row[0])) or (all(named) and len(lines[at]) == 1)
        if not any(row[1:]) or (is_row and is_complete and not is_wrapped):
            return at
    return figures if figures <= _MAX_HEADER_LINES else 0


def _merge_unruled(lines: list[Line], rows: list[list[str]], columns: list[Span], rules: list[Rule]) -> None:
    """Where the rule between two columns is missing in one row, that row's cells are merged."""
    uprights = [((rule.left + rule.right) / 2, rule.top, rule.bottom) for rule in rules if rule.is_upright]
    if not uprights:
        return
    borders = [
        [(top, bottom) for x, top, bottom in uprights if before[1] - 2 < x < after[0] + 2]
        for before, after in pairwise(columns)
    ]
    for line, row in zip(lines, rows, strict=True):
        if not any(top < line[0].y < bottom for _, top, bottom in uprights):
            continue
        is_ruled = [not spans or any(top < line[0].y < bottom for top, bottom in spans) for spans in borders]
        cuts = [0, *(at for at, ruled in enumerate(is_ruled, 1) if ruled), len(row)]
        for start, end in pairwise(cuts):
            texts = own_cells(row[start:end])
            if len(texts) == 1 and not is_value(texts[0]):
                row[start:end] = [texts[0], *[Spanned(texts[0])] * (end - start - 1)]


def _unwrapped(lines: list[Line], rows: list[list[str]]) -> list[list[str]]:
    """Join the lines of one row: those set closer than the rows are, or that go on in lower case."""
    tight = [below[0].y - above[0].y < TIGHT * above[0].size for above, below in pairwise(lines)]
    is_padded = tight.count(False) >= 2 and not any(
        is_tight and _clash(*pair) for is_tight, pair in zip(tight, pairwise(rows), strict=True)
    )
    joined = rows[:1]
    for is_tight, row in zip(tight, rows[1:], strict=True):
        above = joined[-1]
        goes_on = not row[0] or (row[0][0].islower() and not (all(row) and all(above)))
        if is_tight and (is_padded or goes_on) and not above[0].endswith(":") and not _clash(above, row):
            joined[-1] = [
                f"{a} {b}".strip().replace(BREAK + " ", "") for a, b in zip(above, row, strict=True)
            ]
        else:
            joined.append(row)
    return joined


def _clash(above: list[str], below: list[str]) -> bool:
    return any(a and b and is_value(a) and is_value(b) for a, b in zip(above, below, strict=True))
