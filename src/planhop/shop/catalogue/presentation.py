"""Products as cards, sources and words. Every price and stock that is said comes through here."""

import re
from collections.abc import Iterable, Iterator, Sequence

from planhop.core.blocks import Card, CardsBlock, CardVariant
from planhop.core.evidence import Evidence
from planhop.core.statements import Statement
from planhop.core.text import sentence_spans
from planhop.core.tool import Outcome
from planhop.shop.catalogue.filters import Filter, Having, LeastRating, Mentioning, fitting, rules_out, wanted
from planhop.shop.catalogue.inventory import CONCERN, DOCUMENT
from planhop.shop.catalogue.lexicon import LETTER_SIZES, size_order, stem, tokens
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
from planhop.shop.commerce import Variant
from planhop.shop.wording import listed, priced

_ADJECTIVES = (GENDER, CLAIM, COLOUR)
_LEADS = {SIZE: "in size", COLOUR: "in", CONTENT: "with", OCCASION: "for", CONCERN: "for"}

MOST_VARIANTS = 24
"""On a card in a reply, which is journalled. A page asks for the rest."""
_MOST_SENTENCES = 40
_MOST_STYLES = 16
_LONGEST_PASSAGE = 1500


def price_of(offers: Sequence[Offer]) -> str:
    prices = {offer.price for offer in offers}
    return "from " * (len(prices) > 1) + priced(min(prices), offers[0].listing.product.currency, short=True)


def sizes_of(offers: Iterable[Offer]) -> list[str]:
    return sorted({offer.size for offer in offers if offer.size}, key=size_order)


def colours_of(offers: Iterable[Offer]) -> list[str]:
    return [*dict.fromkeys(offer.colour for offer in offers if offer.colour)]


def card(offers: Sequence[Offer], most: int | None = MOST_VARIANTS) -> Card:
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
    variants = _nearest(offer.variant, product.variants, most)
    image = offer.variant.image or product.image
    pictures = [each.image or product.image for each in variants]
    images = {each: n for n, each in enumerate(dict.fromkeys(p for p in pictures if p and p != image))}
    return Card(
        id=offer.variant.id,
        title=product.title,
        price=price_of(alike),
        rating=product.rating,
        detail="; ".join(filter(None, details)),
        image=image,
        url=product.url,
        was=_was(offer.variant, product.currency),
        product=product.id,
        currency=product.currency,
        variants=tuple(
            CardVariant(
                id=each.id,
                options=each.options,
                price=priced(each.price, product.currency, short=True),
                was=_was(each, product.currency),
                amount=str(each.price),
                in_stock=each.in_stock,
                image=images.get(picture),
                cart_url=each.cart_url,
            )
            for each, picture in zip(variants, pictures, strict=True)
        ),
        abridged=len(variants) < len(product.variants),
        chosen={
            name: value
            for name, value in offer.variant.options.items()
            if all(each.variant.options.get(name) == value for each in alike)
        },
        images=tuple(images),
    )


def _nearest(own: Variant, variants: Sequence[Variant], most: int | None) -> list[Variant]:
    """Those that differ from `own` in the fewest options, in the shop's order."""
    ranked = sorted(variants, key=lambda v: (v is not own, len(v.options.items() - own.options.items())))
    kept = {each.id for each in ranked[:most]}
    return [each for each in variants if each.id in kept]


def _was(variant: Variant, currency: str) -> str:
    return priced(variant.was, currency, short=True) if variant.was else ""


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


def described(filters: Sequence[Filter], noun: str = "products") -> str:
    """ "Green raincoats in size M, under $150". `noun` stands where no filter names the thing."""
    named = wanted(filters, PRODUCT)
    kinds = [each for each in filters if isinstance(each, Having) and each.facet == KIND and not each.negated]
    thing = f"the {listed(named, 'or')}" if named else " ".join(map(str, kinds)) or noun
    front = [each for each in filters if each.facet in _ADJECTIVES and not (named or rules_out(each))]
    rest = [each for each in filters if each not in front and each not in kinds and each.facet != PRODUCT]
    other = "other" * any(each.facet == PRODUCT and rules_out(each) for each in filters)
    return " ".join(filter(None, [other, *map(_adjective, front), thing, conditions(rest)]))


def _adjective(each: Filter) -> str:
    return " or ".join(f"{whom}'s" for whom in wanted([each], GENDER)) or str(each)


def conditions(filters: Sequence[Filter]) -> str:
    """One thing may be ruled out by two filters, and is said once."""
    told = (condition(each) for each in filters if not rules_out(each))
    out = (
        v for each in filters if isinstance(each, Having | Mentioning) and each.negated for v in each.values
    )
    without = listed(dict.fromkeys(out), "or")
    text = ", ".join(filter(None, [*told, without and f"without {without}"]))
    return re.sub(r"\bat least (\S+), up to ", r"from \1 to ", text)


def condition(each: Filter) -> str:
    if not isinstance(each, Having):
        return f"with {each}" if isinstance(each, LeastRating) else str(each)
    values = listed(each.values, "or")
    return f"{_LEADS[each.facet]} {values}" if each.facet in _LEADS else str(each)


def that(listing: Listing, singular: str, plural: str) -> str:
    """The start of a sentence: "The Saddle Belt is", "The Straight Jeans are"."""
    last = (tokens(listing.title) or [""])[-1]
    return f"The {listing.title} {singular if stem(last) == last else plural}"


def sentences_of(listing: Listing) -> list[str]:
    description = listing.product.description
    attributes = listing.facts[len(description.splitlines()) :]
    return [*(description[slice(*span)] for span in sentence_spans(description)), *attributes]


def passages(listing: Listing) -> list[Evidence]:
    """Each is short and names its product, so that a few of them can be picked and still be understood."""
    sentences, lines = sentences_of(listing), len(listing.product.attributes)
    if len(sentences) > _MOST_SENTENCES + lines:  # the attributes come last
        sentences = [*sentences[:_MOST_SENTENCES], *sentences[len(sentences) - lines :]]
    texts = [*(f"{listing.title}: {each}" for each in sentences), *_on_sale(listing)]
    document = DOCUMENT + listing.product.id
    return [Evidence(document=document, title=listing.title, text=text[:_LONGEST_PASSAGE]) for text in texts]


def _on_sale(listing: Listing) -> Iterator[str]:
    sold = listing.in_stock() or listing.offers
    yield f"Price: {that(listing, 'costs', 'cost')} {price_of(sold)}{_reduction(sold)}."
    if rating := listing.product.rating:
        yield f"{that(listing, 'is', 'are')} rated {rating:.1f} of 5."
    styles: dict[str, list[Offer]] = {}
    for offer in listing.offers:
        styles.setdefault(" ".join([offer.colour, *offer.other_options.values()]).strip(), []).append(offer)
    if colours := colours_of(listing.offers):
        yield f"Colours: {that(listing, 'comes', 'come')} in {listed(colours)}."
    for style, offers in [*styles.items()][:_MOST_STYLES]:
        have = fitting(offers, ())
        sizes = sizes_of(have)
        gone = [size for size in sizes_of(offers) if size not in sizes]
        state = f"in stock{'; and'.join(_by_price(have))}" if have else "sold out"
        lack = f"; sold out{_in_sizes(gone)}" if have and gone else ""
        yield f"{listing.title}{f' in {style}' if style else ''}: {state}{lack}."


def _by_price(offers: Sequence[Offer]) -> Iterator[str]:
    """Each price with its sizes, the lowest first."""
    for price in sorted({each.price for each in offers}):
        own = [each for each in offers if each.price == price]
        yield f"{_in_sizes(sizes_of(own))}, {price_of(own)}{_reduction(own)}"


def _reduction(offers: Sequence[Offer]) -> str:
    """Of the cheapest, whose price is the one that is said."""
    least = min(offers, key=lambda each: each.price)
    was = _was(least.variant, least.listing.product.currency)
    return f", on sale, reduced from {was}" if was else ""


def _in_sizes(sizes: Sequence[str]) -> str:
    return f" in size{'s' * (len(sizes) > 1)} {listed(sizes)}" if sizes else ""


def availability(listing: Listing, filters: Sequence[Having]) -> Statement:
    offers, terms = fitting(listing.offers, filters), " ".join(map(condition, filters))
    is_ = that(listing, "is", "are")
    if not fitting(listing.offers, filters, sold_out_too=True):
        return _from_stock(listing, f"{that(listing, 'does', 'do')} not come {terms}.")
    if not offers:
        return _from_stock(listing, f"{is_} sold out {terms}".strip() + ".")
    if len(sizes_of(offers)) == 1:
        colours = listed(colours_of(offers)).lower()
        text = f"{is_} in stock in size {sizes_of(offers)[0]}{f', in {colours}' if colours else ''}."
        return _from_stock(listing, text)
    by_colour = {
        colour: sizes_of(o for o in offers if o.colour == colour) for colour in colours_of(offers) or [""]
    }
    ways = [f"{c} ({', '.join(s)})" if c and s else c or ", ".join(s) for c, s in by_colour.items()]
    return _from_stock(listing, f"{is_} in stock{f' in {listed(ways)}' if any(ways) else ''}.")


def _from_stock(listing: Listing, text: str) -> Statement:
    return Statement(text, (stock_source(listing, text),), "paragraph")
