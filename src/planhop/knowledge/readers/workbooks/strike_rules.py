"""Conditional formats that strike cells through. A comparison with a constant is worked out."""

import operator
import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from planhop.knowledge.readers.marks import MARKER
from planhop.knowledge.readers.notation import PLAIN_NUMBER, Exact, is_date, split_unit

Area = tuple[int, int, int, int]
"""Left, top, right and bottom, counted from 1."""

_COMPARISON = re.compile(
    r"(?:(?P<fixed_column>\$?)(?P<column>[A-Z]{1,3})(?P<fixed_row>\$?)(?P<row>\d{1,7}))?"
    r'\s*(?P<sign><>|[<>]=?|=)\s*(?:"(?P<text>[^"]*)"|(?P<number>-?\d{1,15}(?:\.\d+)?))'
)
_SIGNS = {
    "=": operator.eq,
    "<>": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


class StrikeRule(NamedTuple):
    areas: Sequence[Area]
    condition: str = ""
    """Such as `$C2="sold"`, or `>5` of the cell itself."""
    base: tuple[int, int] | None = None
    """The column and row that its reference is written for. Without it, the rule is not worked out."""


class _Unknown(Exception):
    pass


def struck_cells(rule: StrikeRule, rows: Mapping[int, Sequence[str]]) -> list[tuple[int, int]] | None:
    """Their rows and columns, or None if it can't be told."""
    from openpyxl.utils import column_index_from_string

    if not rule.base or not (match := _COMPARISON.fullmatch(rule.condition)):
        return None
    name, (base_column, base_row) = match["column"], rule.base
    named_column, named_row = (column_index_from_string(name), int(match["row"])) if name else rule.base

    def holds(row: int, column: int) -> bool:
        row = named_row + (0 if match["fixed_row"] else row - base_row)
        column = named_column + (0 if match["fixed_column"] else column - base_column)
        cells = rows.get(row, ())
        return _compares(cells[column - 1] if 0 < column <= len(cells) else "", match)

    try:
        return [
            (row, column)
            for left, top, right, bottom in rule.areas
            for row in (range(top, bottom + 1) if bottom - top < len(rows) else rows)
            if top <= row <= bottom
            for column in range(left, min(right, len(rows.get(row, ()))) + 1)
            if holds(row, column)
        ]
    except _Unknown:
        return None


def _compares(cell: str, match: re.Match[str]) -> bool:
    """As a spreadsheet does: case does not count, an empty cell is 0, and text is more than any number."""
    holds: Any = _SIGNS[match["sign"]]
    if MARKER.search(cell) or cell in ("TRUE", "FALSE") or cell.startswith("#"):
        raise _Unknown
    if match["number"] is None:
        if match["sign"] not in ("=", "<>"):
            raise _Unknown
        return bool(holds(not isinstance(cell, Exact) and cell.casefold() == match["text"].casefold(), True))
    if cell and not isinstance(cell, Exact):
        if cell[0].isdigit() or is_date(cell):  # Dates and times are numbers to it.
            raise _Unknown
        return bool(holds(1, 0))
    figure, unit = split_unit(cell or "0")
    if "%" in unit or not PLAIN_NUMBER.fullmatch(figure):
        raise _Unknown
    return bool(holds(float(figure), float(match["number"])))


def areas_in(references: str) -> list[Area]:
    """Of "A2:C9 E:E"."""
    from openpyxl.utils import range_boundaries

    bounds = map(range_boundaries, references.split())
    return [
        (left or 1, top or 1, right or 16_384, bottom or 1_048_576) for left, top, right, bottom in bounds
    ]
