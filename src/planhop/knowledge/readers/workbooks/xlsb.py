"""Excel's binary workbooks. calamine gives the values; formats and merged cells are read from the records."""

import io
import struct
import zipfile
from collections.abc import Iterator
from itertools import pairwise
from operator import itemgetter

from planhop.knowledge.readers.limits import ReadLimits
from planhop.knowledge.readers.marks import Run, unread, written
from planhop.knowledge.readers.number_formats import shown
from planhop.knowledge.readers.packages import relations
from planhop.knowledge.readers.workbooks.sheet import Sheet, builtin_format
from planhop.knowledge.readers.workbooks.strike_rules import StrikeRule

# The types of records, as [MS-XLSB] numbers them.
_ROW, _FONT, _FORMAT, _STYLE, _SHEET, _MERGE, _CELL_STYLES = 0, 43, 44, 47, 156, 176, 617
_SHARED, _STRING, _MARGINS = 7, 19, 479
_RULED_AREAS, _RULE, _CONDITIONAL_STYLE = 461, 463, 507
_STRIKE = 0x1D  # a property of such a style
_CELLS = range(2, 12)
_BOOK, _STRINGS = "xl/workbook.bin", "xl/sharedStrings.bin"
_PLAIN = Run("")


def xlsb_sheets(data: bytes, package: zipfile.ZipFile, limits: ReadLimits) -> Iterator[Sheet]:
    from python_calamine import CalamineWorkbook

    parts = relations(package, _BOOK)
    looks = package.read("xl/styles.bin") if "xl/styles.bin" in package.namelist() else b""
    styles, fonts = _styles(looks)
    strokes = [_strikes(body) for kind, body in _records(looks) if kind == _CONDITIONAL_STYLE]
    strings = package.read(_STRINGS) if _STRINGS in package.namelist() else b""
    items = [body for kind, body in _records(strings) if kind == _STRING]
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        for entry in (body for kind, body in _records(package.read(_BOOK)) if kind == _SHEET):
            key = _string(entry, 8)
            kind, path = parts.get(key, ("", ""))
            if kind != "worksheet":
                continue
            sheet = Sheet(_string(entry, 12 + 2 * len(key)), limits, is_hidden=entry[0] != 0)
            cells = _cells(package.read(path), sheet)
            sheet.strike_rules += _strike_rules(package.read(path), strokes) if any(strokes) else ()
            values = book.get_sheet_by_name(sheet.title).to_python(skip_empty_area=False)
            for row, column, style, item in cells:
                code, font = styles.get(style, ("", _PLAIN))
                if item is not None and items[item][0] & 1:
                    sheet.put(row + 1, column + 1, written(_runs(items[item], font, fonts)).strip())
                elif row < len(values) and column < len(values[row]):
                    sheet.put(row + 1, column + 1, shown(values[row][column], code), font.struck)
            drawn = {kind for kind, _ in relations(package, path).values()} & {"drawing", "comments"}
            sheet.remarks += (unread("embedded object", f"the sheet's {kind}") for kind in sorted(drawn))
            yield sheet
    except BaseException as error:
        if type(error).__name__ == "PanicException":  # Rust's failures are not `Exception`s.
            raise ValueError(error) from error
        raise


def _runs(item: bytes, first: Run, fonts: dict[int, Run]) -> Iterator[Run]:
    """Of a shared string whose font changes on the way."""
    text = _string(item, 1)
    at = 5 + len(text.encode("utf-16-le"))
    changes = struct.iter_unpack(
        "<HH", item[at + 4 : at + 4 + 4 * int.from_bytes(item[at : at + 4], "little")]
    )
    starts = [(0, first), *((start, fonts.get(font, _PLAIN)) for start, font in changes), (len(text), _PLAIN)]
    return (
        font._replace(text=text[start:end])
        for (start, font), (end, _) in pairwise(sorted(starts, key=itemgetter(0)))
    )


def _cells(part: bytes, sheet: Sheet) -> list[tuple[int, int, int, int | None]]:
    """The row, column and style of each cell that has a value, and which shared string that is."""
    cells = []
    row = height = width = 0
    for kind, body in _records(part):
        if kind == _ROW:
            row = int.from_bytes(body[:4], "little")
            if body[11] & 0x10:
                sheet.hidden_rows.add(row + 1)
        elif kind in _CELLS:
            column, style = struct.unpack_from("<II", body)
            item = int.from_bytes(body[8:12], "little") if kind == _SHARED else None
            cells.append((row, column, style & 0xFFFFFF, item))
            height, width = max(height, row + 1), max(width, column + 1)
        elif kind == _MARGINS:
            _add_margins(sheet, body)
        elif kind == _MERGE:
            top, bottom, left, right = (at + 1 for at in struct.unpack_from("<4I", body))
            sheet.merges.append((left, top, right, bottom))
    sheet.limits.check("cells", height * width)  # calamine fills in the whole rectangle.
    return cells


def _strikes(style: bytes) -> bool:
    at = 8
    while at + 4 < len(style):
        kind, size = struct.unpack_from("<HH", style, at)
        if kind == _STRIKE:
            return bool(style[at + 4])
        at += max(size, 4)
    return False


def _strike_rules(part: bytes, strokes: list[bool]) -> Iterator[StrikeRule]:
    areas = []
    for kind, body in _records(part):
        if kind == _RULED_AREAS:
            bounds = struct.iter_unpack("<4I", body[12:])
            areas = [(left + 1, top + 1, right + 1, bottom + 1) for top, bottom, left, right in bounds]
        elif kind == _RULE and any(strokes[(at := int.from_bytes(body[8:12], "little")) : at + 1]):
            yield StrikeRule(areas)


def _add_margins(sheet: Sheet, body: bytes) -> None:
    at = 2
    for kind in ("header", "footer"):
        text = "" if body[at : at + 4] == b"\xff" * 4 else _string(body, at)
        sheet.add_margin(kind, text)
        at += 4 + len(text.encode("utf-16-le"))


def _styles(part: bytes) -> tuple[dict[int, tuple[str, Run]], dict[int, Run]]:
    """Each style's number format and font, and all fonts. A font is given as a run without text."""
    codes: dict[int, str] = {}
    fonts: dict[int, Run] = {}
    styles: list[tuple[str, Run]] = []
    for kind, body in _records(part):
        if kind == _FORMAT:
            codes[int.from_bytes(body[:2], "little")] = _string(body, 2)
        elif kind == _FONT:
            fonts[len(fonts)] = Run("", bool(body[2] & 8), {1: 1, 2: -1}.get(body[6], 0))
        elif kind == _CELL_STYLES:
            styles.clear()  # Those before it are the named styles.
        elif kind == _STYLE:
            number, font = struct.unpack_from("<HH", body, 2)
            styles.append((codes.get(number) or builtin_format(number), fonts.get(font, _PLAIN)))
    return dict(enumerate(styles)), fonts


def _records(part: bytes) -> Iterator[tuple[int, bytes]]:
    at = 0
    while at < len(part):
        kind, at = _varint(part, at)
        size, at = _varint(part, at)
        yield kind, part[at : at + size]
        at += size


def _varint(part: bytes, at: int) -> tuple[int, int]:
    number = 0
    for count in range(4):
        number |= (part[at + count] & 0x7F) << 7 * count
        if part[at + count] < 0x80:
            break
    return number, at + count + 1


def _string(body: bytes, at: int) -> str:
    length = int.from_bytes(body[at : at + 4], "little")
    return body[at + 4 : at + 4 + 2 * length].decode("utf-16-le", errors="replace")
