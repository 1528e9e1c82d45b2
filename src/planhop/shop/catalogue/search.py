"""product_search: filters first and ranking second, so that no card can break a filter."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace

from planhop.core.plan import HAND_OFF, Expression, Plan, single_step
from planhop.core.statements import Statement
from planhop.core.tool import Arguments, Outcome, Tool
from planhop.roles.draft import as_sentence, counted
from planhop.roles.team.agent import FLAG, TEXT, TEXTS, Call, Task
from planhop.shop.catalogue.actions import (
    ALLERGY,
    BUILD_OUTFIT,
    CHANGE_OUTFIT,
    CHEAPER,
    FIND,
    MORE,
    QUIZ,
    REFINE,
    SEARCH_PRODUCTS,
    SIMILAR,
)
from planhop.shop.catalogue.allergies import allergy_warnings, avoiding, noting_tool
from planhop.shop.catalogue.catalogue import Catalogue
from planhop.shop.catalogue.criteria import Criteria, criteria_of, is_lettered
from planhop.shop.catalogue.filters import PRICE, Filter, Having, PriceLimit, rules_out, wanted
from planhop.shop.catalogue.index import Matches
from planhop.shop.catalogue.inventory import SKIN_TYPE, Inventory, offers_named
from planhop.shop.catalogue.lexicon import BROADER_THINGS, LETTER_SIZES, with_broader
from planhop.shop.catalogue.listings import COLOUR, GENDER, KIND, PRODUCT, SIZE, Listing, Offer, kinds_named
from planhop.shop.catalogue.pairing import companion_named
from planhop.shop.catalogue.presentation import described, price_of, said, source
from planhop.shop.catalogue.quiz import answers_to_quiz
from planhop.shop.catalogue.ranking import ranked
from planhop.shop.catalogue.size_chart import SizeChart, shoe_size
from planhop.shop.catalogue.tools import (
    CALL_LIST,
    OUTFITS,
    REFINES,
    SEARCH,
    SHOWN,
    ProductRequest,
    history,
    last_call,
    last_in,
    last_shown,
    looks_at_page,
    plan_of,
    product_tool,
    refining,
    tidied,
)
from planhop.shop.inputs import UnreadReplyError, number, parse_decimal, text, texts
from planhop.shop.wording import SIGNS, listed

_CATEGORIES_NAMED = 6
_SOLD_OUT_NAMED = 3
_AMOUNT = re.compile(r"\s*([1-9]\d{0,8}(?:[.,]\d\d)?)")
_YES, _NO = "Yes", "No"
_OTHERWISE = {COLOUR: "In other colours", SIZE: "In other sizes", PRICE: "At other prices"}

_PARAMETERS = {
    **SEARCH_PRODUCTS.parameters,
    **dict.fromkeys(("title", "like"), TEXT),
    **dict.fromkeys(("cheaper", "more", "quiz"), FLAG),
    "freed": TEXTS,
    REFINES: CALL_LIST,
}


class Search:
    def __init__(self, catalogue: Catalogue, chart: SizeChart) -> None:
        self._catalogue, self._chart = catalogue, chart

    async def __call__(self, arguments: Arguments, request: ProductRequest) -> Outcome:
        inventory = request.inventory
        if not inventory.listings:
            return said(Statement("I can't find any products for that."), found=False)
        if titled := inventory.titled(text(arguments, "title")):
            return self._titled(titled, request)
        if foreign := _foreign_currency(arguments, inventory):
            return _in_own_currency(arguments, foreign, request)
        if (like := text(arguments, "like")) and not request.named(like):
            return _not_sold(like, inventory)
        criteria = Criteria()
        for call in history(arguments):
            criteria = self._changed(criteria, call, inventory)
        if criteria.filters == criteria.thing_filters and (named := wanted(criteria.filters, PRODUCT)):
            return self._titled([each for title in named for each in inventory.titled(title)], request)
        criteria, remarks = _sized(criteria.settled(inventory), inventory)
        is_vague = {each.facet for each in criteria.filters} <= {GENDER} and criteria == Criteria(
            criteria.filters
        )
        if arguments.get("quiz", is_vague):
            for answer in answers_to_quiz([*criteria.filters, *_avoided(criteria, request)], request):
                arguments = refining(arguments, answer)
            return request.again(FIND, {**arguments, "quiz": False})
        matches = _fitting(criteria, request)
        if groups := await ranked(matches, criteria, inventory, self._catalogue):
            lead = _found(min(len(groups), self._catalogue.settings.cards), matches, criteria)
            return self._shown([*lead, *remarks], groups, criteria, request)
        return await self._nothing(criteria, arguments, request)

    def _changed(self, criteria: Criteria, call: Arguments, inventory: Inventory) -> Criteria:
        shown = inventory.offers_in(texts(call, SHOWN))
        freed = texts(call, "freed")
        criteria = replace(
            criteria, filters=tuple(f for f in criteria.filters if f.facet not in freed or rules_out(f))
        )
        criteria = criteria.then(criteria_of(call, inventory, self._chart))
        if titled := inventory.titled(text(call, "title")):
            criteria = Criteria((Having(PRODUCT, (titled[0].title,)),))
        if piece := text(call, "goes_with"):
            criteria = replace(criteria, companion=companion_named(piece, inventory, shown))
        if like := text(call, "like"):
            shown = offers_named(like, inventory, shown, most=1)
        if like or call.get("more") or call.get("cheaper"):
            criteria = _alternatives(criteria, shown, inventory, cheaper=bool(call.get("cheaper")))
        return criteria

    def _titled(self, listings: list[Listing], request: ProductRequest) -> Outcome:
        """It is shown even if it is sold out."""
        listings = listings[: self._catalogue.settings.cards]
        state = "" if any(each.in_stock() for each in listings) else ", but it is sold out"
        names = listed(dict.fromkeys(each.title for each in listings))
        reply = [Statement(f"I found the {names}{state}."), *_about(listings)]
        reply += allergy_warnings(listings, request.allergies)
        return said(*reply, subject=listings[0].title, shown=[e.in_stock() or e.offers for e in listings])

    def _shown(
        self, lead: list[Statement], groups: list[list[Offer]], criteria: Criteria, request: ProductRequest
    ) -> Outcome:
        shown = groups[: self._catalogue.settings.cards]
        first, listings, reply = shown[0][0], [own[0].listing for own in shown], [*lead]
        if criteria.companion:
            pick = f"{first.listing.title} in {first.colour.lower()}" if first.colour else first.listing.title
            reply.append(Statement(f"With the {criteria.companion.name}, I would pick the {pick}."))
        reply += _about(listings)
        if criteria.qualities:
            lacking = "” or “".join(criteria.qualities)
            reply.append(Statement(f"The product details don't say “{lacking}”, so do check."))
        reply += (
            _left_out(criteria, request)
            if _avoided(criteria, request)
            else allergy_warnings(listings, request.allergies)
        )
        return said(*reply, subject=first.listing.title, shown=shown)

    async def _nothing(self, criteria: Criteria, arguments: Arguments, request: ProductRequest) -> Outcome:
        inventory = request.inventory
        things = replace(criteria, filters=criteria.thing_filters)
        exists = inventory.index.matching(things.filters, sold_out_too=True)
        if not await ranked(exists, things, inventory, self._catalogue):
            return _not_sold(criteria.unknown_thing or listed(criteria.things, "or"), inventory)
        asked, more = described(criteria.filters, criteria.unknown_thing or "products"), arguments.get("more")
        gone = inventory.index.matching([*criteria.filters, *_avoided(criteria, request)], sold_out_too=True)
        if gone and not more:
            sorry = f"I'm sorry, {_sold_out(gone, criteria, asked)}."
        else:
            lack = "don't have" if asked.startswith("the ") else "have no"
            sorry = f"I'm sorry, I {lack} {asked}."
        if arguments.get("cheaper") and (seen := inventory.offers_in(texts(arguments, SHOWN))):
            least = min(seen, key=lambda each: each.price)
            none = Statement(f"I have nothing like it that is cheaper than the {least.listing.title}.")
            alike = [each for each in least.listing.in_stock() if each.colour == least.colour]
            return said(none, subject=least.listing.title, shown=[alike or [least]])
        if not more and (dropped := _easiest_to_drop(criteria, request)):
            nearest = _without(criteria, dropped)
            matches = _fitting(nearest, request)
            if groups := await ranked(matches, nearest, inventory, self._catalogue):
                way = _OTHERWISE.get(dropped.facet, f"Leaving out “{dropped}”,")
                if dropped.facet not in (PRICE, SIZE):
                    lead = [Statement(sorry), Statement(f"{way} this is what I have.")]
                    return self._shown(lead, groups, nearest, request)
                if not arguments.get("cheaper"):
                    count = len(groups) if criteria.topic else matches.product_count
                    prices = [o for own in groups for o in own] if criteria.topic else matches.price_range
                    offer = f"{way} I have {counted(count, 'option')}, {price_of(prices)}."
                    return _offered(f"{sorry} {offer} Shall I show you?", dropped, arguments, request)
        return said(Statement(sorry), *_left_out(criteria, request), found=False)


def _sold_out(gone: Matches, criteria: Criteria, asked: str) -> str:
    """A product is named only if none of it is left, and the filters alone say that it was meant."""
    is_few = gone.product_count <= _SOLD_OUT_NAMED and not criteria.unknown_thing
    listings = [each.listing for each in gone.sample(_SOLD_OUT_NAMED)] if is_few else []
    if not listings or any(each.in_stock() for each in listings):
        return f"we are sold out of {asked}"
    names = dict.fromkeys(f"the {each.title}" for each in listings)
    return f"{listed(names)} {'is' if len(names) == 1 else 'are'} sold out"


def _found(cards: int, matches: Matches, criteria: Criteria) -> list[Statement]:
    """With words to rank by, the others were not all judged, so they are not counted."""
    count = cards if criteria.topic or (criteria.companion and not criteria.things) else matches.product_count
    found = f"I found {f'{count} matches' if count > 1 else 'one match'} in stock"
    found += re.sub(
        r"^ for products\b", "", f" for {described(criteria.filters, criteria.unknown_thing or 'products')}"
    )
    found += f", {criteria.order} first" if criteria.order and count > 1 else ""
    return [Statement(f"{found}."), *[Statement("Ask for more to see the rest.")] * (count > cards)]


def _about(listings: Sequence[Listing]) -> list[Statement]:
    about = listings[0].product.description.partition("\n")[0] if len(listings) == 1 else ""
    return [Statement(as_sentence(about), (source(listings[0], about),))] if about else []


def _offered(question: str, dropped: Filter, arguments: Arguments, request: ProductRequest) -> Outcome:
    """A reply that was read as no refusal, and as no change to the search, is a yes."""
    was_put = any(each.document == "user" and each.title == question for each in request.context.given)
    if not was_put and request.choice(question, [_YES, _NO]) == _NO:
        return said(Statement("All right."))
    return request.again(FIND, refining(arguments, {"freed": [dropped.facet], "quiz": False}))


def _foreign_currency(arguments: Arguments, inventory: Inventory) -> str:
    given = text(arguments, "currency").upper()
    code = given if re.fullmatch("[A-Z]{3}", given) else {s: c for c, s in SIGNS.items()}.get(given, "")
    is_own = code == inventory.currency or (given == "$" and inventory.currency.endswith("D"))
    return code if not is_own and (number(arguments, "max_price") or number(arguments, "min_price")) else ""


def _in_own_currency(arguments: Arguments, foreign: str, request: ProductRequest) -> Outcome:
    own = request.inventory.currency
    question = (
        f"Our prices are in {own}, and I have no exchange rate for {foreign}. What is your limit in {own}?"
    )
    reply = request.context.ask(question).strip()
    if not (amount := _AMOUNT.fullmatch(reply.removeprefix(SIGNS.get(own, own)))):
        raise UnreadReplyError(question, reply)
    limit = "max_price" if number(arguments, "max_price") else "min_price"
    kept = {name: each for name, each in arguments.items() if name not in ("currency", "min_price")}
    return request.again(FIND, {**kept, limit: parse_decimal(amount[1])})


def _alternatives(
    criteria: Criteria, seen: Sequence[Offer], inventory: Inventory, *, cheaper: bool
) -> Criteria:
    """Others than those seen, and of their kind if the search names none."""
    if not seen:
        return replace(criteria, order="cheapest") if cheaper else criteria
    if wanted(criteria.filters, PRODUCT) or not (
        criteria.filters or criteria.topic or criteria.companion or criteria.order
    ):
        criteria = criteria.then(Criteria((Having(KIND, _narrowest_kinds(seen[0].listing)),)))
    if cheaper:
        return criteria.then(
            Criteria((PriceLimit(min(each.price for each in seen), inventory.currency, strict=True),))
        )
    return criteria.then(
        Criteria((Having(PRODUCT, tuple(each.listing.title for each in seen), negated=True),))
    )


def _narrowest_kinds(listing: Listing) -> tuple[str, ...]:
    known = listing.kinds & BROADER_THINGS.keys()
    broader = with_broader((each for kind in known for each in BROADER_THINGS[kind]), BROADER_THINGS)
    filed = [kind for path in listing.product.categories[:1] for kind in kinds_named(path[-1])]
    return tuple(filed or sorted(known - broader or listing.kinds))


def _sized(criteria: Criteria, inventory: Inventory) -> tuple[Criteria, list[Statement]]:
    """A size M that is remembered, or left from a search for coats, says nothing of boots."""
    if not (sizes := wanted(criteria.filters, SIZE)):
        return criteria, []
    such = inventory.index.matching(criteria.thing_filters, sold_out_too=True)
    alike = LETTER_SIZES if is_lettered(sizes) else tuple(inventory.sizes - {*LETTER_SIZES})
    is_foreign = all((shoe := shoe_size(each)) and shoe[0] and each not in inventory.sizes for each in sizes)
    if not such or (such.where([Having(SIZE, alike)]) and not is_foreign):
        return criteria, []
    named = listed(sizes, "or")
    remark = Statement(
        f"Our size chart does not say which of our sizes {named} is, so these are in any size."
        if is_foreign
        else f"These are not sized that way, so I left out size {named}."
    )
    return replace(criteria, filters=tuple(each for each in criteria.filters if each.facet != SIZE)), [remark]


def _avoided(criteria: Criteria, request: ProductRequest) -> list[Filter]:
    """A product that is asked for by name is shown, with a warning."""
    return [] if wanted(criteria.filters, PRODUCT) else avoiding(request.allergies)


def _fitting(criteria: Criteria, request: ProductRequest) -> Matches:
    return request.inventory.index.matching([*criteria.filters, *_avoided(criteria, request)])


def _left_out(criteria: Criteria, request: ProductRequest) -> list[Statement]:
    if not _avoided(criteria, request):
        return []
    offers = request.inventory.index.matching(criteria.filters)
    things = [each for each in request.allergies if len(offers.where(avoiding([each]))) < len(offers)]
    return [Statement(f"I left out what has {listed(things, 'or')}, for your allergy.")] if things else []


def _without(criteria: Criteria, dropped: Filter) -> Criteria:
    return replace(criteria, filters=tuple(f for f in criteria.filters if f != dropped))


def _easiest_to_drop(criteria: Criteria, request: ProductRequest) -> Filter | None:
    """Never an exclusion, nor whom it is for. The budget and then the size come last."""
    kept = (KIND, PRODUCT, GENDER, SKIN_TYPE)
    loose = (each for each in criteria.filters if each.facet not in kept and not rules_out(each))
    counts = {
        each: count for each in loose if (count := _fitting(_without(criteria, each), request).product_count)
    }
    return max(counts, key=lambda f: (f.facet != SIZE, f.facet != PRICE, counts[f]), default=None)


def _not_sold(asked: str, inventory: Inventory) -> Outcome:
    sorry = Statement(f"I can't find {f'“{asked}”' if asked else 'anything like that'} in this shop.")
    common = [name for name, _ in inventory.categories.most_common(_CATEGORIES_NAMED)]
    more = ["more"] if len(inventory.categories) > len(common) else []
    return said(sorry, *[Statement(f"We have {listed([*common, *more])}.")] * bool(common), found=False)


class Finder:
    actions = (SEARCH_PRODUCTS, REFINE, CHEAPER, MORE, SIMILAR, QUIZ, ALLERGY)

    def __init__(self, catalogue: Catalogue, chart: SizeChart, colleagues: Collection[str]) -> None:
        self._catalogue, self._colleagues = catalogue, colleagues
        search = product_tool(
            SEARCH, FIND, "Finds products.", _PARAMETERS, Search(catalogue, chart), catalogue
        )
        self.tools: list[Tool] = [search, noting_tool(catalogue.facts)]

    async def is_a_title(self, message: str) -> bool:
        return bool((await self._catalogue.at_hand()).titled(message))

    async def shortcut(self, task: Task) -> Call | None:
        titled = (await self._catalogue.at_hand()).titled(task.request)
        return Call(FIND, {"title": titled[0].title}) if titled else None

    async def steps(self, calls: Sequence[Call], task: Task) -> Plan:
        if [each.name for each in calls] == [CHEAPER.name] and self._follows_an_outfit(task):
            change: Expression = {CHANGE_OUTFIT.name: {"cheaper": True}}
            return single_step(HAND_OFF, agent=OUTFITS, reason="it is about the outfit", calls=[change])
        shown, notes = last_shown(task, self._catalogue), []
        searches: list[Arguments] = []
        for call in calls:
            # What the tool has itself asked for is as it should be.
            given = (
                call.arguments
                if call.arguments.keys() & {"title", "quiz", REFINES}
                else tidied(call.arguments)
            )
            if call.name == ALLERGY.name:
                notes.append(Call(call.name, given))
            elif call.name == CHEAPER.name and not searches and looks_at_page(task, self._catalogue):
                searches.append({"cheaper": True, **shown})
            elif call.name in (REFINE.name, CHEAPER.name, MORE.name):
                if call.name != REFINE.name:
                    given = {"cheaper" if call.name == CHEAPER.name else "more": True}
                    seen = last_in(task.turns, self._catalogue) or shown
                    given |= {} if searches and "like" not in searches[-1] else seen
                searches.append(refining(searches.pop() if searches else last_call(task, FIND), given))
            elif call.name == SIMILAR.name:
                like = text(given, "product")
                searches.append({"like": like, **shown} if like else {"more": True, **shown})
            else:
                quiz: Arguments = {"quiz": True} if call.name == QUIZ.name else {}
                searches.append({**given, **quiz, **(shown if "goes_with" in given else {})})
        return plan_of((Call(FIND, each) for each in searches), first=notes)

    def _follows_an_outfit(self, task: Task) -> bool:
        tools = [each.name for each in task.earlier if each.name in (FIND, BUILD_OUTFIT.name)]
        moved_on = looks_at_page(task, self._catalogue)
        return OUTFITS in self._colleagues and tools[-1:] == [BUILD_OUTFIT.name] and not moved_on
