"""Makes a table of a grid of cells, whichever format the grid came from."""

import re
import unicodedata
from collections.abc import Sequence
from itertools import pairwise

from planhop.core.units import CURRENCIES, UNITS
from planhop.knowledge.document import Row, Table
from planhop.knowledge.readers.marks import SHARED_ACROSS, SHARED_DOWN, clipped, unmarked
from planhop.knowledge.readers.notation import (
    Exact,
    is_date,
    is_number,
    split_unit,
    with_decimal_points,
    with_iso_dates,
)

_MONEY = (
    r"(?:US\$|[$€£¥]|USD|EUR|GBP|CHF|JPY|CNY|RMB|INR|CAD|AUD|SEK|(?:U\.?S\.? )?dollars|euros?|pounds|yen)"
)
_SCALE = r"(?:thousand|million|billion)"
_UNIT = re.compile(
    r"(?<![a-z])(?:"  # Only a word's start is worth trying.
    rf"(?:(?<!\w){_MONEY} )?\bin (?:{_MONEY} ?)?{_SCALE}s?\b(?:(?: of)? {_MONEY}(?!\w)|(?! of))"
    r"(?:,? except [^).;]{1,80})?"
    rf"|(?<![\w.])(?<!\d ){_MONEY} ?(?:{_SCALE}s?|mn?|bn|k|['’]000s?|000s)\b"
    rf"|(?<=\(){_SCALE}s(?: of {_MONEY})?(?=[),])|(?<!\d )\b{_SCALE}s of {_MONEY}(?!\w)"
    rf"|\bin (?:Tsd|Mio|Mrd)\.?(?: {_MONEY})?|[单単]位[:：] ?\w+)",
    re.IGNORECASE,
)
_YEAR = re.compile(r"(19|20)\d\d(\^\S+)?")  # Perhaps with the mark of a footnote.
_LEADS = {"$", "€", "£", "¥", "US$", "(", "$("}
_TRAILS = {")", "%", ")%", "%)", "€"}
_PLAIN_DIGITS = str.maketrans("０１２３４５６７８９．，％（）－−–", "0123456789.,%()---")
_MAX_HEADER_ROWS = 4


class Spanned(str):
    """The text of a merged cell, in a column after its first."""

    __slots__ = ()


class Repeated(str):
    """The text of a merged cell, in a row after its first."""

    __slots__ = ()


class RowHeading(str):
    """The text of a cell that the file marks as the heading of its row."""

    __slots__ = ()


def merged(text: str, width: int, *, is_first_row: bool = True) -> list[str]:
    """What a merged cell puts in one of its rows."""
    return [text if is_first_row else Repeated(clipped(text)), *[Spanned(clipped(text))] * (width - 1)]


def unit_in(text: str) -> str:
    if not (match := _UNIT.search(text)):
        return ""
    return re.sub(r"^in\b", "in", match[0].strip(), flags=re.IGNORECASE)


def is_value(cell: str) -> bool:
    """Is it a figure that would not head a column, as a year would?"""
    return is_number(cell) and not _YEAR.fullmatch(cell)


def own_cells(row: Sequence[str]) -> list[str]:
    return [cell for cell in row if cell and not isinstance(cell, Spanned)]


def build_table(
    grid: Sequence[Sequence[str]],
    *,
    header_rows: int | None = None,
    caption: str = "",
    numbers: Sequence[int] | None = None,
    name: str = "",
    comma_is_likely: bool = False,
) -> tuple[Table, list[str]]:
    """The table and its warnings. `numbers` are a sheet's own row numbers; `name` marks a data file."""
    width = max(map(len, grid), default=0)
    rows = [
        [*[cell if type(cell) is Exact else _tidy(cell) for cell in row], *[""] * (width - len(row))]
        for row in grid
    ]
    kept = [at for at, row in enumerate(rows) if any(row)]
    if header_rows is not None:
        header_rows = sum(at < header_rows for at in kept)
    rows = [rows[at] for at in kept]
    is_plain = header_rows == 1 and not isinstance(rows[0][-1], Spanned)
    start = 0 if is_plain else _title_rows(rows)
    titles = [own_cells(row)[0] for row in rows[:start]]
    if header_rows is None and len(rows) > start + 2:
        rows[start] = _as_groups(*rows[start : start + 3])
    end = header_rows if header_rows and header_rows > start else start + _header_rows(rows[start:], name)
    body = [_without_banner(row) for row in rows[end:]]
    names, columns = _columns(rows[start:end], body, width)

    columns[1:] = map(_counted_once, columns[1:])
    columns, warnings = with_decimal_points(names, columns, comma_is_likely=comma_is_likely)
    for at, column in enumerate(columns if name else ()):
        columns[at], unsure = with_iso_dates(names[at], column)
        warnings += unsure

    counted = [numbers[at] for at in kept[end:]] if numbers else range(1, len(body) + 1)
    cells = zip(*(map(str, column) for column in columns), strict=True)
    caption = " ".join(filter(None, [caption, *titles]))
    table_rows = tuple(Row(row, number) for row, number in zip(cells, counted, strict=False))
    unit = unit_in(caption) or _unit_of_columns(names, columns)
    notes = tuple(f"{warning[0].upper()}{warning[1:].rpartition(';')[0]}." for warning in warnings)
    return Table(tuple(names), table_rows, caption=caption, unit=unit, name=name, notes=notes), warnings


def _counted_once(column: list[str]) -> list[str]:
    """A merged label holds for each of its rows, but a merged amount is there only once."""
    marks = {Repeated: SHARED_DOWN, Spanned: SHARED_ACROSS}
    if marks.keys().isdisjoint(map(type, column)) or all(map(_YEAR.fullmatch, filter(None, column))):
        return column
    return [
        f"{cell} {marks[type(cell)]}" if type(cell) in marks and is_number(split_unit(cell)[0]) else cell
        for cell in column
    ]


def _tidy(cell: str) -> str:
    if cell.isascii() and cell.isalnum():
        return cell
    text = " ".join(cell.split())
    if not text.isascii():
        text = unicodedata.normalize("NFC", text)
        if is_number(plain := text.translate(_PLAIN_DIGITS)):
            text = plain
    if text.endswith("-") and is_number(text) and text[0].isdigit():
        text = f"-{text[:-1]}"
    return cell if text == cell else type(cell)(text)


def _title_rows(rows: list[list[str]]) -> int:
    """Rows of one cell above the header: at the left, or merged across the table."""
    for at, row in enumerate(rows[: _MAX_HEADER_ROWS + 1]):
        if len(own_cells(row)) > 1:
            return 0 if at and any(map(is_value, row[1:])) else at
        if not row[0] and not unit_in(own_cells(row)[0]):
            return at
    return 0


def _as_groups(top: list[str], header: list[str], first: list[str]) -> list[str]:
    """Without merged cells, as in a CSV file, a group's heading stands over its first column only."""
    is_header = all(header[1:]) and not any(is_value(cell) or is_date(cell) for cell in header)
    has_groups = top.count("") > 1 and not all(top[1:])
    if not has_groups or not is_header or not any(map(is_value, first)) or any(map(is_value, top)):
        return top
    groups = top[:1]
    for cell in top[1:]:
        groups.append(cell or Spanned(groups[-1]))
    return groups


def _header_rows(rows: list[list[str]], name: str) -> int:
    if not rows or _is_data(rows[0], rows[1:]) or (not name and _is_side_heading(rows[0])):
        return 0
    count = 1
    while count < min(_MAX_HEADER_ROWS, len(rows) - 1):
        above, row = rows[count - 1], rows[count]
        if count == 1 and _states_units(row, rows[2]):
            return 2
        if any(map(is_value, row)) or not any(own_cells(row[1:])):
            break
        splits_a_span = any(
            isinstance(upper, Spanned) and upper and lower and not isinstance(lower, Spanned)
            for upper, lower in zip(above, row, strict=True)
        )
        has_no_label = bool(unit_in(row[0])) or (not row[0] and (len(row) > 2 or not above[0]))
        figures_follow = any(is_value(cell) for later in rows[count + 1 : count + 5] for cell in later)
        if not ((splits_a_span and count == 1) or ((splits_a_span or has_no_label) and figures_follow)):
            break
        count += 1
    return count


def _states_units(row: list[str], below: list[str]) -> bool:
    """Such as "$", "kg" or "(mm)" under a heading and over figures, with nothing long beside it."""
    units = [cell for cell, lower in zip(row, below, strict=True) if cell and is_value(lower)]
    return all(len(cell) < 12 and not is_number(cell) for cell in row) and any(
        cell.strip("()[]") in CURRENCIES or cell.strip("()[]") in UNITS for cell in units
    )


def _is_side_heading(row: list[str]) -> bool:
    """A label beside whole sentences, which would head no column."""
    text = unmarked(row[-1])
    return len(row) == 2 and len(text) > (40 if text.endswith((".", "。")) else 120)


def _is_data(row: list[str], below: list[list[str]]) -> bool:
    """Is the first row like the others, so that the table has no header?"""
    if isinstance(row[0], RowHeading) or (len(row) == 2 and row[0].endswith(":")):
        return True
    figures = [cell for cell in row if is_value(cell)]
    if not figures or not row[0] or not below:
        return False
    if len(figures) > 2 and all(cell.isdigit() for cell in figures):
        steps = {int(right) - int(left) for left, right in pairwise(figures)}
        if steps == {1}:
            return False  # Months or weeks, numbered.
    return all(
        not (is_value(lower) or is_date(lower)) or is_number(cell) or is_date(cell) or not cell
        for cell, lower in zip(row, below[0], strict=True)
    )


def _without_banner(row: list[str]) -> list[str]:
    """A cell merged across the whole row names a section, and is no value of the other columns."""
    if row[0] and isinstance(row[-1], Spanned) and len(own_cells(row)) == 1:
        return [row[0], *[""] * (len(row) - 1)]
    return row


def _columns(header: list[list[str]], body: list[list[str]], width: int) -> tuple[list[str], list[list[str]]]:
    names: list[str] = []
    columns: list[list[str]] = []
    for at in range(width):
        name = " ".join(dict.fromkeys(row[at] for row in header if row[at].strip("-")))
        column = [row[at] for row in body]
        is_own = any(own_cells([row[at] for row in header]))
        if not is_own and not any(column):
            continue
        if columns and (not is_own or not names[-1]) and _are_halves(columns[-1], column, is_own):
            names[-1] = names[-1] or name
            columns[-1] = [_joined(left, right) for left, right in zip(columns[-1], column, strict=True)]
        else:
            names.append(name)
            columns.append(column)
    return names, columns


def _are_halves(lefts: list[str], rights: list[str], right_is_named: bool) -> bool:
    """Statements set "$", the figure and ")" in columns of their own, to keep the digits in line."""
    if not right_is_named and not any(lefts):
        return True
    pairs = [(left, right) for left, right in zip(lefts, rights, strict=True) if left and right]
    return bool(pairs) and all(
        left in _LEADS or right in _TRAILS or isinstance(right, Spanned) for left, right in pairs
    )


def _joined(left: str, right: str) -> str:
    return left or str(right) if isinstance(right, Spanned) else left + right


def _unit_of_columns(names: list[str], columns: list[list[str]]) -> str:
    """A unit in the corner, or over every column of figures. One over some of them is theirs alone."""
    units = [unit_in(name) for name in names]
    of_figures = {
        unit for unit, column in zip(units, columns, strict=True) if any(map(is_value, column[:20]))
    }
    if units and units[0] and not any(map(is_value, columns[0][:20])):
        return units[0]
    return of_figures.pop() if len(of_figures) == 1 else ""
