"""outfit_builder: a whole outfit, every piece in stock, with a total that is within the budget."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cache

from planhop.core.plan import Plan
from planhop.core.statements import Statement
from planhop.core.tool import Arguments, Outcome
from planhop.roles.team.agent import Call, Task
from planhop.shop.catalogue.actions import BUILD_OUTFIT, CHANGE_OUTFIT
from planhop.shop.catalogue.allergies import allergy_warnings, avoiding
from planhop.shop.catalogue.catalogue import Catalogue
from planhop.shop.catalogue.criteria import Criteria, criteria_of, size_terms
from planhop.shop.catalogue.filters import PRICE, Filter, Having, PriceLimit, fitting, rules_out, wanted
from planhop.shop.catalogue.inventory import Inventory, offers_named
from planhop.shop.catalogue.lexicon import LETTER_SIZES
from planhop.shop.catalogue.listings import (
    CLAIM,
    COLOUR,
    CONTENT,
    GENDER,
    OCCASION,
    SIZE,
    Listing,
    Offer,
    by_listing,
)
from planhop.shop.catalogue.pairing import (
    Companion,
    Merit,
    Outfit,
    appeal,
    bases,
    companion_named,
    suits,
    total_of,
    with_extras,
)
from planhop.shop.catalogue.presentation import conditions, said
from planhop.shop.catalogue.size_chart import SizeChart
from planhop.shop.catalogue.sizing import PastOrders, history_for
from planhop.shop.catalogue.tools import (
    CALL_LIST,
    OUTFITS,
    REFINES,
    SHOWN,
    ProductRequest,
    history,
    last_call,
    last_shown,
    plan_of,
    product_tool,
    refining,
    tidied,
)
from planhop.shop.inputs import number, text, texts
from planhop.shop.wording import listed, priced

_ORDER = ("outerwear", "dresses", "tops", "bottoms", "shoes", "accessories")
_MOST_ANCHORS = 50


@dataclass(frozen=True)
class _Brief:
    criteria: Criteria
    """Its companion, if any, is a piece that the customer owns."""
    anchor: Sequence[Offer] = ()
    """The variants that will do for a piece that must be in it."""
    anchor_name: str = ""


class Outfits:
    actions = (BUILD_OUTFIT, CHANGE_OUTFIT)

    def __init__(self, catalogue: Catalogue, chart: SizeChart, past_orders: PastOrders) -> None:
        self._catalogue, self._chart, self._past_orders = catalogue, chart, past_orders
        name, parameters = BUILD_OUTFIT.name, {**CHANGE_OUTFIT.parameters, REFINES: CALL_LIST}
        self.tools = [
            product_tool(OUTFITS, name, BUILD_OUTFIT.description, parameters, self._build, catalogue)
        ]

    async def steps(self, calls: Sequence[Call], task: Task) -> Plan:
        outfits: list[Arguments] = []
        for call in calls:
            given = tidied(call.arguments)
            given |= last_shown(task, self._catalogue) if given.keys() & {"around", "cheaper"} else {}
            if call.name == CHANGE_OUTFIT.name:
                given = refining(outfits.pop() if outfits else last_call(task, BUILD_OUTFIT.name), given)
            outfits.append(given)
        return plan_of(Call(BUILD_OUTFIT.name, each) for each in outfits)

    async def _build(self, arguments: Arguments, request: ProductRequest) -> Outcome:
        brief, inventory = _Brief(Criteria()), request.inventory
        for call in history(arguments):
            brief = _changed(brief, call, inventory, self._chart)
        criteria, about = brief.criteria, _in_words(brief)
        filters = [*criteria.filters, *avoiding(request.allergies)]
        sizes = await self._sizes_from_orders(request, filters)
        limits = [each for each in filters if isinstance(each, PriceLimit) and each.is_ceiling]
        offers = [o for o in inventory.offers if o.listing.slot and _will_do(o, filters, sizes)]
        merit = await self._merit(criteria, offers)
        avoided = [Statement(f"For your allergy, I left out what has {listed(request.allergies, 'or')}.")]
        avoided = avoided if request.allergies else []
        options = _options(brief, offers, filters, sizes, merit, request)
        affordable = [each for each in options if all(limit.allows(total_of(each)) for limit in limits)]
        if not affordable:
            anchors = [*by_listing(brief.anchor)]
            warned = allergy_warnings(anchors, request.allergies) if len(anchors) == 1 else []
            why = Statement(_why_not(options, limits, about, inventory.currency))
            return said(why, *(warned or avoided), found=False)
        base = max(affordable, key=lambda each: appeal(each, merit))
        outfit = with_extras(
            base, _extras(base, offers, criteria), merit, lambda sum_: all(f.allows(sum_) for f in limits)
        )
        outfit = tuple(sorted(outfit, key=lambda offer: _ORDER.index(offer.listing.slot or "accessories")))
        total = priced(total_of(outfit), inventory.currency, short=True)
        told = [Statement(f"Here is an outfit{about}: {len(outfit)} pieces, all in stock, for {total}.")]
        told += [*_remarks(outfit, criteria, filters, sizes, request), *avoided]
        shown = [
            [
                o
                for o in piece.listing.offers
                if (o.colour, o.price) == (piece.colour, piece.price) and _will_do(o, _musts(filters), sizes)
            ]
            for piece in outfit
        ]
        return said(*told, subject=listed(piece.listing.title for piece in outfit), shown=shown)

    async def _sizes_from_orders(self, request: ProductRequest, filters: Sequence[Filter]) -> dict[str, str]:
        """By slot, where the customer has not said their size."""
        orders = await self._past_orders(request.context)
        said_ = {each.size_system for each in filters if isinstance(each, Having) and each.facet == SIZE}
        sized = {
            each.slot: each for each in request.inventory.listings if each.size_system not in {"", *said_}
        }
        sizes = {slot: history_for(each, orders, request.inventory).best for slot, each in sized.items()}
        return {slot: size for slot, size in sizes.items() if size}

    async def _merit(self, criteria: Criteria, offers: Sequence[Offer]) -> Merit:
        listings = [*by_listing(offers)]
        near: dict[Listing, float] = {}
        for slot in _ORDER if criteria.topic else ():
            near |= await self._catalogue.relevance(
                " ".join(criteria.topic), [e for e in listings if e.slot == slot]
            )

        @cache
        def merit(offer: Offer) -> float:
            topical = (near.get(offer.listing, -12) + 12) / 6
            fit = suits(offer, criteria.companion) if criteria.companion else 0
            thrift = -float(offer.price) if criteria.order == "cheapest" else 0
            return topical + fit + thrift + (offer.listing.product.rating or 4) / 5

        return merit


def _changed(brief: _Brief, call: Arguments, inventory: Inventory, chart: SizeChart) -> _Brief:
    shown = inventory.offers_in(texts(call, SHOWN))
    traits: Arguments = {
        "include": [*texts(call, "occasion"), *texts(call, "include")],
        "exclude": [*texts(call, "exclude")],
        "size": text(call, "size"),
        "max_price": number(call, "budget"),
    }
    later = criteria_of(traits, inventory, chart)
    filters = [
        f for each in later.filters if each not in later.thing_filters for f in _by_system(each, inventory)
    ]
    whose = "".join(wanted([*filters, *brief.criteria.filters], GENDER)[:1])
    if shoes := size_terms(text(call, "shoe_size"), inventory, chart, whose):
        filters.append(Having(SIZE, tuple(each.value for each in shoes), size_system="shoes"))
    if call.get("cheaper") and not number(call, "budget"):
        if len(shown) > 1:
            filters.append(PriceLimit(total_of(shown), inventory.currency, strict=True))
        else:
            later = replace(later, order="cheapest")
    criteria = brief.criteria.then(replace(later, filters=tuple(filters)))
    name = text(call, "around") or "".join(later.things[:1])
    if not name:  # a piece that has since been ruled out is no longer built around
        ruled_out = [each for each in filters if rules_out(each)]
        kept = fitting(brief.anchor, ruled_out, sold_out_too=True)
        return _Brief(criteria, kept, brief.anchor_name if kept else "")
    piece, named = (
        companion_named(name, inventory, shown),
        offers_named(name, inventory, shown, _MOST_ANCHORS),
    )
    anchor = [o for each in named for o in each.listing.offers if piece.colours <= o.traits(COLOUR)]
    if call.get("owned") or not anchor:
        return _Brief(replace(criteria, companion=piece))
    return _Brief(criteria, anchor, name)


def _by_system(each: Filter, inventory: Inventory) -> list[Filter]:
    """In "size M, shoes 39", each size is for the pieces that are sized that way."""
    if not (isinstance(each, Having) and each.facet == SIZE) or each.negated:
        return [each]
    systems = {offer.size: "shoes" for offer in inventory.offers if offer.listing.size_system == "shoes"}
    systems |= dict.fromkeys(LETTER_SIZES, "letters")
    own = {value: systems.get(value, "numbers") for value in each.values}
    return [
        Having(SIZE, tuple(v for v in own if own[v] == system), size_system=system)
        for system in dict.fromkeys(own.values())
    ]


def _musts(filters: Sequence[Filter]) -> list[Filter]:
    """Those that hold even for a piece that was asked for."""
    return [each for each in filters if rules_out(each) or each.facet in (SIZE, GENDER)]


def _in_size(offer: Offer, filters: Sequence[Filter], sizes: dict[str, str]) -> bool:
    by_orders = not offer.size or sizes.get(offer.listing.slot, offer.size) == offer.size
    return by_orders and bool(fitting([offer], [each for each in filters if each.facet == SIZE]))


def _will_do(offer: Offer, filters: Sequence[Filter], sizes: dict[str, str]) -> bool:
    """A linen outfit has no linen shoes, and in a green one only the clothes are green."""
    is_garment = offer.listing.slot not in ("shoes", "accessories")
    loose = {PRICE, SIZE, CLAIM, *(() if is_garment else (COLOUR, CONTENT))}
    hard = (each for each in filters if each.facet not in loose or rules_out(each))
    return _in_size(offer, filters, sizes) and all(each.holds(offer) for each in hard)


def _options(
    brief: _Brief,
    offers: Sequence[Offer],
    filters: Sequence[Filter],
    sizes: dict[str, str],
    merit: Merit,
    request: ProductRequest,
) -> list[Outfit]:
    """Every piece of one outfit is for the same gender."""
    owned: Companion | None = brief.criteria.companion
    anchors = _one_of_each([o for o in brief.anchor if _will_do(o, _musts(filters), sizes)])
    no_shoes = {"shoes"} - request.inventory.slots
    genders = wanted(filters, GENDER) or (
        (owned.listing.gender,) if owned and owned.listing and owned.listing.gender else ("women", "men")
    )
    options: list[Outfit] = []
    for gender in genders:
        pieces: dict[str, list[Offer]] = {}
        for offer in _one_of_each([o for o in offers if gender in o.traits(GENDER)]):
            pieces.setdefault(offer.listing.slot, []).append(offer)
        best = sorted((o for o in anchors if gender in o.traits(GENDER)), key=merit, reverse=True)
        best = [*dict.fromkeys([*best[:3], *sorted(best, key=lambda offer: offer.price)[:1]])]
        for given in [(each,) for each in best] if brief.anchor_name else [()]:
            filled = frozenset([*no_shoes, *(o.listing.slot for o in given), owned.slot if owned else ""])
            options += [(*given, *base) for base in bases(pieces, merit, without=filled)]
    return [each for each in options if each]


def _one_of_each(offers: Sequence[Offer]) -> list[Offer]:
    """The cheapest variant of each product in each colour."""
    dearest_first = sorted(offers, key=lambda offer: -offer.price)
    return [*{(offer.listing, offer.colour): offer for offer in dearest_first}.values()]


def _extras(base: Outfit, offers: Sequence[Offer], criteria: Criteria) -> list[list[Offer]]:
    filled = {*(offer.listing.slot for offer in base), criteria.companion.slot if criteria.companion else ""}
    filled |= {"outerwear"} if "summer" in (*wanted(criteria.filters, OCCASION), *criteria.topic) else set()
    genders = {"", *(offer.listing.gender for offer in base), *wanted(criteria.filters, GENDER)}
    slots = (
        []
        if criteria.order == "cheapest"
        else [slot for slot in ("outerwear", "accessories") if slot not in filled]
    )
    return [
        _one_of_each([o for o in offers if o.listing.slot == slot and o.listing.gender in genders])
        for slot in slots
    ]


def _in_words(brief: _Brief) -> str:
    terms = [conditions(brief.criteria.filters)] if brief.criteria.filters else []
    terms += [f"to go with the {brief.criteria.companion.name}"] if brief.criteria.companion else []
    terms += [f"around the {brief.anchor_name}"] if brief.anchor_name else []
    return f" {', '.join(terms)}".rstrip()


def _why_not(options: Sequence[Outfit], limits: Sequence[PriceLimit], about: str, currency: str) -> str:
    if not options:
        return f"I can't make a whole outfit{about} from what is in stock."
    cheapest: Outfit = min(options, key=total_of)
    least: Decimal = total_of(cheapest)
    return (
        f"I can't make a whole outfit for {limits[-1]}. The cheapest that fits comes to "
        f"{priced(least, currency, short=True)}: the {listed(offer.listing.title for offer in cheapest)}."
    )


def _remarks(
    outfit: Outfit,
    criteria: Criteria,
    filters: Sequence[Filter],
    sizes: dict[str, str],
    request: ProductRequest,
) -> list[Statement]:
    told = []
    if used := [
        f"{sizes[slot]} for {slot}"
        for slot in _ORDER
        if slot in sizes and any(o.listing.slot == slot for o in outfit)
    ]:
        told.append(f"From your past orders I took size {listed(used)}.")
    if "shoes" not in request.inventory.slots:
        told.append("We don't sell shoes, so it has none.")
    gender = next((offer.listing.gender for offer in outfit if offer.listing.gender), "")
    if gender and not wanted(filters, GENDER):
        told.append(f"It is {gender}swear; tell me if it is for {'men' if gender == 'women' else 'women'}.")
    return [*map(Statement, told)]
