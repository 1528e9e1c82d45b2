"""Finds tables whose cells are wrapped prose, which would otherwise be read as the columns of a page.

What tells them apart is that all columns start afresh together, after a rule or a gap.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import pairwise

from planhop.knowledge.readers.pdf.lines import BREAK, PROSE, Fragment, Line, Rule, channels
from planhop.knowledge.readers.tables import is_value

_MAX_ROW_LINES = 20

Span = tuple[float, float]


def find_wrapped(lines: list[Line], rules: list[Rule]) -> Iterator[tuple[int, int, list[list[str]]]]:
    """For each table: its first line, the line after it, and its cells."""
    bands = _bands(lines, rules)
    at = 0
    while at < len(bands):
        columns: list[Span] = []
        end = at
        while end < len(bands) and (wider := _with_row(columns, lines[bands[end][0] : bands[end][1]])):
            columns, end = wider, end + 1
        rows = [_cells(lines[start:stop], columns) for start, stop, _ in bands[at:end]]
        if _is_table(rows, all(is_ruled for _, _, is_ruled in bands[at + 1 : end])):
            yield bands[at][0], bands[end - 1][1], [list(map(_joined, row)) for row in rows]
        at = max(end, at + 1)


def _bands(lines: list[Line], rules: list[Rule]) -> list[tuple[int, int, bool]]:
    """Each with its first line, the line after it, and whether a rule stands above it."""
    level = sorted((rule for rule in rules if not rule.is_upright), key=lambda rule: rule.top)
    heights = [rule.top for rule in level]
    upright = [rule for rule in rules if rule.is_upright]
    left, right = min(line[0].left for line in lines), max(line[-1].right for line in lines)
    starts = [(0, False)]
    for at, (above, line) in enumerate(pairwise(lines), 1):
        top, bottom = above[0].y, line[0].y
        between = level[bisect_right(heights, top) : bisect_left(heights, bottom)]
        spans = channels([(rule.left - 2, rule.right + 2) for rule in between])
        is_ruled = any(end - start > 0.6 * (right - left) for start, end in spans)
        is_apart = bottom - top > 1.45 * line[0].size
        if is_ruled or (
            is_apart and sum(rule.top < top and bottom < rule.bottom for rule in upright[:200]) < 3
        ):
            starts.append((at, is_ruled))
    return [(start, end, ruled) for (start, ruled), (end, _) in pairwise([*starts, (len(lines), False)])]


def _with_row(columns: list[Span], band: list[Line]) -> list[Span]:
    """The columns once this row is added, or none if it is no row or would make two of them meet."""
    own = channels([(cell.left, cell.right) for line in band for cell in line])
    if len(own) < 2 or len(band) > _MAX_ROW_LINES:
        return []
    both = channels([*columns, *own])
    return both if len(both) == max(len(columns), len(own)) and 2 * len(own) > len(both) else []


def _cells(band: list[Line], columns: list[Span]) -> list[list[Fragment]]:
    lefts = [left for left, _ in columns]
    cells: list[list[Fragment]] = [[] for _ in columns]
    for fragment in (fragment for line in band for fragment in line):
        cells[bisect_right(lefts, fragment.left) - 1].append(fragment)
    return cells


def _is_table(rows: list[list[list[Fragment]]], is_ruled: bool) -> bool:
    cells = [cell for row in rows for cell in row]
    if len(rows) < (2 if is_ruled else 3) or any(
        sum(is_value(part.text) for part in cell) > 1 for cell in cells
    ):
        return False
    if sum(is_value(cell[-1].text) for cell in rows[0] if cell) > 1:
        return False  # The lower part of a table of figures, which would be cut off from its header.
    if not any(len(cell) > 1 and len(cell[0].text) >= PROSE for cell in cells):
        return False
    # Paragraphs of two columns may start level by chance, but not under a row of short headings.
    return is_ruled or all(len(cell) == 1 and len(cell[0].text) < PROSE for cell in rows[0])


def _joined(cell: list[Fragment]) -> str:
    return " ".join(fragment.text for fragment in cell).replace(BREAK + " ", "")
