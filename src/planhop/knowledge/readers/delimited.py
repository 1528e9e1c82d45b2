"""CSV and TSV, with whichever separator the file really has."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import PurePath

from planhop.core.errors import UnreadableFileError
from planhop.knowledge.document import Document
from planhop.knowledge.readers.decoding import decode, wrong_kind
from planhop.knowledge.readers.limits import ReadLimits
from planhop.knowledge.readers.notation import is_number
from planhop.knowledge.readers.outline import Outline
from planhop.knowledge.readers.page_exports import pages_in
from planhop.knowledge.readers.sheets import Rows, write_sheet

_SEPARATORS = "\t;|,"  # In a tie the comma loses, since it may be a decimal comma.
_DECLARED = re.compile(r'"?sep=(.)"?[,;\t]*\n', re.IGNORECASE)
_FENCE = re.compile(r"\A\s*(```|~~~)[`~\w ]*$|^(```|~~~)[`~]*(?=\s*\Z)", re.MULTILINE)
_KEPT_AS_TEXT = re.compile(r'^="(.*)"$')


def read_delimited(data: bytes, name: str, limits: ReadLimits) -> Iterator[Document]:
    text, warnings = decode(data)
    if re.match(r"\s*<(!doctype|html)", text, re.IGNORECASE):
        raise wrong_kind(data)
    text = _unfenced(text)
    declared = _DECLARED.match(text)
    text = text[declared.end() :] if declared else text
    separator = declared[1] if declared else separator_of(text[:50_000])
    outline = Outline(warnings)
    rows = _rows(text, separator, limits)
    ragged = _ragged(rows, separator)
    if not ragged and (pages := [*pages_in(rows, name, limits)]):
        yield from pages
        return
    outline.warnings += ragged
    notes = [f"{warning.partition(';')[0].capitalize()}." for warning in ragged]
    write_sheet(outline, rows, PurePath(name).stem, comma_is_likely=separator == ";", notes=notes)
    yield outline.document()


def _unfenced(text: str) -> str:
    """Without the code fence that it was copied with from a chat. Its rows keep their numbers."""
    return _FENCE.sub("", text) if "```" in text or "~~~" in text else text


def separator_of(sample: str) -> str:
    """The one that gives most rows the same number of cells."""
    first, *rest = sample.strip().split("\n")
    if "," not in first and all(is_number(line.strip()) for line in rest if line.strip()):
        return "\t"  # One column, whose commas are a part of its numbers.

    def regularity(separator: str) -> tuple[float, bool]:
        widths: Counter[int] = Counter()
        with suppress(csv.Error):
            widths.update(len(row) for row in split_rows(sample, separator) if any(row))
        share = max((count for width, count in widths.items() if width > 1), default=0) / max(
            widths.total(), 1
        )
        return share if share > 0.3 else 0, separator in first

    best = max(_SEPARATORS, key=regularity)
    return best if regularity(best)[0] or best in first else "\t"


def _rows(text: str, separator: str, limits: ReadLimits) -> Rows:
    rows: Rows = []
    width = 0
    for number, cells in numbered_rows(text, separator):
        row = [_KEPT_AS_TEXT.sub(r"\1", cell) if cell[:1] == "=" else cell.strip() for cell in cells]
        if any(row):
            rows.append((number, row))
            width = max(width, len(row))
            if width * len(rows) > limits.cells:
                limits.check("cells", width * len(rows))
    return rows


def _ragged(rows: Rows, separator: str) -> list[str]:
    """A row with more cells than most has probably slipped."""
    widths = Counter(len(cells) for _, cells in rows if len(cells) > 1)
    usual = max(widths, key=lambda width: widths[width], default=1)
    long = [number for number, cells in rows[1:] if any(cells[max(usual, len(rows[0][1])) :])]
    if not long:
        return []
    return [
        f"row {long[0]} has more cells than the others, so its values may be in the wrong columns; "
        f"put quotation marks around a value that holds {separator!r}"
    ]


def split_rows(text: str, separator: str) -> Iterator[list[str]]:
    return csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)


def numbered_rows(text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    number = 0
    cells: list[str] = []
    try:
        # An empty line is added, which comes back as an empty row unless a quote is still open.
        for number, cells in enumerate(split_rows(text + "\n\n", separator), 1):
            yield number, cells
    except csv.Error as error:
        raise UnreadableFileError(
            f"row {number + 1} has a cell of over {csv.field_size_limit():,} characters; "
            "close its quotation mark or shorten it"
        ) from error
    if cells:
        raise UnreadableFileError(f"row {number} opens a quotation mark that is never closed; close it")
