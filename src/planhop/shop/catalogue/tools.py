"""What the product tools share: the products, those last shown, allergies, and the calls that came before."""

from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, cast

from pydantic import JsonValue

from planhop.core.plan import Expression, Plan, Step
from planhop.core.tool import Arguments, Outcome, Tool, ToolContext
from planhop.memory.conversations import Turn
from planhop.roles.team.agent import CALLS, TEXTS, Call, Task
from planhop.shop.catalogue.allergies import allergies_of
from planhop.shop.catalogue.catalogue import Catalogue
from planhop.shop.catalogue.inventory import DOCUMENT, Inventory, offers_named
from planhop.shop.catalogue.listings import Offer
from planhop.shop.inputs import MOST_CHOICES, UnreadReplyError, pick, texts
from planhop.tools.teamwork import read_again, replied

SHOWN = "shown"
"""The argument that holds what the last reply with products was about."""
REFINES = "refines"
"""The argument that holds the calls that this one changes, oldest first."""
CALL_LIST: Mapping[str, Any] = {"type": "array", "items": {"type": "object"}}

_LONGEST_TEXT = 300
_MOST_ITEMS = 20
_MOST_CHANGES = 20
_NOTHING = frozenset(["", "0", "any", "anything", "something", "all", "none", "null", "n/a", "unknown"])
"""What models write for an argument that they should have left out."""

SEARCH, EXPERT, SIZING, OUTFITS = "product_search", "product_expert", "sizing", "outfit_builder"


def tidied(arguments: Arguments) -> Arguments:
    """Without those that say nothing, and cut to a size that a plan can hold."""

    def tidy(value: JsonValue) -> JsonValue:
        if isinstance(value, str):
            return "" if value.strip().lower() in _NOTHING else " ".join(value.split())[:_LONGEST_TEXT]
        if isinstance(value, list):
            return [*filter(None, map(tidy, value[:_MOST_ITEMS]))]
        return 0 if isinstance(value, int | float) and not 0 < value < 1e12 else value

    return {name: kept for name, value in arguments.items() if (kept := tidy(value))}


def history(arguments: Arguments) -> list[Arguments]:
    """The calls that it changes, and then itself."""
    earlier = arguments.get(REFINES)
    own = {name: value for name, value in arguments.items() if name != REFINES}
    return [*(each for each in (earlier if isinstance(earlier, list) else ()) if isinstance(each, dict)), own]


def refining(earlier: Arguments | None, change: Arguments) -> Arguments:
    """Of a very long line of changes, the oldest two become one, which keeps all that they exclude."""
    calls = history(earlier) if earlier is not None else []
    if len(calls) >= _MOST_CHANGES:
        excluded = dict.fromkeys(each for call in calls[:2] for each in texts(call, "exclude"))
        calls[:2] = [{**calls[0], **calls[1], "exclude": [*excluded]}]
    return {**change, REFINES: [*calls]} if calls else change


def names_in(arguments: Arguments) -> list[str]:
    """What to ask a platform that can only be searched."""
    for naming in (("title", "kind", "like", "product", "products", "things", "around"), ("need", "include")):
        for call in reversed(history(arguments)):
            if names := [each for name in naming for each in texts(call, name)]:
                return names[:4]
    return []


@dataclass(frozen=True)
class ProductRequest:
    agent: str
    inventory: Inventory
    context: ToolContext
    shown: Sequence[Offer] = ()
    allergies: Sequence[str] = ()

    def named(self, name: str, most: int = MOST_CHOICES) -> list[Offer]:
        return offers_named(name, self.inventory, self.shown, most)

    def choice(self, question: str, choices: Sequence[str]) -> str:
        return pick(self.context, question, {each: each for each in choices}, len(choices))

    def product(self, question: str, offers: Sequence[Offer] = ()) -> str:
        """The title of one of `offers`, or of any other product."""
        titles = [*dict.fromkeys(each.listing.title for each in offers)][:MOST_CHOICES]
        titled = self.inventory.titled(self.context.ask(question, titles))
        return titled[0].title if titled else self.choice(question, titles)

    def again(self, action: str, arguments: Arguments) -> Outcome:
        """Has the agent plan this call next, with no model asked. Later turns see what it was given."""
        return self.read_again().model_copy(update={"value": {CALLS: [{action: arguments}]}})

    def read_again(self) -> Outcome:
        return read_again(self.agent, *(replied(*each) for each in self.context.replies.items()))


def product_tool(
    agent: str,
    name: str,
    description: str,
    parameters: Mapping[str, Mapping[str, Any]],
    work: Callable[[Arguments, ProductRequest], Awaitable[Outcome]],
    catalogue: Catalogue,
) -> Tool:
    async def call(arguments: Arguments, context: ToolContext) -> Outcome:
        inventory = await catalogue.inventory(*names_in(arguments))
        shown = inventory.offers_in(texts(arguments, SHOWN))
        request = ProductRequest(
            agent, inventory, context, shown, await allergies_of(catalogue.facts, context.scope)
        )
        try:
            return await work(arguments, request)
        except UnreadReplyError:
            return request.read_again()

    return Tool(name, description, {"type": "object", "properties": {**parameters, SHOWN: TEXTS}}, call)


def last_shown(task: Task, catalogue: Catalogue) -> Arguments:
    """What the shopper saw last: a product's page, or the products of a reply."""
    if looks_at_page(task, catalogue):
        return {SHOWN: [DOCUMENT + task.viewing]}
    return last_in(task.turns, catalogue)


def looks_at_page(task: Task, catalogue: Catalogue) -> bool:
    """They are on a product's page, and no reply has been about other products since they came to it."""
    inventory = catalogue.last_read
    since = last_in(task.turns[len(task.turns) - task.turns_on_page :], catalogue)
    seen = inventory.offers_in(texts(since, SHOWN))
    has_cards = any(each.variant.id in texts(since, SHOWN) for each in seen)
    is_same = not has_cards and all(each.listing.product.id == task.viewing for each in seen)
    return task.viewing in inventory.by_product and is_same


def last_in(turns: Sequence[Turn], catalogue: Catalogue) -> Arguments:
    """The cards, or else the products cited, of the latest reply that had any."""
    inventory = catalogue.last_read
    for turn in reversed(turns):
        is_ours = turn.agent in (SEARCH, EXPERT, OUTFITS) and not inventory.listings
        if inventory.offers_in(turn.about) or (turn.about and is_ours):
            return {SHOWN: [*turn.about]}
    return {}


def last_call(task: Task, tool: str) -> Arguments | None:
    return next((each.arguments for each in reversed(task.earlier) if each.name == tool), None)


def plan_of(calls: Iterable[Call], first: Sequence[Call] = ()) -> Plan:
    """`calls` run side by side, once those that come `first` have ended."""
    before = tuple(f"E{number}" for number in range(1, len(first) + 1))
    steps = (
        Step(
            f"E{n}", each.name, cast("dict[str, Expression]", each.arguments), after=before * (n > len(first))
        )
        for n, each in enumerate([*first, *calls], 1)
    )
    return Plan(tuple(steps))
