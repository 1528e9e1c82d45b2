"""A sheet as any kind of workbook gives it, and how it is written out."""

import re
from bisect import bisect_left
from dataclasses import dataclass, field

from planhop.knowledge.readers.limits import ReadLimits
from planhop.knowledge.readers.marks import STRUCK, comment, listed, struck, unread
from planhop.knowledge.readers.outline import Outline
from planhop.knowledge.readers.sheets import Rows, write_sheet
from planhop.knowledge.readers.tables import merged
from planhop.knowledge.readers.workbooks.strike_rules import Area, StrikeRule, struck_cells

_MOST_RULES = 200
"""Areas of strike rules that are worked out on one sheet."""
_CODE = re.compile(r'&(&|"[^"]*"|\d+|K\w\w[-+\w]\w{3}|[A-Z])')


@dataclass
class Sheet:
    title: str
    limits: ReadLimits
    is_hidden: bool = False
    rows: dict[int, list[str]] = field(default_factory=dict)
    merges: list[Area] = field(default_factory=list)
    hidden_rows: set[int] = field(default_factory=set)
    hidden_columns: list[tuple[int, int]] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    """What floats over the cells: comments, text boxes and the markers of pictures."""
    margins: list[tuple[str, str]] = field(default_factory=list)
    """Whether it is a "header" or a "footer", and its text."""
    strike_rules: list[StrikeRule] = field(default_factory=list)
    _width: int = 0
    _characters: int = 0

    def put(self, row: int, column: int, text: str, is_struck: bool = False) -> None:
        if not text:
            return
        if (cells := self.rows.get(row)) is None:
            cells = self.rows[row] = []
        self._characters += len(text)  # A file may hold a long text once and use it in every cell.
        if column > self._width or not cells or self._characters > self.limits.unpacked_bytes:
            self._width = max(self._width, column)
            self.limits.check("cells", self._width * len(self.rows))
            self.limits.check("unpacked_bytes", self._characters)
        if is_struck:
            text = struck(text)
        if column == len(cells) + 1:
            cells.append(text)
        else:
            cells += [""] * (column - len(cells))
            cells[column - 1] = text

    def add_comment(self, row: int, column: int, text: str) -> None:
        """With the label of its row, as it stands apart from it."""
        label = next(filter(None, self.rows.get(row, ())), "")[:60]
        if text.strip():
            self.remarks.append(
                comment(f"on cell {_letters(column)}{row}{f' ({label})' * bool(label)}: {text}")
            )

    def add_margin(self, kind: str, codes: str) -> None:
        """From Excel's notation, such as "&LAcme&RPage &P". What only counts the pages is left out."""
        parts = {
            _CODE.sub(lambda code: "&" * (code[1] == "&"), part).strip(): part
            for part in re.split("&[LCR]", codes)
        }
        texts = (text for text, part in parts.items() if "&P" not in part or len(text) > 15)
        self.margins.append((kind, "\n".join(filter(None, texts))))

    def write(self, outline: Outline) -> None:
        doubt = self._apply_strike_rules()
        rows = [(number, row + [""] * (self._width - len(row))) for number, row in sorted(self.rows.items())]
        self._fill(rows)
        outline.label, outline.is_hidden = f"sheet {self.title}", self.is_hidden
        write_sheet(outline, rows, self.title, notes=[*self._notes(), *filter(None, [doubt])], caveat=doubt)
        for remark in [*self.remarks, doubt]:
            outline.paragraph(remark)
        for kind, text in self.margins:
            outline.margin(text, kind)

    def _apply_strike_rules(self) -> str:
        """Gives a marker for those that can't be worked out."""
        cells: set[tuple[int, int]] = set()
        unknown, count = [], 0
        for rule in self.strike_rules:
            count += len(rule.areas)
            if (found := struck_cells(rule, self.rows) if count <= _MOST_RULES else None) is None:
                unknown.append(rule)
            cells.update(found or ())
        for row, column in cells:
            if (text := self.rows[row][column - 1]) and not text.startswith(STRUCK):
                self.rows[row][column - 1] = struck(text)
        told = "; ".join(map(_described, unknown[:5]))
        return unread("strike rule", told) if unknown else ""

    def _notes(self) -> list[str]:
        notes = ["The sheet is hidden in its workbook, so it may be out of date."] * self.is_hidden
        if rows := sorted(self.hidden_rows & self.rows.keys()):
            notes.append(f"Hidden on the sheet, and counted here: {listed('row', rows)}.")
        spans = (range(first, min(last, self._width) + 1) for first, last in self.hidden_columns[:100])
        if columns := sorted({at for span in spans for at in span}):
            notes.append(f"Hidden on the sheet: {listed('column', list(map(_letters, columns)))}.")
        return notes

    def _fill(self, rows: Rows) -> None:
        """Give every cell of a merged range its text."""
        numbers = [number for number, _ in rows]
        filled = 0
        for left, top, right, bottom in self.merges:
            start, end = bisect_left(numbers, top), bisect_left(numbers, bottom + 1)
            if start < end and numbers[start] == top and any(first := rows[start][1][left - 1 : left]):
                width = max(min(right, self._width) - left + 1, 1)
                filled += width * (end - start)
                self.limits.check("cells", filled)
                for number, row in rows[start:end]:
                    row[left - 1 : left - 1 + width] = merged(first[0], width, is_first_row=number == top)


def _described(rule: StrikeRule) -> str:
    areas = (
        f"{_letters(left)}{top}:{_letters(right)}{bottom}" for left, top, right, bottom in rule.areas[:5]
    )
    return (
        f"cells in {', '.join(areas) or 'this sheet'} may be struck out"
        + f" (if {rule.condition})" * bool(rule.condition)
    )


def _letters(column: int) -> str:
    return _letters((column - 1) // 26) + chr(ord("A") + (column - 1) % 26) if column > 0 else ""


def builtin_format(number: int) -> str:
    from openpyxl.styles.numbers import BUILTIN_FORMATS

    is_east_asian_date = 27 <= number <= 36 or 50 <= number <= 58
    is_thai_date = 71 <= number <= 78 or number == 81
    return "yyyy-mm-dd" if is_east_asian_date or is_thai_date else BUILTIN_FORMATS.get(number, "")
