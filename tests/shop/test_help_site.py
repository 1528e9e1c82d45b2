"""A shop whose help pages are a web site."""

import asyncio

import pytest

from tests import loopback
from tests.knowledge.indexing.test_sites import HTTP, page
from tests.loopback import Reply
from tests.shop.taught_kit import RETURNS, models

serve, own_ports = loopback.serve, loopback.own_ports


@pytest.mark.both_stores
async def test_after_a_restart_no_shopper_waits_for_a_site_whose_pages_are_stored(serve, make_app):
    asked, door, days = asyncio.Event(), asyncio.Event(), 30

    async def reply(request):
        asked.set()
        await door.wait()
        return page(f"Returns are free for {days} days.") if request.path == "/" else Reply("no", 404)

    config = HTTP | {"shop": {"agents": ["general_support"]}}
    config["team"] = {"documents": {"help": [f"{(await serve(reply)).url}/*"]}}
    door.set()
    assert "30 days" in (await make_app(models(), config=config).ask(RETURNS)).answer
    door.clear()
    asked.clear()
    app, days = make_app(models(), config=config), 60
    async with asyncio.timeout(60):
        assert "30 days" in (await app.ask(RETURNS)).answer
        await asked.wait()
        await app.teaching.answer("Are you hiring?", "Yes.")  # nor does any other change to the index
        assert "30 days" in (await app.ask(RETURNS)).answer
        door.set()
        while "60 days" not in (await app.ask(RETURNS)).answer:
            await asyncio.sleep(0.05)
