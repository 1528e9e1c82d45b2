"""The products at one moment, the words that they can be asked for by, and which of them a name means."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from planhop.core.text import STOPWORDS
from planhop.shop.catalogue import lexicon
from planhop.shop.catalogue.filters import Having
from planhop.shop.catalogue.index import Index, Mask, Postings, top
from planhop.shop.catalogue.lexicon import Phrase, key_words, longest_at, phrase, stem, tokens
from planhop.shop.catalogue.listings import (
    CLAIM,
    COLOUR,
    CONTENT,
    GENDER,
    KIND,
    OCCASION,
    ON_SALE,
    REDUCTION,
    SIZE,
    Listing,
    Offer,
    content_name,
    title_key,
)
from planhop.shop.commerce import Product

SKIN_TYPE, CONCERN = "skin type", "concern"
DOCUMENT = "product/"
"""With a product's id, its name in the index and in citations."""

_PLAIN_FACETS = (SKIN_TYPE, OCCASION, CONCERN, "texture", "pattern", "brand")
"""Attributes whose values mean the same on their own. Not so "warm", which may be a product's climate."""
_OTHER_WORDS = {
    (OCCASION, "work"): "office, interview, job interview, business, meeting",
    (OCCASION, "party"): "date night, night out, dinner, cocktail, evening",
    (OCCASION, "formal"): "gala, black tie, funeral",
    (OCCASION, "outdoor"): "outdoors, camping",
    (OCCASION, "sport"): "gym, workout, exercise",
    (OCCASION, "summer"): "beach",
    (OCCASION, "travel"): "trip, holiday, vacation, flight",
    (CONCERN, "fine lines"): "wrinkles, ageing, aging, anti ageing, anti aging",
    (CONCERN, "blemishes"): "acne, pimples, breakouts, blackheads",
    (CONCERN, "dullness"): "dull",
    (CONCERN, "dryness"): "dehydrated, flaky",
    (CONCERN, "shine"): "shiny",
}
"""Synonyms of an attribute's value, if the shop has it."""
_MOST_TOLD = 60
_FEW = 8


class Term(NamedTuple):
    facet: str
    value: str


class Inventory:
    def __init__(self, products: Iterable[Product], earlier: "Inventory | None" = None) -> None:
        """Products that are as they were on the `earlier` inventory are not read again."""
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
        self.options = frozenset(name for offer in self.offers for name in offer.other_options)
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

    def terms_in(self, text: str) -> tuple[list[Term], list[str]]:
        """The terms in a name such as "green quilted jacket", and its other words."""
        name, _, value = (part.strip().lower() for part in text.partition(":"))
        if value in self.attributes.get(name, ()) and name not in (GENDER, CONTENT):
            return [Term(name, value)], []
        words = [each for each in tokens(text) if each[0].isalnum()]
        stems, terms, rest, at = tuple(map(stem, words)), [], [], 0
        while at < len(words):
            if found := longest_at(stems, at, self.terms):
                terms.append(found[0])
            elif words[at] not in STOPWORDS:
                rest.append(words[at])
            at = found[1] if found else at + 1
        facets = {word for each in terms for word in phrase(each.facet)}  # as in "size M" and "dry skin"
        return terms, [word for word in rest if stem(word) not in facets]

    @cached_property
    def overview(self) -> str:
        """What a model is told of it."""
        short = {name: sorted(v for v in own if len(v) <= 30) for name, own in self.attributes.items()}
        rows = {
            "kinds": [name for name, _ in self.categories.most_common(_MOST_TOLD)],
            "colours": sorted(self.colours)[: _MOST_TOLD // 2],
            **{name: short[name][:_FEW] for name in sorted(short)[: 2 * _FEW]},
        }
        told = (f"{name[:30]}: {', '.join(v[:40] for v in own)}" for name, own in rows.items() if own)
        return f"The catalogue, priced in {self.currency}. {'; '.join(told)}" if self.listings else ""

    def _attributes(self) -> dict[str, set[str]]:
        """Every value of every attribute, and of the options beside colour and size."""
        values: defaultdict[str, set[str]] = defaultdict(set)
        for listing in self.listings:
            for name in listing.product.attributes:
                values[name] |= listing.traits[name]
        for offer in self.offers:
            for name, value in offer.other_options.items():
                values[name].add(value.lower())
        return dict(values)

    def _terms(self) -> dict[Phrase, Term]:
        """Where a phrase has two meanings, the later one here holds."""
        plain = (*_PLAIN_FACETS, *self.options - {CONTENT})
        own = [Term(name, value) for name in plain for value in self.attributes.get(name, ())]
        own += [Term(KIND, kind) for kind in self.kinds]
        own += [Term(CONTENT, content_name(value)) for each in self.listings for value in each.contents]
        own += [Term(COLOUR, colour) for colour in self.colours]
        terms = {
            phrase(other): Term(facet, value)
            for (facet, value), others in _OTHER_WORDS.items()
            if value in self.attributes.get(facet, ())
            for other in others.split(", ")
        }
        terms |= {phrase(size): Term(SIZE, size) for size in self.sizes}
        if not self.sizes.isdisjoint(lexicon.LETTER_SIZES):
            terms |= {words: Term(SIZE, size) for words, size in lexicon.SIZE_WORDS.items()}
        terms |= {phrase(t.value): t for t in sorted({*own}) if not STOPWORDS.issuperset(t.value.split())}
        for facet, names in (
            (CONTENT, lexicon.CONTENTS),
            (CLAIM, lexicon.CLAIMS),
            (GENDER, lexicon.GENDERS),
            (KIND, lexicon.THINGS),
            (COLOUR, lexicon.COLOURS if self.colours else {}),
        ):
            terms |= {words: Term(facet, name) for words, name in names.items()}
        # A shop that gives no earlier prices may mark its sale by a category or a tag.
        if "sale" not in self.words or any(each.variant.was for each in self.offers):
            terms[("sale",)] = Term(REDUCTION, ON_SALE)
        if "moisturisers" in self.kinds:
            terms[("cream",)] = Term(KIND, "moisturisers")
        return terms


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
