"""What must hold of the full store, wherever it is kept and whichever version wrote it."""

import asyncio
import os
import re
from unittest.mock import patch

from planhop import Approve, Within
from planhop.app.reviews import responder_of
from planhop.shop.leads.store import EmbeddedLeads
from planhop.store.location import location_of
from planhop.store.opening import open_store
from tests.integrations.kit import BORN, asking_in
from tests.release import features
from tests.release.full_store import AGENT, FACT, a_review, app_on, served, settings, shop_roles, with_reviews
from tests.server.kit import bearer, serving
from tests.shop.connectors.fake_desks import FakeZendesk


async def assert_whole(location, held):
    """Reads every kind of data, and goes on with all the work that was left."""
    models = shop_roles()
    with served(a_review("r1", "The strap broke.")) as feefo:
        async with app_on(location, settings(with_reviews(feefo)), models) as app:
            for name in held.get("features", ()):
                await features.named(name).check(app)
            await _documents(app)
            await _runs_and_memory(app, models["planner"])
            await _shop(app.for_user("ada", brand="shop"))
            await _over_http(app, held)
    await _leads(location)
    await _unsent_ticket(location)


async def _documents(app):
    names = {each.name for each in await app.documents()} - {"uploads/ferry.html"}  # which a feature adds
    assert names == {"notes/ada.md", "notes/mill.md", "notes/sales.csv", "uploads/hours.md"}
    [best] = await app.search("born in Leeds", k=1, within=Within(where={"year": ("2024",)}))
    assert (best.document, best.text) == ("notes/ada.md", "Ada Quill was born in Leeds.")
    total = await app.ask("How many?", plan='E1 = tables("SELECT sum(bales) FROM sales")')
    assert total.short_answer == "200"
    problems = [each.text for each in await app.check() if (each.area, each.state) == ("store", "problem")]
    # The source files are not in a fixture, and a later version may want to read them anew.
    assert [text for text in problems if not text.startswith(("gone since", "indexed under other"))] == []


async def _runs_and_memory(app, planner):
    runs = {run.question: run for run in await app.runs(conversation="research")}
    answer = await app.resume(runs[BORN].run_id)
    assert (answer.short_answer, answer.citations[0].document) == ("Leeds", "notes/ada.md")
    assert [fact.text for fact in await app.facts()] == [FACT]
    assert (await app.ask(BORN)).short_answer == "Leeds"
    example = r"(?i)founder of (Alder Mill|Alpha) born.*\nE1 = Who founded \1\?\nE2 = Where was #E1 born\?"
    assert re.search(example, asking_in(planner.prompts[-1])), "the plan that was rated up"
    [waiting] = [run for run in await app.runs() if run.status == "waiting"]
    done = await app.resume(waiting.run_id, Approve())
    writes = [each.outcome.value for each in await app.events(done.run_id) if each.type == "write_ended"]
    assert (done.status, writes) == ("answered", ["refunded 30 on A1"])


async def _shop(ada):
    def say(text, conversation="orders"):
        return ada.ask(text, conversation=conversation, agent="order_management")

    assert [each.title for each in await ada.shop.products()] == ["Wool Scarf"]
    await ada.shop.sign_in("orders", await ada.shop.token("ada"))  # 0.1.0 did not say how it knew her
    assert (await say("yes")).answer.startswith("Order 1002 is cancelled")
    assert "was cancelled" in (await say("What is the status of order 1001?")).answer
    second_try = await say("ada@example.com 97205", "stranger")
    assert "can't find that order among yours" in second_try.answer
    assert (await responder_of(ada, "shop").look_once()).drafted == [], "the review was answered already"
    assert await ada.drafts() == []


async def _over_http(app, held):
    async with serving(app) as client:
        turns = (await client.get("/api/conversations/research")).json()
        assert (len(turns), turns[0]["question"]) == (2, BORN)
        agent = (await client.get(f"/_plugins/_ml/agents/{held['agent']}")).json()
        assert agent["name"] == AGENT["name"]
        chat = await client.get("/api/shop/conversation", headers=bearer(held["shopper"]))
        assert "Returns are free for 30 days" in chat.text


async def _leads(location):
    store = open_store(location_of(location))
    [lead] = await EmbeddedLeads(store).of_brand("shop")
    await store.close()
    assert (lead.email, lead.consent.reply) == ("bob@example.com", "yes")


async def _unsent_ticket(location):
    desk = FakeZendesk()
    with served(desk) as url, patch.dict(os.environ, DESK_KEY=desk.new_token()):
        async with app_on(location, settings(linked={"support": desk.settings(url)})) as app:
            shop = app.for_user("ada", brand="linked").shop
            [ticket] = await shop.tickets()
            assert (ticket.id, ticket.contact) == ("T1", "ada@example.com")
            await shop.products()  # opens the shop, which sends what was left unsent
            async with asyncio.timeout(60):
                while (await shop.tickets())[0].unsent:
                    await asyncio.sleep(0.02)
    assert len(desk.threads) == 1
