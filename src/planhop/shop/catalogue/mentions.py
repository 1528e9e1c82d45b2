"""Which products a message means: by name ("the retinol serum"), or by pointing ("the second one")."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from planhop.shop.catalogue import lexicon
from planhop.shop.catalogue.filters import Having
from planhop.shop.catalogue.index import Mask
from planhop.shop.catalogue.lexicon import longest_at, stem, tokens
from planhop.shop.catalogue.listings import COLOUR, CONTENT, KIND, Listing, Offer
from planhop.shop.catalogue.shelf import Shelf

_PLACES = {"first": 0, "second": 1, "third": 2, "fourth": 3, "fifth": 4, "sixth": 5, "last": -1}
_PLACES |= {"1st": 0, "2nd": 1, "3rd": 2, "4th": 3, "5th": 4, "6th": 5}
_COUNTS = {"two": 2, "three": 3, "four": 4, "2": 2, "3": 3, "4": 4}
_PLACE = re.compile(
    rf"(?:^|\b(?:the|and|or|vs|with|compare) )({'|'.join(_PLACES)})\b(?: ({'|'.join(_COUNTS)})\b)?"
    r"(?! (?:time|day|date|week|month|year|order|thing))|(?:\bnumber |#)([1-9])\b"
)
_ALL_OF_THEM = re.compile(r"\b(?:them|these|those|both|they|the two|which (?:one|is|of))\b")
_THAT_ONE = re.compile(r"\b(?:it|its|this|that one|that\W*$)")


@dataclass(frozen=True)
class Mention:
    listings: tuple[Listing, ...]
    """Every product that these words fit."""
    start: int
    end: int
    colour: str = ""
    by_name: bool = False
    """It holds the product's own name, and does not only describe it."""
    plural: bool = False

    def offer_of(self, listing: Listing) -> Offer:
        offers = [*listing.in_stock(), *listing.offers]
        return next((offer for offer in offers if self.colour in offer.traits(COLOUR)), offers[0])


def mentions_in(text: str, shelf: Shelf) -> Iterator[Mention]:
    """Their places are those in `tokens(text)`."""
    words, at = tokens(text), 0
    stems = tuple(map(stem, words))
    while at < len(words):
        mention = _mention_at(words, stems, at, text, shelf)
        at = mention.end if mention else at + 1
        if mention:
            yield mention


def _mention_at(
    words: list[str], stems: tuple[str, ...], start: int, text: str, shelf: Shelf
) -> Mention | None:
    """The longest run of words that all fit some product's title, kind, colour or material."""
    if words[start] in lexicon.FILLER:
        return None
    index, end = shelf.index, start
    fits, colour, has_thing = np.ones(len(shelf.listings), np.bool_), "", False
    while end < len(words):
        term, after = longest_at(stems, end, shelf.terms) or (None, end + 1)
        titled, described = fits & index.title_words.all_of(stems[end:after]), np.zeros_like(fits)
        if term and term.facet in (KIND, COLOUR, CONTENT) and not has_thing:
            described = fits & index.matching([Having(term.facet, (term.value,))], sold_out_too=True).products
        if not (titled.any() or described.any()) or (has_thing and words[end] in lexicon.FILLER):
            break
        is_kind = bool(term and term.facet == KIND)
        fits, end = described if (is_kind and described.any()) or not titled.any() else titled, after
        colour = term.value if term and term.facet == COLOUR else colour
        has_thing = has_thing or is_kind
    if not (said := stems[start:end]):
        return None
    whole = np.equal(index.title_words.count(said), index.title_lengths)
    named = fits & _named(said, whole, text, shelf)
    if not (named.any() or has_thing):
        return None
    listings = tuple(index.listings(next(each for each in (named & whole, named, fits) if each.any())))
    return Mention(listings, start, end, colour, bool(named.any()), plural=words[end - 1] != stems[end - 1])


def _named(said: tuple[str, ...], whole: Mask, text: str, shelf: Shelf) -> Mask:
    """By a title's first word, with more of the title or with a capital: "the Harbour"."""

    def suffices(first: str) -> bool:
        more = any(word != first and (word,) not in lexicon.COLOURS for word in said)
        return more or bool(re.search(rf"\w {re.escape(first.capitalize())}\b", text))

    index, terms = shelf.index, [word for word in said if (word,) in shelf.terms]
    in_full = index.first_words.any_of(terms) & whole & (index.title_lengths > 1)
    return in_full | index.first_words.any_of(word for word in said if word not in terms and suffices(word))


def pointed_at(text: str, shown: Sequence[Sequence[Offer]]) -> list[Offer]:
    """ "The second one", "the first two". `shown` has each earlier reply's products, newest first."""
    places: list[int] = []
    for place, count, number in _PLACE.findall(text.lower()):
        first, many = _PLACES[place] if place else int(number) - 1, _COUNTS.get(count, 1)
        places += range(-many, 0) if first < 0 else range(first, first + many)
    longest = max(shown, key=len, default=())
    cards = next((each for each in shown if len(each) > max([1, *places])), longest)
    return [*dict.fromkeys(cards[place] for place in places if -len(cards) <= place < len(cards))]


def points_by_place(text: str) -> bool:
    return bool(_PLACE.search(text.lower()))


def without_places(text: str) -> str:
    return _PLACE.sub(" | ", text.lower())


def referred_to(text: str, shown: Sequence[Sequence[Offer]]) -> list[Offer]:
    """By place, or by a pronoun. "It" is the first product of the last reply."""
    if points_by_place(text) or not shown:
        return pointed_at(text, shown)
    if _ALL_OF_THEM.search(text.lower()):
        return [*shown[0]]
    return [*shown[0][:1]] if _THAT_ONE.search(text.lower()) else []
