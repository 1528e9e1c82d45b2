"""Hard filters, each of which holds on one variant or does not."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import ClassVar

from planhop.shop.catalogue.lexicon import key_words
from planhop.shop.catalogue.listings import (
    CLAIM,
    COLOUR,
    CONTENT,
    GENDER,
    KIND,
    PRODUCT,
    REDUCTION,
    SIZE,
    Offer,
)
from planhop.shop.wording import priced

PRICE, RATING, WORDS = "price", "rating", "words"

_PREFIXES = dict.fromkeys((KIND, PRODUCT, COLOUR, CONTENT, CLAIM, REDUCTION), "")
_PREFIXES |= {SIZE: "size ", GENDER: "for "}


@dataclass(frozen=True)
class Having:
    """It has one of `values`; or, when `negated`, none of them."""

    facet: str
    values: tuple[str, ...]
    negated: bool = False
    size_system: str = ""
    """For a customer's usual size: it says nothing of products that are sized another way."""

    def holds(self, offer: Offer) -> bool:
        if self.size_system and offer.listing.size_system != self.size_system:
            return True
        return offer.traits(self.facet, to_rule_out=self.negated).isdisjoint(self.values) == self.negated

    def __str__(self) -> str:
        if self.facet == "skin type":
            wanted = f"for {' or '.join(self.values)} skin"
        elif self.facet in _PREFIXES:
            wanted = _PREFIXES[self.facet] + " or ".join(self.values)
        else:
            wanted = " or ".join(f"{self.facet}: {value}" for value in self.values)
        return f"{'no' if self.facet == CONTENT else 'not'} {wanted}" if self.negated else wanted


@dataclass(frozen=True)
class Mentioning:
    """Its title, attributes or options have the words of one of `values`; or, when `negated`, of none."""

    values: tuple[str, ...]
    negated: bool = False
    described: bool = True
    """The description counts too."""
    facet: ClassVar[str] = WORDS

    def holds(self, offer: Offer) -> bool:
        own = offer.option_words | (offer.listing.words if self.described else offer.listing.labels)

        def has(word: str) -> bool:
            return any(is_part_of(word, each) for each in own) if self.negated else word in own

        return any(all(map(has, key_words(value))) for value in self.values) != self.negated

    def __str__(self) -> str:
        return f"{'without' if self.negated else 'with'} {' or '.join(self.values)}"


def is_part_of(word: str, compound: str) -> bool:
    """What is ruled out is also looked for in compounds, such as "Goldkette" and "Schurwolle"."""
    begins = compound.startswith(word) if len(word) >= 4 else compound == word
    return begins or (len(word) >= 5 and compound.endswith(word))


@dataclass(frozen=True)
class PriceLimit:
    amount: Decimal
    currency: str
    is_ceiling: bool = True
    strict: bool = False
    facet: ClassVar[str] = PRICE

    def allows(self, price: Decimal) -> bool:
        return not self.strict if price == self.amount else (price < self.amount) == self.is_ceiling

    def holds(self, offer: Offer) -> bool:
        return self.allows(offer.price)

    def __str__(self) -> str:
        words = ("up to", "under") if self.is_ceiling else ("at least", "over")
        return f"{words[self.strict]} {priced(self.amount, self.currency, short=True)}"


@dataclass(frozen=True)
class LeastRating:
    stars: float
    facet: ClassVar[str] = RATING

    def holds(self, offer: Offer) -> bool:
        return (offer.listing.product.rating or 0) >= self.stars

    def __str__(self) -> str:
        return f"at least {self.stars:g} stars"


Filter = Having | Mentioning | PriceLimit | LeastRating


def fitting(offers: Iterable[Offer], filters: Sequence[Filter], *, sold_out_too: bool = False) -> list[Offer]:
    on_sale = (offer for offer in offers if sold_out_too or offer.variant.in_stock)
    return [offer for offer in on_sale if all(each.holds(offer) for each in filters)]


def wanted(filters: Iterable[Filter], facet: str) -> tuple[str, ...]:
    """The values that are asked for on a facet."""
    asked = (each for each in filters if isinstance(each, Having) and each.facet == facet)
    return tuple(value for each in asked if not each.negated for value in each.values)


def rules_out(each: Filter) -> bool:
    return isinstance(each, Having | Mentioning) and each.negated
