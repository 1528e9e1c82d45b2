"""product_search: filters first and ranking second, so that no card can break a filter."""

import re
from collections.abc import Sequence
from dataclasses import replace
from difflib import get_close_matches

from planhop.core.statements import Statement
from planhop.core.tool import Outcome
from planhop.roles.draft import as_sentence, counted
from planhop.shop.catalogue.catalogue import Catalogue
from planhop.shop.catalogue.filters import PRICE, Filter, Having, rules_out, wanted
from planhop.shop.catalogue.follow_ups import wish_of
from planhop.shop.catalogue.index import Matches
from planhop.shop.catalogue.lexicon import stem
from planhop.shop.catalogue.listings import COLOUR, GENDER, KIND, PRODUCT, SIZE, Listing, Offer
from planhop.shop.catalogue.preferences import is_avoided_content
from planhop.shop.catalogue.quiz import quizzed
from planhop.shop.catalogue.ranking import ranked
from planhop.shop.catalogue.shelf import SKIN_TYPE, Shelf
from planhop.shop.catalogue.showing import listed, price_of, remembered, said, source
from planhop.shop.catalogue.size_chart import SizeChart
from planhop.shop.catalogue.visit import SEARCH, Visit, trail_source
from planhop.shop.catalogue.wishes import REDUCED, Wish
from planhop.shop.catalogue.wording import described

_QUIZ = re.compile(
    r"(?i)\bquiz\b|\bhelp me (?:to )?(?:choose|pick|decide)|\b(?:not sure|no idea|don'?t know) wh|\bguide me"
)
_BUYING = re.compile(
    r"(?i)\b(?:to|in|into) (?:my|the) (?:cart|basket)\b"
    r"|\bi(?:['’]ll| will) (?:take|buy) (?:it|them|that|the \w+ one)\b"
)
_LIST = re.compile(r"(?i)\b(?:show|list|all)\b")
_YES = re.compile(
    r"(?i)\W*(?:yes|yeah|yep|sure|ok|okay|go on|go ahead|please do)\b\W*(?:please|show \w+)?\W*"
)
_CATEGORIES_NAMED = 6
_A_SLIP = 0.82
"""How alike a word must be to a kind of product, to be taken for a slip of the keyboard."""
_OTHERWISE = {COLOUR: "In other colours", SIZE: "In other sizes", PRICE: "At other prices"}


class Search:
    def __init__(self, catalogue: Catalogue, chart: SizeChart) -> None:
        self._catalogue, self._chart = catalogue, chart

    async def __call__(self, visit: Visit, *, best_first: bool = False) -> Outcome:
        if not visit.shelf.listings:
            return said(Statement("I can't find any products for that."), found=False)
        if titled := visit.shelf.titled(visit.request):
            return self._titled(titled, visit)
        if _BUYING.search(visit.request):
            return said(Statement("I can't place an order here, but you can on the product's page."))
        if agreed := _YES.fullmatch(visit.request):
            visit = replace(visit, request="")
        visit = replace(visit, request=self._chart.in_own_sizes(visit.request))
        wish = wish_of(visit)
        if agreed and not _fitting(wish, visit) and (relaxed := _relaxed(wish, visit)):
            wish = relaxed[1]
        if _QUIZ.search(visit.request):
            wish = quizzed(replace(wish, topic=(), qualities=(), unknown_thing=""), visit)
        elif _is_vague(wish, visit):
            wish = quizzed(wish, visit)
        if best_first and not (wish.order or wish.topic or wish.companion):
            wish = replace(wish, order="best rated" if visit.shelf.index.ratings.any() else "")
        liked = visit.preferences.colours_for(wish)
        matches = _fitting(wish, visit)
        groups = await ranked(matches, wish, liked, visit.shelf, self._catalogue)
        return self._shown(groups, matches, wish, visit) if groups else await self._nothing(wish, visit)

    def _titled(self, listings: list[Listing], visit: Visit) -> Outcome:
        """Its words are no filters, and it is shown even if it is sold out, or not in the customer's size."""
        listings = listings[: self._catalogue.settings.cards]
        first, wish = listings[0], Wish((Having(PRODUCT, tuple({each.title: 0 for each in listings})),))
        state = "" if any(each.in_stock() for each in listings) else ", but it is sold out"
        reply = [Statement(f"I found the {first.title}{state}.", (trail_source(SEARCH, wish.trail),))]
        if len(listings) == 1 and (about := first.product.description.partition("\n")[0]):
            reply.append(Statement(as_sentence(about), (source(first, about),)))
        avoided = (f for f in visit.preferences.filters if isinstance(f, Having) and is_avoided_content(f))
        has = [
            v for f in avoided for v in f.values if not all(f.holds(o) for e in listings for o in e.offers)
        ]
        reply += [Statement(f"You told me before that you avoid {listed(has)}.")] if has else []
        return said(*reply, subject=first.title, shown=[each.in_stock() or each.offers for each in listings])

    def _shown(self, groups: list[list[Offer]], matches: Matches, wish: Wish, visit: Visit) -> Outcome:
        shown = groups[: self._catalogue.settings.cards]
        first = shown[0][0].listing
        count = len(groups) if wish.companion and not wish.things else matches.product_count
        count = len(shown) if wish.topic else count  # the others were not all judged
        found = f"I found {f'{count} matches' if count > 1 else 'one match'} in stock"
        found += re.sub(r"^ for products\b", "", f" for {described(wish.filters)}")
        found += f", {wish.order} first" if wish.order and count > 1 else ""
        reply = [Statement(f"{found}.", (trail_source(SEARCH, wish.trail),))]
        if count > len(shown):
            reply.append(Statement("Ask for more to see the rest."))
        if wish.companion:
            pick = f"{first.title} in {shown[0][0].colour.lower()}" if shown[0][0].colour else first.title
            reply.append(Statement(f"With the {wish.companion.name}, I would pick the {pick}."))
        if len(shown) == 1 and (about := first.product.description.partition("\n")[0]):
            reply.append(Statement(as_sentence(about), (source(first, about),)))
        lacking = [
            w
            for w in (wish.qualities if wish.filters else wish.topic[-2:])
            if not any(stem(w) in own[0].listing.words for own in shown)
        ]
        if lacking:
            reply.append(Statement(f"The product details don't say “{'” or “'.join(lacking)}”, so do check."))
        liked = visit.preferences.colours_for(wish) & {c for own in shown for c in own[0].traits(COLOUR)}
        reply += [*remembered(_recalled(wish, visit), liked), *_warnings(wish, visit)]
        return said(*reply, subject=first.title, shown=shown)

    async def _nothing(self, wish: Wish, visit: Visit) -> Outcome:
        shelf = visit.shelf
        things = replace(wish, filters=tuple(f for f in wish.filters if f.facet == KIND and not rules_out(f)))
        exists = shelf.index.matching(things.filters, sold_out_too=True)
        if not await ranked(exists, things, frozenset(), shelf, self._catalogue):
            return _not_sold(wish, shelf)
        recalled, trail = _recalled(wish, visit), (trail_source(SEARCH, wish.trail),)
        asked = described([*wish.filters, *recalled])
        if shelf.index.matching([*wish.filters, *recalled], sold_out_too=True) and not wish.others:
            reply = [Statement(f"I'm sorry, we are sold out of {asked}.", trail)]
        else:
            lack = "don't have" if asked.startswith("the ") else "have no"
            reply = [Statement(f"I'm sorry, I {lack} {asked}.", trail)]
        reply += remembered(recalled)
        if not wish.others and (relaxed := _relaxed(wish, visit)):
            dropped, offers = relaxed[0], _fitting(relaxed[1], visit)
            number = counted(offers.product_count, "option")
            price = f", {price_of(offers.price_range)}" if dropped.facet == PRICE else ""
            way = _OTHERWISE.get(dropped.facet, f"Leaving out “{dropped}”,")
            reply.append(Statement(f"{way} I have {number}{price}. Shall I show you?"))
        return said(*reply, found=False)


def _not_sold(wish: Wish, shelf: Shelf) -> Outcome:
    asked = wish.unknown_thing or listed(wish.things, "or")
    sorry = Statement(f"I can't find {f'“{asked}”' if asked else 'anything like that'} in this shop.")
    if meant := get_close_matches(wish.unknown_thing.partition(" ")[0], shelf.kinds, 1, _A_SLIP):
        trail = replace(wish, topic=()).with_filters(Having(KIND, (meant[0],))).trail
        return said(
            sorry, Statement(f"Did you mean {meant[0]}?", (trail_source(SEARCH, trail),)), found=False
        )
    return said(sorry, *_range_of(shelf), found=False)


def _recalled(wish: Wish, visit: Visit) -> list[Filter]:
    return visit.preferences.bearing_on(wish, visit.shelf.index.matching(wish.filters))


def _fitting(wish: Wish, visit: Visit) -> Matches:
    return visit.shelf.index.matching([*wish.filters, *_recalled(wish, visit)])


def _is_vague(wish: Wish, visit: Visit) -> bool:
    """It names nothing to look for; or it names a skin type, for which the right product takes advice."""
    facets = {each.facet for each in wish.filters}
    if wish.companion or wish.order or wish.topic or PRODUCT in facets:
        return False
    wants_advice = SKIN_TYPE in facets and facets <= {SKIN_TYPE, KIND} and not _LIST.search(visit.request)
    return wants_advice or facets <= {GENDER}


def _relaxed(wish: Wish, visit: Visit) -> tuple[Filter, Wish] | None:
    """The filter that is easiest to do without, and the wish without it. Nobody changes their size."""
    filters: Sequence[Filter] = [*wish.filters, *_recalled(wish, visit)]
    options = []
    for each in filters:
        if (each.facet not in (KIND, PRODUCT) or rules_out(each)) and not is_avoided_content(each):
            freed = wish.freed if each in wish.filters else wish.freed | {each.facet}
            without = replace(wish, filters=tuple(f for f in wish.filters if f != each), freed=freed)
            if count := _fitting(without, visit).product_count:
                options.append(((each.facet not in (SIZE, GENDER, SKIN_TYPE), count), each, without))
    return max(options, key=lambda option: option[0])[1:] if options else None


def _warnings(wish: Wish, visit: Visit) -> list[Statement]:
    avoided = (f for f in visit.preferences.filters if isinstance(f, Having) and is_avoided_content(f))
    asked = [value for each in avoided for value in each.values if value in wanted(wish.filters, each.facet)]
    if asked and not wish.for_someone_else:
        return [Statement(f"You told me before that you avoid {listed(asked)}.")]
    if REDUCED.search(visit.request.lower()):
        return [Statement("I can't see which prices are reduced.")]
    if "allerg" in visit.request.lower():
        return [Statement("I go by the product details, so for an allergy do check the label.")]
    return []


def _range_of(shelf: Shelf) -> list[Statement]:
    names = shelf.categories
    common = [name for name, _ in names.most_common(_CATEGORIES_NAMED)]
    more = ["more"] if len(names) > len(common) else []
    return [Statement(f"We have {listed([*common, *more])}.")] if common else []
