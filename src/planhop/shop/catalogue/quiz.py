"""A guided quiz. Each question is the one whose answer tells most about which product is meant."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import ROUND_CEILING
from math import log2

from planhop.core.tool import Arguments
from planhop.shop.catalogue.filters import PRICE, Filter, Having, PriceLimit, rules_out
from planhop.shop.catalogue.inventory import CONCERN, SKIN_TYPE
from planhop.shop.catalogue.lexicon import phrase
from planhop.shop.catalogue.listings import (
    COLOUR,
    CONTENT,
    GENDER,
    KIND,
    OCCASION,
    Offer,
    by_listing,
    kinds_named,
)
from planhop.shop.catalogue.tools import ProductRequest
from planhop.shop.inputs import MOST_CHOICES

MOST_QUESTIONS = 3
FEW_ENOUGH = 2
NO_PREFERENCE = "No preference"
_WEIGHED = 500
"""Of the products that are left, the most that a question is judged by."""
_LEAST_GAIN = 0.2
"""In bits. A question that tells less is not worth the customer's time."""
_NOT_ASKED = frozenset(["care", "ingredients", "composition", "tags", "gender", CONTENT])
_QUESTIONS = {
    GENDER: "Who is it for?",
    COLOUR: "Which colour would you like?",
    PRICE: "How much would you like to spend?",
    SKIN_TYPE: "What is your skin type?",
    CONCERN: "What would you most like it to help with?",
    OCCASION: "What is the occasion?",
}


@dataclass(frozen=True)
class Question:
    text: str
    facet: str
    choices: Mapping[str, Filter]


def answers_to_quiz(filters: Sequence[Filter], request: ProductRequest) -> list[Arguments]:
    """Each as a search's arguments. Until they are given, the run waits."""
    asked: set[str] = set()
    answers: list[Arguments] = []
    for _ in range(MOST_QUESTIONS):
        offers = request.inventory.index.matching(filters).sample(_WEIGHED)
        settled = {each.facet for each in filters if each.facet != KIND and not rules_out(each)}
        question = best_question(offers, settled, asked) if len(by_listing(offers)) > FEW_ENOUGH else None
        if question is None:
            break
        asked.add(question.text)
        label = request.choice(question.text, [*question.choices, NO_PREFERENCE])
        if chosen := question.choices.get(label):
            filters = [*filters, chosen]
            answers.append(_as_arguments(label, chosen))
    return answers


def _as_arguments(label: str, chosen: Filter) -> Arguments:
    if isinstance(chosen, PriceLimit):
        return {"max_price" if chosen.is_ceiling else "min_price": float(chosen.amount)}
    if chosen.facet == KIND:
        return {"kind": label}
    return {"include": [label if chosen.facet in (GENDER, COLOUR) else f"{chosen.facet}: {label}"]}


def best_question(offers: Sequence[Offer], settled: set[str], asked: set[str]) -> Question | None:
    """What kind of thing it is comes first, since nobody picks a colour before that."""
    questions = [q for q in _questions(offers) if q.facet not in settled and q.text not in asked]
    scored = [(gain, q) for q in questions if (gain := information_gain(q, offers)) >= _LEAST_GAIN]
    best = max(scored, key=lambda pair: (pair[1].facet == KIND, pair[0]), default=None)
    return best[1] if best else None


def information_gain(question: Question, offers: Sequence[Offer]) -> float:
    """In bits, for a customer who is after any one of the products, and gives any answer that fits it."""
    products = by_listing(offers)
    weights: defaultdict[str, list[float]] = defaultdict(list)
    left = 0.0
    for own in products.values():
        answers = [label for label, choice in question.choices.items() if any(map(choice.holds, own))]
        left += 0 if answers else log2(len(products))
        for label in answers:
            weights[label].append(1 / len(answers))
    for shares in weights.values():
        total = sum(shares)
        left += sum(share * log2(total / share) for share in shares)
    return log2(len(products)) - left / len(products)


def _questions(offers: Sequence[Offer]) -> Iterator[Question]:
    listings = [*by_listing(offers)]
    paths = [each.product.categories[0] for each in listings if each.product.categories]
    shared = frozenset.intersection(*(each.kinds for each in listings))
    narrowest = min(
        shared, key=lambda kind: (all(kind not in kinds_named(p[-1]) for p in paths), kind), default=""
    )
    about = "What are you looking for?" if len(shared) < 1 else f"Which kind of {narrowest}?"
    for depth in range(max(map(len, paths), default=0)):
        names = Counter(path[min(depth, len(path) - 1)] for path in paths)
        kinds = {name: tuple(kinds_named(name)) for name, _ in names.most_common(MOST_CHOICES)}
        choices = {name: Having(KIND, kind) for name, kind in kinds.items() if kind and not shared >= {*kind}}
        if len(choices) > 1 and len(names) <= MOST_CHOICES:
            yield Question(about, KIND, choices)
    attributes = {name for each in listings for name in each.product.attributes} - _NOT_ASKED
    for facet in (GENDER, COLOUR, *sorted(attributes)):
        counts = Counter(
            v
            for own in by_listing(offers).values()
            for v in sorted({v for o in own for v in o.traits(facet)})
        )
        values = [v for v, n in counts.most_common() if n < len(listings) and len(phrase(v)) <= 3]
        if len(values) > 1 and not {"yes", "no"} & {*values}:
            text = _QUESTIONS.get(facet, f"Which {facet} do you prefer?")
            yield Question(text, facet, {v.capitalize(): Having(facet, (v,)) for v in values[:MOST_CHOICES]})
    middle = sorted(offer.price for offer in offers)[len(offers) // 2]
    amount, currency = (middle / 5).to_integral_value(ROUND_CEILING) * 5, listings[0].product.currency
    limits = (PriceLimit(amount, currency), PriceLimit(amount, currency, is_ceiling=False))
    yield Question(_QUESTIONS[PRICE], PRICE, {str(each).capitalize(): each for each in limits})
