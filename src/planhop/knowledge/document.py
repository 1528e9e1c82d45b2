"""What a reader makes of a file: text and tables in reading order, each with its place."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Place:
    page: int | None = None
    headings: tuple[str, ...] = ()
    label: str = ""
    """A place that is neither page nor heading: "slide 3", "sheet Sales", "lines 10-42"."""


@dataclass(frozen=True)
class Paragraph:
    """A paragraph, list item or block of code. In prose, wrapped lines are already joined."""

    text: str
    place: Place = Place()
    code: bool = False


@dataclass(frozen=True)
class Row:
    cells: tuple[str, ...]
    """As written, one for each column, but with numbers and dates in one notation (see `Table`)."""
    number: int
    """The row that a person would look at: a sheet's own number, or else counted from 1 below the header."""


@dataclass(frozen=True)
class Table:
    """Numbers have a decimal point whatever the file's locale; a data file's dates are ISO 8601.

    Thousands commas, currency signs, percent signs and accountants' brackets stay as they were written.
    """

    columns: tuple[str, ...]
    rows: tuple[Row, ...]
    place: Place = Place()
    caption: str = ""
    unit: str = ""
    """As the table states it: "in millions", "in thousands of EUR"."""
    name: str = ""
    """Set for a CSV file or a sheet, which is also stored as a typed table that SQL can query."""
    notes: tuple[str, ...] = ()
    """What whoever queries it must know, such as that its sheet is hidden."""


@dataclass(frozen=True)
class Document:
    blocks: tuple[Paragraph | Table, ...]
    title: str = ""
    id: str | None = None
    """Set when a file holds many documents, as JSON Lines does. Otherwise the path names it."""
    metadata: dict[str, str] = field(default_factory=dict)
    """What the file says of itself: `date` (ISO 8601), `author`, front matter, a row's other fields."""
    warnings: tuple[str, ...] = ()
    """What was left out, such as scanned pages in a PDF that otherwise has text."""
