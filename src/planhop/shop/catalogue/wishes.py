"""A request for products, read into hard filters and what is left for ranking."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from planhop.shop.catalogue.filters import PRICE, Filter, Having, PriceLimit, rules_out, wanted
from planhop.shop.catalogue.lexicon import phrase, stem, tokens, word_set
from planhop.shop.catalogue.listings import COLOUR, KIND, PRODUCT, Offer
from planhop.shop.catalogue.mentions import mentions_in
from planhop.shop.catalogue.pairing import Companion, split_companion
from planhop.shop.catalogue.prices import limits_in
from planhop.shop.catalogue.shelf import Shelf
from planhop.shop.catalogue.traits import Reading

Order = Literal["", "cheapest", "best rated", "most expensive"]

MOST_CHARACTERS = 2000
"""Of one request; the rest is not read."""

_MOST_NAMED = 12
"""Words that fit more titles than this describe, and name nothing."""

REDUCED = re.compile(r"\b(?:on sale|on offer|discounted|clearance|bargains?)\b")

_ORDERS: dict[Order, re.Pattern[str]] = {
    "cheapest": re.compile(
        rf"\b(?:cheap(?:est)?|affordable|inexpensive|least expensive|lowest price\w*)\b|{REDUCED.pattern}"
    ),
    "best rated": re.compile(r"\b(?:(?:best|top|highest|well)[ -](?:rated|reviewed)|(?:most )?popular)\b"),
    "most expensive": re.compile(r"\b(?:most expensive|priciest)\b"),
}
_STOCK = re.compile(r"\b(?:(?:not|\w+n't) (?:sold out|out of stock)|in[ -]stock)\b")
_CHEAPER = re.compile(
    r"\b(?:cheaper|less expensive|more affordable|lower price\w*|too (?:expensive|pricey|much))\b"
)
_OTHERS = re.compile(
    r"\b(?:(?:any|some)thing else|what else|others|(?:show|see|any|some) (?:me )?more"
    r"|more options|the rest)\b|^\W*more(?: please)?\W*$"
)
_ANY = re.compile(
    r"\b(?:any|whatever|ignore(?: my| the)?|forget(?: my| the)?|regardless of|(?:an)?other|different|no) "
    r"(colou?r|size|price|budget|material|rating|gender|skin type|occasion|concern|texture|pattern|brand)s?\b"
    r"(?: limit)?(?! (?:but|except|other|apart|besides|aside|under|below|up|over|:))"
)
_FACET_NAMES = {"color": COLOUR, "budget": PRICE}
_SOMEONE_ELSE = re.compile(
    r"\b(?:gift|present|for (?:him|her|an? (?:friend|man|woman|guy)|my (?:\w+ )?"
    r"(?:wife|husband|partner|\w*friend|mum|mom|mother|dad|father|sister|brother|son|daughter)))\b"
)
_ANYTHING = word_set(
    "something anything clothes clothing gear gift present stuff things ideas one ones outfit"
)
_ENDS_THE_NOUN = word_set("for to that which with in under | , . ? ; because so as")
_DESCRIBES = word_set("wear skin feels gets")
_NO_NOUN = re.compile(r".{3,}(?:ly|ed|ing|[ai]ble|.est)")


@dataclass(frozen=True)
class Wish:
    filters: tuple[Filter, ...] = ()
    topic: tuple[str, ...] = ()
    """The words that rank what the filters let through."""
    qualities: tuple[str, ...] = ()
    """Those of `topic` that stand right before the thing, as in "quilted jacket"."""
    unknown_thing: str = ""
    """What is asked for, where it is no kind of product that we know."""
    companion: Companion | None = None
    order: Order = ""
    freed: frozenset[str] = frozenset()
    """Facets on which anything will do, whatever was said or remembered before."""
    for_someone_else: bool = False
    cheaper: bool = False
    others: bool = False

    @property
    def things(self) -> tuple[str, ...]:
        return wanted(self.filters, PRODUCT) or wanted(self.filters, KIND)

    @property
    def labels(self) -> list[str]:
        """The filters in words, the thing first."""
        ordered = sorted(self.filters, key=lambda each: each.facet not in (PRODUCT, KIND) or rules_out(each))
        return [*map(str, ordered)]

    @property
    def trail(self) -> list[str]:
        """Phrases that `wish_of_trail` reads back as this wish."""
        more = [
            " ".join(["something", *self.topic]) if self.topic else "",
            f"to go with {self.companion.name}" if self.companion else "",
            self.order,
            "a gift" if self.for_someone_else else "",
        ]
        return [*self.labels, *filter(None, more), *(f"any {facet}" for facet in sorted(self.freed))]

    def with_filters(self, *filters: Filter) -> "Wish":
        return replace(self, filters=tuple(dict.fromkeys([*self.filters, *filters])))

    def then(self, later: "Wish") -> "Wish":
        """This wish, changed by a later message."""
        said = {each.facet for each in later.filters if not rules_out(each)}
        said |= {KIND, PRODUCT} if said & {KIND, PRODUCT} else set()
        kept = [
            each
            for each in self.filters
            if each.facet not in later.freed and not _is_overruled(each, later.filters, said)
        ]
        return replace(
            later,
            filters=tuple(dict.fromkeys([*kept, *later.filters])),
            topic=tuple(dict.fromkeys([*(() if later.things else self.topic), *later.topic])),
            companion=later.companion or self.companion,
            order=later.order or self.order,
            freed=(self.freed - said) | later.freed,
            for_someone_else=self.for_someone_else or later.for_someone_else,
        )


def _is_overruled(earlier: Filter, later: Sequence[Filter], said: set[str]) -> bool:
    if not isinstance(earlier, Having):
        return earlier.facet in said
    opposed = {
        value
        for each in later
        if isinstance(each, Having) and each.facet == earlier.facet and each.negated != earlier.negated
        for value in each.values
    }
    return not opposed.isdisjoint(earlier.values) or (not earlier.negated and earlier.facet in said)


def wish_in(text: str, shelf: Shelf, shown: Sequence[Sequence[Offer]] = ()) -> Wish:
    companion, text = split_companion(text[:MOST_CHARACTERS], shelf, shown)
    named = [mention for mention in mentions_in(text, shelf) if mention.by_name]
    named = [mention for mention in named if len(mention.listings) <= _MOST_NAMED]
    titles = tuple(dict.fromkeys(each.title for mention in named for each in mention.listings))
    limits, text = limits_in(text, shelf.currency)
    wish = Wish(
        companion=companion,
        order=next((order for order, pattern in _ORDERS.items() if pattern.search(text)), ""),
        freed=frozenset(_FACET_NAMES.get(facet, facet) for facet in _ANY.findall(text)),
        for_someone_else=bool(_SOMEONE_ELSE.search(text)),
        cheaper=bool(_CHEAPER.search(text)),
        others=bool(_OTHERS.search(text)),
    )
    for pattern in (*_ORDERS.values(), _STOCK, _CHEAPER, _OTHERS, _ANY):
        text = pattern.sub(" | ", text)
    if titles:
        words, in_names = tokens(text), {word for title in titles for word in phrase(title)}
        in_common = {word for word in in_names if all(word in phrase(title) for title in titles)}
        spelled = {word for word in in_names if (word,) not in shelf.terms} | in_common
        reading = Reading(" ".join("|" if stem(word) in spelled else word for word in words), shelf)
        traits = [each for each in reading.filters if each.facet != KIND]
        return wish.with_filters(Having(PRODUCT, titles), *traits, *limits)
    return _with_topic(wish, Reading(text, shelf), shelf).with_filters(*limits)


def _with_topic(wish: Wish, reading: Reading, shelf: Shelf) -> Wish:
    words, rest = reading.tokens, reading.rest
    things = [hit for hit in reading.hits if hit.term.facet == KIND and not hit.negated]
    filters = reading.filters
    unknown = [] if things else _noun_in(words, rest)
    if things and (after := things[-1].end) in rest and _is_a_compound(words, after, shelf):
        unknown, filters = words[things[-1].start : after + 1], [f for f in filters if f.facet != KIND]
    in_front = {things[0].start - 1} if things else set()
    return replace(
        wish.with_filters(*filters),
        topic=tuple(words[at] for at in rest),
        qualities=tuple(words[at] for at in rest if at in in_front),
        unknown_thing=" ".join(unknown),
    )


def _is_a_compound(words: list[str], after: int, shelf: Shelf) -> bool:
    """ "Boot polish" is no boot."""
    singular = stem(words[after - 1]) == words[after - 1]
    last = words[after + 1 : after + 2] in ([], ["?"], ["."])
    return (
        singular and last and stem(words[after]) not in shelf.words and not _NO_NOUN.fullmatch(words[after])
    )


def _noun_in(words: list[str], rest: list[int]) -> list[str]:
    """The first run of unexplained words, unless they only describe: "something cosy", "for hiking"."""
    if not rest or _ANYTHING.intersection(words[: rest[0] + 3]):
        return []
    lead = words[: rest[0]]
    looking = "for" in lead and lead[lead.index("for") - 1] in ("looking", "searching", "search", "shopping")
    if ({"for", "to"} & {*lead[-2:]} and not looking) or _DESCRIBES.intersection(lead):
        return []
    end = next((at for at in range(rest[0], len(words)) if words[at] in _ENDS_THE_NOUN), len(words))
    noun = [words[at] for at in rest if at < end]
    return noun if noun and not _NO_NOUN.fullmatch(noun[-1]) else []


def wish_of_trail(trail: Sequence[str], shelf: Shelf) -> Wish:
    parts = [_of_titles(each, shelf) or wish_in(each, shelf) for each in trail]
    return Wish(
        filters=tuple(each for part in parts for each in part.filters),
        topic=tuple(word for part in parts for word in part.topic),
        companion=next((part.companion for part in parts if part.companion), None),
        order=next((part.order for part in parts if part.order), ""),
        freed=frozenset(facet for part in parts for facet in part.freed),
        for_someone_else=any(part.for_someone_else for part in parts),
    )


def _of_titles(label: str, shelf: Shelf) -> Wish | None:
    """A title is taken whole, since its words would read as filters of their own."""
    titles = tuple(label.removeprefix("not ").split(" or "))
    if not all(title in shelf.index.titles.places for title in titles):
        return None
    return Wish((Having(PRODUCT, titles, negated=label.startswith("not ")),))


def foreign_limit(wish: Wish, shelf: Shelf) -> PriceLimit | None:
    """A limit in a currency that is not the shop's. We have no exchange rates."""
    limits = (each for each in wish.filters if isinstance(each, PriceLimit))
    return next((each for each in limits if each.currency != shelf.currency), None)
