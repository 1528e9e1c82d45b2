"""Products as cards, sources and words. Every price and stock that is said comes through here."""

from collections.abc import Iterable, Sequence

from planhop.core.blocks import Card, CardsBlock
from planhop.core.evidence import Evidence
from planhop.core.statements import Statement
from planhop.core.tool import Outcome
from planhop.shop.catalogue.filters import money
from planhop.shop.catalogue.inventory import DOCUMENT
from planhop.shop.catalogue.lexicon import LETTER_SIZES, size_order
from planhop.shop.catalogue.listings import Listing, Offer


def listed(items: Iterable[str], last: str = "and") -> str:
    *others, final = [*items] or [""]
    return f"{', '.join(others)} {last} {final}" if others else final


def price_of(offers: Sequence[Offer]) -> str:
    prices = {offer.price for offer in offers}
    return "from " * (len(prices) > 1) + money(min(prices), offers[0].listing.product.currency)


def sizes_of(offers: Iterable[Offer]) -> list[str]:
    return sorted({offer.size for offer in offers if offer.size}, key=size_order)


def colours_of(offers: Iterable[Offer]) -> list[str]:
    return [*dict.fromkeys(offer.colour for offer in offers if offer.colour)]


def card(offers: Sequence[Offer]) -> Card:
    """For one product's variants that fit, the best first. The card's id is that of the one to buy."""
    alike = [offer for offer in offers if offer.colour == offers[0].colour]
    offer = min(alike, key=lambda each: each.price)
    product, sizes, others = offer.listing.product, sizes_of(alike), colours_of(offers)[1:]
    details = [
        offer.colour,
        *offer.other_options.values(),
        f"size{'s' * (len(sizes) > 1)} {_run_of(sizes)}" if sizes else "",
        f"also in {listed(others)}" if others else "",
        "" if offer.variant.in_stock else "sold out",
    ]
    return Card(
        id=offer.variant.id,
        title=product.title,
        price=price_of(alike),
        rating=product.rating,
        detail="; ".join(filter(None, details)),
        image=offer.variant.image or product.image,
        url=product.url,
    )


def _run_of(sizes: Sequence[str]) -> str:
    """ "37 to 44", but only where none between them is missing."""
    places = [LETTER_SIZES.index(s) if s in LETTER_SIZES else int(s) if s.isdecimal() else -1 for s in sizes]
    unbroken = len(sizes) > 3 and min(places) >= 0 and places == [*range(places[0], places[0] + len(sizes))]
    return f"{sizes[0]} to {sizes[-1]}" if unbroken else ", ".join(sizes)


def cards(groups: Iterable[Sequence[Offer]]) -> CardsBlock:
    return CardsBlock(cards=tuple(map(card, groups)))


def source(listing: Listing, quote: str = "") -> Evidence:
    """A product's own data, without price and stock."""
    text = "\n".join([listing.title, *listing.facts])
    start = text.find(quote) if quote else -1
    return Evidence(
        kind="row",
        document=DOCUMENT + listing.product.id,
        title=listing.title,
        text=text,
        span=(start, start + len(quote)) if start >= 0 else None,
    )


def stock_source(listing: Listing, text: str) -> Evidence:
    """What the commerce says of its price or stock now."""
    return Evidence(kind="tool", document=DOCUMENT + listing.product.id, title=listing.title, text=text)


def said(
    *reply: Statement, subject: str = "", shown: Sequence[Sequence[Offer]] = (), found: bool = True
) -> Outcome:
    sources = [each for statement in reply for each in statement.sources]
    return Outcome(
        value=subject or reply[0].text,
        found=found,
        subject=subject,
        evidence=tuple(dict.fromkeys([*(source(offers[0].listing) for offers in shown), *sources])),
        note="" if found else reply[0].text,
        reply=reply,
        blocks=(cards(shown),) if shown else (),
    )
