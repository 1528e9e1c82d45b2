"""A CSV file with a web page in each row, as a shop or a help centre exports its pages."""

import re
from collections.abc import Iterator
from dataclasses import replace

from planhop.core.errors import UnwantedFileError
from planhop.knowledge.document import Document
from planhop.knowledge.readers.html import write_html
from planhop.knowledge.readers.limits import ReadLimits
from planhop.knowledge.readers.outline import Outline
from planhop.knowledge.readers.sheets import Rows

_BLOCK = re.compile(r"</(?:p|div|h[1-6]|ul|ol|table)>", re.IGNORECASE)
_HEADING = re.compile(r"</h[1-3]>", re.IGNORECASE)
_AMOUNT = re.compile(r"\D{0,4}[\d.,]*\d[.,]\d\d(?:00)?\D{0,4}")
_DIRECTIVE = re.compile(r"\{\{\s*(?:store|media|view|widget|block|config|customvar)\b[^{}]*\}\}")
_SHARE_OF_TEXT = 0.8
# As Magento, Shopify, WordPress and Zendesk mark what visitors can't see.
_UNPUBLISHED = {
    "is_active": ("0",),
    "published": ("0", "false"),
    "draft": ("1", "true"),
    "status": ("draft", "private", "pending", "trash"),
    "post_status": ("draft", "private", "pending", "trash"),
}


def pages_in(rows: Rows, name: str, limits: ReadLimits) -> Iterator[Document]:
    """None, unless one column of HTML is most of the file. With amounts beside it, it is a table still."""
    if len(rows) < 2 or not any("</" in cell for _, cells in rows[1:21] for cell in cells):
        return
    header = [cell.lower() for cell in rows[0][1]]
    records = {number: dict(zip(header, cells, strict=False)) for number, cells in rows[1:]}
    columns = {column: [cell for each in records.values() if (cell := each.get(column))] for column in header}
    sizes = {column: sum(map(len, cells)) for column, cells in columns.items()}
    body = max(sizes, key=sizes.__getitem__)
    if (
        sizes[body] < _SHARE_OF_TEXT * sum(sizes.values())
        or 2 * sum(map(bool, map(_BLOCK.search, columns[body]))) <= len(columns[body])
        or not ({"title", "post_title"} & {*header} or any(map(_HEADING.search, columns[body])))
        or any(cells and all(map(_AMOUNT.fullmatch, cells)) for cells in columns.values())
    ):
        return
    # A title has words, which an id or a slug has not.
    titles = (
        c for c in ("title", *header) if c != body and any(re.search(r"\w \D", x) for x in columns.get(c, ()))
    )
    title = next(titles, "title")
    shown = {number: record for number, record in records.items() if _is_published(record)}
    hidden = [f"unpublished pages were left out: {len(records) - len(shown):,}"] * (shown != records)
    if not shown:
        raise UnwantedFileError("none of its pages is published; export them again")
    for number, record in shown.items():
        outline = Outline(hidden)
        write_html(_DIRECTIVE.sub("", record.get(body, "")), outline, limits)
        fields = {column: cell for column, cell in record.items() if column != body and len(cell) <= 200}
        if (page := outline.document(record.get(title, ""), fields)).blocks:
            yield replace(page, id=f"{name}#{number}")


def _is_published(record: dict[str, str]) -> bool:
    return not any(record.get(column, "").lower() in marks for column, marks in _UNPUBLISHED.items())
