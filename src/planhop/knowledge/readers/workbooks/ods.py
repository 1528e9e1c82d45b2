"""OpenDocument spreadsheets. Their number styles are put in Excel's notation, so that both read alike."""

import re
import zipfile
from collections.abc import Iterator
from datetime import datetime
from typing import Any

from planhop.knowledge.readers.limits import ReadLimits
from planhop.knowledge.readers.marks import Run, unread, written
from planhop.knowledge.readers.number_formats import shown
from planhop.knowledge.readers.packages import attribute, local_name, parse_xml, tag_of
from planhop.knowledge.readers.workbooks.sheet import Sheet
from planhop.knowledge.readers.workbooks.strike_rules import Area, StrikeRule, areas_in

Settings = dict[str, str]

_MOST_COLUMNS = 16_384
_OFFICE, _TABLE, _TEXT = (
    f"{{urn:oasis:names:tc:opendocument:xmlns:{name}:1.0}}" for name in ("office", "table", "text")
)
_CELL, _STYLE_NAME, _LINE = f"{_TABLE}table-cell", f"{_TABLE}style-name", f"{_TEXT}p"
_TYPE, _VALUE = f"{_OFFICE}value-type", f"{_OFFICE}value"
_OWN_TYPE = "{urn:org:documentfoundation:names:experimental:calc:xmlns:calcext:1.0}value-type"
_PLAIN_SETTINGS = frozenset((_TYPE, _OWN_TYPE, _VALUE, _STYLE_NAME, f"{_TABLE}formula"))
_DURATION = re.compile(r"(-?)PT(\d+)H(\d+)M(\d+)[.\d]*S")


class Spreadsheet:
    def __init__(self, package: zipfile.ZipFile, limits: ReadLimits) -> None:
        self._limits = limits
        self._roots = [
            parse_xml(package.read(n)) for n in ("styles.xml", "content.xml") if n in package.namelist()
        ]
        self._styles = {_settings(s).get("name"): s for root in self._roots for s in root.iter("{*}style")}
        kinds = ("{*}number-style", "{*}currency-style", "{*}percentage-style", "{*}text-style")
        formats = {attribute(style, "name"): style for root in self._roots for style in root.iter(*kinds)}
        # A style with several sections names the others. The first is for positive numbers.
        self._formats = {
            name: _code(formats.get(attribute(style.find("{*}map"), "apply-style-name"), style))
            for name, style in formats.items()
        }
        for style in (style for root in self._roots for style in root.iter("{*}date-style")):
            self._formats[attribute(style, "name")] = "yyyy-mm-dd"
        self._plain_formats: dict[str, str | None] = {}
        self._shown_as = {attribute(s, "display-name"): name or "" for name, s in self._styles.items()}
        self._resolved: dict[str, Settings] = {}

    def sheets(self) -> Iterator[Sheet]:
        for table in self._roots[-1].iterfind("{*}body/{*}spreadsheet/{*}table"):
            style = self._style(attribute(table, "style-name"))
            sheet = Sheet(attribute(table, "name"), self._limits, style.get("display") == "false")
            defaults = _column_styles(table, sheet)
            number = 1
            for row in table.iter("{*}table-row"):
                settings = _settings(row)
                count = int(settings.get("number-rows-repeated", 1))
                for repeat in range(number, number + count):
                    if not self._read_row(row, sheet, repeat, defaults):
                        break
                    if settings.get("visibility", "visible") != "visible":
                        sheet.hidden_rows.add(repeat)
                number += count
            sheet.strike_rules += self._strike_rules(table)
            sheet.remarks += self._drawn(table)
            sheet.margins += self._margins(style.get("master-page-name", ""))
            yield sheet

    def _read_row(self, row: Any, sheet: Sheet, number: int, defaults: list[str]) -> bool:
        """False if it is empty."""
        column = 1
        for cell in row:
            if text := self._plain(cell, defaults[column - 1] if column <= len(defaults) else ""):
                sheet.put(number, column, text)
                column += 1
                continue
            own = _settings(cell)
            count = min(int(own.get("number-columns-repeated", 1)), _MOST_COLUMNS)
            if tag_of(cell) == "table-cell" and (len(cell) or "value-type" in own or "formula" in own):
                style = self._style(own.get("style-name") or "".join(defaults[column - 1 : column]))
                text, is_struck = self._text(cell, own, style)
                for at in range(column, column + count if text else 0):
                    sheet.put(number, at, text, is_struck)
                width, height = (
                    int(own.get("number-columns-spanned", 1)),
                    int(own.get("number-rows-spanned", 1)),
                )
                if width * height > 1:
                    sheet.merges.append((column, number, column + width - 1, number + height - 1))
                if len(cell) and tag_of(note := cell[0]) == "annotation":
                    sheet.add_comment(number, column, self._paragraphs(note, {}))
            column += count
        return number in sheet.rows

    def _plain(self, cell: Any, default: str) -> str:
        """The quick way, for one cell with a bare number or a bare line. Empty for any other."""
        if len(cell) != 1 or cell.tag != _CELL or not _PLAIN_SETTINGS.issuperset(cell.keys()):
            return ""
        if (name := cell.get(_STYLE_NAME) or default) not in self._plain_formats:
            style = self._style(name)
            is_plain = not _is_struck(style) and "text-position" not in style
            self._plain_formats[name] = (
                self._formats.get(style.get("data-style-name", ""), "") if is_plain else None
            )
        if (code := self._plain_formats[name]) is None or (line := cell[0]).tag != _LINE:
            return ""
        kind = cell.get(_TYPE)
        if kind == "float" and (value := cell.get(_VALUE)):
            return shown(float(value), code)
        return (line.text or "").strip() if kind == "string" and not len(line) else ""

    def _text(self, cell: Any, own: Settings, style: Settings) -> tuple[str, bool]:
        """And whether all of it is still to be struck."""
        kind, is_struck = own.get("value-type"), _is_struck(style)
        if kind in ("float", "percentage", "currency") and "value" in own:
            plain = {"percentage": "0%", "currency": f"[${own.get('currency', '')}]0.00"}.get(kind, "")
            return shown(
                float(own["value"]), self._formats.get(style.get("data-style-name", ""), plain)
            ), is_struck
        if kind == "date":
            return shown(datetime.fromisoformat(own["date-value"])), is_struck
        if kind == "boolean":
            return shown(own.get("boolean-value") == "true"), is_struck
        if time := _DURATION.fullmatch(own.get("time-value", "")):
            return "{}{}:{}:{}".format(*time.groups()), is_struck
        if "formula" in own and not kind and cell.find("{*}p") is None:
            return unread("formula result", own["formula"].removeprefix("of:")), is_struck
        return self._paragraphs(cell, style) or own.get("string-value", ""), False

    def _paragraphs(self, holder: Any, style: Settings) -> str:
        if (
            len(holder) == 1
            and not len(line := holder[0])
            and "text-position" not in style
            and not _is_struck(style)
        ):
            return (line.text or "").strip()
        return "\n".join(written(self._runs(line, style)) for line in holder.iterchildren("{*}p")).strip()

    def _runs(self, element: Any, style: Settings) -> Iterator[Run]:
        position = style.get("text-position", "0")
        shift = -1 if position.startswith(("sub", "-")) else int(not position.startswith("0"))
        yield Run(element.text or "", _is_struck(style), shift)
        for child in element:
            if tag_of(child) in ("s", "tab", "line-break"):
                yield Run(" ", _is_struck(style))
            else:
                yield from self._runs(child, style | self._style(attribute(child, "style-name")))
            if child.tail:
                yield Run(child.tail, _is_struck(style), shift)

    def _style(self, name: str) -> Settings:
        if name not in self._resolved:
            self._resolved[name] = {}  # A style may build on itself.
            if name in self._styles:
                own = {key: v for part in self._styles[name].iter() for key, v in _settings(part).items()}
                self._resolved[name] = self._style(own.get("parent-style-name", "")) | own
        return self._resolved[name]

    def _strike_rules(self, table: Any) -> Iterator[StrikeRule]:
        """LibreOffice lists them by area. The standard has them in the cells' styles, and names no area."""
        formats = table.findall("{*}conditional-formats/{*}conditional-format")
        for each in formats:
            for at, rule in enumerate(each):
                if self._strikes(rule):
                    value, base = attribute(rule, "value"), _areas(attribute(rule, "base-cell-address"))
                    formula = re.sub(r"\[\.([$\w]+)]", r"\1", re.sub(r"^formula-is\((.*)\)$", r"\1", value))
                    corner = base[0][:2] if base and not at else None  # Only the first that holds counts.
                    areas = _areas(attribute(each, "target-range-address"))
                    yield StrikeRule(areas, formula.replace("!=", "<>"), corner)
        ruled = {name for name, s in self._styles.items() if any(map(self._strikes, s.iterfind("{*}map")))}
        if ruled and not formats:
            used = (v for e in table.iter("{*}table-cell", "{*}table-column") for v in e.values())
            yield from [] if ruled.isdisjoint(used) else [StrikeRule([])]

    def _strikes(self, rule: Any) -> bool:
        name = attribute(rule, "apply-style-name") or attribute(rule, "style")
        return bool(name) and _is_struck(self._style(self._shown_as.get(name, name)))

    def _drawn(self, table: Any) -> Iterator[str]:
        for shape in table.iter("{*}frame", "{*}custom-shape", "{*}text-box"):
            if shape.find("{*}object") is not None:
                yield unread("embedded object")
            elif shape.find("{*}image") is not None:
                yield unread("picture", shape.findtext("{*}desc") or "")
            else:
                yield self._paragraphs(shape, {})

    def _margins(self, name: str) -> Iterator[tuple[str, str]]:
        """Lines with fields, such as the page's number, are what every sheet has by default."""
        for page in self._roots[0].iterfind("{*}master-styles/{*}master-page"):
            for part in (
                page.iterchildren("{*}header", "{*}footer") if attribute(page, "name") == name else ()
            ):
                lines = (
                    p for p in part.iter("{*}p") if all(tag_of(e) in ("p", "span", "s") for e in p.iter())
                )
                if attribute(part, "display") != "false":
                    yield tag_of(part), "\n".join(written(self._runs(line, {})) for line in lines)


def _settings(element: Any) -> Settings:
    """LibreOffice gives a second `value-type` of its own, after the standard one."""
    return {local_name(key): value for key, value in reversed(element.items())}


def _areas(addresses: str) -> list[Area]:
    """Of "Fees.A2:Fees.C9 'Old fees'.E1"."""
    return areas_in(re.sub(r"(?<![^\s:])[^\s:.]*\.", "", re.sub("'[^']*'", "", addresses)))


def _is_struck(style: Settings) -> bool:
    return style.get("text-line-through-style", style.get("text-line-through-type", "none")) != "none"


def _column_styles(table: Any, sheet: Sheet) -> list[str]:
    styles: list[str] = []
    for column in map(_settings, table.iter("{*}table-column")):
        count = min(int(column.get("number-columns-repeated", 1)), _MOST_COLUMNS - len(styles))
        if column.get("visibility", "visible") != "visible":
            sheet.hidden_columns.append((len(styles) + 1, len(styles) + count))
        styles += [column.get("default-cell-style-name", "")] * count
    return styles


def _code(style: Any) -> str:
    code = ""
    for part in style:
        tag, text = tag_of(part), (part.text or "").replace('"', "")
        if tag == "currency-symbol":
            code += f"[${text}]"
        elif tag == "text":
            code += (
                f'"{text.replace("%", "")}"%'
                if tag_of(style) == "percentage-style" and "%" in text
                else f'"{text}"'
            )
        elif tag in ("number", "scientific-number", "fraction"):
            own = _settings(part)
            digits = ["0"] * min(max(int(own.get("min-integer-digits", 1)), 1), 30)
            for inner in part:
                digits.insert(
                    max(digits.count("0") - int(attribute(inner, "position") or 0), 0), f'"{inner.text}"'
                )
            code += "".join(digits) + ".0" * (own.get("decimal-places", "0") != "0" or "grouping" in own)
            code += "," * (own.get("display-factor", "").count("0") // 3)
    return code
