"""A grid as CSV or xlsx. Whoever wrote a text, a spreadsheet never takes it for a formula."""

import csv
import io
import re
from collections.abc import Iterable, Sequence

from openpyxl import Workbook
from openpyxl.styles import Alignment, Font, PatternFill
from openpyxl.utils import get_column_letter
from openpyxl.worksheet.worksheet import Worksheet

from planhop.core.grid import Cell, Grid
from planhop.export.text import one_line, source_name, writable

_AMOUNT = r"[-+](?:[$€£¥]?\d[\d.,]*|\.\d+) ?[%€]?(?:;|$)|-(?:;|$)"
# Where the list separator is a semicolon, a cell begins after each one, whatever the quotation marks say.
_FORMULA = re.compile(rf'(?:^|(?<=;))(?=[\s"\u200b\ufeff]*(?!{_AMOUNT})[-+=@－＋＝＠])')
_LONGEST_CELL = 32_767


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
    for number, line in enumerate(lines, 1):
        for column, text in enumerate(line, 1):
            cell = sheet.cell(number, column, writable(text)[:_LONGEST_CELL])
            cell.data_type, cell.number_format, cell.alignment = "s", "@", wrapped  # "@" outlasts an edit
            if number == 1:
                cell.font, cell.fill = Font(bold=True), PatternFill("solid", fgColor="F0F0EC")
    for column, texts in enumerate(zip(*lines, strict=True), 1):
        sheet.column_dimensions[get_column_letter(column)].width = min(60, max(12, *map(len, texts)) + 2)
    sheet.freeze_panes, sheet.auto_filter.ref = "B2", sheet.dimensions
