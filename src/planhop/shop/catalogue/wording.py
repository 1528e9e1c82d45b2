"""Filters and products as a shop assistant would say them."""

import re
from collections.abc import Sequence

from planhop.shop.catalogue.filters import Filter, Having, LeastRating, Mentioning, rules_out, wanted
from planhop.shop.catalogue.inventory import CONCERN
from planhop.shop.catalogue.lexicon import stem, tokens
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
)
from planhop.shop.catalogue.showing import listed

_ADJECTIVES = (GENDER, CLAIM, COLOUR)
_LEADS = {SIZE: "in size", COLOUR: "in", CONTENT: "with", OCCASION: "for", CONCERN: "for"}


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
