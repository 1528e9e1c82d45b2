"""outfit_builder: a whole outfit, every piece in stock, with a total that is within the budget."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cache

from planhop.core.statements import Statement
from planhop.core.tool import Outcome
from planhop.shop.catalogue.catalogue import Catalogue
from planhop.shop.catalogue.ensembles import Merit, Outfit, appeal, bases, total_of, with_extras
from planhop.shop.catalogue.filters import (
    PRICE,
    Filter,
    Having,
    PriceLimit,
    fitting,
    money,
    rules_out,
    wanted,
)
from planhop.shop.catalogue.fit import history_for
from planhop.shop.catalogue.follow_ups import in_own_currency
from planhop.shop.catalogue.lexicon import LETTER_SIZES, word_set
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
    by_listing,
)
from planhop.shop.catalogue.mentions import mentions_in, referred_to, without_places
from planhop.shop.catalogue.pairing import Companion, companion_of, piece_at, suits
from planhop.shop.catalogue.showing import listed, remembered, said
from planhop.shop.catalogue.sizing import PastOrders
from planhop.shop.catalogue.visit import Visit, trail_source
from planhop.shop.catalogue.wishes import Wish, wish_in, wish_of_trail
from planhop.shop.catalogue.wording import condition

OUTFIT = "outfit"

_AROUND = re.compile(r"(?i)\b(?:around|with|including|featuring|using|based on|style) (?=(my )?)(?!\W?\d)")
_AFRESH = re.compile(
    r"(?i)\b(?:an?|new|another|whole|full|complete) (?:[\w'-]+ ){0,3}(?:outfit|look)\b"
    r"|\bwhat (?:should|can|to)\b"
)
_ASKING = word_set(
    "outfit outfits build put together create whole full complete total style dress head toe plan "
    "altogether including goes"
)
_ORDER = ("outerwear", "dresses", "tops", "bottoms", "shoes", "accessories")


@dataclass(frozen=True)
class _Brief:
    wish: Wish
    """Its companion, if any, is a piece that the customer owns."""
    anchor: Sequence[Offer] = ()
    """The variants that will do for a piece that must be in it."""
    anchor_name: str = ""


class Outfits:
    def __init__(self, catalogue: Catalogue, past_orders: PastOrders) -> None:
        self._catalogue, self._past_orders = catalogue, past_orders

    async def __call__(self, visit: Visit) -> Outcome:
        brief = _brief_of(visit)
        wish, shelf = brief.wish, visit.shelf
        budget = [f for f in visit.preferences.filters if f.facet == PRICE and not wish.for_someone_else]
        everything = shelf.index.matching(sold_out_too=True)
        recalled = [f for f in visit.preferences.bearing_on(wish, everything) if f.facet != PRICE]
        recalled += budget if PRICE not in {*wish.freed, *(each.facet for each in wish.filters)} else []
        sizes = (
            await self._sizes_from_orders(visit, [*wish.filters, *recalled])
            if not wish.for_someone_else
            else {}
        )
        filters = [*wish.filters, *recalled]
        limits = [each for each in filters if isinstance(each, PriceLimit) and each.is_ceiling]
        offers = [o for o in shelf.offers if o.listing.slot and _will_do(o, filters, sizes)]
        terms = [*wish.trail, *([f"including the {brief.anchor_name}"] if brief.anchor_name else [])]
        trail, about = (trail_source(OUTFIT, terms),), _in_words(brief)
        merit = await self._merit(wish, offers, visit)
        options = _options(brief, offers, filters, sizes, merit, visit)
        affordable = [each for each in options if all(limit.allows(total_of(each)) for limit in limits)]
        if not affordable:
            text = _why_not(options, limits, about, shelf.currency)
            return said(Statement(text, trail), *remembered(recalled), found=False)
        base = max(affordable, key=lambda each: appeal(each, merit))
        outfit = with_extras(
            base, _extras(base, offers, wish), merit, lambda sum_: all(f.allows(sum_) for f in limits)
        )
        outfit = tuple(sorted(outfit, key=lambda offer: _ORDER.index(offer.listing.slot or "accessories")))
        total = money(total_of(outfit), shelf.currency)
        told = [
            Statement(f"Here is an outfit{about}: {len(outfit)} pieces, all in stock, for {total}.", trail)
        ]
        told += [*_remarks(outfit, wish, filters, sizes, visit), *remembered(recalled)]
        shown = [
            [
                o
                for o in piece.listing.offers
                if (o.colour, o.price) == (piece.colour, piece.price) and _in_size(o, filters, sizes)
            ]
            for piece in outfit
        ]
        return said(*told, subject=listed(piece.listing.title for piece in outfit), shown=shown)

    async def _sizes_from_orders(self, visit: Visit, filters: Sequence[Filter]) -> dict[str, str]:
        """By slot, where the customer has not said their size."""
        orders = await self._past_orders(visit)
        said_ = {each.size_system for each in filters if isinstance(each, Having) and each.facet == SIZE}
        sized = {each.slot: each for each in visit.shelf.listings if each.size_system not in {"", *said_}}
        sizes = {slot: history_for(each, orders, visit.shelf).best for slot, each in sized.items()}
        return {slot: size for slot, size in sizes.items() if size}

    async def _merit(self, wish: Wish, offers: Sequence[Offer], visit: Visit) -> Merit:
        listings = [*by_listing(offers)]
        near: dict[Listing, float] = {}
        for slot in _ORDER if wish.topic else ():
            near |= await self._catalogue.relevance(
                " ".join(wish.topic), [e for e in listings if e.slot == slot]
            )
        liked = visit.preferences.colours_for(wish)

        @cache
        def merit(offer: Offer) -> float:
            topical = (near.get(offer.listing, -12) + 12) / 6
            fit = suits(offer, wish.companion) if wish.companion else 0
            thrift = -float(offer.price) if wish.order == "cheapest" else 0
            return (
                topical
                + fit
                + thrift
                + 0.5 * bool(liked & offer.traits(COLOUR))
                + (offer.listing.product.rating or 4) / 5
            )

        return merit


def _brief_of(visit: Visit) -> _Brief:
    brief = _read(visit.request, visit)
    trail = visit.trail(OUTFIT, turns=2)
    if trail and not _AFRESH.search(visit.request):
        kept = _read(trail[-1], visit) if trail[-1].startswith("including ") else _Brief(Wish())
        earlier = wish_of_trail(trail[:-1] if kept.anchor else trail, visit.shelf)
        brief = replace(brief if brief.anchor else kept, wish=earlier.then(brief.wish))
    wish = in_own_currency(brief.wish, visit)
    if wish.cheaper and visit.shown:
        limit = PriceLimit(total_of(visit.shown[0]), visit.shelf.currency, strict=True)
        wish = wish.then(replace(wish, filters=(limit,)))
    filters = [
        _by_system(each, visit)
        for each in wish.filters
        if each.facet not in (KIND, PRODUCT) or rules_out(each)
    ]
    topic = tuple(word for word in wish.topic if word not in _ASKING)
    return replace(brief, wish=replace(wish, filters=tuple(f for each in filters for f in each), topic=topic))


def _read(text: str, visit: Visit) -> _Brief:
    text = re.sub(r"(?i)\bdress me\b", "", text)
    for cue in _AROUND.finditer(text):
        before, after = text[: cue.start()], text[cue.end() :]
        if piece := piece_at(after, visit.shelf):
            wish = wish_in(f"{before} | {piece[1]}", visit.shelf)
            if cue[1] or re.search(r"(?i)\b(?:go|goes|wear) $", before):
                return _Brief(replace(wish, companion=piece[0]))
            mention = next(mentions_in(after, visit.shelf), None)
            offers = [o for each in (mention.listings if mention else ()) for o in each.offers]
            return _Brief(wish, [o for o in offers if piece[0].colours <= o.traits(COLOUR)], piece[0].name)
        if pointed := referred_to(after, visit.shown):
            offers = [o for o in pointed[0].listing.offers if o.colour == pointed[0].colour]
            return _Brief(
                wish_in(f"{before} | {without_places(after)}", visit.shelf),
                offers,
                companion_of(pointed[0]).name,
            )
    return _Brief(wish_in(text, visit.shelf, visit.shown))


def _by_system(each: Filter, visit: Visit) -> list[Filter]:
    """In "size M, shoes 39", each size is for the pieces that are sized that way."""
    if not (isinstance(each, Having) and each.facet == SIZE) or each.negated:
        return [each]
    shoes = {offer.size for offer in visit.shelf.offers if offer.listing.size_system == "shoes"}
    systems = {
        v: "letters" if v in LETTER_SIZES else "shoes" if v in shoes else "numbers" for v in each.values
    }
    return [
        Having(SIZE, tuple(v for v in systems if systems[v] == s), size_system=s)
        for s in dict.fromkeys(systems.values())
    ]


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
    visit: Visit,
) -> list[Outfit]:
    """Every piece of one outfit is for the same gender."""
    owned: Companion | None = brief.wish.companion
    anchors = _one_of_each(
        [
            o
            for o in brief.anchor
            if _will_do(o, [f for f in filters if rules_out(f) or f.facet in (SIZE, GENDER)], sizes)
        ]
    )
    no_shoes = {"shoes"} - visit.shelf.slots
    genders = wanted(filters, GENDER) or (
        (owned.listing.gender,) if owned and owned.listing and owned.listing.gender else ("women", "men")
    )
    options: list[Outfit] = []
    for gender in genders:
        pieces: dict[str, list[Offer]] = {}
        for offer in _one_of_each([o for o in offers if gender in o.traits(GENDER)]):
            pieces.setdefault(offer.listing.slot, []).append(offer)
        best = sorted((o for o in anchors if gender in o.traits(GENDER)), key=merit, reverse=True)[:3]
        for given in [(each,) for each in best] if brief.anchor_name else [()]:
            filled = frozenset([*no_shoes, *(o.listing.slot for o in given), owned.slot if owned else ""])
            options += [(*given, *base) for base in bases(pieces, merit, without=filled)]
    return [each for each in options if each]


def _one_of_each(offers: Sequence[Offer]) -> list[Offer]:
    """The cheapest variant of each product in each colour."""
    dearest_first = sorted(offers, key=lambda offer: -offer.price)
    return [*{(offer.listing, offer.colour): offer for offer in dearest_first}.values()]


def _extras(base: Outfit, offers: Sequence[Offer], wish: Wish) -> list[list[Offer]]:
    filled = {*(offer.listing.slot for offer in base), wish.companion.slot if wish.companion else ""}
    filled |= {"outerwear"} if "summer" in (*wanted(wish.filters, OCCASION), *wish.topic) else set()
    genders = {"", *(offer.listing.gender for offer in base), *wanted(wish.filters, GENDER)}
    slots = (
        []
        if wish.order == "cheapest"
        else [slot for slot in ("outerwear", "accessories") if slot not in filled]
    )
    return [
        _one_of_each([o for o in offers if o.listing.slot == slot and o.listing.gender in genders])
        for slot in slots
    ]


def _in_words(brief: _Brief) -> str:
    terms = [*map(condition, brief.wish.filters)]
    terms += [f"to go with your {brief.wish.companion.name}"] if brief.wish.companion else []
    terms += [f"around the {brief.anchor_name}"] if brief.anchor_name else []
    return f" {', '.join(terms)}".rstrip()


def _why_not(options: Sequence[Outfit], limits: Sequence[PriceLimit], about: str, currency: str) -> str:
    if not options:
        return f"I can't make a whole outfit{about} from what is in stock."
    cheapest: Outfit = min(options, key=total_of)
    least: Decimal = total_of(cheapest)
    return (
        f"I can't make a whole outfit for {limits[0]}. The cheapest that fits comes to "
        f"{money(least, currency)}: the {listed(offer.listing.title for offer in cheapest)}."
    )


def _remarks(
    outfit: Outfit, wish: Wish, filters: Sequence[Filter], sizes: dict[str, str], visit: Visit
) -> list[Statement]:
    told = []
    if used := [
        f"{sizes[slot]} for {slot}"
        for slot in _ORDER
        if slot in sizes and any(o.listing.slot == slot for o in outfit)
    ]:
        told.append(f"From your past orders I took size {listed(used)}.")
    if "shoes" not in visit.shelf.slots:
        told.append("We don't sell shoes, so it has none.")
    gender = next((offer.listing.gender for offer in outfit if offer.listing.gender), "")
    if gender and not wanted(filters, GENDER):
        told.append(
            f"It is {gender}swear; say “for {'men' if gender == 'women' else 'women'}” to change that."
        )
    return [*map(Statement, told)]
