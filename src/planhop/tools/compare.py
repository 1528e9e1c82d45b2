"""Comparing values in code, because small models get it wrong and large ones cost more."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import combinations

from pydantic import JsonValue

from planhop.core.countries import PART_OF, split_countries
from planhop.core.dates import Date
from planhop.core.errors import ToolError, did_you_mean
from planhop.core.evidence import Evidence
from planhop.core.quantities import Quantity
from planhop.core.text import STOPWORDS, words
from planhop.core.tool import Arguments, Outcome, Tool, ToolContext
from planhop.tools.operands import agree, as_text, dates_in, quantities_in, the_quantity

PICKS = ("earliest", "latest", "smallest", "largest", "same", "different", "common", "all")
MAX_VALUES = 100

_SEPARATOR = re.compile(r"\s*(?:[;/\n]|,(?![0-9]{3}\b| [0-9]{4}\b))\s*(?:(?:and|or) )?| (?:and|or|&) ")
_LIST_SIGN = re.compile(r"[;/\n]| (?:and|or|&) ")
# Words that make another thing of what follows: York and New York, a president and a vice president.
_QUALIFIERS = frozenset(
    {"new", "north", "south", "east", "west", "not", "non", "no", "never", "vice", "deputy", "jr", "sr"}
)


@dataclass(frozen=True)
class _Entry:
    value: JsonValue
    subject: str

    def __str__(self) -> str:
        text = as_text(self.value)
        return f"{self.subject} ({text})" if self.subject and self.subject != text else text


class _UndecidedError(Exception):
    """The values are fine, but they don't settle the question."""


async def _compare(arguments: Arguments, context: ToolContext) -> Outcome:
    values, pick = arguments.get("values"), str(arguments.get("pick"))
    if pick not in PICKS:
        raise ToolError(f"compare can't pick {pick[:40]!r}; {did_you_mean(pick, PICKS)}")
    if not isinstance(values, list) or not 2 <= len(values) <= MAX_VALUES:
        raise ToolError(f"compare needs a list of 2 to {MAX_VALUES} values")
    inputs = context.inputs.get("values", ())
    subjects = [each.subject for each in inputs] if len(inputs) == len(values) else [""] * len(values)
    entries = [_Entry(value, subject) for value, subject in zip(values, subjects, strict=True)]
    try:
        if any(entry.value is None or not as_text(entry.value) for entry in entries):
            raise _UndecidedError("one of the values is empty")
        if pick == "common":
            return _common(entries)
        if pick == "all":
            return _all(entries)
        return _sameness(entries, pick) if pick in ("same", "different") else _extreme(entries, pick)
    except _UndecidedError as reason:
        return Outcome(found=False, note=str(reason))


def _extreme(entries: list[_Entry], pick: str) -> Outcome:
    lowest = pick in ("earliest", "smallest")
    quantities = [the_quantity(entry.value) for entry in entries]
    dates = [_the_date(entry.value) for entry in entries]
    bounds: Sequence[tuple[Decimal | int, Decimal | int]]
    if all(dates) and (pick in ("earliest", "latest") or not all(quantities)):
        bounds = [(date.first, date.last) for date in dates if date]
        relation = "earlier" if lowest else "later"
    elif all(quantities):
        bounds = [(size, size) for size in _sizes([each for each in quantities if each])]
        relation = "smaller" if lowest else "larger"
    else:
        kinds = dates if any(dates) and pick in ("earliest", "latest") else quantities
        odd = next(entry for entry, kind in zip(entries, kinds, strict=True) if kind is None)
        raise _UndecidedError(f"{odd} is not a single {'date' if kinds is dates else 'number or date'}")
    if not lowest:
        bounds = [(-high, -low) for low, high in bounds]
    best, second, *_ = sorted(range(len(entries)), key=lambda n: bounds[n])
    winner = entries[best]
    if bounds[best][1] >= bounds[second][0]:
        why = "are tied" if bounds[best] == bounds[second] else "overlap, so their order is unknown"
        raise _UndecidedError(f"{winner} and {entries[second]} {why}")
    losers = _listed([entry for entry in entries if entry is not winner])
    working = f"{winner} is {relation} than {losers}."
    return _outcome(winner.subject or winner.value, working, winner.subject or as_text(winner.value))


def _the_date(value: JsonValue) -> Date | None:
    """A range, such as a life, has no one place in an order. A short bare number may be a year."""
    if (text := as_text(value)).isascii() and text.isdigit() and len(text) <= 4:
        return Date(int(text))
    dates = set(dates_in(value))
    return dates.pop() if len(dates) == 1 else None


def _sizes(quantities: list[Quantity]) -> list[Decimal]:
    """All in the first unit that is named, which a bare number is taken to have."""
    unit = next((each.unit for each in quantities if each.unit), None)
    per = next((each.per for each in quantities if each.per), None)
    try:
        return [(each.to(unit) if unit and each.unit else each).at_rate(per).amount for each in quantities]
    except ValueError:
        raise _UndecidedError(
            f"{_listed(quantities)} are in units or currencies that don't convert"
        ) from None


def _sameness(entries: list[_Entry], pick: str) -> Outcome:
    verdicts = [alike(one.value, other.value) for one, other in combinations(entries, 2)]
    if None in verdicts and False not in verdicts:
        raise _UndecidedError(f"{_listed(entries)} are not of one kind, unit or currency")
    same = all(verdicts)
    working = f"{_listed(entries)} are {'the same' if same else 'different'}."
    return _outcome("yes" if same == (pick == "same") else "no", working)


def _common(entries: list[_Entry]) -> Outcome:
    values = [entry.value for entry in entries]
    common = ", ".join(shared(values)) or shared_phrase(values)
    if not common:
        raise _UndecidedError(f"{_listed(entries)} have nothing in common")
    return _outcome(common, f"{_listed(entries)} have {common} in common.")


def _all(entries: list[_Entry]) -> Outcome:
    said = {as_text(entry.value).lower() for entry in entries}
    if not said <= {"yes", "no", "true", "false"}:
        raise _UndecidedError(f"{_listed(entries)} are not each a yes or a no")
    every = said <= {"yes", "true"}
    return _outcome("yes" if every else "no", f"{_listed(entries)} are {'' if every else 'not '}all yes.")


def _listed(items: Sequence[object]) -> str:
    *rest, last = map(str, items)
    return f"{', '.join(rest)} and {last}" if rest else last


def _outcome(value: JsonValue, working: str, subject: str = "") -> Outcome:
    evidence = Evidence(kind="calculation", document="compare", text=working)
    return Outcome(value=value, subject=subject, evidence=(evidence,))


COMPARE = Tool(
    name="compare",
    description="Compare dates, amounts or names: which is earliest, latest, smallest or largest, whether "
    "they are the same or different, what they have in common, or whether all are yes.",
    parameters={
        "type": "object",
        "properties": {
            "values": {"type": "array", "description": "Two or more values."},
            "pick": {"type": "string", "enum": list(PICKS)},
        },
        "required": ["values", "pick"],
        "additionalProperties": False,
    },
    call=_compare,
    examples=("Which of the two opened first?", "Which offer costs least?", "Are both in the same city?"),
)


def alike(one: JsonValue, other: JsonValue) -> bool | None:
    """None when the two can't be told apart or together, as with sums in different currencies."""
    if isinstance(one, dict | bool) or isinstance(other, dict | bool):
        return as_text(one) == as_text(other) or one == other
    if _is_figure(one) and _is_figure(other):
        return as_text(one) == as_text(other) or _figures_alike(one, other)
    if _is_place(one) and _is_place(other):
        return _places_alike(_items(one), _items(other))
    return _texts_alike(as_text(one), as_text(other)) or bool(shared([one, other]))


def shared(values: Sequence[JsonValue]) -> list[str]:
    """The items of the first value that every other one has too, each in its plainest wording."""
    first, *others = (_items(value) for value in values)
    common = []
    for item in first:
        matches = [[each for each in items if _items_alike(item, each)] for items in others]
        if all(matches):
            common.append(min([item, *(found[0] for found in matches)], key=lambda text: len(words(text))))
    return list(dict.fromkeys(common))


def shared_phrase(values: Sequence[JsonValue]) -> str:
    """The longest run of words in every value: "director", of a film director and a stage director."""
    text = as_text(values[0])
    others = [f" {' '.join(words(as_text(value)))} " for value in values[1:]]
    tokens = [token for token in re.finditer(r"\w+", text) if token[0].lower() not in STOPWORDS][:60]
    runs = [text[start.start() : end.end()] for n, start in enumerate(tokens) for end in tokens[n : n + 6]]
    common = [run for run in runs if all(f" {' '.join(words(run))} " in other for other in others)]
    return max(common, key=len, default="")


def _items(value: JsonValue) -> list[str]:
    if isinstance(value, list):
        return [as_text(item) for item in value]
    text = as_text(value)
    countries, others = split_countries(text)
    if len(countries) == 1 and not others:  # "Trinidad and Tobago"
        return [text]
    return [item for item in _SEPARATOR.split(text) if item]


def _items_alike(one: str, other: str) -> bool:
    if _is_figure(one) and _is_figure(other):
        return bool(_figures_alike(one, other))
    return _texts_alike(one, other)


def _is_figure(value: JsonValue) -> bool:
    """A date or a quantity, and not a name with a number in it, such as Apollo 11."""
    text = as_text(value)
    spans = [date.span for date in dates_in(value)] or [each.span for each in quantities_in(text)]
    if not spans or isinstance(value, list):
        return False
    rest = text[: spans[0][0]] + text[spans[-1][1] :]
    return not re.search(r"\b[A-Z]", rest[1:] if words(rest)[:1] in (["in"], ["on"], ["about"]) else rest)


def _figures_alike(one: JsonValue, other: JsonValue) -> bool | None:
    a, b = the_quantity(one), the_quantity(other)
    if a and b:
        return None if a.unit and b.unit and a.dimension != b.dimension else agree(a, b)
    first, second = dates_in(one), dates_in(other)
    if not first or len(first) != len(second):
        return None
    return all(a.overlaps(b) for a, b in zip(first, second, strict=True))


def _is_place(value: JsonValue) -> bool:
    """Capitalised names, narrowest first: "Lyon, France". Commas alone may also make a list."""
    if not isinstance(value, str) or _LIST_SIGN.search(value):
        return False
    items = _items(value)
    named = all(item.split()[-1][0].isupper() for item in items if item.split())
    return len(items) > 1 and named and bool(split_countries(items[0])[1])


def _places_alike(one: list[str], other: list[str]) -> bool:
    """Lyon and Nice share France, and are not one place; nor are the Parises of France and Texas."""
    shorter, longer = sorted((one, other), key=len)
    return all(any(_texts_alike(part, each) for each in longer) for part in shorter)


def _texts_alike(one: str, other: str) -> bool:
    shorter, longer = sorted((_terms(one), _terms(other)), key=len)
    if not shorter:
        return one.casefold() == other.casefold()
    united = {f"<{PART_OF[term[1:-1]]}>" for term in longer if term[1:-1] in PART_OF}
    if shorter <= longer | united:
        return not (longer - shorter) & _QUALIFIERS
    return {f"<{PART_OF[term[1:-1]]}>" if term[1:-1] in PART_OF else term for term in shorter} <= longer


def _terms(text: str) -> set[str]:
    countries, others = split_countries(text)
    plain = {word.removesuffix("s") or word for word in others if word not in ("the", "a", "an", "of", "and")}
    return plain | {f"<{country}>" for country in countries}
