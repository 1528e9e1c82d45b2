"""product_expert: a product's own data for the solver, comparisons, and ingredients that don't mix."""

from collections.abc import Sequence

from planhop.core.blocks import TableBlock
from planhop.core.plan import Plan
from planhop.core.statements import Statement
from planhop.core.tool import Arguments, Outcome, Tool, ToolContext
from planhop.roles.team.agent import Call, Task
from planhop.shop.catalogue.actions import ASK, COMPARE, MIX
from planhop.shop.catalogue.allergies import allergies_of, allergy_warnings
from planhop.shop.catalogue.catalogue import Catalogue
from planhop.shop.catalogue.inventory import is_a_kind
from planhop.shop.catalogue.listings import Listing
from planhop.shop.catalogue.mixing import Applied, Rule, can_they_mix, ingredient_named
from planhop.shop.catalogue.presentation import (
    cards,
    colours_of,
    passages,
    price_of,
    said,
    sizes_of,
    source,
    stock_source,
    that,
)
from planhop.shop.catalogue.tools import (
    EXPERT,
    SHOWN,
    ProductRequest,
    last_shown,
    plan_of,
    product_tool,
    tidied,
)
from planhop.shop.inputs import text, texts
from planhop.shop.wording import listed

MOST_PRODUCTS = 4

_WARN = "warn_of_allergies"

_NOT_STATED = "not stated"
_MOST_ATTRIBUTES = 8


class Expert:
    def __init__(self, catalogue: Catalogue, rules: Sequence[Rule]) -> None:
        self._catalogue, self._rules = catalogue, rules
        self.actions = [ASK, COMPARE, *([MIX] if rules else [])]

    @property
    def tools(self) -> list[Tool]:
        work = {ASK.name: _details, COMPARE.name: _comparison, MIX.name: self._mixing}
        own = [(each.name, each.description, each.parameters, work[each.name]) for each in self.actions]
        own.append((_WARN, "Warns of the customer's allergies.", ASK.parameters, _warning))
        return [product_tool(EXPERT, *each, self._catalogue) for each in own]

    async def steps(self, calls: Sequence[Call], task: Task) -> Plan:
        """A step is worded either by code or by the solver, so a request may take one of each."""
        planned = []
        for call in calls:
            arguments = tidied(call.arguments) | last_shown(task, self._catalogue)
            planned.append(Call(call.name, arguments))
            if call.name == MIX.name:
                continue
            names = texts(arguments, "products")
            inventory = await self._catalogue.inventory(*names[:MOST_PRODUCTS])
            request = ProductRequest(
                EXPERT, inventory, ToolContext(), inventory.offers_in(texts(arguments, SHOWN))
            )
            if _in_doubt(names, request) is not None:
                continue
            listings = _listings(names, request)
            if call.name == COMPARE.name and len(listings) > 1 and text(arguments, "question"):
                planned.append(Call(ASK.name, arguments))
            allergies = await allergies_of(self._catalogue.facts, task.scope)
            if call.name == ASK.name and allergy_warnings(listings, allergies):
                planned.append(Call(_WARN, arguments))
        return plan_of(planned)

    async def _mixing(self, arguments: Arguments, request: ProductRequest) -> Outcome:
        applied = []
        for name in texts(arguments, "things")[: 2 * MOST_PRODUCTS] or [""]:
            bare = (
                None
                if request.inventory.titled(name)
                else ingredient_named(name, self._rules, request.inventory)
            )
            offers = [] if bare else request.named(name)
            if len(offers) > 1 or not (name or offers):
                offers = request.named(request.product(_which(name), offers), 1)
            products = [Applied(f"the {o.listing.title}", o.listing.contents, o.listing) for o in offers]
            applied += products or [bare or Applied(f"“{name}”", ())]
        outcome = can_they_mix([*dict.fromkeys(applied)], self._rules)
        warnings = allergy_warnings((each.listing for each in applied if each.listing), request.allergies)
        return outcome.model_copy(update={"reply": (*outcome.reply, *warnings)})


async def _details(arguments: Arguments, request: ProductRequest) -> Outcome:
    if settling := _settling(ASK.name, arguments, request):
        return settling
    listings = _listings(texts(arguments, "products"), request)
    evidence = tuple(each for listing in listings for each in passages(listing))
    return Outcome(value=[each.title for each in listings], evidence=evidence, subject=listings[0].title)


async def _warning(arguments: Arguments, request: ProductRequest) -> Outcome:
    warnings = allergy_warnings(_listings(texts(arguments, "products"), request), request.allergies)
    return said(*warnings) if warnings else Outcome(found=False, note="the product has changed")


async def _comparison(arguments: Arguments, request: ProductRequest) -> Outcome:
    if settling := _settling(COMPARE.name, arguments, request):
        return settling
    listings = _listings(texts(arguments, "products"), request)
    if len(listings) == 1:
        others = [each for each in request.shown if each.listing not in listings]
        other = request.product(f"What shall I compare the {listings[0].title} with?", others)
        return request.again(COMPARE.name, {**arguments, "products": [listings[0].title, other]})
    shown = [each.in_stock() or each.offers for each in listings]
    told = [*summary_of(listings), *allergy_warnings(listings, request.allergies)]
    outcome = said(*told, subject=listings[0].title, shown=shown)
    return outcome.model_copy(update={"blocks": (table_of(listings), cards(shown))})


def _listings(names: Sequence[str], request: ProductRequest) -> list[Listing]:
    """The best of each name comes first, so that one kind can't crowd out another."""
    found = [request.named(name, MOST_PRODUCTS) for name in names or [""]]
    in_turn = (own[place].listing for place in range(MOST_PRODUCTS) for own in found if place < len(own))
    return [*dict.fromkeys(in_turn)][:MOST_PRODUCTS]


def _in_doubt(names: Sequence[str], request: ProductRequest) -> str | None:
    """The first name that fits no product, or several without being their kind."""
    for name in names or [""]:
        count = len(request.named(name))
        may_be_several = not name or is_a_kind(name, request.inventory) or request.inventory.titled(name)
        if not count or (count > 1 and not may_be_several):
            return name
    return None


def _settling(action: str, arguments: Arguments, request: ProductRequest) -> Outcome | None:
    names = texts(arguments, "products") or [""]
    if (name := _in_doubt(names, request)) is None:
        return None
    offers = request.named(name)
    if name and not offers and not request.shown:
        return said(Statement(f"I can't find “{name}” in this shop."), found=False)
    question = _which(name) if offers or not name else f"I can't find “{name}”. Which product do you mean?"
    title = request.product(question, offers or request.shown)
    return request.again(action, {**arguments, "products": [title if n == name else n for n in names]})


def _which(name: str) -> str:
    return f"Which product do you mean{f' by “{name}”' if name else ''}?"


def table_of(listings: Sequence[Listing]) -> TableBlock:
    products = [each.product for each in listings]
    names = dict.fromkeys(name for product in products for name in product.attributes if name != "tags")
    attributes = {
        name.capitalize(): [", ".join(p.attributes.get(name, ())) for p in products] for name in names
    }
    differing_first = sorted(attributes.items(), key=lambda row: len({*row[1]}) == 1)
    rows = {
        "Price": [price_of(each.in_stock() or each.offers) for each in listings],
        "Rating": [f"{product.rating:.1f} of 5" if product.rating else "" for product in products],
        "In stock": [
            ", ".join(colours_of(e.in_stock())) or ("yes" if e.in_stock() else "no") for e in listings
        ],
        "Sizes in stock": [", ".join(sizes_of(each.in_stock())) for each in listings],
        **dict(differing_first[:_MOST_ATTRIBUTES]),
    }
    return TableBlock(
        columns=("", *(each.title for each in listings)),
        rows=tuple(
            (name, *(cell or _NOT_STATED for cell in cells)) for name, cells in rows.items() if any(cells)
        ),
    )


def summary_of(listings: Sequence[Listing]) -> list[Statement]:
    """Which is cheapest and which is best rated, where one stands alone."""
    told = [
        Statement(f"Here are the {listed(each.title for each in listings)}.", tuple(map(source, listings)))
    ]
    prices = {each: min(offer.price for offer in each.in_stock() or each.offers) for each in listings}
    cheapest, *others = sorted(listings, key=lambda each: prices[each])
    if prices[cheapest] < prices[others[0]]:
        text = (
            f"{that(cheapest, 'costs', 'cost')} least ({price_of(cheapest.in_stock() or cheapest.offers)})."
        )
        told.append(Statement(text, (stock_source(cheapest, text),)))
    best, *others = sorted(listings, key=lambda each: -(each.product.rating or 0))
    if all(each.product.rating for each in listings) and best.product.rating != others[0].product.rating:
        text = f"{that(best, 'is', 'are')} rated highest ({best.product.rating:.1f} of 5)."
        told.append(Statement(text, (stock_source(best, text),)))
    return told
