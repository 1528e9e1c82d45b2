"""Holds a sentence of an answer to what it cites: its figures, dates, quotes, code and addresses.

Wording and conclusions are the model's own, and are not judged.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cached_property, lru_cache
from itertools import groupby
from pathlib import PurePath

from planhop.core.dates import Date, find_dates
from planhop.core.evidence import Evidence, Span
from planhop.core.text import fold, prefix, sentence_spans
from planhop.guards.date_workings import reckoned
from planhop.guards.numbers import Figure, Figures, figures_in, of_value, one_step_from, stated_in, worked_out
from planhop.knowledge.terms import terms

_CONSTANTS = {*range(13), 24, 30, 52, 60, 100, 360, 365, 1000, 10**6, 10**9}
"""Operands that need no source."""
_QUOTED = re.compile(r'(?<!\w)"([^"\n]+)"|“([^“”\n]+)”|„([^„“\n]+)“|«([^«»\n]+)»')
_CODE = re.compile(r"\A *(?:```|~~~)[^\n]*\n(.*)|`([^`\n]+)`", re.DOTALL)
_ADDRESS = re.compile(
    r"(?:\b\w{2,10}://|\bwww\.)[^\s<>()\[\]`*\"]+|(?<![\w.+-])[\w.+-]{1,64}@[\w-]+\.[\w.-]+"
)
_ITEM_NUMBER = re.compile(r"\A[\s#>*]*\d{1,3}[.)]\s")
_SHORT = 160
_SHORTEST_QUOTE = 12
_MOST_QUOTES = 4
_FEW_OPERANDS = 6
_TAKEN_FROM = 0.6
"""The share of an uncited sentence's words that one source must hold, for code to cite it."""


@dataclass(frozen=True)
class Claim:
    text: str
    cited: Sequence[Sequence[Evidence]] = ()
    """The sources that it names, each of one or more pieces."""
    workings: Sequence[str] = ()
    """The arithmetic behind figures that are in no source."""
    loosely: bool = False
    """The sources were named for the whole answer, so only those that this part takes after are quoted."""
    alone: bool = False
    """As a table's cell, it can't lean on a figure that has passed elsewhere."""


@dataclass(frozen=True)
class Checked:
    faults: tuple[str, ...]
    """Worded for the model that is to mend them."""
    quotes: tuple[Evidence, ...]


class Checker:
    """For one answer. `evidence` is all that the model was shown, and `given` what the user has said."""

    def __init__(self, evidence: Sequence[Evidence], given: str) -> None:
        self._evidence = evidence
        self._given = Evidence(document="", text=given)
        self._workings = [each for each in evidence if each.kind == "calculation"]
        self._borne_out = Figures()

    def check(self, claim: Claim) -> Checked:
        """A figure that has passed may be repeated without its citation."""
        if claim.alone:
            passed, self._borne_out = self._borne_out, Figures()
            checked = self.check(replace(claim, alone=False))
            passed.add(() if checked.faults else figures_in(claim.text))
            self._borne_out = passed
            return checked
        text = _ITEM_NUMBER.sub("", claim.text)
        cited = [piece for source in claim.cited for piece in source]
        faults, operands, results = self._arithmetic(claim.workings, text)
        pool = [*(cited or self._evidence), *self._workings]
        figures = figures_in(_ADDRESS.sub(lambda found: " " * len(found[0]), text))
        derived = [figure for result in results for figure in stated_in(result.text)]
        lacking = [each for each in figures if not self._has(each, text, pool, derived)]
        if lacking and len(sourced := set(figures).difference(lacking)) <= _FEW_OPERANDS:
            near = Figures(one_step_from(sourced))
            lacking = [each for each in lacking if not near.bear_out(each)]
        where = "the sources that it cites" if cited else "the evidence"
        faults += [f"{each.text} is not in {where}, and has no working" for each in lacking]
        faults += [f"{each} is not in {where}" for each in _other_dates(text, [*pool, *results, self._given])]
        faults += [f"{each} is not in the evidence" for each in self._unwritten(text)]
        if claim.loosely and cited:
            faults += [
                f"{each} is not in {where}" for each in unknown_names(text, cited)
            ]  # a neighbour's facts
        if faults:
            return Checked(tuple(dict.fromkeys(faults)), ())
        fresh = [each for each in figures if not self._is_known(each, derived)]
        self._borne_out.add(figures)
        self._workings += [each for each in results if _dates(each.text)]  # so that the day can be said again
        wanted = [*figures, *operands]
        quotes = [quote for source in claim.cited for quote in _quotes(source, text, wanted)]
        if claim.loosely:
            quotes = [*_taken_after(quotes, text, fresh), *self._naming(text, cited)]
        if not cited:
            quotes = self._attributed(text, fresh)
        unquoted = [each for each in operands if not any(_holds(quote.quote, each) for quote in quotes)]
        return Checked((), (*quotes, *_holders(self._evidence, text, unquoted), *results))

    @cached_property
    def _written(self) -> str:
        return "\n".join(_whole(piece) for piece in (*self._evidence, self._given))

    @cached_property
    def _words(self) -> set[str]:
        return set(re.findall(r"\w+", self._written))

    @cached_property
    def _wording(self) -> str:
        return f" {' '.join(terms(self._written))} "

    def _has(self, figure: Figure, text: str, pool: Sequence[Evidence], derived: Sequence[Figure]) -> bool:
        return (
            self._is_known(figure, derived)
            or any(_holds(_whole(piece), figure) for piece in pool)
            or self._is_in_a_name(figure, text)
        )

    def _is_in_a_name(self, figure: Figure, text: str) -> bool:
        """One that a source has, such as 3M, or that of a period, such as Q4 and FY22."""
        start, end = figure.span
        before = re.split("[^A-Za-z]", text[max(0, start - 10) : start])[-1]
        after = re.match("-?[A-Z]+", text[end : end + 10])
        if before and (len(figure.text) == 1 or f"20{figure.text}" in self._written):
            return True
        is_amount = (figure.unit or figure.scale) and len(figure.text) > 1  # as 25M is
        name = f"{before}{figure.text}{after[0] if after else ''}"
        return bool(before or (after and not is_amount)) and name in self._written

    def _is_known(self, figure: Figure, derived: Sequence[Figure]) -> bool:
        """What the user said holds only as it was said, and so do small numbers that have passed."""
        said = _stated(self._given.text).rendered_by(figure)
        passed = self._borne_out.rendered_by(figure)
        return (
            any(each.readings == figure.readings for each in said)
            or any(each.readings == figure.readings or len(each.text) > 2 for each in passed)
            or any(map(figure.renders, derived))
        )

    def _arithmetic(
        self, workings: Iterable[str], text: str
    ) -> tuple[list[str], list[Figure], list[Evidence]]:
        faults: list[str] = []
        operands: list[Figure] = []
        results: list[Evidence] = []
        for working in workings:
            if (value := _value_of(working, text)) is None:
                faults.append(f"{working} is not plain arithmetic on numbers, nor like 2025-01-31 - 14 days")
                continue
            own = [each for each in figures_in(working) if each.readings[0] not in _CONSTANTS]
            earlier = [figure for result in results for figure in stated_in(result.text)]
            faults += [
                f"{each.text}, in {working}, is not in the evidence"
                for each in own
                if not self._has(each, working, self._evidence, earlier)
            ]
            faults += [
                f"{each}, in {working}, is not in the evidence"
                for each in _other_dates(working, [*self._evidence, self._given, *results])
            ]
            shown = f"{working.strip()} = {_shown(value)}"
            result = Evidence(kind="calculation", document="calculate", text=shown)
            if figures_in(text) and not _gives(text, value):
                faults.append(f"{result.text}, which is not the figure given")
            operands += [each for each in own if not any(map(each.renders, earlier))]
            results.append(result)
        return faults, operands, results

    def _unwritten(self, text: str) -> Iterator[str]:
        """Quotes, code and addresses that no source has. Code may join a source's words with the user's."""
        code = [next(filter(None, found.groups()), "") for found in _CODE.finditer(text)]
        prose = _CODE.sub(" ", text)
        quoted = [next(filter(None, found.groups())) for found in _QUOTED.finditer(prose)]
        addresses = [each.rstrip(".,;:!?'") for each in _ADDRESS.findall(text)]
        for each in addresses:
            if not re.search(rf"(?<![\w.+-]){re.escape(each)}(?![\w-]|\.\w)", self._written):
                yield f"the address {each}"
        for each in code:
            if odd := [word for word in re.findall(r"\w+", each) if word not in self._words]:
                yield f"the code `{odd[0]}`"
        for each in (each for each in quoted if len(each) >= _SHORTEST_QUOTE):
            parts = (" ".join(terms(part)) for part in re.split(r"\.{3}|…|\[[^\[\]]*\]", each))
            if any(part.count(" ") >= 2 and f" {part} " not in self._wording for part in parts):
                yield f'the quotation "{each}"'

    def _naming(self, text: str, cited: Sequence[Evidence]) -> list[Evidence]:
        """For a name that is in none of the sources that were pointed at, the likest piece that has it."""
        known, said = {term for piece in cited for term in terms(_whole(piece))}, set(terms(text))
        names = {
            word
            for word in re.findall(r"(?<= )\w{3,}", text)
            if word[0].isupper() and known.isdisjoint(terms(word))
        }
        holders = [piece for piece in self._evidence if names.intersection(re.findall(r"\w+", piece.text))]
        best = max(holders, key=lambda piece: _shared(said, _whole(piece)), default=None)
        return (
            [best.quoting(_span(best, {term for name in names for term in terms(name)}, ()))] if best else []
        )

    def _attributed(self, text: str, figures: Sequence[Figure]) -> list[Evidence]:
        """For a sentence that names no source: those that hold its figures, or else nearly all its words."""
        if holders := _holders(self._evidence, text, figures):
            return holders
        said = set(terms(text))
        best = max(self._evidence, key=lambda piece: _shared(said, _whole(piece)), default=None)
        if best and said and _shared(said, best.text) >= max(1, _TAKEN_FROM * len(said)):
            return _quotes([best], text, ())
        return []


def _value_of(working: str, text: str) -> Decimal | Date | None:
    """25% - 20% is 5 points, but 700 * 10% is 70. So a per cent is read as the sentence has read it."""
    if (day := reckoned(working)) is not None:
        return day
    readings = worked_out(working), worked_out(re.sub(r"([\d.,]{1,40}) ?%", r"(\1 / 100)", working))
    return next((each for each in readings if each is not None and _gives(text, each)), readings[0])


def _shown(value: Decimal | Date) -> str:
    if isinstance(value, Date):
        return f"{value.year:04}-{value.month:02}-{value.day:02}"
    return f"{round(value, 6).normalize():f}" if abs(value) < Decimal(10) ** 20 else f"{value:f}"


def _gives(text: str, value: Decimal | Date) -> bool:
    """A month's name in another language can't be read, so there the day has to do."""
    if isinstance(value, Date) and (days := [each for each in _dates(text) if each.precision == "day"]):
        return value in days
    wanted = of_value(Decimal(value.day) if isinstance(value, Date) else value)
    return any(each.renders(wanted) for each in figures_in(text))


def _whole(piece: Evidence) -> str:
    """With its place, since a year or a version is often only in a file's name."""
    return f"{piece.text}\n{_place(piece.document, piece.title, piece.location, piece.page)}"


@lru_cache(maxsize=4096)
def _place(document: str, title: str, location: str, page: int | None) -> str:
    return "\n".join([title, location, PurePath(document).name.replace("_", " "), document, str(page or "")])


@lru_cache(maxsize=4096)
def _stated(text: str) -> Figures:
    return Figures(stated_in(text))


@lru_cache(maxsize=4096)
def _terms(text: str) -> frozenset[str]:
    return frozenset(terms(text))


@lru_cache(maxsize=4096)
def _dates(text: str) -> tuple[Date, ...]:
    return tuple(each for each in find_dates(text) if each.precision in ("day", "month"))


def _holds(text: str, figure: Figure) -> bool:
    return _stated(text).bear_out(figure)


def _shared(said: set[str], text: str) -> int:
    return len(said & _terms(text))


def _taken_after(quotes: Sequence[Evidence], text: str, figures: Sequence[Figure]) -> list[Evidence]:
    """Those that hold one of its figures, or else those that share nearly as many words with it as any."""
    said = set(terms(text))
    holders = [each for each in quotes if any(_holds(each.quote, figure) for figure in figures)]
    likeness = [_shared(said, f"{each.title} {each.quote}") for each in holders or quotes]
    least = 0 if len(figures) > 1 and holders else max(likeness, default=0) / 2
    return [each for each, own in zip(holders or quotes, likeness, strict=True) if own >= least]


def unknown_names(text: str, pieces: Sequence[Evidence], *, whole: bool = False) -> Iterator[str]:
    """Runs of capitalised words that the pieces have no word of; or with `whole`, not every word."""
    known = {prefix(term) for piece in pieces for term in terms(_whole(piece))}
    written = re.findall(r"[\w-]+|[^\w\s]", text)[whole:]  # a question's first word is no part of a name
    for is_name, run in groupby(written, lambda word: word[0].isupper()):
        name = " ".join(run)
        there = [prefix(term) in known for term in terms(name)]
        if is_name and " " in name and not (all(there) if whole else any(there)):
            yield name


def _other_dates(text: str, pool: Sequence[Evidence]) -> Iterator[str]:
    """Those whose day and year a source gives with another month. Their digits are checked as figures."""
    for date in _dates(text):
        dated = [each for piece in pool for each in _dates(_whole(piece)) if each.year == date.year]
        month = fold(max(re.findall(r"[^\W\d]+", text[slice(*date.span)]), key=len, default="\0"))[:3]
        if dated and not any(date.overlaps(each) for each in dated):
            # "By 15 May" in the minutes of April 2026 is a date in 2026.
            near = rf"\b{date.day}\W+(?:\w+\W+)?{month}|{month}\w*\W+{date.day}\b"
            if not any(re.search(near if date.precision == "day" else month, fold(p.text)) for p in pool):
                yield text[slice(*date.span)]


def _holders(pieces: Sequence[Evidence], text: str, figures: Sequence[Figure]) -> list[Evidence]:
    """The fewest pieces that hold these figures, and among equals those that share most words."""
    said, left = set(terms(text)), list(figures)
    chosen: list[Evidence] = []
    while left and pieces and len(chosen) < _MOST_QUOTES:
        held = {n: [each for each in left if _holds(piece.text, each)] for n, piece in enumerate(pieces)}
        best = max(held, key=lambda n: (len(held[n]), _shared(said, _whole(pieces[n]))))
        if not held[best]:
            break
        chosen.append(pieces[best].quoting(_span(pieces[best], said, held[best])))
        left = [each for each in left if not _holds(pieces[best].text, each)]
    return chosen


def _quotes(source: Sequence[Evidence], text: str, figures: Sequence[Figure]) -> list[Evidence]:
    if len(source) > 1 and len({piece.text for piece in source}) == 1:
        return list(source)
    said = set(terms(text))
    places = {_place(each.document, each.title, each.location, each.page) for each in source}
    telling = [each for each in figures if not any(_holds(place, each) for place in places)]
    if len(source) > 1:  # nor does a year that heads a column tell which row is meant
        telling = [each for each in telling if not all(_holds(piece.text, each) for piece in source)]
    if holders := _holders(source, text, telling) or _rows_named(source, said):
        return holders
    best = max(source, key=lambda piece: _shared(said, piece.text))
    return [best.quoting(_span(best, said, ()))]


def _rows_named(source: Sequence[Evidence], said: set[str]) -> list[Evidence]:
    """Those whose labels a sentence has most of, since it may speak of several."""
    labels = {each: _terms(each.text.partition("; ")[0]) for each in source if each.kind == "row"}
    common = frozenset.intersection(*labels.values()) if len(labels) > 1 else frozenset()
    own = {row: label - common for row, label in labels.items()}
    named = [row for row, label in own.items() if label and 2 * len(label & said) >= len(label)]
    named.sort(key=lambda row: -len(own[row] & said) / len(own[row]))
    covered: set[str] = set()
    chosen = []
    for row in named:
        if not own[row] & said <= covered:
            chosen.append(row.quoting((0, len(row.text))))
            covered |= own[row]
    return chosen[:_MOST_QUOTES]


def _span(piece: Evidence, said: set[str], figures: Sequence[Figure]) -> Span:
    """From the first to the last of the sentences that hold the figures, or else the likest sentence."""
    is_whole = piece.kind != "passage" or "```" in piece.text or len(piece.text) <= _SHORT
    if is_whole or not (spans := sentence_spans(piece.text)):
        return 0, len(piece.text)

    def likest(among: Iterable[Span]) -> Span | None:
        return max(among, key=lambda span: _shared(said, piece.text[slice(*span)]), default=None)

    holding = (likest(s for s in spans if _holds(piece.text[slice(*s)], each)) for each in figures)
    chosen = [span for span in holding if span] or [likest(spans) or spans[0]]
    return min(start for start, _ in chosen), max(end for _, end in chosen)
