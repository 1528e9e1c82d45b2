"""Which products a name means: a title, some of its words, or a kind."""

from collections.abc import Sequence

import numpy as np

from planhop.shop.catalogue.filters import Having
from planhop.shop.catalogue.index import Mask, top
from planhop.shop.catalogue.inventory import Inventory
from planhop.shop.catalogue.lexicon import key_words, phrase, stem
from planhop.shop.catalogue.listings import COLOUR, CONTENT, KIND, SIZE, Listing, Offer


def offers_named(name: str, inventory: Inventory, shown: Sequence[Offer], most: int) -> list[Offer]:
    """One for each product that fits, in the colour named. If any of them was just shown, only those."""
    if titled := inventory.titled(name):
        return [_offer_of(each, "", shown) for each in titled[:most]]
    if name.lstrip("#") in {str(place) for place in range(1, len(shown) + 1)}:
        return [shown[int(name.lstrip("#")) - 1]]
    terms, rest = inventory.terms_in(name)
    colour = next((each.value for each in terms if each.facet == COLOUR), "")
    if not rest and all(each.facet == COLOUR for each in terms):
        return [each for each in shown if not colour or colour in each.traits(COLOUR)][:most]
    if not (listings := whole_titles(name, inventory)):
        fits = _fitting(name, inventory)
        seen = [each.listing for each in shown if fits[inventory.places[each.listing]]]
        listings = seen or inventory.index.listings(top(fits, [inventory.index.ratings], most))
    return [_offer_of(each, colour, shown) for each in [*dict.fromkeys(listings)][:most]]


def whole_titles(name: str, inventory: Inventory) -> list[Listing]:
    """The products whose title it is, but for a colour, a size or an article."""
    terms, rest = inventory.terms_in(name)
    if not rest:
        return []
    extra = {word for each in terms if each.facet in (COLOUR, SIZE) for word in phrase(each.value)}
    index = inventory.index
    covered = np.equal(index.title_words.count(phrase(name)), index.title_lengths)
    return index.listings(covered & index.title_words.all_of({*key_words(name)} - extra))


def is_a_kind(name: str, inventory: Inventory) -> bool:
    terms, rest = inventory.terms_in(name)
    return bool(terms) and not rest


def _fitting(name: str, inventory: Inventory) -> Mask:
    """Those of its kind, or with most of its words in their title. Its other words narrow them down."""
    index, (terms, rest) = inventory.index, inventory.terms_in(name)
    counts = index.title_words.count(words := {*map(stem, rest)})
    kinds = [each.value for each in terms if each.facet == KIND]
    traits = [
        index.matching([Having(each.facet, (each.value,))], sold_out_too=True).products
        | index.title_words.all_of(phrase(each.value))
        for each in sorted(terms, key=lambda each: each.facet != CONTENT)
    ]
    if kinds:
        fits = index.kinds.any_of(kinds[-1:]) | index.title_words.all_of(phrase(kinds[-1]))
    else:
        fits = counts * 2 > len(words) if words else traits[0]
    if fits.any():
        fits = fits & (counts == counts[fits].max())
    for narrower in (*traits, index.title_words.all_of(key_words(name)) if rest else fits):
        fits = fits & narrower if (fits & narrower).any() else fits
    return fits


def _offer_of(listing: Listing, colour: str, shown: Sequence[Offer]) -> Offer:
    offers = [*(each for each in shown if each.listing is listing), *listing.in_stock(), *listing.offers]
    return next((each for each in offers if colour in each.traits(COLOUR)), offers[0])
