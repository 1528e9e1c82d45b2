"""Works out the dates that an answer reckons, as in `[= 2027-06-14 - 90 days]`."""

import re
from contextlib import suppress
from decimal import Decimal

from planhop.core.dates import Date, find_dates

_SIGN = re.compile(r" ([-+−–]) ")
_PERIOD = re.compile(r"(\d{1,5}) (day|week|month|year)s?")
"""The working's own syntax, whatever the answer's language."""


def reckoned(working: str) -> Date | Decimal | None:
    """A day plus or minus periods, or the days between two. `None` if it is anything else."""
    first, *rest = _SIGN.split(working.strip())
    if not rest or (day := _day(first)) is None:
        return None
    if len(rest) == 2 and rest[0] != "+" and (earlier := _day(rest[1])):
        return Decimal(day.first - earlier.first)
    with suppress(ValueError):
        for sign, term in zip(rest[::2], rest[1::2], strict=True):
            if not (period := _PERIOD.fullmatch(term)):
                return None
            count = int(period[1]) * (1 if sign == "+" else -1) * {"week": 7, "year": 12}.get(period[2], 1)
            day = day.plus_days(count) if period[2] in ("day", "week") else day.plus_months(count)
        return day
    return None


def _day(text: str) -> Date | None:
    whole = (each for each in find_dates(text) if each.span == (0, len(text)))
    return next((each for each in whole if each.precision == "day"), None)
