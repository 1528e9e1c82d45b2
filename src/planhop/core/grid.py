"""The same questions put to each of many documents."""

from typing import Literal

from planhop.core.answer import Citation
from planhop.core.record import Record
from planhop.core.usage import Usage

NOT_STATED = "not stated"


class Cell(Record):
    """What one document says to one question. `str()` gives its value, or why it has none."""

    status: Literal["pending", "answered", "partial", "not_found", "failed"] = "pending"
    """`answered`, `partial`, `not_found`, `failed`, or `pending` until it is worked out."""
    value: str = ""
    """A few words or a figure, as plain text."""
    citations: tuple[Citation, ...] = ()
    note: str = ""
    """Why it is `partial` or `failed`."""

    def __str__(self) -> str:
        if self.status in ("partial", "failed"):
            return f"{self.value} ({self.note})".strip()
        return NOT_STATED if self.status == "not_found" else self.value


class GridRow(Record):
    """A document, with a cell for each question."""

    document: str
    collection: str
    cells: tuple[Cell, ...]


class Grid(Record):
    """A row for each document, and a column for each question."""

    id: str
    questions: tuple[str, ...]
    rows: tuple[GridRow, ...]
    usage: Usage = Usage()
    """What the cells cost that were worked out this time."""
