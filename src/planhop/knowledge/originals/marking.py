"""Finds a quote among a page's characters.

A reader joins lines and hyphenated words, and writes a table's row out with its headings. So only letters and
digits are compared, and a row is found as cells that stand on one line.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple
from unicodedata import normalize

Span = tuple[int, int]
Band = Callable[[int], tuple[float, float]]
"""Where the line of the character at an index begins and ends, across the direction of writing."""

_SHORTEST_PIECE = 12
_ENOUGH = 0.6
"""The share of a quote that must be found. Less is more likely another sentence."""
_MOST_PLACES = 300
_RAISED = re.compile(r"\^(\([^()]*\)|\S+)")


class Quote(NamedTuple):
    text: str
    """The whole passage, which tells two places with the same words apart."""
    span: Span
    cells: Sequence[Span] = ()
    twins: int = 0
    """How many passages before it on its page say just the same."""


@dataclass(frozen=True)
class _Letters:
    text: str
    origins: list[int]
    """Of each letter, its index in what was written."""
    written: str

    def places(self, wanted: str) -> Iterator[int]:
        at = -1
        for _ in range(_MOST_PLACES):
            if not wanted or (at := self.text.find(wanted, at + 1)) < 0:
                return
            yield at

    def parts_at(self, at: int) -> bool:
        """Whether a word or a figure begins at this letter. The 749 of 1,749 does not."""
        if not 0 < at < len(self.text):
            return True
        between = self.written[self.origins[at - 1] + 1 : self.origins[at]]
        if between in ("", ",", "."):
            digits = self.text[at - 1].isdigit() + self.text[at].isdigit()
            return digits == 1 or (bool(between) and not digits)
        return True

    def span(self, start: int, end: int) -> Span:
        """In what was written, with the brackets and stops that cling to it."""
        first, last = self.origins[start], self.origins[end - 1] + 1
        while first and self.written[first - 1] in "($€£¥“‘-−":
            first -= 1
        while last < len(self.written) and self.written[last] in ")%.”’!?":
            last += 1
        return first, last


def _letters(written: str) -> _Letters:
    pairs = [
        (letter, at)
        for at, character in enumerate(written)
        for letter in normalize("NFKD", character).casefold()
        if letter.isalnum()
    ]
    return _Letters("".join(letter for letter, _ in pairs), [at for _, at in pairs], written)


def find_quote(quote: Quote, written: str, band: Band) -> list[Span]:
    """The parts of `written` to mark; none if the quote is not there."""
    page = _letters(written)
    found = _in_row(quote, page, band) if quote.cells else _in_prose(quote, page)
    return [page.span(*each) for each in found]


def _in_prose(quote: Quote, page: _Letters) -> list[Span]:
    """Piece by piece, as a footnote, a running head or another column may stand in the middle."""
    start, end = quote.span
    passage = _letters(quote.text).text
    at, end = len(_letters(quote.text[:start]).text), len(_letters(quote.text[:end]).text)
    length, shortest = end - at, min(_SHORTEST_PIECE, end - at)
    found: list[Span] = []
    while at < end:
        fits = {
            place: (
                _shared(page.text[place:], passage[at:])
                + _shared(page.text[:place][::-1], passage[:at][::-1]),
                page.parts_at(place) + page.parts_at(place + end - at),
            )
            for place in page.places(passage[at : at + shortest])
        }
        if not fits:
            at += 1
            continue
        most = max(fits.values())
        best = [place for place, fit in fits.items() if fit == most]
        if found:
            place = min(best, key=lambda place: abs(place - found[-1][1]))
        else:
            place = best[min(quote.twins, len(best) - 1)]
        size = _shared(page.text[place:], passage[at:end])
        found.append((place, place + size))
        at += size
    return found if sum(last - first for first, last in found) >= _ENOUGH * length else []


def _shared(one: str, other: str) -> int:
    differences = (at for at, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differences, min(len(one), len(other)))


def _in_row(quote: Quote, page: _Letters, band: Band) -> list[Span]:
    places = [_cell_places(quote.text[start:end], page) for start, end in quote.cells]
    bands = {
        span: (min(ends := (*band(page.origins[span[0]]), *band(page.origins[span[1] - 1]))), max(ends))
        for spans in places
        for span in spans
    }

    def on_the_line_of(anchor: Span) -> dict[int, Span]:
        low, high = band(page.origins[anchor[1] - 1])
        row: dict[int, Span] = {}
        for cell, spans in enumerate(places):
            free = (s for s in spans if all(s[1] <= first or last <= s[0] for first, last in row.values()))
            if span := next((s for s in free if bands[s][0] <= (low + high) / 2 <= bands[s][1]), None):
                row[cell] = span
        return row

    def weight(row: dict[int, Span]) -> tuple[int, int]:
        return len(row), sum(last - first for first, last in row.values())

    rows = {tuple(row.values()): row for row in map(on_the_line_of, sorted(bands)[: 10 * _MOST_PLACES])}
    most = max(map(weight, rows.values()), default=(0, 0))
    filled = {cell for cell, (start, end) in enumerate(quote.cells) if _letters(quote.text[start:end]).text}
    if not most[0] or most[0] < _ENOUGH * len(filled):
        return []
    best = [row for row in rows.values() if weight(row) == most]
    if len(best) > 1 and most[0] < len(filled):
        # The cell that tells these rows apart is on a line of its own, or else a mark would be a guess.
        strays = [start for cell in filled - best[0].keys() for start, _ in places[cell]]
        if not strays:
            return []
        best = [min(best, key=lambda row: min(abs(span[0] - at) for span in row.values() for at in strays))]
    row = best[min(quote.twins, len(best) - 1)]
    start, end = quote.span
    quoted = [
        span for cell, span in row.items() if quote.cells[cell][0] < end and start < quote.cells[cell][1]
    ]
    return quoted or [*row.values()]


def _cell_places(cell: str, page: _Letters) -> list[Span]:
    """A label may have gained the label above it, and a footnote's mark may stand elsewhere in the text."""
    found: list[Span] = []
    for words in (each.split() for each in dict.fromkeys((cell, _RAISED.sub("", cell)))):
        for first in range(len(words)):
            wanted = _letters(" ".join(words[first:])).text
            spans = ((at, at + len(wanted)) for at in page.places(wanted))
            if whole := [span for span in spans if all(map(page.parts_at, span))]:
                found += whole
                break
    return sorted(found, key=lambda span: span[0] - span[1])
