"""Puts a table's numbers and dates in one notation, judging each column as a whole."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import date, timedelta

from planhop.core.dates import MONTHS
from planhop.core.units import CURRENCIES
from planhop.knowledge.readers.marks import MARKER, SHARED_ACROSS, SHARED_DOWN

_SIGNS = "$€£¥₹₩₽₺₪₫₴₱฿₦"
_CODES = "|".join(code for code in CURRENCIES if code.isalpha())
_CURRENCY = rf"(?:[A-Z]{{0,2}}[{_SIGNS}]|{_CODES}|kr\.?|zł)"
_FIGURE = (
    rf"(?:{MARKER.pattern} ?){{0,3}}"
    rf"(?P<before>(?:[-+−–(]\s?|{_CURRENCY}\s?){{0,3}})(?P<digits>[.,]?\d(?:[\d.,'’ ]{{0,60}}\d)?)"
    rf"(?P<after>(?:[eE][-+]?\d+)?(?:\s?(?:[-%)x]|{_CURRENCY})){{0,3}})"
)
_MARKED = rf"(?: ?{MARKER.pattern}){{0,3}}"
_NUMBER = re.compile(rf"{_FIGURE}(?:\^\S{{1,6}})?{_MARKED}")
# One short word, but not a name, as in "12 Baker".
_UNIT = r"(?![A-Z][a-z]{3})(?:[^\W\d_]|[°/²³])[^\s\d()[\]]{0,11}(?:\^\d)?"
_MEASURE = re.compile(rf"{_FIGURE}(?: (?P<unit>{_UNIT}))?{_MARKED}")
_SIGN = re.compile(rf"%|{_CURRENCY}")
PLAIN_NUMBER = re.compile(r"-?[0-9]{1,40}(?:\.[0-9]{1,40})?")
"""What most cells hold, and is read without the slower patterns."""
_UNGROUPED = str.maketrans("", "", ", '’")
_WITH_POINT = re.compile(r"(\d*|[1-9]\d{0,2}((,\d\d)*(,\d{3})+|([ '’]\d{3})+))(\.\d+)?")
_WITH_COMMA = re.compile(r"(\d*|[1-9]\d{0,2}([. '’]\d{3})+)(,\d+)?")
_MONTH = {name[:size].lower(): at for at, name in enumerate(MONTHS, 1) for size in (3, 4, 9)}
_TIME = r"(?:,? (?P<hour>\d\d?)(?P<minutes>:\d\d(?::\d\d)?) ?(?P<half>[AP]M)?)?"
_DATES = [
    re.compile(pattern + _TIME, re.IGNORECASE)
    for pattern in (
        r"(?P<year>\d{4})[-/.年](?P<month>\d\d?)[-/.月](?P<day>\d\d?)日?",
        r"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?[- ](?P<month>[a-z]{3,9})[.,]?[- ](?P<year>\d{4}|\d\d)",
        r"(?P<month>[a-z]{3,9})\.? (?P<day>\d\d?)(?:st|nd|rd|th)?,? (?P<year>\d{4})",
        r"(?P<day>\d\d?)\.(?P<month>\d\d?)\.(?P<year>\d{4})",
    )
]
_SERIAL = re.compile(r"([2-4]\d|5[0-4])\d{3}(\.(5|[27]5|\d{3,}))?")
"""A day from 1954 to 2050, perhaps with its time, as a spreadsheet counts them."""
_DAY_ZERO = date(1899, 12, 30)
_EITHER_ORDER = re.compile(r"(?P<first>\d\d?)([-/])(?P<second>\d\d?)\2(?P<year>\d{4}|\d\d)" + _TIME, re.I)


class Exact(str):
    """A number that the file stored as one, so that its point is known to be a decimal point."""

    __slots__ = ()


class Formatted(Exact):
    """One whose cell has a number format, and so is known to be no date."""

    __slots__ = ()


def is_number(cell: str) -> bool:
    return isinstance(cell, Exact) or bool(_NUMBER.fullmatch(cell))


def split_unit(cell: str) -> tuple[str, str]:
    """Makes ("-5", "$") of "-$5", and ("250", "kg") of "250 kg"."""
    if cell.isdigit() or not (match := _MEASURE.fullmatch(cell)):
        return cell, ""
    figure = match["before"] + match["digits"] + match["after"]
    return _SIGN.sub("", figure), " ".join([*_SIGN.findall(figure), match["unit"] or ""]).strip()


def magnitude(cell: str) -> float:
    """The value of a cell in our notation, or 0. Good enough to check a sum."""
    if PLAIN_NUMBER.fullmatch(cell):
        return float(cell)
    if not (match := _MEASURE.fullmatch(cell)) or not _WITH_POINT.fullmatch(match["digits"]):
        return 0
    if cell.endswith((SHARED_DOWN, SHARED_ACROSS)):
        return 0
    is_negative = "-" in match["before"] or "(" in match["before"]
    return float(match["digits"].translate(_UNGROUPED)) * (-1 if is_negative else 1)


def is_date(cell: str) -> bool:
    return any(pattern.fullmatch(cell) for pattern in (*_DATES, _EITHER_ORDER))


def with_decimal_points(
    names: Sequence[str], columns: Sequence[Sequence[str]], *, comma_is_likely: bool = False
) -> tuple[list[list[str]], list[str]]:
    """The columns without decimal commas, and warnings. 1.234 is read as the rest of the table suggests."""
    marks = [{_decimal_mark(cell) for cell in set(column)} for column in columns]
    in_table = set().union(*marks) & {".", ","}
    result, warnings = [], []
    for name, column, own in zip(names, columns, marks, strict=True):
        known = own & {".", ","} or in_table
        if "?" in own and len(known) != 1 and (known or comma_is_likely):
            example = next(cell for cell in column if _decimal_mark(cell) == "?")
            warnings.append(
                f"in column {name!r}, {example} may hold a decimal or a thousands mark, and was kept as "
                "written; save the numbers without thousands marks and with a decimal point"
            )
        is_comma = known == {","}
        changes = own - {""} and (is_comma or "," in own or re.search("[ '’]", "".join(column)))
        result.append([_with_point(cell, is_comma) for cell in column] if changes else list(column))
    return result, warnings


def _decimal_mark(cell: str) -> str:
    """The decimal mark that a cell proves: "?" if it reads both ways, " " if it has only spaced groups."""
    if (
        isinstance(cell, Exact)
        or cell.isdigit()
        or not (match := _MEASURE.fullmatch(cell))
        or (digits := match["digits"]).isdigit()
    ):
        return ""
    point, comma = _WITH_POINT.fullmatch(digits), _WITH_COMMA.fullmatch(digits)
    if point and comma:
        return "?" if "." in digits or "," in digits else " "
    if comma and digits.count(".") > 1 and "," not in digits:
        return "?"  # 10.100.200.250 is as likely an address.
    return "." if point else "," if comma else ""


def _with_point(cell: str, comma_is_decimal: bool) -> str:
    mark = _decimal_mark(cell)
    if not mark or not (match := _MEASURE.fullmatch(cell)):
        return cell
    digits = match["digits"]
    if mark == "," or (mark == "?" and comma_is_decimal):
        digits = digits.translate(str.maketrans(".,", ",."))
    return cell[: match.start("digits")] + re.sub("[ '’]", ",", digits) + cell[match.end("digits") :]


def with_iso_dates(name: str, column: Sequence[str]) -> tuple[list[str], list[str]]:
    """The column with its dates as ISO 8601, and a warning where day and month can't be told apart."""
    cells = {cell for cell in column if 6 <= len(cell) <= 32 and not isinstance(cell, Exact)}
    iso = {}
    for cell in cells:
        if match := next(filter(None, (pattern.fullmatch(cell) for pattern in _DATES)), None):
            iso[cell] = _iso(match, match["month"], match["day"])
    unsure = {cell: match for cell in cells if (match := _EITHER_ORDER.fullmatch(cell))}
    day_first = {cell: _iso(match, match["second"], match["first"]) for cell, match in unsure.items()}
    month_first = {cell: _iso(match, match["first"], match["second"]) for cell, match in unsure.items()}
    dates = [cell for cell in unsure if day_first[cell] or month_first[cell]]
    orders = [order for order in (day_first, month_first) if all(order[cell] for cell in dates)]
    warnings = []
    if first := _first_day_number(column):
        warnings.append(
            f"if column {name!r} holds dates, they are day numbers from {_DAY_ZERO}, and {first} is "
            f"{_DAY_ZERO + timedelta(int(first[:5]))}; if so, format them as dates"
        )
    elif len(dates) * 2 < len(unsure):
        pass  # Codes that only look like dates.
    elif len(orders) == 1 or day_first == month_first:
        iso |= orders[0]
    else:
        example = next(cell for cell in column if day_first.get(cell) != month_first.get(cell))
        warnings.append(
            f"in column {name!r}, {example} may have the day or the month first, so the dates were kept "
            "as written; save them as YYYY-MM-DD"
        )
    return [iso.get(cell) or cell for cell in column], warnings


def _first_day_number(column: Sequence[str]) -> str:
    """Only its heading tells such a column from one of amounts, and that is the model's to read."""
    if not all(_SERIAL.fullmatch(cell) and not isinstance(cell, Formatted) for cell in column if cell):
        return ""
    cells = [cell for cell in column if cell]
    return "" if all(cell.endswith("0") for cell in cells) else cells[0]


def _iso(match: re.Match[str], month: str, day: str) -> str:
    year = int(match["year"])
    if len(match["year"]) == 2:
        year += 2000 if year < 50 else 1900
    with suppress(ValueError, KeyError):
        text = date(year, int(month) if month.isdigit() else _MONTH[month.lower()], int(day)).isoformat()
        if not match["hour"]:
            return text
        hour = int(match["hour"])
        if match["half"]:
            hour = hour % 12 + (12 if match["half"].upper() == "PM" else 0)
        return f"{text} {hour:02}{match['minutes']}"
    return ""
