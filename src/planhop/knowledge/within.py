"""Which documents a search may read."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Mapping
from datetime import date
from fnmatch import translate
from functools import lru_cache
from typing import Annotated

from pydantic import BeforeValidator, ValidationError

from planhop.core.errors import InputError, did_you_mean
from planhop.core.record import Record
from planhop.core.text import fold

_DATE = re.compile(r"\d{4}-\d\d")
_PARTIAL_DATE = re.compile(r"\d{4}(-\d\d){0,2}", re.ASCII)
_STORED_DATE = re.compile(r"\d{4}-\d\d-\d\d(?!\d)|\d{4}(-\d\d)?$", re.ASCII)
_LIKE_A_RANGE = re.compile(r"(?=.*\d{4})[\d\s/.:TQ-]*")
_MOST_RANGES = 32


def as_text(value: object) -> object:
    """Lets `year = 2022` mean the same as `year = "2022"`."""
    return str(value) if isinstance(value, int | float | date) else value


def _as_texts(value: object) -> object:
    return tuple(map(as_text, value if isinstance(value, list | tuple | set) else [value]))


Values = Annotated[tuple[str, ...], BeforeValidator(_as_texts)]


class Within(Record):
    """Narrows the documents that are read. A document must pass every part that is set.

    Wherever a list of values fits, so does a single one.
    """

    collections: Values = ()
    """Only documents in one of these collections."""
    where: dict[str, Values] = {}
    """For each metadata field, the values of which a document must have one, in any case. `"2022"` matches
    any date in that year, and `path` takes globs. `"2021..2022-06"` is a range of dates with both ends in it,
    and either end can be left out.
    """
    about: dict[str, Values] = {}
    """Like `where`, but a document that lacks the field stays in."""
    documents: Values = ()
    """Only these documents."""
    without: Values = ()
    """Documents to leave out."""


EVERYTHING = Within()


def as_within(given: Within | Mapping[str, object]) -> Within:
    try:
        within = Within.model_validate(given)
    except ValidationError as error:
        part, *_ = error.errors()[0]["loc"] or ("",)
        if part and part not in Within.model_fields:
            mend = did_you_mean(str(part), Within.model_fields)
            raise InputError(f"within has no part {part!r}; {mend}") from None
        example = '{"collections": ["filings"], "where": {"year": 2022}}'
        raise InputError(f"{f'within.{part}'.strip('.')} is wrong; write within as in {example}") from None
    # Not a part of the type, so that whatever a journal holds can still be read.
    for field, wanted in (*within.where.items(), *within.about.items()):
        _require_sound_ranges(field.lower(), wanted)
        for each in map(str.strip, wanted if field.lower() == "date" else ()):
            if _PARTIAL_DATE.fullmatch(each) and not _is_in_the_calendar(each):
                raise InputError(f"{each!r} is not a date; write a real one as YYYY, YYYY-MM or YYYY-MM-DD")
    return within


def _require_sound_ranges(field: str, wanted: Iterable[str]) -> None:
    """Two dots in a title or a path are only two dots."""
    dotted = (each for each in wanted if ".." in each and field not in ("path", "title"))
    meant = [each for each in dotted if field == "date" or _LIKE_A_RANGE.fullmatch(each)]
    if len(meant) > _MOST_RANGES:
        raise InputError(f"{field} has {len(meant):,} ranges of dates; give at most {_MOST_RANGES}")
    for each in meant:
        if not (ends := range_in(each)):
            raise InputError(
                f"{each[:60]!r} is not a range of dates; write real dates as YYYY, YYYY-MM or YYYY-MM-DD, "
                "as in 2021..2022-06, 2021-03-15.. or ..2022"
            )
        if not _in_order(*ends):
            raise InputError(f"the range {each!r} ends before it starts; put the earlier date first")


def range_in(value: str) -> tuple[str, str] | None:
    """The ends of "2021..2022-06". An open one is empty."""
    first, dots, last = map(str.strip, value.partition(".."))
    ends = [*filter(None, (first, last))]
    return (first, last) if dots and ends and all(map(_is_in_the_calendar, ends)) else None


def _is_in_the_calendar(text: str) -> bool:
    try:
        return bool(_PARTIAL_DATE.fullmatch(text) and date.fromisoformat(f"{text}-01-01"[:10]))
    except ValueError:
        return False


def date_in(value: str) -> str:
    """The year, month or day that a field's value names, without its time. Empty for any other value."""
    return found[0] if (found := _STORED_DATE.match(value.strip())) else ""


def _in_order(earlier: str, later: str) -> bool:
    """As far as both are precise, so a year is in order with each of its days, and an open end with all."""
    return earlier[: len(later)] <= later[: len(earlier)]


def value_matches(field: str, wanted: str, value: str) -> bool:
    return matcher(field, (wanted,))(value)


@lru_cache(maxsize=64)
def matcher(field: str, wanted: tuple[str, ...]) -> Callable[[str], bool]:
    """Tests for any of `wanted`. Only wildcards and ranges add to the cost of a test.

    Case and accents don't count, "2022" matches any date in that year, and `path` takes globs.
    """
    if field == "path":
        return _path_matcher(wanted)
    values = {fold(each.strip()) for each in wanted}
    ranges = [] if field == "title" else [*filter(None, map(range_in, values))]

    def matches(value: str) -> bool:
        value = fold(value.strip())
        if (
            ranges
            and (day := date_in(value))
            and any(_in_order(a, day) and _in_order(day, z) for a, z in ranges)
        ):
            return True
        return value in values or (is_date(value) and any(value[:end] in values for end in (4, 7, 10)))

    return matches


def is_date(value: str) -> bool:
    return bool(_DATE.match(value))


def has_wildcard(glob: str) -> bool:
    return any(mark in glob for mark in "*?[")


def path_matches(glob: str, path: str) -> bool:
    """Whether `glob` matches the end of `path`, or of a folder above it. A `*` also crosses folders."""
    return value_matches("path", glob, path)


def _path_matcher(wanted: Iterable[str]) -> Callable[[str], bool]:
    """Each is also taken literally, so that brackets in a name need no escaping."""
    globs = {fold(each).removeprefix("./").strip("/") for each in wanted}
    depths = sorted({glob.count("/") + 1 for glob in globs})
    wild = ["*/" + glob.replace("**/", "*") for glob in globs if has_wildcard(glob)]
    patterns = [re.compile(translate(f"{glob}/*")) for glob in wild]

    def matches(path: str) -> bool:
        path = fold(path).replace("\\", "/")
        parts = path.split("/")
        fitting = depths[: bisect_right(depths, len(parts))]
        runs = ("/".join(parts[at : at + depth]) for depth in fitting for at in range(len(parts) - depth + 1))
        closed = f"/{path}/"
        return not globs.isdisjoint(runs) or any(pattern.match(closed) for pattern in patterns)

    return matches
