"""What goes with what: rules of thumb for matching a piece, and for the best whole outfit."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import combinations, product

from planhop.shop.catalogue import lexicon
from planhop.shop.catalogue.inventory import Inventory, offers_named
from planhop.shop.catalogue.lexicon import found_in, with_broader
from planhop.shop.catalogue.listings import OCCASION, Listing, Offer

_NEUTRALS = frozenset(
    ["black", "white", "grey", "charcoal", "navy", "beige", "cream", "brown", "tan", "camel"]
)
_GOOD_PAIRS = {
    frozenset([colour, other])
    for colour, others in {
        "brown": "green olive blue navy cream beige burgundy",
        "tan": "green olive blue navy white burgundy",
        "navy": "white cream yellow red camel beige pink",
        "black": "red white grey camel yellow",
        "grey": "burgundy pink blue purple",
        "white": "blue green olive",
    }.items()
    for other in others.split()
}

Outfit = tuple[Offer, ...]
Merit = Callable[[Offer], float]

_BASES = (("tops", "bottoms", "shoes"), ("dresses", "shoes"))
_BEST_OF_A_SLOT = 8


@dataclass(frozen=True)
class Companion:
    """A piece that the customer has, or has in mind. The shop need not sell it."""

    name: str
    colours: frozenset[str]
    slot: str
    listing: Listing | None = None


def companion_named(name: str, inventory: Inventory, shown: Sequence[Offer]) -> Companion:
    colours = frozenset(found_in(name, lexicon.COLOURS))
    kinds = with_broader([*found_in(name, lexicon.THINGS)][-1:], lexicon.BROADER_THINGS)
    slot = next((slot for slot in lexicon.SLOTS if slot in kinds), "")
    if len(offers := offers_named(name, inventory, shown, most=2)) != 1:
        return Companion(name, colours, slot)
    [offer] = offers
    is_seen = offer in shown or len({each.colour for each in offer.listing.offers}) == 1
    worn = colours or (offer.colours if is_seen else frozenset())
    return Companion(name, worn, offer.listing.slot or slot, offer.listing)


def harmony(ours: frozenset[str], theirs: frozenset[str]) -> float:
    """From -1 for two colours that may clash, to 1 for a classic pair."""
    if not (ours and theirs):
        return 0
    if any(frozenset([one, other]) in _GOOD_PAIRS for one in ours for other in theirs):
        return 1
    return 0.5 if (ours | theirs) & _NEUTRALS else 0 if ours & theirs else -1


def suits(offer: Offer, companion: Companion) -> float:
    """By colour, and by the share of their occasions that the two have in common."""
    ours = offer.traits(OCCASION)
    theirs = companion.listing.traits.get(OCCASION, frozenset()) if companion.listing else frozenset()
    return harmony(offer.colours, companion.colours) + (
        len(ours & theirs) / len(ours | theirs) if theirs else 0
    )


def can_be_worn_with(listing: Listing, companion: Companion) -> bool:
    genders = {listing.gender, companion.listing.gender if companion.listing else ""} - {""}
    slots = {listing.slot, companion.slot}
    clash = len(slots) == 1 or ("dresses" in slots and bool(slots & {"tops", "bottoms"}))
    return bool(listing.slot) and len(genders) <= 1 and not clash


def total_of(outfit: Sequence[Offer]) -> Decimal:
    return sum((offer.price for offer in outfit), Decimal(0))


def bases(
    pieces: Mapping[str, Sequence[Offer]], merit: Merit, *, without: frozenset[str]
) -> Iterator[Outfit]:
    """Whole outfits with nothing optional, among them the cheapest there is. `without`: slots not to fill."""
    for slots in _BASES:
        if "dresses" in without and "dresses" not in slots:
            continue
        if without & {"tops", "bottoms"} and "dresses" in slots:
            continue
        yield from product(
            *(_shortlist(pieces.get(slot, ()), merit) for slot in slots if slot not in without)
        )


def _shortlist(offers: Sequence[Offer], merit: Merit) -> list[Offer]:
    best = sorted(offers, key=merit, reverse=True)
    return [*dict.fromkeys([*best[:_BEST_OF_A_SLOT], *sorted(best, key=lambda offer: offer.price)[:2]])]


def appeal(outfit: Outfit, merit: Merit) -> float:
    """The mean merit of its pieces, and how well their colours go together."""
    pairs = [harmony(one.colours, other.colours) for one, other in combinations(outfit, 2)]
    return (
        sum(map(merit, outfit)) / max(len(outfit), 1) + (sum(pairs) / len(pairs) + min(pairs)) / 2
        if pairs
        else sum(map(merit, outfit)) + 0.5
    )


def with_extras(
    outfit: Outfit, extras: Sequence[Sequence[Offer]], merit: Merit, affords: Callable[[Decimal], bool]
) -> Outfit:
    """With the best piece of each further slot that the budget still allows."""
    for offers in extras:
        options = [(*outfit, offer) for offer in offers if affords(total_of(outfit) + offer.price)]
        outfit = max(options, key=lambda option: appeal(option, merit), default=outfit)
    return outfit
