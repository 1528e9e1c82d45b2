"""Reads a message in the light of the search before it: "in blue?", "anything cheaper?", "the second one"."""

import re
from dataclasses import replace

from planhop.shop.catalogue.filters import PRICE, Having, PriceLimit, wanted
from planhop.shop.catalogue.lexicon import BROADER_THINGS, stem, with_broader
from planhop.shop.catalogue.listings import KIND, PRODUCT, SIZE, Listing, Offer, kinds_named
from planhop.shop.catalogue.mentions import points_by_place, referred_to, without_places
from planhop.shop.catalogue.prices import limits_in
from planhop.shop.catalogue.visit import SEARCH, Visit
from planhop.shop.catalogue.wishes import Wish, foreign_limit, wish_in, wish_of_trail

_GOES_ON = re.compile(r"(?i)^\W*(?:and|or|what about|how about|same)\b|\binstead\b")
_STARTS_AFRESH = re.compile(
    r"(?i)\b(?:i (?:also )?(?:need|want)|looking for|help me|quiz|something for|gift)\b"
)
_ALIKE = re.compile(
    r"(?i)\b(?:similar|alternatives?|(?:something|anything|ones?|more) (?:else )?like|instead of)\b"
)


def wish_of(visit: Visit) -> Wish:
    shelf, request = visit.shelf, visit.request
    wish = wish_in(request, shelf, visit.shown)
    pointed = [] if wish.companion or wanted(wish.filters, PRODUCT) else _pointed(visit, wish)
    if pointed:
        wish = wish_in(without_places(request), shelf)
        filters = (Having(PRODUCT, tuple(each.listing.title for each in pointed)), *wish.filters)
        wish = replace(wish, filters=tuple(f for f in filters if f.facet != KIND), unknown_thing="", topic=())
    if (trail := visit.trail(SEARCH)) and (pointed or _follows(wish, visit)):
        earlier = wish_of_trail(trail, shelf)
        if wish.things and not pointed and wish.things != earlier.things:  # sizes differ from thing to thing
            kept = (each for each in earlier.filters if each.facet not in (SIZE, PRODUCT))
            earlier = replace(earlier, filters=tuple(kept))
        wish = earlier.then(wish if wish.things else replace(wish, unknown_thing=""))
    if wish.cheaper or wish.others or _ALIKE.search(request):
        wish = _alternatives(wish, visit, pointed)
    return in_own_currency(wish, visit)


def in_own_currency(wish: Wish, visit: Visit) -> Wish:
    if not (limit := foreign_limit(wish, visit.shelf)):
        return wish
    own = visit.shelf.currency
    reply = visit.context.ask(
        f"Our prices are in {own}, and I have no exchange rate for {limit.currency}. "
        f"What is your limit in {own}?"
    )
    limits = (
        limits_in(reply, own)[0]
        or limits_in(f"{'up to' if limit.is_ceiling else 'at least'} {reply}", own)[0]
    )
    kept = [each for each in wish.filters if each.facet != PRICE]
    given = [each for each in limits if isinstance(each, PriceLimit) and each.currency == own]
    return replace(wish, filters=(*kept, *given))


def _pointed(visit: Visit, wish: Wish) -> list[Offer]:
    """After several cards, "do you have it in blue?" is about the search, and not about its first card."""
    alone = bool(visit.shown) and len(visit.shown[0]) == 1 and not wish.things and not wish.unknown_thing
    return referred_to(visit.request, visit.shown) if alone or points_by_place(visit.request) else []


def _follows(wish: Wish, visit: Visit) -> bool:
    if wish.things:
        return wish.cheaper or wish.others or bool(_GOES_ON.search(visit.request))
    noun = wish.unknown_thing.rpartition(" ")[2]
    describes = any(
        word in visit.shelf.words for word in (noun, noun.removesuffix("er")) if word == stem(word)
    )
    afresh = wish.topic and _STARTS_AFRESH.search(visit.request)
    return not (wish.companion or afresh) and (not noun or describes)


def _alternatives(wish: Wish, visit: Visit, pointed: list[Offer]) -> Wish:
    """Others of the same kind as what was named or shown, and cheaper than it if that is asked."""
    titles = wanted(wish.filters, PRODUCT)
    named = visit.shelf.index.listings(visit.shelf.index.titles.any_of(titles))
    seen = pointed or [each.offers[0] for each in named] or [*(visit.shown[0] if visit.shown else ())]
    seen = [each for each in seen if named or not wish.things or each.listing.kinds.intersection(wish.things)]
    if not seen:
        return replace(wish, order="cheapest") if wish.cheaper else wish
    if named or not (wish.things or wish.topic or wish.filters):
        wish = wish.then(Wish((Having(KIND, _narrowest_kinds(seen[0].listing)),), cheaper=wish.cheaper))
    if not wish.cheaper:
        return wish.with_filters(Having(PRODUCT, tuple(each.listing.title for each in seen), negated=True))
    if any(each.facet == PRICE for each in wish_in(visit.request, visit.shelf).filters):
        return replace(wish, cheaper=False)
    limit = PriceLimit(min(each.price for each in seen), visit.shelf.currency, strict=True)
    return replace(wish, filters=(*(each for each in wish.filters if each.facet != PRICE), limit))


def _narrowest_kinds(listing: Listing) -> tuple[str, ...]:
    known = listing.kinds & BROADER_THINGS.keys()
    broader = with_broader((each for kind in known for each in BROADER_THINGS[kind]), BROADER_THINGS)
    filed = [kind for path in listing.product.categories[:1] for kind in kinds_named(path[-1])]
    return tuple(filed or sorted(known - broader or listing.kinds))
