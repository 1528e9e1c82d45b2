"""The figures in a text, read without knowing its language, and when one is a fair rendering of another."""

import ast
import operator
import pickle
import re
from bisect import bisect_left, bisect_right, insort
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from decimal import Decimal, DecimalException
from functools import cache, lru_cache
from itertools import permutations
from pathlib import Path

from planhop.core.dates import find_dates
from planhop.core.evidence import Span
from planhop.core.quantities import Quantity, find_quantities
from planhop.core.units import CURRENCIES, UNITS

_DIGITS = re.compile(
    r"\d{1,3}(?:[ \xa0\u202f\u2009'’]\d{3}){1,12}(?:[.,]\d{1,40})?(?!\d)|\d{1,40}(?:[.,]\d{1,40}){0,12}"
)
_SCALES = (0, 2, -2, 3, -3, 6, -6, 9, -9, 12, -12)
"""Powers of ten: a share may be given in per cent, and a table's millions as billions."""
_LONGEST_WORKING = 500
_OPERATORS: dict[type, Callable[[Decimal, Decimal], Decimal]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: operator.pow,
}

_WORDS = re.compile(r"\s?([^\s\d.,;:!?()\[\]|*]{1,24})\.?(?:\s([^\s\d.,;:!?()\[\]|*]{1,24}))?")
_UNSPACED = re.compile(r"[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u9fff\uac00-\ud7af]")
"""Scripts in which the next word follows with no space."""


@dataclass(frozen=True)
class Figure:
    text: str
    span: Span
    readings: tuple[Decimal, ...]
    """"1.200" is two numbers, as long as the language is not known. A sign is a matter of wording."""
    scale: int = 0
    """The power of ten that follows it as a word, where that can be read."""
    unit: str = ""
    """Its currency or unit, likewise."""
    other_scale: int = 0
    """What its word means in another language, where the text may be in either."""

    def renders(self, source: "Figure") -> bool:
        """Whether it is `source`, rounded or in another scale."""
        if self.unit and source.unit and self.unit != source.unit:
            return False
        if self.other_scale or source.other_scale:
            return any(own.renders(theirs) for own in self.meanings for theirs in source.meanings)
        in_myriads = bool(self.scale % 3 or source.scale % 3)  # as 万 and crore are
        if (self.scale and source.scale) or (in_myriads and source.scale):
            powers: Iterable[int] = (source.scale - self.scale, *([] if self.scale else [0]))
        elif in_myriads:
            powers = (0, -self.scale)
        elif source.unit and not source.scale and self.scale:
            powers = (0, *(power for power in _SCALES if power % 3 == 0 and power < 0))
        else:
            powers = _SCALES
        return any(
            _rounds_to(theirs.scaleb(power) if power else theirs, own, exact=self._is_plain(own, power))
            for own in self.readings
            for theirs in self._readings_of(source, own)
            for power in powers
            if power == 0 or in_myriads or self._may_scale(own, power)
        )

    @property
    def meanings(self) -> tuple["Figure", ...]:
        scales = (self.scale, self.other_scale) if self.other_scale else ()
        return tuple(replace(self, scale=scale, other_scale=0) for scale in scales) or (self,)

    def _readings_of(self, source: "Figure", own: Decimal) -> tuple[Decimal, ...]:
        """A 69 is no rounding of "69,257", nor of "69.257 €": hardly anyone means three decimals by those."""
        is_grouped = ("," in source.text and source.unit != "%") or {self.unit, source.unit} & {*CURRENCIES}
        is_cut = is_grouped and own == own.to_integral_value() and not (self.scale or source.scale)
        return (max(source.readings),) if is_cut else source.readings

    def _may_scale(self, own: Decimal, power: int) -> bool:
        """Otherwise a 5 would be borne out by any 500 or 5,000."""
        is_whole = own == own.to_integral_value()
        if power % 3:
            return self.unit == "%" if power > 0 else own < 10 and not is_whole
        return bool(self.scale) or not is_whole or (power > 0 and len(own.normalize().as_tuple().digits) > 1)

    def _is_plain(self, own: Decimal, power: int) -> bool:
        return power == 0 and own < 10 and own % 1 == 0 and not (self.scale or self.unit)


class Figures:
    """Kept in order of size, so that a long table is not held to its source cell by cell."""

    def __init__(self, figures: Iterable[Figure] = ()) -> None:
        self._by_amount: dict[Decimal, dict[tuple[str, int, str], Figure]] = {}
        self._amounts: list[Decimal] = []
        self._scales: set[int] = set()
        self.add(figures)

    def add(self, figures: Iterable[Figure]) -> None:
        for figure in (meaning for each in figures for meaning in each.meanings):
            self._scales.add(figure.scale)
            for amount in figure.readings:
                if amount not in self._by_amount:
                    insort(self._amounts, amount)
                self._by_amount.setdefault(amount, {})[figure.text, figure.scale, figure.unit] = figure

    def rendered_by(self, figure: Figure) -> Iterator[Figure]:
        for own in figure.readings:
            half = _last_place(own) / 2
            yield from filter(figure.renders, self._by_amount.get(own, {}).values())
            shifts = (scale - each.scale for scale in self._scales for each in figure.meanings)
            for power in {*_SCALES, *shifts}:
                first = bisect_left(self._amounts, (own - half).scaleb(-power))
                for at in range(first, bisect_right(self._amounts, (own + half).scaleb(-power))):
                    yield from filter(figure.renders, self._by_amount[self._amounts[at]].values())

    def bear_out(self, figure: Figure) -> bool:
        return any(self.rendered_by(figure))


def _last_place(shown: Decimal) -> Decimal:
    return Decimal(1).scaleb(int(shown.as_tuple().exponent))


def _rounds_to(amount: Decimal, shown: Decimal, *, exact: bool) -> bool:
    return amount == shown or (not exact and abs(amount - shown) <= _last_place(shown) / 2)


def figures_in(text: str) -> list[Figure]:
    quantities = find_quantities(text) if re.search(r"\d", text) else []
    around = {at: each for each in quantities for at in range(*each.span)}
    figures = []
    for digits in _DIGITS.finditer(text):
        known = around.get(digits.start())
        unit = known.unit.symbol if known and known.unit else ""
        for start, written in _numbers(digits):
            span = start, start + len(written)
            scale, *others = _scales(text, span, known) or (0,)
            figures.append(Figure(written, span, _readings(written), scale, unit, max(others, default=0)))
    return figures


def _scales(text: str, span: Span, known: Quantity | None) -> tuple[int, ...]:
    """By its English word or unit if it has one, and otherwise by that of any language."""
    written, end = text[slice(*span)], span[1]
    if known and (known.scale or known.span[1] > end):
        # Only after a 1 is the German "Billion" spelt as the English one is.
        either = written == "1" and text[end : end + 2].strip().isupper()
        return (powers_at(text, end) if either else ()) or (known.scale,)
    powers = powers_at(text, end)
    has_decimal_comma = "," in written and len(_readings(written)) == 1 and "." not in written[-3:]
    return (12,) if powers == (9, 12) and has_decimal_comma else powers  # no English writes "1,2 billion"


@lru_cache(maxsize=4096)
def stated_in(text: str) -> tuple[Figure, ...]:
    """For a source: its figures, and also those that it spells out, as in "three" and "March"."""
    figures = figures_in(text)
    for each in figures[:]:  # "5 100" may be two cells
        if len(parts := each.text.split()) > 1:
            figures += [Figure(part, each.span, _readings(part)) for part in parts]
    spelled = [each for each in find_quantities(text) if not re.search(r"\d", text[slice(*each.span)])]
    figures += [Figure(text[slice(*each.span)], each.span, (abs(each.amount),)) for each in spelled]
    figures += [
        Figure(text[slice(*date.span)], date.span, (Decimal(date.month),))
        for date in find_dates(text)
        if date.precision in ("day", "month")
    ]
    return tuple(figures)


def _numbers(digits: re.Match[str]) -> Iterator[tuple[int, str]]:
    """What is no one number, such as 31.12.2025 or 1,2,3, is each of its parts."""
    if _readings(digits[0]):
        yield digits.start(), digits[0]
    else:
        yield from ((digits.start() + part.start(), part[0]) for part in re.finditer(r"\d+", digits[0]))


def _readings(written: str) -> tuple[Decimal, ...]:
    written = re.sub(r"[^\d.,]", "", written)
    found = []
    for group, point in (",", "."), (".", ","):
        whole = rf"\d+|[1-9]\d{{0,2}}(?:[{group}]\d{{2}})*(?:[{group}]\d{{3}})+"
        if re.fullmatch(rf"(?:{whole})(?:[{point}]\d+)?", written):
            found.append(Decimal(written.replace(group, "").replace(point, ".")))
    return tuple(dict.fromkeys(found))


def of_value(value: Decimal) -> Figure:
    return Figure(f"{value:f}", (0, 0), (abs(value),))


def one_step_from(figures: Iterable[Figure]) -> list[Figure]:
    """What a reader checks at a glance: two figures' sum, difference, ratio and relative change."""
    amounts = {each.readings[0] for each in figures}
    results = []
    for a, b in permutations(amounts, 2):
        results += [a + b, a - b, *([a / b, (a - b) / b] if b else [])]
    return [*map(of_value, results)]


def worked_out(expression: str) -> Decimal | None:
    """The value of plain arithmetic. `None` if it is anything else."""

    def value(node: ast.expr) -> Decimal:
        match node:
            case ast.Constant(value=int() | float() as number):
                return Decimal(str(number))
            case ast.UnaryOp(op=ast.USub()):
                return -value(node.operand)
            case ast.BinOp() if type(node.op) in _OPERATORS:
                return _OPERATORS[type(node.op)](value(node.left), value(node.right))
        raise ValueError(node)

    def likeliest(digits: re.Match[str]) -> str:
        return next((f"{each:f}" for each in _readings(digits[0])), digits[0])

    plain = _DIGITS.sub(likeliest, re.sub("[$€£¥%]", "", expression)).strip()
    plain = plain.translate(str.maketrans("×÷−", "*/-")).replace("^", "**")
    with suppress(SyntaxError, ValueError, DecimalException, RecursionError):
        if len(plain) <= _LONGEST_WORKING:
            result = value(ast.parse(plain, mode="eval").body)
            return result if result.is_finite() and abs(result.adjusted()) < 40 else None
    return None


def powers_at(text: str, position: int) -> tuple[int, ...]:
    """The powers of ten that the word at `position` stands for, as languages differ on "billion"."""
    words = _WORDS.match(text, position)
    if not words or not words[1][0].isalpha():
        return ()
    first = words[1].casefold()
    spellings = [f"{first} {(words[2] or '').casefold()}", first]
    if _UNSPACED.match(first):
        spellings += [first[:length] for length in range(len(first) - 1, 0, -1)]
    known = _scale_words()
    return next((known[each] for each in spellings if each in known), ())


@cache
def _scale_words() -> dict[str, tuple[int, ...]]:
    from babel import localedata

    powers: defaultdict[str, set[int]] = defaultdict(set)
    for language in filter(localedata.exists, _languages()):
        # Babel's own loader would keep all of each language in memory, 80 MB in all.
        with Path(localedata.resolve_locale_filename(language)).open("rb") as file:
            formats = pickle.load(file).get("compact_decimal_formats", {})
        plurals = (each for style in formats.values() if isinstance(style, dict) for each in style.values())
        for amount, pattern in (each for plural in plurals for each in plural.items()):
            word = " ".join(pattern.suffix[0].replace("'", "").casefold().split()).rstrip(".")
            is_clear = len(word) > 2 or _UNSPACED.match(word)  # "m" and "mi" mean too many other things
            if is_clear and "0" in pattern.pattern and word not in UNITS:
                powers[word].add(len(amount) - pattern.pattern.count("0"))
    return {word: tuple(sorted(each)) for word, each in powers.items()}


def _languages() -> set[str]:
    """Each country's main ones: each takes a file to load, and adds words that mean other things."""
    from babel.core import get_global

    return {
        language.partition("_")[0] if language != "zh_Hant" else language
        for spoken in get_global("territory_languages").values()
        for language, facts in spoken.items()
        if facts["official_status"] in ("official", "de_facto_official") and facts["population_percent"] >= 40
    }
