"""What a search returns."""

from planhop.core.evidence import Evidence, Span
from planhop.core.record import Record


def with_context(text: str, title: str, *headings: str) -> str:
    """A passage as the encoders read it: behind its title and headings, each said once."""
    context = " > ".join(dict.fromkeys(part for part in (title, *headings) if part))
    return f"{context}: {text}" if context else text


class Cell(Record):
    column: str
    span: Span
    """Where the cell's value stands in the passage's text."""


class Passage(Record):
    """A few sentences, or one table row written out with its caption, unit and column headings."""

    id: str
    """Changes whenever the text or its document does."""
    document: str
    text: str
    title: str = ""
    page: int | None = None
    location: str = ""
    collection: str = "default"
    metadata: dict[str, str] = {}
    cells: tuple[Cell, ...] = ()
    """For a table row, its cells that are not empty, from left to right."""
    unit: str = ""
    score: float = 0.0
    """The reranker's logit."""

    @property
    def in_context(self) -> str:
        return with_context(self.text, self.title, *self.location.split(" > "))

    @property
    def label(self) -> str:
        """A row's first cell, which tends to say what the others are of."""
        return self.text[slice(*self.cells[0].span)] if len(self.cells) > 1 else ""

    def as_evidence(self, span: Span | None = None) -> Evidence:
        return Evidence(
            kind="row" if self.cells else "passage",
            document=self.document,
            text=self.text,
            title=self.title,
            page=self.page,
            location=self.location,
            span=span,
            score=self.score,
            passage_id=self.id,
        )
