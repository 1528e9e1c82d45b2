"""product_expert: a product's own data for the solver, comparisons, and ingredients that don't mix."""

from collections.abc import Sequence

from planhop.core.plan import Plan
from planhop.core.statements import Statement
from planhop.core.tool import Arguments, Outcome, Tool, ToolContext
from planhop.roles.team.agent import Task
from planhop.roles.team.menu import Call
from planhop.shop.catalogue.actions import ASK, COMPARE, MIX
from planhop.shop.catalogue.allergies import allergies_of, allergy_warnings
from planhop.shop.catalogue.catalogue import Catalogue
from planhop.shop.catalogue.comparison import summary_of, table_of
from planhop.shop.catalogue.details import passages
from planhop.shop.catalogue.listings import Listing
from planhop.shop.catalogue.mixing import Applied, Rule, can_they_mix, ingredient_named
from planhop.shop.catalogue.naming import is_a_kind
from planhop.shop.catalogue.showing import cards, said
from planhop.shop.catalogue.values import SHOWN, text, texts, tidied
from planhop.shop.catalogue.visit import EXPERT, Visit, last_shown, plan_of, product_tool

MOST_PRODUCTS = 4

_WARN = "warn_of_allergies"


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
            visit = Visit(EXPERT, inventory, ToolContext(), inventory.offers_in(texts(arguments, SHOWN)))
            if _in_doubt(names, visit) is not None:
                continue
            listings = _listings(names, visit)
            if call.name == COMPARE.name and len(listings) > 1 and text(arguments, "question"):
                planned.append(Call(ASK.name, arguments))
            allergies = await allergies_of(self._catalogue.facts, task.scope)
            if call.name == ASK.name and allergy_warnings(listings, allergies):
                planned.append(Call(_WARN, arguments))
        return plan_of(planned)

    async def _mixing(self, arguments: Arguments, visit: Visit) -> Outcome:
        applied = []
        for name in texts(arguments, "things")[: 2 * MOST_PRODUCTS] or [""]:
            bare = (
                None if visit.inventory.titled(name) else ingredient_named(name, self._rules, visit.inventory)
            )
            offers = [] if bare else visit.named(name)
            if len(offers) > 1 or not (name or offers):
                offers = visit.named(visit.product(_which(name), offers), 1)
            products = [Applied(f"the {o.listing.title}", o.listing.contents, o.listing) for o in offers]
            applied += products or [bare or Applied(f"“{name}”", ())]
        outcome = can_they_mix([*dict.fromkeys(applied)], self._rules)
        warnings = allergy_warnings((each.listing for each in applied if each.listing), visit.allergies)
        return outcome.model_copy(update={"reply": (*outcome.reply, *warnings)})


async def _details(arguments: Arguments, visit: Visit) -> Outcome:
    if settling := _settling(ASK.name, arguments, visit):
        return settling
    listings = _listings(texts(arguments, "products"), visit)
    evidence = tuple(each for listing in listings for each in passages(listing))
    return Outcome(value=[each.title for each in listings], evidence=evidence, subject=listings[0].title)


async def _warning(arguments: Arguments, visit: Visit) -> Outcome:
    warnings = allergy_warnings(_listings(texts(arguments, "products"), visit), visit.allergies)
    return said(*warnings) if warnings else Outcome(found=False, note="the product has changed")


async def _comparison(arguments: Arguments, visit: Visit) -> Outcome:
    if settling := _settling(COMPARE.name, arguments, visit):
        return settling
    listings = _listings(texts(arguments, "products"), visit)
    if len(listings) == 1:
        others = [each for each in visit.shown if each.listing not in listings]
        other = visit.product(f"What shall I compare the {listings[0].title} with?", others)
        return visit.again(COMPARE.name, {**arguments, "products": [listings[0].title, other]})
    shown = [each.in_stock() or each.offers for each in listings]
    told = [*summary_of(listings), *allergy_warnings(listings, visit.allergies)]
    outcome = said(*told, subject=listings[0].title, shown=shown)
    return outcome.model_copy(update={"blocks": (table_of(listings), cards(shown))})


def _listings(names: Sequence[str], visit: Visit) -> list[Listing]:
    """The best of each name comes first, so that one kind can't crowd out another."""
    found = [visit.named(name, MOST_PRODUCTS) for name in names or [""]]
    in_turn = (own[place].listing for place in range(MOST_PRODUCTS) for own in found if place < len(own))
    return [*dict.fromkeys(in_turn)][:MOST_PRODUCTS]


def _in_doubt(names: Sequence[str], visit: Visit) -> str | None:
    """The first name that fits no product, or several without being their kind."""
    for name in names or [""]:
        count = len(visit.named(name))
        may_be_several = not name or is_a_kind(name, visit.inventory) or visit.inventory.titled(name)
        if not count or (count > 1 and not may_be_several):
            return name
    return None


def _settling(action: str, arguments: Arguments, visit: Visit) -> Outcome | None:
    names = texts(arguments, "products") or [""]
    if (name := _in_doubt(names, visit)) is None:
        return None
    offers = visit.named(name)
    if name and not offers and not visit.shown:
        return said(Statement(f"I can't find “{name}” in this shop."), found=False)
    question = _which(name) if offers or not name else f"I can't find “{name}”. Which product do you mean?"
    title = visit.product(question, offers or visit.shown)
    return visit.again(action, {**arguments, "products": [title if n == name else n for n in names]})


def _which(name: str) -> str:
    return f"Which product do you mean{f' by “{name}”' if name else ''}?"
