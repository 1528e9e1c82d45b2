"""Products are read once, and after that only as they change."""

import asyncio
import json
from datetime import UTC, date, datetime, timedelta
from unittest.mock import Mock

import pytest
from hypothesis import given
from hypothesis import strategies as st

from planhop.core.errors import ToolError
from planhop.shop.connectors.platforms import mirror
from planhop.shop.connectors.platforms.shopify import phrase
from tests.loopback import hang
from tests.shop.connectors.platforms.kit import SYNCED, offers
from tests.shop.order_kit import PRODUCTS, TODAY, product


@pytest.fixture(params=SYNCED)
async def fake(request, served, monkeypatch):
    monkeypatch.setattr(mirror, "_PATIENCE", 60)
    return await served(request.param)


def now():
    return f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%S}"


async def prices(shop):
    await shop.catalogue_version()
    return {each.title: each.variants[0].price for each in await shop.products()}


async def test_messages_and_restarts_ask_the_platform_nothing(fake, connect):
    shop = connect(fake)
    [version] = {*await asyncio.gather(*(shop.catalogue_version() for _ in range(3)))}
    fake.exchanges.clear()
    for each in (shop, shop, connect(fake)):
        assert (await each.catalogue_version(), offers(await each.products())) == (version, offers(PRODUCTS))
    assert not fake.exchanges
    await connect(fake, brand="another").products()
    assert fake.exchanges


async def test_the_first_read_goes_on_when_its_message_gives_up(fake, connect):
    await connect(fake, brand="left alone").products()
    whole, shop = len(fake.exchanges), connect(fake)
    message = asyncio.create_task(shop.products())
    while len(fake.exchanges) < whole + 2:
        await asyncio.sleep(0.001)
    message.cancel()
    assert (offers(await shop.products()), len(fake.exchanges)) == (offers(PRODUCTS), 2 * whole)


async def test_a_check_is_one_request_and_brings_changes(fake, connect):
    version = await (shop := connect(fake, check_minutes=0)).catalogue_version()
    fake.exchanges.clear()
    assert (await shop.catalogue_version(), len(fake.exchanges)) == (version, 1)
    fake.reprice("coat", 99, now())
    fake.withdraw("socks", now())
    found = await prices(shop)
    assert (found["Harbour Raincoat"], "Trail Socks" in found, len(found)) == (99, False, 4)
    assert await shop.catalogue_version() != version


async def test_a_deleted_product_goes_when_all_are_read_again(fake, connect):
    shop = connect(fake, check_minutes=0, reread_minutes=0)
    await shop.products()
    del fake.products["scarf"]
    assert "Wool Scarf" not in await prices(shop)


async def test_the_copy_serves_while_the_platform_refuses_or_hangs(fake, connect, caplog, monkeypatch):
    before = await prices(shop := connect(fake, check_minutes=0))
    fake.admits = lambda request: False
    assert await prices(shop) == before
    assert "as they were last read" in caplog.text
    with pytest.raises(ToolError):
        await connect(fake, brand="with no copy").products()
    monkeypatch.setattr(mirror, "_PATIENCE", 0.01)
    fake._answer = lambda request, *rest: hang(request)
    assert await prices(shop) == before


async def test_an_empty_catalogue_is_not_read_again_and_again(fake, connect):
    fake.stock([])
    assert await (shop := connect(fake)).products() == []
    fake.exchanges.clear()
    assert (await prices(shop), fake.exchanges) == ({}, [])


async def test_descriptions_are_text_and_categories_are_paths(fake, connect):
    facts = {"description": "Dry &amp; <b>warm</b>", "categories": (("Women", "Coats & Capes"),)}
    many = product("coat", "Coat", {f"Shade {n}": 10 + n for n in range(30)}, "SMLX")
    fake.stock([many.model_copy(update=facts | {"image": "javascript:alert(1)"})])
    [found] = await connect(fake).products()
    assert (found.description, found.categories) == ("Dry & warm", facts["categories"])
    assert offers([found]) == offers([many])
    assert "javascript" not in found.image


@pytest.mark.parametrize(("days", "price"), [(-1, 120), (0, 80)])
async def test_magento_has_special_prices_links_and_attributes_of_its_own(
    served, connect, monkeypatch, days, price
):
    for module in ("planhop.shop.connectors.platforms.magento.products", f"{__package__}.fake_magento"):
        monkeypatch.setattr(f"{module}.date", Mock(wraps=date, today=lambda: TODAY))  # midnight may have come
    fake = await served(
        "magento", [PRODUCTS[0].model_copy(update={"attributes": {"material": ("Wax", "Wool")}})]
    )
    sale = {"special_price": "80.000000", "special_to_date": f"{TODAY + timedelta(days)} 00:00:00"}
    fake.products["coat-green-S"]["custom_attributes"] += [
        {"attribute_code": k, "value": v} for k, v in sale.items()
    ]
    fake.products["coat"]["custom_attributes"] += [
        {"attribute_code": "supplier", "value": fake._code("supplier", "X")}
    ]
    [coat] = await connect(fake).products()
    assert (coat.variants[0].price, coat.attributes) == (price, {"material": ("Wax", "Wool")})
    assert (coat.url, coat.image) == (
        "https://shop.example/coat.html",
        "https://shop.example/media/catalog/product/a/b.jpg",
    )


async def test_salesforce_is_searched_within_its_limits_and_in_its_order(served, connect):
    hats = [product(f"hat{n}", f"Felt Hat {n}", {"Red": 10}) for n in range(30)]
    shop = connect(await served("salesforce", hats))
    found = await shop.search_products('do you have a "hat"&refine=x ' + "wonderful " * 30, 50)
    assert [each.id for each in found] == [each.id for each in hats]
    assert not await shop.search_products("?!", 5)
    assert not await shop.search_products("kettle", 5)


@given(st.text(alphabet='a "\\:()*'))
def test_any_text_is_one_shopify_phrase(text):
    assert json.loads(phrase(text)) == text


@pytest.mark.parametrize("rate", [1, 1.25])
async def test_magento_applies_its_catalogue_price_rules(served, connect, rate):
    only = PRODUCTS[0].variants[0].model_copy(update={"id": "wax", "options": {}})
    products = [PRODUCTS[0], PRODUCTS[0].model_copy(update={"id": "wax", "variants": (only,)})]
    fake = await served("magento", products)
    prices = {each.id: each.price for product in products for each in product.variants}
    fake.display_rate, fake.rule_prices = rate, {"coat-green-S": 60, "wax": 4}
    found = {each.id: each.price for product in await connect(fake).products() for each in product.variants}
    assert found == prices | fake.rule_prices != prices


async def test_magento_gives_no_price_for_variants_that_it_cannot_ask_about(served, connect):
    fake = await served("magento", PRODUCTS)
    fake.has_graphql = False
    for call in (connect(fake).probe, connect(fake).products):
        with pytest.raises(ToolError, match="need Magento's /graphql"):
            await call()
