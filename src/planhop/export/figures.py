"""The number that a cell stands for, taken from the cell's source."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal

from planhop.core.answer import Citation
from planhop.core.dates import find_dates
from planhop.core.quantities import SCALES, Quantity, find_quantities
from planhop.core.units import CURRENCIES, PERCENT, UNITS, Unit, singular
from planhop.guards.numbers import Figure, figures_in

_QUERY = re.compile(r"\(*(?:SELECT|WITH)\s.*\n", re.IGNORECASE)
_WORKED_OUT = ("calculate", "python")
_REMARK = re.compile(r"\s\([^()]*\)\.?$")
_MINUS = re.compile(r"(?:^|[^\w%).])[-−–](?:[A-Z]{0,2}[$€£¥₹]|[A-Z]{3} )?$|[-−–][$€£¥₹] $|[$€£¥₹] ?[-−–]$")
_BRACKETS = re.compile(r"\([$€£¥₹]? ?$"), re.compile(r" ?%?\)")
_UNIT = re.compile(r"[$€£¥₹%]|\b[^\W\d]{3,}\b")


@dataclass(frozen=True)
class Point:
    amount: Decimal
    unit: Unit | None = None
    per: str = ""
    words: str = ""
    """Any others around the figure. Code can't tell "about 5" from "down 5", so only like goes with like."""


def query_result(quote: str) -> str | None:
    """What follows the query, if the quote is of one."""
    return quote[query.end() :] if (query := _QUERY.match(quote)) else None


def point_of(text: str, citations: Sequence[Citation]) -> Point | str:
    """Or else why the cell has none."""
    if (remark := _REMARK.search(text)) and figures_in(text[: remark.start()]):
        text = text[: remark.start()] + re.sub(r"\w*\d\w*", "", remark[0])  # as in "$980 million (FY2022)"
    if len(figures := figures_in(text)) != 1:
        return "it has several figures" if figures else "it has no figure"
    [figure] = figures
    quantity = _quantity(text, figure)
    start, end = quantity.span if quantity else figure.span
    if text[start - 1 : start].isalpha() or any(each.precision != "year" for each in find_dates(text)):
        return "it is no amount"
    is_negative = _is_negative(text, figure, brackets=True)
    fault = "its figure is not in a source that it cites"
    for data, source, may_scale in _sources_of(figure, citations):
        known = _quantity(data, source)
        unit, theirs = _unit(text, figure, quantity), _unit(data, source, known)
        if unit and theirs and unit != theirs:
            fault = "its unit is not its source's"
        elif is_negative != _is_negative(data, source, brackets=is_negative or may_scale):
            fault = "its sign is not its source's"
        elif isinstance(amount := _amount(figure, unit, source, f"{text} {data}", may_scale), str):
            fault = amount
        else:
            per = singular(quantity.per) if quantity and quantity.per else ""
            words = _other_words(
                text[:start], text[end:], scaled=bool(figure.scale) and not _is_scaled(quantity)
            )
            return Point(-amount if is_negative else amount, unit or theirs, per, words)
    return fault


def _sources_of(figure: Figure, citations: Sequence[Citation]) -> Iterator[tuple[str, Figure, bool]]:
    """Each text and figure that `figure` renders, and whether that may have its scale from elsewhere."""
    found = []
    for citation in citations:
        # A model wrote the query or the working, so only what came of it counts.
        data = citation.quote.rpartition("=")[2] if citation.document in _WORKED_OUT else citation.quote
        data = query_result(data) or data
        is_row = "; " in data and ": " in data  # its table's caption has the scale
        may_scale = is_row or data != citation.quote or any(word in data.lower() for word in SCALES)
        found += [(data, each, may_scale) for each in figures_in(data) if figure.renders(each)]
    yield from sorted(found, key=lambda each: each[1].readings != figure.readings)


def _amount(figure: Figure, unit: Unit | None, source: Figure, around: str, may_scale: bool) -> Decimal | str:
    """The source's digits, in the scale that it states, or else in the cell's."""
    own, theirs = _reading(figure, around), _reading(source, around)
    theirs = own if theirs is None and source.text == figure.text else theirs
    if theirs is None or figure.other_scale or source.other_scale:
        return "its figure can be read in two ways"
    if source.scale or not (figure.scale or unit == PERCENT) or not theirs:
        return theirs.scaleb(source.scale)
    shown = (figure.readings[0] if own is None else own).scaleb(figure.scale)
    power = round((shown / theirs).log10()) if shown else 0
    return theirs.scaleb(power) if may_scale or not power else "its scale is not in its source"


def _reading(figure: Figure, around: str) -> Decimal | None:
    """ "1.200" is settled by the other figures `around` it. Failing those, a comma parts thousands."""
    if len(figure.readings) == 1:
        return figure.readings[0]
    marks = set()
    for each in figures_in(around):
        if len(each.readings) == 1 and (last := re.findall("[.,]", each.text)[-1:]):
            is_whole = each.readings[0].as_tuple().exponent == 0
            marks.add((last == ["."]) != is_whole)
    if len(marks) == 1:
        return figure.readings[0 if marks.pop() else 1]
    return figure.readings[0] if "," in figure.text or figure.scale else None


def _quantity(text: str, figure: Figure) -> Quantity | None:
    return next(
        (each for each in find_quantities(text) if each.span[0] <= figure.span[0] < each.span[1]), None
    )


def _is_scaled(quantity: Quantity | None) -> bool:
    return bool(quantity and quantity.scale)


def _unit(text: str, figure: Figure, quantity: Quantity | None) -> Unit | None:
    """Also after "1,2 Mio.", "(5)" and other forms that are no English quantity."""
    if quantity and quantity.unit:
        return quantity.unit
    following = _UNIT.findall(re.split(r"[\d;|\n]", text[figure.span[1] :][:40])[0])
    return next(filter(None, map(_unit_named, following[: 1 + bool(figure.scale)])), None)


def _unit_named(word: str) -> Unit | None:
    return PERCENT if word == "%" else CURRENCIES.get(word) or UNITS.get(word.lower())


def _is_negative(text: str, figure: Figure, *, brackets: bool) -> bool:
    """`brackets` are a minus in accounts, and an aside in prose."""
    before, after = text[: figure.span[0]][-12:], text[figure.span[1] :]
    is_bracketed = _BRACKETS[0].search(before) and _BRACKETS[1].match(after)
    return bool(_MINUS.search(before) or (brackets and is_bracketed))


def _other_words(before: str, after: str, *, scaled: bool) -> str:
    """`scaled` if `after` begins with the figure's scale word."""
    following = re.findall(r"[^\W\d]+", after)[scaled:]
    is_joined = len(following) > 1 and len(following[0]) < 4  # "a pack" is "per pack"
    words = [*re.findall(r"[^\W\d]+|[<>≤≥]", before), *following[is_joined:]]
    return " ".join(word.casefold() for word in words if not _unit_named(word))
