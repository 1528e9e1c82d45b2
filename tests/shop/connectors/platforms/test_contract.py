"""What every `Commerce` must do: the embedded shop and the four platforms."""

import asyncio
from decimal import Decimal

import pytest

from planhop import NotAllowedError
from planhop.shop.commerce import Change
from planhop.shop.orders.money import paid
from tests.shop.connectors.platforms.kit import ADA, BEN, CANCEL, FAKES, make, offers, returning
from tests.shop.order_kit import ELSEWHERE, HOME, PRODUCTS, TODAY, stocked

pytestmark = pytest.mark.both_stores

CHANGES = [
    CANCEL,
    Change(action="exchange", order="1002", items=["boots-brown-39"], new_items=["boots-black-39"]),
    Change(action="change_items", order="1004", items=["shirt-white-M"], new_items=["shirt-blue-M"]),
    Change(action="change_address", order="1004", address=HOME.model_copy(update={"line1": "3 Quay Road"})),
    Change(action="change_payment", order="1004", payment_method="paypal"),
    Change(action="change_home_address", address=ELSEWHERE),
]


@pytest.fixture(params=["embedded", *FAKES])
async def shop(request, store, served, connect):
    is_embedded = request.param == "embedded"
    return await stocked(store) if is_embedded else connect(await served(request.param))


@pytest.fixture
async def ada(shop):
    return (await shop.customer_with(ADA)).id


@pytest.fixture(params=["return", *CHANGES], ids=lambda change: getattr(change, "action", change))
async def change(request, shop):
    return await returning(shop, "1002", 1) if request.param == "return" else request.param


async def everything(shop, ada):
    return await shop.customer(ada), await shop.order(ada, "1002"), await shop.order(ada, "1004")


async def test_only_the_whole_address_opens_an_order(shop, ada):
    assert (await shop.customer_with("Ada@Example.com")).id == ada
    assert (await shop.customer(ada)).email == ADA
    assert await shop.customer("nobody") is None
    for near in ("ada@example.co", "da@example.com", "ada", "%", f"{ADA}' OR '1'='1", f'x" OR "{ADA}', ""):
        if customer := await shop.customer_with(near):
            assert (await shop.order(customer.id, "1003"), await shop.orders(customer.id)) == (None, [])


async def test_an_order_is_reached_only_by_its_whole_number_and_its_customer(shop, ada):
    assert (await shop.order(ada, " #1003")).number == "1003"
    for number in ("2002", "9999", "100", "01003", "100%", "100*", "..", "1/../1003", "1003?a", "1" * 99, ""):
        assert await shop.order(ada, number) is None


async def test_an_order_has_its_tracking_its_units_and_what_was_paid(shop, ada):
    order = await shop.order(ada, "1003")
    assert (order.status, order.shipments[0].tracking, paid(order)) == ("shipped", "SW77", 120)
    assert ((TODAY - order.placed).days, order.address.postcode) == (5, HOME.postcode)
    units = [(line.title, line.price) for line in (await shop.order(ada, "1002")).lines]
    assert units == [("Chelsea Boots", 100), ("Trail Socks", 10), ("Trail Socks", 10)]


async def test_orders_come_newest_first_if_at_all(shop, ada):
    expected = ["1004", "1003", "1002", "1001"] if "list_orders" in shop.abilities else []
    assert [order.number for order in await shop.orders(ada)] == expected
    assert not await shop.orders("nobody")


async def test_products_are_listed_or_searched_and_read_one_by_one(shop, ada):
    assert shop.abilities & {"list_products", "search_products"}
    if "search_products" in shop.abilities:
        assert offers(found := await shop.search_products("a wool scarf", 1)) == offers([PRODUCTS[3]])
    if "list_products" in shop.abilities:
        assert offers(found := await shop.products()) == offers(PRODUCTS)
        [line] = (await shop.order(ada, "1003")).lines
        variants = {each.id: each for each in (await shop.product(line.product_id)).variants}
        assert variants[line.variant_id].options == line.options == {"color": "Green", "size": "M"}
    assert (await shop.product(found[0].id), await shop.product("hat")) == (found[0], None)
    assert await shop.catalogue_version() == await shop.catalogue_version()


async def test_a_write_is_made_once_for_its_key_or_is_refused(shop, ada, change):
    before = await everything(shop, ada)
    assert not await shop.applied(ada, change, "k")
    if change.action not in shop.abilities:
        with pytest.raises(NotAllowedError):
            await make(shop, change)
        assert await everything(shop, ada) == before
        return
    await make(shop, change)
    after = await everything(shop, ada)
    assert after != before
    assert (await shop.applied(ada, change, "k"), await shop.applied(ada, change, "other")) == (True, False)
    await make(shop, change)
    assert await everything(shop, ada) == after


async def test_a_write_that_the_ruling_forbids_changes_nothing(shop, ada):
    def forbid(standing):
        raise NotAllowedError("No.")

    before = await everything(shop, ada)
    with pytest.raises(NotAllowedError):
        await shop.apply(ada, CANCEL, "k", forbid)
    assert await everything(shop, ada) == before
    assert not await shop.applied(ada, CANCEL, "k")


async def test_nobody_changes_the_order_of_another(shop, ada):
    with pytest.raises(NotAllowedError, match="can't find that order"):
        await make(shop, who=BEN)
    assert (await shop.order(ada, "1004")).status == "pending"


async def test_cancellations_side_by_side_refund_once(shop, ada):
    results = await asyncio.gather(*(make(shop, key=key) for key in "abcd"), return_exceptions=True)
    assert sum(isinstance(each, NotAllowedError) for each in results) == 3
    order = await shop.order(ada, "1004")
    assert (results.count(None), order.status, paid(order)) == (1, "cancelled", Decimal(0))
