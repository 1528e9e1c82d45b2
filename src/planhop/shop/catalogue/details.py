"""Answers about one product, from its own data."""

import re
from collections.abc import Sequence

from planhop.core.statements import Statement
from planhop.core.text import sentence_spans
from planhop.roles.draft import as_sentence
from planhop.shop.catalogue.filters import Having, fitting, wanted
from planhop.shop.catalogue.lexicon import phrase, stem
from planhop.shop.catalogue.listings import COLOUR, CONTENT, CONTENT_ATTRIBUTES, OCCASION, SIZE, Listing
from planhop.shop.catalogue.shelf import SKIN_TYPE
from planhop.shop.catalogue.showing import colours_of, listed, price_of, sizes_of, source, stock_source
from planhop.shop.catalogue.wording import condition, that

PRICE_ASKED = re.compile(r"\b(?:price[sd]?|costs?|how much (?:is|are|for))\b")
STOCK_ASKED = re.compile(r"\b(?:stock|available|sold out|colou?rs|sizes|comes? in)\b")
RATING_ASKED = re.compile(r"\b(?:rat(?:ed|ings?)|reviews?|stars|any good)\b")
CONTENT_ASKED = re.compile(
    r"\b(?:made (?:of|from|with)|materials?|fabrics?|ingredients?|what(?:'s| is) in|contains?)\b"
)
CARE_ASKED = re.compile(r"\b(?:(?<!face )wash\w*|care|clean|cleaning|iron|tumble|dryer|look after|launder)\b")
_USE_ASKED = re.compile(r"\b(?:(?:how|when)\b.*\b(?:use|apply))\b")
_PURPOSE_ASKED = re.compile(r"\bwhat does\b.*\bdo\W*$")
_CARE_TOLD = re.compile(r"(?i)\b(?:wash\w*|dry clean|line dry|tumble)\b")
_USE_TOLD = re.compile(r"(?i)^(?:use|apply)\b")


def sentences_of(listing: Listing) -> list[str]:
    description = listing.product.description
    attributes = listing.facts[len(description.splitlines()) :]
    return [*(description[slice(*span)] for span in sentence_spans(description)), *attributes]


def quoted(listing: Listing, sentences: Sequence[str]) -> list[Statement]:
    return [
        Statement(
            as_sentence(each if n else f"{listing.title}: {each}"),
            (source(listing, each),),
            "inline" if n else "paragraph",
        )
        for n, each in enumerate(sentences)
    ]


def untold(listing: Listing, what: str = "") -> Statement:
    return Statement(
        f"The details of the {listing.title} don't say{f' {what}' if what else ''}.", (), "paragraph"
    )


def known_details(listing: Listing, request: str, filters: Sequence[Having]) -> list[Statement]:
    """What is asked that a field of the data answers. `filters` are the traits that the request names."""
    request, told = request.lower(), []
    if PRICE_ASKED.search(request):
        price = price_of(listing.in_stock() or listing.offers)
        told.append(_from_stock(listing, f"{that(listing, 'costs', 'cost')} {price}."))
    variant = [each for each in filters if each.facet in (COLOUR, SIZE)]
    if STOCK_ASKED.search(request) or (variant and "in" in request.split()):
        told.append(availability(listing, variant))
    if RATING_ASKED.search(request):
        rating = listing.product.rating
        told.append(
            _from_stock(listing, f"{that(listing, 'is', 'are')} rated {rating:.1f} of 5.")
            if rating
            else untold(listing, "what its rating is")
        )
    if CARE_ASKED.search(request):
        told += _told(listing, "how to care for it", ("care",), _CARE_TOLD)
    elif _PURPOSE_ASKED.search(request):
        told += quoted(listing, sentences_of(listing)[:1])
    elif CONTENT_ASKED.search(request) or any(each.facet == CONTENT for each in filters):
        told += _contents(listing, [value for f in filters if f.facet == CONTENT for value in f.values])
    if _USE_ASKED.search(request):
        told += _told(listing, "how to use it", ("directions", "how to use"), _USE_TOLD)
    for facet in (SKIN_TYPE, OCCASION):
        told += _suitability(listing, facet, wanted(filters, facet))
    return told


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


def sentences_with(listing: Listing, words: Sequence[str]) -> list[str]:
    """Those that hold the most of these words, in any of their forms."""
    roots = {re.sub(r"(?<=\w{3})(?:er|est|ed|ing|y)$", "", stem(word)) for word in words}
    counts = {
        sentence: sum(any(word.startswith(root) for word in phrase(sentence)) for root in roots)
        for sentence in sentences_of(listing)
    }
    most = max(counts.values(), default=0)
    return [sentence for sentence, count in counts.items() if count and count == most][:2]


def _from_stock(listing: Listing, text: str) -> Statement:
    return Statement(text, (stock_source(listing, text),), "paragraph")


def _told(
    listing: Listing, what: str, attributes: Sequence[str], pattern: re.Pattern[str]
) -> list[Statement]:
    fields = [
        ", ".join(v) for name, v in listing.product.attributes.items() if name.startswith(tuple(attributes))
    ]
    sentences = fields or [each for each in sentences_of(listing) if pattern.search(each)]
    return quoted(listing, sentences[:3]) or [untold(listing, what)]


def _contents(listing: Listing, asked: Sequence[str]) -> list[Statement]:
    if not listing.contents:
        sentences = sentences_with(listing, [*asked] or sorted(listing.may_contain))
        return quoted(listing, sentences) or [untold(listing, "what is in it")]
    name = next(name for name in CONTENT_ATTRIBUTES if name in listing.product.attributes)
    text = ", ".join(listing.product.attributes[name])
    cited = (source(listing, text),)
    verb = "are" if name == "ingredients" else "is"
    told = [Statement(f"The {name} of the {listing.title} {verb} listed as: {text}.", cited, "paragraph")]
    has = [each for each in asked if each in listing.may_contain]
    if unnamed := [each for each in has if each not in text.lower()]:
        told.append(Statement(f"So it contains {listed(unnamed)}.", cited))
    lacks = [each for each in asked if each not in has]
    return (
        [*told, Statement(f"That has no {listed(lacks, 'or')} in it, but for an allergy do check the label.")]
        if lacks
        else told
    )


def _suitability(listing: Listing, facet: str, asked: Sequence[str]) -> list[Statement]:
    values = listing.product.attributes.get(facet)
    if not (asked and values):
        return [untold(listing, f"which {facet} it is for")] if asked else []
    verdict = that(listing, "is", "are") + " not" * (not listing.traits[facet].issuperset(asked))
    what = f"{listed(asked)} skin" if facet == SKIN_TYPE else listed(asked)
    text = f"{verdict} listed for {what} ({facet}: {', '.join(values).lower()})."
    return [Statement(text, (source(listing, ", ".join(values)),), "paragraph")]
