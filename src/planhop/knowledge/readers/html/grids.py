"""The cells of an HTML table."""

import re
from collections.abc import Callable
from typing import Any

from planhop.knowledge.readers.limits import ReadLimits
from planhop.knowledge.readers.tables import RowHeading, merged

_MAX_SPAN = 1000


def holds_data(table: Any) -> bool:
    """Old pages and e-mails use tables for layout. One with headings of its own may hold another."""
    is_layout = (
        table.get("role") == "presentation"
        or table.xpath(".//td//h1 | .//td//h2 | .//pre")
        or (table.find(".//table") is not None and len(table.xpath("tr/th | */tr/th")) < 2)
    )
    return (
        not is_layout
        and bool(table.xpath("tr | */tr"))
        and not table.xpath("*[not(self::thead or self::tbody or self::tfoot)]/tr")
    )


def header_rows(rows: list[Any]) -> int | None:
    for count, row in enumerate(rows):
        if row.getparent().tag != "thead" and any(td.text_content().strip() for td in row.findall("td")):
            return count if count > 1 or (count and len(rows[0]) > 1) else None
    return None


def grid_of(rows: list[Any], text_of: Callable[[Any], str | None], limits: ReadLimits) -> list[list[str]]:
    """`text_of` gives None for a cell that is not shown."""
    grid: list[dict[int, str]] = [{} for _ in rows]
    width = 0
    for top, row in enumerate(rows):
        left = 0
        for cell in row.iterchildren("td", "th"):
            if (text := text_of(cell)) is None:
                continue
            while left in grid[top]:
                left += 1
            if cell.tag == "th" and len(row) == 2 and row[1].tag == "td" and text.strip():
                text = RowHeading(text)
            span = _span(cell, "colspan")
            width = max(width, left + span)
            limits.check("cells", width * len(rows))
            for depth, covered in enumerate(grid[top : top + _span(cell, "rowspan")]):
                covered.update(enumerate(merged(text, span, is_first_row=not depth), left))
            left += span
    return [[row.get(at, "") for at in range(width)] for row in grid]


def _span(cell: Any, name: str) -> int:
    digits = re.match(r"\s*(\d{1,6})", cell.get(name, ""))
    return min(max(int(digits[1]), 1), _MAX_SPAN) if digits else 1
