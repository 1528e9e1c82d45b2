"""A CSV file that is known by its columns, however a spreadsheet saved it."""

import csv
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from unicodedata import normalize

from planhop.core.errors import UnreadableFileError
from planhop.knowledge.readers.decoding import decode
from planhop.knowledge.readers.delimited import numbered_rows, split_rows
from planhop.knowledge.readers.notation import with_decimal_points

MOST_BYTES = 200_000_000

_ROWS_ABOVE_HEADER = 20
_KEPT_AS_TEXT = re.compile(r"""^="(.*)"$|^'(?=[-=+@])""")


@dataclass(frozen=True)
class Row:
    number: int
    cells: dict[str, str]
    """By the column's name in lower case."""

    def get(self, *columns: str) -> str:
        """The first of these that is filled in."""
        return next(filter(None, map(self.cells.get, columns)), "")


@dataclass(frozen=True)
class Sheet:
    columns: tuple[str, ...]
    rows: list[Row]
    separator: str
    warnings: tuple[str, ...]

    def use_decimal_points(self, columns: Sequence[str]) -> None:
        """Rewrites these columns' numbers in one notation, and refuses one that reads both ways."""
        cells = [[row.get(column) for row in self.rows] for column in columns]
        rewritten, doubts = with_decimal_points(columns, cells, comma_is_likely=self.separator == ";")
        if doubts:
            raise UnreadableFileError(doubts[0].replace(", and was kept as written", ""))
        for column, values in zip(columns, rewritten, strict=True):
            for row, value in zip(self.rows, values, strict=True):
                row.cells[column] = value


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Puts the file's name before what is wrong with it."""
    try:
        yield
    except UnreadableFileError as error:
        raise UnreadableFileError(f"{path}: {error}") from error
    except OSError as error:
        raise UnreadableFileError(
            f"{path}: {(error.strerror or 'unreadable').lower()}; check the path"
        ) from error


def read_sheet(path: Path, is_header: Callable[[Collection[str]], object], otherwise: str) -> Sheet:
    """`otherwise` is the message for a file in which no row passes for the header."""
    if path.stat().st_size > MOST_BYTES:
        raise UnreadableFileError(f"it is larger than {MOST_BYTES // 10**6} MB; export it in parts")
    text, warnings = decode(path.read_bytes())
    for separator in ",;\t|":
        with suppress(csv.Error):
            for number, cells in enumerate(islice(split_rows(text, separator), _ROWS_ABOVE_HEADER), 1):
                columns = tuple(map(column_name, cells))
                if is_header(columns):
                    return Sheet(columns, _rows(text, separator, columns, number), separator, warnings)
    raise UnreadableFileError(otherwise)


def column_name(heading: str) -> str:
    return " ".join(normalize("NFKC", _cleaned(heading)).lower().split())


def _cleaned(cell: str) -> str:
    return _KEPT_AS_TEXT.sub(r"\1", normalize("NFC", cell.strip()))


def _rows(text: str, separator: str, columns: Sequence[str], header: int) -> list[Row]:
    rows: list[Row] = []
    for number, cells in islice(numbered_rows(text, separator), header, None):
        values = [*map(_cleaned, cells)]
        if any(values[len(columns) :]):
            raise UnreadableFileError(
                f"row {number} has more cells than the header; "
                f"put quotation marks around a value that holds {separator!r}"
            )
        if any(values) and [value.lower() for value in values[:3]] != [*columns[:3]]:
            rows.append(Row(number, {c: v for c, v in zip(columns, values, strict=False) if v}))
    return rows
