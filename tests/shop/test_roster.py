"""What the router is told of the shop's products."""

import pytest

from planhop.app import teams
from planhop.app.api import Internals
from planhop.core.errors import ToolError
from planhop.knowledge.within import EVERYTHING
from planhop.shop.embedded import EmbeddedShop

CONFIG = {"shop": {"agents": ["product_search"]}}


@pytest.fixture
def export(tmp_path):
    (file := tmp_path / "products.csv").write_text("Handle,Title,Type,Variant Price\nk,Mk II,Kazoos,5\n")
    return file


@pytest.fixture
def later(monkeypatch):
    monkeypatch.setattr(teams, "_LOOK_AGAIN_SECONDS", 0)


@pytest.fixture
def outage(monkeypatch):
    """While it lasts, the catalogue can't be read. It counts the tries."""
    state, version = {"on": True, "tries": 0}, EmbeddedShop.catalogue_version

    async def flaky(shop):
        if state["on"]:
            state["tries"] += 1
            raise ToolError("the platform is down")
        return await version(shop)

    monkeypatch.setattr(EmbeddedShop, "catalogue_version", flaky)
    return state


async def knows_kazoos(app):
    internals = Internals.of(app)
    crew = await internals.teams.resources(internals.scope, EVERYTHING)
    return "kazoos" in crew.team.members["product_search"].agent.examples


async def test_a_server_that_started_on_an_empty_shop_learns_what_is_imported(make_app, export, later):
    assert not await knows_kazoos(server := make_app(config=CONFIG))
    await make_app(config=CONFIG).shop.import_products(export)
    assert await knows_kazoos(server)


async def test_and_a_category_that_another_process_imports_later(make_app, export, tmp_path):
    (tmp_path / "first.csv").write_text("Handle,Title,Type,Variant Price\nd,Snare,Drums,5\n")
    await (other := make_app(config=CONFIG)).shop.import_products(tmp_path / "first.csv")
    server = make_app(config=CONFIG)
    assert not await knows_kazoos(server)
    await other.shop.import_products(export)
    await server.shop.products()
    assert await knows_kazoos(server)


async def test_so_does_one_that_started_while_the_platform_was_down(make_app, export, later, outage):
    app = make_app(config={"shop": CONFIG["shop"] | {"catalogue": {"products": [str(export)]}}})
    assert not await knows_kazoos(app)
    outage["on"] = False
    assert await knows_kazoos(app)


async def test_not_every_message_waits_for_a_platform_that_is_down(make_app, outage):
    app = make_app(config=CONFIG)
    assert [await knows_kazoos(app) for _ in range(3)] == [False] * 3
    assert outage["tries"] == 1
