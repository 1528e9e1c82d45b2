"""What one product's own data says."""

from collections.abc import Iterator, Sequence

from planhop.core.evidence import Evidence
from planhop.core.statements import Statement
from planhop.core.text import sentence_spans
from planhop.shop.catalogue.filters import Having, fitting
from planhop.shop.catalogue.inventory import DOCUMENT
from planhop.shop.catalogue.listings import Listing, Offer
from planhop.shop.catalogue.showing import colours_of, listed, price_of, sizes_of, stock_source
from planhop.shop.catalogue.wording import condition, that

_MOST_SENTENCES = 40
_MOST_STYLES = 16
_LONGEST_PASSAGE = 1500


def sentences_of(listing: Listing) -> list[str]:
    description = listing.product.description
    attributes = listing.facts[len(description.splitlines()) :]
    return [*(description[slice(*span)] for span in sentence_spans(description)), *attributes]


def passages(listing: Listing) -> list[Evidence]:
    """Each is short and names its product, so that a few of them can be picked and still be understood."""
    described, lines = sentences_of(listing), len(listing.product.attributes)
    if len(described) > _MOST_SENTENCES + lines:  # the attributes come last
        described = [*described[:_MOST_SENTENCES], *described[len(described) - lines :]]
    texts = [*(f"{listing.title}: {each}" for each in described), *_on_sale(listing)]
    document = DOCUMENT + listing.product.id
    return [Evidence(document=document, title=listing.title, text=text[:_LONGEST_PASSAGE]) for text in texts]


def _on_sale(listing: Listing) -> Iterator[str]:
    yield f"Price: {that(listing, 'costs', 'cost')} {price_of(listing.in_stock() or listing.offers)}."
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
        state = f"in stock{_in_sizes(sizes)}, {price_of(have)}" if have else "sold out"
        lack = f"; sold out{_in_sizes(gone)}" if have and gone else ""
        yield f"{listing.title}{f' in {style}' if style else ''}: {state}{lack}."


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
