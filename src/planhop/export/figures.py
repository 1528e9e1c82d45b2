"""The number that a cell stands for, taken from the cell's source."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal

from planhop.core.answer import Citation
from planhop.core.dates import find_dates
from planhop.core.quantities import SCALES, Quantity, find_quantities
from planhop.core.units import CURRENCIES, PERCENT, UNITS, Unit, is_money, singular
from planhop.guards.numbers import Figure, figures_in

_QUERY = re.compile(r"\(*(?:SELECT|WITH)\s.*\n", re.IGNORECASE)
_WORKED_OUT = ("calculate", "python")
_REMARK = re.compile(r"\s\([^()]*\)\.?$")
_MINUS = re.compile(r"(?:^|[^\w%).])[-−–](?:[A-Z]{0,2}[$€£¥₹]|[A-Z]{3} )?$|[-−–][$€£¥₹] $|[$€£¥₹] ?[-−–]$")
_OPENING = re.compile(r"\((?:[A-Z]{0,2}[$€£¥₹]|[A-Z]{3})? ?$")
_CLOSING = re.compile(r"(?: ?[^\s\d()]{1,12}){0,2} ?\)")
_IN_BRACKETS = re.compile(r"\s*\(([^()]*)\)")
_CELL_EDGE = re.compile(r"[:;|\t\n]")
_UNIT = re.compile(r"[$€£¥₹%]|\b[^\W\d]{3,}\b")


@dataclass(frozen=True)
class Point:
    amount: Decimal
    unit: Unit | None = None
    per: str = ""
    words: str = ""
    """Any others around a figure that they may give a sign. Code can't tell "about 5%" from "down 5%"."""


def query_result(quote: str) -> str | None:
    """What follows the query, if the quote is of one."""
    return quote[query.end() :] if (query := _QUERY.match(quote)) else None


def point_of(text: str, citations: Sequence[Citation]) -> Point | str:
    """Or else why the cell has none."""
    text = _in_digits_only(text)
    if (remark := _REMARK.search(text)) and figures_in(text[: remark.start()]):
        text = text[: remark.start()] + re.sub(r"\w*\d\w*", "", remark[0])  # as in "$980 million (FY2022)"
    if len(figures := figures_in(text)) != 1:
        return "it has several figures" if figures else "it has no figure"
    [figure] = figures
    quantity = _quantity(text, figure)
    start, end = quantity.span if quantity else figure.span
    if text[start - 1 : start].isalpha() or any(each.precision != "year" for each in find_dates(text)):
        return "it is no amount"
    has_minus, is_bracketed = _has_minus(text, figure), _is_bracketed(text, figure)
    if is_bracketed and not has_minus and not _is_bare_amount(text):
        return "its brackets may or may not be a minus"
    is_negative = has_minus or is_bracketed
    fault = "its figure is not in a source that it cites"
    for data, source, may_scale in _sources_of(figure, citations):
        known = _quantity(data, source)
        unit, theirs = _unit(text, figure, quantity), _unit(data, source, known)
        # Brackets that may be an aside bear out a minus that the cell states, but not its own brackets.
        brackets = has_minus or (may_scale and not is_negative) or _is_as_in_accounts(data, source)
        if unit and theirs and unit != theirs:
            fault = "its unit is not its source's"
        elif is_negative != (_has_minus(data, source) or (brackets and _is_bracketed(data, source))):
            fault = "its sign is not its source's"
        elif isinstance(amount := _amount(figure, unit, source, f"{text} {data}", may_scale), str):
            fault = amount
        else:
            per = singular(quantity.per) if quantity and quantity.per else ""
            words = _other_words(
                text[:start], text[end:], scaled=bool(figure.scale) and not _is_scaled(quantity)
            )
            words = "" if _is_measure(unit) else words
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
        data = _in_digits_only(data)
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


def _is_measure(unit: Unit | None) -> bool:
    """Such as days or kg. Unlike money and shares, they are seldom gains or losses."""
    return unit is not None and unit != PERCENT and not is_money(unit)


def _in_digits_only(text: str) -> str:
    """Contracts write a number twice. Makes "90 days" of "ninety (90) days"."""
    for each in reversed(find_quantities(text) if "(" in text else []):
        start, end = each.span
        again = _IN_BRACKETS.match(text, end)
        if again and not re.search(r"\d", text[start:end]):
            inner = find_quantities(again[1])
            if [one.amount for one in inner] == [each.amount]:
                unit = f" {each.unit.symbol}" if each.unit and not inner[0].unit else ""
                text = text[:start] + again[1] + unit + text[again.end() :]
    return text


def _has_minus(text: str, figure: Figure) -> bool:
    return bool(_MINUS.search(text[: figure.span[0]][-12:]))


def _is_bracketed(text: str, figure: Figure) -> bool:
    """Which is a minus in accounts, and an aside in prose."""
    return bool(_OPENING.search(text[: figure.span[0]][-12:]) and _CLOSING.match(text, figure.span[1]))


def _is_as_in_accounts(text: str, figure: Figure) -> bool:
    """Whether it is all of a table's cell, or has its currency outside its brackets, as "$(5)" has."""
    before, after = text[: figure.span[0]], text[figure.span[1] :]
    cell = _CELL_EDGE.split(before)[-1] + figure.text + _CELL_EDGE.split(after)[0]
    return _is_bare_amount(cell) or bool(re.search(r"[$€£¥₹] ?\($", before[-3:]))


def _is_bare_amount(text: str) -> bool:
    """One figure, with at most a scale and a currency or a per cent sign."""
    if len(figures := figures_in(text)) != 1:
        return False
    [figure] = figures
    before, after = (
        re.findall(r"[^\W\d]+\$?", part) for part in (text[: figure.span[0]], text[figure.span[1] :])
    )
    others = [word for word in (*before, *after[bool(figure.scale) :]) if word.lower() not in SCALES]
    return all(is_money(_unit_named(word)) for word in others)


def _other_words(before: str, after: str, *, scaled: bool) -> str:
    """`scaled` if `after` begins with the figure's scale word."""
    following = re.findall(r"[^\W\d]+", after)[scaled:]
    is_joined = len(following) > 1 and len(following[0]) < 4  # "a pack" is "per pack"
    words = [*re.findall(r"[^\W\d]+|[<>≤≥]", before), *following[is_joined:]]
    return " ".join(word.casefold() for word in words if not _unit_named(word))
