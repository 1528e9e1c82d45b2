"""The rules of the grounding check. Each gives its reasons, worded for whoever must rewrite the sentence."""

import re
from collections.abc import Iterator, Sequence
from decimal import Decimal
from itertools import product

from planhop.core.countries import split_countries
from planhop.core.dates import Date
from planhop.core.quantities import SCALES, Quantity
from planhop.core.text import fold, words
from planhop.core.units import PERCENT, UNITS
from planhop.guards.verify.parsing import FALL, RISE, Clock, Figure, ParsedText, stem, stems
from planhop.guards.verify.statements import Sources, Statement

_ABBREVIATION = re.compile(r"(?:(?<=, )|(?<=: ))[A-Z]{2}\b|\b[A-Z][a-z]{2}(?=\.)")

_HEDGE = re.compile(
    r"(?:(?P<above>over|more than|at least|above|exceeding)|(?P<below>under|less than|fewer than|below|nearly"
    r"|almost)|about|around|roughly|approximately|some|~) ?$",
    re.IGNORECASE,
)
_ROUNDING = Decimal("0.05")
_HEDGED_ROUNDING = Decimal("0.15")


def mismatch(claim: ParsedText, sources: Sources) -> str:
    """The first rule's complaint, or nothing."""
    return next((reason for rule in RULES for reason in rule(claim, sources)), "")


def unknown_figures(claim: ParsedText, sources: Sources) -> Iterator[str]:
    for figure in claim.figures:
        suffixed = {claim.written(figure) + suffix for suffix in ("st", "nd", "rd", "th")}
        if not (
            _is_writers_own(figure, claim) or suffixed & sources.stems or holders(figure, claim, sources)
        ):
            yield f"the evidence does not give {claim.written(figure)}"


def _is_writers_own(figure: Figure, claim: ParsedText) -> bool:
    """A writer may count ("the three offers", "five days a week") and name a scale ("out of 10")."""
    if not isinstance(figure, Quantity) or figure.amount > 10:
        return False
    spelled = claim.written(figure).isalpha()
    weekly = (figure.unit, figure.per) == (UNITS["days"], UNITS["weeks"])
    return spelled or weekly or claim.text[: figure.span[0]].endswith("out of ")


def unknown_names(claim: ParsedText, sources: Sources) -> Iterator[str]:
    """Only a name's last two words must be known: titles and the sentence's first word come before."""
    for name in claim.names:
        parts = name.split()[claim.opens_with(name) :][-2:]
        if not _mentions(sources.stems, name) and not all(_is_known(part, claim, sources) for part in parts):
            yield f"the evidence does not mention {name}"


def _is_known(word: str, claim: ParsedText, sources: Sources) -> bool:
    if _mentions(sources.stems, word) or stem("".join(words(word))) in sources.stems:
        return True
    texts = [each.text for each in (*sources.titles, *(each.parsed for each in sources.statements))]
    if word.isupper() and len(word) <= 5:  # initials, or a region's code after a town
        initials = r"\w*\W+(?:[a-z]{2,3} )?".join(map(re.escape, word))
        code = r"[a-z]*".join(map(re.escape, word.title()))
        pattern = rf"\b(?:{initials}|{code})" if f", {word}" in claim.text else rf"\b{initials}"
        return any(re.search(pattern, text) for text in texts)
    short = {each.lower() for text in texts for each in _ABBREVIATION.findall(text)}
    return any(re.match(".*".join(each), fold(word)) for each in short)


def _mentions(known: frozenset[str], name: str) -> bool:
    return any(form <= known for form in _forms(name))


def _forms(name: str) -> tuple[frozenset[str], frozenset[str]]:
    """Its stems as written, and with any country under its one name."""
    countries, others = split_countries(name)
    return stems(name), stems(" ".join(others)) | {f"<{country}>" for country in countries}


def misplaced_figures(claim: ParsedText, sources: Sources) -> Iterator[str]:
    """A figure that the evidence gives, but of something else, in another sentence or in the same one."""
    for clause, among in product(claim.clauses, (sources, sources.by_clause)):
        found = {figure: holders(figure, clause, among) for figure in clause.figures}
        for figure, held in found.items():
            if any(each.evidence.kind == "calculation" for each in held):  # a sum names no subject
                continue
            others = [each for other, each in found.items() if not same_kind(other, figure)]
            for better in _better_homes(clause.terms, held, among, others):
                rivals = [each for each in better.parsed.figures if same_kind(each, figure, better.field)]
                if rivals:
                    given = better.parsed.written(rivals[0])
                    yield f"the evidence gives {given}, not {clause.written(figure)}"


def misplaced_names(claim: ParsedText, sources: Sources) -> Iterator[str]:
    """A name that the evidence gives, but in another's place."""
    for clause in claim.clauses:
        figures = [holders(figure, clause, sources) for figure in clause.figures]
        for name in clause.names:
            if len(clause.terms - stems(name)) + len(figures) < 2:
                continue
            written, aliased = _forms(name)
            held = [each for each in sources.statements if written <= each.stems or aliased <= each.stems]
            for better in _better_homes(clause.terms - stems(name), held, sources, figures):
                rivals = [
                    each
                    for each in better.parsed.names
                    if not stems(each) & claim.stems and better.parsed.beside(each) & clause.beside(name)
                ]
                bridged = any(_mentions(each.stems, rival) for each in held for rival in rivals)
                if rivals and not bridged:
                    yield f"the evidence says this of {rivals[0]}, not of {name}"


def _better_homes(
    terms: frozenset[str], held: list[Statement], sources: Sources, figures: Sequence[list[Statement]]
) -> list[Statement]:
    """The statements that say all the rest of a clause, when none that holds the item in question does."""
    if not terms:
        return []
    homes = [
        each for each in sources.statements if terms <= each.stems and all(each in some for some in figures)
    ]
    return [] if any(each in held for each in homes) else homes


def flipped(claim: ParsedText, sources: Sources) -> Iterator[str]:
    """Every clause of the evidence that says the same thing says it the other way round."""
    for clause in claim.clauses:
        terms = clause.terms - stems(" ".join(clause.directions.values()))
        echoes = [
            theirs
            for each in sources.statements
            if terms and terms <= each.stems and not each.flag
            for theirs in each.parsed.clauses
            if terms <= theirs.stems | each.context and terms & theirs.stems
        ]
        if (
            len(clause.terms) + len(clause.figures) > 1
            and echoes
            and all(_opposed(clause, theirs) for theirs in echoes)
        ):
            yield f'the evidence says the opposite: "{echoes[0].text.strip()}"'


def _opposed(ours: ParsedText, theirs: ParsedText) -> bool:
    if ours.ranking and theirs.ranking:
        return False  # the sides may have changed places too: see `reversed_rankings`
    if ours.negative != theirs.negative:
        return bool(ours.negated & theirs.stems or theirs.negated & ours.terms)
    return any(
        (axis, -sign) in theirs.directions and (axis, sign) not in theirs.directions
        for axis, sign in ours.directions
        if (axis, -sign) not in ours.directions
    )


def reversed_rankings(claim: ParsedText, sources: Sources) -> Iterator[str]:
    for axis, high, low in filter(None, (clause.ranking for clause in claim.clauses)):
        rankings = {each.parsed.ranking: each for each in sources.by_clause.statements}
        on_axis = [ranking for ranking in rankings if ranking and ranking[0] == axis]
        if not any(high & above and low & below for _, above, below in on_axis):
            for ranking in on_axis:
                if high & ranking[2] and low & ranking[1]:
                    yield f'the evidence says the opposite: "{rankings[ranking].parsed.text}"'


def misread_flags(claim: ParsedText, sources: Sources) -> Iterator[str]:
    """A JSON field that is true, false or null, spoken of as if it were not."""
    for key, flags in sources.flags.items():
        compounds = ParsedText(flags[0].field).stems - stems(flags[0].field)
        for clause in claim.clauses:
            if not (key <= clause.stems or compounds & clause.stems):
                continue
            said = "no" if clause.denies(key | compounds) else "yes"
            if all(each.flag != said for each in flags):
                yield f'the evidence has "{flags[0].parsed.text}"'


RULES = (
    unknown_figures,
    unknown_names,
    misplaced_figures,
    misplaced_names,
    flipped,
    reversed_rankings,
    misread_flags,
)


def holders(figure: Figure, claim: ParsedText, sources: Sources) -> list[Statement]:
    """The statements that give this figure, in themselves or in their titles."""
    hedge = _HEDGE.search(claim.text[: figure.span[0]])
    scales = [power for word, power in SCALES.items() if stem(word) in sources.stems]
    rising = RISE in claim.directions and FALL not in claim.directions and not _is_negative(figure)

    def gives(parsed: ParsedText) -> bool:
        given = [each for each in parsed.figures if not (rising and _is_negative(each))]
        return any(_bears_out(each, figure, hedge, scales) for each in given)

    titles = {title.text for title in sources.titles if gives(title)}
    return [each for each in sources.statements if each.evidence.title in titles or gives(each.parsed)]


def same_kind(one: Figure, other: Figure, field: str = "") -> bool:
    """Whether one could stand in the other's place. The number in a JSON `field` comes without its unit."""
    if isinstance(one, Quantity) and isinstance(other, Quantity) and not (field and one.unit is None):
        counted = bool(one.label) and stem(one.label) == stem(other.label)
        bare = not one.label and not other.label and min(one.amount, other.amount) > 10
        return one.dimension == other.dimension and (bool(one.unit) or counted or bare)
    return type(one) is type(other)


def _is_negative(figure: Figure) -> bool:
    return isinstance(figure, Quantity) and figure.amount < 0


def _bears_out(given: Figure, claimed: Figure, hedge: re.Match[str] | None, scales: list[int]) -> bool:
    match given, claimed:
        case Clock(), Clock():
            return bool(given.minutes & claimed.minutes)
        case Date(), Date():
            return given.within(claimed)
        case Quantity(), Quantity():
            return any(_rounds_to(amount, claimed, hedge) for amount in _readings(given, claimed, scales))
        case Date(), Quantity(unit=None):  # "on 3 May" names no year, and "1500 people" looks like one
            return claimed.amount == given.year or (given.precision == "day" and claimed.amount == given.day)
        case Quantity(), Date(precision="year"):
            return given.amount == claimed.year
        case Clock(), Quantity(unit=None):  # "from 9 to 5 pm"
            return any(minutes % 720 == claimed.amount * 60 % 720 for minutes in given.minutes)
    return False


def _readings(given: Quantity, claimed: Quantity, scales: list[int]) -> list[Decimal]:
    """What `given` may come to in the claim's unit. A table may say "in millions" once, at its top."""
    if given.unit and claimed.unit:
        if given.dimension != claimed.dimension:
            return []
        if given.per and claimed.per and given.per.dimension != claimed.per.dimension:
            return []
        given = given.to(claimed.unit).at_rate(claimed.per)
    amounts = [given.amount]
    if not given.scale and claimed.scale:
        amounts += [given.amount.scaleb(power) for power in scales]
    if claimed.unit == PERCENT and given.unit is None and given.step < 1:
        amounts.append(given.amount * 100)
    return amounts


def _rounds_to(amount: Decimal, claimed: Quantity, hedge: re.Match[str] | None) -> bool:
    """Without signs: a change of -5% is a fall of 5%."""
    stated = abs(claimed.amount)
    gap = abs(amount) - stated
    if not hedge:
        return abs(gap) <= min(claimed.step / 2, stated * _ROUNDING)
    if (hedge["above"] and gap < 0) or (hedge["below"] and gap > 0):
        return False
    last_digit = Decimal(1).scaleb(int(stated.normalize().as_tuple().exponent))
    return abs(gap) <= min(last_digit, stated * _HEDGED_ROUNDING)
