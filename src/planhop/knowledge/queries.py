"""What a query names: terms of the glossary, the user's own metadata values, and documents."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise, product
from pathlib import PurePath

from planhop.core.scope import Scope
from planhop.core.text import STOPWORDS, fold
from planhop.knowledge.index import Index, Source, StoredDocument
from planhop.knowledge.terms import phrase_pattern, phrases, terms
from planhop.knowledge.within import Within, is_date

_LEGAL_FORM = re.compile(
    r" (inc|corp|corporation|co|company|ltd|limited|plc|llc|ag|gmbh|sa|nv|group|holdings)$"
)

LONG = 100
"""Passages, from which on a document's name tells them apart better than their own words do."""

_MOST_NAMED = 3
_WORD = re.compile(r"(\w+)(?:['’]s)?")


class Glossary:
    """A term and its aliases all stand for each other. They match whole words, in any case."""

    def __init__(self, terms: Mapping[str, Sequence[str]]) -> None:
        others: defaultdict[str, dict[str, None]] = defaultdict(dict)
        for term, aliases in terms.items():
            group = [phrase.strip() for phrase in (term, *aliases) if phrase.strip()]
            for phrase, other in product(group, group):
                if other.lower() != phrase.lower():
                    others[phrase.lower()][other] = None
        longest_first = sorted(others, key=len, reverse=True)
        self._others = [tuple(others[phrase]) for phrase in longest_first]
        pattern = "|".join(f"({phrase_pattern(phrase)})" for phrase in longest_first)
        self._pattern = re.compile(pattern or "(?!)", re.IGNORECASE)

    def expand(self, text: str) -> str:
        """`text` with each term's aliases behind it: "capex (capital expenditures) in 2022"."""
        return self._pattern.sub(lambda match: f"{match[0]} ({', '.join(self._aliases(match))})", text)

    def _aliases(self, match: re.Match[str]) -> tuple[str, ...]:
        return self._others[(match.lastindex or 1) - 1]


class Vocabulary:
    """The user's fields, and the phrases that name their values."""

    def __init__(self, sources: Iterable[Source]) -> None:
        values: defaultdict[str, set[str]] = defaultdict(set)
        for source in sources:
            for field, value in source.fields.items():
                if terms(value):
                    values[field].add(value)
        self.fields = {field: sorted(found) for field, found in sorted(values.items())}
        self._by_phrase: defaultdict[str, set[tuple[str, str]]] = defaultdict(set)
        for field, found in self.fields.items():
            for value in found:
                key = " ".join(terms(value))
                self._by_phrase[key].add((field, value))
                self._by_phrase[_LEGAL_FORM.sub("", key)].add((field, value))
                if is_date(value):
                    self._by_phrase[value[:4]].add((field, value[:4]))

    def named_in(self, question: str) -> dict[str, tuple[str, ...]]:
        spaced = re.sub(r"(?i)\bfy(?=\d{4}\b)", "FY ", question)
        keys = {*phrases(question), *phrases(spaced), *_stopwords_as_names(question)}
        named: defaultdict[str, set[str]] = defaultdict(set)
        for key in keys & self._by_phrase.keys():
            for field, value in self._by_phrase[key]:
                named[field].add(value)
        return {field: tuple(sorted(values)) for field, values in sorted(named.items())}


def _stopwords_as_names(question: str) -> list[str]:
    """Company "A" and the "IT" department are named only in capitals, and not by a sentence's first word."""
    return [
        word.lower() for word in re.findall(r"(?<=[^.?!] )[A-Z]+\b", question) if word.lower() in STOPWORDS
    ]


async def narrowed(named: dict[str, tuple[str, ...]], index: Index, scope: Scope, within: Within) -> Within:
    """Adds one field at a time, names before years, and passes over one that would hide something named.

    So if B has no filing for 2021, "A and B in 2021" keeps both companies' filings of every year.
    """
    chosen: dict[str, tuple[str, ...]] = {}
    set_already = {field.lower() for field in (*within.where, *within.about)}
    for field in sorted(named.keys() - set_already, key=lambda field: (_has_digits(named[field]), field)):
        trial = chosen | {field: named[field]}
        if await _all_in_reach(trial, index, scope, within):
            chosen = trial
    return within.model_copy(update={"about": within.about | chosen})


async def _all_in_reach(
    about: dict[str, tuple[str, ...]], index: Index, scope: Scope, within: Within
) -> bool:
    for field, values in about.items():
        for value in values:
            update = {"about": within.about | about, "where": within.where | {field: (value,)}}
            if not await index.has_passages(scope, within.model_copy(update=update)):
                return False
    return True


def _has_digits(values: Sequence[str]) -> bool:
    return all(any(map(str.isdigit, value)) for value in values)


def documents_named_in(query: str, documents: Sequence[StoredDocument]) -> tuple[list[str], str]:
    """The few that fit best, and the query without their names. None if the query singles none out."""
    names = {each.name: _parts(each.name) for each in documents if each.passages >= LONG}
    holders = Counter(part for parts in names.values() for part in parts)
    telling = {
        part for part, count in holders.items() if not part.isdigit() and 3 * count <= max(len(names), 3)
    }
    asked = _asked(query, set(holders))
    groups: defaultdict[frozenset[str], list[str]] = defaultdict(list)
    for name, parts in names.items():
        groups[frozenset(parts & asked & telling)].append(name)
    chosen = []
    for own, group in groups.items():
        if own and not any(own < other for other in groups):
            most = max(len(names[name] & asked) for name in group)
            chosen += [name for name in group if len(names[name] & asked) == most]
    # A short document is never singled out, but nor is it hidden by a long one whose name fits no better.
    fits = [names[name] & asked for name in chosen]
    short = [each.name for each in documents if each.passages < LONG] if chosen else []
    alike = [name for name in short if any(fit <= _parts(name) for fit in fits)]
    if len(documents) < 2 or not 0 < len(chosen) <= _MOST_NAMED - len(alike):
        return [], query
    said = {part for name in chosen for part in names[name]} & telling
    rest = _WORD.sub(lambda word: "" if fold(word[1]) in said else word[0], query)
    return chosen + alike, " ".join(rest.split()) if _WORD.search(rest) else query


def _asked(query: str, parts: set[str]) -> set[str]:
    """File names run words together, so a capitalised word may be just the start of one."""
    written = _WORD.findall(query)[:200]
    words = [*map(fold, written)]
    pieces = re.findall(r"\d+|[^\W\d_]+", " ".join(words))
    years = {piece[-4:] if len(piece) > 2 else f"20{piece}" for piece in pieces if piece.isdigit()}
    starts = tuple(fold(word) for word in written[1:] if len(word) >= 3 and word[0].isupper())
    begun = {part for part in parts if part.startswith(starts)}
    return {*words, *pieces, *years, *map("".join, pairwise(words)), *begun}


def _parts(name: str) -> set[str]:
    parts = re.findall(r"[^\W_]{2,}", fold(PurePath(name).stem))
    return {*parts, *(year for part in parts for year in re.findall(r"\d{4}", part))}
