"""The agents that know the products. All four plan in code."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace

from planhop.core.statements import Statement
from planhop.core.tool import Outcome
from planhop.roles.team.agent import Agent
from planhop.shop.catalogue.catalogue import Catalogue
from planhop.shop.catalogue.expert import Expert, is_for_the_expert
from planhop.shop.catalogue.filters import PRICE
from planhop.shop.catalogue.mentions import points_by_place
from planhop.shop.catalogue.mixing import read_rules
from planhop.shop.catalogue.outfits import OUTFIT, Outfits
from planhop.shop.catalogue.search import Search
from planhop.shop.catalogue.settings import CatalogueSettings
from planhop.shop.catalogue.shelf import Shelf
from planhop.shop.catalogue.size_chart import read_chart
from planhop.shop.catalogue.sizing import Sizing
from planhop.shop.catalogue.visit import Visit, product_agent
from planhop.shop.catalogue.wishes import MOST_CHARACTERS, wish_in
from planhop.shop.commerce import Commerce, Order
from planhop.shop.orders.customers import Customers

SEARCH, EXPERT, SIZING, OUTFITS = "product_search", "product_expert", "sizing", "outfit_builder"

_AN_OUTFIT = re.compile(r"(?i)\boutfits?\b")
_MY_SIZE = re.compile(r"(?i)\b(?:what|which) size\b|\b(?:will|would) .*\bfit\b|\bsize (?:chart|guide)\b")
_MEDICAL = re.compile(
    r"(?i)\b(?:pregnan\w+|breast-?feeding|nursing|eczema|psoriasis|rosacea|dermatitis|rash|medication|prescri\w+)"
)
_IN_STOCK = re.compile(
    r"(?i)\b(?:do you have|have you got|got any|show me|in stock|available|any size)\b|^\W*in\b"
)


def product_agents(
    catalogue: Catalogue,
    customers: Customers,
    commerce: Commerce,
    settings: CatalogueSettings,
    on: Collection[str] = (SEARCH, EXPERT, SIZING, OUTFITS),
) -> list[Agent]:
    """A request is handed only to an agent that is `on`. Otherwise the one that has it does what it can."""

    async def past_orders(visit: Visit) -> Sequence[Order]:
        customer = await customers.known(visit.context.scope, visit.context.conversation)
        return await commerce.orders(customer.id) if customer else ()

    chart = read_chart(settings.size_chart)
    search = Search(catalogue, chart)
    expert = Expert(
        catalogue, search, read_rules(settings.ingredient_rules) if settings.ingredient_rules else ()
    )
    sizing, outfits = Sizing(chart, past_orders), Outfits(catalogue, past_orders)

    async def find(visit: Visit) -> Outcome:
        if visit.shelf.titled(visit.request):
            return await search(visit)
        if (to := _specialist_for(visit) or (EXPERT if is_for_the_expert(visit) else "")) in on:
            return _handed(to)
        return _without_medical_advice(await search(visit), visit)

    async def explain(visit: Visit) -> Outcome:
        if (to := _specialist_for(visit)) in on:
            return _handed(to)
        return _without_medical_advice(await expert(visit), visit)

    async def measure(visit: Visit) -> Outcome:
        is_a_search = _IN_STOCK.search(visit.request) and not _MY_SIZE.search(visit.request)
        return _handed(SEARCH) if is_a_search and SEARCH in on else await sizing(visit)

    async def is_a_title(message: str) -> bool:
        return bool((await catalogue.at_hand()).titled(message))

    async def is_one_outfit(message: str) -> bool:
        return bool(_AN_OUTFIT.search(message)) and _rest_is_its_budget(message, await catalogue.at_hand())

    dresser = product_agent(OUTFITS, "putting an outfit together", "build_outfit", outfits, catalogue)
    specialists = [EXPERT, SIZING, OUTFITS]
    finder = product_agent(SEARCH, "finding products", "find_products", find, catalogue, specialists)
    return [
        replace(finder, claims=is_a_title),
        product_agent(
            EXPERT,
            "comparing products, and their materials, ingredients and care",
            "explain_products",
            explain,
            catalogue,
            [SIZING, OUTFITS],
        ),
        product_agent(SIZING, "finding your size", "find_size", measure, catalogue, [SEARCH]),
        replace(dresser, claims=is_one_outfit),
    ]


def _rest_is_its_budget(message: str, shelf: Shelf) -> bool:
    """Whether the other clauses hold a price and only filters. Split off, the budget would bind nothing."""
    text = message[:MOST_CHARACTERS]
    others = [clause for clause in re.split(r"[.,;!?]\s", text) if not _AN_OUTFIT.search(clause)]
    wishes = [wish_in(clause, shelf) for clause in others]
    priced = any(each.facet == PRICE for wish in wishes for each in wish.filters)
    return priced and bool(shelf.slots) and not any(wish.things or wish.topic for wish in wishes)


def _specialist_for(visit: Visit) -> str:
    is_clothing = bool(visit.shelf.slots)
    if is_clothing and (_AN_OUTFIT.search(visit.request) or _changes_an_outfit(visit)):
        return OUTFITS
    return SIZING if is_clothing and _MY_SIZE.search(visit.request) else ""


def _changes_an_outfit(visit: Visit) -> bool:
    """ "For men" and "no leather" do. "Show me boots" and "what is the first one made of?" don't."""
    if not visit.trail(OUTFIT, turns=1) or points_by_place(visit.request) or is_for_the_expert(visit):
        return False
    wish = wish_in(visit.request, visit.shelf)
    return bool(wish.cheaper or wish.filters) and not (wish.things or wish.unknown_thing)


def _without_medical_advice(outcome: Outcome, visit: Visit) -> Outcome:
    if "ingredients" not in visit.shelf.attributes or not _MEDICAL.search(visit.request):
        return outcome
    caution = Statement(
        "I can't tell what is safe in pregnancy, with a medicine or for a skin condition, "
        "so please ask a doctor or pharmacist."
    )
    return outcome.model_copy(update={"reply": (caution, *(outcome.reply or ()))})


def _handed(to: str) -> Outcome:
    return Outcome(value=to, handoff=to, note=f"this is for {to}")
