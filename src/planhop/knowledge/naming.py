"""Which long documents a query means by their file names, as "Alder in FY22" means alder_2022.pdf."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import pairwise
from pathlib import PurePath

from planhop.core.text import fold
from planhop.knowledge.index import StoredDocument

LONG = 100
"""Passages, from which on a document's name tells them apart better than their own words do."""

_MOST_NAMED = 3
_WORD = re.compile(r"(\w+)(?:['’]s)?")


def named_in(query: str, documents: Sequence[StoredDocument]) -> tuple[list[str], str]:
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
    if len(documents) < 2 or not 0 < len(chosen) <= _MOST_NAMED:
        return [], query
    said = {part for name in chosen for part in names[name]} & telling
    rest = _WORD.sub(lambda word: "" if fold(word[1]) in said else word[0], query)
    return chosen, " ".join(rest.split()) if _WORD.search(rest) else query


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
