"""What is remembered of a customer, as filters. Whatever a message says overrules them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from planhop.shop.catalogue.filters import Filter, Having, PriceLimit, rules_out, wanted
from planhop.shop.catalogue.index import Matches
from planhop.shop.catalogue.lexicon import LETTER_SIZES
from planhop.shop.catalogue.listings import COLOUR, CONTENT, GENDER, SIZE
from planhop.shop.catalogue.prices import limits_in
from planhop.shop.catalogue.shelf import SKIN_TYPE, Shelf
from planhop.shop.catalogue.traits import Reading
from planhop.shop.catalogue.wishes import Wish

_OF_ANOTHER = re.compile(
    r"\b(?:wife|husband|partner|\w*friend|mum|mom|mother|dad|father|sister|brother|son|daughter)"
)
_LIKING = re.compile(r"\b(?:like|love|prefer|favou?rite|always)\b")
_OWN_GENDER = re.compile(r"\bi(?:'m| am) an? (?:wo)?man\b|(?:wo)?men'?s(?:wear)?\b")
_ALLERGY = re.compile(r"allergic to (.+)")
_FEET = re.compile(r"\b(?:shoe|boot|sneaker|trainer|foot|feet)")


@dataclass(frozen=True)
class Preferences:
    filters: tuple[Filter, ...] = ()
    liked: frozenset[str] = frozenset()
    """Colours. They rank, and rule nothing out."""

    def bearing_on(self, wish: Wish, offers: Matches) -> list[Filter]:
        """Those that the wish leaves open, and that rule out at least one of `offers`."""
        open_ = [] if wish.for_someone_else else [f for f in self.filters if not _is_overruled(f, wish)]
        return [each for each in open_ if len(offers.where([each])) < len(offers)]

    def colours_for(self, wish: Wish) -> frozenset[str]:
        overruled = wish.for_someone_else or wanted(wish.filters, COLOUR) or COLOUR in wish.freed
        return frozenset() if overruled else self.liked

    def size_in(self, system: str) -> str:
        sizes = (each for each in self.filters if isinstance(each, Having) and each.size_system == system)
        return next((each.values[0] for each in sizes if each.facet == SIZE), "")


def is_avoided_content(each: Filter) -> bool:
    """It may be an allergy, so it is never offered for relaxing."""
    return each.facet == CONTENT and rules_out(each)


def _is_overruled(remembered: Filter, wish: Wish) -> bool:
    if isinstance(remembered, Having) and remembered.negated:
        asked = not set(wanted(wish.filters, remembered.facet)).isdisjoint(remembered.values)
        return asked or (remembered.facet in wish.freed and not is_avoided_content(remembered))
    return remembered.facet in wish.freed or any(each.facet == remembered.facet for each in wish.filters)


def preferences_in(facts: Sequence[str], shelf: Shelf) -> Preferences:
    """`facts` come oldest first, and a newer one holds."""
    filters: dict[object, Filter] = {}
    liked: set[str] = set()
    for fact in (fact.lower().replace("’", "'") for fact in facts):
        if _OF_ANOTHER.search(fact):
            continue
        reading = Reading(fact, shelf)
        for each in _filters_in(fact, reading, shelf):
            if isinstance(each, Having):
                filters[each.facet, each.values if each.negated else each.size_system] = each
            else:
                filters[each.facet] = each
        if _LIKING.search(fact):
            liked.update(wanted(reading.filters, COLOUR))
    return Preferences(tuple(filters.values()), frozenset(liked))


def _filters_in(fact: str, reading: Reading, shelf: Shelf) -> Iterator[Filter]:
    if re.search(r"\b(?:budget|spend)", fact):
        limits = (each for each in limits_in(fact, shelf.currency)[0] if isinstance(each, PriceLimit))
        yield from (each for each in limits if each.currency == shelf.currency)
    allergy = _ALLERGY.search(fact)
    for each in reading.filters:
        if each.negated and each.facet in (COLOUR, CONTENT):
            yield from (replace(each, values=(value,)) for value in each.values)
        elif each.negated or allergy:
            continue
        elif each.facet == SKIN_TYPE or (each.facet == GENDER and _OWN_GENDER.search(fact)):
            yield each
        elif each.facet == SIZE and re.search(r"\b(?:size|wear|i'm an?|i am an?)\b", fact):
            numbered = "shoes" if _FEET.search(fact) else "numbers"
            yield replace(each, size_system="letters" if each.values[0] in LETTER_SIZES else numbered)
    if allergy:  # "allergic to tea tree" must rule out "tea tree oil"
        for allergen in filter(None, re.split(r",| and | or ", allergy[1])):
            like = (
                name
                for name in sorted(shelf.contents)
                if re.search(rf"\b{re.escape(allergen.strip(' .'))}\b", name)
            )
            yield from (Having(CONTENT, (name,), negated=True) for name in like if not reading.filters)
