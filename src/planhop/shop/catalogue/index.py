"""Which offers pass a filter, and which products have a word, without a look at each."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from planhop.shop.catalogue.filters import Filter, Having, LeastRating, Mentioning, is_part_of
from planhop.shop.catalogue.lexicon import key_words
from planhop.shop.catalogue.listings import (
    CLAIM,
    COLOUR,
    CONTENT,
    GENDER,
    KIND,
    OCCASION,
    PRODUCT,
    SIZE,
    Listing,
    Offer,
)

Mask = NDArray[np.bool_]
Places = NDArray[np.intp]
Scores = NDArray[np.float64]
K = TypeVar("K", bound=Hashable)


class Postings(Generic[K]):
    """For each key, the places of the rows that have it."""

    def __init__(self, rows: Iterable[Iterable[K]]) -> None:
        places: defaultdict[K, list[int]] = defaultdict(list)
        self._length = 0
        for self._length, keys in enumerate(rows, 1):
            for key in keys:
                places[key].append(self._length - 1)
        self.places: dict[K, Places] = {key: np.array(own, np.intp) for key, own in places.items()}

    def any_of(self, keys: Iterable[K]) -> Mask:
        mask = np.zeros(self._length, np.bool_)
        for key in keys:
            if key in self.places:
                mask[self.places[key]] = True
        return mask

    def count(self, keys: Iterable[K]) -> NDArray[np.int16]:
        """How many of the keys each row has."""
        counts = np.zeros(self._length, np.int16)
        for key in set(keys):
            counts += self.any_of([key])
        return counts

    def all_of(self, keys: Iterable[K]) -> Mask:
        wanted = set(keys)
        return np.equal(self.count(wanted), len(wanted))


class Index:
    """A mask has a place for each listing, or for each offer, in the inventory's order."""

    def __init__(self, listings: Sequence[Listing], offers: Sequence[Offer]) -> None:
        self._listings, self.offers = np.array(listings, object), offers
        sizes = np.array([len(each.offers) for each in listings], np.intp)
        self.owners = np.repeat(np.arange(len(listings)), sizes)
        self.starts = np.cumsum(sizes) - sizes
        self.prices = np.array([float(each.price) for each in offers])
        self.in_stock = np.array([each.variant.in_stock for each in offers], np.bool_)
        self.ratings = np.array([each.product.rating or 0.0 for each in listings])
        self.words = Postings(each.words for each in listings)
        self.kinds = Postings(each.kinds for each in listings)
        self.titles = Postings([each.title] for each in listings)
        self.title_words = Postings(each.name for each in listings)
        self._labels = Postings(each.labels for each in listings)
        self._option_words = Postings(each.option_words for each in offers)
        self._vocabulary = {*self.words.places, *self._labels.places, *self._option_words.places}
        self._compounds = lru_cache(maxsize=1024)(self._compounds_of)
        self.later_words = Postings(each.name[1:] for each in listings)
        self.title_lengths = np.array([len({*each.name}) for each in listings], np.int16)
        self._systems = Postings([each.listing.size_system] for each in offers)
        looks: dict[Hashable, tuple[int, Offer]] = {}
        self._looks = np.array([looks.setdefault(_look(o), (len(looks), o))[0] for o in offers], np.intp)
        self._samples = [offer for _, offer in looks.values()]
        self._traits: dict[tuple[str, bool], Postings[str]] = {}
        for facet in (KIND, COLOUR, SIZE, CONTENT, CLAIM, GENDER, PRODUCT):  # here, off the event loop
            self._postings(facet, to_rule_out=False)
            self._postings(facet, to_rule_out=True)

    def listings(self, chosen: Mask | Places) -> list[Listing]:
        return [*self._listings[chosen].tolist()]

    def matching(self, filters: Iterable[Filter] = (), *, sold_out_too: bool = False) -> "Matches":
        return Matches(self, self.in_stock | sold_out_too).where(filters)

    def holding(self, each: Filter) -> Mask:
        """As `each.holds` would say of every offer."""
        if isinstance(each, LeastRating):
            return (self.ratings >= each.stars)[self.owners]
        if isinstance(each, Mentioning):
            mentioned: Mask = np.any([self._mentioning(value, each) for value in each.values], axis=0)
            return mentioned ^ each.negated
        if isinstance(each, Having):
            mask = self._postings(each.facet, to_rule_out=each.negated).any_of(each.values) ^ each.negated
            return mask | ~self._systems.any_of([each.size_system]) if each.size_system else mask
        below, above = (np.less, np.greater) if each.strict else (np.less_equal, np.greater_equal)
        within: Mask = (below if each.is_ceiling else above)(self.prices, float(each.amount))
        return within

    def by_look(self, judge: Callable[[Offer], float], places: Places) -> Scores:
        """For a judgement that goes only by colour, occasion, gender and the part of an outfit."""
        return np.array([judge(each) for each in self._samples], np.float64)[self._looks[places]]

    def _mentioning(self, value: str, each: Mentioning) -> Mask:
        own, mask = self.words if each.described else self._labels, np.ones_like(self.in_stock)
        for word in key_words(value):
            forms = self._compounds(word) if each.negated else [word]
            mask &= own.any_of(forms)[self.owners] | self._option_words.any_of(forms)
        return mask

    def _compounds_of(self, word: str) -> list[str]:
        return [each for each in self._vocabulary if word in each and is_part_of(word, each)]

    def _postings(self, facet: str, *, to_rule_out: bool) -> Postings[str]:
        key = (facet, to_rule_out and facet in (COLOUR, CONTENT, GENDER))  # the others read alike both ways
        if key not in self._traits:
            self._traits[key] = Postings(each.traits(facet, to_rule_out=key[1]) for each in self.offers)
        return self._traits[key]


@dataclass(frozen=True)
class Matches:
    """The offers on which some filters all hold."""

    index: Index
    mask: Mask

    def __len__(self) -> int:
        return int(np.count_nonzero(self.mask))

    def where(self, filters: Iterable[Filter]) -> "Matches":
        mask = self.mask
        for each in filters:
            mask = mask & self.index.holding(each)
        return replace(self, mask=mask)

    def looking(self, test: Callable[[Offer], bool]) -> "Matches":
        """See `Index.by_look`."""
        mask = self.mask.copy()
        mask[self.places] = self.index.by_look(test, self.places) > 0
        return replace(self, mask=mask)

    @cached_property
    def places(self) -> Places:
        return np.flatnonzero(self.mask)

    @cached_property
    def products(self) -> Mask:
        mask = np.zeros(len(self.index.starts), np.bool_)
        mask[self.index.owners[self.places]] = True
        return mask

    @property
    def product_count(self) -> int:
        return int(np.count_nonzero(self.products))

    @property
    def price_range(self) -> list[Offer]:
        """The cheapest and the dearest."""
        prices = self.index.prices[self.places]
        return [self.index.offers[self.places[at]] for at in (prices.argmin(), prices.argmax())]

    def best_of_each(self, scores: Scores) -> Scores:
        """From a score for each of these offers, the highest for each listing."""
        best = np.full(len(self.index.starts), -np.inf)
        np.maximum.at(best, self.index.owners[self.places], scores)
        return best

    def offers_of(self, place: int) -> list[Offer]:
        [listing], start = self.index.listings(np.array([place])), self.index.starts[place]
        return [offer for at, offer in enumerate(listing.offers, start) if self.mask[at]]

    def sample(self, most: int) -> list[Offer]:
        """Those of up to `most` products, evenly spread."""
        places = np.flatnonzero(self.products)
        return [offer for place in places[:: -(-len(places) // most) or 1] for offer in self.offers_of(place)]


def top(among: Mask, keys: Sequence[Scores], count: int) -> Places:
    """The places that come first by `keys`, each highest first, and then by place. Only those are sorted."""
    sure, tied = np.zeros(0, np.intp), np.flatnonzero(among)
    for key in keys:
        if len(tied) <= (room := count - len(sure)):
            break
        values = key[tied]
        last = np.partition(values, -room)[-room]
        sure, tied = np.concatenate([sure, tied[values > last]]), tied[values == last]
    places = np.concatenate([sure, tied[: count - len(sure)]])
    return places[np.lexsort([places, *(-key[places] for key in reversed(keys))])]


def _look(offer: Offer) -> Hashable:
    return offer.colours, offer.traits(OCCASION), offer.listing.slot, offer.listing.gender
