"""The example shops with their product agents alone, and a shopper who talks to them."""

from decimal import Decimal
from functools import cache
from pathlib import Path

from planhop import ScriptedModel
from planhop.shop.catalogue.importing import read_products
from planhop.shop.catalogue.shelf import Shelf

EXAMPLES = Path(__file__).parents[3] / "examples"
AGENTS = ["product_search", "product_expert", "sizing", "outfit_builder"]
FASHION = {
    "agents": AGENTS,
    "catalogue": {
        "products": [str(EXAMPLES / "shop/products.csv")],
        "size_chart": str(EXAMPLES / "shop/sizes.csv"),
    },
    "orders": {"seed": str(EXAMPLES / "shop/orders.json")},
}
BEAUTY = {
    "agents": AGENTS[:2],
    "catalogue": {
        "products": [str(EXAMPLES / "beauty/products.csv")],
        "ingredient_rules": str(EXAMPLES / "beauty/ingredient-rules.csv"),
    },
}


@cache
def shelf_of(example):
    return Shelf(read_products(EXAMPLES / example / "products.csv", "USD").products)


_TOLD = set()


def noting():
    """A small model that copies out what a shopper `tells`, and has no other reply."""

    def copy(prompt):
        message = prompt.messages[-1].text.removeprefix("Message: ")
        assert message in _TOLD
        return f"fact: {message}"

    return ScriptedModel(copy, capable=False)


class Shopper:
    """One conversation. A message names its agent, so that no test depends on the router."""

    def __init__(self, app, conversation="talk"):
        self.app, self._conversation = app, conversation

    async def says(self, message, to=None):
        return await self.app.ask(message, agent=to, conversation=self._conversation)

    async def tells(self, fact):
        _TOLD.add(fact)
        return await self.says(fact, "refusal")

    async def searches(self, message):
        return await self.says(message, "product_search")

    async def asks(self, message):
        return await self.says(message, "product_expert")


def cards(answer):
    return [card for block in answer.blocks if block.type == "cards" for card in block.cards]


def titles(answer):
    return [card.title for card in cards(answer)]


def offers(answer, example="shop"):
    return [shelf_of(example).by_variant[card.id] for card in cards(answer)]


def total(answer):
    return sum(Decimal(card.price.removeprefix("$")) for card in cards(answer))
