"""Word. Text is taken from the XML, since python-docx skips tracked insertions, fields and text boxes."""

import io
from collections.abc import Iterator
from typing import Any

from planhop.knowledge.document import Document
from planhop.knowledge.readers.drawings import write_graphic
from planhop.knowledge.readers.limits import ReadLimits
from planhop.knowledge.readers.marks import NOT_FILLED, clipped, comment, unmarked, unread
from planhop.knowledge.readers.outline import Outline
from planhop.knowledge.readers.packages import attribute, open_package, parse_xml, properties, tag_of
from planhop.knowledge.readers.tables import merged
from planhop.knowledge.readers.word.numbering import Numbering
from planhop.knowledge.readers.word.runs import UNSEEN, is_placeholder, paragraph_text
from planhop.knowledge.readers.word.styles import Styles, W, find, value

_MAX_COLUMNS = 64
_REMARKS = ("footnote", "endnote", "comment")
_ANCHORED = (f"{W}txbxContent", "{*}graphicData", *(f"{W}{kind}Reference" for kind in _REMARKS))


def read_word(data: bytes, name: str, limits: ReadLimits) -> Iterator[Document]:
    import docx

    open_package(data, ".docx", limits).close()
    file = docx.Document(io.BytesIO(data))
    writer = _Writer(file, limits)
    writer.write(file.element.body)
    writer.write_margins(file.element.body)
    core = file.core_properties
    title = "" if core.title == "Word Document" else core.title  # python-docx's placeholder.
    yield writer.outline.document(title, properties(core.author, core.created))


class _Writer:
    def __init__(self, file: Any, limits: ReadLimits) -> None:
        self.outline = Outline()
        self._limits, self._part = limits, file.part
        self._styles = Styles(file.styles.element)
        keys = {relation.reltype.rpartition("/")[2]: key for key, relation in file.part.rels.items()}
        self._numbering = Numbering(
            self._related(keys["numbering"]) if "numbering" in keys else None, self._styles
        )
        self._remarks = {
            (kind, attribute(remark, "id")): remark
            for kind in _REMARKS
            if f"{kind}s" in keys
            for remark in self._related(keys[f"{kind}s"])
        }

    def write(self, container: Any) -> None:
        for block in _children(container, "p", "tbl", "altChunk"):
            if tag_of(block) == "tbl":
                self._write_table(block)
            elif tag_of(block) == "altChunk":
                self.outline.paragraph(unread("embedded object"))
            else:
                if (level := self._styles.heading_level(block)) is None:
                    self.outline.paragraph(self._text(block))
                else:
                    self.outline.heading(self._text(block), level)
                self._write_anchored(block)

    def write_margins(self, body: Any) -> None:
        marks = body.iter(f"{W}headerReference", f"{W}footerReference")
        for key, kind in {attribute(mark, "id"): tag_of(mark) for mark in marks}.items():
            lines = (self._text(p) for p in self._related(key).iter(f"{W}p") if _is_seen(p))
            text = "\n".join(line.strip() for line in lines if line.strip())
            if not unmarked(text).isdigit():  # A page number alone.
                self.outline.margin(text, kind.removesuffix("Reference"))

    def _related(self, key: str) -> Any:
        return parse_xml(self._part.related_parts[key].blob)

    def _text(self, paragraph: Any) -> str:
        if is_placeholder(paragraph):
            return NOT_FILLED
        text = paragraph_text(paragraph, self._styles)
        if not text and find(paragraph, "pPr/rPr/del") is not None:
            return ""
        label = self._numbering.label(paragraph)
        return f"{label} {text}" if label and text.strip() else text

    def _write_anchored(self, paragraph: Any) -> None:
        """Text boxes, charts, footnotes and comments follow the paragraph that holds them."""
        for element in paragraph.iter(*_ANCHORED):
            tag = tag_of(element)
            if not _is_seen(element, paragraph):
                continue
            if tag == "txbxContent":
                self.write(element)
            elif tag == "graphicData":
                write_graphic(self.outline, element, self._related, self._limits)
            elif (remark := self._remarks.pop((tag[:-9], attribute(element, "id")), None)) is not None:
                text = " ".join(map(self._text, _children(remark, "p")))
                self.outline.paragraph(comment(text) if tag == "commentReference" else text)

    def _write_table(self, table: Any) -> None:
        rows = [row for row in _children(table, "tr") if find(row, "trPr/del") is None]
        cells = [list(_children(row, "tc")) for row in rows]
        is_frame = len(rows) == 1 or all(len(row) == 1 for row in cells)
        if is_frame and next(table.iterdescendants(table.tag), None) is not None:
            for cell in (cell for row in cells for cell in row):
                self.write(cell)
            return
        grid = self._grid(rows, cells)
        marked = [find(row, "trPr/tblHeader") is not None for row in rows]
        header_rows = [*marked, False].index(False)
        caption = value(table, "tblPr/tblCaption")
        self.outline.table(grid, header_rows=header_rows if header_rows > 1 else None, caption=caption)
        if (
            next(table.iter(*_ANCHORED), None) is None
            and next(table.iterdescendants(table.tag), None) is None
        ):
            return
        for row, texts in zip(cells, grid, strict=True):
            for block in (block for cell in row for block in _children(cell, "p", "tbl")):
                if tag_of(block) == "tbl":  # It follows its table, under the label of its row.
                    self.outline.paragraph(clipped(next(filter(None, texts), "")))
                    self._write_table(block)
                else:
                    self._write_anchored(block)

    def _grid(self, rows: list[Any], cells: list[list[Any]]) -> list[list[str]]:
        grid: list[list[str]] = []
        for element, own in zip(rows, cells, strict=True):
            row = [""] * min(int(value(element, "trPr/gridBefore") or 0), _MAX_COLUMNS)
            for cell in own:
                blocks = _children(cell, "p", "tbl")
                text = " ".join(self._text(block) for block in blocks if tag_of(block) != "tbl").strip()
                above = find(cell, "tcPr/vMerge")
                goes_on = bool(grid) and above is not None and attribute(above, "val") != "restart"
                text = "".join(grid[-1][len(row) : len(row) + 1]) if goes_on else text
                width = min(int(value(cell, "tcPr/gridSpan") or 1), _MAX_COLUMNS)
                row += merged(text, width, is_first_row=not goes_on) if goes_on or width > 1 else [text]
            self._limits.check("cells", len(row) * len(rows))
            grid.append(row)
        return grid


def _children(element: Any, *tags: str) -> Iterator[Any]:
    """The nearest elements with these tags, through whatever wraps them."""
    for child in element:
        tag = tag_of(child)
        if tag in tags or ("p" in tags and is_placeholder(child)):
            yield child
        elif tag not in UNSEEN:
            yield from _children(child, *tags)


def _is_seen(element: Any, within: Any = None) -> bool:
    """Not deleted, nor a copy for old programs. With `within`, nor in one of that paragraph's text boxes."""
    for parent in element.iterancestors():
        if parent is within:
            break
        if tag_of(parent) in UNSEEN and (within is not None or tag_of(parent) != "txbxContent"):
            return False
    return True
