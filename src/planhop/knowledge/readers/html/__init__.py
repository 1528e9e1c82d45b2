"""HTML: the content of a page, with what a click would show, and without its navigation."""

import re
from collections.abc import Callable, Iterator
from typing import Any

from planhop.core.errors import UnreadableFileError
from planhop.knowledge.document import Document
from planhop.knowledge.readers.decoding import decode
from planhop.knowledge.readers.html.content import Page, is_links
from planhop.knowledge.readers.html.inline import item_labels, own_text, stand_in, styled
from planhop.knowledge.readers.html.stylesheets import Loader
from planhop.knowledge.readers.limits import ReadLimits
from planhop.knowledge.readers.marks import UNREAD, Run, clipped, written
from planhop.knowledge.readers.outline import Outline
from planhop.knowledge.readers.tables import RowHeading, merged

_CHARSET = re.compile(rb"""<(?:meta[^>]+charset|\?xml[^>]+encoding)\s*=\s*["']?([\w-]+)""", re.IGNORECASE)
_HEADINGS = {f"h{level}": level for level in range(1, 7)}
_BLOCKS = frozenset(
    """address article aside blockquote body button caption center dd details dialog div dl dt fieldset
    figcaption figure footer form header hr legend li main ol p pre section summary table td th tr
    ul""".split()  # noqa: SIM905
) | set(_HEADINGS)
_PLAIN = Run("")
_UNSEEN = "text that the page hides, and that no tab or button shows, was left out"

_MAX_SPAN = 1000


def read_html(data: bytes, name: str, limits: ReadLimits) -> Iterator[Document]:
    declared = _CHARSET.search(data[:4096])
    text, warnings = decode(data, declared[1].decode() if declared else None)
    outline = Outline(warnings)
    root = write_html(text, outline, limits)
    meta = {
        (tag.get("name") or tag.get("property") or "").lower(): tag.get("content", "")
        for tag in root.iter("meta")
    }
    date = re.match(r"\d{4}-\d\d-\d\d", meta.get("article:published_time") or meta.get("date", ""))
    metadata = {"author": meta.get("author", ""), "date": date[0] if date else ""}
    yield outline.document(root.findtext("head/title") or "", metadata)


def write_html(text: str, outline: Outline, limits: ReadLimits, load: Loader = lambda _: None) -> Any:
    """Add a page's content to the outline, and return the page's root."""
    from lxml import html

    # XHTML may close these in the opening tag, which an HTML parser takes as never closed.
    text = re.sub(r"<(title|script|style|textarea|iframe)\b[^<>]*/>", "", text)
    text = re.sub("[\xad\u200b\u2060\ufeff]|&shy;|&#8203;", "", text)  # Unseen, but they split words.
    parser = html.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
    root: Any = html.document_fromstring(text.encode(errors="replace") + b"<p></p>", parser)
    _check_depth(root, limits)
    if any("depth" in error.message for error in parser.error_log):
        raise UnreadableFileError("it is nested too deeply; flatten it")
    page = Page(root, load)
    writer = _Writer(page, outline, limits)
    mains = root.xpath("//main[not(@hidden)] | //*[@role='main']")
    main = mains[0] if mains and mains[0].text_content().strip() else root
    writer.write_children(main, _PLAIN)
    writer.flush()
    if main is not root:
        writer.write_around(root, main)
    if page.has_unseen_text:
        outline.warnings.append(_UNSEEN)
    return root


def _check_depth(root: Any, limits: ReadLimits) -> None:
    level, depth = [root], 0
    while level := [child for element in level for child in element]:
        depth += 1
        limits.check("depth", depth)


class _Writer:
    def __init__(self, page: Page, outline: Outline, limits: ReadLimits) -> None:
        self._page, self._outline, self._limits = page, outline, limits
        self._pending: list[Run] = []
        self._labels: dict[Any, str] = {}
        self._label = ""
        """The number of a list's item, which waits for the item's first text."""

    def flush(self) -> None:
        if self._pending and (text := _lines(self._pending)):
            self._outline.paragraph(self._label + text)
            self._label = ""
        self._pending.clear()

    def write_children(self, element: Any, style: Run) -> None:
        if text := own_text(element):
            self._pending.append(Run(text, style.struck, style.shift))
        for child in element:
            if self._page.is_content(child):
                self._write(child, styled(child, style, self._page))
            if child.tail:
                self._pending.append(Run(child.tail, style.struck, style.shift))

    def write_around(self, element: Any, main: Any) -> None:
        """Of what lies outside the main content: the margins, and dialogs."""
        for child in element:
            if child is main or not self._page.is_content(child):
                continue
            if self._page.margin(child) or child.tag == "dialog" or child.get("role") == "dialog":
                self._write_margin(child, self._page.margin(child) or "dialog")
            else:
                self.write_around(child, main)

    def _write(self, element: Any, style: Run) -> None:
        tag = element.tag
        if (text := stand_in(element)) is not None:
            self._pending.append(Run(text, style.struck, is_equation=tag == "math"))
        elif tag == "br":
            self._pending.append(Run("\0"))
        elif tag not in _BLOCKS:
            self.write_children(element, style)
        elif kind := self._page.margin(element):
            self._write_margin(element, kind)
        else:
            self.flush()
            self._write_block(element, style)

    def _write_block(self, element: Any, style: Run) -> None:
        tag = element.tag
        if tag == "ol":
            self._labels |= item_labels(element)
        self._label += self._labels.pop(element, "")
        if (tab := self._page.tab_of(element)) is not None:
            self._outline.paragraph(clipped(" ".join(tab.text_content().split())))
        if tag in _HEADINGS:
            text, self._label = self._label + self._text(element, style), ""
            self._outline.heading(text, _HEADINGS[tag])
            if (
                element.find(".//button") is not None
            ):  # An accordion's answer says little without its question.
                self._outline.paragraph(" ".join(text.split()))
        elif tag == "pre":
            self._outline.paragraph(element.text_content(), code=True)
        elif tag == "table" and holds_data(element):
            self._write_table(element, style)
        else:
            self.write_children(element, style)
            self.flush()
        if tag == "li":
            self._label = ""

    def _write_margin(self, element: Any, kind: str) -> None:
        """An address or opening hours may stand only there. Its links are navigation."""
        if not _is_menu(element):
            text = _lines(list(self._runs(element, _PLAIN, "\0", links=False)))
            self._outline.margin(UNREAD.sub("", text), kind)

    def _write_table(self, table: Any, style: Run) -> None:
        def text_of(cell: Any) -> str | None:
            row = cell.getparent()
            of_row = styled(row, styled(row.getparent(), style, self._page), self._page)
            return self._text(cell, styled(cell, of_row, self._page)) if self._page.is_content(cell) else None

        caption = " ".join(" ".join(self._text(c, style) for c in table.findall("caption")).split())
        rows = list(filter(self._page.is_content, table.xpath("thead/tr") + table.xpath("tr|tbody/tr")))
        every = rows + table.xpath("tfoot/tr")
        grid = grid_of(every, text_of, self._limits)
        self._outline.table(grid, header_rows=header_rows(rows), caption=caption)
        for row, cells in zip(every, grid, strict=True):
            for inner in self._tables_in(row):  # It follows its table, under the label of its row.
                self._outline.paragraph(clipped(" ".join(next(filter(str.strip, cells), "").split())))
                self._write_block(inner, style)

    def _tables_in(self, element: Any) -> Iterator[Any]:
        for child in element if element.find(".//table") is not None else ():
            if self._page.is_content(child):
                yield from [child] if child.tag == "table" else self._tables_in(child)

    def _text(self, element: Any, style: Run) -> str:
        return written(self._runs(element, style, " "))

    def _runs(self, element: Any, style: Run, gap: str, *, links: bool = True) -> Iterator[Run]:
        """All of an element's text, with `gap` around its blocks."""
        yield Run(own_text(element), style.struck, style.shift)
        for child in element:
            is_block = child.tag in _BLOCKS or child.tag == "br"
            is_skipped = child.tag == "table" if links else is_block and child.tag != "br" and _is_menu(child)
            if not is_skipped and self._page.is_content(child):
                inner, text = styled(child, style, self._page), stand_in(child)
                yield Run(gap * is_block, style.struck, style.shift)
                yield from (
                    self._runs(child, inner, gap, links=links)
                    if text is None
                    else [inner._replace(text=text)]
                )
            if is_block or child.tail:
                yield Run(gap * is_block + (child.tail or ""), style.struck, style.shift)


def _is_menu(block: Any) -> bool:
    """Judged where blocks end, so that an address is not lost among many links beside it."""
    return block.tag == "form" or (not any(child.tag in _BLOCKS for child in block) and is_links(block))


def _lines(runs: list[Run]) -> str:
    lines = (" ".join(line.split()) for line in written(runs).split("\0"))
    return "\n".join(filter(None, lines))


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
