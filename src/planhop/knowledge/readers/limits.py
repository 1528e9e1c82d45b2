"""What a reader is, and the limits that it works under."""

from collections.abc import Callable, Iterator

from pydantic import PositiveInt

from planhop.core.errors import UnwantedFileError
from planhop.core.record import Record
from planhop.knowledge.document import Document


class ReadLimits(Record):
    """The most that one file may hold. A file past a limit is refused whole."""

    file_bytes: PositiveInt = 500_000_000
    """The file's size."""
    pages: PositiveInt = 10_000
    """Pages of a PDF or an image, slides, or chapters."""
    unpacked_bytes: PositiveInt = 1_000_000_000
    """The unzipped contents of an Office file or EPUB, and the text of one sheet."""
    cells: PositiveInt = 20_000_000
    """The cells of one sheet, CSV file or HTML table."""
    nesting: PositiveInt = 10
    """Attachments inside attachments. Deeper ones are left out, with a warning."""
    depth: PositiveInt = 250
    """Elements inside elements, in HTML, JSON and Markdown."""

    def check(self, limit: str, found: int) -> None:
        allowed: int = getattr(self, limit)
        if found > allowed:
            raise UnwantedFileError(
                f"it is past the limit `{limit}` ({found:,} where {allowed:,} are allowed); "
                "split the file or raise the limit"
            )


Reader = Callable[[bytes, str, ReadLimits], Iterator[Document]]
