"""Cuts a document into the pieces that are searched: a few sentences, or one table row."""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

from planhop.core.evidence import Span
from planhop.core.text import sentence_spans
from planhop.knowledge.document import Document, Paragraph, Place, Row, Table
from planhop.knowledge.readers.marks import clipped

# How far past the aimed length a text may run and still stay whole.
_SLACK = 1.25
_SLACK_OF_A_RECORD = 1.56


@dataclass(frozen=True, slots=True)
class Chunk:
    text: str
    place: Place
    row: int | None = None
    cells: tuple[tuple[str, int, int], ...] = ()
    """For each of a row's cells, its column and where its value starts and ends in `text`."""
    unit: str = ""
    embedded: bool = True

    @property
    def headings(self) -> tuple[str, ...]:
        """What it stands under. For a row that includes its sheet, whose name is often the only caption."""
        return (*self.place.headings, self.place.label if self.cells else "")

    @property
    def location(self) -> str:
        row = "" if self.row is None else f"row {self.row}"
        return ", ".join(part for part in (self.place.label, " > ".join(self.place.headings), row) if part)


def chunks(document: Document, size: int, embedded_rows: int) -> Iterator[Chunk]:
    """In reading order. No chunk crosses a heading, a page or a table."""
    slack = _SLACK if document.id is None else _SLACK_OF_A_RECORD
    for (whole, _), section in groupby(document.blocks, lambda block: (block.place, type(block))):
        blocks, place = list(section), _clipped(whole)
        prose = "\n\n".join(block.text for block in blocks if isinstance(block, Paragraph))
        for start, end in cut(prose, size, slack):
            yield Chunk(prose[start:end], place)
        for table in (block for block in blocks if isinstance(block, Table)):
            yield from _long_labels(table, place, size)
            lead, columns = _lead(table), [clipped(" ".join(name.split())) for name in table.columns]
            rows = (row for row in table.rows if any(map(str.strip, row.cells)))
            for count, row in enumerate(rows):
                text, cells = _row_text(lead, columns, row)
                yield Chunk(text, place, row.number, cells, clipped(table.unit), count < embedded_rows)


def cut(text: str, size: int, slack: float = _SLACK) -> Iterator[Span]:
    """Spans of about `size` characters that hold all of `text` but the space between them.

    Cuts are chosen from the front and favour the ends of paragraphs, so an edit moves few of them.
    """
    start, last = _skip_space(text, 0), len(text.rstrip())
    ends = [end for _, end in sentence_spans(text)] if last - start > size * slack else []
    while last - start > size * slack:
        end = _best_cut(text, ends, start, size, int(size * slack))
        yield start, start + len(text[start:end].rstrip())
        start = _skip_space(text, end)
    if start < last:
        yield start, last


def _best_cut(text: str, sentence_ends: list[int], start: int, size: int, longest: int) -> int:
    paragraph_end = text.rfind("\n\n", start + size // 2, start + size)
    if paragraph_end > 0:
        return paragraph_end
    following = bisect_right(sentence_ends, start + size)
    before = sentence_ends[following - 1] if following else 0
    if before > start + size // 4:
        return before
    if sentence_ends[following] <= start + longest:
        return sentence_ends[following]
    if before > start:
        return before
    space = text.rfind(" ", start + size // 2, start + size)
    return space if space > 0 else start + size


def _skip_space(text: str, position: int) -> int:
    while position < len(text) and text[position].isspace():
        position += 1
    return position


def _clipped(place: Place) -> Place:
    return Place(place.page, tuple(map(clipped, place.headings)), clipped(place.label))


def _long_labels(table: Table, place: Place, size: int) -> Iterator[Chunk]:
    """A caption or a column's heading that is too long to repeat with each row stands once in full."""
    for label in (table.caption, *table.columns):
        if clipped(label) != label:
            yield from (Chunk(label[start:end], place) for start, end in cut(label, size))


def _lead(table: Table) -> str:
    unit = f"({clipped(table.unit)})" if table.unit.lower() not in table.caption.lower() else ""
    lead = " ".join(f"{clipped(table.caption)} {unit}".split())
    return f"{lead} - " if lead else ""


def _row_text(lead: str, columns: list[str], row: Row) -> tuple[str, tuple[tuple[str, int, int], ...]]:
    """Reads "Cash flows (in millions) - Capital expenditures; 2022: (1,749); 2021: (1,603)"."""
    text = lead
    cells: list[tuple[str, int, int]] = []
    for heading, cell in zip(columns, row.cells, strict=False):
        if value := " ".join(cell.split()):
            text += ("; " if cells else "") + (f"{heading}: " if heading else "")
            cells.append((heading, len(text), len(text) + len(value)))
            text += value
    return text, tuple(cells)
