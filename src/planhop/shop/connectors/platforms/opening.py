"""Puts together the platform that the settings name. Nothing is sent until it is used."""

from planhop.shop.connectors.platforms import magento, salesforce, shopify, woocommerce
from planhop.shop.connectors.platforms.mirror import Mirror, ProductList
from planhop.shop.connectors.platforms.platform import Orders, Platform
from planhop.shop.connectors.platforms.settings import PlatformSettings
from planhop.shop.connectors.platforms.store import PlatformStore
from planhop.shop.services import Services


def open_platform(settings: PlatformSettings, services: Services, currency: str) -> Platform:
    """`currency` is that of prices which name none."""
    store = PlatformStore(services.store, services.brand, settings)
    orders: Orders
    products: ProductList
    match settings.kind:
        case "salesforce":
            orders, search = salesforce.connect(settings, services.http, currency)
            return Platform(orders, search, store, settings.settle_seconds)
        case "shopify":
            orders, products = shopify.connect(settings, services.http)
        case "woocommerce":
            orders, products = woocommerce.connect(settings, services.http)
        case "magento":
            orders, products = magento.connect(settings, services.http)
    return Platform(orders, Mirror(products, store, settings), store, settings.settle_seconds)
