"""An addition to a cart, made from a card in the chat."""

from datetime import date

from planhop.app.api import Internals
from planhop.shop.carts import Carts
from tests.server.kit import bearer, followed, serving


async def fill(app):
    [card] = await app.for_user("ada", brand="shop").shop.products(limit=1)
    async with serving(app) as client:
        who = bearer((await client.post("/api/shop/sessions", json={"brand": "shop"})).json()["token"])
        said = await client.post("/api/shop/messages", json={"text": card.title}, headers=who)
        await followed(client, said, "/api/shop", who)
        path = f"/api/shop/runs/{said.json()['run_id']}/additions"
        (await client.post(path, json={"variant": card.id, "key": "first"}, headers=who)).raise_for_status()


async def check(app):
    days = await Carts(Internals.of(app).components.store).by_day("shop", date(2026, 1, 1), date(2036, 1, 1))
    assert [(each.carts, each.adds) for each in days if each.adds] == [(1, 1)]
