"""Excel 97 to 2003, through xlrd, which gives each cell's format and font."""

import io
import struct
from collections.abc import Iterator
from functools import cache, partial
from itertools import pairwise
from typing import Any

from planhop.core.errors import UnreadableFileError
from planhop.knowledge.readers.limits import ReadLimits
from planhop.knowledge.readers.marks import Run, Unread, in_unicode, is_symbol_font, unread, written
from planhop.knowledge.readers.number_formats import shown
from planhop.knowledge.readers.workbooks.sheet import Sheet, builtin_format
from planhop.knowledge.readers.workbooks.strike_rules import Area, StrikeRule

_SHIFTS = {1: 1, 2: -1}
# The types of records and of objects, as [MS-XLS] numbers them.
_BEGIN, _END, _OBJECT = 0x809, 0x0A, 0x5D
_RULED_AREA, _RULE = 0x1B0, 0x1B1
_MARGINS = {0x14: "header", 0x15: "footer"}
_UNPARSED = frozenset((*_MARGINS, _OBJECT, _RULED_AREA, _RULE))
_OBJECTS: dict[int, Unread] = {5: "chart", 6: "embedded object", 8: "picture", 11: "embedded object"}


def xls_sheets(data: bytes, limits: ReadLimits) -> Iterator[Sheet]:
    import xlrd

    try:
        book = xlrd.open_workbook(
            file_contents=data, logfile=io.StringIO(), formatting_info=True, on_demand=True, ragged_rows=True
        )
    except xlrd.XLRDError as error:
        if "encrypted" in str(error):
            raise UnreadableFileError("it is password-protected; save a copy without the password") from error
        raise
    others = _unparsed(book.mem[book.base : book.base + book.stream_len])
    looks, empty = cache(partial(_looks, book)), (xlrd.XL_CELL_EMPTY, xlrd.XL_CELL_BLANK)
    for at in range(book.nsheets):
        source = book.sheet_by_index(at)
        sheet = Sheet(source.name, limits, bool(source.visibility))
        for row in range(source.nrows):
            cells = zip(source.row_types(row), source.row_values(row), strict=True)
            for column, (kind, value) in enumerate(cells):
                if kind in empty:
                    continue
                code, is_plain = looks(source.cell_xf_index(row, column))
                if is_plain and kind == xlrd.XL_CELL_NUMBER:
                    sheet.put(row + 1, column + 1, shown(value, code, from_1904=bool(book.datemode)))
                elif (
                    is_plain
                    and kind == xlrd.XL_CELL_TEXT
                    and (row, column) not in source.rich_text_runlist_map
                ):
                    sheet.put(row + 1, column + 1, value.strip())
                else:
                    sheet.put(row + 1, column + 1, *_text(book, source, row, column))
        sheet.merges = [
            (left + 1, top + 1, right, bottom) for top, bottom, left, right in source.merged_cells
        ]
        sheet.hidden_rows = {row + 1 for row, about in source.rowinfo_map.items() if about.hidden}
        sheet.hidden_columns = [(n + 1, n + 1) for n, about in source.colinfo_map.items() if about.hidden]
        for (row, column), note in source.cell_note_map.items():
            sheet.add_comment(row + 1, column + 1, note.text)
        _add_unparsed(sheet, others[at] if at < len(others) else [])
        book.unload_sheet(at)
        yield sheet


def _unparsed(stream: bytes) -> list[list[tuple[int, bytes]]]:
    """For each worksheet, the records of its headers, footers, drawings and conditional formats."""
    sheets: list[list[tuple[int, bytes]]] = []
    at, depth, is_worksheet = 0, 0, False
    while at + 4 <= len(stream):
        kind, size = struct.unpack_from("<HH", stream, at)
        if kind == _BEGIN and (depth := depth + 1) == 1:
            is_worksheet = stream[at + 6 : at + 8] == b"\x10\0"
            sheets += [[]] * is_worksheet
        elif kind == _END:
            depth -= 1
        elif kind in _UNPARSED and size > 4 and depth == 1 and is_worksheet:
            sheets[-1].append((kind, stream[at + 4 : at + 4 + size]))
        at += 4 + size
    return sheets


def _add_unparsed(sheet: Sheet, records: list[tuple[int, bytes]]) -> None:
    areas: list[Area] = []
    for kind, body in records:
        if kind in _MARGINS:
            sheet.add_margin(
                _MARGINS[kind], body[3:].decode("utf-16-le" if body[2] == 1 else "latin-1", "replace")
            )
        elif kind == _RULED_AREA:
            top, bottom, left, right = (at + 1 for at in struct.unpack_from("<4H", body, 4))
            areas = [(left, top, right, bottom)]
        elif kind == _RULE:
            sheet.strike_rules += [StrikeRule(areas)] * _strikes(body)
        elif body[4] in _OBJECTS:
            sheet.remarks.append(unread(_OBJECTS[body[4]]))


def _strikes(rule: bytes) -> bool:
    parts, has_own_format = struct.unpack_from("<IH", rule, 6)
    if not parts & 1 << 26:  # no font
        return False
    font = 12
    if parts & 1 << 25:  # a number format comes first
        font += int.from_bytes(rule[12:14], "little") if has_own_format & 1 else 2
    return bool(rule[font + 68] & ~rule[font + 88] & 0x80)  # set, and not to be ignored


def _looks(book: Any, index: int) -> tuple[str, bool]:
    """A style's number format, and whether its font adds nothing to the text."""
    style = book.xf_list[index]
    font, stated = book.font_list[style.font_index], book.format_map.get(style.format_key)
    code = (stated and stated.format_str) or builtin_format(style.format_key)
    return code, not (font.struck_out or font.escapement or is_symbol_font(font.name))


def _text(book: Any, source: Any, row: int, column: int) -> tuple[str, bool]:
    """And whether all of it is still to be struck."""
    import xlrd

    cell = source.cell(row, column)
    style = book.xf_list[cell.xf_index]
    font = book.font_list[style.font_index]
    if cell.ctype == xlrd.XL_CELL_TEXT:
        if (row, column) not in source.rich_text_runlist_map and not (
            font.escapement or is_symbol_font(font.name)
        ):
            return cell.value.strip(), bool(font.struck_out)
        starts = [(0, style.font_index), *source.rich_text_runlist_map.get((row, column), ()), (None, 0)]
        runs = (_run(cell.value[a:b], book.font_list[own]) for (a, own), (b, _) in pairwise(starts))
        return written(runs).strip(), False
    is_struck = bool(font.struck_out)
    if cell.ctype == xlrd.XL_CELL_ERROR:
        return xlrd.error_text_from_code.get(cell.value, "#N/A"), is_struck
    code, _ = _looks(book, cell.xf_index)
    value = bool(cell.value) if cell.ctype == xlrd.XL_CELL_BOOLEAN else cell.value
    return shown(value, code, from_1904=bool(book.datemode)), is_struck


def _run(text: str, font: Any) -> Run:
    if is_symbol_font(font.name):
        text = in_unicode(text, font.name, unread("symbol"))
    return Run(text, bool(font.struck_out), _SHIFTS.get(font.escapement, 0))
