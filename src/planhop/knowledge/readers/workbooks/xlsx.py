"""Excel's XML workbooks. No library gives a formula, its result and its cell's format in one pass."""

import io
import re
import zipfile
from collections.abc import Iterator
from datetime import datetime
from functools import partial
from typing import Any

from planhop.knowledge.readers.charts import chart_title
from planhop.knowledge.readers.drawings import picture, shape_text, smart_art
from planhop.knowledge.readers.limits import ReadLimits
from planhop.knowledge.readers.marks import Run, in_unicode, is_symbol_font, unread, written
from planhop.knowledge.readers.number_formats import shown
from planhop.knowledge.readers.packages import attribute, parse_xml, relations, tag_of
from planhop.knowledge.readers.workbooks.sheet import Sheet, builtin_format
from planhop.knowledge.readers.workbooks.strike_rules import StrikeRule, areas_in

_TRUE = ("1", "true")
_SHIFTS = {"superscript": 1, "subscript": -1}
_SIGNS = {
    "equal": "=",
    "notEqual": "<>",
    "lessThan": "<",
    "lessThanOrEqual": "<=",
    "greaterThan": ">",
    "greaterThanOrEqual": ">=",
}
_ESCAPE = re.compile(r"_x(00[0-9A-Fa-f]{2})_")
_RESULT = re.compile(rb"(?:</(?:\w+:)?f>|<(?:\w+:)?f [^<>]*/>)\s*<(?:\w+:)?v>(?!0?<)")
_MARGINS = [f"{pages}{kind}" for pages in ("odd", "even", "first") for kind in ("Header", "Footer")]

Piece = tuple[str, "Font | None"]
Font = tuple[bool, int, str]
"""Whether it is struck through, its shift, and its name if it draws symbols."""


class Workbook:
    def __init__(self, package: zipfile.ZipFile, limits: ReadLimits) -> None:
        self._package, self._limits = package, limits
        path = next(
            (p for kind, p in relations(package, "").values() if kind == "officeDocument"), "xl/workbook.xml"
        )
        self._root, self._parts = self._xml(path), relations(package, path)
        paths = dict(self._parts.values())
        self._from_1904 = attribute(self._root.find("{*}workbookPr"), "date1904") in _TRUE
        self._asks_to_calculate = attribute(self._root.find("{*}calcPr"), "fullCalcOnLoad") in _TRUE
        names = set(package.namelist())
        styles = parse_xml(package.read(paths["styles"]) if paths.get("styles") in names else b"<none/>")
        self._styles = _styles(styles)
        self._strokes = {str(at): _stroke(each) for at, each in enumerate(styles.iterfind("{*}dxfs/{*}dxf"))}
        shared = package.read(paths["sharedStrings"]) if paths.get("sharedStrings") in names else b"<sst/>"
        self._strings = [_pieces(item) for item in _elements(shared, "si")]

    def sheets(self) -> Iterator[Sheet]:
        seen = set()
        for entry in self._root.iterfind("{*}sheets/{*}sheet"):
            _, path = self._parts.get(attribute(entry, "id"), ("", ""))
            if path and path not in seen:
                seen.add(path)
                sheet = Sheet(entry.get("name"), self._limits, entry.get("state", "visible") != "visible")
                self._read_cells(sheet, self._package.read(path))
                self._read_remarks(sheet, path)
                yield sheet

    def _xml(self, path: str) -> Any:
        return parse_xml(self._package.read(path))

    def _read_cells(self, sheet: Sheet, xml: bytes) -> None:
        from openpyxl.utils import column_index_from_string, range_boundaries

        # A program that can't calculate saves 0 for every result, and asks Excel to calculate on opening.
        has_results = not self._asks_to_calculate or bool(_RESULT.search(xml))
        number, is_overruled = 0, False
        for element in _elements(xml, "row", "col", "mergeCell", "conditionalFormatting", *_MARGINS):
            tag = tag_of(element)
            if tag == "row":
                number, column = int(float(element.get("r") or number + 1)), 0
                if element.get("hidden") in _TRUE:
                    sheet.hidden_rows.add(number)
                for cell in element:
                    name = cell.get("r")
                    column = column_index_from_string(name.rstrip("0123456789")) if name else column + 1
                    if len(cell):
                        sheet.put(number, column, *self._text(cell, has_results))
            elif tag == "mergeCell":
                left, top, right, bottom = (at or 1 for at in range_boundaries(element.get("ref")))
                sheet.merges.append((left, top, right, bottom))
            elif tag == "conditionalFormatting":
                is_overruled |= self._read_rules(sheet, element)
            elif tag in _MARGINS:
                sheet.add_margin(tag[-6:].lower(), element.text or "")
            elif element.get("hidden") in _TRUE:
                sheet.hidden_columns.append((int(element.get("min")), int(element.get("max"))))
        if is_overruled:
            sheet.strike_rules = [rule._replace(base=None) for rule in sheet.strike_rules]

    def _read_rules(self, sheet: Sheet, element: Any) -> bool:
        """Whether one of them may overrule a stroke."""
        overrules = False
        for rule in element.iterfind("{*}cfRule"):
            own = rule.find("{*}dxf")
            stroke = self._strokes.get(rule.get("dxfId")) if own is None else _stroke(own)
            if stroke and (areas := areas_in(element.get("sqref") or element.findtext("{*}sqref") or "")):
                formula = rule.findtext("{*}formula") or rule.findtext("{*}f") or ""
                if rule.get("type") == "cellIs":
                    sign = _SIGNS.get(rule.get("operator"))
                    formula = sign + formula if sign else ""
                corner = min(area[0] for area in areas), min(area[1] for area in areas)
                sheet.strike_rules.append(
                    StrikeRule(areas, formula, corner if corner == areas[0][:2] else None)
                )
            else:
                overrules |= stroke is False or rule.get("stopIfTrue") in _TRUE
        return overrules

    def _text(self, cell: Any, has_results: bool) -> tuple[str, bool]:
        """And whether all of it is still to be struck."""
        kind = cell.get("t")
        number_format, font = self._styles.get(cell.get("s", "0"), ("", (False, 0, "")))
        children = {child.tag[-2:]: child for child in cell}
        saved = children["}v"].text if "}v" in children else None
        if "}f" in children and (not has_results or (not saved and kind != "str")):
            formula = children["}f"].text
            return unread("formula result", f"={formula}" if formula else ""), font[0]
        if kind == "s" and saved:
            return _written(self._strings[int(saved)], font), False
        if "is" in children:
            return _written(_pieces(children["is"]), font), False
        if not saved or kind in ("str", "e"):
            return (saved or "").strip(), font[0]
        if kind == "b":
            return shown(saved in _TRUE), font[0]
        if kind == "d":
            return shown(datetime.fromisoformat(saved.rstrip("Z"))) if saved[4:5] == "-" else saved, font[0]
        value = int(saved) if saved.isdigit() else float(saved)
        return shown(value, number_format, from_1904=self._from_1904), font[0]

    def _read_remarks(self, sheet: Sheet, path: str) -> None:
        from openpyxl.utils.cell import coordinate_to_tuple

        related = set(relations(self._package, path).values())
        threads = set()
        for kind, part in sorted(related, reverse=True):
            if kind in ("threadedComment", "comments"):  # Each thread has a copy among the plain comments.
                for remark in self._xml(part).iter("{*}comment", "{*}threadedComment"):
                    if kind != "comments" or remark.get("ref") not in threads:
                        sheet.add_comment(*coordinate_to_tuple(remark.get("ref")), "".join(remark.itertext()))
                    threads.add(remark.get("ref"))
            elif kind == "drawing":
                sheet.remarks += self._drawn(part)
            elif kind in ("oleObject", "package"):
                sheet.remarks.append(unread("embedded object"))
            elif kind == "ctrlProp":
                sheet.remarks.append(unread("embedded object", "a form's control"))

    def _drawn(self, path: str) -> Iterator[str]:
        """A chart's data are on the sheets already."""
        for shape in self._xml(path).iter("{*}txBody", "{*}pic"):
            if not any(tag_of(parent) == "Fallback" for parent in shape.iterancestors()):
                yield picture(shape.find("*/{*}cNvPr")) if tag_of(shape) == "pic" else shape_text(shape)
        for kind, part in dict.fromkeys(relations(self._package, path).values()):
            if kind in ("chart", "chartEx"):
                yield unread("chart", chart_title(self._xml(part)))
            elif kind == "diagramData":
                yield smart_art(self._xml(part))


def _elements(xml: bytes, *tags: str) -> Iterator[Any]:
    """One at a time, since a sheet's whole tree takes many times its size."""
    from lxml import etree

    parse = partial(etree.iterparse, resolve_entities=False, remove_comments=True, remove_pis=True)
    for _, element in parse(io.BytesIO(xml), tag=[f"{{*}}{tag}" for tag in tags]):
        yield element
        element.clear()


def _styles(root: Any) -> dict[str, tuple[str, Font]]:
    codes = {int(code.get("numFmtId")): code.get("formatCode", "") for code in root.iterfind("{*}numFmts/*")}
    fonts = dict(enumerate(map(_font, root.iterfind("{*}fonts/{*}font"))))
    styles = {}
    for at, style in enumerate(root.iterfind("{*}cellXfs/{*}xf")):
        number = int(style.get("numFmtId", 0))
        font = fonts.get(int(style.get("fontId", 0)), (False, 0, ""))
        styles[str(at)] = codes.get(number) or builtin_format(number), font
    return styles


def _stroke(style: Any) -> bool | None:
    """None if a conditional style leaves that as it is."""
    strike = style.find("{*}font/{*}strike")
    return None if strike is None else strike.get("val", "1") in _TRUE


def _font(element: Any) -> Font:
    settings = {tag_of(setting): setting.get("val", "1") for setting in element}
    name = settings.get("name") or settings.get("rFont", "")
    shift = _SHIFTS.get(settings.get("vertAlign", ""), 0)
    return settings.get("strike") in _TRUE, shift, name if is_symbol_font(name) else ""


def _pieces(item: Any) -> list[Piece]:
    """A piece with no font of its own has that of its cell. Phonetic guides are left out."""
    pieces: list[Piece] = []
    for child in item:
        if child.tag.endswith("}t"):
            pieces.append((child.text or "", None))
        elif child.tag.endswith("}r"):
            own = child.find("{*}rPr")
            pieces.append((child.findtext("{*}t") or "", None if own is None else _font(own)))
    return pieces


def _written(pieces: list[Piece], font: Font) -> str:
    if len(pieces) == 1 and not any(pieces[0][1] or font):
        text = pieces[0][0]
    else:
        styled = ((text, own or font) for text, own in pieces)
        text = written(
            Run(in_unicode(text, name, unread("symbol")) if name else text, is_struck, shift)
            for text, (is_struck, shift, name) in styled
        )
    return (_ESCAPE.sub(lambda code: chr(max(int(code[1], 16), 32)), text) if "_x" in text else text).strip()
