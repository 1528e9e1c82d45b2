"""The example shops with their product agents alone, and a shopper who talks to them."""

from decimal import Decimal
from functools import cache
from pathlib import Path

from planhop import ScriptedModel
from planhop.models.settings import ROLES
from planhop.shop.catalogue.inventory import Inventory
from planhop.shop.importing import read_products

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
def inventory_of(example):
    return Inventory(read_products(EXAMPLES / example / "products.csv", "USD").products)


class Shopper:
    """One conversation, in which each test says what the model reads a message into."""

    def __init__(self, app, model, conversation="talk"):
        self.app, self.model, self._conversation = app, model, conversation

    async def says(self, message, *readings):
        """`readings` are the model's replies, in order. It is asked for no others."""
        self.model.left[:], before = readings, len(self.model.prompts)
        answer = await self.app.ask(message, conversation=self._conversation)
        assert len(self.model.prompts) - before == len(readings)
        return answer

    async def calls(self, *calls, then=()):
        return await self.says("a message for the shop", "\n".join(["en", *calls]), *then)

    def later(self, user=None):
        return Shopper(self.app.for_user(user) if user else self.app, self.model, "another day")


def reading_model(*, capable=True):
    def reply(prompt):
        said = model.left.pop(0)
        return said(prompt) if callable(said) else said

    model = ScriptedModel(reply, capable=capable)
    model.left = []
    return model


def shopper_in(make_app, shop, *, capable=True):
    model = reading_model(capable=capable)
    return Shopper(make_app(dict.fromkeys(ROLES, model), config={"shop": shop}), model)


def shop_of(make_app, tmp_path, head, rows):
    lines = [f"Handle,{head}", *(row if row[0] == "#" else f"p{n},{row}" for n, row in enumerate(rows))]
    (file := tmp_path / "products.csv").write_text("\n".join(each.lstrip("#") for each in lines), "utf-8")
    return shopper_in(make_app, {"agents": AGENTS, "catalogue": {"products": [str(file)]}})


def cards(answer):
    return [card for block in answer.blocks if block.type == "cards" for card in block.cards]


def titles(answer):
    return [card.title for card in cards(answer)]


def offers(answer, example="shop"):
    return [inventory_of(example).by_variant[card.id] for card in cards(answer)]


def total(answer):
    return sum(Decimal(card.price.removeprefix("$")) for card in cards(answer))
