"""The few sentences that a small model is shown, since on a CPU every token that it reads costs time."""

from collections import defaultdict
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from math import inf

from planhop.core.bands import band_holding
from planhop.core.evidence import Evidence, Span
from planhop.core.plan import SEARCH, TABLES
from planhop.core.quantities import find_quantities
from planhop.core.text import sentence_spans
from planhop.knowledge.passage import with_context
from planhop.knowledge.terms import matches
from planhop.models.chat import estimate_tokens
from planhop.roles.sources import Section, label_of

Score = Callable[[str, Sequence[str]], Awaitable[list[float]]]

MOST_TOKENS = 1300
TOKENS_A_SEARCH = 260
_WHOLE = 260
"""Characters, up to which a passage is not taken apart."""
_SHORTEST = 90
_MOST_SCORED = 100
_FAR_BEHIND = 9
_LABEL_TOKENS = 8
_OPENING = 1.5
"""A passage's first sentence tends to say what its subject is."""


async def excerpted(sections: Sequence[Section], score: Score) -> list[Section]:
    """The searches lose all but their best sentences. So do whole documents, if they are too many."""
    steps = [
        each for each in sections if each.record and each.evidence and each.record.step.use != "documents"
    ]
    ahead = [piece for each in sections if not each.record for piece in each.evidence]
    if any(each.record and each.record.step.use == TABLES for each in sections):
        ahead = [piece for piece in ahead if piece.kind != "row"]  # or it would add up those few
    searches = [each for each in steps if each.is_ranked]
    if not steps and ahead:
        steps = searches = [replace(sections[0], evidence=ahead)]
    share = TOKENS_A_SEARCH * (len(searches) + 1) // (2 * max(len(searches), 1))
    kept = []
    for section in steps:
        pieces = section.evidence
        documents = dict.fromkeys(piece.document for piece in pieces if piece.passage_id)
        is_each = section.record and section.record.step.each and section.is_ranked
        if is_each or (len(documents) > 1 and section not in searches and _tokens(pieces) > MOST_TOKENS):
            own = [[piece for piece in pieces if piece.document == name] for name in documents]
            room = min(share, MOST_TOKENS // max(len(own), 1))
            pieces = [piece for each in own for piece in await _best(section.query, each, room, score)]
        elif section in searches:
            extra = ahead if section is searches[-1] and section.record else []
            pieces = await _best(section.query, [*pieces, *extra], share, score, _lag(section))
        else:
            pieces = [piece.model_copy(update={"span": None}) for piece in pieces]
        kept.append(replace(section, heading="", evidence=pieces))
    return kept


def _lag(section: Section) -> float:
    """How far behind the best a sentence may be. A bare search has to hold every hop, however unlike."""
    return inf if section.record and section.record.step.use == SEARCH else _FAR_BEHIND


def _tokens(pieces: Sequence[Evidence]) -> int:
    return sum(estimate_tokens(piece.text) + 4 for piece in pieces)


async def _best(
    query: str, pieces: Sequence[Evidence], tokens: int, score: Score, lag: float = _FAR_BEHIND
) -> list[Evidence]:
    """In reading order within each passage, with neighbours joined. A guess's own sentence always stays."""
    pieces = list({(piece.document, piece.text): piece for piece in reversed(pieces)}.values())[::-1]
    pieces = _without_other_bands(query, pieces)
    parts = [(n, span) for n, piece in enumerate(pieces) for span in _parts(piece)][:_MOST_SCORED]
    texts = [
        with_context(pieces[n].text[slice(*span)], pieces[n].title, *pieces[n].location.split(" > "))
        for n, span in parts
    ]
    places = list(dict.fromkeys((piece.document, piece.page) for piece in pieces))
    worth = [
        own
        + match
        - 0.4 * places.index((pieces[n].document, pieces[n].page))
        + 20 * _is_quoted(pieces[n], span)
        + _OPENING * (span[0] == 0)
        for (n, span), own, match in zip(parts, await score(query, texts), matches(query, texts), strict=True)
    ]
    floor = max(
        (each for each, (n, s) in zip(worth, parts, strict=True) if not _is_quoted(pieces[n], s)), default=0
    )
    chosen: list[tuple[int, Span]] = []
    for value, (n, span) in sorted(zip(worth, parts, strict=True), reverse=True):
        size = estimate_tokens(pieces[n].text[slice(*span)]) * 3 // 4
        size += _LABEL_TOKENS * all(n != other for other, _ in chosen)
        if not chosen or (size <= tokens and value > floor - lag):
            chosen.append((n, span))
            tokens -= size
    joined: list[tuple[int, Span]] = []
    for n, (start, end) in sorted(chosen):
        if joined and joined[-1][0] == n and not pieces[n].text[joined[-1][1][1] : start].strip():
            start = joined.pop()[1][0]
        joined.append((n, (start, end)))
    return [pieces[n].quoting(span) for n, span in joined]


def _without_other_bands(query: str, pieces: Sequence[Evidence]) -> list[Evidence]:
    """Of a table of bands, as of delivery charges by an order's value, only the row that holds the figure.

    Neither the reranker nor a small model can tell which that is.
    """
    tables = defaultdict(list)
    for piece in sorted(pieces, key=lambda each: (len(each.location), each.location)):  # by row number
        if piece.kind == "row" and piece.passage_id:
            tables[piece.document, piece.page, label_of(piece)].append(piece)
    asked, others = find_quantities(query), []
    for rows in tables.values() if len(asked) == 1 else ():
        labels = [row.text.partition("; ")[0].rpartition(": ")[2] for row in rows]
        if (place := band_holding(asked[0], labels)) is not None:
            others += [*rows[:place], *rows[place + 1 :]]
    return [piece for piece in pieces if piece not in others]


def _is_quoted(piece: Evidence, span: Span) -> bool:
    return bool(piece.span and piece.span[0] < span[1] and span[0] < piece.span[1])


def _parts(piece: Evidence) -> list[Span]:
    """Rows and code stay whole, and short lines, as of a list, stay together."""
    if piece.kind != "passage" or len(piece.text) <= _WHOLE or "```" in piece.text:
        return [(0, len(piece.text))]
    parts: list[Span] = []
    for start, end in sentence_spans(piece.text):
        joins = parts and (parts[-1][1] - parts[-1][0] < _SHORTEST) and end - parts[-1][0] <= 2 * _WHOLE
        parts.append((parts.pop()[0] if joins else start, end))
    return parts
