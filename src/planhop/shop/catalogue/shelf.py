"""The products at one moment, and the words that they can be asked for by."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from planhop.shop.catalogue import lexicon
from planhop.shop.catalogue.index import Index, Postings
from planhop.shop.catalogue.lexicon import Phrase, phrase
from planhop.shop.catalogue.listings import (
    CLAIM,
    COLOUR,
    CONTENT,
    GENDER,
    KIND,
    OCCASION,
    Listing,
    Offer,
    content_name,
    title_key,
)
from planhop.shop.products import Product

SKIN_TYPE, CONCERN = "skin type", "concern"
DOCUMENT = "product/"
"""With a product's id, its name in the index and in citations."""

_PLAIN_FACETS = (SKIN_TYPE, OCCASION, CONCERN, "texture", "pattern", "brand")
"""Attributes whose values mean the same in a request. Not so "warm", which may be a product's climate."""
_OTHER_WORDS = {
    (OCCASION, "work"): "office, interview, job interview, business, meeting",
    (OCCASION, "party"): "date night, night out, dinner, cocktail, evening",
    (OCCASION, "formal"): "gala, black tie, funeral",
    (OCCASION, "outdoor"): "outdoors, camping",
    (OCCASION, "sport"): "gym, workout, exercise",
    (OCCASION, "summer"): "beach",
    (OCCASION, "travel"): "trip, holiday, vacation, flight",
    (CONCERN, "fine lines"): "wrinkles, ageing, aging, anti ageing, anti aging",
    (CONCERN, "blemishes"): "acne, pimples, breakouts, blackheads, get spots, getting spots, for spots",
    (CONCERN, "dullness"): "dull",
    (CONCERN, "dryness"): "dehydrated, flaky",
    (CONCERN, "shine"): "shiny",
}
"""For a value of an attribute, if the shop has it."""


class Term(NamedTuple):
    facet: str
    value: str


class Shelf:
    def __init__(self, products: Iterable[Product], earlier: "Shelf | None" = None) -> None:
        """Products that are as they were on the `earlier` shelf are not read again."""
        known = earlier.by_product if earlier else {}
        self.listings = tuple(
            same if (same := known.get(product.id)) and same.product == product else Listing(product)
            for product in products
            if product.variants
        )
        self.offers = tuple(offer for listing in self.listings for offer in listing.offers)
        self.currency = self.listings[0].product.currency if self.listings else "USD"
        self.kinds = frozenset(kind for listing in self.listings for kind in listing.kinds)
        self.sizes = frozenset(offer.size for offer in self.offers if offer.size)
        self.colours = frozenset(colour for offer in self.offers for colour in offer.colours)
        self.by_product: dict[str, Listing] = {listing.product.id: listing for listing in self.listings}
        self.places = {listing: place for place, listing in enumerate(self.listings)}
        self.by_variant = {offer.variant.id: offer for offer in self.offers}
        self.slots = frozenset(listing.slot for listing in self.listings if listing.slot)
        self.contents = frozenset(each for listing in self.listings for each in listing.traits[CONTENT])
        self.categories = Counter(p[-1].lower() for e in self.listings for p in e.product.categories[:1] if p)
        self.index = Index(self.listings, self.offers)
        self.words = self.index.words.places.keys()
        self._titles = Postings([title_key(listing.title)] for listing in self.listings)
        self.attributes = self._attributes()
        self.terms = self._terms()

    def titled(self, text: str) -> list[Listing]:
        """The products whose title is the whole text."""
        return self.index.listings(self._titles.any_of([title_key(text)]))

    def offers_in(self, about: Sequence[str]) -> list[Offer]:
        """The products that a reply showed as cards, or else those that it cited."""
        cards = [self.by_variant[each] for each in about if each in self.by_variant]
        cited = (self.by_product.get(each.removeprefix(DOCUMENT)) for each in about if DOCUMENT in each)
        return cards or [listing.offers[0] for listing in cited if listing]

    def _attributes(self) -> dict[str, set[str]]:
        """Every value of every attribute, and of the options beside colour and size."""
        values: defaultdict[str, set[str]] = defaultdict(set)
        for listing in self.listings:
            for name in listing.product.attributes:
                values[name] |= listing.traits[name]
        for offer in self.offers:
            for name, value in offer.variant.options.items():
                if name not in ("color", "colour") and "size" not in name:
                    values[name].add(value.lower())
        return dict(values)

    def _terms(self) -> dict[Phrase, Term]:
        """Where a phrase has two meanings, the later one here holds."""
        own = [Term(name, value) for name in _PLAIN_FACETS for value in self.attributes.get(name, ())]
        own += [Term(KIND, kind) for kind in self.kinds]
        own += [Term(CONTENT, content_name(value)) for each in self.listings for value in each.contents]
        own += [Term(COLOUR, colour) for colour in self.colours]
        terms = {
            phrase(other): Term(facet, value)
            for (facet, value), others in _OTHER_WORDS.items()
            if value in self.attributes.get(facet, ())
            for other in others.split(", ")
        }
        terms |= {phrase(t.value): t for t in sorted(own) if not lexicon.FILLER.issuperset(t.value.split())}
        for facet, names in (
            (CONTENT, lexicon.CONTENTS),
            (CLAIM, lexicon.CLAIMS),
            (GENDER, lexicon.GENDERS),
            (KIND, lexicon.THINGS),
            (COLOUR, lexicon.COLOURS if self.colours else {}),
        ):
            terms |= {words: Term(facet, name) for words, name in names.items()}
        if "moisturisers" in self.kinds:
            terms[("cream",)] = Term(KIND, "moisturisers")
        for name, values in self.attributes.items():
            terms |= {(*phrase(name), ":", *phrase(value)): Term(name, value) for value in values}
        return terms
