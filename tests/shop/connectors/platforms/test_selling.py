"""Sale prices, cart links and new addresses on Shopify and WooCommerce."""

from decimal import Decimal

import pytest

from planhop import NotAllowedError
from planhop.core.errors import ToolError
from tests.shop.connectors.platforms.fake_shopify import RECIPIENT
from tests.shop.connectors.platforms.kit import ADA, BEN, DENVER, REDIRECT, make
from tests.shop.order_kit import HOME, PRODUCTS

both = pytest.mark.parametrize("kind", ["shopify", "woocommerce"])
FIRST = PRODUCTS[0].variants[0]
COAT = PRODUCTS[0].model_copy(
    update={"variants": (FIRST.model_copy(update={"regular_price": Decimal(999)}), *PRODUCTS[0].variants[1:])}
)


def to(**parts):
    return REDIRECT.model_copy(update={"address": DENVER.model_copy(update=parts)})


@both
async def test_a_variant_has_its_price_before_the_sale_and_its_own_cart_link(served, connect, kind):
    fake = await served(kind, [COAT])
    if kind == "shopify":
        fake.products[COAT.id]["onlineStoreUrl"] = "https://shop.example/products/coat"
        link = f"https://shop.example/cart/add?id={fake.id_of(('ProductVariant', FIRST.id))}&quantity=1"
    else:
        link = f"https://shop.example/product/{COAT.id}/?add-to-cart={fake.id_of(('variation', FIRST.id))}"
    [coat] = await connect(fake).products()
    assert ([each.was for each in coat.variants[:2]], coat.variants[0].cart_url) == ([999, None], link)


@both
async def test_what_needs_a_choice_on_its_page_has_no_cart_link(served, connect, kind):
    fake = await served(kind, [COAT])
    open_choices = [{"name": name, "variation": True} for name in (*FIRST.options, "Lining")]
    fake.products[COAT.id] |= {"requiresSellingPlan": True, "attributes": open_choices}
    [coat] = await connect(fake).products()
    assert {each.cart_url for each in coat.variants} == {""}


@both
async def test_a_new_address_keeps_the_recipient_and_can_be_mended_at_once(served, connect, kind):
    shop = connect(fake := await served(kind))
    await make(shop, to(region="Colorado"))
    assert str((await shop.order(ADA, "1004")).address).startswith("5 Oak St, Unit 2, Denver, CO 80279, US")
    await make(shop, to(line2=""), "again")
    assert (await shop.order(ADA, "1004")).address.line2 == ""
    if kind == "shopify":
        assert [*fake.recipients.values()] == [RECIPIENT]
    else:
        assert fake.orders["1004"]["shipping"]["first_name"] == "Ada"


@pytest.mark.parametrize(
    ("kind", "facts", "change", "who"),
    [
        ("shopify", {}, REDIRECT, BEN),
        ("shopify", {}, to(country="Canada"), ADA),
        ("shopify", {"displayFulfillmentStatus": "PARTIALLY_FULFILLED"}, REDIRECT, ADA),
        ("shopify", {"shippingAddress": None}, REDIRECT, ADA),
        ("woocommerce", {}, REDIRECT, BEN),
        ("woocommerce", {"status": "packing"}, REDIRECT, ADA),
        ("woocommerce", {"shipping": {}}, REDIRECT, ADA),
        ("woocommerce", {}, to(region=""), ADA),
        ("woocommerce", {}, to(region="Colourado"), ADA),
    ],
)
async def test_an_address_is_not_sent_where_it_would_go_wrong(served, connect, kind, facts, change, who):
    fake = await served(kind)
    fake.orders["1004"] |= facts
    with pytest.raises(NotAllowedError):
        await make(connect(fake), change, who=who, allow={"change_address": ["pending", "processing"]})
    assert not fake.writes


@pytest.mark.parametrize(
    ("rate", "differs"),
    [
        ({"country": "US"}, False),
        ({"country": "US", "state": "NY", "postcodes": ["100*"]}, False),
        ({"country": "US", "state": "OR"}, True),
        ({"country": "", "postcodes": ["802*"]}, True),
        ({"country": "US", "cities": ["DENVER"]}, True),
    ],
)
async def test_woocommerce_is_not_made_to_change_an_orders_tax(served, connect, rate, differs):
    shop = connect(fake := await served("woocommerce"))
    fake.rates = [rate]
    if differs:
        with pytest.raises(NotAllowedError, match="a person"):
            await make(shop, REDIRECT)
    await make(shop, to(**dict(HOME) | {"line1": "1 Next Door"}) if differs else REDIRECT)
    assert len(fake.writes) == 1


async def test_an_address_that_shopify_refuses_changes_nothing(served, connect):
    shop = connect(fake := await served("shopify"))
    fake.refuses_writes = True
    with pytest.raises(ToolError, match="valid ZIP"):
        await make(shop, REDIRECT)
    assert not await shop.applied(ADA, REDIRECT, "k")
