"""A call's typed arguments, resolved by the catalogue's terms into hard filters and what only ranks."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from difflib import get_close_matches

from planhop.core.tool import Arguments
from planhop.shop.catalogue.filters import (
    Filter,
    Having,
    LeastRating,
    Mentioning,
    PriceLimit,
    rules_out,
    wanted,
)
from planhop.shop.catalogue.inventory import Inventory, Term, whole_titles
from planhop.shop.catalogue.lexicon import (
    LETTER_SIZES,
    METALS,
    SIZE_WORDS,
    found_in,
    key_words,
    phrase,
    size_name,
    stem,
)
from planhop.shop.catalogue.listings import CLAIM, COLOUR, CONTENT, DENIED, GENDER, KIND, PRODUCT, SIZE
from planhop.shop.catalogue.pairing import Companion
from planhop.shop.catalogue.size_chart import SizeChart, shoe_size
from planhop.shop.inputs import number, text, texts

_ONE_OF = (COLOUR, SIZE, GENDER, PRODUCT)
"""A variant has one of each of these, so two values are alternatives."""
_A_SLIP = 0.82
"""How alike a word must be to a kind of product, to be taken for a slip or another form of it."""


@dataclass(frozen=True)
class Criteria:
    filters: tuple[Filter, ...] = ()
    need: str = ""
    qualities: tuple[str, ...] = ()
    """What it should have, and is no term of the catalogue's."""
    unknown_thing: str = ""
    """What is asked for, where it is no kind of product that we know."""
    companion: Companion | None = None
    order: str = ""

    @property
    def things(self) -> tuple[str, ...]:
        return wanted(self.filters, PRODUCT) or wanted(self.filters, KIND)

    @property
    def topic(self) -> tuple[str, ...]:
        """The words that rank what the filters let through."""
        return tuple(each for each in (self.unknown_thing, *self.qualities, self.need) if key_words(each))

    @property
    def thing_filters(self) -> tuple[Filter, ...]:
        return tuple(f for f in self.filters if f.facet in (KIND, PRODUCT) and not rules_out(f))

    def then(self, later: "Criteria") -> "Criteria":
        """These criteria, changed by later ones."""
        renamed = bool(later.things or later.unknown_thing)
        gone = self.thing_filters if renamed else ()
        kept = (left for each in self.filters if each not in gone and (left := _left_of(each, later)))
        dropped = {phrase(v) for f in later.filters if isinstance(f, Mentioning) for v in f.values}
        return Criteria(
            tuple(dict.fromkeys([*kept, *later.filters])),
            later.need or self.need,
            tuple(dict.fromkeys(q for q in (*self.qualities, *later.qualities) if phrase(q) not in dropped)),
            later.unknown_thing if renamed else self.unknown_thing,
            later.companion or self.companion,
            later.order or self.order,
        )

    def settled(self, inventory: Inventory) -> "Criteria":
        """With the qualities that any such product's words have as filters. The others are left."""
        if not (self.qualities or wanted(self.filters, COLOUR) or wanted(self.filters, CONTENT)):
            return self
        such = inventory.index.matching(self.thing_filters, sold_out_too=True)

        def by_words(each: Filter) -> Filter:
            """Gold may be no colour of a ring's, but its metal or a word of its title."""
            if isinstance(each, Having) and each.facet in (COLOUR, CONTENT) and not each.negated:
                worded = Mentioning(each.values, described=False)
                return worded if not such.where([each]) and such.where([worded]) else each
            return each

        told = [each for each in self.qualities if such.where([Mentioning((each,))])]
        filters = (*map(by_words, self.filters), *(Mentioning((each,)) for each in told))
        return replace(self, filters=filters, qualities=tuple(q for q in self.qualities if q not in told))


def _left_of(earlier: Filter, later: Criteria) -> Filter | None:
    if isinstance(earlier, PriceLimit):
        limits = (each for each in later.filters if isinstance(each, PriceLimit))
        overruled = any(f.is_ceiling == earlier.is_ceiling or not earlier.allows(f.amount) for f in limits)
        return None if overruled else earlier
    if isinstance(earlier, LeastRating):
        return None if any(each.facet == earlier.facet for each in later.filters) else earlier
    valued = [each for each in later.filters if isinstance(each, Having | Mentioning)]
    if isinstance(earlier, Having) and not earlier.negated and earlier.facet != CLAIM:
        alike = (f for f in valued if isinstance(f, Having) and f.size_system == earlier.size_system)
        if wanted(alike, earlier.facet):
            return None
    opposed = [v for each in valued if each.negated != earlier.negated for v in each.values]
    names = {*map(phrase, [*opposed, *(later.qualities if earlier.negated else ())])}
    values = tuple(each for each in earlier.values if phrase(each) not in names)
    return replace(earlier, values=values) if values else None


def criteria_of(arguments: Arguments, inventory: Inventory, chart: SizeChart) -> Criteria:
    """A thing may stand in the wrong argument, so each is taken for what the catalogue says it is."""
    excluded, qualities = texts(arguments, "exclude"), []

    def affirmed(name: str) -> str:
        """ "Wool-free" is an exclusion."""
        if phrase(name) in inventory.terms or inventory.titled(name):
            return name
        excluded.extend(match[1] or match[2] for match in DENIED.finditer(name))
        return DENIED.sub(" ", name)

    terms, rest, unknown = _kind_in(affirmed(text(arguments, "kind")), inventory)
    qualities += rest
    sizes = [text(arguments, "size")]
    for name in map(affirmed, [*texts(arguments, "color"), *texts(arguments, "include")]):
        found, rest = _terms_of(name, inventory)
        if (shoe := shoe_size(name)) and shoe[0]:
            sizes.append(name)
        else:
            terms, qualities = [*terms, *found], [*qualities, *filter(None, [" ".join(rest)])]
    whose = next((each.value for each in terms if each.facet == GENDER), "")
    terms += [term for each in sizes for term in size_terms(each, inventory, chart, whose)]
    kinds = [each for each in terms if each.facet == KIND]
    ruled_out = [each for name in excluded for each in _excluding(name, kinds, inventory)]
    criteria = Criteria(
        tuple(_including(terms, inventory)), text(arguments, "need"), tuple(qualities), unknown
    )
    return criteria.then(
        Criteria((*_limits(arguments, inventory), *ruled_out), order=text(arguments, "sort"))
    )


def size_terms(label: str, inventory: Inventory, chart: SizeChart, whose: str = "") -> list[Term]:
    """ "Medium" is M, and "UK 6" whatever the chart says. What is no size at all gives nothing."""
    if (size := size_name(label)) in inventory.sizes:
        return [Term(SIZE, size)]
    if (shoe := shoe_size(label)) and shoe[0]:
        system = f"US {whose}" if shoe[0] == "US" and whose else shoe[0]
        plain = f"{shoe[1]:g}"
        uncharted = plain if plain in inventory.sizes else f"{shoe[0]} {plain}"
        return [Term(SIZE, each) for each in chart.own_sizes(system, shoe[1]) or [uncharted]]
    own = [each for each in inventory.terms_in(label)[0] if each.facet in (SIZE, *inventory.options)]
    others = [*found_in(label, SIZE_WORDS)] or ([size] if any(map(str.isdigit, size)) else [])
    return own or [Term(SIZE, each) for each in others]


def is_lettered(sizes: Sequence[str]) -> bool:
    return any(each in LETTER_SIZES for each in sizes)


def _terms_of(name: str, inventory: Inventory) -> tuple[list[Term], list[str]]:
    terms, rest = inventory.terms_in(name)
    if titled := inventory.titled(name) * (phrase(name) not in inventory.terms):
        return [Term(PRODUCT, each.title) for each in titled], []
    if titled := whole_titles(name, inventory):
        options = (t for t in terms if t.facet in (COLOUR, SIZE) and t.value.lower() not in titled[0].name)
        return [*(Term(PRODUCT, each.title) for each in titled), *options], []
    return terms, rest


def _kind_in(name: str, inventory: Inventory) -> tuple[list[Term], list[str], str]:
    """Its terms, its other words, and the thing itself if that is no kind that we know."""
    (terms, rest), words = _terms_of(name, inventory), phrase(name)
    others = [each for each in terms if each.facet != KIND]
    kinds = [each for each in terms if each.facet == KIND]
    last_two, ending = name.lower().split()[-2:], [inventory.terms.get((word,)) for word in words[-2:]]
    is_compound = len(last_two) == 2 and words[-2:-1] == (last_two[0],) and words[-1] not in inventory.words
    if kinds and rest and is_compound and ending == [kinds[-1], None]:
        return others, [], " ".join(last_two)  # "boot polish" is no boot
    if len(kinds) == 2 and ending == kinds and {*name}.isdisjoint(",/"):
        return [*others, kinds[-1]], rest, ""  # a "sweater dress" is a dress
    if kinds or not rest:
        return terms, rest, ""
    for kind in get_close_matches(rest[-1], inventory.kinds, 1, _A_SLIP):
        if stem(rest[-1]) not in inventory.words or kind.startswith(rest[-1]):
            return [*terms, Term(KIND, kind)], rest[:-1], ""
    return terms, [], " ".join(rest)


def _including(terms: Sequence[Term], inventory: Inventory) -> Iterator[Having]:
    """Two kinds or materials must both hold if any product has both, and are alternatives otherwise."""
    named = any(each.facet == PRODUCT for each in terms)
    for facet in dict.fromkeys(each.facet for each in terms if not (named and each.facet == KIND)):
        values = tuple(dict.fromkeys(each.value for each in terms if each.facet == facet))
        both = [Having(facet, (value,)) for value in values]
        either = facet in (*_ONE_OF, *inventory.options) or (
            len(both) > 1 and facet != CLAIM and not inventory.index.matching(both, sold_out_too=True)
        )
        yield from [Having(facet, values)] if either else both


def _excluding(name: str, kinds: Sequence[Term], inventory: Inventory) -> Iterator[Filter]:
    """By its facet, and as a word. What may be a material or an allergen is sought in descriptions too."""
    terms, rest = _terms_of(name, inventory)
    if len(terms) + len(rest) > 1 or kinds == terms:  # "silver necklace" does not rule out necklaces
        terms = [each for each in terms if each.facet != KIND]
    for facet, value in terms:
        yield Having(facet, (value,), negated=True)
        if facet not in (SIZE, GENDER, PRODUCT) and key_words(value):
            yield Mentioning((value,), negated=True, described=facet == CONTENT or value in METALS)
    if key_words(" ".join(rest)):
        yield Mentioning((" ".join(rest),), negated=True)


def _limits(arguments: Arguments, inventory: Inventory) -> Iterator[Filter]:
    least, most = (Decimal(str(number(arguments, name))) for name in ("min_price", "max_price"))
    if least and not 0 < most <= least:
        yield PriceLimit(least, inventory.currency, is_ceiling=False)
    if most:
        yield PriceLimit(most, inventory.currency)
    if 0 < (stars := number(arguments, "min_rating")) <= 5:
        yield LeastRating(stars)
