"""A grid as CSV or xlsx. Whoever wrote a text, a spreadsheet never takes it for a formula."""

import csv
import io
import math
import re
from collections.abc import Iterable, Sequence

from openpyxl import Workbook
from openpyxl.styles import Alignment, Border, Font, PatternFill, Side
from openpyxl.utils import get_column_letter
from openpyxl.worksheet.properties import PageSetupProperties
from openpyxl.worksheet.worksheet import Worksheet

from planhop.core.grid import Cell, Grid
from planhop.export.text import one_line, source_name, writable

_AMOUNT = r"[-+](?:[$€£¥]?\d[\d.,]*|\.\d+) ?[%€]?(?:;|$)|-(?:;|$)"
# Where the list separator is a semicolon, a cell begins after each one, whatever the quotation marks say.
_FORMULA = re.compile(rf'(?:^|(?<=;))(?=[\s"\u200b\ufeff]*(?!{_AMOUNT})[-+=@－＋＝＠])')
_CODED = re.compile(r"_(?=x[0-9A-Fa-f]{4}_)")
"""In a workbook, "_x0041_" stands for "A" unless its first mark is written in that way too."""
_LONGEST_CELL, _TALLEST_ROW = 32_767, 409
_WIDEST_PAGE = 280
"""In characters. Any more would print too small to read."""


def as_csv(grid: Grid) -> bytes:
    """The sources follow all the values, so that a program finds question N in column N + 1."""
    lines = [["Document", *grid.questions, *(f"Source {n + 1}" for n in range(len(grid.questions)))]]
    lines += [[row.document, *map(str, row.cells), *map(_sources, row.cells)] for row in grid.rows]
    text = io.StringIO()
    csv.writer(text).writerows([_FORMULA.sub("'", one_line(cell)) for cell in line] for line in lines)
    return text.getvalue().encode("utf-8-sig")  # without the mark, Excel reads € as three letters


def as_xlsx(grid: Grid) -> bytes:
    book = Workbook()
    book.remove(book.worksheets[0])
    values = ([row.document, *map(str, row.cells)] for row in grid.rows)
    _fill(book.create_sheet("Grid"), ["Document", *grid.questions], values)
    sources = (
        [row.document, question, str(cell), source_name(citation), citation.quote]
        for row in grid.rows
        for question, cell in zip(grid.questions, row.cells, strict=True)
        for citation in cell.citations
    )
    _fill(book.create_sheet("Sources"), ["Document", "Question", "Value", "Source", "Quote"], sources)
    book.save(file := io.BytesIO())
    return file.getvalue()


def _sources(cell: Cell) -> str:
    return " | ".join(f"{source_name(each)}: {each.quote}" for each in cell.citations)[:_LONGEST_CELL]


def _fill(sheet: Worksheet, headings: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    lines, wrapped = [headings, *rows], Alignment(wrap_text=True, vertical="top")
    ruled = Border(bottom=Side("thin", color="D9D9D4"))
    widths = [
        min(55, max(12, min(len(heading), 24), *map(len, texts)) + 2)
        for heading, *texts in zip(*lines, strict=True)
    ]
    for number, line in enumerate(lines, 1):
        for column, text in enumerate(line, 1):
            cell = sheet.cell(number, column, _CODED.sub("_x005F_", writable(text))[:_LONGEST_CELL])
            cell.data_type, cell.number_format, cell.alignment = "s", "@", wrapped  # "@" outlasts an edit
            cell.border = ruled
            if number == 1:
                cell.font, cell.fill = Font("Calibri", 11, bold=True), PatternFill("solid", fgColor="F0F0EC")
        # LibreOffice does not fit a row to its wrapped text.
        sheet.row_dimensions[number].height = min(_TALLEST_ROW, 15 * max(map(_depth, line, widths)) + 3)
    for column, width in enumerate(widths, 1):
        sheet.column_dimensions[get_column_letter(column)].width = width
    sheet.freeze_panes, sheet.auto_filter.ref = "B2", sheet.dimensions
    sheet.page_setup.orientation, sheet.print_title_rows, sheet.print_title_cols = "landscape", "1:1", "A:A"
    sheet.page_margins.left = sheet.page_margins.right = 0.4
    if sum(widths) <= _WIDEST_PAGE:
        sheet.sheet_properties.pageSetUpPr = PageSetupProperties(fitToPage=True)
        sheet.page_setup.fitToHeight = 0


def _depth(text: str, width: int) -> int:
    """About how many lines it takes."""
    return sum(math.ceil(len(line) / (width - 2)) or 1 for line in text.split("\n"))
