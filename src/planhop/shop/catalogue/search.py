"""The search tool: filters first and ranking second, so that no card can break a filter."""

import re
from collections.abc import Sequence
from dataclasses import replace

from planhop.core.statements import Statement
from planhop.core.tool import Arguments, Outcome
from planhop.roles.draft import as_sentence, counted
from planhop.shop.catalogue.allergies import allergy_warnings, avoiding
from planhop.shop.catalogue.catalogue import Catalogue
from planhop.shop.catalogue.filters import PRICE, SIGNS, Filter, Having, PriceLimit, rules_out, wanted
from planhop.shop.catalogue.index import Matches
from planhop.shop.catalogue.inventory import SKIN_TYPE, Inventory
from planhop.shop.catalogue.lexicon import BROADER_THINGS, LETTER_SIZES, with_broader
from planhop.shop.catalogue.listings import COLOUR, GENDER, KIND, PRODUCT, SIZE, Listing, Offer, kinds_named
from planhop.shop.catalogue.measurements import shoe_size
from planhop.shop.catalogue.naming import offers_named
from planhop.shop.catalogue.pairing import companion_named
from planhop.shop.catalogue.quiz import answers_to_quiz
from planhop.shop.catalogue.ranking import ranked
from planhop.shop.catalogue.showing import listed, price_of, said, source
from planhop.shop.catalogue.size_chart import SizeChart
from planhop.shop.catalogue.values import SHOWN, history, number, refining, text, texts
from planhop.shop.catalogue.visit import UnreadReplyError, Visit
from planhop.shop.catalogue.wishes import Wish, is_lettered, wish_of
from planhop.shop.catalogue.wording import described

FIND = "search_products"

_CATEGORIES_NAMED = 6
_AMOUNT = re.compile(r"\s*([1-9]\d{0,8}(?:[.,]\d\d)?)")
_YES, _NO = "Yes", "No"
_OTHERWISE = {COLOUR: "In other colours", SIZE: "In other sizes", PRICE: "At other prices"}


class Search:
    def __init__(self, catalogue: Catalogue, chart: SizeChart) -> None:
        self._catalogue, self._chart = catalogue, chart

    async def __call__(self, arguments: Arguments, visit: Visit) -> Outcome:
        inventory = visit.inventory
        if not inventory.listings:
            return said(Statement("I can't find any products for that."), found=False)
        if titled := inventory.titled(text(arguments, "title")):
            return self._titled(titled, visit)
        if foreign := _foreign_currency(arguments, inventory):
            return _in_own_currency(arguments, foreign, visit)
        if (like := text(arguments, "like")) and not visit.named(like):
            return _not_sold(like, inventory)
        wish = Wish()
        for call in history(arguments):
            wish = self._changed(wish, call, inventory)
        if wish.filters == wish.thing_filters and (named := wanted(wish.filters, PRODUCT)):
            return self._titled([each for title in named for each in inventory.titled(title)], visit)
        wish, remarks = _sized(wish.settled(inventory), inventory)
        is_vague = {each.facet for each in wish.filters} <= {GENDER} and wish == Wish(wish.filters)
        if arguments.get("quiz", is_vague):
            for answer in answers_to_quiz([*wish.filters, *_avoided(wish, visit)], visit):
                arguments = refining(arguments, answer)
            return visit.again(FIND, {**arguments, "quiz": False})
        matches = _fitting(wish, visit)
        if groups := await ranked(matches, wish, inventory, self._catalogue):
            lead = _found(min(len(groups), self._catalogue.settings.cards), matches, wish)
            return self._shown([*lead, *remarks], groups, wish, visit)
        return await self._nothing(wish, arguments, visit)

    def _changed(self, wish: Wish, call: Arguments, inventory: Inventory) -> Wish:
        shown = inventory.offers_in(texts(call, SHOWN))
        freed = texts(call, "freed")
        wish = replace(wish, filters=tuple(f for f in wish.filters if f.facet not in freed or rules_out(f)))
        wish = wish.then(wish_of(call, inventory, self._chart))
        if titled := inventory.titled(text(call, "title")):
            wish = Wish((Having(PRODUCT, (titled[0].title,)),))
        if piece := text(call, "goes_with"):
            wish = replace(wish, companion=companion_named(piece, inventory, shown))
        if like := text(call, "like"):
            shown = offers_named(like, inventory, shown, most=1)
        if like or call.get("more") or call.get("cheaper"):
            wish = _alternatives(wish, shown, inventory, cheaper=bool(call.get("cheaper")))
        return wish

    def _titled(self, listings: list[Listing], visit: Visit) -> Outcome:
        """It is shown even if it is sold out."""
        listings = listings[: self._catalogue.settings.cards]
        state = "" if any(each.in_stock() for each in listings) else ", but it is sold out"
        names = listed(dict.fromkeys(each.title for each in listings))
        reply = [Statement(f"I found the {names}{state}."), *_about(listings)]
        reply += allergy_warnings(listings, visit.allergies)
        return said(*reply, subject=listings[0].title, shown=[e.in_stock() or e.offers for e in listings])

    def _shown(self, lead: list[Statement], groups: list[list[Offer]], wish: Wish, visit: Visit) -> Outcome:
        shown = groups[: self._catalogue.settings.cards]
        first, listings, reply = shown[0][0], [own[0].listing for own in shown], [*lead]
        if wish.companion:
            pick = f"{first.listing.title} in {first.colour.lower()}" if first.colour else first.listing.title
            reply.append(Statement(f"With the {wish.companion.name}, I would pick the {pick}."))
        reply += _about(listings)
        if wish.qualities:
            lacking = "” or “".join(wish.qualities)
            reply.append(Statement(f"The product details don't say “{lacking}”, so do check."))
        reply += (
            _left_out(wish, visit) if _avoided(wish, visit) else allergy_warnings(listings, visit.allergies)
        )
        return said(*reply, subject=first.listing.title, shown=shown)

    async def _nothing(self, wish: Wish, arguments: Arguments, visit: Visit) -> Outcome:
        inventory = visit.inventory
        things = replace(wish, filters=wish.thing_filters)
        exists = inventory.index.matching(things.filters, sold_out_too=True)
        if not await ranked(exists, things, inventory, self._catalogue):
            return _not_sold(wish.unknown_thing or listed(wish.things, "or"), inventory)
        asked, more = described(wish.filters, wish.unknown_thing or "products"), arguments.get("more")
        if inventory.index.matching([*wish.filters, *_avoided(wish, visit)], sold_out_too=True) and not more:
            sorry = f"I'm sorry, we are sold out of {asked}."
        else:
            lack = "don't have" if asked.startswith("the ") else "have no"
            sorry = f"I'm sorry, I {lack} {asked}."
        if arguments.get("cheaper") and (seen := inventory.offers_in(texts(arguments, SHOWN))):
            least = min(seen, key=lambda each: each.price)
            none = Statement(f"I have nothing like it that is cheaper than the {least.listing.title}.")
            alike = [each for each in least.listing.in_stock() if each.colour == least.colour]
            return said(none, subject=least.listing.title, shown=[alike or [least]])
        if not more and (dropped := _easiest_to_drop(wish, visit)):
            nearest = _without(wish, dropped)
            matches = _fitting(nearest, visit)
            if groups := await ranked(matches, nearest, inventory, self._catalogue):
                way = _OTHERWISE.get(dropped.facet, f"Leaving out “{dropped}”,")
                if dropped.facet not in (PRICE, SIZE):
                    lead = [Statement(sorry), Statement(f"{way} this is what I have.")]
                    return self._shown(lead, groups, nearest, visit)
                if not arguments.get("cheaper"):
                    count = len(groups) if wish.topic else matches.product_count
                    prices = [o for own in groups for o in own] if wish.topic else matches.price_range
                    offer = f"{way} I have {counted(count, 'option')}, {price_of(prices)}."
                    return _offered(f"{sorry} {offer} Shall I show you?", dropped, arguments, visit)
        return said(Statement(sorry), *_left_out(wish, visit), found=False)


def _found(cards: int, matches: Matches, wish: Wish) -> list[Statement]:
    """With words to rank by, the others were not all judged, so they are not counted."""
    count = cards if wish.topic or (wish.companion and not wish.things) else matches.product_count
    found = f"I found {f'{count} matches' if count > 1 else 'one match'} in stock"
    found += re.sub(
        r"^ for products\b", "", f" for {described(wish.filters, wish.unknown_thing or 'products')}"
    )
    found += f", {wish.order} first" if wish.order and count > 1 else ""
    return [Statement(f"{found}."), *[Statement("Ask for more to see the rest.")] * (count > cards)]


def _about(listings: Sequence[Listing]) -> list[Statement]:
    about = listings[0].product.description.partition("\n")[0] if len(listings) == 1 else ""
    return [Statement(as_sentence(about), (source(listings[0], about),))] if about else []


def _offered(question: str, dropped: Filter, arguments: Arguments, visit: Visit) -> Outcome:
    """A reply that was read as no refusal, and as no change to the search, is a yes."""
    was_put = any(each.document == "user" and each.title == question for each in visit.context.given)
    if not was_put and visit.choice(question, [_YES, _NO]) == _NO:
        return said(Statement("All right."))
    return visit.again(FIND, refining(arguments, {"freed": [dropped.facet], "quiz": False}))


def _foreign_currency(arguments: Arguments, inventory: Inventory) -> str:
    given = text(arguments, "currency").upper()
    code = given if re.fullmatch("[A-Z]{3}", given) else {s: c for c, s in SIGNS.items()}.get(given, "")
    is_own = code == inventory.currency or (given == "$" and inventory.currency.endswith("D"))
    return code if not is_own and (number(arguments, "max_price") or number(arguments, "min_price")) else ""


def _in_own_currency(arguments: Arguments, foreign: str, visit: Visit) -> Outcome:
    own = visit.inventory.currency
    question = (
        f"Our prices are in {own}, and I have no exchange rate for {foreign}. What is your limit in {own}?"
    )
    if not (
        amount := _AMOUNT.fullmatch(visit.context.ask(question).strip().removeprefix(SIGNS.get(own, own)))
    ):
        raise UnreadReplyError
    limit = "max_price" if number(arguments, "max_price") else "min_price"
    kept = {name: each for name, each in arguments.items() if name not in ("currency", "min_price")}
    return visit.again(FIND, {**kept, limit: float(amount[1].replace(",", "."))})


def _alternatives(wish: Wish, seen: Sequence[Offer], inventory: Inventory, *, cheaper: bool) -> Wish:
    """Others than those seen, and of their kind if the search names none."""
    if not seen:
        return replace(wish, order="cheapest") if cheaper else wish
    if wanted(wish.filters, PRODUCT) or not (wish.filters or wish.topic or wish.companion or wish.order):
        wish = wish.then(Wish((Having(KIND, _narrowest_kinds(seen[0].listing)),)))
    if cheaper:
        return wish.then(
            Wish((PriceLimit(min(each.price for each in seen), inventory.currency, strict=True),))
        )
    return wish.then(Wish((Having(PRODUCT, tuple(each.listing.title for each in seen), negated=True),)))


def _narrowest_kinds(listing: Listing) -> tuple[str, ...]:
    known = listing.kinds & BROADER_THINGS.keys()
    broader = with_broader((each for kind in known for each in BROADER_THINGS[kind]), BROADER_THINGS)
    filed = [kind for path in listing.product.categories[:1] for kind in kinds_named(path[-1])]
    return tuple(filed or sorted(known - broader or listing.kinds))


def _sized(wish: Wish, inventory: Inventory) -> tuple[Wish, list[Statement]]:
    """A size M that is remembered, or left from a search for coats, says nothing of boots."""
    if not (sizes := wanted(wish.filters, SIZE)):
        return wish, []
    such = inventory.index.matching(wish.thing_filters, sold_out_too=True)
    alike = LETTER_SIZES if is_lettered(sizes) else tuple(inventory.sizes - {*LETTER_SIZES})
    is_foreign = all((shoe := shoe_size(each)) and shoe[0] and each not in inventory.sizes for each in sizes)
    if not such or (such.where([Having(SIZE, alike)]) and not is_foreign):
        return wish, []
    named = listed(sizes, "or")
    remark = Statement(
        f"Our size chart does not say which of our sizes {named} is, so these are in any size."
        if is_foreign
        else f"These are not sized that way, so I left out size {named}."
    )
    return replace(wish, filters=tuple(each for each in wish.filters if each.facet != SIZE)), [remark]


def _avoided(wish: Wish, visit: Visit) -> list[Filter]:
    """A product that is asked for by name is shown, with a warning."""
    return [] if wanted(wish.filters, PRODUCT) else avoiding(visit.allergies)


def _fitting(wish: Wish, visit: Visit) -> Matches:
    return visit.inventory.index.matching([*wish.filters, *_avoided(wish, visit)])


def _left_out(wish: Wish, visit: Visit) -> list[Statement]:
    if not _avoided(wish, visit):
        return []
    offers = visit.inventory.index.matching(wish.filters)
    things = [each for each in visit.allergies if len(offers.where(avoiding([each]))) < len(offers)]
    return [Statement(f"I left out what has {listed(things, 'or')}, for your allergy.")] if things else []


def _without(wish: Wish, dropped: Filter) -> Wish:
    return replace(wish, filters=tuple(f for f in wish.filters if f != dropped))


def _easiest_to_drop(wish: Wish, visit: Visit) -> Filter | None:
    """Never an exclusion, nor whom it is for. The budget and then the size come last."""
    kept = (KIND, PRODUCT, GENDER, SKIN_TYPE)
    loose = (each for each in wish.filters if each.facet not in kept and not rules_out(each))
    counts = {each: count for each in loose if (count := _fitting(_without(wish, each), visit).product_count)}
    return max(counts, key=lambda f: (f.facet != SIZE, f.facet != PRICE, counts[f]), default=None)


def _not_sold(asked: str, inventory: Inventory) -> Outcome:
    sorry = Statement(f"I can't find {f'“{asked}”' if asked else 'anything like that'} in this shop.")
    common = [name for name, _ in inventory.categories.most_common(_CATEGORIES_NAMED)]
    more = ["more"] if len(inventory.categories) > len(common) else []
    return said(sorry, *[Statement(f"We have {listed([*common, *more])}.")] * bool(common), found=False)
