"""Collects a document's blocks under their headings, and finds each table its caption and unit."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from planhop.knowledge.document import Document, Paragraph, Place, Table
from planhop.knowledge.readers.marks import UNREAD, clipped, listed, unmarked
from planhop.knowledge.readers.tables import build_table, unit_in

_CAPTION = re.compile(r"\W*(table|tab\.|tabelle|tableau|tabla|exhibit|schedule|表)\s*[\dIVX]*\s*[\d:.]", re.I)
_NOTE = re.compile(r"\W*(notes?|sources?|all|amounts|figures|values|dollars|units?|in)\b|[(*]", re.I)
_SHORT = 160
_HIDDEN = "[hidden in the file]"
_MENDS = {"formula result": "; open the file in a spreadsheet program and save it, to calculate them"}


class Outline:
    def __init__(self, warnings: Iterable[str] = ()) -> None:
        self.page: int | None = None
        self.label = ""
        self.is_hidden = False
        """Whether the sheet or slide is. Each of its passages says so."""
        self.warnings = list(warnings)
        self._blocks: list[Paragraph | Table] = []
        self._headings: list[tuple[int, str]] = []
        self._bare_heading: Paragraph | None = None
        self._title = ""
        self._hidden: set[int] = set()
        self._margins: dict[str, Place] = {}

    @property
    def place(self) -> Place:
        return Place(
            self.page, tuple(text for _, text in self._headings), self.label + " (hidden)" * self.is_hidden
        )

    def heading(self, text: str, level: int) -> None:
        whole = " ".join(text.split())
        if not (text := clipped(" ".join(UNREAD.sub("", whole).split()))):
            self.paragraph(whole)
            return
        if not self._blocks and not self._headings and level <= 1:
            self._title = self._title or text
        self.close_headings(level)
        self._bare_heading = Paragraph(text, self.place)
        self._headings.append((level, text))
        if text != whole:  # A heading is repeated with each passage, so the rest stands once, as text.
            self.paragraph(whole)

    def close_headings(self, level: int = 0) -> None:
        """End the sections of this level and deeper. A heading with nothing under it is kept as text."""
        if self._bare_heading and self._headings[-1][0] >= level:
            self._add(self._bare_heading)
        self._headings = [heading for heading in self._headings if heading[0] < level]

    def paragraph(self, text: str, *, code: bool = False) -> None:
        if text.strip():
            self._add(Paragraph(text.strip("\n") if code else text.strip(), self.place, code))

    def margin(self, text: str, label: str) -> None:
        """A header or a footer. However often it returns, it stands once, at the document's end."""
        if text.strip():
            self._margins.setdefault(text.strip(), Place(self.page, label=label))

    def table(
        self,
        grid: Sequence[Sequence[str]],
        *,
        header_rows: int | None = None,
        caption: str = "",
    ) -> None:
        """Add a grid of cells. One that only lays text out, with a single row or column, becomes text."""
        table, warnings = build_table(grid, header_rows=header_rows, caption=caption)
        if table.rows and len(table.columns) > 1:
            self.add_table(table, warnings)
            return
        self.paragraph(caption)
        for row in grid:
            self.paragraph(" ".join(dict.fromkeys(cell for cell in row if cell)))

    def add_table(self, table: Table, warnings: Iterable[str] = ()) -> None:
        self._add(replace(table, place=self.place))
        self.warnings += warnings

    def document(self, title: str = "", metadata: dict[str, str] | None = None) -> Document:
        self.close_headings()
        blocks = self._blocks
        for at, block in enumerate(blocks):
            if isinstance(block, Table):
                blocks[at] = self._described(block, at)
        for at in self._hidden:
            blocks[at] = _as_hidden(blocks[at])
        blocks += (Paragraph(text, place) for text, place in self._margins.items())
        fields = {key: value for key, value in (metadata or {}).items() if value}
        warnings = tuple(dict.fromkeys([*self.warnings, *_not_read(blocks)]))
        return Document(tuple(blocks), " ".join(title.split()) or self._title, None, fields, warnings)

    def _add(self, block: Paragraph | Table) -> None:
        if self.is_hidden:
            self._hidden.add(len(self._blocks))
            self.warnings.append(f"{self.label} is hidden; it was read, and its passages say so")
        self._blocks.append(block)
        self._bare_heading = None

    def _described(self, table: Table, at: int) -> Table:
        if at and isinstance(before := self._blocks[at - 1], Table) and _continues(table, before):
            return replace(before, rows=table.rows, place=table.place)
        above = self._beside(table, range(at - 1, max(at - 4, -1), -1))
        below = self._beside(table, range(at + 1, min(at + 3, len(self._blocks))))
        after = at + len(below) + 1
        if after < len(self._blocks) and isinstance(self._blocks[after], Table):
            below = below[:-1]  # That line introduces the next table.
        caption = table.caption or _caption(above, below) or "".join(table.place.headings[-1:])
        lines = [
            caption,
            *above[:1],
            *(line for line in above[1:] if len(line) <= _SHORT),
            *(line for line in below if len(line) <= _SHORT and _NOTE.match(line)),
            *reversed(table.place.headings),
        ]
        unit = table.unit or next(filter(None, map(unit_in, lines)), "")
        return replace(table, caption=caption, unit=unit)

    def _beside(self, table: Table, indexes: range) -> list[str]:
        """The paragraphs next to a table and in its section, nearest first."""
        lines = []
        for block in (self._blocks[index] for index in indexes):
            if isinstance(block, Table) or block.code:
                break
            if (block.place.headings, block.place.label) != (table.place.headings, table.place.label):
                break
            if unmarked(block.text):
                lines.append(block.text)
        return lines


def _as_hidden(block: Paragraph | Table) -> Paragraph | Table:
    if isinstance(block, Table):
        return replace(block, caption=f"{_HIDDEN} {block.caption}".strip())
    return replace(block, text=f"{_HIDDEN} {block.text}")


def _not_read(blocks: Iterable[Paragraph | Table]) -> Iterator[str]:
    """A warning for each kind of thing that the text has only a marker for."""
    found: dict[str, list[Place]] = {}
    for block in blocks:
        for kind in UNREAD.findall(text_of(block)):
            found.setdefault(kind, []).append(block.place)
    for kind, places in found.items():
        pages = list(dict.fromkeys(place.page for place in places if place.page))
        labels = list(dict.fromkeys(place.label for place in places if place.label))
        where = listed("page", pages) if pages else ", ".join(labels[:5]) + ", …" * (len(labels) > 5)
        count = f"1 {kind} was" if len(places) == 1 else f"{len(places):,} {kind}s were"
        yield f"{where}{': ' * bool(where)}{count} not read, as the text says there{_MENDS.get(kind, '')}"


def text_of(block: Paragraph | Table) -> str:
    if isinstance(block, Paragraph):
        return block.text
    return "\n".join([" ".join(cells) for cells in (block.columns, *(row.cells for row in block.rows))])


def is_caption(line: str) -> bool:
    return bool(_CAPTION.match(line)) and len(line) <= 2 * _SHORT


def _continues(table: Table, before: Table) -> bool:
    """Is it the rest of a table that a page break cut, with the same header or none?"""
    return (
        table.place.headings == before.place.headings
        and table.place.page != before.place.page
        and table.columns in (before.columns, ("",) * len(before.columns))
    )


def _caption(above: list[str], below: list[str]) -> str:
    for line in above[:2] + below[:1]:
        if is_caption(line):
            return line.strip("*_ ")
    for line in above:
        if unit_in(line) and len(line) < 80 and _NOTE.match(line):
            continue
        is_title = len(line) <= _SHORT and not line.endswith((".", "!", "?", "。"))
        return line.strip("*_: ") if is_title else ""
    return ""
