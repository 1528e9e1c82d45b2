"""Makes one ranking out of those by keywords, by vector, by title and by a row's label."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import zip_longest
from pathlib import PurePath

from planhop.knowledge.passage import Passage
from planhop.knowledge.terms import label_matches, matches, terms

_DAMPING = 10
"""Smaller than the customary 60, so that the best of any one ranking is still reranked."""
_TITLE_WEIGHT = 2
"""Being named counts as much as coming first in both other rankings."""
_LABEL_WEIGHT, _ROWS_NAMED = 1.5, 4
_LOGITS_A_LABEL_TERM, _LABEL_TERMS = 2, 3


def fuse(
    by_keywords: Sequence[Passage],
    by_vector: Sequence[Passage],
    by_title: Sequence[Passage],
    by_label: Sequence[Passage],
) -> list[Passage]:
    """Reciprocal rank fusion. What one document holds in two collections is given once."""
    scores: defaultdict[str, float] = defaultdict(float)
    passages: dict[str, Passage] = {}
    rankings = (by_keywords, 1), (by_vector, 1), (by_title, _TITLE_WEIGHT), (by_label, _LABEL_WEIGHT)
    for ranking, weight in rankings:
        for rank, passage in enumerate(ranking, start=1):
            scores[passage.id] += weight / (_DAMPING + rank)
            passages[passage.id] = passage
    return distinct([passages[key] for key in sorted(scores, key=lambda key: -scores[key])])


def in_turns(rankings: Sequence[Sequence[Passage]]) -> list[Passage]:
    """For rankings of different documents, which only the reranker can weigh against each other."""
    return distinct([passage for turn in zip_longest(*rankings) for passage in turn if passage])


def distinct(passages: Sequence[Passage]) -> list[Passage]:
    first: dict[object, Passage] = {}
    for passage in passages:
        first.setdefault((passage.document, passage.page, passage.location, passage.text), passage)
    return list(first.values())


def without_copies(passages: Sequence[Passage]) -> tuple[list[Passage], set[str]]:
    """Each text once, and the documents that gave only copies. A title of its own sets a text apart."""
    first: dict[object, Passage] = {}
    for passage in passages:
        is_files_name = terms(passage.title) == terms(PurePath(passage.document).stem)
        first.setdefault(("" if is_files_name else passage.title, passage.location, passage.text), passage)
    kept = list(first.values())
    return kept, {each.document for each in passages} - {each.document for each in kept}


def rank_labels(query: str, passages: Sequence[Passage]) -> list[Passage]:
    """The few rows that `query` names best. Their table's headings make all rows look alike to a search."""
    counts = label_matches(query, [each.label for each in passages])
    named = sorted(
        (pair for pair in zip(counts, passages, strict=True) if pair[0]), key=lambda pair: -pair[0]
    )
    return distinct([passage for _, passage in named])[:_ROWS_NAMED]


def rank_scored(query: str, passages: Sequence[Passage]) -> list[Passage]:
    """By the reranker's score. The query's rarer words count beside it, and so does naming a row."""
    words = matches(query, [each.in_context for each in passages])
    labels = label_matches(query, [each.label for each in passages])
    worth = [
        each.score + own + _LOGITS_A_LABEL_TERM * min(named, _LABEL_TERMS)
        for each, own, named in zip(passages, words, labels, strict=True)
    ]
    return [each for _, each in sorted(zip(worth, passages, strict=True), key=lambda pair: -pair[0])]


def rank_titles(query: str, openings: Mapping[str, Sequence[Passage]]) -> list[Passage]:
    """The openings of the documents that `query` names, the surest first.

    A title inside a longer one that is also named does not count. Nor does a single word in lower case
    in a query that has capitals: "the director of Jaws" does not name a page called "Director".
    """
    capitalised = {term for word in query.split()[1:] if not word.islower() for term in terms(word)}
    capitalised |= set(terms(" ".join(query.split()[:1])))
    uses_capitals = not query[1:].islower()
    named = [
        key
        for key in openings
        if not any(key != other and f" {key} " in f" {other} " for other in openings)
        and (" " in key or key in capitalised or not uses_capitals)
    ]
    named.sort(key=lambda key: (capitalised.isdisjoint(key.split()), -len(key), key))
    places = {key: place for place, key in enumerate(named)}
    ranked = [(turn, places[key], passage) for key in named for turn, passage in enumerate(openings[key])]
    return [passage for _, _, passage in sorted(ranked, key=lambda item: item[:2])]
