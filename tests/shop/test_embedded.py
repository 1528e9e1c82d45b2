"""What the embedded shop does beyond the contract: brands, products and its file of orders."""

import json
from datetime import date, timedelta
from functools import partial
from pathlib import Path

import pytest

from planhop import PlanhopError
from planhop.shop.commerce import Change
from planhop.shop.embedded import EmbeddedShop
from planhop.shop.orders.rules import Rules
from planhop.shop.settings.orders import OrderSettings
from tests.shop.order_kit import PRODUCTS, TODAY, stocked

pytestmark = pytest.mark.both_stores

EXAMPLE = Path(__file__).parents[2] / "examples/shop/orders.json"


@pytest.fixture
def shop(store):
    return EmbeddedShop(store, "empty")


async def test_a_brand_sees_nothing_of_another(shop, store):
    await stocked(store)
    assert (await shop.products(), await shop.orders("ada"), await shop.catalogue_version()) == ([], [], "")
    assert (await shop.customer("ada"), await shop.order("ada", "1004")) == (None, None)


async def test_the_version_moves_only_when_a_product_does(shop):
    await shop.put_products(PRODUCTS)
    first = await shop.catalogue_version()
    await shop.put_products(PRODUCTS)
    assert await shop.catalogue_version() == first
    await shop.put_products([PRODUCTS[0].model_copy(update={"title": "Mac"})])
    assert await shop.catalogue_version() != first
    assert [each.title for each in await shop.products()][:2] == ["Mac", "Chelsea Boots"]


async def test_the_seed_is_dated_from_today_and_undoes_nothing(shop):
    cancel = Change(action="cancel", order="1057")
    before = date.today()
    await shop.load(EXAMPLE)
    late = await shop.order("ada", "1042")
    assert before <= late.placed + timedelta(9) == late.shipments[0].expected - timedelta(3) <= date.today()
    await shop.apply("ada", cancel, "k", partial(Rules(OrderSettings(), TODAY).terms, cancel))
    await shop.load(EXAMPLE)
    assert (await shop.order("ada", "1057")).status == "cancelled"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
async def test_a_file_reads_as_windows_saves_it(shop, tmp_path, encoding):
    (file := tmp_path / "orders.json").write_text(EXAMPLE.read_text(), encoding, newline="\r\n")
    await shop.load(file)
    assert await shop.customer("ada")


ONE = {"id": "a", "email": "a@example.com"}
SALE = {"number": "1", "customer_id": "b", "status": "pending", "lines": []}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("{", "not sound JSON"),
        ([], '"version": 1'),
        ({"version": 2}, '"version": 1'),
        ({"version": 1, "customers": [ONE, {"id": "b"}]}, "customers.1.email"),
        ({"version": 1, "customers": [ONE, ONE | {"id": "b"}]}, "a@example.com twice"),
        ({"version": 1, "customers": [ONE], "orders": [SALE]}, "'b', who is not in it"),
    ],
)
async def test_a_bad_file_is_named_and_loads_nothing(shop, tmp_path, content, cause):
    (file := tmp_path / "orders.json").write_text(
        content if isinstance(content, str) else json.dumps(content)
    )
    with pytest.raises(PlanhopError, match=cause):
        await shop.load(file)
    assert await shop.customer("a") is None
