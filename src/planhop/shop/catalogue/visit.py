"""What a product tool goes by: the products, those last shown, and the customer's allergies."""

from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, cast

from planhop.core.plan import Expression, Plan, Step
from planhop.core.tool import Arguments, Outcome, Tool, ToolContext
from planhop.roles.team.agent import CALLS, Task
from planhop.roles.team.menu import TEXTS, Call
from planhop.shop.catalogue.allergies import allergies_of
from planhop.shop.catalogue.catalogue import Catalogue
from planhop.shop.catalogue.inventory import Inventory
from planhop.shop.catalogue.listings import Offer
from planhop.shop.catalogue.naming import offers_named
from planhop.shop.catalogue.values import SHOWN, names_in, texts
from planhop.tools.teamwork import read_again, replied

SEARCH, EXPERT, SIZING, OUTFITS = "product_search", "product_expert", "sizing", "outfit_builder"
MOST_CHOICES = 8


class UnreadReplyError(Exception):
    """The customer has replied in their own words, which are the model's to read."""


@dataclass(frozen=True)
class Visit:
    agent: str
    inventory: Inventory
    context: ToolContext
    shown: Sequence[Offer] = ()
    allergies: Sequence[str] = ()

    def named(self, name: str, most: int = MOST_CHOICES) -> list[Offer]:
        return offers_named(name, self.inventory, self.shown, most)

    def choice(self, question: str, choices: Sequence[str]) -> str:
        """One of `choices`, as it is written or by its number."""
        reply = self.context.ask(question, choices).strip()
        numbered = {str(place): each for place, each in enumerate(choices, 1)}
        if reply not in choices and reply not in numbered:
            raise UnreadReplyError
        return reply if reply in choices else numbered[reply]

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
    work: Callable[[Arguments, Visit], Awaitable[Outcome]],
    catalogue: Catalogue,
) -> Tool:
    async def call(arguments: Arguments, context: ToolContext) -> Outcome:
        inventory = await catalogue.inventory(*names_in(arguments))
        shown = inventory.offers_in(texts(arguments, SHOWN))
        visit = Visit(agent, inventory, context, shown, await allergies_of(catalogue.facts, context.scope))
        try:
            return await work(arguments, visit)
        except UnreadReplyError:
            return visit.read_again()

    return Tool(name, description, {"type": "object", "properties": {**parameters, SHOWN: TEXTS}}, call)


def last_shown(task: Task, catalogue: Catalogue) -> Arguments:
    """The cards, or else the products cited, of the latest reply that had any."""
    inventory = catalogue.last_read
    for turn in reversed(task.turns):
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
