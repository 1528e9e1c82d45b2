"""Opens a `Commerce` on a fake, and makes changes as the order agent does."""

from functools import partial

from planhop.shop.commerce import Address, Change
from planhop.shop.orders.rules import Rules
from planhop.shop.settings.orders import OrderSettings
from tests.shop.connectors.platforms.fake_magento import FakeMagento
from tests.shop.connectors.platforms.fake_salesforce import FakeSalesforce
from tests.shop.connectors.platforms.fake_shopify import FakeShopify
from tests.shop.connectors.platforms.fake_woocommerce import FakeWooCommerce
from tests.shop.order_kit import TODAY

FAKES = {
    "shopify": FakeShopify,
    "woocommerce": FakeWooCommerce,
    "magento": FakeMagento,
    "salesforce": FakeSalesforce,
}
SYNCED = ["shopify", "woocommerce", "magento"]
ADA, BEN = "ada@example.com", "ben@example.com"
CANCEL = Change(action="cancel", order="1004")
DENVER = Address(line1="5 Oak St", line2="Unit 2", city="Denver", region="CO", postcode="80279", country="US")
REDIRECT = Change(action="change_address", order="1004", address=DENVER)


async def make(shop, change=CANCEL, key="k", who=ADA, **rules):
    customer = await shop.customer_with(who)
    await shop.apply(customer.id, change, key, partial(Rules(OrderSettings(**rules), TODAY).terms, change))


async def returning(shop, number, *places):
    lines = (await shop.order((await shop.customer_with(ADA)).id, number)).lines
    return Change(action="return", order=number, items=[lines[place].variant_id for place in places])


def offers(products):
    """What every platform keeps of them. Ids are each platform's own."""
    return sorted(
        (each.title, each.currency, [(v.sku or v.id, v.options, v.price, v.in_stock) for v in each.variants])
        for each in products
    )
