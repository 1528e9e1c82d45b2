"""What can be told of one product from its data: what it is, whom it is for, and what it is made of."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property, lru_cache

from planhop.core.text import words
from planhop.shop.catalogue import lexicon
from planhop.shop.catalogue.lexicon import (
    BROADER_THINGS,
    THINGS,
    found_in,
    phrase,
    size_name,
    with_broader,
)
from planhop.shop.commerce import Product, Variant

KIND, COLOUR, SIZE, CONTENT, CLAIM = "kind", "colour", "size", "material", "claim"
GENDER, PRODUCT, OCCASION = "gender", "product", "occasion"
REDUCTION, ON_SALE = "reduction", "on sale"
"""A facet, and its one value. It goes by a variant's prices, whatever the product's words say."""
CONTENT_ATTRIBUTES = ("material", "ingredients", "composition")

DENIED = re.compile(
    r"\b(?:not|no|non|without|free (?:of|from))[ -](?:fully |an? |\w+ (?:for|on|in) )?(\w+)|(\w+)[ -]free\b",
    re.I,
)
"""How a label says that something is absent."""
_AND = re.compile(r"\s*(?:&|,|/|\band\b)\s*")


class Listing:
    """A product, with its traits by facet."""

    def __init__(self, product: Product) -> None:
        self.product, self.title = product, product.title
        self.name = phrase(product.title)
        attributes = product.attributes
        self.contents = tuple(value for name in CONTENT_ATTRIBUTES for value in attributes.get(name, ()))
        self.affirmed = DENIED.sub(" ", ". ".join([product.title, *self.facts]))
        """All that is said of it, less "not waterproof" and "fragrance-free"."""
        self.kinds = _kinds(product)
        self.slot = next((slot for slot in lexicon.SLOTS if slot in self.kinds), "")
        self.gender = _gender(product)
        self.traits: Mapping[str, frozenset[str]] = {
            **{name: frozenset(value.lower() for value in values) for name, values in attributes.items()},
            PRODUCT: frozenset([product.title]),
            KIND: self.kinds,
            GENDER: frozenset([self.gender] if self.gender else ["men", "women"]),
            CONTENT: _contents(self.contents) if self.contents else _named_contents(self.affirmed),
            CLAIM: frozenset(found_in(self.affirmed, lexicon.CLAIMS)),
        }
        self.offers = tuple(Offer(self, variant) for variant in product.variants)

    @property
    def facts(self) -> list[str]:
        """Its description and attributes, a line for each."""
        lines = [
            name.capitalize() if values == ("Yes",) else f"{name.capitalize()}: {', '.join(values)}"
            for name, values in self.product.attributes.items()
            if values != ("No",)
        ]
        return [*self.product.description.splitlines(), *lines]

    @cached_property
    def words(self) -> frozenset[str]:
        return frozenset(phrase(" ".join([self.affirmed, *self.kinds])))

    @cached_property
    def labels(self) -> frozenset[str]:
        """The words of its title and attributes. One that lists its variants' options is left to them."""
        options = self.product.variants[0].options
        values = (v for name, own in self.product.attributes.items() if name not in options for v in own)
        return frozenset(phrase(f"{self.title}. {DENIED.sub(' ', '. '.join(values))}"))

    @cached_property
    def may_contain(self) -> frozenset[str]:
        """To rule a material out, a lining that only the description tells of counts too."""
        return self.traits[CONTENT] | _named_contents(self.affirmed)

    @cached_property
    def size_system(self) -> str:
        """ "letters", "shoes" or "numbers"; empty for what has no size to wear."""
        sizes = [offer.size for offer in self.offers if offer.size]
        if any(size in lexicon.LETTER_SIZES for size in sizes):
            return "letters"
        return "" if not (sizes and self.slot) else "shoes" if self.slot == "shoes" else "numbers"

    def in_stock(self) -> list["Offer"]:
        return [offer for offer in self.offers if offer.variant.in_stock]


@dataclass(frozen=True, eq=False)
class Offer:
    """One variant of a listing. Filters are tested on these, so that all of them hold on one and the same."""

    listing: Listing
    variant: Variant

    @property
    def price(self) -> Decimal:
        return self.variant.price

    @cached_property
    def size(self) -> str:
        options = self.variant.options
        lettered = next((value for value in options.values() if value in lexicon.LETTER_SIZES), "")
        return next((size_name(value) for name, value in options.items() if "size" in name), lettered)

    @property
    def other_options(self) -> dict[str, str]:
        """Beside its colour and size."""
        return {
            name: value
            for name, value in self.variant.options.items()
            if name not in ("color", "colour") and "size" not in name and value != self.size
        }

    @property
    def option_words(self) -> frozenset[str]:
        return _words_of(" ".join(self.variant.options.values()))

    @cached_property
    def colour(self) -> str:
        """As the shop spells it."""
        options = self.variant.options
        return options.get("color") or options.get("colour", "")

    @cached_property
    def colours(self) -> frozenset[str]:
        product = self.listing.product
        named = self.colour or " ".join(product.attributes.get("color", ()))
        plain = frozenset(found_in(named or (product.title if self.listing.slot else ""), lexicon.COLOURS))
        return plain or frozenset([named.lower()] if named else [])

    def traits(self, facet: str, *, to_rule_out: bool = False) -> frozenset[str]:
        if facet == COLOUR:
            return with_broader(self.colours, lexicon.NEAR_COLOURS if to_rule_out else lexicon.SHADE_OF)
        if facet == SIZE:
            return frozenset([self.size] if self.size else [])
        if facet == REDUCTION:
            return frozenset([ON_SALE] if self.variant.was else [])
        if value := self.variant.options.get(facet):
            return _contents([value]) if facet == CONTENT else frozenset([value.lower()])
        if to_rule_out and facet in (CONTENT, GENDER):
            return self.listing.may_contain if facet == CONTENT else frozenset([self.listing.gender])
        return self.listing.traits.get(facet, frozenset())


@lru_cache(maxsize=4096)
def _words_of(options: str) -> frozenset[str]:
    return frozenset(phrase(DENIED.sub(" ", options)))


def title_key(text: str) -> str:
    """A title as it is compared with a message: case, spacing and punctuation don't count."""
    return " ".join(words(re.sub("[™®]", "", text))) or text.strip()


def by_listing(offers: Iterable[Offer]) -> dict[Listing, list[Offer]]:
    grouped: dict[Listing, list[Offer]] = {}
    for offer in offers:
        grouped.setdefault(offer.listing, []).append(offer)
    return grouped


def kinds_named(category: str) -> list[str]:
    """ "Hoodies & Sweatshirts" names two."""
    parts = (part for part in _AND.split(category) if phrase(part) and phrase(part) not in lexicon.GENDERS)
    return [THINGS.get(phrase(part), part.lower()) for part in parts]


def _kinds(product: Product) -> frozenset[str]:
    name = re.split(r"(?i) with | for | - |\(", product.title)[0]
    in_title = [*found_in(name, THINGS)]
    filed: set[str] = set()
    for category in (category for path in product.categories for category in path):
        kinds = kinds_named(category)
        filed.update([kind for kind in kinds if kind in in_title] or kinds)
        filed.update([*found_in(category, THINGS)][-1:] if len(kinds) == 1 else [])
    known = with_broader(filed & BROADER_THINGS.keys(), BROADER_THINGS)
    # A title may be fanciful, so it can only say more exactly what the taxonomy says.
    own = [kind for kind in in_title[-1:] if not known or known & with_broader([kind], BROADER_THINGS)]
    styles = " , ".join(v for key, values in product.attributes.items() if "style" in key for v in values)
    exact = filed - {*lexicon.SLOTS}
    own += [kind for kind in found_in(styles, THINGS) if exact.intersection(BROADER_THINGS[kind])]
    if not (filed or own):
        own = name.lower().split()[-1:]
    return with_broader([*filed, *own], BROADER_THINGS)


def _gender(product: Product) -> str:
    labels = [
        *product.attributes.get("gender", ()),
        *product.attributes.get("tags", ()),
        *(name for path in product.categories for name in path),
    ]
    said = " ".join([*labels, product.title]).lower()
    women = re.search(r"\b(?:wom[ae]n|female|ladies)", said)
    men = re.search(r"\b(?:men|mens|male|menswear)\b", said)
    return "" if bool(women) == bool(men) or "unisex" in said else "women" if women else "men"


def _named_contents(text: str) -> frozenset[str]:
    return with_broader(found_in(text, lexicon.CONTENTS), lexicon.BROADER_CONTENTS)


def _contents(values: Iterable[str]) -> frozenset[str]:
    return frozenset(each for value in values for each in (content_name(value), *_named_contents(value)))


def content_name(value: str) -> str:
    return lexicon.CONTENTS.get(phrase(value)) or " ".join(re.sub("[™®]", "", value).lower().split())
