"""Where a value came from."""

from typing import Literal

from planhop.core.record import Record

Span = tuple[int, int]


class Evidence(Record):
    """A passage, table row, tool result or calculation, and the part of it that is quoted."""

    kind: Literal["passage", "row", "tool", "calculation"] = "passage"
    document: str
    """A file's path, a row's id, a URL, or a tool's name."""
    text: str
    title: str = ""
    page: int | None = None
    location: str = ""
    """A heading path, "slide 3" or "sheet Sales, row 12"."""
    span: Span | None = None
    """The quoted part of `text`; all of it when absent."""
    score: float = 0.0
    passage_id: str | None = None
    """Set for text from the index, so that a run can tell when its source has since changed."""

    @property
    def quote(self) -> str:
        """The part of `text` that is quoted."""
        return self.text[slice(*self.span)] if self.span else self.text

    def quoting(self, span: Span) -> "Evidence":
        return self.model_copy(update={"span": span})
