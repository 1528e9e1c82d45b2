"""Puts in order the products that the filters let through, and drops those that are beside the point."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from planhop.shop.catalogue.catalogue import RERANKED, Catalogue
from planhop.shop.catalogue.criteria import Criteria
from planhop.shop.catalogue.filters import wanted
from planhop.shop.catalogue.index import Mask, Matches, Scores, top
from planhop.shop.catalogue.inventory import CONCERN, SKIN_TYPE, Inventory
from planhop.shop.catalogue.lexicon import SLOTS, phrase
from planhop.shop.catalogue.listings import COLOUR, OCCASION, Listing, Offer
from planhop.shop.catalogue.pairing import can_be_worn_with, suits

_RELATED = -7.0
"""The reranker's logit below which a product has nothing to do with a description."""
_SAME_THING = 0.0
"""And above which a product's name alone answers to what is asked for."""
_FAR_BEHIND = 5.0
_NEEDS = (SKIN_TYPE, CONCERN, OCCASION)
"""A filter on one of these says what the product is for, whatever the other words mean."""
_SEARCHED_WITHIN = 500
"""Up to so many products, the search by meaning is told which they are."""
_NEAREST = 100
"""Of more, it gives this many from the whole catalogue, and the filters choose among those."""


async def ranked(
    matches: Matches, criteria: Criteria, inventory: Inventory, catalogue: Catalogue
) -> list[list[Offer]]:
    """The best products, enough for any number of cards. For each its variants, the best first."""
    companion, asked = criteria.companion, frozenset(wanted(criteria.filters, COLOUR))

    def appeal(offer: Offer) -> float:
        fit = suits(offer, companion) if companion else 0
        return fit + 0.5 * bool(asked & offer.colours)

    if companion and not criteria.things:
        matches = matches.looking(lambda offer: can_be_worn_with(offer.listing, companion))
    if not matches:
        return []
    index = inventory.index
    first, appeals = _by_order(matches, criteria), np.zeros_like(index.ratings)
    if companion or asked:
        appeals = matches.best_of_each(index.by_look(appeal, matches.places))
    judge = _Judge(inventory, catalogue, (first, appeals, index.ratings))
    relevance = await judge.relevance(matches, criteria)

    def merit(listing: Listing) -> tuple[float, float, float]:
        at = inventory.places[listing]
        return first[at], relevance[listing] + 2 * appeals[at], index.ratings[at]

    best = sorted(relevance, key=merit, reverse=True)
    if companion and not criteria.things:  # one of each part of an outfit
        best = [each for n, each in enumerate(best) if all(other.slot != each.slot for other in best[:n])]
    return [sorted(matches.offers_of(inventory.places[each]), key=appeal, reverse=True) for each in best]


def _by_order(matches: Matches, criteria: Criteria) -> Scores:
    ratings = matches.index.ratings
    if criteria.order in ("cheapest", "most expensive"):
        cheapness = matches.best_of_each(-matches.index.prices[matches.places])
        return cheapness if criteria.order == "cheapest" else -cheapness
    return ratings if criteria.order else np.zeros_like(ratings)


@dataclass(frozen=True)
class _Judge:
    """The index narrows the products down to the few that the reranker reads."""

    inventory: Inventory
    catalogue: Catalogue
    standing: Sequence[Scores]
    """What puts products in order where no words do."""

    async def relevance(self, matches: Matches, criteria: Criteria) -> dict[Listing, float]:
        among = matches.products
        if not criteria.topic:
            by_slot = (matches.looking(partial(_fills, slot)).products for slot in SLOTS)
            groups = by_slot if criteria.companion and not criteria.things else [among]
            return {each: 0 for group in groups for each in self._best(group)}
        if criteria.unknown_thing:
            among = await self._called(criteria.unknown_thing, among)
        if not among.any():
            return {}
        words = {*phrase(" ".join(criteria.topic))}
        described = among & self.inventory.index.words.all_of(words)
        among = described if described.any() else among
        if criteria.order and (
            criteria.things or described.any()
        ):  # "the cheapest" must be the cheapest of them all
            return dict.fromkeys(self._best(among), 0)
        query = " ".join([*criteria.topic, *criteria.things])
        scores = await self._scores(query, among, by_meaning=not described.any())
        if criteria.things or criteria.unknown_thing or criteria.companion or described.any():
            return scores
        best = max(scores.values(), default=0)
        related = {each: s for each, s in scores.items() if s > max(_RELATED, best - _FAR_BEHIND)}
        if not related and any(each.facet in _NEEDS for each in criteria.filters):
            return scores
        return related or {each: -place for place, each in enumerate(scores) if words & each.words}

    def _best(self, among: Mask, *first: Scores) -> list[Listing]:
        return self.inventory.index.listings(top(among, [*first, *self.standing], RERANKED))

    async def _scores(self, query: str, among: Mask, *, by_meaning: bool) -> dict[Listing, float]:
        inventory, index = self.inventory, self.inventory.index
        if np.count_nonzero(among) <= (_SEARCHED_WITHIN if by_meaning else _NEAREST):
            return await self.catalogue.relevance(query, index.listings(among))
        overlap = index.words.count(phrase(query)) + index.title_words.count(phrase(query))
        by_words = self._best(among, overlap.astype(np.float64))
        ids = await self.catalogue.nearest(query, _NEAREST) if by_meaning else []
        near = [
            each for id_ in ids if (each := inventory.by_product.get(id_)) and among[inventory.places[each]]
        ]
        shortlist = [*dict.fromkeys([*near[: RERANKED // 2], *by_words])]
        return await self.catalogue.relevance(query, shortlist[:RERANKED])

    async def _called(self, thing: str, among: Mask) -> Mask:
        """Those that are such a thing. A bag that holds a laptop is no laptop, so only names count."""
        noun, index = phrase(thing)[-1], self.inventory.index
        for titled in (index.title_words.all_of(phrase(thing)), index.later_words.any_of([noun])):
            if titled.any():
                return among & titled
        near = [*await self._scores(thing, among, by_meaning=True)]
        names = [", ".join([each.title, *(path[-1] for path in each.product.categories)]) for each in near]
        for each, score in zip(near, await self.catalogue.score(noun, names), strict=True):
            titled[self.inventory.places[each]] = score > _SAME_THING
        return titled


def _fills(slot: str, offer: Offer) -> bool:
    return offer.listing.slot == slot
