"""A store with rows in every table, filled as users would fill it.

The default brand does research, `shop` has the embedded shop, and `linked` has a platform and a help desk.
"""

import asyncio
import json
import os
from contextlib import ExitStack, contextmanager
from pathlib import Path
from unittest.mock import AsyncMock, patch

from planhop import Planhop, tool
from planhop.app.api import Internals
from planhop.app.awaitables import Background
from planhop.app.reviews import responder_of
from planhop.core.scope import Scope
from planhop.knowledge.indexing.jobs.job import Workers
from planhop.knowledge.sqlite import schema as index
from planhop.server.api import shoppers
from planhop.shop.try_on.photos import Place, SharedPhotos
from planhop.store.journal import sql as journal
from planhop.store.location import location_of
from planhop.store.opening import open_store
from tests.engine.team.kit import all_reading
from tests.fakes import fake_models
from tests.integrations.kit import BORN, roles
from tests.loopback import Reply, Server
from tests.release import features
from tests.server.kit import bearer, followed, serving, upload
from tests.shop import order_kit
from tests.shop.connectors.fake_desks import FakeZendesk
from tests.shop.connectors.fake_public import FakeFeefo
from tests.shop.connectors.platforms.fake_woocommerce import FakeWooCommerce

FILES = {
    "notes/mill.md": "# Alder Mill\n\nAda Quill founded Alder Mill.\n",
    "notes/ada.md": "# Ada Quill\n\nAda Quill was born in Leeds.\n",
    "notes/sales.csv": "region,bales\nNorth,120\nSouth,80\n",
    "help/returns.md": "# Returns\n\nReturns are free for 30 days.\n",
    "products.csv": "Handle,Title,Option1 Name,Option1 Value,Variant Price\nscarf,Wool Scarf,Color,Grey,30\n",
}
ENVIRONMENT = {"PLANHOP_SHOP_SECRET": order_kit.SECRET, "DESK_ID": "planhop-client", "DESK_KEY": "none"}
SHOP_AGENTS = ["general_support", "order_management", "product_search", "human_transfer", "lead_generation"]
FACT = "I live in Leeds"
AGENT = {
    "name": "Researcher",
    "type": "plan_execute_and_reflect",
    "llm": {"model_id": "planhop"},
    "tools": [{"type": "SearchIndexTool"}],
}
SAID = {
    **{f"cancel order {number}": f'cancel_order(order="{number}")' for number in (1001, 1002, 1004)},
    "Where is my order?": 'order_status(order="9999")',
    "What is the status of order 1001?": 'order_status(order="1001")',
    "What is my gift card balance?": "account_details()",
    "sign me up for the newsletter": "leave_contact()",
    "are returns free?": 'ask_help(question="are returns free?")',
}
BULK = Scope(brand="bulk")
PHOTO_PLACE = Place(Scope(brand="shop", user="ada"), "fitting", "")
AGES = 1000 * 365 * 24
"""Hours. Nothing in a fixture may expire."""


@tool(writes=True)
def refund(order: str, amount: int) -> str:
    """Refund an order."""
    return f"refunded {amount} on {order}"


def settings(shop=(), linked=(), help_pages=()):
    """With no arguments they name no file and no service, so all that a call gives is from the store."""
    orders = {"signed_in_hours": AGES}
    own = {"agents": [*SHOP_AGENTS], "orders": orders, "leads": {}} | dict(shop)
    other = {"agents": ["order_management", "human_transfer"]} | dict(linked)
    team = {"documents": {"help": help_pages}} if help_pages else {}
    return {"brands": {"shop": {"shop": own, "team": team}, "linked": {"shop": other}}}


def shop_roles():
    return all_reading(SAID, roles())


def app_on(location, config=None, models=None):
    return Planhop(
        location, config=config or settings(), model=fake_models(models or shop_roles()), tools=[refund]
    )


@contextmanager
def served(reply):
    """A fake's URL. It has a thread of its own, so that commands can reach it too."""
    background, server = Background(), Server([reply])
    background.run(server.start(None))
    try:
        yield server.url
    finally:
        background.run(server.stop())
        background.stop()


def a_review(name, text):
    feefo = FakeFeefo()
    feefo.pages = [[{"service": feefo.part(name, 2, text)}]]
    return feefo


def with_reviews(url):
    feefo = {"merchant": "fennel&finch", "url": url}
    return {"agents": [*SHOP_AGENTS, "review_response"], "reviews": {"feefo": feefo}}


async def fill(location, folder):
    """Puts the source files in `folder`. Gives what only a client holds: a token and an agent's id."""
    _write_sources(folder)
    platform = FakeWooCommerce(order_kit.PRODUCTS[3:4], [_order("1004")])
    with ExitStack() as stack:
        stack.enter_context(patch.dict(os.environ, ENVIRONMENT | platform.environment))
        stack.enter_context(patch.object(shoppers, "TOKEN_LIFETIME", AGES * 3600))
        shop = with_reviews(stack.enter_context(served(a_review("r1", "The strap broke.")))) | {
            "catalogue": {"products": ["products.csv"]},
            "orders": {"seed": "orders.json", "mail": {"sender": "help@example.com", "folder": "mail"}},
        }
        linked = {
            "platform": platform.settings(stack.enter_context(served(platform))),
            "support": FakeZendesk().settings(stack.enter_context(served(Reply(status=503)))),
        }
        stack.callback(os.chdir, Path.cwd())
        os.chdir(folder)
        async with app_on(location, settings(shop, linked, ["help"]) | {"http": {"retries": 0}}) as app:
            await _research(app)
            await _shop(app.for_user("ada", brand="shop"))
            await _linked(app.for_user("ada", brand="linked"))
            held = await _over_http(app) | {"features": features.NAMES}
            for name in features.NAMES:
                await features.named(name).fill(app)
            if not isinstance(location, Path):
                await _leave_things_in_transit(Internals.of(app).components)
    await _leave_what_a_kill_leaves(location)
    return held


def _order(number):
    return order_kit.order(number, order_kit.ADA, "pending", 0, "scarf-grey")


def _write_sources(folder):
    seed = {
        "version": 1,
        "customers": [order_kit.ADA.model_dump(mode="json")],
        "orders": [_order(number).model_dump(mode="json") for number in ("1001", "1002")],
    }
    for name, text in (FILES | {"orders.json": json.dumps(seed)}).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


async def _research(app):
    await app.add("notes", metadata={"year": 2024})
    answer = await app.ask(BORN, conversation="research")
    await app.rate(answer.run_id, good=True)
    await app.ask(f"Remember that {FACT}.", plan=f'E1 = remember("home", "{FACT}")', conversation="research")
    await app.ask("Refund A1")


async def _shop(ada):
    await ada.shop.sign_in("orders", await ada.shop.token("ada"))
    for conversation, agent, *messages in (
        ("orders", "order_management", "cancel order 1001", "yes", "cancel order 1002"),
        ("stranger", "order_management", "Where is my order? eve@example.com 9999"),
        ("guest", "order_management", "What is my gift card balance?", "ada@example.com 97205"),
        ("news", "lead_generation", "sign me up for the newsletter, bob@example.com", "yes", "yes"),
    ):
        for message in messages:
            await ada.ask(message, conversation=conversation, agent=agent)
    (draft,) = (await responder_of(ada, "shop").look_once()).drafted
    await ada.send(draft.run_id, "We are sorry, and will send a new strap.")


async def _linked(ada):
    await ada.shop.sign_in("c", await ada.shop.token("ada@example.com"))
    for message in ("cancel order 1004", "yes"):
        await ada.ask(message, conversation="c", agent="order_management")
    await ada.ask("I want to talk to a human", conversation="c", agent="human_transfer")


async def _over_http(app):
    async with serving(app) as client:
        await upload(client, {"hours.md": b"The mill opens at nine.\n"})
        agent = (await client.post("/_plugins/_ml/agents/_register", json=AGENT)).json()["agent_id"]
        token = (await client.post("/api/shop/sessions", json={"brand": "shop"})).json()["token"]
        said = await client.post(
            "/api/shop/messages", json={"text": "are returns free?"}, headers=bearer(token)
        )
        await followed(client, said, "/api/shop", bearer(token))
    return {"agent": agent, "shopper": token}


async def _leave_things_in_transit(parts):
    """A file that no worker has taken, and a photo that no other replica has."""
    queue, handed_over = AsyncMock(), asyncio.Event()
    adding = parts.knowledge.add(
        "help",
        BULK,
        workers=Workers(parts.store, queue),
        on_progress=lambda _: queue.put_job.called and handed_over.set(),
    )
    task = asyncio.create_task(adding)
    await asyncio.wait_for(handed_over.wait(), 60)
    task.cancel()
    photos = SharedPhotos(parts.store, "photo", AGES * 3600)
    await photos.put(PHOTO_PLACE, b"a photo")
    await photos.close()


async def _leave_what_a_kill_leaves(location):
    """These two tables are empty whenever work ends in good order."""
    store = open_store(location_of(location))
    hold, vector = ("gone", "token", "", 0, 0.0, 0), ("default", b"gone")
    await store.database(journal.SCHEMA).write(
        lambda db: db.execute("INSERT INTO holds VALUES (?, ?, ?, ?, ?, ?)", hold)
    )
    await store.database(index.SCHEMA).write(
        lambda db: db.execute("INSERT INTO released VALUES (?, ?)", vector)
    )
    await store.close()
